/* The functions that have a DIE: by address, and by name. */
#include "debuginfo/dwarf/units.h"

struct function_ranges {
	struct image *image;
	VEC(struct address_range) ranges;
	uint64_t first; /* where the first range listed starts */
};

/* What one unit has to offer for an address. */
struct function_offer {
	struct unit *unit;
	struct code_span code;
};

static bool has_symbol_at(const struct image *image, uint64_t address)
{
	const struct symbol_entry *symbol = dwi_best_symbol(dwi_static_symbols(image), address);

	return symbol && symbol->span.low == address;
}

/*
 * gold leaves a discarded function at its offset in its section, which can lie in live code. It
 * then starts in the middle of another function's symbol.
 */
static bool is_plausible(const struct image *image, const struct span *span)
{
	const struct symbol_entry *symbol = dwi_best_symbol(dwi_static_symbols(image), span->low);

	return !symbol || symbol->span.low == span->low || !symbol->has_size ||
	       span->high <= symbol->span.high;
}

/* Of several descriptions of one inline function, the linker kept the code of the first. */
static bool is_better(const struct image *image, const struct function_offer *candidate,
		      const struct function_offer *other)
{
	int order = COMPARE(has_symbol_at(image, candidate->code.span.low),
			    has_symbol_at(image, other->code.span.low));

	if (!order)
		order = COMPARE(candidate->code.span.low, other->code.span.low);
	return order ? order > 0 : candidate->unit->number <= other->unit->number;
}

static enum dwt_status search_units(struct dwarf_info *info, uint64_t address,
				    enum search_depth depth, struct function_offer *best)
{
	SPANS_FOR_EACH(span, &info->units->spans, address) {
		struct unit *unit = span->unit;

		TRY(dwi_search_unit(info, unit, depth));
		SPANS_FOR_EACH(code, &unit->code, address) {
			struct function_offer candidate = { unit, *code };

			if (is_plausible(info->image, &code->span) &&
			    (!best->unit || is_better(info->image, &candidate, best)))
				*best = candidate;
		}
	}
	return DWT_OK;
}

static enum dwt_status add_range(void *data, uint64_t low, uint64_t high)
{
	struct function_ranges *list = data;

	if (!dwi_is_live_code(list->image, low, high))
		return DWT_OK;
	if (!list->ranges.count)
		list->first = low;
	return VEC_PUSH(&list->ranges, (struct address_range){ low, high }) ? DWT_OK
									    : DWT_NO_MEMORY;
}

/* Sorts the ranges, merges those that overlap, and returns how many are left. */
static size_t make_disjoint(struct address_range *ranges, size_t count)
{
	size_t kept = 1;

	qsort(ranges, count, sizeof(*ranges), dwi_compare_keys);
	for (size_t i = 1; i < count; i++) {
		if (ranges[i].low < ranges[kept - 1].high)
			ranges[kept - 1].high = MAX(ranges[kept - 1].high, ranges[i].high);
		else
			ranges[kept++] = ranges[i];
	}
	return kept;
}

static bool is_local_at(const struct image *image, uint64_t address)
{
	const struct symbol_entry *symbol = dwi_best_symbol(dwi_static_symbols(image), address);

	return !symbol || symbol->is_local;
}

static enum dwt_status describe(struct dwarf_info *info, struct function_ranges *list,
				Dwarf_Die *die, struct function *draft)
{
	draft->ranges = list->ranges.items;
	draft->range_count = make_disjoint(list->ranges.items, list->ranges.count);
	/* Compilers list the range with the entry first; a cold part often lies before it. */
	if (dwt_die_entrypc(die, &draft->entry) != DWT_OK ||
	    !dwi_function_holds(draft, draft->entry))
		draft->entry = list->first;
	/* Among aliases, the one that the DIE goes by. */
	draft->symbol = dwi_symbol_at(info->image, draft->entry, dwi_symbol_of(die));
	draft->is_local = is_local_at(info->image, draft->entry);
	TRY(dwi_find_gap(info, draft));
	return dwi_is_folded(info, draft, &draft->is_folded);
}

static enum dwt_status make_from_die(struct dwarf_info *info, struct function_offer *found,
				     const struct function **function)
{
	Dwarf_Die *die = &found->code.die;
	struct function draft = { .is_described = true,
				  .description = entry_of(info, die),
				  .unit = found->unit };
	struct function_ranges list = { .image = info->image };
	enum dwt_status status = dwi_tolerate(info, dwt_die_walk_ranges(die, add_range, &list));

	if (status == DWT_OK)
		status = list.ranges.count ? describe(info, &list, die, &draft) : DWT_NOT_FOUND;
	if (status == DWT_OK)
		status = dwi_keep_function(&info->common, &draft, function);
	VEC_FREE(&list.ranges);
	return status;
}

enum dwt_status dwi_dwarf_find_function(struct debuginfo *debuginfo, uint64_t address,
					const struct function **function)
{
	struct dwarf_info *info = (struct dwarf_info *)debuginfo;
	struct function_offer best = { 0 };

	TRY(dwi_index_unit_spans(info));
	TRY(search_units(info, address, OUTER_SCOPES, &best));
	if (!best.unit)
		TRY(search_units(info, address, ALL_SCOPES, &best));
	if (!best.unit)
		return DWT_NOT_FOUND;
	*function = dwi_known_function(debuginfo, best.code.span.low);
	return *function ? DWT_OK : make_from_die(info, &best, function);
}

/*
 * Assemblers and LuaJIT describe lines, but no functions. And when gcc finds two functions
 * identical, it may copy the code of one for the other, whose DIE then has no address. That DIE
 * still gives the types of the parameters.
 */
enum dwt_status dwi_dwarf_adopt_function(struct debuginfo *debuginfo, struct function *draft)
{
	struct dwarf_info *info = (struct dwarf_info *)debuginfo;
	const struct unit_span *around = SPANS_FIND(&info->units->spans, draft->entry);
	enum dwt_status status;
	Dwarf_Die die;

	draft->unit = around ? around->unit : NULL;
	if (!around || !draft->symbol)
		return DWT_OK;
	status = dwi_find_in_unit(info, around->unit, NAMES_OF_FUNCTIONS, draft->symbol, &die);
	if (status == DWT_OK && dwi_is_addressless_definition(&die)) {
		draft->is_described = true;
		draft->description = entry_of(info, &die);
	}
	return dwi_optional(status);
}

/* A template goes by its name without the arguments too. */
static enum dwt_status has_name(Dwarf_Die *die, const char *wanted, bool *matches)
{
	const char *plain = dwt_die_name(die), *mangled = dwt_die_get_linkage_name(die);
	size_t stem = strcspn(plain, "<");
	enum dwt_status status;
	char *qualified;

	*matches =
		dwi_is_name_up_to(plain, wanted, '<') || (mangled && strcmp(mangled, wanted) == 0);
	if (*matches || !stem || !strstr(wanted, "::") ||
	    !memmem(wanted, strlen(wanted), plain, stem))
		return DWT_OK;
	status = dwt_die_get_qualified_name(die, &qualified);
	if (status == DWT_OK) {
		size_t length = strlen(qualified), own_length = strlen(plain);

		*matches = strcmp(qualified, wanted) == 0 ||
			   (length >= own_length && strlen(wanted) == length - own_length + stem &&
			    dwi_starts_with(qualified, wanted));
		free(qualified);
	}
	return status;
}

enum dwt_status dwi_dwarf_list_functions(struct debuginfo *debuginfo, const char *name,
					 enum dwt_status (*visit)(void *data, uint64_t address),
					 void *data)
{
	struct dwarf_info *info = (struct dwarf_info *)debuginfo;

	TRY(dwi_index_units(info));
	VEC_FOR_EACH(unit, &info->units->all) {
		TRY(dwi_search_unit(info, *unit, ALL_SCOPES));
		VEC_FOR_EACH(code, &(*unit)->code) {
			bool matches = true;

			if (name)
				TRY(dwi_tolerate(info, has_name(&code->die, name, &matches)));
			if (matches)
				TRY(visit(data, code->span.low));
		}
	}
	return DWT_OK;
}

enum dwt_status dwi_dwarf_list_unit(struct debuginfo *debuginfo, void *own_unit, uint64_t max_bytes,
				    enum dwt_status (*visit)(void *data, uint64_t address),
				    void *data)
{
	struct unit *unit = own_unit;
	uint64_t bytes = 0;

	TRY(dwi_search_unit((struct dwarf_info *)debuginfo, unit, ALL_SCOPES));
	VEC_FOR_EACH(code, &unit->code)
		bytes += MIN(code->span.high - code->span.low, max_bytes);
	if (bytes >= max_bytes)
		return DWT_LIMIT_EXCEEDED;
	VEC_FOR_EACH(code, &unit->code)
		TRY(visit(data, code->span.low));
	return DWT_OK;
}
