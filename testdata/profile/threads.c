/*
 * Two threads that each add to a counter, placed as the argument says:
 *
 *     members    two members of the global `tally`      false sharing
 *     heap       the same in an object on the heap      false sharing
 *     elements   two elements of the global `slots`     false sharing
 *     same       one member of `tally`                  true sharing
 *     padded     two members, a cache line apart        none
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct tally {
	long in;
	long out;
	char gap[112];
	long far;
};

struct slot {
	long count;
};

_Alignas(64) struct tally tally;
_Alignas(64) struct slot slots[8];

static pthread_barrier_t start;

/* CPU time, so that a busy machine gives as many samples as an idle one. */
static int has_time_left(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec == 0 && used.tv_nsec < 200 * 1000 * 1000;
}

#define WORKER(name, type, member)                                                                 \
	static void *name(void *argument)                                                          \
	{                                                                                          \
		type *object = argument;                                                           \
                                                                                                   \
		pthread_barrier_wait(&start);                                                      \
		while (has_time_left())                                                            \
			for (int i = 0; i < 20000; i++)                                            \
				__atomic_fetch_add(&object->member, 1, __ATOMIC_RELAXED);          \
		return NULL;                                                                       \
	}

WORKER(count_in, struct tally, in)
WORKER(count_out, struct tally, out)
WORKER(count_far, struct tally, far)
WORKER(count_slot, struct slot, count)

static int run(void *(*first)(void *), void *first_object, void *(*second)(void *),
	       void *second_object)
{
	pthread_t a, b;

	return pthread_barrier_init(&start, NULL, 2) ||
	       pthread_create(&a, NULL, first, first_object) ||
	       pthread_create(&b, NULL, second, second_object) || pthread_join(a, NULL) ||
	       pthread_join(b, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "members";
	struct tally *object = strcmp(mode, "heap") ? &tally : aligned_alloc(64, 192);

	if (strcmp(mode, "elements") == 0)
		return run(count_slot, &slots[2], count_slot, &slots[3]);
	if (strcmp(mode, "same") == 0)
		return run(count_in, object, count_in, object);
	return run(count_in, object, strcmp(mode, "padded") ? count_out : count_far, object);
}
