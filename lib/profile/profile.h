/* The inside of a profile: a cell for each distinct access, and groups as lists of cells. */
#ifndef DWT_PROFILE_PROFILE_H
#define DWT_PROFILE_PROFILE_H

#include <string.h>

#include "base/arena.h"
#include "base/pool.h"
#include "base/util.h"
#include "base/vec.h"
#include "profile/citation.h"
#include "profile/counts.h"
#include "profile/spot.h"

/* Threads are told apart by their id modulo this, which bounds a cell whatever their number. */
enum {
	THREAD_SLOTS = 64
};

/* The starts of objects are noted in units of this many bytes, modulo 64 units. */
enum {
	START_UNIT = 4
};

/* Where a sample is from, as far as the profile's keys tell that apart; the rest is 0. */
struct cell_source {
	uint64_t label;
	int32_t pid, tid;
	uint64_t cpu; /* its number plus 1, or 0 if it is unknown */
};

static inline struct cell_source dwi_source_within(struct cell_source source, uint64_t keys)
{
	return (struct cell_source){ keys & DWT_KEY_LABEL ? source.label : 0,
				     keys & DWT_KEY_PID ? source.pid : 0,
				     keys & DWT_KEY_THREAD ? source.tid : 0,
				     keys & DWT_KEY_CPU ? source.cpu : 0 };
}

/* Its strings are interned, so equal ones have one address. */
struct cell_key {
	const struct dwt_type *type; /* NULL unless resolved */
	const char *member;
	const char *variable;
	const char *module;
	const char *function;
	const char *file;
	const char *build_id;
	const struct dwt_position *inlined_at;
	const struct dwt_owner *owner;
	const struct dwt_caller *callers;
	const struct dwt_allocation *allocation;
	uint64_t link_pc;
	uint64_t offset; /* 0 if it may follow the data address: see offset in struct cell */
	int64_t displacement;
	uint32_t event;
	uint32_t line;
	uint32_t width;
	uint32_t backtrack;
	uint16_t reason;
	uint16_t bit_offset;
	uint8_t direction;
	bool jit;
	bool skidded;
	bool addressed;
	struct cell_source source;
};

struct cell {
	struct cell_key key;
	struct cell *same_hash;
	/* Where its samples are counted: here, in a cell for an inner type, or nowhere. */
	struct cell *counted;
	bool is_for_people; /* see dwi_cell_for_people() */

	/* Who made the accesses and when, for advice. */
	bool several_processes;
	bool is_counted; /* by a simulator */
	int32_t pid;
	uint64_t first_time;
	uint64_t last_time;
	uint64_t starts; /* a bit for each unit in which an object was seen to start */
	struct dwt_counts counts;
	uint8_t by_thread[THREAD_SLOTS]; /* samples, up to 255 */

	const struct cell *whole; /* itself, or the cell that it counts for */
	uint64_t offset;	  /* of the first sample */
	struct spot spot;
	struct extent extent; /* of the member */
	const char *const *members;
	struct citation citation;
};

/* What takes the place of a profile's results for its groups, during dwt_profile_briefly(). */
struct brief_groups {
	struct arena arena;
	struct pool splits;
};

/* A sample that waits to be counted, while its cell is fetched into the processor's cache. */
struct waiting_sample {
	struct cell_key key;
	uint64_t hash;
	struct dwt_sample sample;
	struct dwt_access access;
};

enum {
	WAITING_SAMPLES = 8
};

struct dwt_profile {
	struct brief_groups *brief; /* or NULL */
	struct dwt_filter filter;
	struct map by_hash;
	VEC(const struct cell *) cells; /* those that pass the filter */
	struct arena memory;
	struct arena results;	  /* emptied by the next sample */
	struct pool splits;	  /* the groups among those, by what was asked */
	struct code_study *study; /* in results, or NULL: see study.h */
	struct waiting_sample waiting[WAITING_SAMPLES]; /* a ring */
	uint64_t added, counted;			/* samples */
};

/* Counts the samples that wait. Only then do the cells tell all. */
enum dwt_status dwi_profile_flush(struct dwt_profile *profile);

/* Frees all groups, and whatever was made of them. */
void dwi_profile_free_results(struct dwt_profile *profile);

struct cell *dwi_find_cell(const struct dwt_profile *profile, const struct cell_key *key);

/* Takes in a new cell, and decides where its counts go. False when out of memory. */
bool dwi_enter_cell(struct dwt_profile *profile, struct cell *cell, bool passes_filter);

struct group {
	struct dwt_group public;
	struct dwt_counts counts;
	const struct cell **cells;
	size_t cell_count;
};

static inline const struct group *dwi_group_of(const struct dwt_group *public)
{
	return (const struct group *)public;
}

/* A group of the cells, which it keeps, with the fields of parent unless that is NULL. */
struct group *dwi_group_create(struct dwt_profile *profile, const struct dwt_group *parent,
			       const struct cell **cells, size_t count);

/* narrow.c. Each returns the cell itself if that will do, or else a copy; NULL without memory. */

/* The cell as one of the outermost type that has this name, which must be on its path. */
struct cell *dwi_cell_for_type(struct arena *arena, struct cell *cell, const char *name);

/* The cell as DWT_BY_OWN_TYPE has it. */
const struct cell *dwi_cell_for_people(struct arena *arena, const struct cell *cell);

/* As strcmp, with NULL last. */
static inline int dwi_compare_names(const char *left, const char *right)
{
	if (left == right)
		return 0;
	return left && right ? strcmp(left, right) : COMPARE(!left, !right);
}

/* By name; types that share one, by size and then by hash. NULL comes last. */
int dwi_compare_types(const struct dwt_type *left, const struct dwt_type *right);

/* By their places in the source. NULL comes last. */
int dwi_compare_allocations(const struct dwt_allocation *left, const struct dwt_allocation *right);
int dwi_compare_owners(const struct dwt_owner *a, const struct dwt_owner *b);

/* Returns from a comparison function unless the two are equal so far. */
#define ORDER_BY(comparison)                                                                       \
	do {                                                                                       \
		int order_so_far = (comparison);                                                   \
		if (order_so_far)                                                                  \
			return order_so_far;                                                       \
	} while (0)

#endif
