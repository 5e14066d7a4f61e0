/* What the files that implement process/space.h share. */
#ifndef DWT_PROCESS_SPACE_STATE_H
#define DWT_PROCESS_SPACE_STATE_H

#include "process/space.h"

/*
 * Disjoint regions by falling address. The unused room is a gap where the last change was, since
 * the next one is mostly beside it. A fork shares its parent's layout until either changes it.
 */
struct region_list {
	size_t users;
	bool has_stack; /* so data mappings are told as well as executable ones */
	struct mapped_region *slots;
	size_t count, gap_start, gap_size;
};

struct past_region {
	uint64_t until;
	struct mapped_region region;
};

/* A process from its fork or exec to the next one. */
struct life {
	uint64_t since;
	struct region_list *layout; /* NULL if nothing is mapped */
	VEC(struct past_region) past;
};

struct fork_note {
	uint64_t time;
	int32_t child_pid;
};

struct process {
	int32_t pid;
	VEC(struct life) lives; /* by rising time; there is always one */

	/* history.c */
	VEC(struct space_change) changes; /* by time, but for those told since it was settled */
	size_t sorted_count;
	VEC(struct fork_note) forks; /* of its children, by time; some may have exited */
	uint64_t latest;	     /* the time of its last change */
	uint64_t forgotten;	     /* that of the last one which can no longer be undone */
	uint64_t redo_after;	     /* if it is unsettled: the changes that are out of place */
	bool is_unsettled, has_told_children;
};

static inline struct process *dwi_find_process(const struct spaces *spaces, int32_t pid)
{
	return dwi_map_get(&spaces->by_pid, (uint32_t)pid);
}

static inline struct life *dwi_present_life(const struct process *process)
{
	return &process->lives.items[process->lives.count - 1];
}

/* space.c. Each bool is false when out of memory. */

/* NULL is ignored. */
void dwi_release_layout(struct spaces *spaces, struct region_list *layout);
void dwi_free_life(struct spaces *spaces, struct life *life);

/* Puts `added`, or nothing if it is NULL, in place of the range, at the life's latest time. */
bool dwi_change_life(struct spaces *spaces, struct life *life, uint64_t time,
		     struct address_range range, const struct mapped_region *added);

/* The same, without keeping what was there as the past. */
bool dwi_overwrite_life(struct spaces *spaces, struct life *life, struct address_range range,
			const struct mapped_region *added);

/* Frees `count` of the life's past regions, from that index on. */
void dwi_drop_past(struct spaces *spaces, struct life *life, size_t first, size_t count);

/* What the process had mapped at that time, for the caller to release; NULL for nothing. */
bool dwi_layout_at(struct spaces *spaces, const struct process *process, uint64_t time,
		   struct region_list **layout);

#endif
