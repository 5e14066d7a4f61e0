/*
 * Each program here shares a cache line falsely, and is its own twin: with FIXED defined, it has
 * done what `dwtype sharing` says. Its first lines tell bench/sharing and the tests how to build
 * it, and what the finding must say. Its argument is the number of rounds.
 */
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#ifdef FIXED
#define APART alignas(64)
#else
#define APART
#endif

static long rounds;

static inline void run_both(char **argv, void *(*first)(void *), void *first_data,
			    void *(*second)(void *), void *second_data)
{
	pthread_t threads[2];

	rounds = strtol(argv[1], NULL, 10);
	pthread_create(&threads[0], NULL, first, first_data);
	pthread_create(&threads[1], NULL, second, second_data);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

/* Zeroed, and at the start of a line, so that chance parts nothing. */
static inline void *allocate_lines(size_t size)
{
	return memset(aligned_alloc(64, (size + 63) / 64 * 64), 0, size);
}
