/* Listing functions: all of them, or those of a name. */
#include <dwarf.h>
#include <dwtype/die.h>

#include "module/units.h"

struct listed_function {
	uint64_t entry;
	const struct function *function;
};

struct listing {
	struct image *image;
	const char *name; /* NULL for all */
	VEC(struct listed_function) functions;
};

static enum dwt_status add_function_at(struct listing *listing, uint64_t address)
{
	struct listed_function listed;
	enum dwt_status status = dwi_image_find_function(listing->image, address, &listed.function);

	if (status != DWT_OK)
		return status == DWT_NOT_FOUND ? DWT_OK : status;
	listed.entry = listed.function->entry;
	return VEC_PUSH(&listing->functions, listed) ? DWT_OK : FAIL_NO_MEMORY(listing->image->env);
}

/* Whether actual is the wanted name, alone or followed by that character and anything. */
static bool is_name_up_to(const char *actual, const char *wanted, char separator)
{
	size_t length = strlen(wanted);

	return strncmp(actual, wanted, length) == 0 &&
	       (!actual[length] || actual[length] == separator);
}

/* Also tells whether there is a mangled symbol, which users know by another name. */
static enum dwt_status add_by_symbol(struct listing *listing, bool *has_mangled)
{
	VEC_FOR_EACH(symbol, &listing->image->symbols->spaces[SPACE_STATIC].entries) {
		if (!symbol->is_function)
			continue;
		if (dwi_starts_with(symbol->name, "_Z") || dwi_starts_with(symbol->name, "_R"))
			*has_mangled = true;
		if (!listing->name || is_name_up_to(symbol->name, listing->name, '.'))
			TRY(add_function_at(listing, symbol->span.low));
	}
	return DWT_OK;
}

/* A template goes by its name without the arguments too. */
static enum dwt_status has_name(Dwarf_Die *die, const char *wanted, bool *matches)
{
	const char *plain = dwt_die_name(die), *mangled = dwt_die_get_linkage_name(die);
	size_t stem = strcspn(plain, "<");
	enum dwt_status status;
	char *qualified;

	*matches = is_name_up_to(plain, wanted, '<') || (mangled && strcmp(mangled, wanted) == 0);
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

static enum dwt_status add_unit(struct listing *listing, struct unit *unit)
{
	TRY(dwi_search_unit(listing->image, unit, ALL_SCOPES));
	VEC_FOR_EACH(code, &unit->code) {
		bool matches = true;

		if (listing->name)
			TRY(dwi_tolerate(listing->image,
					 has_name(&code->die, listing->name, &matches)));
		if (matches)
			TRY(add_function_at(listing, code->span.low));
	}
	return DWT_OK;
}

static enum dwt_status list_functions(struct listing *listing)
{
	struct image *image = listing->image;
	bool has_mangled = false;

	TRY(dwi_index_symbols(image));
	TRY(add_by_symbol(listing, &has_mangled));
	if (image->only_function)
		return listing->name ? DWT_OK : add_function_at(listing, image->extent.low);
	if (image->symbols->has_static_data && listing->functions.count &&
	    !(listing->name && has_mangled))
		return DWT_OK;
	TRY(dwi_index_units(image));
	VEC_FOR_EACH(unit, &image->units->all)
		TRY(add_unit(listing, *unit));
	if (listing->name || image->symbols->is_complete)
		return DWT_OK;
	TRY(dwi_index_frames(image));
	VEC_FOR_EACH(frame, &image->frames->entries)
		TRY(add_function_at(listing, frame->span.low));
	return DWT_OK;
}

enum dwt_status dwi_image_walk_functions(struct image *image, const char *name,
					 enum dwt_status (*visit)(void *data,
								  const struct function *function),
					 void *data)
{
	struct listing listing = { .image = image, .name = name };
	enum dwt_status status = list_functions(&listing);
	const struct function *previous = NULL;

	if (status == DWT_OK && !listing.functions.count)
		status = DWT_NOT_FOUND;
	VEC_SORT(&listing.functions, dwi_compare_keys);
	VEC_FOR_EACH(listed, &listing.functions) {
		if (status == DWT_OK && listed->function != previous)
			status = visit(data, listed->function);
		previous = listed->function;
	}
	VEC_FREE(&listing.functions);
	return status;
}
