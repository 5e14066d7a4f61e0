/* The source lines that access a type, sampled or not: those that a split must change. */
#include "lang/names.h"
#include "profile/search.h"
#include "profile/study.h"

enum {
	/* Analysing more would take seconds, so then only the sampled ones are searched. */
	MOST_FUNCTIONS_SEARCHED = 2000
};

struct line_search {
	const struct dwt_type *type;
	struct dwt_module *module;
	size_t function_count;
	struct map searched; /* entries in the module */
	VEC(struct dwt_position) lines;
	bool is_complete;
};

static bool add_line(struct line_search *search, const char *function, const char *file,
		     uint32_t line)
{
	return !file ||
	       VEC_PUSH(&search->lines,
			(struct dwt_position){ .function = function, .file = file, .line = line });
}

static enum dwt_status search_step(struct line_search *search, const struct function_flow *flow,
				   const struct flow_step *step)
{
	const struct dwt_access place = { .function = step->function,
					  .file = step->file,
					  .line = step->line,
					  .inlined_at = step->inlined_at };

	for (size_t i = 0; i < (size_t)step->access_count + step->argument_count; i++) {
		const struct flow_access *access = &flow->accesses[step->first_access + i];
		struct cited_place site;

		if (!dwi_may_access(access, search->type))
			continue;
		site = dwi_cite(&place).site;
		if (!add_line(search, site.function, site.file, site.line))
			return DWT_NO_MEMORY;
	}
	return DWT_OK;
}

static enum dwt_status search_function(void *data, const char *name, uint64_t link_pc)
{
	struct line_search *search = data;
	struct site site;

	(void)name;
	TRY(dwi_module_find_site(search->module, link_pc, &site));
	if (!site.step || dwi_map_get(&search->searched, site.flow->function->entry))
		return DWT_OK;
	if (!dwi_map_put(&search->searched, site.flow->function->entry, search))
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < site.flow->step_count; i++)
		TRY(search_step(search, site.flow, &site.flow->steps[i]));
	return DWT_OK;
}

static enum dwt_status count_function(void *data, const char *name, uint64_t link_entry)
{
	struct line_search *search = data;

	(void)name;
	(void)link_entry;
	return ++search->function_count > MOST_FUNCTIONS_SEARCHED ? DWT_LIMIT_EXCEEDED : DWT_OK;
}

static enum dwt_status search_module(struct line_search *search, const struct group *group,
				     const struct sampled_module *module)
{
	enum dwt_status status =
		dwt_module_walk_functions(module->module, NULL, count_function, search);

	search->module = module->module;
	dwi_map_free(&search->searched);
	if (status == DWT_OK)
		status = dwt_module_walk_functions(module->module, NULL, search_function, search);
	if (status == DWT_OK || status == DWT_NO_MEMORY)
		return status;
	search->is_complete = false;
	for (size_t i = 0; i < group->cell_count; i++)
		if (group->cells[i]->key.module == module->path &&
		    group->cells[i]->key.build_id == module->build_id)
			TRY(search_function(search, NULL, group->cells[i]->key.link_pc));
	return DWT_OK;
}

static enum dwt_status search_group(struct line_search *search, const struct plan *plan,
				    struct map *modules)
{
	for (size_t i = 0; i < plan->group->cell_count; i++) {
		const struct cell *cell = plan->group->cells[i];
		const struct dwt_allocation *allocation = cell->key.allocation;
		struct sampled_module module = dwi_module_of_cell(plan->options.context, cell);

		if (allocation &&
		    !add_line(search, allocation->function, allocation->file, allocation->line))
			return DWT_NO_MEMORY;
		if (!module.module || dwi_map_get(modules, (uintptr_t)module.module) ||
		    dwi_path_is_foreign(module.path))
			continue;
		if (!dwi_map_put(modules, (uintptr_t)module.module, module.module))
			return DWT_NO_MEMORY;
		TRY(search_module(search, plan->group, &module));
	}
	return DWT_OK;
}

static int by_file_and_line(const void *left, const void *right)
{
	const struct dwt_position *a = left, *b = right;

	ORDER_BY(dwi_compare_names(a->file, b->file));
	ORDER_BY(COMPARE(a->line, b->line));
	return dwi_compare_names(a->function, b->function);
}

static enum dwt_status keep_lines(struct line_search *search, struct arena *results,
				  struct dwt_prediction *prediction)
{
	const struct dwt_position **kept =
		dwi_arena_alloc(results, search->lines.count, sizeof(*kept));
	const struct dwt_position *last = NULL;

	if (!kept)
		return DWT_NO_MEMORY;
	VEC_SORT(&search->lines, by_file_and_line);
	VEC_FOR_EACH(line, &search->lines) {
		if (!line->line || (last && last->line == line->line && last->file == line->file))
			continue;
		last = dwi_arena_copy(results, line, sizeof(*line));
		if (!last)
			return DWT_NO_MEMORY;
		kept[prediction->source_line_count++] = last;
	}
	prediction->source_lines = kept;
	prediction->has_all_functions = search->is_complete;
	return DWT_OK;
}

enum dwt_status dwi_find_source_lines(const struct plan *plan, struct arena *results,
				      struct dwt_prediction *prediction)
{
	struct line_search search = { .type = plan->arrangement.type, .is_complete = true };
	struct map modules = { 0 };
	enum dwt_status status = search_group(&search, plan, &modules);

	if (status == DWT_OK)
		status = keep_lines(&search, results, prediction);
	dwi_map_free(&modules);
	dwi_map_free(&search.searched);
	VEC_FREE(&search.lines);
	return status;
}
