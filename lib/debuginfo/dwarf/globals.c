/* From a data address to its variable, by the cheapest way that can know. */
#include "debuginfo/dwarf/units.h"
#include "lang/names.h"

struct global_search {
	struct dwarf_info *info;
	enum data_space space; /* of DWARF, which has per-CPU variables among the static ones */
	uint64_t address;
	const struct symbol_table *symbols;
	const struct symbol_entry *symbol; /* the best that covers address, or NULL */
	struct global *global;
};

/* 0 if unknown, as for an array without bounds. */
static uint64_t size_of(Dwarf_Die *variable)
{
	Dwarf_Die type;
	uint64_t size;

	if (dwt_die_get_type(variable, &type) != DWT_OK ||
	    dwt_die_get_type_size(&type, &size) != DWT_OK)
		return 0;
	return size;
}

/* Whether the DIE is of a symbol at its address, which compilers may have given a suffix. */
static bool has_own_symbol(const struct global_search *query, const struct fixed_variable *variable)
{
	Dwarf_Die die = variable->die;
	const char *name = dwi_symbol_of(&die);

	SPANS_FOR_EACH(symbol, &query->symbols->entries, variable->span.low)
		if (name && symbol->span.low == variable->span.low && strstr(symbol->name, name))
			return true;
	return false;
}

static bool try_variable(const struct global_search *query, const struct fixed_variable *variable)
{
	const struct symbol_entry *symbol = query->symbol;
	Dwarf_Die die = variable->die;
	uint64_t size = size_of(&die);

	/* Linkers leave a discarded variable at 0, which is a live offset in these spaces. */
	if (!variable->span.low && query->info->image->symbols->is_complete &&
	    !has_own_symbol(query, variable))
		return false;
	if (symbol && symbol->span.low != variable->span.low)
		symbol = dwi_best_symbol(query->symbols, variable->span.low);
	if (symbol && symbol->span.low != variable->span.low)
		symbol = NULL;
	/* Only the symbol knows the length of a flexible array that was initialised. */
	if (size || has_own_symbol(query, variable))
		size = MAX(size, dwi_symbol_size(symbol));
	if (query->address - variable->span.low >=
	    (variable->piece_size ? variable->piece_size : size))
		return false;
	*query->global = (struct global){
		.address = variable->span.low - variable->piece_offset,
		.size = size,
		.symbol = symbol ? symbol->name : NULL,
		.is_described = true,
		.description = entry_of(query->info, &die),
	};
	return true;
}

static enum dwt_status find_in_table(const struct global_search *query,
				     const struct variable_table *table)
{
	const struct fixed_variable *entries = table->entries.items;
	size_t end =
		dwi_count_at_most(entries, table->entries.count, sizeof(*entries), query->address);
	size_t start = end;

	while (start && entries[start - 1].span.low == entries[end - 1].span.low)
		start--;
	for (size_t i = start; i < end; i++)
		if (try_variable(query, &entries[i]))
			return DWT_OK;
	return DWT_NOT_FOUND;
}

static enum dwt_status find_defined_in(const struct global_search *query, struct unit *unit,
				       enum search_depth depth)
{
	TRY(dwi_search_unit(query->info, unit, depth));
	return find_in_table(query, &unit->variables[query->space]);
}

/* The DIE is a declaration, or a definition without a location, that has the symbol's name. */
static bool try_named(const struct global_search *query, const struct symbol_entry *symbol,
		      Dwarf_Die *die)
{
	uint64_t size;

	if (dwarf_tag(die) == DW_TAG_subprogram || !dwarf_hasattr_integrate(die, DW_AT_type))
		return false;
	size = MAX(size_of(die), dwi_symbol_size(symbol));
	if (!size)
		size = symbol->span.high - symbol->span.low;
	if (query->address - symbol->span.low >= size)
		return false;
	*query->global = (struct global){ symbol->span.low, size, symbol->name, true,
					  entry_of(query->info, die) };
	return true;
}

/* Any name for the address will do: the unit may know jiffies_64 only as jiffies. */
static enum dwt_status find_declared_in(const struct global_search *query, struct unit *unit,
					enum name_kind kind)
{
	const struct symbol_entry *best = NULL;

	SPANS_FOR_EACH(symbol, &query->symbols->entries, query->address) {
		enum dwt_status status;
		Dwarf_Die die;

		/* A mere label, such as __bss_start, says nothing of the variable that follows. */
		if ((!symbol->has_size && query->symbol->has_size && !symbol->is_typed) ||
		    (best && !dwi_is_better_symbol(symbol, best)))
			continue;
		status = dwi_find_in_unit(query->info, unit, kind, symbol->name, &die);
		if (status == DWT_NO_MEMORY)
			return status;
		if (status == DWT_OK && !dwarf_hasattr(&die, DW_AT_location) &&
		    try_named(query, symbol, &die))
			best = symbol;
	}
	return best ? DWT_OK : DWT_NOT_FOUND;
}

static enum dwt_status find_through(const struct global_search *query, struct unit *unit)
{
	enum dwt_status status = find_defined_in(query, unit, OUTER_SCOPES);

	if (status == DWT_NOT_FOUND)
		status = find_declared_in(query, unit, NAMES_OF_VARIABLES);
	if (status != DWT_NOT_FOUND)
		return status;
	/* A symbol table that has statics would have this one. */
	if (!query->symbol && query->info->image->symbols->has_static_data)
		return DWT_NOT_FOUND;
	status = find_defined_in(query, unit, ALL_SCOPES);
	if (status != DWT_NOT_FOUND || !query->symbol)
		return status;
	/* That search may have met more units that LTO made this one from. */
	status = find_declared_in(query, unit, NAMES_OF_VARIABLES);
	if (status != DWT_NOT_FOUND || query->symbol->is_local)
		return status;
	return find_declared_in(query, unit, NAMES_IN_BLOCKS);
}

static bool gather_variables(struct unit_index *index, struct unit *unit)
{
	for (size_t space = 0; space < ARRAY_SIZE(index->variables); space++)
		VEC_FOR_EACH(variable, &unit->variables[space].entries)
			if (!VEC_PUSH(&index->variables[space].entries, *variable))
				return false;
	return true;
}

static enum dwt_status index_all_variables(struct dwarf_info *info, enum search_depth depth)
{
	struct unit_index *index = info->units;

	if (index->variable_depth >= depth)
		return DWT_OK;
	index->variable_depth = UNSEARCHED;
	index->variables[SPACE_STATIC].entries.count = 0;
	index->variables[SPACE_THREAD].entries.count = 0;
	VEC_FOR_EACH(unit, &index->all) {
		TRY(dwi_search_unit(info, *unit, depth));
		if (!gather_variables(index, *unit))
			return FAIL_NO_MEMORY(info->image->env);
	}
	if (!SPANS_FINISH(&index->variables[SPACE_STATIC].entries) ||
	    !SPANS_FINISH(&index->variables[SPACE_THREAD].entries))
		return FAIL_NO_MEMORY(info->image->env);
	index->variable_depth = depth;
	return DWT_OK;
}

/* How far a pass over all units, which is slow, has to go to have a chance. */
static enum search_depth depth_worth_searching(const struct global_search *query, struct unit *unit)
{
	const struct symbol_entry *symbol = query->symbol;
	bool may_be_foreign = !unit || unit->sources.count;

	if (!symbol) {
		if (query->info->image->symbols->has_static_data)
			return UNSEARCHED;
		return may_be_foreign ? ALL_SCOPES : OUTER_SCOPES;
	}
	if (!symbol->is_defined || !symbol->is_typed || dwi_symbol_is_runtime_data(symbol->name))
		return UNSEARCHED;
	/* Elsewhere a local symbol may be a hidden one, but the kernel's are all static. */
	if (symbol->is_local && query->info->image->info.is_kernel && !may_be_foreign)
		return UNSEARCHED;
	if (unit && dwi_dwarf_language(query->info, &unit->die)->has_dotted_symbols)
		return OUTER_SCOPES;
	if (dwi_symbol_is_function_static(symbol->name))
		return may_be_foreign ? ALL_SCOPES : UNSEARCHED;
	return OUTER_SCOPES;
}

/*
 * Linkers lay out each section in the order of the units, so a variable's neighbours hint at its
 * unit. This searches outwards from there, and mostly ends long before it has read them all.
 */
static enum dwt_status find_in_nearest_unit(const struct global_search *query,
					    enum search_depth depth)
{
	const struct unit_index *index = query->info->units;
	const struct unit_span *hint =
		SPANS_FIND(&index->spans, dwi_code_linked_near(query->info->image, query->symbols,
							       query->address));
	enum dwt_status status = DWT_NOT_FOUND;

	for (size_t turn = 0; turn < 2 * index->all.count && status == DWT_NOT_FOUND; turn++) {
		size_t i = dwi_nth_nearest(hint ? hint->unit->number - 1 : 0, turn);

		if (i < index->all.count)
			status = find_defined_in(query, index->all.items[i], depth);
	}
	return status;
}

static enum dwt_status find_anywhere(const struct global_search *query, enum search_depth depth)
{
	struct dwarf_info *info = query->info;
	enum dwt_status status = DWT_NOT_FOUND;
	Dwarf_Die die;

	if (depth == UNSEARCHED)
		return DWT_NOT_FOUND;
	TRY(dwi_index_unit_spans(info));
	if (info->units->variable_depth < depth)
		status = find_in_nearest_unit(query, depth);
	if (status != DWT_NOT_FOUND)
		return status;
	TRY(index_all_variables(info, depth));
	if (find_in_table(query, &info->units->variables[query->space]) == DWT_OK)
		return DWT_OK;
	/* On some machines, compilers give thread-local variables no location. */
	if (query->space != SPACE_THREAD || !query->symbol)
		return DWT_NOT_FOUND;
	TRY(dwi_find_definition(info, NAMES_OF_VARIABLES, query->symbol->name, &die));
	return !dwarf_hasattr(&die, DW_AT_location) && try_named(query, query->symbol, &die)
		       ? DWT_OK
		       : DWT_NOT_FOUND;
}

enum dwt_status dwi_dwarf_find_global(struct debuginfo *debuginfo, const struct debug_entry *near,
				      const struct data_query *asked)
{
	struct global_search query = { .info = (struct dwarf_info *)debuginfo,
				       .space =
					       asked->is_thread_local ? SPACE_THREAD : SPACE_STATIC,
				       .address = asked->address,
				       .symbols = asked->symbols,
				       .symbol = asked->symbol,
				       .global = asked->global };
	enum dwt_status status = DWT_NOT_FOUND;
	struct unit *unit = NULL;

	if (near) {
		TRY(dwi_unit_of(query.info, DIE(near), &unit));
		status = find_through(&query, unit);
	}
	if (status == DWT_NOT_FOUND)
		status = find_anywhere(&query, depth_worth_searching(&query, unit));
	return status;
}
