/* x86-64 through Zydis: control flow, the stack, and whatever is not modelled. */
#include "arch/x86_64/decode.h"

#include "base/util.h"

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

bool dwi_x86_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out)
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
	dwi_x86_collect_operands(&x86);
	if (!model(&x86))
		model_unknown(&x86);
	return true;
}

bool dwi_x86_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
		    size_t capacity)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	start_decoder(&decoder);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)) &&
	       !is_foreign(&decoded) && dwi_x86_print(&decoded, operands, address, text, capacity);
}
