/* What a program may rely on in a struct's order: what forbids advice, stays put, or is at risk. */
#ifndef DWT_PROFILE_SAFETY_H
#define DWT_PROFILE_SAFETY_H

#include <dwtype/advice.h>

#include "profile/arrangement.h"
#include "profile/profile.h"
#include "profile/ties.h"

#define UNSHOWN_IN_CXX "default initialisers, access labels and methods are not shown: keep yours"

/* The members from the first zero-size marker to the last, by index. */
struct marked_range {
	size_t first, last;
	size_t markers;
};

/* Why the group's type is not the programmer's to reorder in C or C++; NULL if it is. */
const char *dwi_obstacle_in_origin(const struct group *group);

bool dwi_is_declared_in_cxx(const struct group *group);

/* Sets is_overlaid in each field. The functions below need that. */
void dwi_find_overlaid(struct arrangement *arrangement);

/* Why the members cannot be moved; NULL if they can. */
const char *dwi_obstacle_in_layout(const struct arrangement *arrangement);

struct marked_range dwi_marked_range(const struct arrangement *arrangement);

/* The struct or union that the type starts with, and so may be cast to and from; else NULL. */
const struct placed_member *dwi_header_of(const struct arrangement *arrangement);

/*
 * How many members at its start the type has in common with one of the others, or with an arm of
 * one that is a union. Such a header is often written as a macro, and used through casts.
 */
size_t dwi_common_start(const struct dwt_type *type, const struct dwt_type *const *others,
			size_t count);

/* Sets the hazards of advice that has its declaration. */
enum dwt_status dwi_list_hazards(const struct arrangement *arrangement,
				 const struct member_ties *ties, struct arena *results,
				 struct dwt_advice *advice);

#endif
