#include "resolve/reliances.h"

#include "resolve/module_state.h"
#include "resolve/stored.h"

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

/* Without `near`, of the whole module. */
static enum dwt_status gather(struct dwt_module *module, const struct function *near,
			      struct reliances *found)
{
	struct reliance_search search = { dwi_module_sources(module), found };
	struct index_tables *index = dwi_debuginfo_index(module->debuginfo);
	enum dwt_status status;

	found->is_of_module = !near;
	if (near)
		return dwi_walk_unit(module->debuginfo, near, MAX_SEARCHED_BYTES, search_function,
				     &search);
	if (!index)
		return dwi_walk_functions(module->debuginfo, NULL, search_function, &search);
	status = dwi_code_reliances(index, found);
	return status == DWT_NOT_FOUND ? status : dwi_check_stored(module->debuginfo, status);
}

static enum dwt_status find_once(struct dwt_module *module, const struct function *near,
				 const struct reliances **found)
{
	uint64_t key = near ? (uintptr_t)near->unit : WHOLE_MODULE;
	struct reliances *made;
	enum dwt_status status;

	*found = dwi_map_get(&module->reliances, key);
	if (*found)
		return DWT_OK;
	made = calloc(1, sizeof(*made));
	if (!made)
		return DWT_NO_MEMORY;
	status = gather(module, near, made);
	if (status == DWT_OK && !dwi_map_put(&module->reliances, key, made))
		status = DWT_NO_MEMORY;
	if (status == DWT_OK)
		*found = made;
	else
		free_reliances(made);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

static bool is_small(const struct dwt_module *module)
{
	return dwi_has_less_code_than(module->debuginfo, MAX_SEARCHED_BYTES);
}

enum dwt_status dwi_module_find_reliances(struct dwt_module *module, uint64_t link_pc,
					  const struct reliances **found)
{
	const struct function *near;
	enum dwt_status status;

	*found = dwi_map_get(&module->reliances, WHOLE_MODULE);
	if (*found || !module->arch)
		return DWT_OK;
	if (dwi_debuginfo_index(module->debuginfo))
		return find_once(module, NULL, found);
	status = dwi_find_function(module->debuginfo, link_pc, &near);
	if (status != DWT_OK || !near->is_described)
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	return find_once(module, is_small(module) ? NULL : near, found);
}

enum dwt_status dwi_store_reliances(struct dwt_module *module, struct index_tables *index)
{
	const struct reliances *found = NULL;

	if (is_small(module))
		TRY(find_once(module, NULL, &found));
	return found ? dwi_code_reliances(index, (struct reliances *)found) : DWT_OK;
}
