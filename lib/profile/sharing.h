/* The inside of the sharing analysis: recent touches, and the links that encounters make. */
#ifndef DWT_PROFILE_SHARING_H
#define DWT_PROFILE_SHARING_H

#include <dwtype/sharing.h>

#include "base/pool.h"
#include "base/vec.h"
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
	int32_t pid;
	int32_t tid;
	uint32_t line;
	uint32_t direction;
};

struct actor {
	struct actor_key key;
	struct extent extent;
	struct member_path path;
	bool passes_filter;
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
	uint64_t line_address; /* of the first */
	bool filtered_out;
	bool is_reported; /* by the last report */
};

struct dwt_sharing {
	struct dwt_sharing_options options;
	struct dwt_filter filter;
	struct touch *recent;
	uint64_t sequence; /* of the last touch */
	struct pool actors;
	struct pool link_pool;
	VEC(struct actor_link *) links; /* those that pass the filter */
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

#define EMPTY_INTERVAL ((struct interval){ UINT64_MAX, 0 })

#endif
