/* Splitting an array of structs in two: the members of its hottest loops, and the rest. */
#include "profile/search.h"

/* One of the two structs. */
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
static enum dwt_status declare_parts(struct plan *plan, const struct split_part parts[2],
				     struct arena *results, const char **declarations)
{
	const char **notes = dwi_arena_alloc(&plan->arena, plan->arrangement.count, sizeof(*notes));
	enum dwt_status status = notes ? DWT_OK : DWT_NO_MEMORY;
	struct text text = { 0 };

	for (size_t i = 0; notes && i < plan->arrangement.count; i++)
		notes[i] = "";
	for (size_t i = 0; i < 2 && status == DWT_OK; i++)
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
	return model->visits.items->pattern == DWT_PATTERN_SWEPT &&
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
	TRY(declare_parts(plan, parts, results, &made->declarations));
	*split = made->declarations ? made : NULL;
	return DWT_OK;
}
