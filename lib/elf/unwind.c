/*
 * libdw reads the rules, and we keep and apply them. libdwfl's own unwinder reads them again for
 * each frame, and knows only one moment of a process's mappings.
 */
#include "elf/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/internal.h"

enum {
	MAX_KEPT_RULES = 32768, /* addresses in one image; about 400 bytes each */
	MAX_OPERANDS = 8,
};

struct evaluation {
	const struct arch *arch;
	const struct stack_copy *stack;
	const struct stack_frame *frame;
	uint64_t cfa;
	uint64_t operands[MAX_OPERANDS];
	unsigned count;
	bool failed;
};

void dwi_forget_frame_rules(struct frame_index *frames)
{
	void *rules;

	for (size_t cursor = 0; (rules = dwi_map_next(&frames->rules, &cursor));)
		free(rules);
	dwi_map_free(&frames->rules);
}

static enum dwt_status find_rules(struct image *image, uint64_t pc, Dwarf_Frame **rules)
{
	struct frame_index *frames;

	TRY(dwi_open_frames(image));
	frames = image->frames;
	*rules = dwi_map_get(&frames->rules, pc);
	if (*rules)
		return DWT_OK;
	if (dwarf_cfi_addrframe(frames->eh_frame, pc, rules) != 0 &&
	    dwarf_cfi_addrframe(dwi_debug_frame(image), pc, rules) != 0)
		return DWT_NOT_FOUND;
	if (frames->rules.count >= MAX_KEPT_RULES)
		dwi_forget_frame_rules(frames);
	if (dwi_map_put(&frames->rules, pc, *rules))
		return DWT_OK;
	free(*rules);
	return FAIL_NO_MEMORY(image->env);
}

static void push(struct evaluation *state, uint64_t value)
{
	state->failed |= state->count == MAX_OPERANDS;
	if (!state->failed)
		state->operands[state->count++] = value;
}

static uint64_t pop(struct evaluation *state)
{
	state->failed |= state->count == 0;
	return state->failed ? 0 : state->operands[--state->count];
}

static uint64_t read_register(struct evaluation *state, uint64_t number)
{
	if (number >= REG_VECTOR0)
		number = state->arch->register_from_dwarf(number) == state->arch->link_register
				 ? state->arch->link_register
				 : REG_NONE;
	state->failed |= number >= FRAME_REGISTERS || !(state->frame->known >> number & 1);
	return state->failed ? 0 : state->frame->values[number];
}

static uint64_t read_word(struct evaluation *state, uint64_t address)
{
	struct reader reader = dwi_reader(state->stack->bytes, state->stack->size, false);
	uint64_t word;

	dwi_read_bytes(&reader, address - state->stack->address);
	word = dwi_read_u64(&reader);
	state->failed |= reader.failed;
	return word;
}

static uint64_t combine(struct evaluation *state, uint8_t atom)
{
	uint64_t right = pop(state), left = pop(state);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	default:
		state->failed = true;
		return 0;
	}
}

/* The operations of ordinary frames, realigned ones, signal frames and the PLT. */
static uint64_t result_of(struct evaluation *state, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return read_register(state, op->atom - DW_OP_breg0) + op->number;
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return op->atom - DW_OP_lit0;
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return op->number;
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return state->cfa;
	case DW_OP_plus_uconst:
		return pop(state) + op->number;
	case DW_OP_bregx:
		return read_register(state, op->number) + op->number2;
	case DW_OP_regx:
		return read_register(state, op->number);
	case DW_OP_deref:
		return read_word(state, pop(state));
	case DW_OP_stack_value:
		return pop(state);
	default:
		return combine(state, op->atom);
	}
}

static uint64_t evaluate(struct evaluation *state, const Dwarf_Op *ops, size_t count)
{
	state->count = 0;
	state->failed = false;
	for (size_t i = 0; i < count && !state->failed; i++)
		push(state, result_of(state, &ops[i]));
	return pop(state);
}

/* What the register held in the caller. DWT_STOP if the rules call it undefined. */
static enum dwt_status recover(struct evaluation *state, Dwarf_Frame *rules, unsigned number,
			       uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(rules, (int)number, room, &ops, &count) != 0)
		return DWT_NOT_FOUND;
	if (count == 0 && ops)
		return DWT_STOP;
	state->failed = false;
	*value = count ? evaluate(state, ops, count) : read_register(state, number);
	if (count && ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx)
		*value = read_word(state, *value);
	return state->failed ? DWT_NOT_FOUND : DWT_OK;
}

/* Only those that lead further up matter. One that the rules do not mention is unchanged. */
static void recover_registers(struct evaluation *state, Dwarf_Frame *rules, uint32_t wanted,
			      struct stack_frame *caller)
{
	for (; wanted; wanted &= wanted - 1) {
		unsigned number = __builtin_ctz(wanted);
		enum dwt_status status = recover(state, rules, number, &caller->values[number]);

		if (status == DWT_STOP)
			caller->values[number] = state->frame->values[number];
		if (status == DWT_OK || (status == DWT_STOP && state->frame->known >> number & 1))
			caller->known |= UINT32_C(1) << number;
	}
}

enum dwt_status dwi_image_unwind(struct image *image, uint64_t load_bias,
				 const struct stack_copy *stack, struct stack_frame *frame)
{
	const struct arch *arch = image->info.arch;
	struct evaluation state = { .arch = arch, .stack = stack, .frame = frame };
	struct stack_frame caller = { 0 };
	Dwarf_Frame *rules;
	Dwarf_Op *ops;
	size_t count;
	int column;

	if (!arch || image->is_code_alone)
		return DWT_NOT_FOUND;
	TRY(find_rules(image, dwi_frame_address(frame) - load_bias, &rules));
	column = dwarf_frame_info(rules, NULL, NULL, &caller.is_interrupted);
	if (column < 0 || (column >= REG_VECTOR0 && arch->link_register == REG_NONE) ||
	    dwarf_frame_cfa(rules, &ops, &count) != 0)
		return DWT_NOT_FOUND;
	/* Without a link register, the column of the return address is the PC's own. */
	if (arch->link_register == REG_NONE) {
		frame->values[column] = frame->pc;
		frame->known |= UINT32_C(1) << column;
	}
	state.cfa = evaluate(&state, ops, count);
	bool has_cfa = !state.failed;

	TRY(recover(&state, rules, column, &caller.pc));
	caller.pc = arch->strip_pointer(caller.pc);
	/* A link register tells one caller, even if no other register is known. */
	if (!has_cfa && frame->is_interrupted && caller.pc) {
		*frame = caller;
		return DWT_OK;
	}
	/* Only a frame that was interrupted may take no room, so every walk ends. */
	if (!has_cfa || !(frame->known >> arch->stack_pointer & 1) ||
	    state.cfa < frame->values[arch->stack_pointer] + !frame->is_interrupted)
		return DWT_NOT_FOUND;
	recover_registers(&state, rules,
			  caller.is_interrupted ? arch->general_registers : arch->callee_saved,
			  &caller);
	caller.values[arch->stack_pointer] = state.cfa;
	caller.known |= UINT32_C(1) << arch->stack_pointer;
	*frame = caller;
	return caller.pc ? DWT_OK : DWT_STOP;
}
