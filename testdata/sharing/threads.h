/*
 * Each program here shares a cache line falsely, and is its own twin: with FIXED defined, it has
 * done what `dwtype sharing` says. Its first lines tell bench/sharing and the tests how to build
 * it, and what the finding must say. Its argument is the number of rounds.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#ifdef FIXED
#define APART alignas(64)
#else
#define APART
#endif

static long rounds;

/* On one core an access never waits, so a timer would hardly see it. Each thread gets its own. */
static inline void start_on_core(int index, pthread_t *thread, void *(*work)(void *), void *data)
{
	pthread_attr_t attributes;
	cpu_set_t cores;

	pthread_attr_init(&attributes);
	CPU_ZERO(&cores);
	sched_getaffinity(0, sizeof(cores), &cores);
	for (int core = 0; core < CPU_SETSIZE; core++) {
		if (CPU_ISSET(core, &cores) && index-- == 0) {
			CPU_ZERO(&cores);
			CPU_SET(core, &cores);
			pthread_attr_setaffinity_np(&attributes, sizeof(cores), &cores);
		}
	}
	pthread_create(thread, &attributes, work, data);
	pthread_attr_destroy(&attributes);
}

static inline void run_both(char **argv, void *(*first)(void *), void *first_data,
			    void *(*second)(void *), void *second_data)
{
	pthread_t threads[2];

	rounds = strtol(argv[1], NULL, 10);
	start_on_core(0, &threads[0], first, first_data);
	start_on_core(1, &threads[1], second, second_data);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

/* Zeroed, and at the start of a line, so that chance parts nothing. */
static inline void *allocate_lines(size_t size)
{
	return memset(aligned_alloc(64, (size + 63) / 64 * 64), 0, size);
}
