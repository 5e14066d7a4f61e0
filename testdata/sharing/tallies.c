// Build: gcc -O2
// Finding: the 16-byte blocks from tallies.c:12
// Remedy: Allocate with aligned_alloc(64, size) at tallies.c:12
#include "threads.h"

#include <stdint.h>

/* The allocator puts small blocks side by side. */
static long *new_tally(void)
{
#ifndef FIXED
	return calloc(2, sizeof(long));
#else
	return allocate_lines(2 * sizeof(long));
#endif
}

static void *count(void *data)
{
	long *tally = data;

	for (long i = rounds; i > 0; i--)
		__sync_fetch_and_add(tally, 1);
	return NULL;
}

int main(int argc, char **argv)
{
	long *tallies[8];
	int first = 0;

	for (int i = 0; i < 8; i++)
		tallies[i] = new_tally();
	while (first < 6 && (uintptr_t)tallies[first] / 64 != (uintptr_t)tallies[first + 1] / 64)
		first++;
	run_both(argv, count, tallies[first], count, tallies[first + 1]);
	return argc != 2;
}
