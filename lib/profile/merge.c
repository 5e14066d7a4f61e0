/* Adding one profile to another, cell by cell. */
#include "profile/profile.h"

static bool can_merge(const struct dwt_filter *into, const struct dwt_filter *from)
{
	return !dwi_compare_names(into->type, from->type) &&
	       !dwi_compare_names(into->function, from->function) &&
	       !dwi_compare_names(into->module, from->module) && into->has_pid == from->has_pid &&
	       into->has_event == from->has_event && (!into->has_pid || into->pid == from->pid) &&
	       (!into->has_event || into->event == from->event) && !(into->keys & ~from->keys);
}

/* A cell without samples that shares no memory with the other profile. NULL when out of memory. */
static struct cell *copy_cell(struct dwt_profile *profile, const struct cell *other,
			      const struct cell_key *key)
{
	struct cell *cell = dwi_arena_copy(&profile->memory, other, sizeof(*cell));

	if (!cell)
		return NULL;
	cell->key = *key;
	cell->counts = (struct dwt_counts){ 0 };
	memset(cell->by_thread, 0, sizeof(cell->by_thread));
	cell->spot.steps = dwi_arena_copy(&profile->memory, other->spot.steps,
					  other->spot.step_count * sizeof(*other->spot.steps));
	return cell->spot.steps && dwi_enter_cell(profile, cell, true) ? cell : NULL;
}

static void add_cell_counts(struct cell *total, const struct cell *part)
{
	dwi_counts_merge(&total->counts, &part->counts);
	total->several_processes |= part->several_processes || total->pid != part->pid;
	total->first_time = MIN(total->first_time, part->first_time);
	total->last_time = MAX(total->last_time, part->last_time);
	total->starts |= part->starts;
	for (size_t i = 0; i < THREAD_SLOTS; i++)
		total->by_thread[i] = MIN(total->by_thread[i] + part->by_thread[i], UINT8_MAX);
}

enum dwt_status dwt_profile_merge(struct dwt_profile *into, struct dwt_profile *from)
{
	if (into == from || !can_merge(&into->filter, &from->filter))
		return DWT_INVALID_ARGUMENT;
	TRY(dwi_profile_flush(from));
	TRY(dwi_profile_flush(into));
	dwi_profile_free_results(into);
	VEC_FOR_EACH(part, &from->cells) {
		struct cell_key key = (*part)->whole->key;
		struct cell *cell;

		key.source = dwi_source_within(key.source, into->filter.keys);
		cell = dwi_find_cell(into, &key);
		if (!cell && !(cell = copy_cell(into, (*part)->whole, &key)))
			return DWT_NO_MEMORY;
		add_cell_counts(cell->counted, *part);
	}
	return DWT_OK;
}
