/* Each compressed instruction of RV64C and Zcb is short for a full one. */
#include "arch/riscv64/decode.h"

#define EBREAK UINT32_C(0x00100073)
#define UNIMP UINT32_C(0xc0001073)

static uint32_t i_type(unsigned opcode, unsigned funct3, unsigned rd, unsigned rs1, int64_t imm)
{
	return (uint32_t)imm << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode;
}

static uint32_t r_type(unsigned opcode, unsigned funct7, unsigned funct3, unsigned rd, unsigned rs1,
		       unsigned rs2)
{
	return i_type(opcode, funct3, rd, rs1, funct7 << 5 | rs2);
}

static uint32_t s_type(unsigned opcode, unsigned funct3, unsigned rs1, unsigned rs2, unsigned imm)
{
	return r_type(opcode, imm >> 5, funct3, imm % 32, rs1, rs2);
}

/* Bits high to low of the instruction, moved to start at bit `to`. */
static unsigned moved(uint16_t half, unsigned high, unsigned low, unsigned to)
{
	return bits_of(half, high, low) << to;
}

/* Three bits name one of the eight commonest registers. */
static unsigned common_register(uint16_t half, unsigned low)
{
	return 8 + bits_of(half, low + 2, low);
}

static unsigned short_immediate(uint16_t half)
{
	return moved(half, 12, 12, 5) | bits_of(half, 6, 2);
}

static uint32_t expand_narrow_access(uint16_t half, unsigned base, unsigned data)
{
	unsigned even = moved(half, 5, 5, 1), flag = bits_of(half, 6, 6);

	switch (bits_of(half, 12, 10)) {
	case 0:
		return i_type(RV_LOAD, 4, data, base, even | flag);
	case 1:
		return i_type(RV_LOAD, flag ? 1 : 5, data, base, even);
	case 2:
		return s_type(RV_STORE, 0, base, data, even | flag);
	case 3:
		return flag ? 0 : s_type(RV_STORE, 1, base, data, even);
	default:
		return 0;
	}
}

static uint32_t expand_access(uint16_t half)
{
	unsigned base = common_register(half, 7), data = common_register(half, 2);
	unsigned wide = moved(half, 12, 10, 3) | moved(half, 6, 5, 6);
	unsigned narrow = moved(half, 12, 10, 3) | moved(half, 6, 6, 2) | moved(half, 5, 5, 6);
	unsigned in_frame = moved(half, 12, 11, 4) | moved(half, 10, 7, 6) | moved(half, 6, 6, 2) |
			    moved(half, 5, 5, 3);

	switch (half >> 13) {
	case 0:
		return in_frame ? i_type(RV_OP_IMM, 0, data, RV_SP, in_frame) : half ? 0 : UNIMP;
	case 1:
		return i_type(RV_LOAD_FP, 3, data, base, wide);
	case 2:
		return i_type(RV_LOAD, 2, data, base, narrow);
	case 3:
		return i_type(RV_LOAD, 3, data, base, wide);
	case 4:
		return expand_narrow_access(half, base, data);
	case 5:
		return s_type(RV_STORE_FP, 3, base, data, wide);
	case 6:
		return s_type(RV_STORE, 2, base, data, narrow);
	default:
		return s_type(RV_STORE, 3, base, data, wide);
	}
}

static uint32_t expand_arithmetic(uint16_t half)
{
	/* sub, xor, or, and, subw, addw and mul. */
	static const uint32_t binary[7] = { 0x40000033, 0x00004033, 0x00006033, 0x00007033,
					    0x4000003b, 0x0000003b, 0x02000033 };
	/* zext.b, sext.b, zext.h, sext.h, zext.w and not. */
	static const uint32_t unary[8] = { 0x0ff07013, 0x60401013, 0x0800403b,
					   0x60501013, 0x0800003b, 0xfff04013 };
	unsigned reg = common_register(half, 7), registers = reg << 15 | reg << 7;
	unsigned which = moved(half, 12, 12, 2) | bits_of(half, 6, 5);

	if (bits_of(half, 11, 10) < 2)
		return i_type(RV_OP_IMM, 5, reg, reg,
			      moved(half, 10, 10, 10) | short_immediate(half));
	if (bits_of(half, 11, 10) == 2)
		return i_type(RV_OP_IMM, 7, reg, reg, sign_extend(short_immediate(half), 6));
	if (which < ARRAY_SIZE(binary))
		return binary[which] | registers | common_register(half, 2) << 20;
	return unary[bits_of(half, 4, 2)] ? unary[bits_of(half, 4, 2)] | registers : 0;
}

static uint32_t expand_jump(uint16_t half)
{
	return (bits_of(half, 12, 12) ? 0x801ff000 : 0) | moved(half, 11, 11, 24) |
	       moved(half, 10, 9, 28) | moved(half, 8, 8, 30) | moved(half, 7, 7, 26) |
	       moved(half, 6, 6, 27) | moved(half, 5, 3, 21) | moved(half, 2, 2, 25) | RV_JAL;
}

static uint32_t expand_branch(uint16_t half)
{
	return (bits_of(half, 12, 12) ? 0xf0000080 : 0) | moved(half, 11, 10, 10) |
	       moved(half, 6, 5, 26) | moved(half, 4, 3, 8) | moved(half, 2, 2, 25) |
	       common_register(half, 7) << 15 | moved(half, 13, 13, 12) | RV_BRANCH;
}

static uint32_t expand_immediate(uint16_t half)
{
	unsigned reg = bits_of(half, 11, 7);
	int64_t imm = sign_extend(short_immediate(half), 6);
	unsigned frame = moved(half, 12, 12, 9) | moved(half, 6, 6, 4) | moved(half, 5, 5, 6) |
			 moved(half, 4, 3, 7) | moved(half, 2, 2, 5);

	switch (half >> 13) {
	case 0:
		return i_type(RV_OP_IMM, 0, reg, reg, imm);
	case 1:
		return reg ? i_type(RV_OP_IMM_32, 0, reg, reg, imm) : 0;
	case 2:
		return i_type(RV_OP_IMM, 0, reg, RV_ZERO, imm);
	case 3:
		if (reg == RV_SP)
			return i_type(RV_OP_IMM, 0, reg, reg, sign_extend(frame, 10));
		/* Without an immediate it is one of the operations that may do nothing. */
		return imm ? (uint32_t)imm << 12 | reg << 7 | RV_LUI : RV_OP_IMM;
	case 4:
		return expand_arithmetic(half);
	case 5:
		return expand_jump(half);
	default:
		return expand_branch(half);
	}
}

static uint32_t expand_move_or_jump(bool is_second, unsigned reg, unsigned other)
{
	if (other)
		return is_second ? r_type(RV_OP, 0, 0, reg, reg, other)
				 : i_type(RV_OP_IMM, 0, reg, other, 0);
	if (reg)
		return i_type(RV_JALR, 0, is_second ? RV_RA : RV_ZERO, reg, 0);
	return is_second ? EBREAK : 0;
}

static uint32_t expand_stack_access(uint16_t half)
{
	unsigned reg = bits_of(half, 11, 7), data = bits_of(half, 6, 2);
	unsigned loaded = moved(half, 12, 12, 5) | moved(half, 6, 5, 3) | moved(half, 4, 2, 6);
	unsigned stored = moved(half, 12, 10, 3) | moved(half, 9, 7, 6);

	switch (half >> 13) {
	case 0:
		return i_type(RV_OP_IMM, 1, reg, reg, short_immediate(half));
	case 1:
		return i_type(RV_LOAD_FP, 3, reg, RV_SP, loaded);
	case 2:
		return i_type(RV_LOAD, 2, reg, RV_SP,
			      moved(half, 12, 12, 5) | moved(half, 6, 4, 2) | moved(half, 3, 2, 6));
	case 3:
		return i_type(RV_LOAD, 3, reg, RV_SP, loaded);
	case 4:
		return expand_move_or_jump(bits_of(half, 12, 12), reg, data);
	case 5:
		return s_type(RV_STORE_FP, 3, RV_SP, data, stored);
	case 6:
		return s_type(RV_STORE, 2, RV_SP, data,
			      moved(half, 12, 9, 2) | moved(half, 8, 7, 6));
	default:
		return s_type(RV_STORE, 3, RV_SP, data, stored);
	}
}

uint32_t dwi_rv_expand(uint16_t half)
{
	return half % 4 == 0   ? expand_access(half)
	       : half % 4 == 1 ? expand_immediate(half)
			       : expand_stack_access(half);
}
