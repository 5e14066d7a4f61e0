/* How many cache lines the visits fetch, with the members in their old or their new places. */
#ifndef DWT_PROFILE_FETCHES_H
#define DWT_PROFILE_FETCHES_H

#include "profile/plan.h"
#include "profile/visits.h"

enum {
	MOST_INNER_PLANS = 4,
	MOST_STARTS = 64,
	ARRAY_STARTS = 2, /* a large one starts a line, or malloc() starts it just after */
};

/*
 * Used bytes of one member, or of a member of that if its struct may be reordered too. They have no
 * field if the type has no members.
 */
struct used_piece {
	const struct placed_member *field, *inner;
	uint64_t offset, size; /* within the innermost of the two */
};

struct visit_cost {
	const struct visit *visit;
	VEC(struct used_piece) pieces;
	double lines_before;		     /* for each visit */
	double lines_in_array[ARRAY_STARTS]; /* the same, if an array starts at each of those */
};

struct fetch_model {
	struct plan *plans[1 + MOST_INNER_PLANS]; /* the holder's first */
	const struct placed_member *inner_fields[1 + MOST_INNER_PLANS];
	size_t plan_count;
	struct type_visits visits;
	struct visit_cost costs[MOST_VISITS];
	uint64_t line_size;
	uint64_t starts[MOST_STARTS]; /* in a line, where objects start */
	size_t start_count;
};

/* Sets the starts and the costs, from the plans and the visits. */
enum dwt_status dwi_fetches_init(struct fetch_model *model);
void dwi_fetches_free(struct fetch_model *model);

struct fetch_estimate {
	double saving; /* of all the type's fetches, from those that the visits make */
	double lines;  /* for each visit, on average */
	double spread; /* lines from the first used byte to the last, on average */
};

/* For the places that the plans' arrangements have now. */
struct fetch_estimate dwi_estimate_fetches(const struct fetch_model *model);

/* The same with each member in one of two arrays, of objects of these sizes. */
struct fetch_estimate dwi_estimate_split(const struct fetch_model *model, const bool *is_hot,
					 uint64_t hot_size, uint64_t cold_size);

/* The same with an array for each member. */
struct fetch_estimate dwi_estimate_arrays(const struct fetch_model *model);

/* With the members in their old or new places, in objects that start at multiples of alignment. */
struct fetch_estimate dwi_estimate_aligned(const struct fetch_model *model, bool is_new,
					   uint64_t alignment);

/* All that is known of the old layout, from visits that suffice. */
struct dwt_usage dwi_describe_fetches(const struct fetch_model *model);

#endif
