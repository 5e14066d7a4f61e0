/*
 * Address ranges that may overlap, found by an address inside them. They are kept in a VEC of any
 * struct that starts with a struct span.
 */
#ifndef DWT_BASE_SPANS_H
#define DWT_BASE_SPANS_H

#include "base/vec.h"

struct address_range {
	uint64_t low, high; /* high is excluded */
};

static inline bool dwi_range_holds(struct address_range range, uint64_t address)
{
	return range.low <= address && address < range.high;
}

struct span {
	uint64_t low, high; /* high is excluded */
	uint64_t reach;	    /* the greatest high up to here, which ends a search backwards */
};

/* Sorts by low, keeping the order of equals, and readies the spans for searching. */
#define SPANS_FINISH(vec) dwi_spans_finish((vec)->items, (vec)->count, sizeof(*(vec)->items))

/* The last span that holds address, or NULL. */
#define SPANS_FIND(vec, address)                                                                   \
	((__typeof__((vec)->items + 0))dwi_spans_find((vec)->items, (vec)->count,                  \
						      sizeof(*(vec)->items), address))

/* Each span that holds address, last first. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator cannot be parenthesised */
#define SPANS_FOR_EACH(item, vec, address)                                                         \
	for (__typeof__((vec)->items + 0) item = SPANS_FIND(vec, address); item;                   \
	     item = dwi_spans_find_among((vec)->items, item - (vec)->items, sizeof(*item),         \
					 address))
/* NOLINTEND(bugprone-macro-parentheses) */

/* False when out of memory. */
bool dwi_spans_finish(void *items, size_t count, size_t item_size);

/* Searches the first count items, none of which starts after address. */
void *dwi_spans_find_among(void *items, size_t count, size_t item_size, uint64_t address);

static inline void *dwi_spans_find(void *items, size_t count, size_t item_size, uint64_t address)
{
	return dwi_spans_find_among(items, dwi_count_at_most(items, count, item_size, address),
				    item_size, address);
}

/* The span of size bytes at low, cut at the end of the address space. */
static inline struct span dwi_span(uint64_t low, uint64_t size)
{
	return (struct span){ .low = low,
			      .high = size > UINT64_MAX - low ? UINT64_MAX : low + size };
}

#endif
