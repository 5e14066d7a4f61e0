#include "profile/study.h"

#include "type/interned.h"

enum {
	FUNCTION_BUCKETS = 256,
	/* A block runs often if it has one in so many of its loop's samples, or of exact counts. */
	SAMPLED_FRACTION = 200,
	COUNTED_FRACTION = 20,
	FEWEST_SAMPLES = 2,
};

/* Each part is made when it is first asked for. */
struct code_study {
	struct cell_index cells;
	const struct studied_function *functions[FUNCTION_BUCKETS];
	const struct dwt_type **types;
	size_t type_count;
};

/* The work on one function. */
struct running_search {
	const struct function_flow *flow;
	struct function_loops loops;
	bool *runs; /* by block */
	struct arena arena;
};

static struct code_study *study_of(struct dwt_profile *profile)
{
	if (!profile->study)
		profile->study = dwi_arena_alloc(&profile->results, 1, sizeof(*profile->study));
	return profile->study;
}

struct sampled_module dwi_module_of_cell(struct dwt_context *context, const struct cell *cell)
{
	struct sampled_module found = { .path = cell->key.module, .build_id = cell->key.build_id };

	if (cell->key.link_pc)
		dwt_module_find(context, found.path, found.build_id, &found.module);
	return found;
}

enum dwt_status dwi_index_cells(const struct cell *const *cells, size_t count, struct arena *arena,
				struct cell_index *index)
{
	struct indexed_cell *items = dwi_arena_alloc(arena, count, sizeof(*items));

	if (!items)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < count; i++)
		items[i] = (struct indexed_cell){ cells[i]->key.link_pc, cells[i] };
	qsort(items, count, sizeof(*items), dwi_compare_keys);
	*index = (struct cell_index){ items, count };
	return DWT_OK;
}

struct instruction_counts dwi_counts_at(const struct cell_index *index,
					const struct sampled_module *module, uint64_t link_pc)
{
	size_t end = dwi_count_at_most(index->items, index->count, sizeof(*index->items), link_pc);
	struct instruction_counts counts = { 0 };

	for (; end && index->items[end - 1].link_pc == link_pc; end--) {
		const struct cell *cell = index->items[end - 1].cell;

		if (cell->key.module != module->path || cell->key.build_id != module->build_id)
			continue;
		counts.samples += cell->counts.sums[DWT_COUNT_SAMPLES];
		counts.misses += cell->is_counted ? cell->counts.levels[DWT_LEVEL_RAM] : 0;
		counts.is_counted |= cell->is_counted;
	}
	return counts;
}

/* A block that runs makes its dominators in the loop run, and a successor that has no rival. */
static void mark_running(struct running_search *search, uint32_t block)
{
	const struct loop_block *blocks = search->loops.blocks;
	uint32_t loop = blocks[block].loop, next = blocks[block].only_successor;

	for (; block && !search->runs[block]; block = blocks[block].dominator)
		search->runs[block] = true;
	for (; next && !search->runs[next] && blocks[next].loop == loop;
	     next = blocks[next].only_successor)
		search->runs[next] = true;
}

static enum dwt_status find_running_blocks(struct running_search *search,
					   const struct cell_index *cells,
					   const struct sampled_module *module)
{
	const struct function_loops *loops = &search->loops;
	uint64_t *in_block = dwi_arena_alloc(&search->arena, loops->block_count, sizeof(uint64_t));
	uint64_t *in_loop = dwi_arena_alloc(&search->arena, loops->block_count, sizeof(uint64_t));
	uint64_t fraction = SAMPLED_FRACTION;

	search->runs = dwi_arena_alloc(&search->arena, loops->block_count, sizeof(bool));
	if (!in_block || !in_loop || !search->runs)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < loops->step_count; i++) {
		struct instruction_counts counts =
			dwi_counts_at(cells, module, search->flow->steps[i].address);
		uint32_t block = loops->steps[i].block, loop = loops->blocks[block].loop;

		/* Exact counts say how often a block runs, however long the rest of its loop is. */
		in_block[block] = counts.is_counted ? MAX(in_block[block], counts.samples)
						    : in_block[block] + counts.samples;
		in_loop[loop] = counts.is_counted ? MAX(in_loop[loop], counts.samples)
						  : in_loop[loop] + counts.samples;
		fraction = counts.is_counted ? COUNTED_FRACTION : fraction;
	}
	for (uint32_t i = 0; i < loops->block_count; i++)
		if (in_block[i] >= MAX(FEWEST_SAMPLES, in_loop[loops->blocks[i].loop] / fraction))
			mark_running(search, i);
	for (uint32_t i = 0; i < loops->block_count; i++) {
		uint32_t loop = loops->blocks[i].loop;

		search->runs[i] |=
			loops->blocks[i].runs_each_round && (!loop || search->runs[loop]);
	}
	return DWT_OK;
}

static void name_link(const struct function_flow *flow, struct running_access *access)
{
	const struct flow_step *step = &flow->steps[access->motion.link];
	const struct flow_access *link =
		step->access_count ? &flow->accesses[step->first_access] : NULL;

	access->chased = link ? link->member : NULL;
	access->is_chased_by_library = link && link->type && link->type->library_role;
}

/* It only counts as long as the function has no arrays. */
static void keep_step(const struct running_search *search, size_t index,
		      struct studied_function *function)
{
	const struct flow_step *step = &search->flow->steps[index];
	const struct loop_step *moving = &search->loops.steps[index];
	uint32_t loop = search->loops.blocks[moving->block].loop;

	if (!search->runs[moving->block])
		return;
	for (size_t i = 0; i < MIN(step->access_count, MAX_MEMORY_OPERANDS); i++) {
		struct running_access access = {
			.link_pc = step->address,
			.data = search->flow->accesses[step->first_access + i],
			.motion = moving->motions[i],
			.loop = loop,
		};

		if (!access.data.type)
			continue;
		if (access.motion.kind == MOTION_CHASED)
			name_link(search->flow, &access);
		if (function->accesses)
			function->accesses[function->access_count] = access;
		function->access_count++;
	}
	if (moving->callee && function->calls)
		function->calls[function->call_count] =
			(struct running_call){ moving->callee, loop };
	function->call_count += moving->callee != 0;
}

static enum dwt_status keep_running(const struct running_search *search, struct arena *results,
				    struct studied_function *function)
{
	struct studied_function counted = { 0 };

	for (size_t i = 0; i < search->loops.step_count; i++)
		keep_step(search, i, &counted);
	function->accesses =
		dwi_arena_alloc(results, counted.access_count, sizeof(*function->accesses));
	function->calls = dwi_arena_alloc(results, counted.call_count, sizeof(*function->calls));
	if (!function->accesses || !function->calls)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < search->loops.step_count; i++)
		keep_step(search, i, function);
	function->block_count = search->loops.block_count;
	return DWT_OK;
}

static enum dwt_status find_running(struct dwt_profile *profile, struct running_search *search,
				    struct studied_function *function)
{
	struct cell_index *cells = &profile->study->cells;
	enum dwt_status status = dwi_module_find_loops(function->module.module, search->flow,
						       &search->arena, &search->loops);

	if (status == DWT_NO_MEMORY)
		return status;
	/* A function whose loops are unknown gets empty lists. */
	if (status != DWT_OK || search->loops.step_count != search->flow->step_count)
		return keep_running(&(struct running_search){ 0 }, &profile->results, function);
	if (!cells->items)
		TRY(dwi_index_cells(profile->cells.items, profile->cells.count, &profile->results,
				    cells));
	TRY(find_running_blocks(search, cells, &function->module));
	return keep_running(search, &profile->results, function);
}

enum dwt_status dwi_study_function(struct dwt_profile *profile, const struct sampled_module *module,
				   const struct function_flow *flow,
				   const struct studied_function **function)
{
	struct running_search search = { .flow = flow };
	uint64_t entry = flow->function->entry;
	const struct studied_function **bucket;
	struct studied_function *made;
	enum dwt_status status;

	if (!study_of(profile))
		return DWT_NO_MEMORY;
	bucket = &profile->study->functions[dwi_hash_word(0, entry) % FUNCTION_BUCKETS];
	for (*function = *bucket; *function; *function = (*function)->same_hash)
		if ((*function)->entry == entry && (*function)->module.path == module->path &&
		    (*function)->module.build_id == module->build_id)
			return DWT_OK;
	made = dwi_arena_alloc(&profile->results, 1, sizeof(*made));
	if (!made)
		return DWT_NO_MEMORY;
	*made = (struct studied_function){ .module = *module,
					   .entry = entry,
					   .same_hash = *bucket };
	status = find_running(profile, &search, made);
	dwi_arena_free(&search.arena);
	if (status == DWT_OK)
		*function = *bucket = made;
	return status;
}

static void list_types(struct dwt_profile *profile, struct code_study *study)
{
	const struct cell *cell;
	struct map seen = { 0 };
	size_t cursor = 0;
	bool ok = true;

	while ((cell = dwi_map_next(&profile->by_hash, &cursor)))
		for (; ok && cell; cell = cell->same_hash)
			ok = !cell->key.type ||
			     dwi_map_put(&seen, (uintptr_t)cell->key.type, (void *)cell->key.type);
	if (ok)
		study->types =
			dwi_arena_alloc(&profile->results, seen.count, sizeof(*study->types));
	for (cursor = 0; study->types && study->type_count < seen.count;)
		study->types[study->type_count++] = dwi_map_next(&seen, &cursor);
	dwi_map_free(&seen);
}

enum dwt_status dwi_sampled_types(struct dwt_profile *profile, const struct dwt_type *const **types,
				  size_t *count)
{
	struct code_study *study = study_of(profile);

	if (study && !study->types)
		list_types(profile, study);
	if (!study || !study->types)
		return DWT_NO_MEMORY;
	*types = study->types;
	*count = study->type_count;
	return DWT_OK;
}
