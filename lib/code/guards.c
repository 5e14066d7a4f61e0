/*
 * A guard is not matched against patterns. Whoever asks supposes a number for the load, and the
 * arithmetic between the load and the branch is run on it.
 */
#include "code/guards.h"

#include "arch/evaluate.h"

enum {
	MAX_DOMINATORS = 48,
	MAX_STEPS_TO_COMPARE = 12,
	MAX_DEPTH = 6,
};

/* The one block that leads here, or NULL. */
static const struct block *sole_predecessor(const struct code *code, const struct block *block)
{
	for (uint32_t i = 1; i < block->predecessor_count; i++)
		if (block->predecessors[i] != block->predecessors[0])
			return NULL;
	return block->predecessor_count && block->predecessors[0]
		       ? &code->blocks.items[block->predecessors[0]]
		       : NULL;
}

/* Operations do not say whether they set the flags. Moves and three-address sums do not. */
static bool keeps_flags(const struct op *op)
{
	return op->kind <= OP_COPY || op->kind == OP_LOAD || op->kind == OP_STORE ||
	       op->kind == OP_SELECT || (op->kind == OP_ADD && op->dst != op->a);
}

const struct node *dwi_compare_of_branch(const struct code *code, const struct block *block)
{
	uint32_t index = block->end_step - 1;

	for (int i = 0; i < MAX_STEPS_TO_COMPARE; i++) {
		const struct step *step = &code->steps.items[index];
		bool is_transparent = true;

		for (uint32_t j = step->end_node; j-- > step->first_node;) {
			const struct node *node = node_at(code, j);

			/* An instruction such as cbz tests a register, and sets no flags. */
			if (node->op.kind == OP_COMPARE)
				return node->op.a == node->op.b ||
						       (i && step->control != CONTROL_NEXT)
					       ? NULL
					       : node;
			is_transparent &= keeps_flags(&node->op);
		}
		if (!is_transparent)
			return NULL;
		if (index-- > block->first_step)
			continue;
		block = sole_predecessor(code, block);
		if (!block || block->first_step == block->end_step)
			return NULL;
		index = block->end_step - 1;
	}
	return NULL;
}

/* A load that the value is computed from, or NULL. */
static const struct node *find_load(const struct code *code, struct value value, unsigned depth)
{
	const struct node *node = node_at(code, value.node), *load;

	if (node->kind == KIND_LOAD)
		return node;
	if (depth == MAX_DEPTH || (node->kind != KIND_NUMBER && node->kind != KIND_SUM))
		return NULL;
	load = find_load(code, node->a, depth + 1);
	return load ? load : find_load(code, node->b, depth + 1);
}

static bool find_guard(const struct code *code, const struct block *entered, struct guard *guard)
{
	const struct block *before = sole_predecessor(code, entered);
	size_t index = before ? (size_t)(before - code->blocks.items) : 0;

	*guard = (struct guard){ .entered = entered };
	if (!before)
		return false;
	if (index <= code->hubs.count) {
		guard->table = &code->hubs.items[index - 1];
		guard->load = find_load(code, node_at(code, guard->table->load)->b, 0);
		return guard->load && before->predecessor_count == 1;
	}
	if (before->first_step == before->end_step)
		return false;
	guard->branch = &code->steps.items[before->end_step - 1];
	if (before->successor_count < 2 && guard->branch->control != CONTROL_RETURN)
		return false;
	guard->was_taken = before->end_step != entered->first_step;
	if (!guard->branch->condition && !guard->branch->equality)
		return false;
	guard->compare = dwi_compare_of_branch(code, before);
	if (guard->compare && !(guard->load = find_load(code, guard->compare->a, 0)))
		guard->load = find_load(code, guard->compare->b, 0);
	return guard->load;
}

void dwi_find_guards(const struct code *code, uint32_t step, struct guards *guards)
{
	const struct block *block = block_of(code, step);

	guards->count = 0;
	for (int i = 0; i < MAX_DOMINATORS && guards->count < MAX_GUARDS &&
			block->order != NO_INDEX && block != code->blocks.items;
	     i++, block = &code->blocks.items[block->dominator])
		guards->count += find_guard(code, block, &guards->items[guards->count]);
}

/* What is supposed of one load. */
struct supposition {
	const struct code *code;
	const struct node *load;
	uint64_t loaded;
	bool has_failed; /* the result depends on something else */
};

static uint64_t evaluate(struct supposition *given, struct value value, unsigned bytes,
			 unsigned depth);

static uint64_t evaluate_number(struct supposition *given, const struct node *node, unsigned bytes,
				unsigned depth)
{
	const struct op *op = &node->op;
	uint64_t left =
		evaluate(given, node->a, op->kind == OP_SHIFT_RIGHT ? op->size : bytes, depth);
	uint64_t right = evaluate(given, node->b, bytes, depth);

	switch (op->kind) {
	case OP_COPY:
		return left;
	case OP_ADD:
		return left + op->imm + (op->b == REG_NONE ? 0 : right * op->scale);
	case OP_MULTIPLY:
		return left * right;
	case OP_SHIFT_RIGHT:
		given->has_failed |= op->flags & OP_SIGNED;
		return (left & low_bytes_mask(op->size)) >> (op->imm & 63);
	case OP_AND:
		return left & right;
	case OP_OR:
		return left | right;
	case OP_XOR:
		return left ^ right;
	default:
		given->has_failed = true;
		return 0;
	}
}

/* Only the low `bytes` of the result count. */
static uint64_t evaluate(struct supposition *given, struct value value, unsigned bytes,
			 unsigned depth)
{
	const struct node *node = node_at(given->code, value.node);
	uint64_t number = given->loaded;

	if (value.node == NODE_ZERO || value.node == NODE_IMAGE)
		return value.offset;
	given->has_failed |=
		depth++ > MAX_DEPTH || (node->op.flags & OP_PARTIAL && bytes > node->op.size) ||
		(node != given->load && node->kind != KIND_SUM && node->kind != KIND_NUMBER);
	if (given->has_failed)
		return 0;
	if (node->kind == KIND_SUM)
		return evaluate(given, node->a, bytes, depth) +
		       evaluate(given, node->b, bytes, depth) * node->factor + value.offset;
	if (node->kind == KIND_NUMBER)
		number = evaluate_number(given, node, MIN(bytes, node->op.size), depth);
	return (uint64_t)extended((int64_t)number, &node->op) + value.offset;
}

static bool table_excludes(struct supposition *given, const struct guard *guard)
{
	const struct hub *table = guard->table;
	const struct node *entry = node_at(given->code, table->load);
	uint64_t index = (evaluate(given, entry->b, WORD, 0) - table->address) / entry->op.size;

	return !given->has_failed && index < table->entry_count &&
	       given->code->edges.items[table->first_edge + index].to != guard->entered->first_step;
}

bool dwi_guard_excludes(const struct code *code, const struct guard *guard, uint64_t loaded)
{
	struct supposition given = { code, guard->load, loaded, false };
	struct comparison comparison;
	unsigned size;

	if (guard->table)
		return table_excludes(&given, guard);
	size = guard->compare->op.size;
	comparison.left = evaluate(&given, guard->compare->a, size, 0) & low_bytes_mask(size);
	comparison.right = evaluate(&given, guard->compare->b, size, 0) & low_bytes_mask(size);
	comparison.is_known = !given.has_failed;
	comparison.is_signed = guard->compare->op.flags & OP_SIGNED;
	return dwi_contradicts_branch(&comparison, guard->branch->condition,
				      guard->branch->equality, guard->was_taken);
}

bool dwi_guard_allows_only(const struct code *code, const struct guard *guard, uint64_t loaded)
{
	for (unsigned bit = 0; bit < 8; bit++)
		if (!dwi_guard_excludes(code, guard, loaded ^ 1U << bit))
			return false;
	return !dwi_guard_excludes(code, guard, loaded);
}

bool dwi_guard_is_match(const struct guard *guard)
{
	return guard->branch &&
	       guard->branch->equality == (guard->was_taken ? EQUALITY_EQUAL : EQUALITY_DIFFERENT);
}
