/*
 * What the files of the RISC-V decoder share. In a syntax:
 *
 *   %d %s %t     rd, rs1 and rs2 as general registers; %D %S %T %R as floating-point ones
 *   %i %u %h %c  the immediate, the upper one, the amount of a shift, and a control register
 *   %m %p        the memory operand, and the target
 *   %v %w        rd and rs2 as vector registers
 *   %f %z %o %e  suffixes: of a float's width, of an atomic's, its ordering, and an element's width
 *   %x           the whole word
 */
#ifndef DWT_ARCH_RISCV64_DECODE_H
#define DWT_ARCH_RISCV64_DECODE_H

#include "arch/pattern.h"
#include "arch/riscv64/machine.h"

/* The major opcodes. */
enum {
	RV_LOAD = 0x03,
	RV_LOAD_FP = 0x07,
	RV_MISC_MEM = 0x0f,
	RV_OP_IMM = 0x13,
	RV_AUIPC = 0x17,
	RV_OP_IMM_32 = 0x1b,
	RV_STORE = 0x23,
	RV_STORE_FP = 0x27,
	RV_AMO = 0x2f,
	RV_OP = 0x33,
	RV_LUI = 0x37,
	RV_OP_32 = 0x3b,
	RV_MADD = 0x43,
	RV_MSUB = 0x47,
	RV_NMSUB = 0x4b,
	RV_NMADD = 0x4f,
	RV_OP_FP = 0x53,
	RV_OP_V = 0x57,
	RV_BRANCH = 0x63,
	RV_JALR = 0x67,
	RV_JAL = 0x6f,
	RV_SYSTEM = 0x73,
};

/* The mask and value of a row, within the table of one major opcode. */
#define FUNCT3(f3) 0x00007000, (f3) << 12
#define FUNCT6(f6, f3) 0xfc007000, (uint32_t)(f6) << 26 | (f3) << 12
#define FUNCT7(f7, f3) 0xfe007000, (uint32_t)(f7) << 25 | (f3) << 12
#define FUNCT12(f12, f3) 0xfff07000, (uint32_t)(f12) << 20 | (f3) << 12

/* The end of a row that is not modelled, and the last row of a table. */
#define RV_OPAQUE dwi_rv_opaque, 0, 0
#define RV_UNKNOWN 0, 0, ".insn 0x%x", dwi_rv_unknown, 0, 0

extern const struct pattern dwi_rv_immediate[], dwi_rv_immediate_32[];
extern const struct pattern dwi_rv_register[], dwi_rv_register_32[];
extern const struct pattern dwi_rv_load[], dwi_rv_store[], dwi_rv_atomic[];
extern const struct pattern dwi_rv_load_float[], dwi_rv_store_float[], dwi_rv_ordering[];

/* Reads and clobbers the general registers that the syntax names. */
void dwi_rv_opaque(const struct decoding *at);
/* Clobbers every register that the word may name. */
void dwi_rv_unknown(const struct decoding *at);
void dwi_rv_prefetch(const struct decoding *at);

/* The full instruction that a compressed one stands for; 0 if it is reserved. */
uint32_t dwi_rv_expand(uint16_t half);

static inline unsigned rv_rd(const struct decoding *at)
{
	return bits_of(at->word, 11, 7);
}

static inline unsigned rv_rs1(const struct decoding *at)
{
	return bits_of(at->word, 19, 15);
}

static inline unsigned rv_rs2(const struct decoding *at)
{
	return bits_of(at->word, 24, 20);
}

static inline int64_t rv_immediate(const struct decoding *at)
{
	return sign_extend(at->word >> 20, 12);
}

static inline uint64_t rv_register_bit(unsigned number)
{
	return number == RV_ZERO ? 0 : REG_BIT(number);
}

/* What is written to the zero register is lost. */
static inline uint8_t rv_destination(const struct decoding *at)
{
	return rv_rd(at) == RV_ZERO ? REG_TEMP1 : rv_rd(at);
}

static inline struct source rv_source(unsigned number)
{
	return number == RV_ZERO ? from_immediate(0) : from_register(number);
}

/* A register that holds rs1. */
static inline uint8_t rv_first(const struct decoding *at)
{
	return emit_in_register(at->out, rv_source(rv_rs1(at)), REG_TEMP0);
}

#endif
