/* The events that are worth asking perf for, and what to sample with each. */
#ifndef DWT_TOOLS_PERF_EVENTS_H
#define DWT_TOOLS_PERF_EVENTS_H

#include "cli.h"

enum candidate_traits {
	HAS_LATENCY = 1 << 0,
	HAS_STACK = 1 << 1,	  /* its stack is that of the sampled instruction */
	HAS_REGISTERS = 1 << 2,	  /* they are from before the sampled IP's instruction */
	USER_MODE_ONLY = 1 << 3,  /* perf is to leave the kernel's code out */
	USER_CHAIN_ONLY = 1 << 4, /* and its callers, which take the same rights */
	IS_TRACE = 1 << 5,	  /* perf makes its samples afterwards */
};

struct event_choice {
	char *events; /* for perf record -e */
	const char *why;
	unsigned traits;
	size_t event_count; /* how many perf must open; 0 if that is not known */
};

/* From the best down. */
struct event_choices {
	struct event_choice *items;
	size_t count;
};

/*
 * The ways to sample the event that the user asked for, or memory accesses if that is NULL.
 * known_events is what `perf list --raw-dump pmu` prints.
 */
struct event_choices list_candidates(const char *known_events, const char *asked, bool with_kernel);

void free_candidates(struct event_choices *candidates);

#endif
