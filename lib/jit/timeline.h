/* Address ranges that overwrite each other over time. A zeroed timeline is empty. */
#ifndef DWT_JIT_TIMELINE_H
#define DWT_JIT_TIMELINE_H

#include <dwtype/status.h>

#include "base/vec.h"

struct timeline_range {
	uint64_t since;
	uint64_t low, high; /* high is excluded */
	union {
		void *pointer;
		size_t index;
	} item;
	size_t order; /* set by the timeline: of equal times, the range added last wins */
};

/* A segment tree over the ranges' ends, which is built by the first search after a change. */
struct timeline {
	VEC(struct timeline_range) ranges;
	size_t added;
	bool is_indexed;
	VEC(uint64_t) ends;	/* sorted and distinct; leaf N spans from end N to the next */
	VEC(size_t) node_start; /* where each node's members start */
	VEC(size_t) members;	/* indexes of the ranges that cover a node, rising */
};

/* False when out of memory. */
bool dwi_timeline_add(struct timeline *timeline, struct timeline_range range);

/* Removes the ranges whose item, a pointer, passes the test. */
void dwi_timeline_remove(struct timeline *timeline, bool (*is_gone)(const void *item));

struct timeline_match {
	const struct timeline_range *range; /* the last to cover the address by then, or NULL */
	size_t rivals;			    /* how many cover it at any time */
};

/* The match is valid until the timeline changes. Fails only for lack of memory. */
enum dwt_status dwi_timeline_find(struct timeline *timeline, uint64_t address, uint64_t time,
				  struct timeline_match *match);

void dwi_timeline_free(struct timeline *timeline);

#endif
