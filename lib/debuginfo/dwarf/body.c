/* The inside of a function: its scopes, its variables and its call sites. */
#include "debuginfo/dwarf/info.h"
#include "die/parts.h"

enum {
	MAX_ORIGIN_LINKS = 8
};

struct debug_entry dwi_dwarf_origin(const struct debug_entry *function)
{
	Dwarf_Die die = die_of(function), next; /* libdw wipes its output when a link is broken */
	Dwarf_Attribute link;

	for (int i = 0; i < MAX_ORIGIN_LINKS; i++, die = next)
		if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
		    !dwarf_formref_die(&link, &next))
			break;
	return entry_of(info_of(function), &die);
}

const char *dwi_dwarf_function_name(const struct debug_entry *function)
{
	struct dwarf_info *info = info_of(function);
	struct debug_entry origin = dwi_dwarf_origin(function);
	const char *name = dwi_map_get(&info->function_names, (uintptr_t)origin.key);

	if (name)
		return name;
	name = dwi_dwarf_qualified_name(info, DIE(&origin));
	if (name && !dwi_map_put(&info->function_names, (uintptr_t)origin.key, (void *)name))
		types_of(info)->out_of_memory = true;
	return name;
}

struct body_walk {
	struct dwarf_info *info;
	struct function_body *body;
	uint32_t scope;
};

static enum dwt_status read_call_site(const struct body_walk *walk, Dwarf_Die *die)
{
	bool is_standard = dwarf_tag(die) == DW_TAG_call_site;
	Dwarf_Attribute address, origin;
	Dwarf_Die callee;
	Dwarf_Addr pc;

	if (!dwarf_attr(die, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &address) ||
	    !dwarf_attr(die, is_standard ? DW_AT_call_origin : DW_AT_abstract_origin, &origin) ||
	    dwarf_formaddr(&address, &pc) != 0 || !dwarf_formref_die(&origin, &callee))
		return DWT_OK;
	return VEC_PUSH(&walk->body->call_sites,
			(struct call_site){ pc, entry_of(walk->info, &callee) })
		       ? DWT_OK
		       : DWT_NO_MEMORY;
}

static enum dwt_status read_part(void *data, Dwarf_Die *die, enum scope_part part);

static enum dwt_status read_scope(const struct body_walk *outer, Dwarf_Die *die, bool is_function)
{
	struct function_body *body = outer->body;
	struct scope scope = { .entry = entry_of(outer->info, die), .parent = outer->scope };
	struct body_walk inner = *outer;

	if (body->scopes.count) {
		scope.depth = body->scopes.items[outer->scope].depth + 1;
		scope.function = body->scopes.items[outer->scope].function;
		scope.is_inlined_call = is_function;
	}
	if (is_function)
		scope.function = dwi_dwarf_function_name(&scope.entry);
	inner.scope = body->scopes.count;
	if (scope.depth > MAX_SCOPE_DEPTH)
		return DWT_LIMIT_EXCEEDED;
	if (!VEC_PUSH(&body->scopes, scope))
		return DWT_NO_MEMORY;
	TRY(dwi_die_walk_scope(die, read_part, &inner));
	body->scopes.items[inner.scope].end = body->scopes.count;
	return DWT_OK;
}

static enum dwt_status read_part(void *data, Dwarf_Die *die, enum scope_part part)
{
	const struct body_walk *walk = data;

	if (part == PART_CALL_SITE)
		return read_call_site(walk, die);
	if (part != PART_VARIABLE)
		return read_scope(walk, die, part == PART_INLINED);
	return VEC_PUSH(&walk->body->variables,
			(struct local_variable){ entry_of(walk->info, die), walk->scope })
		       ? DWT_OK
		       : DWT_NO_MEMORY;
}

enum dwt_status dwi_dwarf_read_body(const struct debug_entry *function, struct function_body *body)
{
	TRY(read_scope(&(struct body_walk){ info_of(function), body, 0 }, DIE(function), true));
	VEC_SORT(&body->call_sites, dwi_compare_keys);
	return DWT_OK;
}
