/* Tidies the values: removes needless joins and repeated sums, and orders the nodes left. */
#include "flow/analysis.h"

enum {
	MAX_SWEEPS = 32
};

struct value dwi_canonical(const struct analysis *a, struct value value)
{
	while (node_at(a, value.node)->kind == KIND_ALIAS)
		value = shifted(node_at(a, value.node)->a, value.offset);
	return value;
}

/* A join made while a loop's state was stale has one value, besides itself. */
static bool remove_if_needless(struct analysis *a, uint32_t index)
{
	struct node *join = node_at(a, index);
	struct value only = { 0, index };

	for (uint32_t i = 0; i < join->input_count; i++) {
		struct value input = join->inputs[i] = dwi_canonical(a, join->inputs[i]);

		if (same_value(input, only) || same_value(input, (struct value){ 0, index }))
			continue;
		if (only.node != index || input.node == index || input.node == NODE_GARBAGE)
			return false;
		only = input;
	}
	if (only.node == index)
		return false;
	join->kind = KIND_ALIAS;
	join->a = only;
	return true;
}

static void remove_needless_joins(struct analysis *a)
{
	bool changed = true;

	for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
		changed = false;
		for (uint32_t i = a->op_node_end; i < a->nodes.count; i++)
			if (node_at(a, i)->kind == KIND_JOIN)
				changed |= remove_if_needless(a, i);
	}
}

/* `lea (%rdi,%rax,8)` and a later operand `8(%rdi,%rax,8)` should share what is known of them. */
static void share_sum(struct analysis *a, uint32_t index)
{
	struct node *node = node_at(a, index), *earlier;
	uint64_t key = dwi_hash_word(
		dwi_hash_word((uint64_t)node->a.node << 32 | node->b.node, node->factor),
		node->b.offset);

	if (node->a.node == NODE_GARBAGE || node->b.node == NODE_GARBAGE)
		return;
	earlier = dwi_map_get(&a->sums, key);
	if (earlier && same_value(earlier->a, node->a) && same_value(earlier->b, node->b) &&
	    earlier->factor == node->factor &&
	    dominates(block_of(a, earlier->step), block_of(a, node->step))) {
		node->a = (struct value){ 0, earlier - a->nodes.items };
		node->result.node = node->a.node;
		node->kind = KIND_ALIAS;
	} else if (!dwi_map_put(&a->sums, key, node)) {
		dwi_flow_fail(a, DWT_NO_MEMORY);
	}
}

static void rewrite_operation(struct analysis *a, uint32_t index)
{
	struct node *node = node_at(a, index);

	node->a = dwi_canonical(a, node->a);
	node->b = dwi_canonical(a, node->b);
	node->result = dwi_canonical(a, node->result);
	if (node->kind == KIND_SUM)
		share_sum(a, index);
}

static void mark_live(struct analysis *a, struct value value)
{
	struct node *node = node_at(a, value.node);

	if (node->kind == KIND_JOIN && !node->is_live) {
		node->is_live = true;
		PUSH(a, &a->worklist, value.node);
	}
}

static void rewrite_block(struct analysis *a, const struct block *block)
{
	if (block->first_step == block->end_step)
		return;
	for (uint32_t i = a->steps.items[block->first_step].first_node;
	     i < a->steps.items[block->end_step - 1].end_node; i++) {
		rewrite_operation(a, i);
		mark_live(a, node_at(a, i)->a);
		mark_live(a, node_at(a, i)->b);
	}
}

static void rewrite_live_joins(struct analysis *a)
{
	while (a->worklist.count) {
		struct node *join = node_at(a, a->worklist.items[--a->worklist.count]);

		for (uint32_t i = 0; i < join->input_count; i++) {
			join->inputs[i] = dwi_canonical(a, join->inputs[i]);
			mark_live(a, join->inputs[i]);
		}
	}
}

static void order_block(struct analysis *a, const struct block *block)
{
	for (size_t i = 0; block->joins && i < a->tracked.count; i++)
		if (node_at(a, block->joins[i])->is_live)
			PUSH(a, &a->node_order, block->joins[i]);
	if (block->first_step == block->end_step)
		return;
	for (uint32_t i = a->steps.items[block->first_step].first_node;
	     i < a->steps.items[block->end_step - 1].end_node; i++)
		if (node_at(a, i)->kind != KIND_NONE && node_at(a, i)->kind != KIND_ALIAS)
			PUSH(a, &a->node_order, i);
}

void dwi_simplify_values(struct analysis *a)
{
	remove_needless_joins(a);
	a->worklist.count = a->node_order.count = 0;
	VEC_FOR_EACH(index, &a->block_order)
		rewrite_block(a, &a->blocks.items[*index]);
	dwi_map_free(&a->sums);
	rewrite_live_joins(a);
	VEC_FOR_EACH(index, &a->block_order)
		order_block(a, &a->blocks.items[*index]);
}
