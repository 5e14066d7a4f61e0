/*
 * Gives each register and slot a value at each step, to a fixed point. Blocks start from what
 * their visited predecessors agree on; a location on which they differ gets a join for good.
 */
#include <string.h>

#include "code/code.h"

enum {
	MAX_SWEEPS = 256,
	/* Member arrays are reached as (i + 2) * 16 + 8; a larger constant is part of the index. */
	MAX_FOLDED_INDEX = 4096,
	/* A realigned frame is no known distance from the CFA, so it is placed well below. */
	REALIGNED_GAP = 1 << 28,
};

static const struct value garbage = { 0, NODE_GARBAGE };

static struct value constant(int64_t number)
{
	return (struct value){ number, NODE_ZERO };
}

static struct value born(struct code *code, struct node *node, enum node_kind kind, int64_t offset)
{
	node->kind = kind;
	return (struct value){ offset, node - code->nodes.items };
}

/* Sets up the node as left + right * factor, and moves the constants into its result. */
static struct value sum(struct code *code, struct node *node, struct value left, struct value right,
			int64_t factor, int64_t imm)
{
	int64_t offset = wrap_add(left.offset, imm), scaled = wrap_multiply(right.offset, factor);

	if (right.node == NODE_ZERO || factor == 0)
		return shifted(left, wrap_add(imm, scaled));
	if (left.node == NODE_ZERO && factor == 1)
		return shifted(right, offset);
	if (left.node == right.node && left.node != NODE_GARBAGE) {
		if (factor == -1)
			return constant(wrap_add(offset, scaled));
		if (left.offset == right.offset)
			return sum(code, node, constant(0), right, wrap_add(factor, 1), imm);
	}
	node->a = (struct value){ 0, left.node };
	node->b = right;
	node->factor = factor;
	if (magnitude(factor) == 1 || (right.offset > 0 && right.offset <= MAX_FOLDED_INDEX)) {
		node->b.offset = 0;
		offset = wrap_add(offset, scaled);
	}
	return born(code, node, KIND_SUM, offset);
}

static bool fold(const struct node *node, int64_t *result)
{
	const struct op *op = &node->op;
	int64_t left = node->a.offset, right = node->b.offset;

	if (node->a.node != NODE_ZERO || node->b.node != NODE_ZERO)
		return false;
	switch (op->kind) {
	case OP_COPY:
		*result = extended(left, op);
		return true;
	case OP_ADD:
		*result = wrap_add(wrap_add(left, op->imm),
				   op->b == REG_NONE ? 0 : wrap_multiply(right, op->scale));
		break;
	case OP_MULTIPLY:
		*result = wrap_multiply(left, right);
		break;
	case OP_AND:
		*result = left & right;
		break;
	case OP_OR:
		*result = left | right;
		break;
	default:
		return false;
	}
	*result = extended(*result, op);
	return true;
}

static struct value arithmetic(struct code *code, struct node *node)
{
	const struct op *op = &node->op;
	struct value left = node->a, right = node->b;
	int64_t folded;

	if (op->flags & OP_PARTIAL)
		return born(code, node, KIND_NUMBER, 0);
	if (fold(node, &folded))
		return constant(folded);
	if (op->size < WORD)
		return born(code, node, KIND_NUMBER, 0);
	if (op->kind == OP_ADD)
		return sum(code, node, left, op->b == REG_NONE ? constant(0) : right, op->scale,
			   op->imm);
	if (op->kind == OP_MULTIPLY && right.node == NODE_ZERO)
		return sum(code, node, constant(0), left, right.offset, 0);
	if (op->kind == OP_MULTIPLY && left.node == NODE_ZERO)
		return sum(code, node, constant(0), right, left.offset, 0);
	if (op->kind == OP_AND && op->dst == code->arch->stack_pointer && left.node == NODE_FRAME &&
	    right.node == NODE_ZERO)
		return (struct value){ wrap_subtract(left.offset, REALIGNED_GAP) & right.offset,
				       NODE_FRAME };
	return born(code, node, KIND_NUMBER, 0);
}

size_t dwi_slot_from(const struct code *code, int64_t offset)
{
	size_t low = 0, high = code->slots.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (code->slots.items[middle].offset + WORD <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t dwi_slot_at(const struct code *code, int64_t offset)
{
	size_t index = dwi_slot_from(code, offset);

	return index < code->slots.count && code->slots.items[index].offset == offset
		       ? FIRST_SLOT + index
		       : 0;
}

static void store(struct code *code, struct node *node)
{
	int64_t offset = node->b.offset;

	if (node->b.node != NODE_FRAME)
		return;
	for (size_t i = dwi_slot_from(code, offset);
	     i < code->slots.count && code->slots.items[i].offset - node->op.size < offset; i++) {
		bool is_exact = code->slots.items[i].offset == offset && node->op.size >= WORD;

		code->state[FIRST_SLOT + i] = is_exact ? node->a : garbage;
		if (is_exact)
			node->slot = FIRST_SLOT + i;
	}
}

/* A GOT slot that is filled with this image's own address or TLS offset is a constant. */
static bool load_from_got(struct code *code, uint64_t address, struct value *value)
{
	struct slot slot;

	if (!SUCCEEDS(code, dwi_image_find_slot(code->image, address, &slot)) || !slot.is_got ||
	    !slot.is_defined || (slot.kind != SLOT_ADDRESS && slot.kind != SLOT_TLS_OFFSET))
		return false;
	*value = slot.kind == SLOT_ADDRESS
			 ? (struct value){ slot.target, NODE_IMAGE }
			 : constant(wrap_add(dwi_image_tls_start(code->image), slot.target));
	return true;
}

static struct value load(struct code *code, struct node *node)
{
	struct value address = node->b, value;

	node->a = garbage;
	if (node->op.size < WORD)
		return born(code, node, KIND_LOAD, 0);
	/* All that such a runtime keeps for each thread is the task that it runs. */
	if (address.node == NODE_THREAD && code->language->runtime)
		return (struct value){ 0, NODE_TASK };
	if (address.node == NODE_THREAD && address.offset == 0 &&
	    code->arch->thread_points_to_itself)
		return address;
	if (address.node == NODE_IMAGE && load_from_got(code, address.offset, &value))
		return value;
	node->slot = address.node == NODE_FRAME ? dwi_slot_at(code, address.offset) : 0;
	if (!node->slot)
		return born(code, node, KIND_LOAD, 0);
	node->a = code->state[node->slot];
	if (code->slots.items[node->slot - FIRST_SLOT].is_shared)
		return born(code, node, KIND_LOAD, 0);
	if (node->a.node == NODE_GARBAGE)
		code->state[node->slot] = born(code, node, KIND_LOAD, 0);
	return code->state[node->slot];
}

/* A call whose first argument is a TLS slot of the GOT finds a thread-local variable. */
static struct value call_result(struct code *code, struct node *node, struct value argument)
{
	struct slot slot;
	int64_t offset;

	node->a = argument;
	if (argument.node != NODE_IMAGE ||
	    !SUCCEEDS(code, dwi_image_find_slot(code->image, argument.offset, &slot)) ||
	    !slot.is_defined || (slot.kind != SLOT_TLS_INDEX && slot.kind != SLOT_TLS_DESCRIPTOR))
		return born(code, node, KIND_RESULT, 0);
	offset = wrap_add(dwi_image_tls_start(code->image), slot.target);
	return (struct value){ offset, slot.kind == SLOT_TLS_INDEX ? NODE_THREAD : NODE_ZERO };
}

/*
 * A TLS descriptor is called through its first word, with its address in the result register, and
 * changes no other register.
 */
static struct value result_of_call(struct code *code, struct node *node)
{
	uint32_t target = code->steps.items[node->step].target_node;
	const struct node *loaded = node_at(code, node_at(code, target)->result.node);
	bool is_through_slot = target && loaded->kind == KIND_LOAD && loaded->b.node == NODE_IMAGE;
	struct slot slot;

	if (node->op.imm == 0)
		return call_result(code, node, is_through_slot ? loaded->b : node->a);
	if (!is_through_slot ||
	    !SUCCEEDS(code, dwi_image_find_slot(code->image, loaded->b.offset, &slot)) ||
	    slot.kind != SLOT_TLS_DESCRIPTOR)
		return call_result(code, node, garbage);
	node->a = code->state[node->op.dst];
	return node->a;
}

static struct value evaluate(struct code *code, struct node *node)
{
	const struct op *op = &node->op;

	node->kind = KIND_NONE;
	node->slot = 0;
	node->a = op->a == REG_NONE ? constant(0) : code->state[op->a];
	node->b = op->b == REG_NONE ? constant(op->imm) : code->state[op->b];
	switch (op->kind) {
	case OP_CONSTANT:
		/* In a program with a fixed place, the linker makes a constant of this address. */
		if (op->dst == code->arch->global_register && code->info->is_fixed)
			return (struct value){ op->imm, NODE_IMAGE };
		return op->flags & OP_PARTIAL ? born(code, node, KIND_NUMBER, 0)
					      : constant(op->imm);
	case OP_ADDRESS:
		return (struct value){ op->imm, NODE_IMAGE };
	case OP_COPY:
		return op->size >= WORD ? node->a : arithmetic(code, node);
	case OP_SELECT:
		if (same_value(node->a, node->b) && op->size == WORD)
			return node->a;
		return born(code, node, op->size == WORD ? KIND_SELECT : KIND_NUMBER, 0);
	case OP_LOAD:
		node->b = shifted(node->b, op->imm);
		return load(code, node);
	case OP_STORE:
		node->a = op->a == REG_NONE ? garbage : node->a;
		node->b = shifted(node->b, op->imm);
		store(code, node);
		return garbage;
	case OP_COMPARE:
		return garbage;
	case OP_CLOBBER:
		return op->dst >= REG_VECTOR0 && op->dst < REG_TEMP0
			       ? garbage
			       : born(code, node, KIND_NUMBER, 0);
	case OP_RESULT:
		return result_of_call(code, node);
	default:
		return arithmetic(code, node);
	}
}

static void run_block(struct code *code, const struct block *block)
{
	for (uint32_t i = block->first_step; i < block->end_step; i++) {
		struct step *step = &code->steps.items[i];
		struct value stack = code->state[code->arch->stack_pointer];

		step->has_stack_offset = stack.node == NODE_FRAME;
		step->stack_offset = stack.offset;
		for (struct node *node = node_at(code, step->first_node);
		     node < code->nodes.items + step->end_node; node++) {
			node->result = evaluate(code, node);
			if (node->op.dst != REG_NONE)
				code->state[node->op.dst] = node->result;
		}
		for (size_t slot = 0; step->writes_frame && slot < code->slots.count &&
				      code->slots.items[slot].offset < code->locals_start;
		     slot++)
			code->state[FIRST_SLOT + slot] = garbage;
	}
}

static bool is_entry(const struct code *code, const struct block *block)
{
	return block->first_step == code->entry_step && block->end_step > block->first_step;
}

/* What the root passes on is right for the entry only. */
static bool is_unknown_edge(const struct code *code, const struct block *block,
			    uint32_t predecessor)
{
	return block->predecessors[predecessor] == 0 && !is_entry(code, block);
}

static void add_join(struct code *code, struct block *block, size_t tracked)
{
	if (!block->joins)
		block->joins = ALLOCATE(code, &code->graph_arena, code->tracked.count,
					sizeof(*block->joins));
	block->joins[tracked] = code->nodes.count;
	PUSH(code, &code->nodes,
	     (struct node){ .kind = KIND_JOIN,
			    .block = block - code->blocks.items,
			    .slot = tracked,
			    .step = block->first_step < block->end_step
					    ? block->first_step
					    : dwi_last_step(code, block) });
}

static void merge(struct code *code, struct block *block, const struct value *first,
		  const struct value *other)
{
	for (size_t i = 0; i < code->tracked.count; i++) {
		if (other && same_value(first[i], other[i]))
			continue;
		if (!block->joins || !block->joins[i])
			add_join(code, block, i);
		/* Most slots and vector registers are dead, and need no join. */
		if (code->tracked.items[i] >= REG_VECTOR0 &&
		    (!other || first[i].node == NODE_GARBAGE || other[i].node == NODE_GARBAGE))
			node_at(code, block->joins[i])->kind = KIND_NONE;
	}
}

static void merge_predecessors(struct code *code, struct block *block)
{
	const struct value *first = code->blocks.items[block->predecessors[0]].out;

	if (is_unknown_edge(code, block, 0))
		merge(code, block, first, NULL);
	for (uint32_t i = 1; i < block->predecessor_count; i++) {
		const struct value *other = code->blocks.items[block->predecessors[i]].out;

		if (other)
			merge(code, block, first, other);
	}
}

/* Where the paths disagree on the stack pointer or nothing leads here, the unwind tables know. */
static void recover_frame(const struct code *code, const struct block *block, struct value *state)
{
	const struct step *step = &code->steps.items[block->first_step];
	unsigned dwarf_register;
	int64_t offset;
	uint8_t reg;

	if (block->first_step == block->end_step ||
	    (state[code->arch->stack_pointer].node == NODE_FRAME && !step->is_landing_pad) ||
	    !SUCCEEDS(code,
		      dwi_image_find_cfa(code->image, step->address, &dwarf_register, &offset)))
		return;
	reg = code->arch->register_from_dwarf(dwarf_register);
	if (reg < REG_VECTOR0)
		state[reg] = (struct value){ wrap_subtract(0, offset), NODE_FRAME };
}

void dwi_enter_block(const struct code *code, const struct block *block, struct value *state)
{
	const struct value *first = code->blocks.items[block->predecessors[0]].out;

	for (size_t i = 0; i < code->tracked.count; i++) {
		uint32_t join = block->joins ? block->joins[i] : 0;

		state[code->tracked.items[i]] = !join ? first[i]
						: node_at(code, join)->kind == KIND_NONE
							? garbage
							: (struct value){ 0, join };
	}
	if (block->first_step < block->end_step &&
	    code->steps.items[block->first_step].is_landing_pad)
		state[code->arch->results[0]] = state[code->arch->results[1]] = garbage;
	recover_frame(code, block, state);
}

/* Keeps the state as the block's outcome, and wakes its successors if that is news. */
static bool leave_block(struct code *code, struct block *block)
{
	bool changed = !block->out, woke_earlier = false;

	if (!block->out)
		block->out = ALLOCATE(code, &code->graph_arena, code->tracked.count,
				      sizeof(*block->out));
	for (size_t i = 0; i < code->tracked.count; i++) {
		changed |= !same_value(block->out[i], code->state[code->tracked.items[i]]);
		block->out[i] = code->state[code->tracked.items[i]];
	}
	for (uint32_t i = 0; changed && i < block->successor_count; i++) {
		struct block *successor = &code->blocks.items[block->successors[i]];

		successor->is_dirty = true;
		woke_earlier |= successor->order <= block->order;
	}
	return woke_earlier;
}

/* The registers that the ABI reserves. */
static void set_reserved_registers(struct code *code)
{
	const struct arch *arch = code->arch;
	uint64_t address;

	if (arch->thread_register != REG_NONE && !code->info->is_kernel)
		code->state[arch->thread_register].node = NODE_THREAD;
	else if (arch->kernel.thread_register_is_task)
		code->state[arch->thread_register].node = NODE_TASK;
	if (arch->global_register != REG_NONE &&
	    SUCCEEDS(code, dwi_image_global_pointer(code->image, &address)))
		code->state[arch->global_register] = (struct value){ (int64_t)address, NODE_IMAGE };
	if (arch->entry_register != REG_NONE)
		code->state[arch->entry_register] =
			(struct value){ (int64_t)code->function->entry, NODE_IMAGE };
	/* A link register that is no general one has no node, and the stack pointer's is free. */
	if (arch->link_register >= REG_VECTOR0 && arch->link_register != REG_NONE)
		code->state[arch->link_register].node = NODE_ENTRY + arch->stack_pointer;
}

static void start(struct code *code)
{
	code->nodes.count = code->op_node_end;
	for (uint32_t i = FIXED_NODE_COUNT; i < code->op_node_end; i++)
		node_at(code, i)->kind = KIND_NONE;
	VEC_FOR_EACH(block, &code->blocks) {
		block->out = NULL;
		block->joins = NULL;
		block->is_dirty = false;
	}
	code->tracked.count = 0;
	for (uint64_t rest = code->used_registers; rest; rest &= rest - 1)
		PUSH(code, &code->tracked, __builtin_ctzll(rest));
	for (size_t i = 0; i < code->slots.count; i++)
		PUSH(code, &code->tracked, FIRST_SLOT + i);

	NEW(code, code->state, FIRST_SLOT + code->slots.count);
	for (uint32_t reg = 0; reg < REG_VECTOR0; reg++)
		if (code->used_registers & REG_BIT(reg))
			code->state[reg].node = NODE_ENTRY + reg;
	code->state[code->arch->stack_pointer] =
		(struct value){ code->arch->entry_sp_offset, NODE_FRAME };
	code->state[REG_THREAD].node = NODE_THREAD;
	code->state[REG_PER_CPU].node = NODE_PER_CPU;
	code->state[REG_TASK].node = NODE_TASK;
	set_reserved_registers(code);
	if (code->language->runtime)
		code->state[code->arch->abi->task_register].node = NODE_TASK;
	leave_block(code, &code->blocks.items[0]);
}

static void collect_join_inputs(struct code *code)
{
	for (uint32_t i = code->op_node_end; i < code->nodes.count; i++) {
		struct node *join = node_at(code, i);
		const struct block *block = &code->blocks.items[join->block];

		if (join->kind != KIND_JOIN)
			continue;
		join->input_count = block->predecessor_count;
		join->inputs = ALLOCATE(code, &code->graph_arena, join->input_count,
					sizeof(*join->inputs));
		for (uint32_t j = 0; j < join->input_count; j++)
			if (!is_unknown_edge(code, block, j))
				join->inputs[j] =
					code->blocks.items[block->predecessors[j]].out[join->slot];
	}
}

void dwi_compute_values(struct code *code)
{
	bool again = true;

	start(code);
	for (int sweep = 0; again; sweep++) {
		if (sweep == MAX_SWEEPS)
			ABANDON(code, DWT_LIMIT_EXCEEDED);
		again = false;
		VEC_FOR_EACH(index, &code->block_order) {
			struct block *block = &code->blocks.items[*index];

			if (!block->is_dirty)
				continue;
			block->is_dirty = false;
			merge_predecessors(code, block);
			dwi_enter_block(code, block, code->state);
			run_block(code, block);
			again |= leave_block(code, block);
		}
	}
	collect_join_inputs(code);
}
