#include "arch/emit.h"

void dwi_emit_bit_move(struct instruction *out, const struct bit_move *move, uint8_t dst,
		       uint8_t source)
{
	unsigned size = move->size, bits = 8 * size, length = move->length;
	unsigned above = bits - move->from - length, sign = move->is_signed ? OP_SIGNED : 0;
	uint8_t extracted = move->to ? REG_TEMP0 : dst;

	if (move->to && !move->from && move->to + length == bits) {
		extracted = source;
	} else if (!above && move->from) {
		emit(out, OP_SHIFT_RIGHT, size, extracted, source, from_immediate(move->from))
			->flags = sign;
	} else if (!move->from && (length == 8 || length == 16 || length == 32 || !above)) {
		emit_copy(out, length / 8, extracted, source)->flags = sign;
		if (sign && size == 4 && !move->to)
			emit_copy(out, size, dst, dst);
	} else if (sign) {
		emit(out, OP_MULTIPLY, size, REG_TEMP0, source,
		     from_immediate(UINT64_C(1) << above));
		emit(out, OP_SHIFT_RIGHT, size, extracted, REG_TEMP0, from_immediate(bits - length))
			->flags = sign;
	} else {
		if (move->from) {
			emit(out, OP_SHIFT_RIGHT, size, REG_TEMP0, source,
			     from_immediate(move->from));
			source = REG_TEMP0;
		}
		emit(out, OP_AND, size, extracted, source, from_immediate(low_bits(length)));
	}
	if (move->to)
		emit(out, OP_MULTIPLY, size, dst, extracted,
		     from_immediate(UINT64_C(1) << move->to));
}
