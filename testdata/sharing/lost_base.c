// Build: gcc -O0
// Finding: False sharing within struct job
// Remedy: Declare each of total and points with alignas(64).
#define _GNU_SOURCE
#include <sched.h>

#include "threads.h"

/* The load of points overwrites its base, and the store to total ends a loop's body. */
struct job {
	APART long total;
	APART int *points;
};

static alignas(64) volatile int done;

/* On one core the load never waits, so a timer would not see it. Each thread takes its own. */
static void take_core(int index)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores) != 0)
		return;
	for (int core = 0; core < CPU_SETSIZE; core++) {
		if (CPU_ISSET(core, &cores) && index-- == 0) {
			CPU_ZERO(&cores);
			CPU_SET(core, &cores);
			sched_setaffinity(0, sizeof(cores), &cores);
			return;
		}
	}
}

static void *add(void *data)
{
	struct job *job = data;

	take_core(0);
	while (!done)
		job->total++;
	return NULL;
}

static void *sum(void *data)
{
	struct job *job = data;
	long result = 0, last = 4 * rounds;

	take_core(1);
	for (long i = 0; i < last; i++)
		result += job->points[i & 7];
	done = 1;
	free(job->points);
	return result ? data : NULL;
}

int main(int argc, char **argv)
{
	struct job *job = allocate_lines(sizeof(*job));

	job->points = allocate_lines(8 * sizeof(int));
	run_both(argv, add, job, sum, job);
	return argc != 2;
}
