/* The control-flow graph: blocks, their reverse postorder and their dominators. */
#include "flow/analysis.h"

static enum dwt_status add_hidden_edge(void *data, const struct hidden_edge *hidden)
{
	struct analysis *a = data;
	uint32_t to = dwi_step_at(a, hidden->to), from = dwi_step_from(a, hidden->from.low);
	uint32_t end = hidden->is_unwind ? dwi_step_from(a, hidden->from.high)
					 : MIN(from + 1, (uint32_t)a->steps.count);

	if (to == NO_INDEX)
		return DWT_OK;
	a->steps.items[to].is_landing_pad |= hidden->is_unwind;
	for (; from < end; from++) {
		if (hidden->is_unwind && a->steps.items[from].control != CONTROL_CALL)
			continue;
		if (a->edges.count > MAX_STEPS)
			return DWT_LIMIT_EXCEEDED;
		if (!VEC_PUSH(&a->edges, (struct edge){ from, to }))
			return DWT_NO_MEMORY;
	}
	return DWT_OK;
}

void dwi_add_hidden_edges(struct analysis *a)
{
	/* Without these edges their targets are merely entered with nothing known. */
	dwi_flow_check(a, dwi_image_walk_hidden_edges(a->image, a->function, add_hidden_edge, a));
}

static uint32_t direct_target(const struct analysis *a, const struct step *step)
{
	if ((step->control != CONTROL_JUMP && step->control != CONTROL_BRANCH) || step->call_node)
		return NO_INDEX;
	return dwi_step_at(a, step->target);
}

static void mark_leader(struct analysis *a, uint32_t step)
{
	if (step < a->steps.count)
		a->steps.items[step].is_leader = true;
}

static void mark_leaders(struct analysis *a)
{
	bool in_gap = false;

	mark_leader(a, 0);
	mark_leader(a, a->entry_step);
	for (uint32_t i = 0; i < a->steps.count; i++) {
		const struct step *step = &a->steps.items[i];

		if (in_gap && !step->is_padding)
			mark_leader(a, i);
		in_gap = !step->falls_through || (in_gap && step->is_padding);
		if (!step->falls_through || step->control == CONTROL_BRANCH)
			mark_leader(a, i + 1);
		mark_leader(a, direct_target(a, step));
	}
	VEC_FOR_EACH(edge, &a->edges) {
		if (!(edge->from & HUB_BIT))
			mark_leader(a, edge->from + 1);
		mark_leader(a, edge->to);
	}
}

/* The root, a hub for each table, one for the jumps that have none, then the code. */
static void cut_blocks(struct analysis *a)
{
	a->blocks.count = 0;
	for (size_t i = 0; i < a->hubs.count + 2; i++)
		PUSH(a, &a->blocks, (struct block){ 0 });
	for (uint32_t i = 0; i < a->steps.count; i++) {
		if (a->steps.items[i].is_leader)
			PUSH(a, &a->blocks, (struct block){ .first_step = i });
		a->blocks.items[a->blocks.count - 1].end_step = i + 1;
		a->steps.items[i].block = a->blocks.count - 1;
	}
}

static uint32_t block_index(const struct analysis *a, uint32_t step_or_hub)
{
	return step_or_hub & HUB_BIT ? 1 + (step_or_hub & ~HUB_BIT)
				     : a->steps.items[step_or_hub].block;
}

static void connect(struct analysis *a, uint32_t from_block, uint32_t to_block)
{
	PUSH(a, &a->block_edges, (struct edge){ from_block, to_block });
}

static void list_edges(struct analysis *a)
{
	a->block_edges.count = 0;
	if (a->entry_step != NO_INDEX)
		connect(a, 0, block_index(a, a->entry_step));
	for (uint32_t i = 0; i < a->blocks.count; i++) {
		const struct block *block = &a->blocks.items[i];
		const struct step *last;
		uint32_t target;

		if (block->first_step == block->end_step)
			continue;
		last = &a->steps.items[block->end_step - 1];
		target = direct_target(a, last);
		if (last->falls_through)
			connect(a, i, i + 1);
		if (target != NO_INDEX && !(last->falls_through && target == block->end_step))
			connect(a, i, block_index(a, target));
	}
	VEC_FOR_EACH(edge, &a->edges)
		connect(a, block_index(a, edge->from), block_index(a, edge->to));
}

static void link_successors(struct analysis *a)
{
	VEC_FOR_EACH(block, &a->blocks)
		block->successor_count = 0;
	VEC_FOR_EACH(edge, &a->block_edges)
		a->blocks.items[edge->from].successor_count++;
	VEC_FOR_EACH(block, &a->blocks) {
		block->successors = dwi_flow_alloc(a, &a->graph_arena, block->successor_count,
						   sizeof(uint32_t));
		block->successor_count = 0;
		block->order = NO_INDEX;
	}
	VEC_FOR_EACH(edge, &a->block_edges) {
		struct block *from = &a->blocks.items[edge->from];

		from->successors[from->successor_count++] = edge->to;
	}
}

/* Appends in postorder the blocks not seen yet. `enter` counts the successors tried. */
static void explore(struct analysis *a, uint32_t start)
{
	a->worklist.count = 0;
	PUSH(a, &a->worklist, start);
	a->blocks.items[start].order = a->blocks.items[start].enter = 0;
	while (a->worklist.count) {
		uint32_t index = a->worklist.items[a->worklist.count - 1], next;
		struct block *block = &a->blocks.items[index];

		if (block->enter == block->successor_count) {
			a->worklist.count--;
			PUSH(a, &a->block_order, index);
			continue;
		}
		next = block->successors[block->successor_count - ++block->enter];
		if (a->blocks.items[next].order != NO_INDEX)
			continue;
		a->blocks.items[next].order = a->blocks.items[next].enter = 0;
		PUSH(a, &a->worklist, next);
	}
}

static bool is_filler(const struct analysis *a, const struct block *block)
{
	for (uint32_t i = block->first_step; i < block->end_step; i++)
		if (!a->steps.items[i].is_padding && a->steps.items[i].control != CONTROL_TRAP)
			return false;
	return true;
}

/* An indirect jump from a frame that is still set up is no tail call. */
static bool connect_tableless_jumps(struct analysis *a, uint32_t hub)
{
	bool has_frame = false, found = false;

	VEC_FOR_EACH(step, &a->steps)
		has_frame |=
			step->has_stack_offset && step->stack_offset != a->arch->entry_sp_offset;
	VEC_FOR_EACH(step, &a->steps) {
		if (step->control != CONTROL_JUMP || !step->target_node || step->has_table ||
		    a->blocks.items[step->block].order == NO_INDEX ||
		    (has_frame && step->has_stack_offset &&
		     step->stack_offset == a->arch->entry_sp_offset))
			continue;
		connect(a, step->block, hub);
		found = true;
	}
	return found;
}

/* Code that nothing leads to is a target of the jumps without a table, or else of the root. */
static bool adopt(struct analysis *a)
{
	size_t before = a->block_edges.count;
	uint32_t parent = NO_INDEX, hub = a->hubs.count + 1;

	VEC_FOR_EACH(edge, &a->block_edges)
		if (!is_filler(a, &a->blocks.items[edge->from]))
			a->blocks.items[edge->to].predecessor_count++;
	/* First those that no other orphan leads to; then what is left, which are cycles. */
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = hub + 1; i < a->blocks.count; i++) {
			const struct block *block = &a->blocks.items[i];

			if (block->order != NO_INDEX || (pass == 0 && block->predecessor_count) ||
			    is_filler(a, block))
				continue;
			if (parent == NO_INDEX)
				parent = connect_tableless_jumps(a, hub) ? hub : 0;
			connect(a, parent, i);
			explore(a, i);
		}
	}
	return a->block_edges.count > before;
}

static void order_blocks(struct analysis *a)
{
	link_successors(a);
	a->block_order.count = 0;
	explore(a, 0);
}

static void reverse_order(struct analysis *a)
{
	uint32_t *order = a->block_order.items;

	for (size_t low = 0, high = a->block_order.count - 1; low < high; low++, high--) {
		uint32_t swapped = order[low];

		order[low] = order[high];
		order[high] = swapped;
	}
	for (uint32_t i = 0; i < a->block_order.count; i++)
		a->blocks.items[order[i]].order = i;
}

/* Only reachable predecessors, in reverse postorder, so that a forward edge comes first. */
static void link_predecessors(struct analysis *a)
{
	VEC_FOR_EACH(block, &a->blocks)
		block->predecessor_count = 0;
	VEC_FOR_EACH(edge, &a->block_edges)
		a->blocks.items[edge->to].predecessor_count++;
	VEC_FOR_EACH(block, &a->blocks) {
		block->predecessors = dwi_flow_alloc(a, &a->graph_arena, block->predecessor_count,
						     sizeof(uint32_t));
		block->predecessor_count = 0;
		block->dominator = NO_INDEX;
	}
	VEC_FOR_EACH(index, &a->block_order) {
		const struct block *from = &a->blocks.items[*index];

		for (uint32_t i = 0; i < from->successor_count; i++) {
			struct block *to = &a->blocks.items[from->successors[i]];

			if (!to->predecessor_count ||
			    to->predecessors[to->predecessor_count - 1] != *index)
				to->predecessors[to->predecessor_count++] = *index;
		}
	}
}

static uint32_t common_dominator(const struct block *blocks, uint32_t left, uint32_t right)
{
	while (left != right) {
		if (blocks[left].order > blocks[right].order)
			left = blocks[left].dominator;
		else
			right = blocks[right].dominator;
	}
	return left;
}

/* The iterative method of Cooper, Harvey and Kennedy. */
static void find_dominators(struct analysis *a)
{
	struct block *blocks = a->blocks.items;
	bool changed = true;

	blocks[0].dominator = 0;
	while (changed) {
		changed = false;
		for (size_t i = 1; i < a->block_order.count; i++) {
			struct block *block = &blocks[a->block_order.items[i]];
			uint32_t dominator = NO_INDEX;

			/* Latest first: a long chain of exits to one block is then climbed once. */
			for (uint32_t j = block->predecessor_count; j-- > 0;) {
				uint32_t other = block->predecessors[j];

				if (blocks[other].dominator != NO_INDEX)
					dominator = dominator == NO_INDEX
							    ? other
							    : common_dominator(blocks, dominator,
									       other);
			}
			changed |= block->dominator != dominator;
			block->dominator = dominator;
		}
	}
}

/* Gives each block an interval that holds those of all the blocks that it dominates. */
static void number_dominator_tree(struct analysis *a)
{
	struct block *blocks = a->blocks.items;
	uint32_t *sizes = dwi_flow_alloc(a, &a->graph_arena, a->blocks.count, sizeof(*sizes));

	VEC_FOR_EACH(block, &a->blocks)
		block->enter = block->leave = NO_INDEX;
	for (size_t i = a->block_order.count; i-- > 1;) {
		uint32_t index = a->block_order.items[i];

		sizes[blocks[index].dominator] += ++sizes[index];
	}
	blocks[0].enter = 0;
	blocks[0].leave = 1;
	/* `leave` grows as the children take their intervals. */
	for (size_t i = 1; i < a->block_order.count; i++) {
		uint32_t index = a->block_order.items[i];
		struct block *parent = &blocks[blocks[index].dominator];

		blocks[index].enter = parent->leave;
		blocks[index].leave = parent->leave + 1;
		parent->leave += sizes[index];
	}
}

void dwi_build_graph(struct analysis *a, bool adopt_orphans)
{
	dwi_arena_free(&a->graph_arena);
	mark_leaders(a);
	cut_blocks(a);
	list_edges(a);
	order_blocks(a);
	if (adopt_orphans && a->block_order.count < a->blocks.count - 1 && adopt(a))
		order_blocks(a);
	reverse_order(a);
	link_predecessors(a);
	find_dominators(a);
	number_dominator_tree(a);
}

uint32_t dwi_last_step(const struct analysis *a, const struct block *block)
{
	while (block->first_step == block->end_step && block != a->blocks.items)
		block = &a->blocks.items[block->dominator];
	return block->first_step == block->end_step ? node_at(a, NODE_ENTRY)->step
						    : block->end_step - 1;
}
