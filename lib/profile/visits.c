#include "profile/visits.h"

#include <dwtype/module.h>

#include "base/spans.h"
#include "code/loops.h"
#include "resolve/module.h"

enum {
	MOST_FUNCTIONS = 64,
	MOST_CALLS = 256,
	MOST_FOUND_VISITS = 256,
	/* A block runs often if it has one in so many of its loop's samples, or of exact counts. */
	SAMPLED_FRACTION = 200,
	COUNTED_FRACTION = 20,
	FEWEST_SAMPLES = 2,
	MISSES_FRACTION = 100,	    /* of all counted misses, that makes a type worth advice */
	MOST_OBJECTS_IN_ROUND = 16, /* of an unrolled loop */
};

/* A visit, with what tells it from the others of its function. */
struct found_visit {
	struct visit visit;
	struct dwt_module *module;
	uint64_t entry; /* of the function */
	struct motion motion;
	int64_t objects[MOST_OBJECTS_IN_ROUND]; /* where they start, from the moving address */
	size_t object_count;
};

/* A direct call that a hot loop makes in most rounds. */
struct hot_call {
	struct dwt_module *module;
	uint64_t entry, callee;
	uint32_t loop;
};

struct visit_search {
	const struct dwt_profile *profile;
	const struct group *group;
	const struct dwt_advice_options *options;
	struct arena arena;
	bool is_counted;
	VEC(struct found_visit) found;
	VEC(struct hot_call) calls;
	VEC(struct called_function) studied;
};

struct studied_function {
	struct dwt_module *module;
	const struct function_flow *flow;
	struct function_loops loops;
	uint64_t *weights; /* by step: of the type's samples */
	bool *runs;	   /* by block: about as often as its loop goes round */
};

/* Exact counts say which accesses fetch a line from memory; a sample is taken to be one. */
static uint64_t weight_of(const struct cell *cell)
{
	return cell->is_counted ? cell->counts.levels[DWT_LEVEL_RAM]
				: cell->counts.sums[DWT_COUNT_SAMPLES];
}

static struct dwt_module *module_of(const struct visit_search *search, const struct cell *cell)
{
	struct dwt_module *module = NULL;

	if (cell->key.link_pc)
		dwt_module_find(search->options->context, cell->key.module, cell->key.build_id,
				&module);
	return module;
}

/* The step of the function that the cell's samples are at, or NO_INDEX. */
static uint32_t step_of(const struct visit_search *search, const struct studied_function *function,
			const struct cell *cell)
{
	const struct flow_step *steps = function->flow->steps;
	size_t count = dwi_count_at_most(steps, function->flow->step_count, sizeof(*steps),
					 cell->key.link_pc);

	return count && steps[count - 1].address == cell->key.link_pc &&
			       module_of(search, cell) == function->module
		       ? count - 1
		       : NO_INDEX;
}

/* A block that runs makes its dominators in the loop run, and a successor that has no rival. */
static void mark_running(struct studied_function *function, uint32_t block)
{
	const struct loop_block *blocks = function->loops.blocks;
	uint32_t loop = blocks[block].loop, next = blocks[block].only_successor;

	for (; block && !function->runs[block]; block = blocks[block].dominator)
		function->runs[block] = true;
	for (; next && !function->runs[next] && blocks[next].loop == loop;
	     next = blocks[next].only_successor)
		function->runs[next] = true;
}

static enum dwt_status find_running_blocks(struct visit_search *search,
					   struct studied_function *function)
{
	const struct function_loops *loops = &function->loops;
	uint64_t *in_block = dwi_arena_alloc(&search->arena, loops->block_count, sizeof(uint64_t));
	uint64_t *in_loop = dwi_arena_alloc(&search->arena, loops->block_count, sizeof(uint64_t));
	uint64_t fraction = search->is_counted ? COUNTED_FRACTION : SAMPLED_FRACTION;

	function->runs = dwi_arena_alloc(&search->arena, loops->block_count, sizeof(bool));
	if (!in_block || !in_loop || !function->runs)
		return DWT_NO_MEMORY;
	VEC_FOR_EACH(cell, &search->profile->cells) {
		uint32_t step = step_of(search, function, *cell), block;

		if (step == NO_INDEX)
			continue;
		block = loops->steps[step].block;
		in_block[block] += (*cell)->counts.sums[DWT_COUNT_SAMPLES];
		in_loop[loops->blocks[block].loop] += (*cell)->counts.sums[DWT_COUNT_SAMPLES];
	}
	for (uint32_t i = 0; i < loops->block_count; i++)
		if (in_block[i] >= MAX(FEWEST_SAMPLES, in_loop[loops->blocks[i].loop] / fraction))
			mark_running(function, i);
	for (uint32_t i = 0; i < loops->block_count; i++) {
		uint32_t loop = loops->blocks[i].loop;

		function->runs[i] |=
			loops->blocks[i].runs_each_round && (!loop || function->runs[loop]);
	}
	return DWT_OK;
}

static void add_range(struct visit *visit, struct byte_range range)
{
	for (size_t i = 0; i < visit->range_count; i++)
		if (visit->ranges[i].start <= range.start && range.end <= visit->ranges[i].end)
			return;
	if (visit->range_count < MOST_VISIT_RANGES)
		visit->ranges[visit->range_count++] = range;
	else
		visit->is_overfull = true;
}

void dwi_visit_add(struct visit *visit, const struct visit *other)
{
	for (size_t i = 0; i < other->range_count; i++)
		add_range(visit, other->ranges[i]);
	visit->is_overfull |= other->is_overfull;
}

/* Accesses that keep pace in one loop are of one sweep, as those of a[i] and a[i - 1] are. */
static bool is_same_visit(const struct motion *a, const struct motion *b)
{
	return a->kind == b->kind && a->loop == b->loop &&
	       (a->kind == MOTION_STEADY ? a->stride == b->stride : a->source == b->source);
}

/* NULL in *visit if there are too many. */
static enum dwt_status find_visit(struct visit_search *search, struct dwt_module *module,
				  uint64_t entry, struct motion motion, struct found_visit **visit)
{
	*visit = NULL;
	VEC_FOR_EACH(found, &search->found)
		if (found->module == module && found->entry == entry &&
		    is_same_visit(&found->motion, &motion))
			*visit = found;
	if (*visit || search->found.count == MOST_FOUND_VISITS)
		return DWT_OK;
	if (!VEC_PUSH(&search->found,
		      (struct found_visit){ .module = module, .entry = entry, .motion = motion }))
		return DWT_NO_MEMORY;
	*visit = &search->found.items[search->found.count - 1];
	return DWT_OK;
}

static void note_object(struct found_visit *found, int64_t start)
{
	for (size_t i = 0; i < found->object_count; i++)
		if (found->objects[i] == start)
			return;
	if (found->object_count < MOST_OBJECTS_IN_ROUND)
		found->objects[found->object_count++] = start;
}

/* An unrolled loop takes a long stride and still sweeps, if it touches each object on the way. */
static enum dwt_pattern pattern_of(const struct found_visit *found, uint64_t size)
{
	uint64_t stride = magnitude(found->motion.stride);

	if (found->motion.kind == MOTION_GIVEN)
		return DWT_PATTERN_UNKNOWN;
	if (found->motion.kind == MOTION_CHASED)
		return DWT_PATTERN_CHASED;
	return found->motion.kind == MOTION_STEADY && stride / size <= found->object_count
		       ? DWT_PATTERN_SWEPT
		       : DWT_PATTERN_RANDOM;
}

static const char *chased_member(const struct studied_function *function, uint32_t link)
{
	const struct flow_step *step = &function->flow->steps[link];

	return step->access_count ? function->flow->accesses[step->first_access].member : NULL;
}

static enum dwt_status note_access(struct visit_search *search,
				   const struct studied_function *function, uint32_t step,
				   const struct flow_access *access, struct motion motion)
{
	uint64_t size = dwt_type_size(access->type), weight = function->weights[step];
	struct found_visit *found;

	/* One object that stays put stays cached. A shorter stride walks an array within it. */
	if (motion.kind == MOTION_NONE || access->offset >= size ||
	    (motion.kind == MOTION_STEADY &&
	     (!motion.stride || magnitude(motion.stride) % size != 0)))
		return DWT_OK;
	TRY(find_visit(search, function->module, function->flow->function->entry, motion, &found));
	if (!found)
		return DWT_OK;
	function->weights[step] = 0;
	found->visit.weight += weight;
	add_range(&found->visit,
		  (struct byte_range){ access->offset,
				       MIN(access->offset + MAX(access->size, 1), size) });
	note_object(found, wrap_subtract(motion.offset, (int64_t)access->offset));
	found->visit.pattern = pattern_of(found, size);
	if (motion.kind == MOTION_CHASED)
		found->visit.chased = chased_member(function, motion.link);
	return DWT_OK;
}

static enum dwt_status note_step(struct visit_search *search,
				 const struct studied_function *function, uint32_t index)
{
	const struct flow_step *step = &function->flow->steps[index];
	const struct loop_step *moving = &function->loops.steps[index];
	struct hot_call call = { function->module, function->flow->function->entry, moving->callee,
				 function->loops.blocks[moving->block].loop };

	for (size_t i = 0; i < MIN(step->access_count, MAX_MEMORY_OPERANDS); i++) {
		const struct flow_access *access =
			&function->flow->accesses[step->first_access + i];

		if (access->type == search->group->public.type)
			TRY(note_access(search, function, index, access, moving->motions[i]));
	}
	if (call.callee && search->calls.count < MOST_CALLS && !VEC_PUSH(&search->calls, call))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

static enum dwt_status note_steps(struct visit_search *search, struct studied_function *function)
{
	size_t count = function->loops.step_count;

	function->weights = dwi_arena_alloc(&search->arena, count, sizeof(*function->weights));
	if (!function->weights)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < search->group->cell_count; i++) {
		uint32_t step = step_of(search, function, search->group->cells[i]);

		if (step != NO_INDEX)
			function->weights[step] += weight_of(search->group->cells[i]);
	}
	TRY(find_running_blocks(search, function));
	for (uint32_t i = 0; i < count; i++)
		if (function->runs[function->loops.steps[i].block])
			TRY(note_step(search, function, i));
	return DWT_OK;
}

/* Each function once. One that cannot be analysed is left out, and its samples with it. */
static enum dwt_status study(struct visit_search *search, struct dwt_module *module, uint64_t pc)
{
	struct studied_function function = { .module = module };
	struct called_function key;
	enum dwt_status status;
	struct site site;

	if (!module || search->studied.count == MOST_FUNCTIONS + MOST_CALLS)
		return DWT_OK;
	TRY(dwi_module_find_site(module, pc, &site));
	if (!site.step)
		return DWT_OK;
	function.flow = site.flow;
	key = (struct called_function){ module, site.flow->function->entry };
	VEC_FOR_EACH(done, &search->studied)
		if (done->module == module && done->link_entry == key.link_entry)
			return DWT_OK;
	if (!VEC_PUSH(&search->studied, key))
		return DWT_NO_MEMORY;
	status = dwi_module_find_loops(module, site.flow, &search->arena, &function.loops);
	if (status == DWT_OK && function.loops.step_count == site.flow->step_count)
		return note_steps(search, &function);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

/* The one visit that the call's loop makes. Of several, we cannot tell which is passed on. */
static struct found_visit *visit_around(struct visit_search *search, const struct hot_call *call)
{
	struct found_visit *only = NULL;
	size_t count = 0;

	VEC_FOR_EACH(found, &search->found) {
		if (found->module == call->module && found->entry == call->entry &&
		    found->motion.loop == call->loop) {
			only = found;
			count++;
		}
	}
	return count == 1 ? only : NULL;
}

/* A callee's use of an object that it is given is part of its caller's visit. */
static void join_across_calls(struct visit_search *search)
{
	VEC_FOR_EACH(call, &search->calls) {
		struct found_visit *caller = visit_around(search, call);

		VEC_FOR_EACH(callee, &search->found) {
			if (!caller || callee == caller || callee->module != call->module ||
			    callee->entry != call->callee || callee->motion.kind != MOTION_GIVEN ||
			    callee->motion.source >= FIXED_NODE_COUNT)
				continue;
			dwi_visit_add(&caller->visit, &callee->visit);
			caller->visit.weight += callee->visit.weight;
			callee->visit.weight = 0;
		}
	}
}

static int by_falling_cell_weight(const void *left, const void *right)
{
	const struct cell *a = *(const struct cell *const *)left;
	const struct cell *b = *(const struct cell *const *)right;

	ORDER_BY(COMPARE(weight_of(b), weight_of(a)));
	return COMPARE(a->key.link_pc, b->key.link_pc);
}

static enum dwt_status study_functions(struct visit_search *search)
{
	size_t count = search->group->cell_count;
	const struct cell **cells =
		dwi_arena_copy(&search->arena, search->group->cells, count * sizeof(*cells));

	if (!cells)
		return DWT_NO_MEMORY;
	qsort(cells, count, sizeof(*cells), by_falling_cell_weight);
	for (size_t i = 0; i < count && search->studied.count < MOST_FUNCTIONS; i++)
		TRY(study(search, module_of(search, cells[i]), cells[i]->key.link_pc));
	for (size_t i = 0, end = search->calls.count; i < end; i++)
		TRY(study(search, search->calls.items[i].module, search->calls.items[i].callee));
	join_across_calls(search);
	return DWT_OK;
}

static int by_falling_weight(const void *left, const void *right)
{
	const struct found_visit *a = left, *b = right;

	ORDER_BY(COMPARE(b->visit.weight, a->visit.weight));
	ORDER_BY(COMPARE(a->entry, b->entry));
	ORDER_BY(COMPARE(a->motion.loop, b->motion.loop));
	return COMPARE(a->motion.source, b->motion.source);
}

static enum dwt_status keep_visits(struct visit_search *search, struct arena *arena,
				   struct type_visits *visits)
{
	double least = MAX(search->options->hot_share * (double)visits->weight, FEWEST_SAMPLES);

	visits->items = dwi_arena_alloc(arena, MOST_VISITS, sizeof(*visits->items));
	if (!visits->items)
		return DWT_NO_MEMORY;
	VEC_SORT(&search->found, by_falling_weight);
	visits->are_of_one_loop = true;
	VEC_FOR_EACH(found, &search->found) {
		if (visits->count == MOST_VISITS || (double)found->visit.weight < least ||
		    found->visit.is_overfull)
			continue;
		visits->items[visits->count++] = found->visit;
		visits->modelled_weight += found->visit.weight;
		visits->are_of_one_loop &= found->entry == search->found.items->entry &&
					   found->motion.loop == search->found.items->motion.loop;
	}
	return DWT_OK;
}

static bool has_few_misses(const struct visit_search *search, uint64_t misses)
{
	uint64_t all = 0;

	VEC_FOR_EACH(cell, &search->profile->cells)
		all += weight_of(*cell);
	return misses < MAX(all / MISSES_FRACTION, search->options->min_samples);
}

enum dwt_status dwi_find_visits(const struct dwt_profile *profile, const struct group *group,
				const struct dwt_advice_options *options, struct arena *arena,
				struct type_visits *visits)
{
	struct visit_search search = { .profile = profile, .group = group, .options = options };
	enum dwt_status status;

	*visits = (struct type_visits){ 0 };
	for (size_t i = 0; i < group->cell_count; i++) {
		const struct cell *cell = group->cells[i];

		search.is_counted |= cell->is_counted;
		visits->weight += weight_of(cell);
		/* The offset of an access into an array does not say which element it was. */
		if (cell->key.member && !strchr(cell->key.member, '['))
			visits->starts |= cell->starts;
	}
	visits->has_few_misses = search.is_counted && has_few_misses(&search, visits->weight);
	status = study_functions(&search);
	if (status == DWT_OK)
		status = keep_visits(&search, arena, visits);
	VEC_FREE(&search.found);
	VEC_FREE(&search.calls);
	VEC_FREE(&search.studied);
	dwi_arena_free(&search.arena);
	return status;
}
