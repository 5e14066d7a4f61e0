/*
 * Gives each register and slot a value at each step, to a fixed point. Blocks start from what
 * their visited predecessors agree on; a location on which they differ gets a join for good.
 */
#include <string.h>

#include "flow/analysis.h"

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

static struct value born(struct analysis *a, struct node *node, enum node_kind kind, int64_t offset)
{
	node->kind = kind;
	return (struct value){ offset, node - a->nodes.items };
}

static int64_t extended(int64_t number, const struct op *op)
{
	uint64_t mask = low_bytes_mask(op->size),
		 sign = op->flags & OP_SIGNED ? mask ^ mask >> 1 : 0;

	return (int64_t)((((uint64_t)number & mask) ^ sign) - sign);
}

/* Sets up the node as left + right * factor, and moves the constants into its result. */
static struct value sum(struct analysis *a, struct node *node, struct value left,
			struct value right, int64_t factor, int64_t imm)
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
			return sum(a, node, constant(0), right, wrap_add(factor, 1), imm);
	}
	node->a = (struct value){ 0, left.node };
	node->b = right;
	node->factor = factor;
	if (magnitude(factor) == 1 || (right.offset > 0 && right.offset <= MAX_FOLDED_INDEX)) {
		node->b.offset = 0;
		offset = wrap_add(offset, scaled);
	}
	return born(a, node, KIND_SUM, offset);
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
	*result &= (int64_t)low_bytes_mask(op->size);
	return true;
}

static struct value arithmetic(struct analysis *a, struct node *node)
{
	const struct op *op = &node->op;
	struct value left = node->a, right = node->b;
	int64_t folded;

	if (op->flags & OP_PARTIAL)
		return born(a, node, KIND_NUMBER, 0);
	if (fold(node, &folded))
		return constant(folded);
	if (op->size < WORD)
		return born(a, node, KIND_NUMBER, 0);
	if (op->kind == OP_ADD)
		return sum(a, node, left, op->b == REG_NONE ? constant(0) : right, op->scale,
			   op->imm);
	if (op->kind == OP_MULTIPLY && right.node == NODE_ZERO)
		return sum(a, node, constant(0), left, right.offset, 0);
	if (op->kind == OP_MULTIPLY && left.node == NODE_ZERO)
		return sum(a, node, constant(0), right, left.offset, 0);
	if (op->kind == OP_AND && op->dst == a->arch->stack_pointer && left.node == NODE_FRAME &&
	    right.node == NODE_ZERO)
		return (struct value){ wrap_subtract(left.offset, REALIGNED_GAP) & right.offset,
				       NODE_FRAME };
	return born(a, node, KIND_NUMBER, 0);
}

size_t dwi_slot_from(const struct analysis *a, int64_t offset)
{
	size_t low = 0, high = a->slots.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (a->slots.items[middle].offset + WORD <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t dwi_slot_at(const struct analysis *a, int64_t offset)
{
	size_t index = dwi_slot_from(a, offset);

	return index < a->slots.count && a->slots.items[index].offset == offset ? FIRST_SLOT + index
										: 0;
}

static void store(struct analysis *a, struct node *node)
{
	int64_t offset = node->b.offset;

	if (node->b.node != NODE_FRAME)
		return;
	for (size_t i = dwi_slot_from(a, offset);
	     i < a->slots.count && a->slots.items[i].offset - node->op.size < offset; i++) {
		bool is_exact = a->slots.items[i].offset == offset && node->op.size >= WORD;

		a->state[FIRST_SLOT + i] = is_exact ? node->a : garbage;
		if (is_exact)
			node->slot = FIRST_SLOT + i;
	}
}

/* A GOT slot that is filled with this image's own address or TLS offset is a constant. */
static bool load_from_got(struct analysis *a, uint64_t address, struct value *value)
{
	struct slot slot;

	if (!dwi_flow_check(a, dwi_image_find_slot(a->image, address, &slot)) || !slot.is_got ||
	    !slot.is_defined || (slot.kind != SLOT_ADDRESS && slot.kind != SLOT_TLS_OFFSET))
		return false;
	*value = slot.kind == SLOT_ADDRESS
			 ? (struct value){ slot.target, NODE_IMAGE }
			 : constant(wrap_add(dwi_image_tls_start(a->image), slot.target));
	return true;
}

static struct value load(struct analysis *a, struct node *node)
{
	struct value address = node->b, value;

	node->a = garbage;
	if (node->op.size < WORD)
		return born(a, node, KIND_LOAD, 0);
	if (address.node == NODE_THREAD && address.offset == 0 && a->arch->thread_points_to_itself)
		return address;
	if (address.node == NODE_IMAGE && load_from_got(a, address.offset, &value))
		return value;
	node->slot = address.node == NODE_FRAME ? dwi_slot_at(a, address.offset) : 0;
	if (!node->slot)
		return born(a, node, KIND_LOAD, 0);
	node->a = a->state[node->slot];
	if (a->slots.items[node->slot - FIRST_SLOT].is_shared)
		return born(a, node, KIND_LOAD, 0);
	if (node->a.node == NODE_GARBAGE)
		a->state[node->slot] = born(a, node, KIND_LOAD, 0);
	return a->state[node->slot];
}

/* A call whose first argument is a TLS slot of the GOT finds a thread-local variable. */
static struct value call_result(struct analysis *a, struct node *node, struct value argument)
{
	struct slot slot;
	int64_t offset;

	node->a = argument;
	if (argument.node != NODE_IMAGE ||
	    !dwi_flow_check(a, dwi_image_find_slot(a->image, argument.offset, &slot)) ||
	    !slot.is_defined || (slot.kind != SLOT_TLS_INDEX && slot.kind != SLOT_TLS_DESCRIPTOR))
		return born(a, node, KIND_RESULT, 0);
	offset = wrap_add(dwi_image_tls_start(a->image), slot.target);
	return (struct value){ offset, slot.kind == SLOT_TLS_INDEX ? NODE_THREAD : NODE_ZERO };
}

/*
 * A TLS descriptor is called through its first word, with its address in the result register, and
 * changes no other register.
 */
static struct value result_of_call(struct analysis *a, struct node *node)
{
	uint32_t target = a->steps.items[node->step].target_node;
	const struct node *loaded = node_at(a, node_at(a, target)->result.node);
	bool is_through_slot = target && loaded->kind == KIND_LOAD && loaded->b.node == NODE_IMAGE;
	struct slot slot;

	if (node->op.imm == 0)
		return call_result(a, node, is_through_slot ? loaded->b : node->a);
	if (!is_through_slot ||
	    !dwi_flow_check(a, dwi_image_find_slot(a->image, loaded->b.offset, &slot)) ||
	    slot.kind != SLOT_TLS_DESCRIPTOR)
		return call_result(a, node, garbage);
	node->a = a->state[node->op.dst];
	return node->a;
}

static struct value evaluate(struct analysis *a, struct node *node)
{
	const struct op *op = &node->op;

	node->kind = KIND_NONE;
	node->slot = 0;
	node->a = op->a == REG_NONE ? constant(0) : a->state[op->a];
	node->b = op->b == REG_NONE ? constant(op->imm) : a->state[op->b];
	switch (op->kind) {
	case OP_CONSTANT:
		return op->flags & OP_PARTIAL ? born(a, node, KIND_NUMBER, 0) : constant(op->imm);
	case OP_ADDRESS:
		return (struct value){ op->imm, NODE_IMAGE };
	case OP_COPY:
		return op->size >= WORD ? node->a : arithmetic(a, node);
	case OP_SELECT:
		if (same_value(node->a, node->b) && op->size == WORD)
			return node->a;
		return born(a, node, op->size == WORD ? KIND_SELECT : KIND_NUMBER, 0);
	case OP_LOAD:
		node->b = shifted(node->b, op->imm);
		return load(a, node);
	case OP_STORE:
		node->a = op->a == REG_NONE ? garbage : node->a;
		node->b = shifted(node->b, op->imm);
		store(a, node);
		return garbage;
	case OP_COMPARE:
		return garbage;
	case OP_CLOBBER:
		return op->dst >= REG_VECTOR0 && op->dst < REG_TEMP0
			       ? garbage
			       : born(a, node, KIND_NUMBER, 0);
	case OP_RESULT:
		return result_of_call(a, node);
	default:
		return arithmetic(a, node);
	}
}

static void run_block(struct analysis *a, const struct block *block)
{
	for (uint32_t i = block->first_step; i < block->end_step; i++) {
		struct step *step = &a->steps.items[i];
		struct value stack = a->state[a->arch->stack_pointer];

		step->has_stack_offset = stack.node == NODE_FRAME;
		step->stack_offset = stack.offset;
		for (struct node *node = node_at(a, step->first_node);
		     node < a->nodes.items + step->end_node; node++) {
			node->result = evaluate(a, node);
			if (node->op.dst != REG_NONE)
				a->state[node->op.dst] = node->result;
		}
	}
}

static bool is_entry(const struct analysis *a, const struct block *block)
{
	return block->first_step == a->entry_step && block->end_step > block->first_step;
}

/* What the root passes on is right for the entry only. */
static bool is_unknown_edge(const struct analysis *a, const struct block *block,
			    uint32_t predecessor)
{
	return block->predecessors[predecessor] == 0 && !is_entry(a, block);
}

static void add_join(struct analysis *a, struct block *block, size_t tracked)
{
	if (!block->joins)
		block->joins =
			dwi_flow_alloc(a, &a->graph_arena, a->tracked.count, sizeof(*block->joins));
	block->joins[tracked] = a->nodes.count;
	PUSH(a, &a->nodes,
	     (struct node){ .kind = KIND_JOIN,
			    .block = block - a->blocks.items,
			    .slot = tracked,
			    .first_reference = NO_INDEX,
			    .step = block->first_step < block->end_step
					    ? block->first_step
					    : dwi_last_step(a, block) });
}

static void merge(struct analysis *a, struct block *block, const struct value *first,
		  const struct value *other)
{
	for (size_t i = 0; i < a->tracked.count; i++) {
		if (other && same_value(first[i], other[i]))
			continue;
		if (!block->joins || !block->joins[i])
			add_join(a, block, i);
		/* Most slots and vector registers are dead, and need no join. */
		if (a->tracked.items[i] >= REG_VECTOR0 &&
		    (!other || first[i].node == NODE_GARBAGE || other[i].node == NODE_GARBAGE))
			node_at(a, block->joins[i])->kind = KIND_NONE;
	}
}

static void merge_predecessors(struct analysis *a, struct block *block)
{
	const struct value *first = a->blocks.items[block->predecessors[0]].out;

	if (is_unknown_edge(a, block, 0))
		merge(a, block, first, NULL);
	for (uint32_t i = 1; i < block->predecessor_count; i++) {
		const struct value *other = a->blocks.items[block->predecessors[i]].out;

		if (other)
			merge(a, block, first, other);
	}
}

/* Where the paths disagree on the stack pointer or nothing leads here, the unwind tables know. */
static void recover_frame(struct analysis *a, const struct block *block)
{
	const struct step *step = &a->steps.items[block->first_step];
	unsigned dwarf_register;
	int64_t offset;
	uint8_t reg;

	if (block->first_step == block->end_step ||
	    (a->state[a->arch->stack_pointer].node == NODE_FRAME && !step->is_landing_pad) ||
	    !dwi_flow_check(a,
			    dwi_image_find_cfa(a->image, step->address, &dwarf_register, &offset)))
		return;
	reg = a->arch->register_from_dwarf(dwarf_register);
	if (reg < REG_VECTOR0)
		a->state[reg] = (struct value){ wrap_subtract(0, offset), NODE_FRAME };
}

void dwi_enter_block(struct analysis *a, struct block *block)
{
	const struct value *first = a->blocks.items[block->predecessors[0]].out;

	for (size_t i = 0; i < a->tracked.count; i++) {
		uint32_t join = block->joins ? block->joins[i] : 0;

		a->state[a->tracked.items[i]] = !join ? first[i]
						: node_at(a, join)->kind == KIND_NONE
							? garbage
							: (struct value){ 0, join };
	}
	if (block->first_step < block->end_step && a->steps.items[block->first_step].is_landing_pad)
		a->state[a->arch->results[0]] = a->state[a->arch->results[1]] = garbage;
	recover_frame(a, block);
}

/* Keeps the state as the block's outcome, and wakes its successors if that is news. */
static bool leave_block(struct analysis *a, struct block *block)
{
	bool changed = !block->out, woke_earlier = false;

	if (!block->out)
		block->out =
			dwi_flow_alloc(a, &a->graph_arena, a->tracked.count, sizeof(*block->out));
	for (size_t i = 0; i < a->tracked.count; i++) {
		changed |= !same_value(block->out[i], a->state[a->tracked.items[i]]);
		block->out[i] = a->state[a->tracked.items[i]];
	}
	for (uint32_t i = 0; changed && i < block->successor_count; i++) {
		struct block *successor = &a->blocks.items[block->successors[i]];

		successor->is_dirty = true;
		woke_earlier |= successor->order <= block->order;
	}
	return woke_earlier;
}

static void start(struct analysis *a)
{
	a->nodes.count = a->op_node_end;
	for (uint32_t i = FIXED_NODE_COUNT; i < a->op_node_end; i++)
		node_at(a, i)->kind = KIND_NONE;
	VEC_FOR_EACH(block, &a->blocks) {
		block->out = NULL;
		block->joins = NULL;
		block->is_dirty = false;
	}
	a->tracked.count = 0;
	for (uint64_t rest = a->used_registers; rest; rest &= rest - 1)
		PUSH(a, &a->tracked, __builtin_ctzll(rest));
	for (size_t i = 0; i < a->slots.count; i++)
		PUSH(a, &a->tracked, FIRST_SLOT + i);

	NEW(a, a->state, FIRST_SLOT + a->slots.count);
	for (uint32_t reg = 0; reg < REG_VECTOR0; reg++)
		if (a->used_registers & REG_BIT(reg))
			a->state[reg].node = NODE_ENTRY + reg;
	a->state[a->arch->stack_pointer] = (struct value){ a->arch->entry_sp_offset, NODE_FRAME };
	a->state[REG_THREAD].node = NODE_THREAD;
	a->state[REG_PER_CPU].node = NODE_PER_CPU;
	a->state[REG_TASK].node = NODE_TASK;
	leave_block(a, &a->blocks.items[0]);
}

static void collect_join_inputs(struct analysis *a)
{
	for (uint32_t i = a->op_node_end; i < a->nodes.count; i++) {
		struct node *join = node_at(a, i);
		const struct block *block = &a->blocks.items[join->block];

		if (join->kind != KIND_JOIN)
			continue;
		join->input_count = block->predecessor_count;
		join->inputs = dwi_flow_alloc(a, &a->graph_arena, join->input_count,
					      sizeof(*join->inputs));
		for (uint32_t j = 0; j < join->input_count; j++)
			if (!is_unknown_edge(a, block, j))
				join->inputs[j] =
					a->blocks.items[block->predecessors[j]].out[join->slot];
	}
}

void dwi_compute_values(struct analysis *a)
{
	bool again = true;

	start(a);
	for (int sweep = 0; again; sweep++) {
		if (sweep == MAX_SWEEPS)
			dwi_flow_fail(a, DWT_LIMIT_EXCEEDED);
		again = false;
		VEC_FOR_EACH(index, &a->block_order) {
			struct block *block = &a->blocks.items[*index];

			if (!block->is_dirty)
				continue;
			block->is_dirty = false;
			merge_predecessors(a, block);
			dwi_enter_block(a, block);
			run_block(a, block);
			again |= leave_block(a, block);
		}
	}
	collect_join_inputs(a);
}
