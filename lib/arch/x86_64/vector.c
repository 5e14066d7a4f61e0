/* The x86-64 instructions that carry pointers and integers through vector registers. */
#include "arch/x86_64/decode.h"

/* The low `size` bytes of the source become those of the destination. */
static bool model_move(struct instruction *out, const struct x86_operand *destination,
		       const struct x86_operand *source, unsigned size)
{
	if (destination->kind == X86_MEMORY)
		emit_store(out, destination->size, source->reg, destination->memory);
	else if (source->kind == X86_MEMORY)
		emit_load(out, source->size, destination->reg, source->memory);
	else
		emit_copy(out, size, destination->reg, source->reg);
	return true;
}

/* The low 8 bytes of the destination are those of `kept`, and `inserted` goes above them. */
static bool model_insert_high(struct instruction *out, const struct x86_operand *destination,
			      const struct x86_operand *kept, const struct x86_operand *inserted)
{
	if (destination->kind != X86_VECTOR)
		return false;
	if (inserted->kind == X86_MEMORY)
		emit_opaque_access(out, inserted->memory);
	out->reads |= register_bit(inserted->reg);
	emit_copy(out, 8, destination->reg, kept->reg);
	return true;
}

static bool model_zeroing(struct instruction *out, const struct x86_operand *destination,
			  const struct x86_operand *left, const struct x86_operand *right)
{
	if (left->reg != right->reg)
		return false;
	emit_constant(out, 8, destination->reg, 0);
	return true;
}

bool dwi_x86_model_vector(const struct x86_instruction *x86)
{
	struct instruction *out = x86->out;
	unsigned count = x86->count;
	int64_t lane = 0;

	for (unsigned i = 0; i < count; i++)
		if (x86->operands[i].kind == X86_OTHER)
			return false;
	if (count && x86->operands[count - 1].kind == X86_IMMEDIATE)
		lane = x86->operands[--count].imm & 1;
	if (count < 2)
		return false;

	/* With two operands, the first is both the destination and the left source. */
	const struct x86_operand *destination = &x86->operands[0];
	const struct x86_operand *left = &x86->operands[count - 2];
	const struct x86_operand *right = &x86->operands[count - 1];

	switch (x86->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_MOVAPS:
	case ZYDIS_MNEMONIC_VMOVAPS:
	case ZYDIS_MNEMONIC_MOVAPD:
	case ZYDIS_MNEMONIC_VMOVAPD:
	case ZYDIS_MNEMONIC_MOVUPS:
	case ZYDIS_MNEMONIC_VMOVUPS:
	case ZYDIS_MNEMONIC_MOVUPD:
	case ZYDIS_MNEMONIC_VMOVUPD:
	case ZYDIS_MNEMONIC_MOVDQA:
	case ZYDIS_MNEMONIC_VMOVDQA:
	case ZYDIS_MNEMONIC_MOVDQU:
	case ZYDIS_MNEMONIC_VMOVDQU:
	case ZYDIS_MNEMONIC_MOVNTDQ:
	case ZYDIS_MNEMONIC_VMOVNTDQ:
	case ZYDIS_MNEMONIC_MOVNTDQA:
	case ZYDIS_MNEMONIC_VMOVNTDQA:
	case ZYDIS_MNEMONIC_MOVNTPS:
	case ZYDIS_MNEMONIC_VMOVNTPS:
	case ZYDIS_MNEMONIC_MOVNTPD:
	case ZYDIS_MNEMONIC_VMOVNTPD:
	case ZYDIS_MNEMONIC_LDDQU:
	case ZYDIS_MNEMONIC_VLDDQU:
	case ZYDIS_MNEMONIC_MOVQ:
	case ZYDIS_MNEMONIC_VMOVQ:
	case ZYDIS_MNEMONIC_MOVSD:
	case ZYDIS_MNEMONIC_VMOVSD:
	case ZYDIS_MNEMONIC_MOVLPS:
	case ZYDIS_MNEMONIC_VMOVLPS:
	case ZYDIS_MNEMONIC_MOVLPD:
	case ZYDIS_MNEMONIC_VMOVLPD:
	case ZYDIS_MNEMONIC_MOVDDUP:
	case ZYDIS_MNEMONIC_VMOVDDUP:
	case ZYDIS_MNEMONIC_VMOVDQA32:
	case ZYDIS_MNEMONIC_VMOVDQA64:
	case ZYDIS_MNEMONIC_VMOVDQU8:
	case ZYDIS_MNEMONIC_VMOVDQU16:
	case ZYDIS_MNEMONIC_VMOVDQU32:
	case ZYDIS_MNEMONIC_VMOVDQU64:
	case ZYDIS_MNEMONIC_VPBROADCASTQ:
	case ZYDIS_MNEMONIC_VBROADCASTSD:
		return model_move(out, destination, right, 8);
	case ZYDIS_MNEMONIC_MOVD:
	case ZYDIS_MNEMONIC_VMOVD:
		return model_move(out, destination, right, 4);
	case ZYDIS_MNEMONIC_MOVSS:
	case ZYDIS_MNEMONIC_VMOVSS:
		return out->memory_count && model_move(out, destination, right, 4);
	case ZYDIS_MNEMONIC_PEXTRQ:
	case ZYDIS_MNEMONIC_VPEXTRQ:
		return !lane && model_move(out, destination, right, 8);
	case ZYDIS_MNEMONIC_PINSRQ:
	case ZYDIS_MNEMONIC_VPINSRQ:
		return lane ? model_insert_high(out, destination, left, right)
			    : model_move(out, destination, right, 8);
	case ZYDIS_MNEMONIC_VINSERTI128:
	case ZYDIS_MNEMONIC_VINSERTF128:
		return lane && model_insert_high(out, destination, left, right);
	case ZYDIS_MNEMONIC_MOVHPS:
	case ZYDIS_MNEMONIC_VMOVHPS:
	case ZYDIS_MNEMONIC_MOVHPD:
	case ZYDIS_MNEMONIC_VMOVHPD:
	case ZYDIS_MNEMONIC_MOVLHPS:
	case ZYDIS_MNEMONIC_VMOVLHPS:
	case ZYDIS_MNEMONIC_PUNPCKLQDQ:
	case ZYDIS_MNEMONIC_VPUNPCKLQDQ:
	case ZYDIS_MNEMONIC_UNPCKLPD:
	case ZYDIS_MNEMONIC_VUNPCKLPD:
		return model_insert_high(out, destination, left, right);
	case ZYDIS_MNEMONIC_PXOR:
	case ZYDIS_MNEMONIC_VPXOR:
	case ZYDIS_MNEMONIC_XORPS:
	case ZYDIS_MNEMONIC_VXORPS:
	case ZYDIS_MNEMONIC_XORPD:
	case ZYDIS_MNEMONIC_VXORPD:
	case ZYDIS_MNEMONIC_VPXORD:
	case ZYDIS_MNEMONIC_VPXORQ:
		return model_zeroing(out, destination, left, right);
	default:
		return false;
	}
}
