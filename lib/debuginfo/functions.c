/* From an address to its function: by debug information, else by symbol, PLT entry or FDE. */
#include "debuginfo/format.h"

enum dwt_status dwi_keep_function(struct debuginfo *debuginfo, const struct function *draft,
				  const struct function **function)
{
	struct function *kept = dwi_arena_copy(&debuginfo->arena, draft, sizeof(*draft));

	if (kept)
		kept->ranges = dwi_arena_copy(&debuginfo->arena, draft->ranges,
					      draft->range_count * sizeof(*draft->ranges));
	if (!kept || !kept->ranges)
		return FAIL_NO_MEMORY(debuginfo->image->env);
	for (size_t i = 0; i < kept->range_count; i++)
		if (!dwi_known_function(debuginfo, kept->ranges[i].low) &&
		    !dwi_map_put(&debuginfo->functions, kept->ranges[i].low, kept))
			return FAIL_NO_MEMORY(debuginfo->image->env);
	*function = kept;
	return DWT_OK;
}

const char *dwi_symbol_at(const struct image *image, uint64_t address, const char *preferred)
{
	const struct symbol_entry *best = dwi_best_symbol(dwi_static_symbols(image), address);

	SPANS_FOR_EACH(symbol, &dwi_static_symbols(image)->entries, address)
		if (preferred && symbol->span.low == address &&
		    strcmp(symbol->name, preferred) == 0)
			return symbol->name;
	return best && best->span.low == address ? best->name : NULL;
}

static enum dwt_status find_described(struct debuginfo *debuginfo, uint64_t address,
				      const struct function **function)
{
	return debuginfo->format ? debuginfo->format->find_function(debuginfo, address, function)
				 : DWT_NOT_FOUND;
}

static enum dwt_status make_plain(struct debuginfo *debuginfo, const struct span *span,
				  const char *symbol, const struct function **function)
{
	struct address_range range = { span->low, span->high };
	struct function draft = { .entry = span->low, .ranges = &range, .range_count = 1 };

	*function = dwi_known_function(debuginfo, span->low);
	if (*function)
		return DWT_OK;
	if (!dwi_is_live_code(debuginfo->image, span->low, span->high))
		return DWT_NOT_FOUND;
	draft.symbol = symbol ? symbol : dwi_symbol_at(debuginfo->image, span->low, NULL);
	if (debuginfo->format && debuginfo->format->adopt_function)
		TRY(debuginfo->format->adopt_function(debuginfo, &draft));
	return dwi_keep_function(debuginfo, &draft, function);
}

static enum dwt_status find_by_symbol(struct debuginfo *debuginfo, uint64_t address,
				      const struct function **function)
{
	const struct symbol_entry *best = NULL;

	SPANS_FOR_EACH(symbol, &dwi_static_symbols(debuginfo->image)->entries, address)
		if (symbol->is_function && symbol->has_size &&
		    (!best || dwi_is_better_symbol(symbol, best)))
			best = symbol;
	return best ? make_plain(debuginfo, &best->span, best->name, function) : DWT_NOT_FOUND;
}

static enum dwt_status find_by_stub(struct debuginfo *debuginfo, uint64_t address,
				    const struct function **function)
{
	const struct stub *stub;

	TRY(dwi_find_stub(debuginfo->image, address, &stub));
	return make_plain(debuginfo, &stub->span, stub->name, function);
}

static enum dwt_status find_by_frame(struct debuginfo *debuginfo, uint64_t address,
				     const struct function **function)
{
	const struct frame_entry *frame;

	TRY(dwi_index_frames(debuginfo->image));
	frame = SPANS_FIND(&debuginfo->image->frames->entries, address);
	return frame ? make_plain(debuginfo, &frame->span, NULL, function) : DWT_NOT_FOUND;
}

/*
 * Assembler often leaves a function's size out; it then runs up to the next symbol. That holds
 * only if the static functions have symbols too.
 */
static enum dwt_status find_by_label(struct debuginfo *debuginfo, uint64_t address,
				     const struct function **function)
{
	const struct symbol_table *table = dwi_static_symbols(debuginfo->image);
	const struct symbol_entry *entries = table->entries.items, *label;
	size_t next = dwi_count_at_most(entries, table->entries.count, sizeof(*entries), address);
	struct span span = dwi_find_region(debuginfo->image, address)->span;

	if (!next || !debuginfo->image->symbols->is_complete)
		return DWT_NOT_FOUND;
	label = dwi_best_symbol(table, entries[next - 1].span.low);
	if (!label || label->has_size || !label->is_function || label->span.low < span.low ||
	    entries[next - 1].span.reach > label->span.high)
		return DWT_NOT_FOUND;
	span.low = label->span.low;
	if (next < table->entries.count)
		span.high = MIN(span.high, entries[next].span.low);
	return make_plain(debuginfo, &span, label->name, function);
}

enum dwt_status dwi_find_function(struct debuginfo *debuginfo, uint64_t address,
				  const struct function **function)
{
	static enum dwt_status (*const ways[])(struct debuginfo *, uint64_t,
					       const struct function **) = {
		find_described, find_by_symbol, find_by_stub, find_by_frame, find_by_label,
	};

	if (!dwi_is_live_code(debuginfo->image, address, address + 1))
		return DWT_NOT_FOUND;
	/* It has the outcome of all these ways. */
	if (debuginfo->format == &dwi_index_format)
		return find_described(debuginfo, address, function);
	*function = debuginfo->image->is_code_alone ? &debuginfo->only_function
						    : dwi_known_function(debuginfo, address);
	if (*function)
		return DWT_OK;
	TRY(dwi_index_symbols(debuginfo->image));
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		enum dwt_status status = ways[i](debuginfo, address, function);

		if (status == DWT_OK ? dwi_function_holds(*function, address)
				     : status != DWT_NOT_FOUND)
			return status;
	}
	return DWT_NOT_FOUND;
}
