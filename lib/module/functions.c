/* From an address to its function: by DWARF, else by symbol, PLT entry or FDE. */
#include <dwarf.h>
#include <dwtype/die.h>

#include "module/units.h"

struct range_list {
	struct image *image;
	VEC(struct address_range) ranges;
	uint64_t first; /* where the first range listed starts */
};

/* What one unit has to offer for an address. */
struct candidate {
	struct unit *unit;
	struct code_span code;
};

static const struct symbol_table *static_symbols(const struct image *image)
{
	return &image->symbols->spaces[SPACE_STATIC];
}

static bool has_symbol_at(const struct image *image, uint64_t address)
{
	const struct symbol_entry *symbol = dwi_best_symbol(static_symbols(image), address);

	return symbol && symbol->span.low == address;
}

/*
 * gold leaves a discarded function at its offset in its section, which can lie in live code. It
 * then starts in the middle of another function's symbol.
 */
static bool is_plausible(const struct image *image, const struct span *span)
{
	const struct symbol_entry *symbol = dwi_best_symbol(static_symbols(image), span->low);

	return !symbol || symbol->span.low == span->low || !symbol->has_size ||
	       span->high <= symbol->span.high;
}

/* Of several descriptions of one inline function, the linker kept the code of the first. */
static bool is_better(const struct image *image, const struct candidate *candidate,
		      const struct candidate *other)
{
	int order = COMPARE(has_symbol_at(image, candidate->code.span.low),
			    has_symbol_at(image, other->code.span.low));

	if (!order)
		order = COMPARE(candidate->code.span.low, other->code.span.low);
	return order ? order > 0 : candidate->unit->number <= other->unit->number;
}

static enum dwt_status search_units(struct image *image, uint64_t address, enum depth depth,
				    struct candidate *best)
{
	SPANS_FOR_EACH(span, &image->units->spans, address) {
		struct unit *unit = span->unit;

		TRY(dwi_search_unit(image, unit, depth));
		SPANS_FOR_EACH(code, &unit->code, address) {
			struct candidate candidate = { unit, *code };

			if (is_plausible(image, &code->span) &&
			    (!best->unit || is_better(image, &candidate, best)))
				*best = candidate;
		}
	}
	return DWT_OK;
}

static enum dwt_status add_range(void *data, uint64_t low, uint64_t high)
{
	struct range_list *list = data;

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

static bool holds(const struct function *function, uint64_t address)
{
	size_t count = dwi_count_at_most(function->ranges, function->range_count,
					 sizeof(*function->ranges), address);

	return count && address < function->ranges[count - 1].high;
}

/* Keeps a copy of the draft, to be found by the start of any of its ranges. */
static enum dwt_status keep(struct image *image, const struct indexed_function *draft,
			    const struct function **function)
{
	struct indexed_function *kept = dwi_arena_copy(&image->arena, draft, sizeof(*draft));
	size_t count = draft->function.range_count;

	if (!kept)
		return FAIL_NO_MEMORY(image->env);
	kept->function.ranges = dwi_arena_copy(&image->arena, draft->function.ranges,
					       count * sizeof(struct address_range));
	if (!kept->function.ranges)
		return FAIL_NO_MEMORY(image->env);
	for (size_t i = 0; i < count; i++) {
		uint64_t low = kept->function.ranges[i].low;

		if (!dwi_map_get(&image->functions, low) &&
		    !dwi_map_put(&image->functions, low, kept))
			return FAIL_NO_MEMORY(image->env);
	}
	*function = &kept->function;
	return DWT_OK;
}

/* Among aliases, the one that the DIE goes by. */
static const char *symbol_at_entry(const struct image *image, struct function *function)
{
	const struct symbol_entry *best = dwi_best_symbol(static_symbols(image), function->entry);
	const char *name = function->has_die ? dwi_symbol_of(&function->die) : NULL;

	SPANS_FOR_EACH(symbol, &static_symbols(image)->entries, function->entry)
		if (name && symbol->span.low == function->entry && strcmp(symbol->name, name) == 0)
			return symbol->name;
	return best && best->span.low == function->entry ? best->name : NULL;
}

static enum dwt_status describe(struct image *image, struct range_list *list,
				struct indexed_function *draft)
{
	struct function *function = &draft->function;

	function->ranges = list->ranges.items;
	function->range_count = make_disjoint(list->ranges.items, list->ranges.count);
	/* Compilers list the range with the entry first; a cold part often lies before it. */
	if (dwt_die_entrypc(&function->die, &function->entry) != DWT_OK ||
	    !holds(function, function->entry))
		function->entry = list->first;
	function->symbol = symbol_at_entry(image, function);
	return dwi_is_folded(image, draft, &function->is_folded);
}

static enum dwt_status make_from_die(struct image *image, const struct candidate *found,
				     const struct function **function)
{
	struct indexed_function draft = {
		.function = { .has_die = true, .die = found->code.die },
		.unit = found->unit,
	};
	struct range_list list = { .image = image };
	enum dwt_status status;

	status = dwi_tolerate(image, dwt_die_walk_ranges(&draft.function.die, add_range, &list));
	if (status == DWT_OK)
		status = list.ranges.count ? describe(image, &list, &draft) : DWT_NOT_FOUND;
	if (status == DWT_OK)
		status = keep(image, &draft, function);
	VEC_FREE(&list.ranges);
	return status;
}

/* Whether the function with a range that starts at low is known. It may not hold address. */
static bool is_known(const struct image *image, uint64_t low, const struct function **function)
{
	*function = dwi_map_get(&image->functions, low);
	return *function;
}

static enum dwt_status find_by_dwarf(struct image *image, uint64_t address,
				     const struct function **function)
{
	struct candidate best = { 0 };

	TRY(dwi_index_unit_spans(image));
	TRY(search_units(image, address, OUTER_SCOPES, &best));
	if (!best.unit)
		TRY(search_units(image, address, ALL_SCOPES, &best));
	if (!best.unit)
		return DWT_NOT_FOUND;
	if (is_known(image, best.code.span.low, function))
		return DWT_OK;
	return make_from_die(image, &best, function);
}

/*
 * When gcc finds two functions identical, it may copy the code of one for the other, whose DIE then
 * has no address. The DIE still gives the types of the parameters.
 */
static enum dwt_status adopt_die(struct image *image, struct indexed_function *draft)
{
	struct function *function = &draft->function;
	enum dwt_status status;
	Dwarf_Die die;

	if (!draft->unit || !function->symbol)
		return DWT_OK;
	status = dwi_find_in_unit(image, draft->unit, function->symbol, &die);
	if (status == DWT_OK && dwi_is_addressless_definition(&die)) {
		function->has_die = true;
		function->die = die;
	}
	return status == DWT_NOT_FOUND ? DWT_OK : status;
}

static enum dwt_status make_plain(struct image *image, const struct span *span, const char *symbol,
				  const struct function **function)
{
	const struct unit_span *around = SPANS_FIND(&image->units->spans, span->low);
	struct address_range range = { span->low, span->high };
	struct indexed_function draft = {
		.function = { .entry = span->low,
			      .symbol = symbol,
			      .ranges = &range,
			      .range_count = 1 },
	};

	if (is_known(image, span->low, function))
		return DWT_OK;
	if (!dwi_is_live_code(image, span->low, span->high))
		return DWT_NOT_FOUND;
	/* Assemblers and LuaJIT describe lines, but no functions. */
	draft.unit = around ? around->unit : NULL;
	if (!symbol)
		draft.function.symbol = symbol_at_entry(image, &draft.function);
	TRY(adopt_die(image, &draft));
	return keep(image, &draft, function);
}

static enum dwt_status find_by_symbol(struct image *image, uint64_t address,
				      const struct function **function)
{
	const struct symbol_entry *best = NULL;

	SPANS_FOR_EACH(symbol, &static_symbols(image)->entries, address)
		if (symbol->is_function && symbol->has_size &&
		    (!best || dwi_is_better_symbol(symbol, best)))
			best = symbol;
	return best ? make_plain(image, &best->span, best->name, function) : DWT_NOT_FOUND;
}

static enum dwt_status find_by_stub(struct image *image, uint64_t address,
				    const struct function **function)
{
	const struct stub *stub;

	TRY(dwi_find_stub(image, address, &stub));
	return make_plain(image, &stub->span, stub->name, function);
}

static enum dwt_status find_by_frame(struct image *image, uint64_t address,
				     const struct function **function)
{
	const struct frame_entry *frame;

	TRY(dwi_index_frames(image));
	frame = SPANS_FIND(&image->frames->entries, address);
	return frame ? make_plain(image, &frame->span, NULL, function) : DWT_NOT_FOUND;
}

/*
 * Assembler often leaves a function's size out; it then runs up to the next symbol. That holds
 * only if the static functions have symbols too.
 */
static enum dwt_status find_by_label(struct image *image, uint64_t address,
				     const struct function **function)
{
	const struct symbol_table *table = static_symbols(image);
	const struct symbol_entry *entries = table->entries.items, *label;
	size_t next = dwi_count_at_most(entries, table->entries.count, sizeof(*entries), address);
	struct span span = dwi_find_region(image, address)->span;

	if (!next || !image->symbols->is_complete)
		return DWT_NOT_FOUND;
	label = dwi_best_symbol(table, entries[next - 1].span.low);
	if (!label || label->has_size || !label->is_function || label->span.low < span.low ||
	    entries[next - 1].span.reach > label->span.high)
		return DWT_NOT_FOUND;
	span.low = label->span.low;
	if (next < table->entries.count)
		span.high = MIN(span.high, entries[next].span.low);
	return make_plain(image, &span, label->name, function);
}

enum dwt_status dwi_image_find_function(struct image *image, uint64_t address,
					const struct function **function)
{
	static enum dwt_status (*const ways[])(struct image *, uint64_t,
					       const struct function **) = {
		find_by_dwarf, find_by_symbol, find_by_stub, find_by_frame, find_by_label,
	};

	if (!dwi_is_live_code(image, address, address + 1))
		return DWT_NOT_FOUND;
	*function = image->only_function;
	if (*function || is_known(image, address, function))
		return DWT_OK;
	TRY(dwi_index_symbols(image));
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		enum dwt_status status = ways[i](image, address, function);

		if (status == DWT_OK ? holds(*function, address) : status != DWT_NOT_FOUND)
			return status;
	}
	return DWT_NOT_FOUND;
}
