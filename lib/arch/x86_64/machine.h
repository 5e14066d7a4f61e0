/* The parts that make up x86-64's struct arch. */
#ifndef DWT_ARCH_X86_64_MACHINE_H
#define DWT_ARCH_X86_64_MACHINE_H

#include "arch/arch.h"

enum {
	X86_RAX,
	X86_RDX,
	X86_RCX,
	X86_RBX,
	X86_RSI,
	X86_RDI,
	X86_RBP,
	X86_RSP,
};

extern const struct arch dwi_arch_x86;
extern const struct abi dwi_x86_abi;
extern const struct linking dwi_x86_linking;

/* Each is the member of that name in struct arch. */
bool dwi_x86_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out);
bool dwi_x86_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
		    size_t capacity);
enum thunk dwi_x86_find_thunk(const char *symbol, uint8_t *reg);
uint64_t dwi_x86_read_jump(struct reader code, uint64_t address);
bool dwi_x86_read_feature_test(struct reader code, uint64_t address, uint64_t targets[2]);

#endif
