// Build: gcc -O2 -fno-toplevel-reorder
// Finding: False sharing between hits (long int) and misses (long int)
// Remedy: Declare each of
#include "threads.h"

static alignas(64) long hits = 1;
static APART long misses = 1;

static void *count(void *counter)
{
	for (long i = rounds; i > 0; i--)
		__sync_fetch_and_add((long *)counter, 1);
	return NULL;
}

int main(int argc, char **argv)
{
	run_both(argv, count, &hits, count, &misses);
	return argc != 2;
}
