/* The members that the program's code ties to their neighbours, or to an end of the struct. */
#ifndef DWT_PROFILE_TIES_H
#define DWT_PROFILE_TIES_H

#include <dwtype/advice.h>

#include "profile/arrangement.h"
#include "profile/profile.h"

struct reliance;

/* One thing that the code relies on, as the members from first to last, by index. */
struct member_tie {
	const struct reliance *reliance;
	size_t first, last;
};

enum code_searched {
	SEARCHED_NONE,
	SEARCHED_SOME,
	SEARCHED_ALL, /* of the modules that have the samples */
};

struct member_ties {
	struct member_tie *items; /* by first member */
	size_t count;
	bool *follows; /* by index: it must stay straight after the member before it */
	size_t header; /* so many members stay first */
	bool keeps_last;
	enum code_searched searched;
};

/* Searches the code around the group's samples. Without a context, only markers tie members. */
enum dwt_status dwi_find_ties(const struct group *group, const struct arrangement *arrangement,
			      struct dwt_context *context, struct arena *arena,
			      struct member_ties *ties);

/*
 * Appends what the tie asks of whoever edits the struct, now that the arrangement is placed.
 * Appends nothing if there is nothing to ask.
 */
void dwi_describe_tie(const struct arrangement *arrangement, const struct member_tie *tie,
		      struct text *phrase);

#endif
