/* Which bytes of a type the hot loops use together. */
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
	uint64_t gap;	 /* in a sweep, the bytes of a library's holder between two objects */
	struct byte_range ranges[MOST_VISIT_RANGES]; /* in no order */
	size_t range_count;
	bool is_overfull; /* it uses more ranges than that */
};

/* An access that a hot loop makes, whether it goes from object to object or not. */
struct used_spot {
	struct spot spot;
	uint64_t width; /* 0 unless it covers several members */
};

struct type_visits {
	struct visit *items; /* by falling weight */
	size_t count;
	uint64_t weight;	  /* of all the type's samples, in a visit or not */
	uint64_t modelled_weight; /* of those in visits */
	uint64_t studied_weight;  /* of those in functions whose loops are known */
	uint64_t starts; /* where objects were seen to start, as in struct cell; 0 if nowhere */
	bool are_of_one_loop;
	bool is_counted; /* by a simulator */
	bool is_in_node; /* of a container, after its links or a key */
	struct used_spot *uses;
	size_t use_count;
};

struct type_usage {
	struct dwt_usage public;
	const struct dwt_type *type;
	const struct used_spot *uses;
	size_t use_count;
};

static inline bool dwi_group_is_counted(const struct group *group)
{
	return group->cell_count && group->cells[0]->is_counted;
}

/* Whether the loops explain enough of the samples to go by. */
static inline bool dwi_visits_suffice(const struct type_visits *visits)
{
	return visits->count && visits->modelled_weight >= visits->weight - visits->weight / 2;
}

struct flow_access;

/* Whether the access is to the type or, going by its offset, to one that a library's type holds. */
bool dwi_may_access(const struct flow_access *access, const struct dwt_type *type);

/* Adds the bytes that the other uses. */
void dwi_visit_add(struct visit *visit, const struct visit *other);

/* Finding a function's loops costs half as much as analysing it, which a report would notice. */
enum study_effort {
	STUDY_FOR_ADVICE, /* what is hot for the type */
	STUDY_FOR_REPORT, /* of that, what is hot for the whole event too */
};

/* Studies the functions that hold the group's samples. The visits go into the arena. */
enum dwt_status dwi_find_visits(struct dwt_profile *profile, const struct group *group,
				const struct dwt_advice_options *options, enum study_effort effort,
				struct arena *arena, struct type_visits *visits);

#endif
