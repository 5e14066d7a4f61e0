/* What every analysis does with its input: take in the caller's structs, and filter them. */
#ifndef DWT_PROFILE_INPUT_H
#define DWT_PROFILE_INPUT_H

#include <dwtype/profile.h>

#include "base/arena.h"
#include "base/sized.h"
#include "base/util.h"

/* Room for a sample and an access from a caller built against another version. */
struct converted_input {
	struct dwt_sample sample;
	struct dwt_access access;
};

/* Points sample and access at structs of our size, copying into room only if theirs differ. */
static inline enum dwt_status dwi_accept_input(const struct dwt_sample **sample,
					       const struct dwt_access **access,
					       struct converted_input *room)
{
	if ((*sample)->struct_size != sizeof(**sample)) {
		TRY(SIZED_READ(*sample, &room->sample));
		*sample = &room->sample;
	}
	if ((*access)->struct_size != sizeof(**access)) {
		TRY(SIZED_READ(*access, &room->access));
		*access = &room->access;
	}
	return DWT_OK;
}

/* Gives an unset line size its default, and checks that it is a power of two. */
enum dwt_status dwi_accept_line_size(uint32_t *line_size);

/* Copies a caller's filter, which may be NULL, with its strings. */
enum dwt_status dwi_filter_copy(const struct dwt_filter *theirs, struct arena *arena,
				struct dwt_filter *ours);

/* The cheap half of the filter, for each sample. */
static inline bool dwi_filter_passes_sample(const struct dwt_filter *filter,
					    const struct dwt_sample *sample)
{
	return (!filter->has_pid || filter->pid == sample->pid) &&
	       (!filter->has_event || filter->event == sample->event);
}

/* The half that compares names, whose result is worth keeping. It fails only without memory. */
enum dwt_status dwi_filter_passes_names(const struct dwt_filter *filter,
					const struct dwt_access *access, bool *passes);

/* Whether a type's or function's name is the one that a filter wants. name may be NULL. */
bool dwi_name_matches(const char *name, const char *wanted);

#endif
