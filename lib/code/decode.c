/* Turns each instruction into a step, and all that it does into operations, a node each. */
#include "code/callee.h"

uint32_t dwi_step_from(const struct code *code, uint64_t address)
{
	return address ? dwi_count_at_most(code->steps.items, code->steps.count,
					   sizeof(*code->steps.items), address - 1)
		       : 0;
}

uint32_t dwi_step_at(const struct code *code, uint64_t address)
{
	uint32_t step = dwi_step_from(code, address);

	return step < code->steps.count && code->steps.items[step].address == address ? step
										      : NO_INDEX;
}

static void note_register(struct code *code, uint8_t reg)
{
	if (reg < REG_TEMP0)
		code->used_registers |= REG_BIT(reg);
}

static uint32_t emit(struct code *code, struct op op)
{
	note_register(code, op.dst);
	note_register(code, op.a);
	note_register(code, op.b);
	PUSH(code, &code->nodes, (struct node){ .op = op, .step = code->steps.count });
	return code->nodes.count - 1;
}

static uint32_t emit_simple(struct code *code, uint8_t kind, uint8_t dst, uint8_t source,
			    int64_t imm)
{
	return emit(code, (struct op){ .kind = kind,
				       .size = 8,
				       .dst = dst,
				       .a = source,
				       .b = REG_NONE,
				       .imm = imm });
}

static uint32_t emit_sum(struct code *code, uint8_t dst, uint8_t base, uint8_t index, int scale,
			 int64_t imm)
{
	return emit(code, (struct op){ .kind = OP_ADD,
				       .size = 8,
				       .dst = dst,
				       .a = base,
				       .b = index,
				       .scale = scale,
				       .imm = imm });
}

/* A node whose result is what the register holds here. */
static uint32_t emit_peek(struct code *code, uint8_t reg)
{
	return emit_simple(code, OP_COPY, REG_NONE, reg, 0);
}

static void add_reference(struct code *code, const struct memory_operand *operand, uint32_t node)
{
	PUSH(code, &code->references, (struct reference){ *operand, code->steps.count, node });
}

static void emit_address(struct code *code, const struct memory_operand *memory, uint8_t dst)
{
	uint8_t index = memory->index;
	uint32_t node;

	if (index != REG_NONE && memory->flags & (MEMORY_INDEX_U32 | MEMORY_INDEX_S32)) {
		emit(code,
		     (struct op){ .kind = OP_COPY,
				  .size = 4,
				  .dst = dst,
				  .a = index,
				  .b = REG_NONE,
				  .flags = memory->flags & MEMORY_INDEX_S32 ? OP_SIGNED : 0 });
		index = dst;
	}
	if (memory->flags & MEMORY_PC_RELATIVE)
		node = emit_simple(code, OP_ADDRESS, dst, REG_NONE, memory->displacement);
	else
		node = emit_sum(code, dst, memory->base, index, memory->scale,
				memory->displacement);
	if (memory->flags & MEMORY_INEXACT) {
		emit_simple(code, OP_CLOBBER, REG_TEMP0, REG_NONE, 0);
		node = emit_sum(code, dst, dst, REG_TEMP0, MAX(memory->scale, 1), 0);
	}
	if (memory->segment != REG_NONE)
		node = emit_sum(code, dst, memory->segment, dst, 1, 0);
	add_reference(code, memory, node);
}

static void emit_operations(struct code *code, const struct instruction *instruction)
{
	for (uint8_t i = 0; i < instruction->memory_count; i++)
		emit_address(code, &instruction->memory[i], REG_ADDRESS0 + i);
	for (uint64_t reads = instruction->reads & UINT32_MAX; reads; reads &= reads - 1)
		emit_peek(code, __builtin_ctzll(reads));
	for (uint8_t i = 0; i < instruction->op_count; i++) {
		struct op op = instruction->ops[i];

		if (op.kind == OP_LOAD || op.kind == OP_STORE)
			op.b = REG_ADDRESS0 + op.memory;
		if (op.kind == OP_STORE || op.kind == OP_COMPARE)
			op.dst = REG_NONE;
		emit(code, op);
	}
	/* vzeroupper and the like name every vector register, most of them unused. */
	for (uint64_t rest = instruction->clobbers & (code->used_registers | UINT32_MAX); rest;
	     rest &= rest - 1)
		emit_simple(code, OP_CLOBBER, __builtin_ctzll(rest), REG_NONE, 0);
}

static void add_argument(struct code *code, struct step *step, unsigned index, uint8_t direction)
{
	struct memory_operand operand = { .direction = direction,
					  .data_class = DATA_ANY,
					  .flags = MEMORY_REPEATED };

	add_reference(code, &operand, step->call_node + index);
	step->argument_count++;
}

static void emit_arguments(struct code *code, struct step *step, enum role role)
{
	step->call_node = code->nodes.count;
	for (unsigned i = 0; i < MAX_PARAMETERS; i++)
		if (code->parameters[i] != REG_NONE)
			emit_peek(code, code->parameters[i]);
	if (role == ROLE_COPIES || role == ROLE_FILLS)
		add_argument(code, step, 0, DWT_DIRECTION_WRITE);
	if (role == ROLE_COMPARES || role == ROLE_SCANS)
		add_argument(code, step, 0, DWT_DIRECTION_READ);
	if (role == ROLE_COPIES || role == ROLE_COMPARES)
		add_argument(code, step, 1, DWT_DIRECTION_READ);
}

/* Any register may hold a result, and none is kept but those with a fixed job. */
static void emit_result_sequence(struct code *code, struct step *step, const struct callee *callee)
{
	const struct arch *arch = code->arch;
	uint64_t lost = (arch->general_registers | code->used_registers) &
			~(REG_BIT(arch->stack_pointer) | REG_BIT(arch->frame_pointer) |
			  REG_BIT(arch->abi->task_register));

	for (unsigned i = 0; i < MAX_RESULTS; i++) {
		emit_simple(code, OP_RESULT, arch->abi->sequence[i], REG_NONE, i);
		lost &= ~REG_BIT(arch->abi->sequence[i]);
	}
	for (; lost; lost &= lost - 1)
		emit_simple(code, OP_CLOBBER, __builtin_ctzll(lost), REG_NONE, 0);
	step->writes_frame = callee->signature && callee->signature->has_results_in_frame;
}

/*
 * Only the result registers change. The ABI lets the callee change more, but compiled code reads
 * another one after a call only when it knows that this callee keeps it.
 */
static void emit_results(struct code *code, const struct callee *callee)
{
	const struct arch *arch = code->arch;
	unsigned count = callee->is_local && callee->signature ? callee->signature->result_count
							       : RESULT_COUNT;

	if ((callee->role == ROLE_COPIES || callee->role == ROLE_FILLS) &&
	    dwi_returns_destination(callee->symbol)) {
		emit_simple(code, OP_COPY, arch->results[0], arch->arguments[0], 0);
		return;
	}
	for (unsigned i = 0; i < count; i++)
		emit_simple(code, OP_RESULT, arch->results[i], i ? REG_NONE : arch->arguments[0],
			    i);
}

static struct callee identify_callee(struct code *code, const struct instruction *instruction)
{
	const struct memory_operand *memory = &instruction->memory[0];

	if (instruction->target_register == REG_NONE)
		return dwi_find_callee(code, instruction);
	if (instruction->memory_count && memory->flags & MEMORY_PC_RELATIVE)
		return dwi_find_callee_in_slot(code, instruction, memory->displacement);
	return (struct callee){ 0 };
}

static void emit_return(struct code *code, struct step *step)
{
	const uint8_t *results = code->language->convention == CONVENTION_SEQUENCE
					 ? code->arch->abi->sequence
					 : code->arch->results;

	step->call_node = code->nodes.count;
	for (unsigned i = 0; i < result_count_of(code); i++)
		emit_peek(code, results[i]);
}

/* A call, an indirect jump, or a jump out of the function, which is a tail call. */
static void emit_transfer(struct code *code, const struct instruction *instruction,
			  struct step *step)
{
	struct callee callee = identify_callee(code, instruction);
	uint8_t reg = instruction->target_register;

	if (callee.role == ROLE_GIVES_BUFFER) {
		step->callee_symbol = callee.symbol;
		emit_simple(code, OP_RESULT, code->arch->abi->barrier_register, REG_NONE, 0);
	}
	code->is_restarting = callee.role == ROLE_GROWS_STACK;
	if (callee.role == ROLE_KEEPS_REGISTERS || callee.role == ROLE_GIVES_BUFFER ||
	    callee.role == ROLE_GROWS_STACK)
		return;
	if (callee.thunk == THUNK_RETURN && step->control == CONTROL_JUMP) {
		step->control = CONTROL_RETURN;
		emit_return(code, step);
		return;
	}
	if (callee.thunk == THUNK_INDIRECT)
		reg = callee.thunk_register;
	if (reg != REG_NONE && (!callee.symbol || callee.thunk == THUNK_INDIRECT))
		step->target_node = emit_peek(code, reg);
	step->callee = callee.signature;
	step->callee_symbol = callee.thunk == THUNK_NONE ? callee.symbol : NULL;
	step->thread_start = dwi_thread_start_argument(callee.symbol);
	emit_arguments(code, step, callee.role);
	if (step->control != CONTROL_CALL)
		return;
	if (code->language->convention == CONVENTION_SEQUENCE)
		emit_result_sequence(code, step, &callee);
	else
		emit_results(code, &callee);
	if (callee.role == ROLE_NEVER_RETURNS ||
	    (callee.signature && callee.signature->never_returns))
		step->falls_through = false;
}

static void add_step(struct code *code, const struct instruction *instruction)
{
	bool is_direct = instruction->target_register == REG_NONE;
	bool may_return = instruction->control == CONTROL_BRANCH && !is_direct &&
			  instruction->target_register == code->arch->link_register;
	uint8_t control = may_return ? CONTROL_RETURN : instruction->control;
	struct step step = {
		.address = instruction->address,
		.target = is_direct ? instruction->target : 0,
		.first_node = code->nodes.count,
		.first_reference = code->references.count,
		.operand_count = instruction->memory_count,
		.length = instruction->length,
		.control = control,
		.condition = instruction->condition,
		.equality = instruction->equality,
		.is_padding = instruction->is_padding,
		/* The kernel's WARN() is a trap that goes on. */
		.falls_through = control == CONTROL_TRAP
					 ? code->info->is_kernel && instruction->length > 1
					 : may_return || (control != CONTROL_JUMP &&
							  control != CONTROL_RETURN),
	};

	emit_operations(code, instruction);
	/* Else each argument would be a join of itself and its copy from the old stack. */
	if (code->is_restarting && control == CONTROL_JUMP && step.target == code->function->entry)
		step.target = 0;
	else if (control == CONTROL_RETURN)
		emit_return(code, &step);
	else if (control == CONTROL_CALL ||
		 ((control == CONTROL_JUMP || control == CONTROL_BRANCH) &&
		  !(is_direct && dwi_function_holds(code->function, step.target))))
		emit_transfer(code, instruction, &step);
	step.end_node = code->nodes.count;
	PUSH(code, &code->steps, step);
}

/* A far call is two instructions: one forms most of the address, and the other adds the rest. */
static void find_far_target(const struct code *code, struct instruction *instruction)
{
	const struct op *sum = &instruction->ops[0],
			*upper = &node_at(code, code->nodes.count - 1)->op;

	if (instruction->op_count == 1 && sum->kind == OP_ADD && sum->b == REG_NONE &&
	    sum->dst == instruction->target_register && upper->kind == OP_ADDRESS &&
	    upper->dst == sum->a) {
		instruction->target = (uint64_t)upper->imm + sum->imm;
		instruction->target_register = REG_NONE;
	}
}

/* A call that skips the setting of the global register counts as one of the function's start. */
static void find_entry(struct code *code, struct instruction *instruction)
{
	uint64_t entry = instruction->target - code->arch->linking->local_entry_offset;
	struct symbol symbol;

	if ((instruction->control == CONTROL_CALL ||
	     !dwi_function_holds(code->function, instruction->target)) &&
	    SUCCEEDS(code, dwi_image_find_symbol(code->image, instruction->target, &symbol)) &&
	    symbol.address == entry)
		instruction->target = entry;
}

static void decode_range(struct code *code, struct address_range range)
{
	size_t available = 0;
	const uint8_t *bytes = dwi_image_bytes(code->image, range.low, &available);
	size_t size = bytes ? MIN(available, range.high - range.low) : 0;
	struct instruction instruction;

	for (size_t done = 0; done < size; done += instruction.length) {
		bool is_valid = code->arch->decode(bytes + done, size - done, range.low + done,
						   &instruction);

		if (code->steps.count >= MAX_STEPS)
			ABANDON(code, DWT_LIMIT_EXCEEDED);
		if (!is_valid)
			instruction =
				(struct instruction){ .address = range.low + done,
						      .length = code->arch->instruction_alignment,
						      .control = CONTROL_TRAP,
						      .target_register = REG_NONE };
		if (instruction.target_register != REG_NONE)
			find_far_target(code, &instruction);
		else if (instruction.target && code->arch->linking->local_entry_offset)
			find_entry(code, &instruction);
		add_step(code, &instruction);
		code->steps.items[code->steps.count - 1].is_invalid = !is_valid;
	}
	if (size)
		code->steps.items[code->steps.count - 1].falls_through = false;
}

void dwi_decode(struct code *code)
{
	for (uint32_t i = 0; i < FIXED_NODE_COUNT; i++)
		PUSH(code, &code->nodes, (struct node){ .kind = KIND_FIXED });
	note_register(code, code->arch->stack_pointer);
	for (size_t i = 0; i < code->function->range_count; i++)
		decode_range(code, code->function->ranges[i]);
	if (code->steps.count == 0)
		ABANDON(code, DWT_NOT_FOUND);
	code->op_node_end = code->nodes.count;
	code->entry_step = dwi_step_at(code, code->function->entry);
	for (uint32_t i = 0; i < FIXED_NODE_COUNT; i++)
		node_at(code, i)->step = code->entry_step == NO_INDEX ? 0 : code->entry_step;
}
