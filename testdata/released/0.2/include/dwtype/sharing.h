/*
 * Cache lines that threads contend for.
 *
 * An encounter is two samples of different threads on one cache line, close in time, at least one
 * of them a write. It takes data addresses, sampled or recomputed from registers, and times.
 */
#ifndef DWTYPE_SHARING_H
#define DWTYPE_SHARING_H

#include <dwtype/heap.h>
#include <dwtype/profile.h>

DWT_BEGIN_DECLS

/*
 * Its memory is bounded. It points to the types and strings of its accesses, so all must come from
 * one context, which must outlive it. Its functions fail only with DWT_NO_MEMORY or
 * DWT_INVALID_ARGUMENT.
 */
struct dwt_sharing;

/* Zero is the default of every field. */
struct dwt_sharing_options {
	size_t struct_size;
	/* Copied. Its type, function and module need match only one side of an encounter. */
	const struct dwt_filter *filter;
	uint64_t window;	 /* nanoseconds that count as close in time; 10 ms by default */
	uint64_t min_encounters; /* for a finding; 5 by default */
	uint32_t line_size;	 /* bytes in a cache line, a power of two; 64 by default */
};

/* options may be NULL. */
DWT_API enum dwt_status dwt_sharing_create(const struct dwt_sharing_options *options,
					   struct dwt_sharing **sharing);

/* NULL is ignored. */
DWT_API void dwt_sharing_destroy(struct dwt_sharing *sharing);

/* Takes a sample, resolved or not. Give them in time order. Frees all findings made so far. */
DWT_API enum dwt_status dwt_sharing_add(struct dwt_sharing *sharing,
					const struct dwt_sample *sample,
					const struct dwt_access *access);

enum dwt_sharing_kind {
	DWT_SHARING_FALSE,   /* the threads use different bytes: moving them apart helps */
	DWT_SHARING_TRUE,    /* they use the same bytes */
	DWT_SHARING_UNKNOWN, /* HITM shows contention, and no writer was sampled */
};

enum dwt_sharing_scope {
	DWT_SCOPE_UNKNOWN,  /* types and addresses do not tell */
	DWT_SCOPE_OBJECT,   /* within one object */
	DWT_SCOPE_ELEMENTS, /* neighbours of one type: array elements, or adjacent heap blocks */
	DWT_SCOPE_OBJECTS,  /* unrelated objects that happen to lie side by side */
};

/* One thread's accesses to one member from one source line. Fields may be added at the end. */
struct dwt_party {
	const struct dwt_type *type; /* NULL if unresolved */
	const char *variable;	     /* NULL unless the object is a global */
	const char *member;	     /* NULL for a scalar */
	uint64_t offset;	     /* of the member in type, with each array index as 0 */
	uint64_t size;
	const char *module;
	const char *function;
	const char *file;
	uint32_t line;
	enum dwt_direction direction;
	int32_t pid;
	int32_t tid; /* with pid, -1 for the threads past the limit of detail */
	uint64_t encounters;
	uint64_t hitm;		 /* encounters in which this side's sample had HITM */
	uint64_t lowest_address; /* run-time */
	uint64_t highest_address;
	uint64_t lowest_element; /* of a global array, if has_element */
	uint64_t highest_element;
	bool has_element;
	/* Since 0.2. Each may be NULL. */
	const struct dwt_owner *owner;
	const struct dwt_allocation *allocation;
	struct dwt_position own; /* the nearest place in the program's own code */
};

/*
 * The encounters of one kind and scope between two globals or types; so all heap objects of a type
 * make one finding. Fields may be added at the end.
 */
struct dwt_finding {
	enum dwt_sharing_kind kind;
	enum dwt_sharing_scope scope;
	uint64_t encounters;
	uint64_t hitm;	       /* encounters with HITM on either side */
	uint64_t line_address; /* run-time: one of the lines, from the busiest pair of parties */
	const struct dwt_party *const *parties; /* by object, offset and thread */
	size_t party_count;
	/* Since 0.2. */
	uint64_t samples;   /* that took part in its encounters: the time that it can cost */
	uint64_t uncertain; /* encounters that rest on a likely address */
	const char *remedy; /* what to do, for people, in the program's language */
};

/* A member that is written by samples without an address. Fields may be added at the end. */
struct dwt_unseen {
	const struct dwt_type *type;
	const char *variable; /* NULL unless the object is a global */
	const char *member;   /* NULL for a scalar */
	const struct dwt_owner *owner;
	uint64_t samples; /* without an address, reads included */
	uint64_t writes;  /* with an address or without */
};

/* Only the library makes one. Fields may be added at the end. */
struct dwt_sharing_report {
	const struct dwt_finding *const *findings; /* by falling samples */
	size_t finding_count;
	uint64_t samples; /* that passed the filter's pid and event */
	uint64_t usable;  /* those of them with a data address and a time */
	uint64_t dropped; /* encounters that were past the limit of memory */
	/* Since 0.2: what the analysis could not look at. */
	uint64_t addressless; /* samples that may have touched data, and have no address */
	const struct dwt_unseen *const
		*unseen; /* those with 1% of all samples, by falling samples */
	size_t unseen_count;
};

/*
 * What has been found so far. It lives until the next dwt_sharing_add() or dwt_sharing_destroy().
 */
DWT_API enum dwt_status dwt_sharing_report(struct dwt_sharing *sharing,
					   const struct dwt_sharing_report **report);

DWT_END_DECLS

#endif
