/* Functions, inlined instances and blocks. */
#include <string.h>

#include "base/vec.h"
#include "die/internal.h"
#include "die/parts.h"

bool dwt_die_is_func_def(Dwarf_Die *die)
{
	if (dwarf_tag(die) != DW_TAG_subprogram || dwi_die_has_flag(die, DW_AT_declaration))
		return false;
	/* Under link-time optimisation, gcc's abstract definitions lack DW_AT_inline. */
	return !dwi_die_has_addresses(die) || dwt_die_is_func_instance(die);
}

bool dwt_die_is_func_instance(Dwarf_Die *die)
{
	uint64_t entry;

	return dwi_tag_is_function(dwarf_tag(die)) && dwt_die_entrypc(die, &entry) == DWT_OK;
}

static bool is_namespace(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module;
}

bool dwi_die_is_bare_block(Dwarf_Die *die)
{
	return dwi_tag_is_block(dwarf_tag(die)) && !dwi_die_has_addresses(die);
}

struct scope_search {
	uint64_t pc;
	enum dwt_status (*test_range)(void *search, uint64_t low, uint64_t high);
	Dwarf_Die found;
};

static enum dwt_status stop_if_inside(void *data, uint64_t low, uint64_t high)
{
	struct scope_search *search = data;

	return low <= search->pc && search->pc < high ? DWT_STOP : DWT_OK;
}

static enum dwt_status stop_if_at_end(void *data, uint64_t low, uint64_t high)
{
	struct scope_search *search = data;

	(void)low;
	return search->pc == high ? DWT_STOP : DWT_OK;
}

static enum dwt_status test_scope(struct scope_search *search, Dwarf_Die *die)
{
	search->found = *die;
	return dwt_die_walk_ranges(die, search->test_range, search);
}

static enum dwt_status seek_function(void *data, Dwarf_Die *die, int tag)
{
	return tag == DW_TAG_subprogram ? test_scope(data, die) : DWT_OK;
}

static enum dwt_status find_function(Dwarf_Die *unit, struct scope_search search,
				     Dwarf_Die *function)
{
	enum dwt_status status =
		dwi_die_walk_definitions(unit, OUTER_SCOPES, seek_function, &search);

	/* Lambdas, local classes' methods and nested functions are few, and lie anywhere. */
	if (status == DWT_OK)
		status = dwi_die_walk_definitions(unit, ALL_SCOPES, seek_function, &search);
	TRY(dwi_found_if_stopped(status));
	*function = search.found;
	return DWT_OK;
}

enum dwt_status dwt_die_find_realfunc(Dwarf_Die *unit, uint64_t link_pc, Dwarf_Die *function)
{
	return find_function(unit,
			     (struct scope_search){ .pc = link_pc, .test_range = stop_if_inside },
			     function);
}

enum dwt_status dwt_die_find_tailfunc(Dwarf_Die *unit, uint64_t link_pc, Dwarf_Die *function)
{
	return find_function(unit,
			     (struct scope_search){ .pc = link_pc, .test_range = stop_if_at_end },
			     function);
}

static enum dwt_status seek_inner_scope(void *data, Dwarf_Die *die, enum scope_part part)
{
	return part == PART_INLINED || part == PART_BLOCK ? test_scope(data, die) : DWT_OK;
}

enum dwt_status dwi_die_walk_scopes_at(Dwarf_Die *root, uint64_t pc,
				       enum dwt_status (*visit)(void *data, Dwarf_Die *scope),
				       void *data)
{
	struct scope_search search = { .pc = pc, .test_range = stop_if_inside };
	Dwarf_Die scope = *root;

	if (!dwi_tag_is_function(dwarf_tag(root)) && !dwi_tag_is_block(dwarf_tag(root))) {
		enum dwt_status status = dwt_die_find_realfunc(root, pc, &scope);

		if (status != DWT_OK)
			return dwi_optional(status);
		search.found = scope;
		TRY(visit(data, &search.found));
	}
	for (unsigned depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		enum dwt_status status = dwi_die_walk_scope(&scope, seek_inner_scope, &search);

		if (status != DWT_STOP)
			return status;
		scope = search.found;
		TRY(visit(data, &search.found));
	}
	return DWT_LIMIT_EXCEEDED;
}

struct inline_search {
	bool wants_outermost;
	Dwarf_Die found;
};

static enum dwt_status keep_if_inlined(void *data, Dwarf_Die *scope)
{
	struct inline_search *search = data;

	if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
		return DWT_OK;
	search->found = *scope;
	return search->wants_outermost ? DWT_STOP : DWT_OK;
}

static enum dwt_status find_inlined(Dwarf_Die *scope, uint64_t pc, bool wants_outermost,
				    Dwarf_Die *instance)
{
	struct inline_search search = { .wants_outermost = wants_outermost };
	enum dwt_status status = dwi_die_walk_scopes_at(scope, pc, keep_if_inlined, &search);

	if (status != DWT_OK && status != DWT_STOP)
		return status;
	if (!search.found.addr)
		return DWT_NOT_FOUND;
	*instance = search.found;
	return DWT_OK;
}

enum dwt_status dwt_die_find_top_inlinefunc(Dwarf_Die *scope, uint64_t link_pc, Dwarf_Die *instance)
{
	return find_inlined(scope, link_pc, true, instance);
}

enum dwt_status dwt_die_find_inlinefunc(Dwarf_Die *scope, uint64_t link_pc, Dwarf_Die *instance)
{
	return find_inlined(scope, link_pc, false, instance);
}

struct function_walk {
	enum dwt_status (*visit)(void *data, Dwarf_Die *function);
	void *data;
	void *wanted; /* the address of the DIE whose instances are visited */
	bool has_visited;
};

static enum dwt_status visit_if_function(void *data, Dwarf_Die *scope)
{
	struct function_walk *walk = data;

	if (!dwi_tag_is_function(dwarf_tag(scope)))
		return DWT_OK;
	walk->has_visited = true;
	return walk->visit(walk->data, scope);
}

enum dwt_status dwt_cu_walk_functions_at(Dwarf_Die *unit, uint64_t link_pc,
					 enum dwt_status (*visit)(void *data, Dwarf_Die *function),
					 void *data)
{
	struct function_walk walk = { .visit = visit, .data = data };

	TRY(dwi_die_walk_scopes_at(unit, link_pc, visit_if_function, &walk));
	return walk.has_visited ? DWT_OK : DWT_NOT_FOUND;
}

struct scope_list {
	VEC(Dwarf_Die) scopes;
};

static enum dwt_status list_scope(void *data, Dwarf_Die *scope)
{
	struct scope_list *list = data;

	return VEC_PUSH(&list->scopes, *scope) ? DWT_OK : DWT_NO_MEMORY;
}

enum dwt_status dwt_die_get_scopes(Dwarf_Die *root, uint64_t link_pc, Dwarf_Die **scopes,
				   size_t *count)
{
	struct scope_list list = { 0 };
	enum dwt_status status = dwi_die_walk_scopes_at(root, link_pc, list_scope, &list);

	if (status != DWT_OK || list.scopes.count == 0) {
		VEC_FREE(&list.scopes);
		return status == DWT_OK ? DWT_NOT_FOUND : status;
	}
	*scopes = list.scopes.items;
	*count = list.scopes.count;
	return DWT_OK;
}

static enum dwt_status visit_if_instance(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	struct function_walk *walk = data;
	Dwarf_Die origin = *die;

	*next = DWT_SEARCH_BOTH;
	if (!dwt_die_is_func_instance(die))
		return DWT_OK;
	for (unsigned links = 0; origin.addr != walk->wanted; links++) {
		enum dwt_status status = dwi_die_get_origin(&origin, &origin);

		if (status != DWT_OK)
			return dwi_optional(status);
		if (links > DIE_MAX_LINKS)
			return DWT_MALFORMED;
	}
	return visit_if_function(walk, die);
}

static enum dwt_status walk_instances_in(void *data, Dwarf_Die *unit)
{
	return dwi_die_walk_tree(unit, IMPORTS_SKIPPED, visit_if_instance, data);
}

enum dwt_status dwt_die_walk_instances(Dwarf *dwarf, Dwarf_Die *function,
				       enum dwt_status (*visit)(void *data, Dwarf_Die *instance),
				       void *data)
{
	struct function_walk walk = { .visit = visit, .data = data };
	Dwarf_Die unit, abstract = *function;

	for (unsigned links = 0; dwarf_hasattr(&abstract, DW_AT_abstract_origin); links++)
		TRY(links < DIE_MAX_LINKS ? dwi_die_get_origin(&abstract, &abstract)
					  : DWT_MALFORMED);
	walk.wanted = abstract.addr;

	if (dwarf)
		TRY(dwt_cu_walk(dwarf, walk_instances_in, &walk));
	else if (dwarf_diecu(function, &unit, NULL, NULL))
		TRY(walk_instances_in(&walk, &unit));
	return walk.has_visited ? DWT_OK : DWT_NOT_FOUND;
}

static enum dwt_die_search judge_function_name(void *data, Dwarf_Die *die)
{
	const char *const *name = data, *mangled;
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_subprogram)
		return is_namespace(tag) ? DWT_SEARCH_BOTH : DWT_SEARCH_SIBLINGS;
	mangled = dwt_die_get_linkage_name(die);
	if (dwt_die_compare_name(die, *name) || (mangled && strcmp(mangled, *name) == 0))
		return DWT_SEARCH_FOUND;
	return DWT_SEARCH_SIBLINGS;
}

enum dwt_status dwt_die_find_func_rettype(Dwarf_Die *unit, const char *name, Dwarf_Die *type)
{
	Dwarf_Die function;

	TRY(dwt_die_find_child(unit, judge_function_name, &name, &function));
	return dwt_die_get_real_type(&function, type);
}

static enum dwt_die_search judge_location_form(void *data, Dwarf_Die *die)
{
	Dwarf_Attribute location;

	(void)data;
	if (dwi_tag_is_variable(dwarf_tag(die)) && dwarf_attr(die, DW_AT_location, &location) &&
	    dwi_attribute_is_list(&location))
		return DWT_SEARCH_FOUND;
	return DWT_SEARCH_BOTH;
}

enum dwt_status dwt_die_is_optimized_target(Dwarf_Die *root, bool *is_optimized)
{
	Dwarf_Die variable;
	enum dwt_status status = dwt_die_find_child(root, judge_location_form, NULL, &variable);

	TRY(dwi_optional(status));
	*is_optimized = status == DWT_OK;
	return DWT_OK;
}
