/*
 * Counts of resolved samples, by event, type, member and source line, and laid over a type.
 *
 * Add each sample with its access, then drill down with dwt_profile_group():
 *
 *     event > type > member > site     what is hot, and who touches it
 *     event > type > variable > site   which array or global a hot scalar is
 *     event > owner > part > site      whose memory it is
 *     event > caller > type            on whose behalf it is touched
 *     event > reason > site            what was not resolved, and why
 *     event > backtrack                how stepping back from skidded samples ended
 */
#ifndef DWTYPE_PROFILE_H
#define DWTYPE_PROFILE_H

#include <dwtype/access.h>
#include <dwtype/heap.h>
#include <dwtype/sample.h>

DWT_BEGIN_DECLS

/* What else a profile keeps apart, so that it can be grouped by that. Each takes memory. */
enum dwt_profile_keys {
	DWT_KEY_PID = 1 << 0,
	DWT_KEY_THREAD = 1 << 1,
	DWT_KEY_CPU = 1 << 2,
	DWT_KEY_LABEL = 1 << 3,
};

/*
 * Which samples an analysis looks at: those that pass every field that is set. A type or function
 * may be named without its keyword, its leading scopes or its template arguments, so "node" finds
 * "struct node" and "list::node<int>". A module is named by its path or the path's last parts.
 * A function is found anywhere among an access's inlined calls, and a type anywhere on the way to
 * its member: a profile then counts the access as one to that type.
 */
struct dwt_filter {
	size_t struct_size;
	const char *type;
	const char *function;
	const char *module;
	int32_t pid;
	uint32_t event; /* as in struct dwt_sample */
	bool has_pid;
	bool has_event;
	uint64_t keys; /* since 0.2, for a profile: enum dwt_profile_keys */
};

/* The sums over some samples. */
struct dwt_counts;

enum dwt_counter {
	DWT_COUNT_SAMPLES,
	DWT_COUNT_PERIOD,	   /* events, leaving out suspect periods */
	DWT_COUNT_SUSPECT_SAMPLES, /* samples whose period is marked as suspect */
	DWT_COUNT_RESOLVED,	   /* samples that have a type */
	DWT_COUNT_READS,	   /* a read-modify-write is both a read and a write */
	DWT_COUNT_WRITES,
	DWT_COUNT_WEIGHT,   /* latency; divide by DWT_COUNT_WEIGHTED for the mean */
	DWT_COUNT_WEIGHTED, /* samples that carry a latency */
	DWT_COUNT_HITM,
	DWT_COUNT_CONFLICTS, /* samples with DWT_ACCESS_ADDRESS_CONFLICT */
	DWT_COUNT_IN_BLOCKS, /* since 0.2: samples in noted heap blocks, each times its block's
				weight */
};

/* One sum, which stops at UINT64_MAX; 0 for an unknown counter. */
DWT_API uint64_t dwt_count(const struct dwt_counts *counts, enum dwt_counter counter);

/* The samples that were served from that level. */
DWT_API uint64_t dwt_count_level(const struct dwt_counts *counts, enum dwt_cache_level level);

/* The resolved samples whose type rests on exactly that evidence. */
DWT_API uint64_t dwt_count_evidence(const struct dwt_counts *counts, enum dwt_evidence evidence);

/*
 * It takes memory for each distinct access, not for each sample. It points to the types and
 * strings of its accesses, so all must come from one context, which must outlive it. Its functions
 * fail only with DWT_NO_MEMORY or DWT_INVALID_ARGUMENT.
 */
struct dwt_profile;

/* filter may be NULL, and is copied. */
DWT_API enum dwt_status dwt_profile_create(const struct dwt_filter *filter,
					   struct dwt_profile **profile);

/* NULL is ignored. */
DWT_API void dwt_profile_destroy(struct dwt_profile *profile);

/* Counts a sample, resolved or not, if it passes the filter. Frees all groups made so far. */
DWT_API enum dwt_status dwt_profile_add(struct dwt_profile *profile,
					const struct dwt_sample *sample,
					const struct dwt_access *access);

/*
 * Since 0.2. Adds the counts of `from`, and frees the groups of `into`. Both must have the same
 * filter, but `into` may have fewer keys. If `from` is of another context, that too must outlive
 * `into`. After DWT_NO_MEMORY, a part has been added.
 */
DWT_API enum dwt_status dwt_profile_merge(struct dwt_profile *into, struct dwt_profile *from);

/* What to tell samples apart by, and so which fields of struct dwt_group are set. */
enum dwt_group_by {
	DWT_BY_NOTHING,	  /* one group of all, unless there are no samples */
	DWT_BY_EVENT,	  /* event */
	DWT_BY_TYPE,	  /* type; resolved samples only */
	DWT_BY_MEMBER,	  /* type, and member to bit_size; resolved samples only */
	DWT_BY_REASON,	  /* reason; unresolved samples only */
	DWT_BY_MODULE,	  /* module */
	DWT_BY_FUNCTION,  /* module, function and jit */
	DWT_BY_SITE,	  /* the same, with file and line */
	DWT_BY_OPERAND,	  /* width, direction and displacement: all that is known of JIT code */
	DWT_BY_BACKTRACK, /* backtrack; skidded samples only */
	DWT_BY_VARIABLE,  /* variable, by name alone; resolved samples only */

	/* Since 0.2. */
	DWT_BY_OWNER, /* owner, whatever its part; resolved samples only */
	DWT_BY_PART,  /* part; resolved samples only */
	/*
	 * type, as people want it: the program's own within a library's wrapper. In further groups,
	 * members are named without the insides of wrappers and containers. Resolved samples only.
	 */
	DWT_BY_OWN_TYPE,
	/*
	 * The same; but where that is a scalar or a library's, owner instead; else type and user.
	 */
	DWT_BY_SUBJECT,
	DWT_BY_CHAIN, /* as by site, and inlined_at */
	DWT_BY_STACK, /* the same, and callers */
	/*
	 * As by site, for the innermost position outside the system's and the toolchain's sources:
	 * among the inlined calls, else among the callers, and then with callee. Else the
	 * innermost.
	 */
	DWT_BY_OWN_SITE,
	DWT_BY_OWN_FUNCTION, /* module and function of that position */
	DWT_BY_CALLER, /* as by site, for the next such position outwards; all NULL if unknown */
	DWT_BY_INSTRUCTION, /* module, build_id and link_pc, which is 0 for JIT code */
	DWT_BY_ALLOCATION,  /* allocation; by falling DWT_COUNT_IN_BLOCKS */
	/* Each of these is DWT_INVALID_ARGUMENT unless the profile has its key. */
	DWT_BY_PID,    /* pid */
	DWT_BY_THREAD, /* tid */
	DWT_BY_CPU,    /* cpu; samples with DWT_SAMPLE_HAS_CPU only */
	DWT_BY_LABEL,  /* label */
};

/*
 * Samples that have something in common. A group has the fields of its parent as well as its own;
 * the others are 0 or NULL. Only the profile makes groups, and fields may be added at the end.
 */
struct dwt_group {
	const struct dwt_counts *counts;
	uint32_t event;
	enum dwt_reason reason;
	const struct dwt_type *type;

	const char *member;	    /* the path; NULL for a scalar */
	const char *const *members; /* all that its wide accesses cover, ended by NULL; else NULL */
	uint64_t offset;	    /* of the member in type, with each array index as 0 */
	uint64_t size;		    /* of the member; of an array, the element */
	uint32_t bit_offset;
	uint32_t bit_size; /* 0 unless a bit-field */

	const char *module;
	const char *function;
	const char *file;
	uint32_t line;
	bool jit;

	uint32_t width; /* bytes accessed */
	enum dwt_direction direction;
	int64_t displacement;

	uint32_t backtrack; /* as in struct dwt_access */

	const char *variable; /* the object, or the pointer to it; NULL if it has no name */

	/* Since 0.2. */
	const struct dwt_owner *owner; /* NULL if it is unknown */
	enum dwt_part part;
	const struct dwt_position *inlined_at;
	const struct dwt_caller *callers;
	const char *callee; /* the function that the samples are in, else its module */
	/* By subject, without an owner: the function of DWT_BY_OWN_SITE that uses the type. */
	const char *user;
	const char *build_id;
	uint64_t link_pc;
	const struct dwt_allocation *allocation; /* NULL for the samples in no noted block */
	int32_t pid, tid;
	uint32_t cpu;
	uint64_t label;
};

/*
 * Splits the samples of parent, or all if it is NULL, into an array of count groups. Events and
 * backtracking outcomes come by rising number; all else by falling samples, then by name. The
 * groups live until the profile is added to or destroyed; asking again gives the same ones.
 */
DWT_API enum dwt_status dwt_profile_group(struct dwt_profile *profile,
					  const struct dwt_group *parent, enum dwt_group_by by,
					  const struct dwt_group *const **groups, size_t *count);

/*
 * Since 0.2. Calls `work`, which must not change the profile, and then frees the groups that were
 * made meanwhile. Earlier ones stay. So a large profile can be gone through one part at a time.
 */
DWT_API void dwt_profile_briefly(struct dwt_profile *profile, void (*work)(void *data), void *data);

enum dwt_row_kind {
	DWT_ROW_MEMBER,	    /* a member or base that is not opened up, or all of a scalar type */
	DWT_ROW_OPEN,	    /* a nested struct, union or base, or an array of them: rows follow */
	DWT_ROW_CLOSE,	    /* ends a DWT_ROW_OPEN, whose fields it repeats */
	DWT_ROW_HOLE,	    /* unused room between members */
	DWT_ROW_PADDING,    /* unused room after the last member */
	DWT_ROW_CACHE_LINE, /* the next row is the first to start in the line at this offset */
	DWT_ROW_FOLDED,	    /* stands for a run of cold members, and the holes between them */
};

/* One line of a type's layout. It is valid during the visit; fields may be added at the end. */
struct dwt_row {
	enum dwt_row_kind kind;
	uint32_t depth;		     /* 0 for the type's own members */
	const char *name;	     /* NULL for a base or an anonymous member */
	const char *declaration;     /* as in struct dwt_member; NULL if the row is no member */
	const char *path;	     /* such as "slot[].seq"; "" if there is none */
	const struct dwt_type *type; /* NULL if the row is no member */
	uint64_t offset;	     /* from the start of the outermost type, in first elements */
	uint64_t size;		     /* bytes; of a hole or padding, the whole ones */
	uint32_t bit_offset;
	uint32_t bit_size; /* of a bit-field; of a hole or padding, the bits beyond size */
	uint32_t flags;	   /* enum dwt_member_flags */
	uint64_t folded;   /* how many members a DWT_ROW_FOLDED stands for */
	/*
	 * The accesses that start in this row; never NULL. Those of the rows at depth 0, leaving
	 * out DWT_ROW_CLOSE, add up to the type's; so do those of all rows that neither open nor
	 * close.
	 */
	const struct dwt_counts *counts;
	uint64_t
		covered; /* samples of wide accesses that start before this row and reach into it */
	/* The same samples as counts, to split further, say by site; NULL if there are none. */
	const struct dwt_group *group;
	/* Since 0.2. It is no member, but stands for accesses to a union that no one arm claims. */
	bool is_whole;
	/* Since 0.2, given a usage. A hot loop accesses it, with samples or without. */
	bool is_used;
};

enum dwt_layout_flags {
	/* Do not open a standard container, and skip the levels of wrappers with one member. */
	DWT_LAYOUT_FOLD_WRAPPERS = 1 << 0,
};

struct dwt_usage;

/* Zero is the default of every field. */
struct dwt_layout_options {
	size_t struct_size;
	uint32_t line_size; /* bytes in a cache line; 0 gives no DWT_ROW_CACHE_LINE */
	/* A member is cold below this share of the type's samples, from 0 to 1, or without any. */
	double cold_share;
	/* Runs of this many cold members or more become one row; 0 folds none. */
	uint32_t fold_run;
	/* Open up cold nested members too. Arrays are opened only if they are not cold. */
	bool open_cold;
	uint64_t flags; /* since 0.2: enum dwt_layout_flags */
	/* Since 0.2. From dwt_profile_usage() for this group: no member that it uses is cold. */
	const struct dwt_usage *usage;
};

/*
 * Visits the rows of the layout of group->type by rising offset, with the group's samples laid
 * over them. An array is one element, whatever its length. The type is taken to start a cache
 * line. Nesting is opened 32 levels deep. options may be NULL.
 */
DWT_API enum dwt_status
dwt_profile_layout(struct dwt_profile *profile, const struct dwt_group *group,
		   const struct dwt_layout_options *options,
		   enum dwt_status (*visit)(void *data, const struct dwt_row *row), void *data);

DWT_END_DECLS

#endif
