/* x86-64 through Zydis: operands, control flow, the stack, and whatever is not modelled. */
#include "arch/x86.h"

#include <elf.h>
#include <stdio.h>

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

static void collect_operands(struct x86_instruction *x86)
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

/* Registers that Zydis does not list, since software and not the processor uses them. */
static void add_convention(const struct x86_instruction *x86)
{
	struct instruction *out = x86->out;

	switch (x86->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_VMCALL:
	case ZYDIS_MNEMONIC_VMMCALL:
		out->reads |= REG_BIT(X86_RAX) | REG_BIT(X86_RDI) | REG_BIT(X86_RSI) |
			      REG_BIT(X86_RDX) | REG_BIT(10) | REG_BIT(8) | REG_BIT(9);
		out->clobbers |= REG_BIT(X86_RAX);
		break;
	case ZYDIS_MNEMONIC_VZEROALL:
	case ZYDIS_MNEMONIC_FXRSTOR:
	case ZYDIS_MNEMONIC_FXRSTOR64:
	case ZYDIS_MNEMONIC_XRSTOR:
	case ZYDIS_MNEMONIC_XRSTOR64:
	case ZYDIS_MNEMONIC_XRSTORS:
	case ZYDIS_MNEMONIC_XRSTORS64:
		out->clobbers |= low_bits(32) << REG_VECTOR0;
		break;
	default:
		break;
	}
}

static void model_unknown(const struct x86_instruction *x86)
{
	struct instruction *out = x86->out;

	for (unsigned i = 0; i < x86->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &x86->all[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		uint64_t bit = register_bit(dwi_x86_register(operand->reg.value));

		if (operand->actions &
		    (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
			out->reads |= bit;
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			out->clobbers |= bit;
	}
	for (unsigned i = 0; i < out->memory_count; i++) {
		if (out->memory[i].flags & MEMORY_STRING)
			out->clobbers |= register_bit(out->memory[i].base);
		emit_opaque_access(out, i);
	}
	add_convention(x86);
}

static void set_condition(struct instruction *out, ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_JNBE:
		out->condition = CONDITION_ABOVE;
		break;
	case ZYDIS_MNEMONIC_JNB:
		out->condition = CONDITION_ABOVE_OR_EQUAL;
		break;
	case ZYDIS_MNEMONIC_JB:
		out->condition = CONDITION_BELOW;
		break;
	case ZYDIS_MNEMONIC_JBE:
		out->condition = CONDITION_BELOW_OR_EQUAL;
		break;
	case ZYDIS_MNEMONIC_JZ:
		out->equality = EQUALITY_EQUAL;
		break;
	case ZYDIS_MNEMONIC_JNZ:
		out->equality = EQUALITY_DIFFERENT;
		break;
	default:
		break;
	}
}

/* True if that is all there is to the instruction, which saves decoding its operands. */
static bool model_without_operands(const ZydisDecodedInstruction *decoded, struct instruction *out)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		out->is_padding = true;
		return true;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
		out->control = CONTROL_TRAP;
		return true;
	default:
		break;
	}
	if (!decoded->raw.imm[0].is_relative)
		return false;
	out->target = out->address + out->length + decoded->raw.imm[0].value.u;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_CALL) {
		out->control = CONTROL_CALL;
		emit_memory(out, X86_RSP, -8, 8, DWT_DIRECTION_WRITE)->flags = MEMORY_STACK;
		emit_store(out, 8, REG_NONE, 0);
		return true;
	}
	out->control = decoded->mnemonic == ZYDIS_MNEMONIC_JMP ? CONTROL_JUMP : CONTROL_BRANCH;
	set_condition(out, decoded->mnemonic);
	/* loop and jrcxz, at opcodes e0 to e3, and xbegin also use a register. */
	return (decoded->opcode & 0xfc) != 0xe0 && decoded->mnemonic != ZYDIS_MNEMONIC_XBEGIN;
}

static bool model_indirect(const struct x86_instruction *x86, enum control control)
{
	const struct x86_operand *target = &x86->operands[0];
	struct instruction *out = x86->out;

	out->control = control;
	out->target_register = target->kind == X86_GENERAL ? target->reg : REG_TEMP0;
	if (target->size != 8)
		return false;
	if (target->kind == X86_MEMORY)
		emit_load(out, 8, REG_TEMP0, 0);
	if (control == CONTROL_CALL)
		emit_store(out, 8, REG_NONE, out->memory_count - 1);
	return true;
}

static bool model_return(const struct x86_instruction *x86)
{
	struct instruction *out = x86->out;

	out->control = CONTROL_RETURN;
	out->target_register = REG_TEMP0;
	if (x86->decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NEAR)
		return false;
	emit_load(out, 8, REG_TEMP0, 0);
	emit_step(out, X86_RSP, 8 + (x86->count ? x86->operands[0].imm : 0));
	return true;
}

static bool model_push(const struct x86_instruction *x86)
{
	struct instruction *out = x86->out;
	unsigned slot = out->memory_count - 1, size = out->memory[slot].size;
	uint8_t data = REG_TEMP0;

	if (!x86->count || x86->operands[0].kind == X86_OTHER)
		data = REG_NONE;
	else if (x86->operands[0].kind == X86_MEMORY)
		emit_load(out, size, data, 0);
	else if (x86->operands[0].kind == X86_IMMEDIATE)
		emit_constant(out, size, data, x86->operands[0].imm);
	else
		data = x86->operands[0].reg;
	emit_store(out, size, data, slot);
	emit_step(out, X86_RSP, -(int64_t)size);
	return true;
}

static bool model_pop(const struct x86_instruction *x86)
{
	struct instruction *out = x86->out;
	unsigned slot = out->memory_count - 1, size = out->memory[slot].size;
	uint8_t data = x86->count && x86->operands[0].kind == X86_GENERAL ? x86->operands[0].reg
									  : REG_TEMP0;

	if (size != 8)
		return false;
	emit_load(out, size, data, slot);
	if (slot)
		emit_store(out, size, data, 0);
	if (data != X86_RSP)
		emit_step(out, X86_RSP, size);
	return true;
}

static bool model_leave(const struct x86_instruction *x86)
{
	struct instruction *out = x86->out;

	if (x86->decoded.operand_width != 64)
		return false;
	out->memory_count = 0;
	emit_memory(out, X86_RBP, 0, 8, DWT_DIRECTION_READ)->flags = MEMORY_STACK;
	emit(out, OP_ADD, 8, X86_RSP, X86_RBP, from_immediate(8));
	emit_load(out, 8, X86_RBP, 0);
	return true;
}

static bool model(const struct x86_instruction *x86)
{
	switch (x86->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return model_indirect(x86, CONTROL_JUMP);
	case ZYDIS_MNEMONIC_CALL:
		return model_indirect(x86, CONTROL_CALL);
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return model_return(x86);
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		return model_push(x86);
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		return model_pop(x86);
	case ZYDIS_MNEMONIC_LEAVE:
		return model_leave(x86);
	default:
		return dwi_x86_model_integer(x86) || dwi_x86_model_vector(x86);
	}
}

static void start_decoder(ZydisDecoder *decoder)
{
	ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

/* Zydis also knows the Xeon Phi coprocessor's instructions, which no x86-64 processor runs. */
static bool is_foreign(const ZydisDecodedInstruction *decoded)
{
	return decoded->meta.isa_ext == ZYDIS_ISA_EXT_KNC ||
	       decoded->meta.isa_ext == ZYDIS_ISA_EXT_KNCE ||
	       decoded->meta.isa_ext == ZYDIS_ISA_EXT_KNCV;
}

static bool decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out)
{
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	struct x86_instruction x86;

	start_decoder(&decoder);
	if (ZYAN_FAILED(
		    ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, &x86.decoded)) ||
	    is_foreign(&x86.decoded))
		return false;
	begin_instruction(out, address, x86.decoded.length);
	if (model_without_operands(&x86.decoded, out))
		return true;
	if (ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, &x86.decoded, x86.all,
						   ZYDIS_MAX_OPERAND_COUNT)))
		return false;
	x86.out = out;
	collect_operands(&x86);
	if (!model(&x86))
		model_unknown(&x86);
	return true;
}

static bool format(const uint8_t *bytes, size_t size, uint64_t address, char *text, size_t capacity)
{
	static const ZydisFormatterProperty unpadded[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	char whole[256];

	start_decoder(&decoder);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)) ||
	    is_foreign(&decoded))
		return false;
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	for (size_t i = 0; i < ARRAY_SIZE(unpadded); i++)
		ZydisFormatterSetProperty(&formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
	if (ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
							decoded.operand_count_visible, whole,
							sizeof(whole), address, NULL)))
		return false;
	snprintf(text, capacity, "%s", whole);
	return true;
}

static uint8_t register_from_dwarf(uint64_t number)
{
	if (number < 16)
		return number;
	if (number >= 17 && number <= 32)
		return REG_VECTOR0 + number - 17;
	if (number >= 67 && number <= 82)
		return REG_VECTOR0 + 16 + number - 67;
	return number == 58 ? REG_THREAD : number == 59 ? REG_PER_CPU : REG_NONE;
}

/* Linear address masking lets a user pointer carry a tag in bits 57 to 62. */
static uint64_t strip_pointer(uint64_t pointer)
{
	return pointer >> 63 ? pointer : pointer & low_bits(57);
}

const struct arch dwi_arch_x86 = {
	.name = "x86-64",
	.machine = EM_X86_64,
	.instruction_alignment = 1,
	.decode = decode,
	.format = format,
	.register_from_dwarf = register_from_dwarf,
	.strip_pointer = strip_pointer,
	.stack_pointer = X86_RSP,
	.frame_pointer = X86_RBP,
	.link_register = REG_NONE,
	.entry_sp_offset = -8,
	.argument_count = 6,
	.arguments = { X86_RDI, X86_RSI, X86_RDX, X86_RCX, 8, 9 },
	.results = { X86_RAX, X86_RDX },
	.indirect_result = X86_RDI,
	.callee_saved = REG_BIT(X86_RBX) | REG_BIT(X86_RBP) | REG_BIT(X86_RSP) | REG_BIT(12) |
			REG_BIT(13) | REG_BIT(14) | REG_BIT(15),
};
