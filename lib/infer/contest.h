/* The candidates for one access, as choose.c weighs them and explain.c shows them. */
#ifndef DWT_INFER_CONTEST_H
#define DWT_INFER_CONTEST_H

#include "infer/inference.h"

/* How well a candidate explains the access, from worst to best. */
enum grade {
	GRADE_NONE,		/* the access does not fit it */
	GRADE_DOUBTFUL,		/* a scalar that fits badly, or is known only off this path */
	GRADE_LOOSE,		/* the access cuts across its members */
	GRADE_SCALAR_NEIGHBOUR, /* a scalar, if the pointer is into an array of them */
	GRADE_NEIGHBOUR,	/* an aggregate, likewise */
	GRADE_UNPROVEN,		/* an aggregate that fits, but is not known on this path */
	GRADE_SCALAR,		/* a scalar that fits */
	GRADE_BYTES,		/* an aggregate, in raw bytes of it or just outside an array */
	GRADE_GOOD,		/* members of an aggregate, or a global */
};

/* What tells two candidates apart, from the last resort to what counts most. */
enum criterion {
	CRITERION_NONE,
	CRITERION_NEARNESS,
	CRITERION_SCOPE,
	CRITERION_RANK,
	CRITERION_GRADE,
};

struct contest {
	struct tag_witness witness; /* first, so that it leads to the contest */
	struct inference *in;
	struct value address;
	uint32_t step;
	struct probe probe;
	struct candidates list;
	uint8_t grades[MAX_CANDIDATES];
	unsigned best; /* the winner or, after a refusal, the one that came closest */
};

/* The criterion that decides between two candidates: positive if left wins, negative if right. */
int dwi_compare_entrants(const struct contest *contest, unsigned left, unsigned right);

/* How badly the other accesses through the same pointer fit that candidate. */
unsigned dwi_misfits_of(const struct contest *contest, unsigned index);

/* Does what dwi_choose() does, and leaves the contest for inspection. */
void dwi_hold_contest(struct inference *in, struct value address, uint32_t step, struct probe probe,
		      struct contest *contest, struct choice *choice);

/* tags.c: the function of a contest's witness. */
void dwi_exclude_variants(const struct tag_witness *witness, const struct shape *variants,
			  uint64_t distance, bool *is_excluded);

/* Whether the access is reached only through a test of a small member earlier in the object. */
bool dwi_is_after_test_of_kind(const struct contest *contest, const struct pointing *object);

#endif
