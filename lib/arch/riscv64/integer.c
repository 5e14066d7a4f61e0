/*
 * RISC-V's integer arithmetic, with M, Zba, Zbb, Zbs and Zicond. A row's kind is an enum op_kind,
 * and its size that of the operation, unless its handler says otherwise.
 */
#include "arch/riscv64/decode.h"

/* The 32-bit forms extend their result's sign. */
static struct op *compute(const struct decoding *at, enum op_kind kind, uint8_t a,
			  struct source operand)
{
	struct op *op = emit(at->out, kind, at->pattern->size, rv_destination(at), a, operand);

	op->flags = op->size < 8 ? OP_SIGNED : 0;
	return op;
}

static void nop(const struct decoding *at)
{
	at->out->is_padding = true;
}

static void constant(const struct decoding *at)
{
	emit_constant(at->out, 8, rv_destination(at), rv_immediate(at));
}

/* Its kind is the flags of the copy. */
static void extend(const struct decoding *at)
{
	emit_copy(at->out, at->pattern->size, rv_destination(at), rv_first(at))->flags =
		at->pattern->kind;
}

static void with_immediate(const struct decoding *at)
{
	compute(at, at->pattern->kind, rv_first(at), from_immediate(rv_immediate(at)));
}

static void with_register(const struct decoding *at)
{
	compute(at, at->pattern->kind, rv_first(at), rv_source(rv_rs2(at)));
}

static void subtract(const struct decoding *at)
{
	if (rv_rs1(at) == RV_ZERO && rv_rs2(at) != RV_ZERO)
		compute(at, OP_MULTIPLY, rv_rs2(at), from_immediate(UINT64_MAX));
	else
		compute(at, OP_ADD, rv_first(at), rv_source(rv_rs2(at)))->scale = -1;
}

static void with_complement(const struct decoding *at)
{
	emit(at->out, OP_XOR, 8, REG_TEMP1,
	     emit_in_register(at->out, rv_source(rv_rs2(at)), REG_TEMP1),
	     from_immediate(UINT64_MAX));
	compute(at, at->pattern->kind, rv_first(at), from_register(REG_TEMP1));
}

static void or_zero(const struct decoding *at)
{
	at->out->reads = rv_register_bit(rv_rs2(at));
	compute(at, OP_SELECT, rv_first(at), from_immediate(0));
}

static unsigned shift_amount(const struct decoding *at)
{
	return bits_of(at->word, 25, 20);
}

static void shift_left(const struct decoding *at)
{
	compute(at, OP_MULTIPLY, rv_first(at), from_immediate(UINT64_C(1) << shift_amount(at)));
}

/* Its kind is the flags of the shift. */
static void shift_right(const struct decoding *at)
{
	unsigned size = at->pattern->size, amount = shift_amount(at);
	uint8_t source = rv_first(at);

	if (size < 8 && (at->pattern->kind == OP_SIGNED || !amount)) {
		emit_copy(at->out, size, REG_TEMP0, source)->flags = OP_SIGNED;
		source = REG_TEMP0;
		size = 8;
	}
	emit(at->out, OP_SHIFT_RIGHT, size, rv_destination(at), source, from_immediate(amount))
		->flags = at->pattern->kind;
}

/* The low `size` bytes of rs1. */
static uint8_t unsigned_first(const struct decoding *at)
{
	if (at->pattern->size == 8)
		return rv_first(at);
	emit_copy(at->out, at->pattern->size, REG_TEMP0, rv_first(at));
	return REG_TEMP0;
}

static void shift_unsigned(const struct decoding *at)
{
	emit(at->out, OP_MULTIPLY, 8, rv_destination(at), unsigned_first(at),
	     from_immediate(UINT64_C(1) << shift_amount(at)));
}

/* Its kind is the scale of the index. */
static void add_index(const struct decoding *at)
{
	uint8_t index = unsigned_first(at);
	uint8_t base = emit_in_register(at->out, rv_source(rv_rs2(at)), REG_TEMP1);

	emit(at->out, OP_ADD, 8, rv_destination(at), base, from_register(index))->scale =
		at->pattern->kind;
}

static void change_bit(const struct decoding *at)
{
	uint64_t bit = UINT64_C(1) << shift_amount(at);

	compute(at, at->pattern->kind, rv_first(at),
		from_immediate(at->pattern->kind == OP_AND ? ~bit : bit));
}

static void extract_bit(const struct decoding *at)
{
	emit(at->out, OP_SHIFT_RIGHT, 8, REG_TEMP0, rv_first(at), from_immediate(shift_amount(at)));
	compute(at, OP_AND, REG_TEMP0, from_immediate(1));
}

const struct pattern dwi_rv_immediate[] = {
	{ 0xffffff80, 0, "nop", nop, 0, 0 },
	{ 0x000ff000, 0, "li %d,%i", constant, 0, 0 },
	{ FUNCT12(0, 0), "mv %d,%s", extend, 0, 8 },
	{ FUNCT3(0), "addi %d,%s,%i", with_immediate, OP_ADD, 8 },
	{ FUNCT6(0x00, 1), "slli %d,%s,%h", shift_left, 0, 8 },
	{ FUNCT6(0x00, 5), "srli %d,%s,%h", shift_right, 0, 8 },
	{ FUNCT6(0x10, 5), "srai %d,%s,%h", shift_right, OP_SIGNED, 8 },
	{ FUNCT12(0xff, 7), "zext.b %d,%s", extend, 0, 1 },
	{ FUNCT3(7), "andi %d,%s,%i", with_immediate, OP_AND, 8 },
	{ 0x01f07f80, 0x00106000, "prefetch.r %m", dwi_rv_prefetch, DWT_DIRECTION_READ, 0 },
	{ 0x01f07f80, 0x00306000, "prefetch.w %m", dwi_rv_prefetch, DWT_DIRECTION_READ, 0 },
	{ FUNCT3(6), "ori %d,%s,%i", with_immediate, OP_OR, 8 },
	{ FUNCT12(0xfff, 4), "not %d,%s", with_immediate, OP_XOR, 8 },
	{ FUNCT3(4), "xori %d,%s,%i", with_immediate, OP_XOR, 8 },
	{ FUNCT3(2), "slti %d,%s,%i", RV_OPAQUE },
	{ FUNCT12(1, 3), "seqz %d,%s", RV_OPAQUE },
	{ FUNCT3(3), "sltiu %d,%s,%i", RV_OPAQUE },
	{ FUNCT6(0x0a, 1), "bseti %d,%s,%h", change_bit, OP_OR, 8 },
	{ FUNCT6(0x12, 1), "bclri %d,%s,%h", change_bit, OP_AND, 8 },
	{ FUNCT6(0x1a, 1), "binvi %d,%s,%h", change_bit, OP_XOR, 8 },
	{ FUNCT6(0x12, 5), "bexti %d,%s,%h", extract_bit, 0, 8 },
	{ FUNCT6(0x18, 5), "rori %d,%s,%h", RV_OPAQUE },
	{ FUNCT12(0x600, 1), "clz %d,%s", RV_OPAQUE },
	{ FUNCT12(0x601, 1), "ctz %d,%s", RV_OPAQUE },
	{ FUNCT12(0x602, 1), "cpop %d,%s", RV_OPAQUE },
	{ FUNCT12(0x604, 1), "sext.b %d,%s", extend, OP_SIGNED, 1 },
	{ FUNCT12(0x605, 1), "sext.h %d,%s", extend, OP_SIGNED, 2 },
	{ FUNCT12(0x287, 5), "orc.b %d,%s", RV_OPAQUE },
	{ FUNCT12(0x6b8, 5), "rev8 %d,%s", RV_OPAQUE },
	{ 0, 0, ".insn 0x%x # %d,%s", RV_OPAQUE },
};

const struct pattern dwi_rv_immediate_32[] = {
	{ FUNCT12(0, 0), "sext.w %d,%s", extend, OP_SIGNED, 4 },
	{ FUNCT3(0), "addiw %d,%s,%i", with_immediate, OP_ADD, 4 },
	{ FUNCT7(0x00, 1), "slliw %d,%s,%h", shift_left, 0, 4 },
	{ FUNCT7(0x00, 5), "srliw %d,%s,%h", shift_right, 0, 4 },
	{ FUNCT7(0x20, 5), "sraiw %d,%s,%h", shift_right, OP_SIGNED, 4 },
	{ FUNCT6(0x02, 1), "slli.uw %d,%s,%h", shift_unsigned, 0, 4 },
	{ FUNCT7(0x30, 5), "roriw %d,%s,%h", RV_OPAQUE },
	{ FUNCT12(0x600, 1), "clzw %d,%s", RV_OPAQUE },
	{ FUNCT12(0x601, 1), "ctzw %d,%s", RV_OPAQUE },
	{ FUNCT12(0x602, 1), "cpopw %d,%s", RV_OPAQUE },
	{ RV_UNKNOWN },
};

const struct pattern dwi_rv_register[] = {
	{ FUNCT7(0x00, 0), "add %d,%s,%t", with_register, OP_ADD, 8 },
	{ 0xfe0ff000, 0x40000000, "neg %d,%t", subtract, 0, 8 },
	{ FUNCT7(0x20, 0), "sub %d,%s,%t", subtract, 0, 8 },
	{ FUNCT7(0x00, 7), "and %d,%s,%t", with_register, OP_AND, 8 },
	{ FUNCT7(0x00, 6), "or %d,%s,%t", with_register, OP_OR, 8 },
	{ FUNCT7(0x00, 4), "xor %d,%s,%t", with_register, OP_XOR, 8 },
	{ FUNCT7(0x01, 0), "mul %d,%s,%t", with_register, OP_MULTIPLY, 8 },
	{ FUNCT7(0x10, 2), "sh1add %d,%s,%t", add_index, 2, 8 },
	{ FUNCT7(0x10, 4), "sh2add %d,%s,%t", add_index, 4, 8 },
	{ FUNCT7(0x10, 6), "sh3add %d,%s,%t", add_index, 8, 8 },
	{ FUNCT7(0x00, 1), "sll %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x00, 5), "srl %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x20, 5), "sra %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x00, 2), "slt %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x00, 3), "sltu %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 1), "mulh %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 2), "mulhsu %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 3), "mulhu %d,%s,%t", with_register, OP_MULTIPLY_HIGH, 8 },
	{ FUNCT7(0x01, 4), "div %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 5), "divu %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 6), "rem %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 7), "remu %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x20, 7), "andn %d,%s,%t", with_complement, OP_AND, 8 },
	{ FUNCT7(0x20, 6), "orn %d,%s,%t", with_complement, OP_OR, 8 },
	{ FUNCT7(0x20, 4), "xnor %d,%s,%t", with_complement, OP_XOR, 8 },
	{ FUNCT7(0x05, 4), "min %d,%s,%t", with_register, OP_SELECT, 8 },
	{ FUNCT7(0x05, 5), "minu %d,%s,%t", with_register, OP_SELECT, 8 },
	{ FUNCT7(0x05, 6), "max %d,%s,%t", with_register, OP_SELECT, 8 },
	{ FUNCT7(0x05, 7), "maxu %d,%s,%t", with_register, OP_SELECT, 8 },
	{ FUNCT7(0x07, 5), "czero.eqz %d,%s,%t", or_zero, 0, 8 },
	{ FUNCT7(0x07, 7), "czero.nez %d,%s,%t", or_zero, 0, 8 },
	{ FUNCT7(0x30, 1), "rol %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x30, 5), "ror %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x14, 1), "bset %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x24, 1), "bclr %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x34, 1), "binv %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x24, 5), "bext %d,%s,%t", RV_OPAQUE },
	{ 0, 0, ".insn 0x%x # %d,%s,%t", RV_OPAQUE },
};

const struct pattern dwi_rv_register_32[] = {
	{ FUNCT7(0x00, 0), "addw %d,%s,%t", with_register, OP_ADD, 4 },
	{ 0xfe0ff000, 0x40000000, "negw %d,%t", subtract, 0, 4 },
	{ FUNCT7(0x20, 0), "subw %d,%s,%t", subtract, 0, 4 },
	{ FUNCT7(0x01, 0), "mulw %d,%s,%t", with_register, OP_MULTIPLY, 4 },
	{ FUNCT12(0x080, 0), "zext.w %d,%s", extend, 0, 4 },
	{ FUNCT12(0x080, 4), "zext.h %d,%s", extend, 0, 2 },
	{ FUNCT7(0x04, 0), "add.uw %d,%s,%t", add_index, 1, 4 },
	{ FUNCT7(0x10, 2), "sh1add.uw %d,%s,%t", add_index, 2, 4 },
	{ FUNCT7(0x10, 4), "sh2add.uw %d,%s,%t", add_index, 4, 4 },
	{ FUNCT7(0x10, 6), "sh3add.uw %d,%s,%t", add_index, 8, 4 },
	{ FUNCT7(0x00, 1), "sllw %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x00, 5), "srlw %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x20, 5), "sraw %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 4), "divw %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 5), "divuw %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 6), "remw %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x01, 7), "remuw %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x30, 1), "rolw %d,%s,%t", RV_OPAQUE },
	{ FUNCT7(0x30, 5), "rorw %d,%s,%t", RV_OPAQUE },
	{ 0, 0, ".insn 0x%x # %d,%s,%t", RV_OPAQUE },
};
