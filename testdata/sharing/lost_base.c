// Build: gcc -O0
// Finding: False sharing within struct job
// Remedy: Declare each of total and points with alignas(64).
#include "threads.h"

/* The load of points overwrites its base, and the store to total ends a loop's body. */
struct job {
	APART long total;
	APART int *points;
};

static alignas(64) volatile int done;

static void *add(void *data)
{
	struct job *job = data;

	while (!done)
		job->total++;
	return NULL;
}

static void *sum(void *data)
{
	struct job *job = data;
	long result = 0, last = 4 * rounds;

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
