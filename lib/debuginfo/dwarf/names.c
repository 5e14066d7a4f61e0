/* Functions and variables by the name of their symbol. */
#include "lang/names.h"
#include "debuginfo/dwarf/units.h"

struct name_query {
	struct dwarf_info *info;
	struct unit *unit; /* NULL for the definitions of all */
	enum name_kind kind;
	const char *symbol;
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
static bool is_wanted(const struct name_query *query, Dwarf_Die *die)
{
	if (is_declaration(die) || !dwarf_hasattr(die, DW_AT_abstract_origin) ||
	    has_linkage_name(die))
		return true;
	return !query->unit && dwi_is_discarded(query->info, die);
}

static bool replaces(const struct name_query *query, Dwarf_Die *die, Dwarf_Die *known)
{
	if (is_builtin(known) || (is_declaration(known) && !is_declaration(die)))
		return true;
	if (!query->unit && dwarf_hasattr(known, DW_AT_inline) &&
	    dwi_is_discarded(query->info, die))
		return true;
	return !dwarf_hasattr_integrate(known, DW_AT_external) &&
	       dwarf_hasattr_integrate(die, DW_AT_external);
}

static enum dwt_status look_up(const struct name_query *query, Dwarf_Die *die)
{
	struct dwarf_info *info = query->info;
	struct name_table *table =
		&(query->unit ? query->unit->names : info->units->definitions)[query->kind];
	const struct named_die *entry = NULL;
	Dwarf_Die best = { 0 }, next;

	TRY(dwi_fill_name_table(info, query->unit, query->kind, table));
	while ((entry = dwi_next_named(table, query->symbol, entry))) {
		const char *name = dwarf_die_addr_die(info->dwarf, entry->address, &next)
					   ? dwi_symbol_of(&next)
					   : NULL;

		if (name && strcmp(name, query->symbol) == 0 && is_wanted(query, &next) &&
		    (!best.addr || replaces(query, &next, &best)))
			best = next;
	}
	if (!best.addr || is_builtin(&best))
		return DWT_NOT_FOUND;
	*die = best;
	return DWT_OK;
}

enum dwt_status dwi_find_in_unit(struct dwarf_info *info, struct unit *unit, enum name_kind kind,
				 const char *symbol, Dwarf_Die *die)
{
	struct name_query query = { info, unit, kind, symbol };
	enum dwt_status status = look_up(&query, die);

	for (size_t i = 0; status == DWT_NOT_FOUND && i < unit->sources.count; i++) {
		TRY(dwi_unit_of(info, &unit->sources.items[i], &query.unit));
		status = look_up(&query, die);
		/* What is static there has nothing to do with this unit's symbol. */
		if (status == DWT_OK && !dwarf_hasattr_integrate(die, DW_AT_external))
			status = DWT_NOT_FOUND;
	}
	return status;
}

enum dwt_status dwi_find_definition(struct dwarf_info *info, enum name_kind kind,
				    const char *symbol, Dwarf_Die *die)
{
	TRY(dwi_index_units(info));
	return look_up(&(struct name_query){ info, NULL, kind, symbol }, die);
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
		return dwi_find_definition(info, NAMES_OF_FUNCTIONS, symbol->name, die);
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
		status = dwi_find_in_unit(info, unit, NAMES_OF_FUNCTIONS, symbol, &die);
		if (status == DWT_NOT_FOUND)
			status = dwi_find_in_unit(info, unit, NAMES_OF_VARIABLES, symbol, &die);
	}
	TRY(status == DWT_NOT_FOUND ? find_defined(info, near, symbol, &die) : status);
	*entry = entry_of(info, &die);
	return DWT_OK;
}
