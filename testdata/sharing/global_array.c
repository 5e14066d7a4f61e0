// Build: gcc -O0
// Finding: False sharing between neighbouring elements in sums (struct sum)
// Remedy: Pad each element of sums to 64 bytes
#include "threads.h"

static alignas(64) struct sum {
	APART long value;
} sums[2];

static void *add(void *data)
{
	long which = data != NULL, last = 4 * rounds;

	for (long i = 0; i < last; i++)
		sums[which].value += i;
	return NULL;
}

int main(int argc, char **argv)
{
	run_both(argv, add, NULL, add, argv);
	return argc != 2;
}
