/* Listing functions: all of them, or those of a name. */
#include "debuginfo/format.h"
#include "lang/names.h"

struct listed_function {
	uint64_t entry;
	const struct function *function;
};

struct function_list {
	struct debuginfo *debuginfo;
	const char *name; /* NULL for all */
	VEC(struct listed_function) functions;
};

static enum dwt_status add_function_at(void *data, uint64_t address)
{
	struct function_list *listing = data;
	struct listed_function listed;
	enum dwt_status status = dwi_find_function(listing->debuginfo, address, &listed.function);

	if (status != DWT_OK)
		return status == DWT_NOT_FOUND ? DWT_OK : status;
	listed.entry = listed.function->entry;
	return VEC_PUSH(&listing->functions, listed)
		       ? DWT_OK
		       : FAIL_NO_MEMORY(listing->debuginfo->image->env);
}

bool dwi_is_name_up_to(const char *actual, const char *wanted, char separator)
{
	size_t length = strlen(wanted);

	return strncmp(actual, wanted, length) == 0 &&
	       (!actual[length] || actual[length] == separator);
}

/* Also tells whether there is a mangled symbol, which users know by another name. */
static enum dwt_status add_by_symbol(struct function_list *listing, bool *has_mangled)
{
	VEC_FOR_EACH(symbol, &listing->debuginfo->image->symbols->spaces[SPACE_STATIC].entries) {
		if (!symbol->is_function)
			continue;
		if (dwi_symbol_is_mangled(symbol->name))
			*has_mangled = true;
		if (!listing->name || dwi_is_name_up_to(symbol->name, listing->name, '.'))
			TRY(add_function_at(listing, symbol->span.low));
	}
	return DWT_OK;
}

static enum dwt_status list_functions(struct function_list *listing)
{
	struct image *image = listing->debuginfo->image;
	bool has_mangled = false;

	TRY(dwi_index_symbols(image));
	TRY(add_by_symbol(listing, &has_mangled));
	if (image->is_code_alone)
		return listing->name ? DWT_OK : add_function_at(listing, image->extent.low);
	if (image->symbols->has_static_data && listing->functions.count &&
	    !(listing->name && has_mangled))
		return DWT_OK;
	if (listing->debuginfo->format && listing->debuginfo->format->list_functions)
		TRY(listing->debuginfo->format->list_functions(listing->debuginfo, listing->name,
							       add_function_at, listing));
	if (listing->name || image->symbols->is_complete)
		return DWT_OK;
	TRY(dwi_index_frames(image));
	VEC_FOR_EACH(frame, &image->frames->entries)
		TRY(add_function_at(listing, frame->span.low));
	return DWT_OK;
}

/* Unless listing them has failed, visits the functions. Frees the list. */
static enum dwt_status visit_listed(struct function_list *listing, enum dwt_status status,
				    function_visitor *visit, void *data)
{
	const struct function *previous = NULL;

	if (status == DWT_OK && !listing->functions.count)
		status = DWT_NOT_FOUND;
	VEC_SORT(&listing->functions, dwi_compare_keys);
	VEC_FOR_EACH(listed, &listing->functions) {
		if (status == DWT_OK && listed->function != previous)
			status = visit(data, listed->function);
		previous = listed->function;
	}
	VEC_FREE(&listing->functions);
	return status;
}

enum dwt_status dwi_walk_functions(struct debuginfo *debuginfo, const char *name,
				   function_visitor *visit, void *data)
{
	struct function_list listing = { .debuginfo = debuginfo, .name = name };

	return visit_listed(&listing, list_functions(&listing), visit, data);
}

enum dwt_status dwi_walk_unit(struct debuginfo *debuginfo, const struct function *function,
			      uint64_t max_bytes, function_visitor *visit, void *data)
{
	struct function_list listing = { .debuginfo = debuginfo };

	if (!function->unit)
		return DWT_NOT_FOUND;
	return visit_listed(&listing,
			    debuginfo->format->list_unit(debuginfo, function->unit, max_bytes,
							 add_function_at, &listing),
			    visit, data);
}

bool dwi_has_less_code_than(struct debuginfo *debuginfo, uint64_t bytes)
{
	struct image *image = debuginfo->image;
	uint64_t sum = 0;

	if (dwi_index_symbols(image) != DWT_OK || !image->symbols->is_complete)
		return false;
	VEC_FOR_EACH(symbol, &dwi_static_symbols(image)->entries) {
		sum += symbol->is_function ? MIN(symbol->span.high - symbol->span.low, bytes) : 0;
		if (sum >= bytes)
			return false;
	}
	return true;
}
