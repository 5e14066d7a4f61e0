/* What the branches on the way to a step say of the values that they tested. */
#ifndef DWT_CODE_GUARDS_H
#define DWT_CODE_GUARDS_H

#include "code/code.h"

enum {
	MAX_GUARDS = 12
};

/* A test of one loaded value, whose outcome every path to some step shares. */
struct guard {
	const struct node *load;
	const struct block *entered; /* where that outcome leads */
	const struct hub *table;     /* of a switch; else there is a branch and its comparison */
	const struct step *branch;
	const struct node *compare;
	bool was_taken;
};

struct guards {
	unsigned count;
	struct guard items[MAX_GUARDS]; /* the nearest first */
};

/* The comparison that the branch at the end of the block acts on, or NULL. */
const struct node *dwi_compare_of_branch(const struct code *code, const struct block *block);

void dwi_find_guards(const struct code *code, uint32_t step, struct guards *guards);

/* Whether control would have gone another way, had the load read that number. */
bool dwi_guard_excludes(const struct code *code, const struct guard *guard, uint64_t loaded);

/* Whether the test lets that number through, and not those that differ from it in one bit. */
bool dwi_guard_allows_only(const struct code *code, const struct guard *guard, uint64_t loaded);

/* Whether the test found two things equal. */
bool dwi_guard_is_match(const struct guard *guard);

#endif
