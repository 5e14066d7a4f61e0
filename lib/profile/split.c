/* Splitting an array of structs: in two, for its hottest loops and the rest, or by member. */
#include "lang/names.h"
#include "profile/safety.h"
#include "profile/search.h"

enum {
	POINTER_SIZE = 8,
	SLICE_SIZE = 3 * POINTER_SIZE,
};

/* One of the new structs. */
struct split_part {
	struct arrangement arrangement;
	struct placed_member **order;
};

/* Places the units whose rank is at least `rank`, or else the others, by falling alignment. */
static enum dwt_status place_part(struct plan *plan, struct movable_unit *const *units, size_t rank,
				  bool is_hot, struct split_part *part)
{
	uint64_t bits = 0, alignment = 1;

	part->order = dwi_arena_alloc(&plan->arena, plan->arrangement.count, sizeof(*part->order));
	if (!part->order)
		return DWT_NO_MEMORY;
	part->arrangement = plan->arrangement;
	part->arrangement.count = part->arrangement.stated = 0;
	part->arrangement.suffix = is_hot ? "_hot" : "_cold";
	for (size_t i = 0; i < plan->unit_count; i++) {
		for (size_t j = 0; (units[i]->visit_rank >= rank) == is_hot && j < units[i]->count;
		     j++) {
			struct placed_member *field = &units[i]->fields[j];

			bits = dwi_arrangement_place(&plan->arrangement, field, bits, 1);
			alignment = MAX(alignment, field->alignment);
			part->order[part->arrangement.count++] = field;
		}
	}
	part->arrangement.size = dwi_round_up(bits, 8 * alignment) / 8;
	return DWT_OK;
}

static enum dwt_status try_split(const struct fetch_model *model, struct movable_unit *const *units,
				 size_t rank, bool *is_hot, struct split_part parts[2],
				 double *saving)
{
	struct plan *plan = model->plans[0];

	TRY(place_part(plan, units, rank, true, &parts[0]));
	TRY(place_part(plan, units, rank, false, &parts[1]));
	for (size_t i = 0; i < plan->arrangement.count; i++)
		is_hot[i] = plan->unit_of[i]->visit_rank >= rank;
	*saving = parts[0].arrangement.size && parts[1].arrangement.size
			  ? dwi_estimate_split(model, is_hot, parts[0].arrangement.size,
					       parts[1].arrangement.size)
				    .saving
			  : 0;
	return DWT_OK;
}

/* Leaves *declarations NULL if a member cannot be declared. */
static enum dwt_status declare_parts(struct plan *plan, const struct split_part *parts,
				     size_t count, struct arena *results, const char **declarations)
{
	const char **notes = dwi_arena_alloc(&plan->arena, plan->arrangement.count, sizeof(*notes));
	enum dwt_status status = notes ? DWT_OK : DWT_NO_MEMORY;
	struct text text = { 0 };

	for (size_t i = 0; notes && i < plan->arrangement.count; i++)
		notes[i] = "";
	if (plan->arrangement.is_cxx)
		dwi_text_append(&text, "// Check before you paste: " UNSHOWN_IN_CXX "\n");
	for (size_t i = 0; i < count && status == DWT_OK; i++)
		status = dwi_arrangement_declare(&parts[i].arrangement, parts[i].order, notes,
						 &text);
	if (status == DWT_OK && !text.failed)
		*declarations = dwi_arena_copy(results, text.chars.items, text.chars.count);
	dwi_text_free(&text);
	return status == DWT_NO_MEMORY || (status == DWT_OK && !*declarations) ? DWT_NO_MEMORY
									       : DWT_OK;
}

/* Only an array can be split, and not one whose objects have a header or an open end. */
static bool can_split(const struct fetch_model *model)
{
	const struct plan *plan = model->plans[0];

	for (size_t i = 0; i < plan->unit_count; i++)
		if (plan->units[i].is_pinned)
			return false;
	return model->visits.items->pattern == DWT_PATTERN_SWEPT && !model->visits.items->gap &&
	       !strchr(dwt_type_name(plan->arrangement.type), '<');
}

enum dwt_status dwi_search_split(struct fetch_model *model, struct arena *results,
				 struct dwt_split **split)
{
	struct plan *plan = model->plans[0];
	struct movable_unit **units =
		dwi_arena_alloc(&plan->arena, plan->unit_count, sizeof(*units));
	bool *is_hot = dwi_arena_alloc(results, plan->arrangement.count, sizeof(*is_hot));
	struct dwt_split *made = dwi_arena_alloc(results, 1, sizeof(*made));
	struct split_part parts[2];
	size_t best_rank = 0;
	double saving;

	*split = NULL;
	if (!units || !is_hot || !made)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < plan->unit_count; i++)
		units[i] = &plan->units[i];
	qsort(units, plan->unit_count, sizeof(*units), dwi_by_falling_alignment);
	for (size_t rank = can_split(model) ? model->visits.count : 0; rank > 0; rank--) {
		TRY(try_split(model, units, rank, is_hot, parts, &saving));
		if (saving > made->saving) {
			made->saving = saving;
			best_rank = rank;
		}
	}
	if (!best_rank)
		return DWT_OK;
	TRY(try_split(model, units, best_rank, is_hot, parts, &saving));
	made->is_hot = is_hot;
	TRY(declare_parts(plan, parts, 2, results, &made->declarations));
	*split = made->declarations ? made : NULL;
	return DWT_OK;
}

/* Where the member's name stands in its declaration, as against a type of that name; or NULL. */
static const char *find_declarator(const struct dwt_member *member)
{
	const char *text = member->declaration, *name = text;
	size_t length = strlen(member->name);

	for (; length && (name = strstr(name, member->name)); name++)
		if (name > text && !dwi_is_identifier_byte(name[-1]) && strchr("[)", name[length]))
			return name;
	return NULL;
}

/* Makes the field a pointer to what it was. DWT_UNSUPPORTED if there is no such pointer. */
static enum dwt_status point_to(struct placed_member *field, struct arena *arena)
{
	struct dwt_member *member = &field->member;
	const char *name = member->name && member->declaration ? find_declarator(member) : NULL;
	struct text text = { 0 };

	if (!name || member->bit_size || !member->size || strpbrk(member->declaration, "&{"))
		return DWT_UNSUPPORTED;
	dwi_text_append_bytes(&text, member->declaration, (size_t)(name - member->declaration));
	dwi_text_printf(&text, name[strlen(member->name)] == '[' ? "(*%s)%s" : "*%s%s",
			member->name, name + strlen(member->name));
	member->declaration =
		text.failed ? NULL : dwi_arena_copy(arena, text.chars.items, text.chars.count);
	dwi_text_free(&text);
	member->size = POINTER_SIZE;
	field->bit = field->index * 8 * POINTER_SIZE;
	field->stated = 0;
	return member->declaration ? DWT_OK : DWT_NO_MEMORY;
}

/* In Go, a slice does that job. */
static enum dwt_status slice_of(struct placed_member *field, struct arena *arena)
{
	struct dwt_member *member = &field->member;
	const char *type = member->declaration ? strchr(member->declaration, ' ') : NULL;
	struct text text = { 0 };

	if (!type || !member->name || !member->size || *member->name == '_')
		return DWT_UNSUPPORTED;
	dwi_text_printf(&text, "%s []%s", member->name, type + 1);
	member->declaration =
		text.failed ? NULL : dwi_arena_copy(arena, text.chars.items, text.chars.count);
	dwi_text_free(&text);
	member->size = SLICE_SIZE;
	member->alignment = POINTER_SIZE;
	field->bit = field->index * 8 * SLICE_SIZE;
	return member->declaration ? DWT_OK : DWT_NO_MEMORY;
}

enum dwt_status dwi_split_into_arrays(const struct fetch_model *model, struct arena *results,
				      struct dwt_split **arrays)
{
	struct plan *plan = model->plans[0];
	size_t count = plan->arrangement.count;
	struct split_part part = { plan->arrangement,
				   dwi_arena_alloc(&plan->arena, count, sizeof(*part.order)) };
	struct placed_member *fields =
		dwi_arena_copy(&plan->arena, plan->arrangement.fields, count * sizeof(*fields));
	bool *is_hot = dwi_arena_alloc(results, count, sizeof(*is_hot));
	struct dwt_split *made = dwi_arena_alloc(results, 1, sizeof(*made));

	*arrays = NULL;
	if (!part.order || !fields || !is_hot || !made)
		return DWT_NO_MEMORY;
	if (!can_split(model))
		return DWT_OK;
	for (size_t i = 0; i < count; i++) {
		enum dwt_status status =
			(part.arrangement.is_go ? slice_of : point_to)(&fields[i], &plan->arena);

		if (plan->ties.follows[i])
			return DWT_OK;
		if (status != DWT_OK)
			return status == DWT_UNSUPPORTED ? DWT_OK : status;
		part.order[i] = &fields[i];
		is_hot[i] = plan->unit_of[i]->visit_rank;
	}
	part.arrangement.suffix = "_arrays";
	part.arrangement.size = 0;
	part.arrangement.is_packed = false;
	part.arrangement.stated = 0;
	*made = (struct dwt_split){ .is_hot = is_hot, .saving = dwi_estimate_arrays(model).saving };
	TRY(declare_parts(plan, &part, 1, results, &made->declarations));
	*arrays = made->declarations ? made : NULL;
	return DWT_OK;
}
