/*
 * Writes what a debug format says of each address. It asks as a sample would, and steps on to where
 * the answer may change, so that the index needs no rules of its own.
 */
#include "debuginfo/format.h"
#include "debuginfo/index/index.h"

/* Where the symbol at the address ends, or the next one starts; at most `limit`. */
static uint64_t next_boundary(const struct image *image, uint64_t address, uint64_t limit)
{
	const struct symbol_table *table = dwi_static_symbols(image);
	const struct symbol_entry *around = dwi_best_symbol(table, address);
	size_t next = dwi_count_at_most(table->entries.items, table->entries.count, sizeof(*around),
					address);

	if (around)
		limit = MIN(limit, around->span.high);
	return next < table->entries.count ? MIN(limit, table->entries.items[next].span.low)
					   : limit;
}

struct code_listing {
	struct debuginfo *debuginfo;
	struct index_tables *index;
	function_numbering *functions;
	struct pool numbers; /* of struct numbered_function */
};

struct numbered_function {
	const struct function *function;
	uint64_t number;
};

static enum dwt_status store_function(struct index_tables *index, struct function function,
				      uint64_t number)
{
	const char *name =
		function.is_described ? dwi_entry_function_name(&function.description) : NULL;
	struct coder coder = dwi_begin_numbered(index, TABLE_FUNCTIONS, number);

	name = name ? name : function.symbol;
	dwi_code_function(&coder, NULL, &function, &name);
	TRY(dwi_end_record(&coder, TABLE_FUNCTIONS));
	return index->types->out_of_memory ? DWT_NO_MEMORY : DWT_OK;
}

static enum dwt_status number_function(struct code_listing *listing,
				       const struct function *function, uint64_t address,
				       uint64_t *number)
{
	struct numbered_function *known = dwi_pool_intern(
		&listing->numbers, &function, sizeof(const struct function *), sizeof(*known));

	if (!known || (!known->number && !VEC_PUSH(listing->functions, address)))
		return DWT_NO_MEMORY;
	if (!known->number) {
		known->number = listing->functions->count;
		TRY(store_function(listing->index, *function, known->number));
	}
	*number = known->number;
	return DWT_OK;
}

/* Stores the answer at *address, if there is one, and moves past it. */
static enum dwt_status store_code_at(struct code_listing *listing, uint64_t *address,
				     uint64_t limit)
{
	const struct function *function;
	enum dwt_status status = dwi_find_function(listing->debuginfo, *address, &function);
	struct stored_code code = { 0 };
	struct coder coder;

	if (status == DWT_NOT_FOUND || status == DWT_NO_MEMORY) {
		++*address;
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	}
	code.end = next_boundary(listing->debuginfo->image, *address, limit);
	if (status == DWT_OK) {
		size_t count = dwi_count_at_most(function->ranges, function->range_count,
						 sizeof(*function->ranges), *address);

		code.end = MIN(code.end, function->ranges[count - 1].high);
		TRY(number_function(listing, function, *address, &code.function));
	}
	coder = dwi_begin_record(listing->index, TABLE_CODE, *address);
	dwi_code_stored_code(&coder, &code);
	*address = code.end;
	return dwi_end_record(&coder, TABLE_CODE);
}

enum dwt_status dwi_store_functions(struct debuginfo *debuginfo, struct index_tables *index,
				    function_numbering *functions)
{
	struct code_listing listing = { .debuginfo = debuginfo,
					.index = index,
					.functions = functions };
	enum dwt_status status = dwi_index_symbols(debuginfo->image);
	uint64_t address = 0;

	VEC_FOR_EACH(region, &debuginfo->image->regions) {
		if (!region->is_code || !region->bytes)
			continue;
		address = MAX(address, region->span.low);
		while (status == DWT_OK && address < region->span.high)
			status = store_code_at(&listing, &address, region->span.high);
	}
	dwi_pool_free(&listing.numbers);
	return status;
}

static enum dwt_status store_global(struct index_tables *index, const struct global *global,
				    struct address_range range)
{
	struct shape *shape = dwi_shape_complete(dwi_entry_type(&global->description));
	struct stored_global stored = { range.high, global->address, global->size,
					dwi_entry_name(&global->description),
					shape ? dwi_shape_intern(shape) : NULL };
	struct coder coder;

	if (index->types->out_of_memory || !stored.type)
		return index->types->out_of_memory ? DWT_NO_MEMORY : DWT_OK;
	coder = dwi_begin_record(index, TABLE_GLOBALS, range.low);
	dwi_code_stored_global(&coder, &stored);
	return dwi_end_record(&coder, TABLE_GLOBALS);
}

/* Where symbols leave the static variables out, one may start at any byte. */
static bool may_hide_variables(const struct image *image, uint64_t address, uint64_t end)
{
	enum {
		LONGEST_SEARCH = 64 << 20
	};

	return !image->symbols->has_static_data && end - address <= LONGEST_SEARCH &&
	       !dwi_best_symbol(dwi_static_symbols(image), address);
}

static enum dwt_status store_data_at(struct debuginfo *debuginfo, struct index_tables *index,
				     uint64_t *address, uint64_t limit)
{
	struct address_range range = { *address, next_boundary(debuginfo->image, *address, limit) };
	struct global global;
	enum dwt_status status = dwi_find_global(debuginfo, NULL, SPACE_STATIC, *address, &global);

	if (status != DWT_OK || !global.is_described) {
		*address = may_hide_variables(debuginfo->image, range.low, range.high)
				   ? range.low + 1
				   : range.high;
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	}
	range.high = MAX(range.low + 1, MIN(range.high, global.address + global.size));
	*address = range.high;
	return store_global(index, &global, range);
}

enum dwt_status dwi_store_globals(struct debuginfo *debuginfo, struct index_tables *index)
{
	uint64_t address = 0;

	TRY(dwi_index_symbols(debuginfo->image));
	VEC_FOR_EACH(region, &debuginfo->image->regions) {
		if (region->is_code)
			continue;
		address = MAX(address, region->span.low);
		while (address < region->span.high)
			TRY(store_data_at(debuginfo, index, &address, region->span.high));
	}
	return DWT_OK;
}
