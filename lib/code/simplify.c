/* Tidies the values: removes needless joins and repeated sums, and orders the nodes left. */
#include "code/code.h"

enum {
	MAX_SWEEPS = 32
};

struct value dwi_canonical(const struct code *code, struct value value)
{
	while (node_at(code, value.node)->kind == KIND_ALIAS)
		value = shifted(node_at(code, value.node)->a, value.offset);
	return value;
}

/* A join made while a loop's state was stale has one value, besides itself. */
static bool remove_if_needless(struct code *code, uint32_t index)
{
	struct node *join = node_at(code, index);
	struct value only = { 0, index };

	for (uint32_t i = 0; i < join->input_count; i++) {
		struct value input = join->inputs[i] = dwi_canonical(code, join->inputs[i]);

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

static void remove_needless_joins(struct code *code)
{
	bool changed = true;

	for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
		changed = false;
		for (uint32_t i = code->op_node_end; i < code->nodes.count; i++)
			if (node_at(code, i)->kind == KIND_JOIN)
				changed |= remove_if_needless(code, i);
	}
}

/* `lea (%rdi,%rax,8)` and a later operand `8(%rdi,%rax,8)` should share what is known of them. */
static void share_sum(struct code *code, uint32_t index)
{
	struct node *node = node_at(code, index), *earlier;
	uint64_t key = dwi_hash_word(
		dwi_hash_word((uint64_t)node->a.node << 32 | node->b.node, node->factor),
		node->b.offset);

	if (node->a.node == NODE_GARBAGE || node->b.node == NODE_GARBAGE)
		return;
	earlier = dwi_map_get(&code->sums, key);
	if (earlier && same_value(earlier->a, node->a) && same_value(earlier->b, node->b) &&
	    earlier->factor == node->factor &&
	    dominates(block_of(code, earlier->step), block_of(code, node->step))) {
		node->a = (struct value){ 0, earlier - code->nodes.items };
		node->result.node = node->a.node;
		node->kind = KIND_ALIAS;
	} else if (!dwi_map_put(&code->sums, key, node)) {
		ABANDON(code, DWT_NO_MEMORY);
	}
}

static void rewrite_operation(struct code *code, uint32_t index)
{
	struct node *node = node_at(code, index);

	node->a = dwi_canonical(code, node->a);
	node->b = dwi_canonical(code, node->b);
	node->result = dwi_canonical(code, node->result);
	if (node->kind == KIND_SUM)
		share_sum(code, index);
}

static void mark_live(struct code *code, struct value value)
{
	struct node *node = node_at(code, value.node);

	if (node->kind == KIND_JOIN && !node->is_live) {
		node->is_live = true;
		PUSH(code, &code->worklist, value.node);
	}
}

static void rewrite_block(struct code *code, const struct block *block)
{
	if (block->first_step == block->end_step)
		return;
	for (uint32_t i = code->steps.items[block->first_step].first_node;
	     i < code->steps.items[block->end_step - 1].end_node; i++) {
		rewrite_operation(code, i);
		mark_live(code, node_at(code, i)->a);
		mark_live(code, node_at(code, i)->b);
	}
}

static void rewrite_live_joins(struct code *code)
{
	while (code->worklist.count) {
		struct node *join = node_at(code, code->worklist.items[--code->worklist.count]);

		for (uint32_t i = 0; i < join->input_count; i++) {
			join->inputs[i] = dwi_canonical(code, join->inputs[i]);
			mark_live(code, join->inputs[i]);
		}
	}
}

static void order_block(struct code *code, const struct block *block)
{
	for (size_t i = 0; block->joins && i < code->tracked.count; i++)
		if (node_at(code, block->joins[i])->is_live)
			PUSH(code, &code->node_order, block->joins[i]);
	if (block->first_step == block->end_step)
		return;
	for (uint32_t i = code->steps.items[block->first_step].first_node;
	     i < code->steps.items[block->end_step - 1].end_node; i++)
		if (node_at(code, i)->kind != KIND_NONE && node_at(code, i)->kind != KIND_ALIAS)
			PUSH(code, &code->node_order, i);
}

void dwi_simplify_values(struct code *code)
{
	remove_needless_joins(code);
	code->worklist.count = code->node_order.count = 0;
	VEC_FOR_EACH(index, &code->block_order)
		rewrite_block(code, &code->blocks.items[*index]);
	dwi_map_free(&code->sums);
	rewrite_live_joins(code);
	VEC_FOR_EACH(index, &code->block_order)
		order_block(code, &code->blocks.items[*index]);
}
