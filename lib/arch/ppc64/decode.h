/*
 * What the files of the PowerPC decoder share. In a syntax:
 *
 *   %T %S     the first register field as a general register that is written, or read
 *   %D %A     the second likewise; %a if it reads as 0 in the place of r0
 *   %B %C     the third and fourth, which are read
 *   %F %G %H %K  the four as floating-point registers
 *   %V %P     the first as a vector register, and as a pair of VSX ones
 *   %X %Y %Z  the first as a VSX register whose top bit is bit 0, 3 or 26
 *   %i %u     the immediate, signed or not
 *   %m %p     the memory operand, and the target
 *   %c %b     the field of the condition register that is set, or tested, unless it is cr0
 *   %f %k     the number of the tested field, and the condition's name
 *   %h %n %e  the amount of a 32-bit rotation, and the first and last bit of its mask
 *   %g %N     the amount of a 64-bit rotation, and the bound of its mask
 *   %. %,     the suffix of one that sets cr0, or cr1
 *   %o %l %s  those of one that records overflow, links, or has single precision
 *   %r        that of pla or pli
 *   %x        the whole word
 *
 * Only cr0 counts as the flags. A comparison into another field merely reads its registers.
 */
#ifndef DWT_ARCH_PPC64_DECODE_H
#define DWT_ARCH_PPC64_DECODE_H

#include "arch/pattern.h"
#include "arch/ppc64/machine.h"

/* The mask and value of a row. Extended opcodes are within the table of one primary opcode. */
#define PRIMARY(opcode) 0xfc000000, (uint32_t)(opcode) << 26
#define EXTENDED(opcode) 0x000007fe, (opcode) << 1

#define PPC_OPAQUE dwi_ppc_opaque, 0, 0
#define PPC_INVALID 0, 0, NULL, NULL, 0, 0

/* With an immediate, by primary opcode; of opcode 31; after a prefix. */
extern const struct pattern dwi_ppc_immediate[], dwi_ppc_register[], dwi_ppc_add_prefixed[];
extern const struct pattern dwi_ppc_displaced[], dwi_ppc_indexed[];
extern const struct pattern dwi_ppc_modified[], dwi_ppc_eight_byte[];
/* Of opcode 4. */
extern const struct pattern dwi_ppc_vector[];

/* Reads and clobbers the general registers that the syntax names. */
void dwi_ppc_opaque(const struct decoding *at);

static inline unsigned ppc_rt(const struct decoding *at)
{
	return bits_of(at->word, 25, 21);
}

static inline unsigned ppc_ra(const struct decoding *at)
{
	return bits_of(at->word, 20, 16);
}

static inline unsigned ppc_rb(const struct decoding *at)
{
	return bits_of(at->word, 15, 11);
}

static inline unsigned ppc_rc(const struct decoding *at)
{
	return bits_of(at->word, 10, 6);
}

/* In an address, r0 stands for zero. */
static inline uint8_t ppc_base(const struct decoding *at)
{
	return ppc_ra(at) ? ppc_ra(at) : REG_NONE;
}

/* A prefix holds 18 more bits of it. */
static inline int64_t ppc_immediate(const struct decoding *at)
{
	return sign_extend((uint64_t)at->prefix << 16 | bits_of(at->word, 15, 0),
			   at->prefix ? 34 : 16);
}

static inline bool ppc_is_pc_relative(const struct decoding *at)
{
	return bits_of(at->prefix, 20, 20);
}

/* The amount of a 64-bit shift, and the bound of its mask, have their top bit apart. */
static inline unsigned ppc_long_shift(const struct decoding *at)
{
	return bits_of(at->word, 1, 1) << 5 | ppc_rb(at);
}

static inline unsigned ppc_long_bound(const struct decoding *at)
{
	return bits_of(at->word, 5, 5) << 5 | ppc_rc(at);
}

/* The stack pointer serves as a register of which nothing is learnt. */
static inline void ppc_forget_flags(const struct decoding *at)
{
	emit_use(at->out, 8, PPC_SP);
}

#endif
