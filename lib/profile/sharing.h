/* The inside of the sharing analysis: recent touches, and the links that encounters make. */
#ifndef DWT_PROFILE_SHARING_H
#define DWT_PROFILE_SHARING_H

#include <dwtype/sharing.h>

#include "base/pool.h"
#include "base/vec.h"
#include "profile/citation.h"
#include "profile/spot.h"

/* Who touched what from where. A pool's key, so it has no padding. */
struct actor_key {
	const struct dwt_type *type;
	const char *variable;
	const char *member;
	const char *module;
	const char *function;
	const char *file;
	const struct dwt_position *inlined_at; /* only if the filter needs it */
	const struct dwt_owner *owner;
	const struct dwt_allocation *allocation;
	const char *own_function;
	const char *own_file;
	uint64_t own_line;
	int32_t pid;
	int32_t tid;
	uint32_t line;
	uint32_t direction;
};

struct actor {
	struct actor_key key;
	struct extent extent;
	struct member_path path;
	bool is_in_lock;
	bool passes_filter;
};

/* One sample on one cache line. */
struct touch {
	/* Where it is for all who can see it: in a process, the kernel or a shared object. */
	uint64_t space;
	uint64_t place;
	uint64_t line;	   /* the place of the line's first byte */
	uint64_t sequence; /* 0 in a free way */
	uint64_t time;
	uint64_t address;
	uint64_t block; /* the place where its heap block starts, or 0 */
	uint64_t offset;
	uint64_t element;
	uint32_t size;
	uint16_t bit_offset;
	uint8_t bit_size;
	uint8_t counted_kinds; /* a bit for each kind of sharing that it is a sample of */
	bool has_element : 1;
	bool is_indexed : 1;
	bool is_likely : 1;
	bool hitm : 1;
	/* How it relates to the sample of this call of dwt_sharing_add(). */
	uint64_t related_call;
	uint8_t related_kind, related_scope;
	struct actor_key actor;
	const struct actor *interned; /* from its first encounter on */
};

/* A pool's key, so it has no padding. */
struct link_key {
	const struct actor *actors[2]; /* the second is NULL if the kind is unknown */
	uint32_t kind;		       /* enum dwt_sharing_kind */
	uint32_t scope;		       /* enum dwt_sharing_scope */
};

struct interval {
	uint64_t lowest;
	uint64_t highest; /* below lowest if it is empty */
};

struct link_side {
	struct interval addresses;
	struct interval elements;
	uint64_t hitm;
};

/* All the encounters of two actors. */
struct actor_link {
	struct link_key key;
	struct link_side sides[2];
	uint64_t encounters;
	uint64_t hitm;
	uint64_t samples;
	uint64_t uncertain;
	uint64_t across_blocks; /* encounters of two heap blocks */
	uint64_t line_address;	/* of the first */
	bool is_in_shared_memory;
	bool filtered_out;
	bool is_reported; /* by the last report */
};

struct dwt_sharing {
	struct dwt_sharing_options options;
	struct dwt_filter filter;
	struct touch *recent;
	uint64_t sequence; /* of the last touch */
	uint64_t calls;	   /* of dwt_sharing_add() */
	struct pool actors;
	struct pool link_pool;
	VEC(struct actor_link *) links; /* those that pass the filter */
	struct pool unseen;
	struct dwt_sharing_report report;
	bool report_is_current;
	struct arena strings;
	struct arena results; /* emptied by the next sample */
};

static inline void dwi_interval_join(struct interval *interval, struct interval other)
{
	if (other.lowest < interval->lowest)
		interval->lowest = other.lowest;
	if (other.highest > interval->highest)
		interval->highest = other.highest;
}

static inline uint64_t dwi_distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* scope.c. Fills in the member that a touch is of. False without memory. */
bool dwi_describe_touch(struct touch touch, struct actor *actor);

/* The kind and scope of an encounter, without its actors. It fails only without memory. */
enum dwt_status dwi_relate_touches(const struct touch *a, const struct touch *b,
				   struct link_key *key);

/* remedy.c. What to do about a finding, from its busiest link; NULL without memory. */
const char *dwi_remedy(struct dwt_sharing *sharing, const struct actor_link *link);

/* unseen.c. Both fail only without memory. */
enum dwt_status dwi_note_unseen(struct dwt_sharing *sharing, const struct dwt_access *access,
				bool has_address, bool writes);
enum dwt_status dwi_list_unseen(struct dwt_sharing *sharing);

#define EMPTY_INTERVAL ((struct interval){ UINT64_MAX, 0 })

#endif
