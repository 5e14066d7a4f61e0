/* The work of advice on one struct: how its members are used, and the order that follows. */
#ifndef DWT_PROFILE_PLAN_H
#define DWT_PROFILE_PLAN_H

#include <dwtype/advice.h>

#include "profile/arrangement.h"
#include "profile/profile.h"
#include "profile/ties.h"

enum {
	MOST_HOT_UNITS = 256
};

/* What moves as one: a member, a run of bit-fields, or members that are tied together. */
struct movable_unit {
	struct placed_member *fields;
	size_t count;
	uint64_t size;
	uint64_t alignment; /* as if the struct were not packed */
	uint64_t samples;
	bool is_hot;
	size_t rank;	/* in the plan's hot, if it is hot */
	bool is_pinned; /* a base, vtable pointer or header at the start, or an open end */
	bool is_placed;
	size_t visit_rank; /* 0 unless a visit uses it; the highest is that of the heaviest visit */
};

/* What the samples of one cell do to one member. */
struct member_use {
	const struct cell *cell;
	const struct placed_member *field;
	struct movable_unit *unit;
	uint64_t offset; /* in the member */
	uint64_t size;
	bool roams; /* anywhere in an array that is larger than a line */
};

enum relation {
	MAY_SHARE,
	KEEP_APART, /* on different lines, and different threads use them */
	SET_APART,  /* threads contend for them */
};

struct pair {
	uint64_t affinity; /* samples in functions that use both */
	uint64_t encounters;
	enum relation relation;
};

struct plan {
	struct dwt_advice_options options;
	const struct group *group;
	/* Each type that has a sample, whether the profile's filter passes it or not. */
	const struct dwt_type *const *sampled_types;
	size_t sampled_type_count;
	struct arena arena;
	struct arrangement arrangement;
	struct member_ties ties;
	struct movable_unit *units; /* in the old order */
	size_t unit_count;
	size_t header_units; /* so many stay first, since they may be a header that is cast */
	struct movable_unit **unit_of; /* by member index */
	uint64_t *samples_of;	       /* by member index */
	bool *is_used;		       /* by member index: a hot loop uses it, in a visit or not */

	VEC(struct member_use) uses; /* by function */
	struct movable_unit **hot;   /* by falling samples */
	size_t hot_count;
	struct pair *pairs;	/* of hot units, both ways round */
	bool members_contend;	/* some pair may not share a line */
	bool must_part_members; /* some pair is SET_APART */
	bool neighbours_contend;
	bool contends_in_library; /* threads meet in a library's type that holds this one */
	uint64_t encounters; /* of threads in its lines, whether the sharing is false or true */
	uint64_t neighbour_encounters;

	struct placed_member **order;
	size_t placed;
};

static inline struct pair *dwi_pair(const struct plan *plan, const struct movable_unit *a,
				    const struct movable_unit *b)
{
	return &plan->pairs[a->rank * plan->hot_count + b->rank];
}

/* Sets the arrangement and the units, or else says why the group's type cannot be reordered. */
enum dwt_status dwi_plan_start(struct plan *plan, const char **obstacle);

/* Sets uses, each unit's heat, hot, pairs and who contends. */
enum dwt_status dwi_plan_measure(struct plan *plan);

/* The end of the run of uses, from first, that one function makes. */
size_t dwi_plan_function_end(const struct plan *plan, size_t first);

/* Whether two units have a line in common, in the old layout or in the new. */
bool dwi_plan_share_line(const struct plan *plan, const struct movable_unit *a,
			 const struct movable_unit *b, bool is_new);

/* Places every field, sets order and closes the arrangement. */
enum dwt_status dwi_plan_order(struct plan *plan);

/* The same with the units that are not pinned in this order. order must have its room. */
void dwi_plan_place(struct plan *plan, struct movable_unit *const *units, size_t count);

/* Compares pointers to units; equals keep their old order. */
int dwi_by_falling_alignment(const void *left, const void *right);

/* Makes advice of a plan that is placed. It is withheld if it cannot be declared. */
enum dwt_status dwi_plan_describe(struct plan *plan, struct arena *results,
				  struct dwt_advice *advice);

/* Advice with a prediction, for a measured plan. DWT_NOT_FOUND if its loops are not understood. */
enum dwt_status dwi_advise_by_fetches(struct dwt_profile *profile, struct plan *plan,
				      struct arena *results, struct dwt_advice *advice);

#endif
