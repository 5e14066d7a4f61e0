/* From Zydis's operands to our registers and memory operands. */
#include "arch/x86_64/decode.h"

#include "base/util.h"

uint8_t dwi_x86_register(ZydisRegister reg)
{
	/* From the order of the encoding to DWARF's. */
	static const uint8_t general[16] = { X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP,
					     X86_RSI, X86_RDI, 8,	9,	 10,	  11,
					     12,      13,      14,	15 };

	if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15)
		return general[(reg - ZYDIS_REGISTER_AX) % 16];
	if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_BL)
		return general[reg - ZYDIS_REGISTER_AL];
	if (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_R15B)
		return general[reg - ZYDIS_REGISTER_AH];
	if (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31)
		return REG_VECTOR0 + (reg - ZYDIS_REGISTER_XMM0) % 32;
	return REG_NONE;
}

static bool is_vector(uint8_t reg)
{
	return reg >= REG_VECTOR0 && reg < REG_TEMP0;
}

static bool is_hint(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
	case ZYDIS_CATEGORY_CLDEMOTE:
	case ZYDIS_CATEGORY_CLFLUSHOPT:
	case ZYDIS_CATEGORY_CLWB:
		return true;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
	}
}

/* Compilers move and shuffle data of any type with the packed floating-point instructions. */
static bool only_moves_bits(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_MOVSS:
	case ZYDIS_MNEMONIC_MOVSD:
	case ZYDIS_MNEMONIC_VMOVSS:
	case ZYDIS_MNEMONIC_VMOVSD:
		return false;
	case ZYDIS_MNEMONIC_SHUFPS:
	case ZYDIS_MNEMONIC_SHUFPD:
	case ZYDIS_MNEMONIC_UNPCKLPS:
	case ZYDIS_MNEMONIC_UNPCKLPD:
	case ZYDIS_MNEMONIC_UNPCKHPS:
	case ZYDIS_MNEMONIC_UNPCKHPD:
	case ZYDIS_MNEMONIC_VSHUFPS:
	case ZYDIS_MNEMONIC_VSHUFPD:
	case ZYDIS_MNEMONIC_VPERMILPS:
	case ZYDIS_MNEMONIC_VPERMILPD:
	case ZYDIS_MNEMONIC_VPERMPD:
	case ZYDIS_MNEMONIC_VINSERTF128:
	case ZYDIS_MNEMONIC_VEXTRACTF128:
		return true;
	default:
		return decoded->meta.category == ZYDIS_CATEGORY_DATAXFER ||
		       decoded->meta.category == ZYDIS_CATEGORY_LOGICAL_FP ||
		       decoded->meta.category == ZYDIS_CATEGORY_BROADCAST;
	}
}

static enum data_class classify_data(const struct x86_instruction *x86,
				     const ZydisDecodedOperand *operand)
{
	switch (operand->element_type) {
	case ZYDIS_ELEMENT_TYPE_FLOAT16:
	case ZYDIS_ELEMENT_TYPE_FLOAT32:
	case ZYDIS_ELEMENT_TYPE_FLOAT64:
	case ZYDIS_ELEMENT_TYPE_FLOAT80:
		return only_moves_bits(&x86->decoded) ? DATA_ANY : DATA_FLOAT;
	default:
		break;
	}
	if (operand->size > 64 || is_hint(&x86->decoded))
		return DATA_ANY;
	if (x86->decoded.meta.category == ZYDIS_CATEGORY_CONVERT && operand->element_count == 1)
		return DATA_INTEGER;
	for (unsigned i = 0; i < x86->decoded.operand_count_visible; i++)
		if (x86->all[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    is_vector(dwi_x86_register(x86->all[i].reg.value)))
			return DATA_ANY;
	return DATA_INTEGER;
}

/* Whether the hardware adds an offset that the operand does not show. */
static bool is_inexact(const struct x86_instruction *x86, const ZydisDecodedOperand *operand)
{
	switch (x86->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		return x86->all[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
	case ZYDIS_MNEMONIC_XLAT:
		return true;
	default:
		return operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
	}
}

static unsigned memory_flags(const struct x86_instruction *x86, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *decoded = &x86->decoded;
	unsigned flags = 0;

	if ((decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_XCHG)
		flags |= MEMORY_ATOMIC;
	if (decoded->attributes &
	    (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		flags |= MEMORY_REPEATED;
	if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP ||
	    decoded->meta.category == ZYDIS_CATEGORY_IOSTRINGOP)
		flags |= MEMORY_STRING;
	if (is_inexact(x86, operand))
		flags |= MEMORY_INEXACT;
	if (is_hint(decoded))
		flags |= MEMORY_PREFETCH;
	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	    operand->mem.base == ZYDIS_REGISTER_RSP)
		return flags | MEMORY_STACK;
	return decoded->address_width == 32 ? flags | MEMORY_ADDRESS_32 : flags;
}

static void add_memory(const struct x86_instruction *x86, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *mem = &operand->mem;
	struct instruction *out = x86->out;
	unsigned direction =
		(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? DWT_DIRECTION_READ : 0) |
		(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? DWT_DIRECTION_WRITE : 0);
	struct memory_operand *memory =
		emit_memory(out, dwi_x86_register(mem->base), mem->disp.value,
			    MAX(operand->size / 8, 1), direction ? direction : DWT_DIRECTION_READ);

	memory->flags = memory_flags(x86, operand);
	memory->data_class = classify_data(x86, operand);
	if (mem->type == ZYDIS_MEMOP_TYPE_VSIB) {
		out->reads |= register_bit(dwi_x86_register(mem->index));
		memory->size = MAX(operand->element_size / 8, 1);
	} else if (mem->index != ZYDIS_REGISTER_NONE && mem->scale) {
		memory->index = dwi_x86_register(mem->index);
		memory->scale = mem->scale;
	}
	if (mem->segment == ZYDIS_REGISTER_FS || mem->segment == ZYDIS_REGISTER_GS)
		memory->segment = mem->segment == ZYDIS_REGISTER_FS ? REG_THREAD : REG_PER_CPU;
	if (mem->base == ZYDIS_REGISTER_RIP || mem->base == ZYDIS_REGISTER_EIP) {
		memory->flags |= MEMORY_PC_RELATIVE;
		memory->displacement = (int64_t)(out->address + out->length + mem->disp.value);
	}
	if (memory->flags & MEMORY_PREFETCH) {
		memory->size = 1;
		memory->direction = DWT_DIRECTION_READ;
	}
	/* Zydis gives a push the stack pointer that it leaves, and so too a pop's destination. */
	if (direction == DWT_DIRECTION_WRITE && (memory->flags & MEMORY_STACK))
		memory->displacement = -(int64_t)memory->size;
	else if (direction == DWT_DIRECTION_WRITE && memory->base == X86_RSP &&
		 x86->decoded.mnemonic == ZYDIS_MNEMONIC_POP)
		memory->displacement += memory->size;
}

static bool touches_memory(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
		operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB);
}

static enum x86_operand_kind register_kind(ZydisRegister zydis, uint8_t reg)
{
	if (zydis >= ZYDIS_REGISTER_AH && zydis <= ZYDIS_REGISTER_BH)
		return X86_HIGH_BYTE;
	return reg == REG_NONE ? X86_OTHER : is_vector(reg) ? X86_VECTOR : X86_GENERAL;
}

void dwi_x86_collect_operands(struct x86_instruction *x86)
{
	x86->count = 0;
	for (unsigned i = 0; i < x86->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &x86->all[i];
		struct x86_operand ours = { .size = operand->size / 8, .reg = REG_NONE };

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			if (operand->reg.value == ZYDIS_REGISTER_K0 &&
			    operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
				continue;
			ours.reg = dwi_x86_register(operand->reg.value);
			ours.kind = register_kind(operand->reg.value, ours.reg);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			ours.kind = X86_IMMEDIATE;
			ours.imm = operand->imm.value.s;
		} else if (touches_memory(operand) &&
			   x86->out->memory_count < MAX_MEMORY_OPERANDS) {
			ours.kind = X86_MEMORY;
			ours.memory = x86->out->memory_count;
			add_memory(x86, operand);
		}
		if (i < x86->decoded.operand_count_visible)
			x86->operands[x86->count++] = ours;
	}
}
