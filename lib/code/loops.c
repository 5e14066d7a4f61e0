#include "code/loops.h"

enum {
	MOST_LOOP_BLOCKS = 20000,
	MOST_LOOP_DEPTH = 64,
	MOST_VALUES_FOLLOWED = 64, /* for one address in one loop */
};

struct loop_search {
	struct unwind failure;
	struct code code;
	struct loop_block *blocks;
	uint32_t *stack;
	unsigned budget;
};

static bool is_back_edge(const struct code *code, uint32_t from, uint32_t header)
{
	const struct block *blocks = code->blocks.items;

	return blocks[from].order != NO_INDEX && dominates(&blocks[header], &blocks[from]);
}

/* Gives the header all blocks that lead back to it. Outer loops go first, and inner ones win. */
static void mark_loop(struct loop_search *search, uint32_t header)
{
	const struct code *code = &search->code;
	uint32_t outer = search->blocks[header].loop;
	size_t count = 0;

	search->stack[count++] = header;
	while (count) {
		const struct block *block = &code->blocks.items[search->stack[--count]];

		for (uint32_t i = 0; i < block->predecessor_count; i++) {
			uint32_t from = block->predecessors[i];

			if (!is_back_edge(code, from, header))
				continue;
			search->blocks[header].outer = outer;
			search->blocks[header].loop = header;
			if (search->blocks[from].loop != header) {
				search->blocks[from].loop = header;
				search->stack[count++] = from;
			}
		}
	}
}

static bool is_within(const struct loop_search *search, uint32_t block, uint32_t loop)
{
	uint32_t own = search->blocks[block].loop;

	for (unsigned depth = 0; own && own != loop && depth < MOST_LOOP_DEPTH; depth++)
		own = search->blocks[own].outer;
	return own == loop;
}

static bool returns(const struct code *code, const struct block *block)
{
	return block->order != NO_INDEX && block->end_step > block->first_step &&
	       code->steps.items[block->end_step - 1].control == CONTROL_RETURN;
}

/* Whether the block is on each way back to its loop's header, or to the function's caller. */
static bool runs_each_round(const struct loop_search *search, uint32_t index, size_t return_count)
{
	const struct code *code = &search->code;
	const struct block *blocks = code->blocks.items;
	uint32_t loop = search->blocks[index].loop;
	const uint32_t *ends = loop ? blocks[loop].predecessors : search->stack;
	size_t count = loop ? blocks[loop].predecessor_count : return_count;

	for (size_t i = 0; i < count; i++)
		if (is_back_edge(code, ends[i], loop) &&
		    !dominates(&blocks[index], &blocks[ends[i]]))
			return false;
	return count > 0;
}

static void describe_blocks(struct loop_search *search)
{
	const struct code *code = &search->code;
	size_t return_count = 0;

	VEC_FOR_EACH(index, &code->block_order)
		mark_loop(search, *index);
	VEC_FOR_EACH(index, &code->block_order)
		if (returns(code, &code->blocks.items[*index]))
			search->stack[return_count++] = *index;
	VEC_FOR_EACH(index, &code->block_order) {
		const struct block *block = &code->blocks.items[*index];
		struct loop_block *described = &search->blocks[*index];

		described->dominator = *index ? block->dominator : 0;
		described->only_successor = block->successor_count == 1 ? *block->successors : 0;
		described->runs_each_round = runs_each_round(search, *index, return_count);
	}
}

static bool is_made_in(const struct loop_search *search, uint32_t index, uint32_t loop)
{
	const struct node *node = node_at(&search->code, index);

	return index >= FIXED_NODE_COUNT &&
	       is_within(search,
			 node->kind == KIND_JOIN ? node->block
						 : search->code.steps.items[node->step].block,
			 loop);
}

/* Looks through what a counter of 32 bits goes through: extensions, and adding a constant. */
static struct value plain_value(const struct code *code, struct value value)
{
	for (unsigned depth = 0; depth < MOST_VALUES_FOLLOWED; depth++) {
		const struct node *node = node_at(code, (value = dwi_canonical(code, value)).node);

		if (node->kind != KIND_NUMBER || node->op.size < 4)
			break;
		if (node->op.kind == OP_ADD && node->op.b == REG_NONE)
			value = shifted(shifted(node->a, node->op.imm), value.offset);
		else if (node->op.kind == OP_COPY)
			value = shifted(node->a, value.offset);
		else
			break;
	}
	return value;
}

/* The step that loads the value from the object at `object`, on some path; else NO_INDEX. */
static uint32_t find_link(struct loop_search *search, struct value value, uint32_t object)
{
	const struct code *code = &search->code;
	uint32_t index = dwi_canonical(code, value).node, link = NO_INDEX;
	const struct node *node = node_at(code, index);

	if (index == object || !search->budget)
		return NO_INDEX;
	search->budget--;
	if (node->kind == KIND_LOAD) {
		uint32_t base = dwi_canonical(code, node->b).node;

		/* An unrolled loop follows several links in a round. */
		return base == object ? node->step : find_link(search, node->b, object);
	}
	if (node->kind == KIND_SELECT || node->kind == KIND_SUM)
		link = find_link(search, node->a, object);
	if (node->kind == KIND_SELECT && link == NO_INDEX)
		link = find_link(search, node->b, object);
	for (uint32_t i = 0; node->kind == KIND_JOIN && link == NO_INDEX && i < node->input_count;
	     i++)
		link = find_link(search, node->inputs[i], object);
	return link;
}

/* What the rounds of a loop do to a value that its header joins. */
static struct motion motion_of_join(struct loop_search *search, uint32_t index, uint32_t loop)
{
	const struct code *code = &search->code;
	const struct node *join = node_at(code, index);
	struct motion motion = { .kind = MOTION_STEADY, .source = index };

	for (uint32_t i = 0; i < join->input_count; i++) {
		struct value next = plain_value(code, join->inputs[i]);

		if (!is_back_edge(code, code->blocks.items[loop].predecessors[i], loop))
			continue;
		if (next.node == index && (!motion.stride || motion.stride == next.offset)) {
			motion.stride = next.offset;
			continue;
		}
		motion.link = find_link(search, next, index);
		motion.kind = motion.link == NO_INDEX ? MOTION_SCATTERED : MOTION_CHASED;
		break;
	}
	return motion;
}

static struct motion add_motions(struct motion left, struct motion right, int64_t factor)
{
	right.stride = (int64_t)((uint64_t)right.stride * (uint64_t)factor);
	if (left.kind == MOTION_STEADY && right.kind == MOTION_STEADY) {
		left.stride = wrap_add(left.stride, right.stride);
		return left;
	}
	return left.kind >= right.kind ? left : right;
}

/* MOTION_NONE if the loop leaves the value alone. */
static struct motion motion_in(struct loop_search *search, struct value value, uint32_t loop)
{
	uint32_t index = plain_value(&search->code, value).node;
	const struct node *node = node_at(&search->code, index);
	struct motion scattered = { .kind = MOTION_SCATTERED, .source = index };

	if (!is_made_in(search, index, loop))
		return (struct motion){ .kind = MOTION_NONE };
	if (!search->budget)
		return scattered;
	search->budget--;
	if (node->kind == KIND_JOIN && node->block == loop)
		return motion_of_join(search, index, loop);
	if (node->kind == KIND_SUM) {
		struct motion left = motion_in(search, node->a, loop);

		return add_motions(left, motion_in(search, node->b, loop), node->factor);
	}
	/* A pointer that is read again from one place, as an array's is, most likely stays. */
	if (node->kind == KIND_LOAD && motion_in(search, node->b, loop).kind == MOTION_NONE)
		return (struct motion){ .kind = MOTION_NONE };
	return scattered;
}

static struct motion motion_of(struct loop_search *search, const struct reference *reference)
{
	const struct code *code = &search->code;
	struct value address = dwi_canonical(code, address_of(code, reference));
	uint32_t loop = search->blocks[code->steps.items[reference->step].block].loop;
	struct motion motion = { .kind = MOTION_NONE };

	for (unsigned depth = 0; loop && !motion.kind && depth < MOST_LOOP_DEPTH; depth++) {
		search->budget = MOST_VALUES_FOLLOWED;
		motion = motion_in(search, address, loop);
		motion.loop = loop;
		loop = search->blocks[loop].outer;
	}
	if (!motion.kind && address.node >= NODE_ENTRY)
		motion = (struct motion){ .kind = MOTION_GIVEN, .source = address.node };
	motion.offset = address.offset;
	return motion;
}

static void describe_steps(struct loop_search *search, struct loop_step *steps)
{
	const struct code *code = &search->code;

	for (size_t i = 0; i < code->steps.count; i++) {
		const struct step *step = &code->steps.items[i];

		if (step->block >= code->blocks.count ||
		    code->blocks.items[step->block].order == NO_INDEX)
			continue;
		steps[i].block = step->block;
		steps[i].callee = passes_arguments(step) && !step->target_node ? step->target : 0;
		for (size_t j = 0; j < MIN(step->operand_count, MAX_MEMORY_OPERANDS); j++)
			steps[i].motions[j] = motion_of(
				search, &code->references.items[step->first_reference + j]);
	}
}

static void search_loops(struct loop_search *search, const struct code_sources *sources,
			 const struct function *function, struct arena *arena,
			 struct function_loops *loops)
{
	struct code *code = &search->code;
	struct loop_step *steps;

	if (setjmp(search->failure.target))
		return;
	dwi_code_build(code, sources, function, &search->failure);
	if (code->blocks.count > MOST_LOOP_BLOCKS)
		ABANDON(code, DWT_LIMIT_EXCEEDED);
	search->blocks = ALLOCATE(code, arena, code->blocks.count, sizeof(*search->blocks));
	steps = ALLOCATE(code, arena, code->steps.count, sizeof(*steps));
	NEW(code, search->stack, code->blocks.count + 1);
	describe_blocks(search);
	describe_steps(search, steps);
	*loops = (struct function_loops){ steps, code->steps.count, search->blocks,
					  code->blocks.count };
}

enum dwt_status dwi_find_loops(const struct code_sources *sources, const struct function *function,
			       struct arena *arena, struct function_loops *loops)
{
	struct loop_search search = { 0 };

	search_loops(&search, sources, function, arena, loops);
	dwi_code_free(&search.code);
	if (!sources->types->out_of_memory && search.failure.status != DWT_NO_MEMORY)
		return search.failure.status;
	dwi_types_forget(sources->types);
	return FAIL_NO_MEMORY(sources->types->env);
}
