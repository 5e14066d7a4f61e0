/*
 * Which bytes of a struct the hot loops use together. A timer samples only the accesses that wait,
 * so the others are found in the code: those that run whenever a sampled instruction does.
 */
#ifndef DWT_PROFILE_VISITS_H
#define DWT_PROFILE_VISITS_H

#include <dwtype/advice.h>

#include "profile/profile.h"

enum {
	MOST_VISITS = 32,
	MOST_VISIT_RANGES = 64,
};

struct byte_range {
	uint64_t start, end;
};

/* What one round of a loop does to one object. */
struct visit {
	enum dwt_pattern pattern;
	const char *chased;
	uint64_t weight; /* its samples, which stand for the lines that it fetches */
	struct byte_range ranges[MOST_VISIT_RANGES]; /* in no order */
	size_t range_count;
	bool is_overfull; /* it uses more ranges than that */
};

struct type_visits {
	struct visit *items; /* by falling weight */
	size_t count;
	uint64_t weight;	  /* of all the type's samples, in a visit or not */
	uint64_t modelled_weight; /* of those in visits */
	uint64_t starts; /* where objects were seen to start, as in struct cell; 0 if nowhere */
	bool are_of_one_loop;
	bool has_few_misses; /* exact counts show that it is not what the program waits for */
};

/* Adds the bytes that the other uses. */
void dwi_visit_add(struct visit *visit, const struct visit *other);

/* Studies the functions that hold the group's samples. The visits go into the arena. */
enum dwt_status dwi_find_visits(const struct dwt_profile *profile, const struct group *group,
				const struct dwt_advice_options *options, struct arena *arena,
				struct type_visits *visits);

#endif
