/* Reads objdump's Intel syntax for x86-64. */
#ifndef DWT_TESTS_ARCH_INTEL_SYNTAX_H
#define DWT_TESTS_ARCH_INTEL_SYNTAX_H

#include "arch/arch.h"

#define INTEL_OBJDUMP "objdump -d -M intel --insn-width=16"

/* The text after its prefixes. */
const char *intel_mnemonic(const char *text);

/* The DWARF number of the general register that the name is part of, or REG_NONE. */
uint8_t intel_register(const char *name, size_t length);

/* The segment, base, index, scale and displacement of the first memory operand in the text. */
struct memory_operand intel_address(const char *operand, uint64_t next_address);

#endif
