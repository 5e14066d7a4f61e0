#include "profile/visits.h"

#include "base/arithmetic.h"
#include "profile/study.h"
#include "type/interned.h"

enum {
	MOST_FUNCTIONS = 128,
	MOST_CALLS = 256,
	MOST_FOUND_VISITS = 256,
	MOST_USES = 1024,
	FEWEST_SAMPLES = 2,
	/* A function is studied if one instruction has this fraction of what makes a visit hot. */
	INSTRUCTION_FRACTION = 4,
	/* For a report, it needs one in so many of the event's samples too; a loop's callees do. */
	REPORTED_INSTRUCTION_FRACTION = 400,
	REPORTED_CALLER_FRACTION = 50,
	/* Code that runs once for so many misses may use the lines that those fetch. */
	FOLLOWER_FRACTION = 4,
	MOST_OBJECTS_IN_ROUND = 16, /* of an unrolled loop */
};

/* A visit, with what tells it from the others of its function. */
struct found_visit {
	struct visit visit;
	const struct studied_function *function;
	struct motion motion;
	int64_t objects[MOST_OBJECTS_IN_ROUND]; /* where they start, from the moving address */
	size_t object_count;
	uint64_t objects_at_once; /* that one vector access covers */
	uint64_t runs;		  /* by exact counts: of its most frequent access */
	bool is_joined;		  /* to the visit of a caller */
};

struct weighed_function {
	const struct studied_function *studied;
	uint64_t weight;
	uint64_t *loop_weights; /* by header block, with those of the functions that they call */
	bool is_called_often;
};

struct loop_access {
	size_t function; /* its index in the search */
	const struct running_access *access;
	struct spot spot; /* in the type */
};

struct visit_search {
	struct dwt_profile *profile;
	const struct group *group;
	const struct dwt_advice_options *options;
	struct type_visits *visits;
	struct arena *results; /* for the visits */
	struct arena arena;
	struct cell_index cells;
	bool weighs_misses;
	double least;	      /* the weight of a hot loop or visit */
	double least_studied; /* of an instruction whose function is studied */
	double least_caller;  /* of a loop whose callees are */
	uint64_t least_runs;  /* by exact counts: of code that matters although it never misses */
	VEC(struct found_visit) found;
	VEC(struct weighed_function) functions;
	VEC(struct loop_access) accesses;
};

bool dwi_may_access(const struct flow_access *access, const struct dwt_type *type)
{
	struct spot spot = { .start.offset = access->offset };

	return access->type && dwi_spot_enter_wrapped(&spot, access->type, type);
}

/* Exact counts say which accesses fetch a line from memory; a sample is taken to be one. */
static uint64_t weight_of(const struct visit_search *search, const struct dwt_counts *counts)
{
	return search->weighs_misses ? counts->levels[DWT_LEVEL_RAM]
				     : counts->sums[DWT_COUNT_SAMPLES];
}

static void add_range(struct visit *visit, struct byte_range range)
{
	for (struct byte_range *own = visit->ranges; own < visit->ranges + visit->range_count;
	     own++) {
		if (own->start <= range.end && range.start <= own->end) {
			*own = (struct byte_range){ MIN(own->start, range.start),
						    MAX(own->end, range.end) };
			return;
		}
	}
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
static enum dwt_status find_visit(struct visit_search *search,
				  const struct studied_function *function, struct motion motion,
				  struct found_visit **visit)
{
	*visit = NULL;
	VEC_FOR_EACH(found, &search->found)
		if (found->function == function && is_same_visit(&found->motion, &motion))
			*visit = found;
	if (*visit || search->found.count == MOST_FOUND_VISITS)
		return DWT_OK;
	if (!VEC_PUSH(&search->found,
		      (struct found_visit){ .function = function, .motion = motion }))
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
	return found->motion.kind == MOTION_STEADY &&
			       stride / size <= found->object_count * found->objects_at_once
		       ? DWT_PATTERN_SWEPT
		       : DWT_PATTERN_RANDOM;
}

/* From one object to the next in an array, which may be of a library's holders; 0 in none. */
static uint64_t pitch_of(const struct running_access *access, uint64_t size)
{
	uint64_t stride = magnitude(access->motion.stride), holder = access->data.type->size;

	if (access->motion.kind != MOTION_STEADY)
		return size;
	if (stride && holder > size && stride % holder == 0)
		return holder;
	return stride && stride % size == 0 ? size : 0;
}

static enum dwt_status note_visit(struct visit_search *search,
				  const struct studied_function *function,
				  const struct running_access *access, uint64_t offset,
				  uint64_t weight, uint64_t runs)
{
	uint64_t size = search->group->public.type->size;
	uint64_t pitch = offset < size ? pitch_of(access, size) : 0;
	struct found_visit *found;

	/* One object that stays put stays cached. A shorter stride walks an array within it. */
	if (access->motion.kind == MOTION_NONE || !pitch)
		return DWT_OK;
	TRY(find_visit(search, function, access->motion, &found));
	if (!found)
		return DWT_OK;
	found->visit.weight += weight;
	found->runs = MAX(found->runs, runs);
	found->visit.gap = MAX(found->visit.gap, pitch - size);
	add_range(&found->visit,
		  (struct byte_range){ offset, MIN(offset + MAX(access->data.size, 1), size) });
	note_object(found, wrap_subtract(access->motion.offset, (int64_t)offset));
	found->objects_at_once = MAX(found->objects_at_once, MAX(access->data.size / pitch, 1));
	found->visit.pattern = pattern_of(found, size + found->visit.gap);
	found->visit.chased = access->chased;
	search->visits->is_in_node |=
		access->is_chased_by_library && search->group->public.type->is_own;
	return DWT_OK;
}

/* Sets *is_ours, and if so the spot in the group's type. False when out of memory. */
static bool locate(struct visit_search *search, const struct flow_access *data, struct spot *spot,
		   bool *is_ours)
{
	const struct dwt_type *type = search->group->public.type;
	const struct dwt_access access = { .type = data->type,
					   .member = data->member,
					   .offset = data->offset,
					   .bit_offset = data->bit_offset,
					   .bit_size = data->bit_size };
	struct member_path path;

	*is_ours = false;
	if (data->type != type &&
	    !(type->is_own && data->type->library_role && data->type->size >= type->size))
		return true;
	if (!dwi_path_of_access(&access, &path))
		return false;
	*spot = dwi_spot(&access, &path);
	*is_ours = dwi_spot_enter_wrapped(spot, data->type, type);
	spot->steps = *is_ours ? dwi_arena_copy(search->results, spot->steps,
						spot->step_count * sizeof(*spot->steps))
			       : NULL;
	return !*is_ours || spot->steps;
}

static enum dwt_status note_accesses(struct visit_search *search, size_t index)
{
	struct weighed_function *function = &search->functions.items[index];
	const struct studied_function *studied = function->studied;
	uint64_t weighed_pc = 0;

	for (size_t i = 0; i < studied->access_count; i++) {
		const struct running_access *access = &studied->accesses[i];
		struct loop_access noted = { .function = index, .access = access };
		struct instruction_counts counts = { 0 };
		uint64_t weight;
		bool is_ours;

		if (!locate(search, &access->data, &noted.spot, &is_ours) ||
		    (is_ours && !VEC_PUSH(&search->accesses, noted)))
			return DWT_NO_MEMORY;
		if (!is_ours)
			continue;
		if (access->link_pc != weighed_pc)
			counts = dwi_counts_at(&search->cells, &studied->module, access->link_pc);
		weighed_pc = access->link_pc;
		weight = search->weighs_misses ? counts.misses : counts.samples;
		function->weight += weight;
		function->loop_weights[access->loop] += weight;
		if (access->motion.loop && access->motion.loop != access->loop)
			function->loop_weights[access->motion.loop] += weight;
		TRY(note_visit(search, studied, access, noted.spot.start.offset, weight,
			       counts.samples));
	}
	search->visits->studied_weight += function->weight;
	return DWT_OK;
}

static struct weighed_function *find_function(struct visit_search *search,
					      const struct sampled_module *module, uint64_t entry)
{
	VEC_FOR_EACH(function, &search->functions)
		if (function->studied->entry == entry &&
		    function->studied->module.module == module->module)
			return function;
	return NULL;
}

static bool uses_type(const struct function_flow *flow, const struct dwt_type *type)
{
	for (const struct flow_step *step = flow->steps; step < flow->steps + flow->step_count;
	     step++)
		for (size_t i = 0; i < step->access_count; i++)
			if (dwi_may_access(&flow->accesses[step->first_access + i], type))
				return true;
	return false;
}

/* Each function once. One that cannot be analysed is left out, and its samples with it. */
static enum dwt_status study(struct visit_search *search, const struct sampled_module *module,
			     uint64_t link_pc)
{
	struct weighed_function function = { 0 };
	struct site site;

	if (!module->module)
		return DWT_OK;
	TRY(dwi_module_find_site(module->module, link_pc, &site));
	if (!site.step || find_function(search, module, site.flow->function->entry) ||
	    !uses_type(site.flow, search->group->public.type))
		return DWT_OK;
	TRY(dwi_study_function(search->profile, module, site.flow, &function.studied));
	function.loop_weights = dwi_arena_alloc(&search->arena, function.studied->block_count,
						sizeof(*function.loop_weights));
	if (!function.loop_weights || !VEC_PUSH(&search->functions, function))
		return DWT_NO_MEMORY;
	return note_accesses(search, search->functions.count - 1);
}

struct weighed_cell {
	uint64_t weight;
	const struct cell *cell;
};

static int by_falling_cell_weight(const void *left, const void *right)
{
	const struct weighed_cell *a = left, *b = right;

	ORDER_BY(COMPARE(b->weight, a->weight));
	return COMPARE(a->cell->key.link_pc, b->cell->key.link_pc);
}

/* Callers and owners part the samples of one instruction into many cells. */
static enum dwt_status study_sampled(struct visit_search *search)
{
	const struct cell_index *index = &search->cells;
	struct weighed_cell *cells = dwi_arena_alloc(&search->arena, index->count, sizeof(*cells));
	size_t count = 0;

	if (!cells)
		return DWT_NO_MEMORY;
	for (size_t first = 0, end = 0; first < index->count; first = end) {
		uint64_t weight = 0, runs = 0;

		for (;
		     end < index->count && index->items[end].link_pc == index->items[first].link_pc;
		     end++) {
			weight += weight_of(search, &index->items[end].cell->counts);
			runs += index->items[end].cell->counts.sums[DWT_COUNT_SAMPLES];
		}
		if (runs >= search->least_runs)
			weight = MAX(weight, (uint64_t)search->least_studied + 1);
		for (; (double)weight >= search->least_studied && first < end; first++)
			cells[count++] = (struct weighed_cell){ weight, index->items[first].cell };
	}
	qsort(cells, count, sizeof(*cells), by_falling_cell_weight);
	for (size_t i = 0; i < count && search->functions.count < MOST_FUNCTIONS; i++) {
		struct sampled_module module =
			dwi_module_of_cell(search->options->context, cells[i].cell);

		TRY(study(search, &module, cells[i].cell->key.link_pc));
	}
	return DWT_OK;
}

static bool is_hot_loop(const struct visit_search *search, size_t function, uint32_t loop)
{
	return (double)search->functions.items[function].loop_weights[loop] >= search->least;
}

/* The one visit that the call's loop makes. Of several, we cannot tell which is passed on. */
static struct found_visit *visit_around(struct visit_search *search,
					const struct studied_function *function, uint32_t loop)
{
	struct found_visit *only = NULL;
	size_t count = 0;

	VEC_FOR_EACH(found, &search->found) {
		if (found->function == function && found->motion.loop == loop) {
			only = found;
			count++;
		}
	}
	return count == 1 ? only : NULL;
}

/* A callee's use of an object that it is given is part of its caller's visit. */
static void join_call(struct visit_search *search, struct found_visit *caller,
		      const struct studied_function *function)
{
	VEC_FOR_EACH(callee, &search->found) {
		if (!caller || callee == caller || callee->function != function ||
		    callee->motion.kind != MOTION_GIVEN ||
		    callee->motion.source >= FIXED_NODE_COUNT)
			continue;
		dwi_visit_add(&caller->visit, &callee->visit);
		caller->visit.weight += callee->visit.weight;
		callee->visit.weight = 0;
		callee->is_joined = true;
	}
}

/* A callee without samples must be analysed first, so only those of hot loops are. */
static enum dwt_status follow_calls(struct visit_search *search, size_t index, size_t *budget)
{
	const struct studied_function *caller = search->functions.items[index].studied;
	const struct running_call *call, *end = caller->calls + caller->call_count;
	struct weighed_function *callee;

	for (call = caller->calls; call < end; call++)
		if ((callee = find_function(search, &caller->module, call->callee)))
			search->functions.items[index].loop_weights[call->loop] += callee->weight;
	for (call = caller->calls; call < end && *budget; call++) {
		double weight = (double)search->functions.items[index].loop_weights[call->loop];

		if (weight < search->least)
			continue;
		--*budget;
		if (weight >= search->least_caller)
			TRY(study(search, &caller->module, call->callee));
		callee = find_function(search, &caller->module, call->callee);
		if (!callee)
			continue;
		callee->is_called_often = true;
		join_call(search, visit_around(search, caller, call->loop), callee->studied);
	}
	return DWT_OK;
}

static bool is_handed_on(const struct visit_search *search, const struct found_visit *found)
{
	return found->motion.kind == MOTION_GIVEN && !found->is_joined &&
	       (search->weighs_misses ? found->runs >= search->least_runs
				      : (double)found->visit.weight >= search->least);
}

/*
 * A server hands one object from function to function, and only the first to touch a line misses.
 * Were each of them a visit, an order would just move the misses to those that have none now. So
 * they are one visit, which also follows each look-up that does not miss far more often.
 */
static void join_handlers(struct visit_search *search)
{
	struct found_visit *all = NULL;

	VEC_FOR_EACH(found, &search->found) {
		if (!is_handed_on(search, found))
			continue;
		if (!all) {
			all = found;
			continue;
		}
		dwi_visit_add(&all->visit, &found->visit);
		all->visit.weight += found->visit.weight;
		all->runs = MAX(all->runs, found->runs);
		found->visit.weight = 0;
	}
	VEC_FOR_EACH(found, &search->found)
		if (all && search->weighs_misses && found->motion.kind != MOTION_GIVEN &&
		    found->visit.pattern != DWT_PATTERN_SWEPT &&
		    all->runs >= found->visit.weight / FOLLOWER_FRACTION)
			dwi_visit_add(&found->visit, &all->visit);
}

static int by_falling_weight(const void *left, const void *right)
{
	const struct found_visit *a = left, *b = right;

	ORDER_BY(COMPARE(b->visit.weight, a->visit.weight));
	ORDER_BY(COMPARE(a->function->entry, b->function->entry));
	ORDER_BY(COMPARE(a->motion.loop, b->motion.loop));
	return COMPARE(a->motion.source, b->motion.source);
}

static enum dwt_status keep_visits(struct visit_search *search)
{
	struct type_visits *visits = search->visits;

	visits->items = dwi_arena_alloc(search->results, MIN(search->found.count, MOST_VISITS),
					sizeof(*visits->items));
	if (!visits->items)
		return DWT_NO_MEMORY;
	VEC_SORT(&search->found, by_falling_weight);
	visits->are_of_one_loop = true;
	VEC_FOR_EACH(found, &search->found) {
		if (visits->count == MOST_VISITS || (double)found->visit.weight < search->least ||
		    found->visit.is_overfull)
			continue;
		visits->items[visits->count++] = found->visit;
		visits->modelled_weight += found->visit.weight;
		visits->are_of_one_loop &= found->function == search->found.items->function &&
					   found->motion.loop == search->found.items->motion.loop;
	}
	return DWT_OK;
}

static bool is_use(const struct visit_search *search, const struct loop_access *noted)
{
	const struct running_access *access = noted->access;

	return is_hot_loop(search, noted->function, access->loop) ||
	       (access->motion.loop && is_hot_loop(search, noted->function, access->motion.loop)) ||
	       (!access->loop && search->functions.items[noted->function].is_called_often);
}

static bool is_same_use(const struct used_spot *a, const struct used_spot *b)
{
	return a->spot.start.offset == b->spot.start.offset && a->width == b->width &&
	       a->spot.step_count == b->spot.step_count &&
	       !memcmp(a->spot.steps, b->spot.steps, a->spot.step_count * sizeof(*a->spot.steps));
}

static enum dwt_status keep_uses(struct visit_search *search)
{
	struct type_visits *visits = search->visits;

	visits->uses = dwi_arena_alloc(search->results, MIN(search->accesses.count, MOST_USES),
				       sizeof(*visits->uses));
	if (!visits->uses)
		return DWT_NO_MEMORY;
	VEC_FOR_EACH(noted, &search->accesses) {
		const struct flow_access *data = &noted->access->data;
		struct used_spot use = { noted->spot, data->members ? data->size : 0 };
		size_t place = 0;

		if (!is_use(search, noted))
			continue;
		while (place < visits->use_count && !is_same_use(&visits->uses[place], &use))
			place++;
		if (place == visits->use_count && place < MOST_USES)
			visits->uses[visits->use_count++] = use;
	}
	return DWT_OK;
}

/* A node has its value at the end, or just before a hash code. */
static enum dwt_status find_nodes(struct visit_search *search)
{
	const struct dwt_type *value = search->group->public.type, *const * types;
	size_t count;

	if (!value->is_own || !value->language || !value->language->has_classes)
		return DWT_OK;
	TRY(dwi_sampled_types(search->profile, &types, &count));
	for (size_t i = 0; i < count; i++) {
		struct spot spot = { .start.offset = types[i]->size - value->size / 2 - 1 };

		search->visits->is_in_node |= types[i]->library_role == LIBRARY_NODE &&
					      types[i]->size > value->size &&
					      dwi_spot_enter_wrapped(&spot, types[i], value);
	}
	return DWT_OK;
}

static void set_thresholds(struct visit_search *search, enum study_effort effort)
{
	double event = 0;

	search->least =
		MAX(search->options->hot_share * (double)search->visits->weight, FEWEST_SAMPLES);
	search->least_studied = search->least / INSTRUCTION_FRACTION;
	search->least_runs = search->weighs_misses ? FEWEST_SAMPLES : UINT64_MAX;
	for (size_t i = 0; i < search->group->cell_count; i++)
		search->least_runs = MAX(search->least_runs,
					 weight_of(search, &search->group->cells[i]->counts) /
						 FOLLOWER_FRACTION);
	if (effort == STUDY_FOR_ADVICE)
		return;
	VEC_FOR_EACH(cell, &search->profile->cells)
		if ((*cell)->key.event == search->group->cells[0]->key.event)
			event += (double)weight_of(search, &(*cell)->counts);
	search->least_studied = MAX(search->least_studied, event / REPORTED_INSTRUCTION_FRACTION);
	search->least_caller = event / REPORTED_CALLER_FRACTION;
}

static enum dwt_status search_visits(struct visit_search *search)
{
	size_t budget = MOST_CALLS;

	TRY(dwi_index_cells(search->group->cells, search->group->cell_count, &search->arena,
			    &search->cells));
	TRY(study_sampled(search));
	for (size_t i = 0, end = search->functions.count; i < end; i++)
		TRY(follow_calls(search, i, &budget));
	join_handlers(search);
	TRY(find_nodes(search));
	TRY(keep_visits(search));
	return keep_uses(search);
}

enum dwt_status dwi_find_visits(struct dwt_profile *profile, const struct group *group,
				const struct dwt_advice_options *options, enum study_effort effort,
				struct arena *arena, struct type_visits *visits)
{
	struct visit_search search = { .profile = profile,
				       .group = group,
				       .options = options,
				       .visits = visits,
				       .results = arena };
	enum dwt_status status;

	*visits = (struct type_visits){ .is_counted = dwi_group_is_counted(group) };
	search.weighs_misses = visits->is_counted && group->counts.levels[DWT_LEVEL_RAM];
	visits->weight = weight_of(&search, &group->counts);
	set_thresholds(&search, effort);
	for (size_t i = 0; i < group->cell_count; i++) {
		const struct cell *cell = group->cells[i];

		/* The offset of an access into an array does not say which element it was. */
		if (!cell->key.member || !strchr(cell->key.member, '['))
			visits->starts |= cell->starts;
	}
	status = search_visits(&search);
	VEC_FREE(&search.found);
	VEC_FREE(&search.functions);
	VEC_FREE(&search.accesses);
	dwi_arena_free(&search.arena);
	return status;
}
