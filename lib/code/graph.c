/* The control-flow graph: blocks, their reverse postorder and their dominators. */
#include "code/code.h"

static enum dwt_status add_hidden_edge(void *data, const struct hidden_edge *hidden)
{
	struct code *code = data;
	uint32_t to = dwi_step_at(code, hidden->to), from = dwi_step_from(code, hidden->from.low);
	uint32_t end = hidden->is_unwind ? dwi_step_from(code, hidden->from.high)
					 : MIN(from + 1, (uint32_t)code->steps.count);

	if (to == NO_INDEX)
		return DWT_OK;
	code->steps.items[to].is_landing_pad |= hidden->is_unwind;
	for (; from < end; from++) {
		if (hidden->is_unwind && code->steps.items[from].control != CONTROL_CALL)
			continue;
		if (code->edges.count > MAX_STEPS)
			return DWT_LIMIT_EXCEEDED;
		if (!VEC_PUSH(&code->edges, (struct edge){ from, to }))
			return DWT_NO_MEMORY;
	}
	return DWT_OK;
}

void dwi_add_hidden_edges(struct code *code)
{
	/* Without these edges their targets are merely entered with nothing known. */
	for (size_t i = 0; i < code->function->range_count; i++)
		SUCCEEDS(code, dwi_image_walk_hidden_edges(code->image, code->function->ranges[i],
							   add_hidden_edge, code));
}

static uint32_t direct_target(const struct code *code, const struct step *step)
{
	if ((step->control != CONTROL_JUMP && step->control != CONTROL_BRANCH) || step->call_node)
		return NO_INDEX;
	return dwi_step_at(code, step->target);
}

static void mark_leader(struct code *code, uint32_t step)
{
	if (step < code->steps.count)
		code->steps.items[step].is_leader = true;
}

static void mark_leaders(struct code *code)
{
	bool in_gap = false;

	mark_leader(code, 0);
	mark_leader(code, code->entry_step);
	for (uint32_t i = 0; i < code->steps.count; i++) {
		const struct step *step = &code->steps.items[i];

		if (in_gap && !step->is_padding)
			mark_leader(code, i);
		in_gap = !step->falls_through || (in_gap && step->is_padding);
		if (!step->falls_through || step->control == CONTROL_BRANCH ||
		    step->control == CONTROL_RETURN)
			mark_leader(code, i + 1);
		mark_leader(code, direct_target(code, step));
	}
	VEC_FOR_EACH(edge, &code->edges) {
		if (!(edge->from & HUB_BIT))
			mark_leader(code, edge->from + 1);
		mark_leader(code, edge->to);
	}
}

/* The root, a hub for each table, one for the jumps that have none, then the code. */
static void cut_blocks(struct code *code)
{
	code->blocks.count = 0;
	for (size_t i = 0; i < code->hubs.count + 2; i++)
		PUSH(code, &code->blocks, (struct block){ 0 });
	for (uint32_t i = 0; i < code->steps.count; i++) {
		if (code->steps.items[i].is_leader)
			PUSH(code, &code->blocks, (struct block){ .first_step = i });
		code->blocks.items[code->blocks.count - 1].end_step = i + 1;
		code->steps.items[i].block = code->blocks.count - 1;
	}
}

static uint32_t block_index(const struct code *code, uint32_t step_or_hub)
{
	return step_or_hub & HUB_BIT ? 1 + (step_or_hub & ~HUB_BIT)
				     : code->steps.items[step_or_hub].block;
}

static void connect(struct code *code, uint32_t from_block, uint32_t to_block)
{
	PUSH(code, &code->block_edges, (struct edge){ from_block, to_block });
}

static void list_edges(struct code *code)
{
	code->block_edges.count = 0;
	if (code->entry_step != NO_INDEX)
		connect(code, 0, block_index(code, code->entry_step));
	for (uint32_t i = 0; i < code->blocks.count; i++) {
		const struct block *block = &code->blocks.items[i];
		const struct step *last;
		uint32_t target;

		if (block->first_step == block->end_step)
			continue;
		last = &code->steps.items[block->end_step - 1];
		target = direct_target(code, last);
		if (last->falls_through)
			connect(code, i, i + 1);
		if (target != NO_INDEX && !(last->falls_through && target == block->end_step))
			connect(code, i, block_index(code, target));
	}
	VEC_FOR_EACH(edge, &code->edges)
		connect(code, block_index(code, edge->from), block_index(code, edge->to));
}

static void link_successors(struct code *code)
{
	VEC_FOR_EACH(block, &code->blocks)
		block->successor_count = 0;
	VEC_FOR_EACH(edge, &code->block_edges)
		code->blocks.items[edge->from].successor_count++;
	VEC_FOR_EACH(block, &code->blocks) {
		block->successors = ALLOCATE(code, &code->graph_arena, block->successor_count,
					     sizeof(uint32_t));
		block->successor_count = 0;
		block->order = NO_INDEX;
	}
	VEC_FOR_EACH(edge, &code->block_edges) {
		struct block *from = &code->blocks.items[edge->from];

		from->successors[from->successor_count++] = edge->to;
	}
}

/* Appends in postorder the blocks not seen yet. `enter` counts the successors tried. */
static void explore(struct code *code, uint32_t start)
{
	code->worklist.count = 0;
	PUSH(code, &code->worklist, start);
	code->blocks.items[start].order = code->blocks.items[start].enter = 0;
	while (code->worklist.count) {
		uint32_t index = code->worklist.items[code->worklist.count - 1], next;
		struct block *block = &code->blocks.items[index];

		if (block->enter == block->successor_count) {
			code->worklist.count--;
			PUSH(code, &code->block_order, index);
			continue;
		}
		next = block->successors[block->successor_count - ++block->enter];
		if (code->blocks.items[next].order != NO_INDEX)
			continue;
		code->blocks.items[next].order = code->blocks.items[next].enter = 0;
		PUSH(code, &code->worklist, next);
	}
}

static bool is_filler(const struct code *code, const struct block *block)
{
	for (uint32_t i = block->first_step; i < block->end_step; i++)
		if (!code->steps.items[i].is_padding &&
		    code->steps.items[i].control != CONTROL_TRAP)
			return false;
	return true;
}

/* An indirect jump from a frame that is still set up is no tail call. */
static bool connect_tableless_jumps(struct code *code, uint32_t hub)
{
	bool has_frame = false, found = false;

	VEC_FOR_EACH(step, &code->steps)
		has_frame |=
			step->has_stack_offset && step->stack_offset != code->arch->entry_sp_offset;
	VEC_FOR_EACH(step, &code->steps) {
		if (step->control != CONTROL_JUMP || !step->target_node || step->has_table ||
		    code->blocks.items[step->block].order == NO_INDEX ||
		    (has_frame && step->has_stack_offset &&
		     step->stack_offset == code->arch->entry_sp_offset))
			continue;
		connect(code, step->block, hub);
		found = true;
	}
	return found;
}

/* Code that nothing leads to is a target of the jumps without a table, or else of the root. */
static bool adopt(struct code *code)
{
	size_t before = code->block_edges.count;
	uint32_t parent = NO_INDEX, hub = code->hubs.count + 1;

	VEC_FOR_EACH(edge, &code->block_edges)
		if (!is_filler(code, &code->blocks.items[edge->from]))
			code->blocks.items[edge->to].predecessor_count++;
	/* First those that no other orphan leads to; then what is left, which are cycles. */
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = hub + 1; i < code->blocks.count; i++) {
			const struct block *block = &code->blocks.items[i];

			if (block->order != NO_INDEX || (pass == 0 && block->predecessor_count) ||
			    is_filler(code, block))
				continue;
			if (parent == NO_INDEX)
				parent = connect_tableless_jumps(code, hub) ? hub : 0;
			connect(code, parent, i);
			explore(code, i);
		}
	}
	return code->block_edges.count > before;
}

static void order_blocks(struct code *code)
{
	link_successors(code);
	code->block_order.count = 0;
	explore(code, 0);
}

static void reverse_order(struct code *code)
{
	uint32_t *order = code->block_order.items;

	for (size_t low = 0, high = code->block_order.count - 1; low < high; low++, high--) {
		uint32_t swapped = order[low];

		order[low] = order[high];
		order[high] = swapped;
	}
	for (uint32_t i = 0; i < code->block_order.count; i++)
		code->blocks.items[order[i]].order = i;
}

/* Only reachable predecessors, in reverse postorder, so that a forward edge comes first. */
static void link_predecessors(struct code *code)
{
	VEC_FOR_EACH(block, &code->blocks)
		block->predecessor_count = 0;
	VEC_FOR_EACH(edge, &code->block_edges)
		code->blocks.items[edge->to].predecessor_count++;
	VEC_FOR_EACH(block, &code->blocks) {
		block->predecessors = ALLOCATE(code, &code->graph_arena, block->predecessor_count,
					       sizeof(uint32_t));
		block->predecessor_count = 0;
		block->dominator = NO_INDEX;
	}
	VEC_FOR_EACH(index, &code->block_order) {
		const struct block *from = &code->blocks.items[*index];

		for (uint32_t i = 0; i < from->successor_count; i++) {
			struct block *to = &code->blocks.items[from->successors[i]];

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
static void find_dominators(struct code *code)
{
	struct block *blocks = code->blocks.items;
	bool changed = true;

	blocks[0].dominator = 0;
	while (changed) {
		changed = false;
		for (size_t i = 1; i < code->block_order.count; i++) {
			struct block *block = &blocks[code->block_order.items[i]];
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
static void number_dominator_tree(struct code *code)
{
	struct block *blocks = code->blocks.items;
	uint32_t *sizes = ALLOCATE(code, &code->graph_arena, code->blocks.count, sizeof(*sizes));

	VEC_FOR_EACH(block, &code->blocks)
		block->enter = block->leave = NO_INDEX;
	for (size_t i = code->block_order.count; i-- > 1;) {
		uint32_t index = code->block_order.items[i];

		sizes[blocks[index].dominator] += ++sizes[index];
	}
	blocks[0].enter = 0;
	blocks[0].leave = 1;
	/* `leave` grows as the children take their intervals. */
	for (size_t i = 1; i < code->block_order.count; i++) {
		uint32_t index = code->block_order.items[i];
		struct block *parent = &blocks[blocks[index].dominator];

		blocks[index].enter = parent->leave;
		blocks[index].leave = parent->leave + 1;
		parent->leave += sizes[index];
	}
}

void dwi_build_graph(struct code *code, bool adopt_orphans)
{
	dwi_arena_free(&code->graph_arena);
	mark_leaders(code);
	cut_blocks(code);
	list_edges(code);
	order_blocks(code);
	if (adopt_orphans && code->block_order.count < code->blocks.count - 1 && adopt(code))
		order_blocks(code);
	reverse_order(code);
	link_predecessors(code);
	find_dominators(code);
	number_dominator_tree(code);
}

uint32_t dwi_last_step(const struct code *code, const struct block *block)
{
	while (block->first_step == block->end_step && block != code->blocks.items)
		block = &code->blocks.items[block->dominator];
	return block->first_step == block->end_step ? node_at(code, NODE_ENTRY)->step
						    : block->end_step - 1;
}
