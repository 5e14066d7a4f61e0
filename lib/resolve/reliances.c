#include "resolve/reliances.h"

#include "debuginfo/index/index.h"
#include "resolve/module_state.h"

enum {
	MAX_SEARCHED_BYTES = 4 << 20, /* of code, in a module or else in a unit */
	WHOLE_MODULE = 0,	      /* the key that is no unit's */
};

struct reliance_search {
	struct code_sources sources;
	struct reliances *found;
};

static void free_reliances(struct reliances *found)
{
	VEC_FREE(&found->items);
	dwi_map_free(&found->types);
	dwi_map_free(&found->getters);
	free(found);
}

void dwi_module_free_reliances(struct dwt_module *module)
{
	struct reliances *found;

	for (size_t cursor = 0; (found = dwi_map_next(&module->reliances, &cursor));)
		free_reliances(found);
	dwi_map_free(&module->reliances);
}

static enum dwt_status search_function(void *data, const struct function *function)
{
	struct reliance_search *search = data;

	if (!function->is_described || function->is_folded)
		return DWT_OK;
	return dwi_flow_find_reliances(&search->sources, function, search->found) == DWT_NO_MEMORY
		       ? DWT_NO_MEMORY
		       : DWT_OK;
}

static enum dwt_status search_code(struct dwt_module *module, const struct function *near,
				   const struct reliances **found)
{
	struct reliance_search search = { dwi_module_sources(module),
					  calloc(1, sizeof(*search.found)) };
	bool is_small = dwi_has_less_code_than(module->debuginfo, MAX_SEARCHED_BYTES);
	enum dwt_status status;

	if (!search.found)
		return DWT_NO_MEMORY;
	search.found->is_of_module = is_small;
	status = is_small ? dwi_walk_functions(module->debuginfo, NULL, search_function, &search)
			  : dwi_walk_unit(module->debuginfo, near, MAX_SEARCHED_BYTES,
					  search_function, &search);
	if (status == DWT_OK &&
	    !dwi_map_put(&module->reliances, is_small ? WHOLE_MODULE : (uintptr_t)near->unit,
			 search.found))
		status = DWT_NO_MEMORY;
	if (status == DWT_OK)
		*found = search.found;
	else
		free_reliances(search.found);
	return status;
}

enum dwt_status dwi_module_find_reliances(struct dwt_module *module, uint64_t link_pc,
					  const struct reliances **found)
{
	const struct function *near;
	enum dwt_status status;

	*found = dwi_map_get(&module->reliances, WHOLE_MODULE);
	/* An index has answers, and nothing to analyse. */
	if (*found || !module->arch || dwi_debuginfo_index(module->debuginfo))
		return DWT_OK;
	status = dwi_find_function(module->debuginfo, link_pc, &near);
	if (status == DWT_OK && near->is_described)
		*found = dwi_map_get(&module->reliances, (uintptr_t)near->unit);
	if (status == DWT_OK && near->is_described && !*found)
		status = search_code(module, near, found);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}
