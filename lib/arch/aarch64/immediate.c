/* AArch64 data processing with an immediate. */
#include "arch/aarch64/decode.h"

#include <inttypes.h>

static bool form_address(struct a64 *a64)
{
	uint64_t offset = (uint64_t)signed_field(a64, 23, 5) << 2 | field(a64, 30, 29);
	uint64_t pc = a64->out->address;
	bool is_page = flag(a64, 31);
	uint64_t address = is_page ? (pc & ~UINT64_C(0xfff)) + (offset << 12) : pc + offset;

	emit(a64->out, OP_ADDRESS, 8, as_destination(rd(a64)), REG_NONE, from_immediate(address));
	SAY(a64, "%s %s, 0x%" PRIx64, is_page ? "adrp" : "adr", dwi_a64_name(rd(a64), 8), address);
	return true;
}

static bool add(struct a64 *a64)
{
	unsigned size = width(a64);
	bool subtracts = flag(a64, 30), sets_flags = flag(a64, 29), is_shifted = flag(a64, 22);
	uint64_t amount = (uint64_t)field(a64, 21, 10) << (is_shifted ? 12 : 0);
	uint64_t addend = subtracts ? -amount : amount;

	if (sets_flags)
		emit_compare(a64->out, size, rn(a64), from_immediate(-addend));
	if (sets_flags && rd(a64) == 31) {
		SAY(a64, "%s", subtracts ? "cmp" : "cmn");
	} else if (!sets_flags && !amount && (rd(a64) == A64_SP || rn(a64) == A64_SP)) {
		emit_copy(a64->out, size, rd(a64), rn(a64));
		SAY(a64, "mov %s, %s", dwi_a64_name_or_sp(rd(a64), size),
		    dwi_a64_name_or_sp(rn(a64), size));
		return true;
	} else {
		emit(a64->out, OP_ADD, size, rd(a64), rn(a64), from_immediate(addend));
		SAY(a64, "%s%s %s,", subtracts ? "sub" : "add", sets_flags ? "s" : "",
		    dwi_a64_name_or_sp(rd(a64), size));
	}
	SAY(a64, " %s, #0x%x%s", dwi_a64_name_or_sp(rn(a64), size), field(a64, 21, 10),
	    is_shifted ? ", lsl #12" : "");
	return true;
}

/* addg and subg. The change of tag is left out. */
static bool add_with_tag(struct a64 *a64)
{
	uint64_t amount = 16 * (uint64_t)field(a64, 21, 16);

	emit(a64->out, OP_ADD, 8, rd(a64), rn(a64),
	     from_immediate(flag(a64, 30) ? -amount : amount));
	return true;
}

/* A run of ones, rotated within an element that is repeated; 0 for a reserved encoding. */
static uint64_t logical_mask(const struct a64 *a64)
{
	unsigned pattern = flag(a64, 22) << 6 | (~field(a64, 15, 10) & 63);

	if (pattern < 2 || (flag(a64, 22) && width(a64) == 4))
		return 0;

	unsigned element = 1U << (31 - __builtin_clz(pattern));
	unsigned ones = field(a64, 15, 10) % element + 1, rotation = field(a64, 21, 16) % element;
	uint64_t mask = low_bits(ones);

	if (ones == element)
		return 0;
	if (rotation)
		mask = (mask >> rotation | mask << (element - rotation)) & low_bits(element);
	for (; element < 64; element *= 2)
		mask |= mask << element;
	return mask & low_bits(8 * width(a64));
}

static bool logical(struct a64 *a64)
{
	static const char *const names[4] = { "and", "orr", "eor", "ands" };
	static const uint8_t kinds[4] = { OP_AND, OP_OR, OP_XOR, OP_AND };
	unsigned size = width(a64), opcode = field(a64, 30, 29);
	uint64_t mask = logical_mask(a64);
	bool sets_flags = opcode == 3;
	uint8_t dst = sets_flags ? as_destination(rd(a64)) : rd(a64);

	if (!mask)
		return false;
	if (rn(a64) == 31)
		emit_constant(a64->out, size, dst, kinds[opcode] == OP_AND ? 0 : mask);
	else
		emit(a64->out, kinds[opcode], size, dst, rn(a64), from_immediate(mask));
	if (sets_flags)
		emit_compare(a64->out, size, dst, from_immediate(0));

	if (sets_flags && rd(a64) == 31)
		SAY(a64, "tst %s", dwi_a64_name(rn(a64), size));
	else if (kinds[opcode] == OP_OR && rn(a64) == 31)
		SAY(a64, "mov %s", dwi_a64_name_or_sp(rd(a64), size));
	else
		SAY(a64, "%s %s, %s", names[opcode], dwi_a64_name_or_sp(rd(a64), size),
		    dwi_a64_name(rn(a64), size));
	SAY(a64, ", #0x%" PRIx64, mask);
	return true;
}

/* movn, movz and movk. */
static bool move_wide(struct a64 *a64)
{
	unsigned size = width(a64), opcode = field(a64, 30, 29), shift = 16 * field(a64, 22, 21);
	uint64_t value = (uint64_t)field(a64, 20, 5) << shift, all = low_bits(8 * size);
	uint8_t dst = as_destination(rd(a64));

	if (opcode == 1 || shift >= 8 * size)
		return false;
	if (opcode != 3) {
		value = opcode ? value : ~value & all;
		emit_constant(a64->out, size, dst, value);
		SAY(a64, "mov %s, #0x%" PRIx64, dwi_a64_name(rd(a64), size), value);
		return true;
	}
	if (rd(a64) != 31) {
		emit(a64->out, OP_AND, size, dst, dst,
		     from_immediate(~(UINT64_C(0xffff) << shift) & all));
		emit(a64->out, OP_OR, size, dst, dst, from_immediate(value));
	}
	SAY(a64, "movk %s, #0x%x", dwi_a64_name(rd(a64), size), field(a64, 20, 5));
	if (shift)
		SAY(a64, ", lsl #%u", shift);
	return true;
}

static void print_bit_move(struct a64 *a64, const struct bit_move *move, bool inserts)
{
	const char *dst = dwi_a64_name(rd(a64), move->size);
	const char *source = dwi_a64_name(rn(a64), move->size);
	unsigned position = move->from + move->to, length = move->length;
	bool reaches_top = position + length == 8 * move->size;
	char sign = move->is_signed ? 's' : 'u';

	if (inserts)
		SAY(a64, "%s %s, %s, #%u, #%u", move->to ? "bfi" : "bfxil", dst, source, position,
		    length);
	else if (reaches_top && !move->to)
		SAY(a64, "%s %s, %s, #%u", move->is_signed ? "asr" : "lsr", dst, source, position);
	else if (reaches_top && !move->is_signed)
		SAY(a64, "lsl %s, %s, #%u", dst, source, position);
	else if (!position && (length == 8 || length == 16 || length == 32) &&
		 (move->is_signed || move->size == 4))
		SAY(a64, "%cxt%c %s, %s", sign, "bhw"[length / 16], dst, dwi_a64_name(rn(a64), 4));
	else
		SAY(a64, "%cbf%s %s, %s, #%u, #%u", sign, move->to ? "iz" : "x", dst, source,
		    position, length);
}

/* sbfm, bfm and ubfm. */
static bool bit_field(struct a64 *a64)
{
	unsigned opcode = field(a64, 30, 29), rotation = field(a64, 21, 16),
		 top = field(a64, 15, 10);
	unsigned size = width(a64), bits = 8 * size;
	struct bit_move move = { .size = size, .is_signed = opcode == 0 };
	uint8_t dst = as_destination(rd(a64));

	if (opcode == 3 || flag(a64, 22) != flag(a64, 31) || rotation >= bits || top >= bits)
		return false;
	move.from = top >= rotation ? rotation : 0;
	move.to = top >= rotation ? 0 : bits - rotation;
	move.length = top + 1 - move.from;
	print_bit_move(a64, &move, opcode == 1);
	if (opcode != 1) {
		dwi_emit_bit_move(a64->out, &move, dst,
				  emit_in_register(a64->out, as_source(rn(a64)), REG_TEMP0));
	} else if (rd(a64) != 31) {
		if (rn(a64) != 31)
			dwi_emit_bit_move(a64->out, &move, REG_TEMP0, rn(a64));
		emit(a64->out, OP_AND, size, dst, dst,
		     from_immediate(~(low_bits(move.length) << move.to) & low_bits(bits)));
		if (rn(a64) != 31)
			emit(a64->out, OP_OR, size, dst, dst, from_register(REG_TEMP0));
	}
	return true;
}

/* extr, and minimum and maximum with an immediate. */
static bool other(struct a64 *a64)
{
	a64->out->reads = general_bit(rn(a64)) | (flag(a64, 25) ? general_bit(rm(a64)) : 0);
	a64->out->clobbers = general_bit(rd(a64));
	return true;
}

const struct encoding dwi_a64_immediate[] = {
	{ 0x1f800000, 0x11000000, add },
	{ 0x1f800000, 0x12800000, move_wide },
	{ 0x1f000000, 0x10000000, form_address },
	{ 0x1f800000, 0x12000000, logical },
	{ 0x1f800000, 0x13000000, bit_field },
	{ 0xbfc00000, 0x91800000, add_with_tag },
	{ 0, 0, other },
};
