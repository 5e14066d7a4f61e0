/* AArch64 data processing on general registers. */
#include "arch/aarch64/decode.h"

enum shift {
	SHIFT_LEFT,
	SHIFT_RIGHT,
	SHIFT_RIGHT_SIGNED,
	SHIFT_ROTATE,
};

static const char *const shift_names[4] = { "lsl", "lsr", "asr", "ror" };

/* Rm, shifted as the instruction says; in the second temporary if that changes it. */
static struct source shifted_register(struct a64 *a64)
{
	unsigned size = width(a64), amount = field(a64, 15, 10);
	enum shift shift = field(a64, 23, 22);
	struct instruction *out = a64->out;

	if (!amount || rm(a64) == 31)
		return as_source(rm(a64));
	if (shift == SHIFT_LEFT) {
		emit(out, OP_MULTIPLY, size, REG_TEMP1, rm(a64),
		     from_immediate(UINT64_C(1) << amount));
	} else if (shift == SHIFT_ROTATE) {
		out->reads |= REG_BIT(rm(a64));
		emit(out, OP_CLOBBER, size, REG_TEMP1, REG_NONE, from_immediate(0));
	} else {
		emit(out, OP_SHIFT_RIGHT, size, REG_TEMP1, rm(a64), from_immediate(amount))->flags =
			shift == SHIFT_RIGHT_SIGNED ? OP_SIGNED : 0;
	}
	return from_register(REG_TEMP1);
}

/* The mnemonic and operands. An alias is used where it leaves out a zero register. */
static void print_shifted(struct a64 *a64, const char *name, const char *without_rd,
			  const char *without_rn)
{
	const char *dst = dwi_a64_name(rd(a64), width(a64));
	const char *left = dwi_a64_name(rn(a64), width(a64));

	if (without_rd && rd(a64) == 31)
		SAY(a64, "%s %s", without_rd, left);
	else if (without_rn && rn(a64) == 31)
		SAY(a64, "%s %s", without_rn, dst);
	else
		SAY(a64, "%s %s, %s", name, dst, left);
	SAY(a64, ", %s", dwi_a64_name(rm(a64), width(a64)));
	if (field(a64, 15, 10))
		SAY(a64, ", %s #%u", shift_names[field(a64, 23, 22)], field(a64, 15, 10));
}

static struct source inverted(struct a64 *a64, struct source value)
{
	struct source ones = from_immediate(low_bits(8 * width(a64)));

	if (value.reg == REG_NONE)
		return ones;
	emit(a64->out, OP_XOR, width(a64), REG_TEMP1, value.reg, ones);
	return from_register(REG_TEMP1);
}

static bool logical(struct a64 *a64)
{
	static const char *const names[8] = { "and", "bic", "orr",  "orn",
					      "eor", "eon", "ands", "bics" };
	static const uint8_t kinds[4] = { OP_AND, OP_OR, OP_XOR, OP_AND };
	unsigned size = width(a64), opcode = field(a64, 30, 29), amount = field(a64, 15, 10);
	uint8_t dst = as_destination(rd(a64));
	bool inverts = flag(a64, 21);

	if (amount >= 8 * size)
		return false;

	struct source right = shifted_register(a64);

	if (inverts)
		right = inverted(a64, right);
	if (rn(a64) != 31)
		emit(a64->out, kinds[opcode], size, dst, rn(a64), right);
	else
		emit_move(a64->out, size, dst, kinds[opcode] == OP_AND ? from_immediate(0) : right);
	if (opcode == 3)
		emit_compare(a64->out, size, dst, from_immediate(0));
	if (a64->line.text)
		print_shifted(a64, names[2 * opcode + inverts],
			      opcode == 3 && !inverts ? "tst" : NULL,
			      opcode != 1 ? NULL
			      : inverts	  ? "mvn"
			      : amount	  ? NULL
					  : "mov");
	return true;
}

/* Rd = left + right * scale, or minus. With flags, Rd 31 is the zero register, else it is sp. */
static void emit_sum(struct a64 *a64, uint8_t left, struct source right, int32_t scale)
{
	bool subtracts = flag(a64, 30), sets_flags = flag(a64, 29);
	struct instruction *out = a64->out;
	unsigned size = width(a64);

	if (sets_flags && subtracts)
		emit_compare(out, size, left, right);
	if (sets_flags && subtracts && rd(a64) == 31)
		return;

	uint8_t dst = sets_flags ? as_destination(rd(a64)) : rd(a64);

	emit(out, OP_ADD, size, dst, left, right)->scale = subtracts ? -scale : scale;
	if (sets_flags && !subtracts)
		emit_use(out, size, dst);
}

static const char *sum_name(const struct a64 *a64)
{
	static const char *const names[4] = { "add", "adds", "sub", "subs" };

	return names[field(a64, 30, 29)];
}

/* NULL unless the instruction sets the flags. */
static const char *comparison_name(const struct a64 *a64)
{
	return !flag(a64, 29) ? NULL : flag(a64, 30) ? "cmp" : "cmn";
}

static bool add_shifted(struct a64 *a64)
{
	unsigned size = width(a64), amount = field(a64, 15, 10);
	bool subtracts = flag(a64, 30), sets_flags = flag(a64, 29);
	enum shift shift = field(a64, 23, 22);

	if (shift == SHIFT_ROTATE || amount >= 8 * size)
		return false;
	if (a64->line.text)
		print_shifted(a64, sum_name(a64), comparison_name(a64),
			      !subtracts   ? NULL
			      : sets_flags ? "negs"
					   : "neg");
	if (!sets_flags && rd(a64) == 31)
		return true;

	bool is_scaled = !sets_flags && shift == SHIFT_LEFT && amount < 31;
	struct source right = is_scaled ? as_source(rm(a64)) : shifted_register(a64);
	int32_t scale = is_scaled ? 1 << amount : 1;

	if (subtracts && !sets_flags && rn(a64) == 31 && right.reg != REG_NONE)
		emit(a64->out, OP_MULTIPLY, size, rd(a64), right.reg,
		     from_immediate(-(int64_t)scale));
	else
		emit_sum(a64, emit_in_register(a64->out, as_source(rn(a64)), REG_TEMP0), right,
			 scale);
	return true;
}

static void print_extended(struct a64 *a64)
{
	unsigned size = width(a64), option = field(a64, 15, 13), amount = field(a64, 12, 10);
	bool has_sp = rn(a64) == A64_SP || (rd(a64) == A64_SP && !flag(a64, 29));
	bool is_plain = has_sp && option == (size == 8 ? 3 : 2);

	if (flag(a64, 29) && rd(a64) == 31)
		SAY(a64, "%s", comparison_name(a64));
	else
		SAY(a64, "%s %s,", sum_name(a64), dwi_a64_name_or_sp(rd(a64), size));
	SAY(a64, " %s, %s", dwi_a64_name_or_sp(rn(a64), size),
	    dwi_a64_name(rm(a64), option % 4 == 3 ? size : 4));
	if (!is_plain || amount)
		SAY(a64, ", %s", is_plain ? "lsl" : dwi_a64_extend_name(option));
	if (amount)
		SAY(a64, " #%u", amount);
}

static bool add_extended(struct a64 *a64)
{
	unsigned size = width(a64), taken = 1U << field(a64, 14, 13), amount = field(a64, 12, 10);
	struct source right = as_source(rm(a64));

	if (amount > 4 || field(a64, 23, 22))
		return false;
	if (a64->line.text)
		print_extended(a64);
	if (right.reg != REG_NONE && taken < size) {
		emit_copy(a64->out, taken, REG_TEMP1, right.reg)->flags =
			flag(a64, 15) ? OP_SIGNED : 0;
		right.reg = REG_TEMP1;
	}
	if (right.reg != REG_NONE && amount && flag(a64, 29)) {
		emit(a64->out, OP_MULTIPLY, size, REG_TEMP1, right.reg,
		     from_immediate(1U << amount));
		right.reg = REG_TEMP1;
		amount = 0;
	}
	emit_sum(a64, rn(a64), right, 1 << amount);
	return true;
}

/* csel, csinc, csinv and csneg. */
static bool choose(struct a64 *a64)
{
	static const char *const names[4] = { "csel", "csinc", "csinv", "csneg" };
	unsigned size = width(a64), opcode = 2 * flag(a64, 30) + flag(a64, 10);
	unsigned condition = field(a64, 15, 12);
	struct source left = as_source(rn(a64)), right = as_source(rm(a64));
	const char *dst = dwi_a64_name(rd(a64), size);

	if (opcode == 2) {
		right = inverted(a64, right);
	} else if (right.reg == REG_NONE) {
		right.imm = opcode == 1;
	} else if (opcode) {
		emit(a64->out, opcode == 1 ? OP_ADD : OP_MULTIPLY, size, REG_TEMP1, right.reg,
		     from_immediate(opcode == 1 ? 1 : -1));
		right.reg = REG_TEMP1;
	}
	if (left.reg == REG_NONE && right.reg != REG_NONE)
		emit(a64->out, OP_SELECT, size, as_destination(rd(a64)), right.reg, left);
	else
		emit(a64->out, OP_SELECT, size, as_destination(rd(a64)),
		     emit_in_register(a64->out, left, REG_TEMP0), right);

	if (rn(a64) == 31 && rm(a64) == 31 && (opcode == 1 || opcode == 2) && condition < 14)
		SAY(a64, "cset%s %s, %s", opcode == 2 ? "m" : "", dst,
		    dwi_a64_condition_name(condition ^ 1));
	else
		SAY(a64, "%s %s, %s, %s, %s", names[opcode], dst, dwi_a64_name(rn(a64), size),
		    dwi_a64_name(rm(a64), size), dwi_a64_condition_name(condition));
	return true;
}

static uint8_t widened(struct a64 *a64, unsigned number, uint8_t temporary)
{
	uint8_t reg = emit_in_register(a64->out, as_source(number), temporary);

	if (!flag(a64, 21))
		return reg;
	emit_copy(a64->out, 4, temporary, reg)->flags = flag(a64, 23) ? 0 : OP_SIGNED;
	return temporary;
}

/* madd and msub, and their signed and unsigned long forms. */
static bool multiply(struct a64 *a64)
{
	static const char *const names[4] = { "madd", "msub", "mul", "mneg" };
	bool subtracts = flag(a64, 15), is_long = flag(a64, 21), has_addend = ra(a64) != 31;
	unsigned size = width(a64), factor_size = is_long ? 4 : size;
	uint8_t dst = as_destination(rd(a64));
	uint8_t left = widened(a64, rn(a64), REG_TEMP0), right = widened(a64, rm(a64), REG_TEMP1);
	struct instruction *out = a64->out;

	emit(out, OP_MULTIPLY, size, has_addend ? REG_TEMP0 : dst, left, from_register(right));
	if (has_addend)
		emit(out, OP_ADD, size, dst, ra(a64), from_register(REG_TEMP0))->scale =
			subtracts ? -1 : 1;
	else if (subtracts)
		emit(out, OP_MULTIPLY, size, dst, dst, from_immediate(-1));

	SAY(a64, "%s%s%s %s, %s, %s",
	    !is_long	    ? ""
	    : flag(a64, 23) ? "u"
			    : "s",
	    names[2 * !has_addend + subtracts], is_long ? "l" : "", dwi_a64_name(rd(a64), size),
	    dwi_a64_name(rn(a64), factor_size), dwi_a64_name(rm(a64), factor_size));
	if (has_addend)
		SAY(a64, ", %s", dwi_a64_name(ra(a64), size));
	return true;
}

/* ccmp and ccmn. */
static bool compare_on_condition(struct a64 *a64)
{
	unsigned size = width(a64);

	emit_use(a64->out, size, emit_in_register(a64->out, as_source(rn(a64)), REG_TEMP0));
	SAY(a64, "%s %s, ", flag(a64, 30) ? "ccmp" : "ccmn", dwi_a64_name(rn(a64), size));
	if (flag(a64, 11)) {
		SAY(a64, "#0x%x", rm(a64));
	} else {
		a64->out->reads = general_bit(rm(a64));
		SAY(a64, "%s", dwi_a64_name(rm(a64), size));
	}
	SAY(a64, ", #0x%x, %s", field(a64, 3, 0), dwi_a64_condition_name(field(a64, 15, 12)));
	return true;
}

/* pac*, aut* and xpac*: the register still points where it did. */
static bool keep_pointer(struct a64 *a64)
{
	if (rd(a64) != 31)
		emit_copy(a64->out, 8, rd(a64), rd(a64));
	return true;
}

/* irg. */
static bool copy_with_new_tag(struct a64 *a64)
{
	emit_copy(a64->out, 8, rd(a64), rn(a64));
	return true;
}

/* rmif and setf. */
static bool set_flags(struct a64 *a64)
{
	a64->out->reads = general_bit(rn(a64));
	return true;
}

static bool unknown_unary(struct a64 *a64)
{
	a64->out->reads |= general_bit(rn(a64));
	a64->out->clobbers = general_bit(rd(a64));
	return true;
}

static bool unknown_binary(struct a64 *a64)
{
	a64->out->reads = general_bit(rm(a64));
	return unknown_unary(a64);
}

static bool divide_or_shift(struct a64 *a64)
{
	unsigned size = width(a64), variant = field(a64, 11, 10);

	SAY(a64, "%s %s, %s, %s",
	    flag(a64, 13)  ? shift_names[variant]
	    : variant == 2 ? "udiv"
			   : "sdiv",
	    dwi_a64_name(rd(a64), size), dwi_a64_name(rn(a64), size), dwi_a64_name(rm(a64), size));
	return unknown_binary(a64);
}

const struct encoding dwi_a64_register[] = {
	{ 0x1f000000, 0x0a000000, logical },
	{ 0x1f200000, 0x0b000000, add_shifted },
	{ 0x1f200000, 0x0b200000, add_extended },
	{ 0x3fe00800, 0x1a800000, choose },
	{ 0x7fe00000, 0x1b000000, multiply },
	{ 0xff600000, 0x9b200000, multiply },
	{ 0x3fe00410, 0x3a400000, compare_on_condition },
	{ 0x7fe0f800, 0x1ac00800, divide_or_shift },
	{ 0x7fe0f000, 0x1ac02000, divide_or_shift },
	{ 0xffff8000, 0xdac10000, keep_pointer },
	{ 0xffe0fc00, 0x9ac01000, copy_with_new_tag },
	{ 0x5fe00000, 0x5ac00000, unknown_unary },
	{ 0x1fe0fc00, 0x1a000000, unknown_binary },
	{ 0x7fe00000, 0x3a000000, set_flags },
	{ 0, 0, unknown_binary },
};
