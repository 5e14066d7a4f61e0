// Build: gcc -O2
// Finding: False sharing within tally (struct tally)
// Remedy: Declare each of in and out with alignas(64).
#include "threads.h"

static alignas(64) struct tally {
	APART _Atomic long in;
	APART _Atomic long out;
} tally;

static void *count_in(void *unused)
{
	for (long i = rounds; i > 0; i--)
		tally.in++;
	return unused;
}

static void *count_out(void *unused)
{
	for (long i = rounds; i > 0; i--)
		tally.out++;
	return unused;
}

int main(int argc, char **argv)
{
	run_both(argv, count_in, NULL, count_out, NULL);
	return argc != 2;
}
