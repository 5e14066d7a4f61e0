/* Functions and variables by the name of their symbol. */
#include "lang/names.h"
#include "debuginfo/dwarf/units.h"

struct symbol_pass {
	struct dwarf_info *info;
	struct map *names;
	bool wants_declarations;
	bool has_plain_symbols;
};

const char *dwi_symbol_of(Dwarf_Die *die)
{
	const char *name = dwt_die_get_linkage_name(die);

	return name ? name : dwarf_diename(die);
}

static bool is_declaration(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_declaration);
}

static bool has_linkage_name(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_linkage_name) ||
	       dwarf_hasattr(die, DW_AT_MIPS_linkage_name);
}

static bool is_builtin(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	return name && dwi_name_is_builtin(name);
}

bool dwi_is_addressless_definition(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram && !is_declaration(die) &&
	       !dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges);
}

bool dwi_is_discarded(struct dwarf_info *info, Dwarf_Die *function)
{
	Dwarf_Addr low;

	return dwarf_hasattr(function, DW_AT_low_pc) && dwarf_lowpc(function, &low) == 0 &&
	       !dwi_is_live_code(info->image, low, low + 1);
}

/*
 * An instance of an inline function is left out, since it may be a clone such as parse.isra.0,
 * with other parameters. But among definitions one that lost its address is the trace of folding.
 */
static bool is_wanted(const struct symbol_pass *search, Dwarf_Die *die)
{
	if (is_declaration(die))
		return search->wants_declarations;
	if (!dwarf_hasattr(die, DW_AT_abstract_origin) || has_linkage_name(die))
		return true;
	return !search->wants_declarations && dwi_is_discarded(search->info, die);
}

static bool replaces(const struct symbol_pass *search, Dwarf_Die *die, Dwarf_Die *known)
{
	if (is_builtin(known) || (is_declaration(known) && !is_declaration(die)))
		return true;
	if (!search->wants_declarations && dwarf_hasattr(known, DW_AT_inline) &&
	    dwi_is_discarded(search->info, die))
		return true;
	return !dwarf_hasattr_integrate(known, DW_AT_external) &&
	       dwarf_hasattr_integrate(die, DW_AT_external);
}

static enum dwt_status add_name(struct symbol_pass *search, Dwarf_Die *die)
{
	Dwarf_Die *known;
	const char *name;
	uint64_t key;

	if (!is_wanted(search, die))
		return DWT_OK;
	name = dwi_symbol_of(die);
	if (!name)
		return DWT_OK;
	key = dwi_hash_name(name);
	known = dwi_map_get(search->names, key);
	if (known) {
		if (replaces(search, die, known))
			*known = *die;
		return DWT_OK;
	}
	known = dwi_arena_alloc(&search->info->common.arena, 1, sizeof(*known));
	if (!known || !dwi_map_put(search->names, key, known))
		return DWT_NO_MEMORY;
	*known = *die;
	return DWT_OK;
}

static bool is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static enum dwt_status visit_member(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	if (!is_class(dwarf_tag(die)))
		return has_linkage_name(die) ? add_name(data, die) : DWT_OK;
	*next = DWT_SEARCH_BOTH;
	return DWT_OK;
}

/* Outside C, a plain name is a symbol's only for what is external, as with extern "C". */
static bool has_symbol(const struct symbol_pass *search, Dwarf_Die *die)
{
	return search->has_plain_symbols || dwarf_hasattr(die, DW_AT_external) ||
	       dwarf_hasattr(die, DW_AT_abstract_origin) || dwt_die_get_linkage_name(die);
}

static enum dwt_status visit_die(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	struct symbol_pass *search = data;
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_subprogram || tag == DW_TAG_variable)
		return has_symbol(search, die) ? add_name(search, die) : DWT_OK;
	if (tag == DW_TAG_namespace || tag == DW_TAG_module)
		*next = DWT_SEARCH_BOTH;
	if (is_class(tag) && !search->has_plain_symbols && search->wants_declarations)
		return dwi_die_walk_tree(die, IMPORTS_SKIPPED, visit_member, search);
	return DWT_OK;
}

static enum dwt_status add_names(struct dwarf_info *info, struct unit *unit,
				 bool wants_declarations, struct map *names)
{
	struct symbol_pass search = { info, names, wants_declarations, false };
	enum die_imports imports = wants_declarations ? IMPORTS_EXPANDED : IMPORTS_SKIPPED;

	TRY(dwi_open_unit(info, unit));
	if (unit->is_missing)
		return DWT_OK;
	search.has_plain_symbols = !dwi_dwarf_language(info, &unit->die)->has_classes;
	return dwi_tolerate(info, dwi_die_walk_tree(&unit->die, imports, visit_die, &search));
}

static enum dwt_status visit_block(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
		*next = DWT_SEARCH_BOTH;
	return tag == DW_TAG_variable && is_declaration(die) ? add_name(data, die) : DWT_OK;
}

enum dwt_status dwi_add_block_names(struct dwarf_info *info, struct unit *unit)
{
	struct symbol_pass search = { info, &unit->names, true, false };

	if (unit->has_block_names || !unit->die.cu)
		return DWT_OK;
	TRY(dwi_tolerate(info,
			 dwi_die_walk_tree(&unit->die, IMPORTS_SKIPPED, visit_block, &search)));
	unit->has_block_names = true;
	return DWT_OK;
}

static enum dwt_status look_up(const struct map *names, const char *symbol, Dwarf_Die *die)
{
	Dwarf_Die *found = dwi_map_get(names, dwi_hash_name(symbol));
	const char *name = found ? dwi_symbol_of(found) : NULL;

	if (!name || strcmp(name, symbol) != 0 || is_builtin(found))
		return DWT_NOT_FOUND;
	*die = *found;
	return DWT_OK;
}

static enum dwt_status find_in_unit_alone(struct dwarf_info *info, struct unit *unit,
					  const char *symbol, Dwarf_Die *die)
{
	if (!unit->has_names)
		TRY(add_names(info, unit, true, &unit->names));
	unit->has_names = true;
	return look_up(&unit->names, symbol, die);
}

enum dwt_status dwi_find_in_unit(struct dwarf_info *info, struct unit *unit, const char *symbol,
				 Dwarf_Die *die)
{
	enum dwt_status status = find_in_unit_alone(info, unit, symbol, die);

	for (size_t i = 0; status == DWT_NOT_FOUND && i < unit->sources.count; i++) {
		struct unit *source;

		TRY(dwi_unit_of(info, &unit->sources.items[i], &source));
		status = find_in_unit_alone(info, source, symbol, die);
		/* What is static there has nothing to do with this unit's symbol. */
		if (status == DWT_OK && !dwarf_hasattr_integrate(die, DW_AT_external))
			status = DWT_NOT_FOUND;
	}
	return status;
}

enum dwt_status dwi_find_definition(struct dwarf_info *info, const char *symbol, Dwarf_Die *die)
{
	struct unit_index *index;

	TRY(dwi_index_units(info));
	index = info->units;
	for (size_t i = 0; !index->has_definitions && i < index->all.count; i++)
		TRY(add_names(info, index->all.items[i], false, &index->definitions));
	index->has_definitions = true;
	return look_up(&index->definitions, symbol, die);
}

static enum dwt_status find_defined_function(struct dwarf_info *info,
					     const struct symbol_entry *symbol, Dwarf_Die *die)
{
	const struct function *function;
	const char *name;

	if (symbol->is_indirect)
		return DWT_NOT_FOUND;
	TRY(dwi_find_function(&info->common, symbol->span.low, &function));
	if (!function->is_described || function->entry != symbol->span.low)
		return DWT_NOT_FOUND;
	*die = die_of(&function->description);
	name = dwi_symbol_of(die);
	if (function->is_folded && (!name || strcmp(name, symbol->name) != 0))
		return dwi_find_definition(info, symbol->name, die);
	return DWT_OK;
}

static enum dwt_status find_defined(struct dwarf_info *info, const struct debug_entry *near,
				    const char *name, Dwarf_Die *die)
{
	const struct symbol_entry *symbol;
	struct global global;

	TRY(dwi_find_referenced_symbol(info->image, name, &symbol));
	if (symbol->is_function)
		return find_defined_function(info, symbol, die);
	TRY(dwi_find_global(&info->common, near, dwi_space_of(info->image, symbol),
			    symbol->span.low, &global));
	if (!global.is_described || global.address != symbol->span.low)
		return DWT_NOT_FOUND;
	*die = die_of(&global.description);
	return DWT_OK;
}

enum dwt_status dwi_dwarf_find_declaration(struct debuginfo *debuginfo,
					   const struct debug_entry *near, const char *symbol,
					   struct debug_entry *entry)
{
	struct dwarf_info *info = (struct dwarf_info *)debuginfo;
	enum dwt_status status = DWT_NOT_FOUND;
	struct unit *unit;
	Dwarf_Die die;

	if (near) {
		TRY(dwi_unit_of(info, DIE(near), &unit));
		status = dwi_find_in_unit(info, unit, symbol, &die);
	}
	TRY(status == DWT_NOT_FOUND ? find_defined(info, near, symbol, &die) : status);
	*entry = entry_of(info, &die);
	return DWT_OK;
}
