// Build: gcc -O2
// Finding: False sharing within struct meter
// Remedy: Declare each of events and limit with alignas(64).
#include "threads.h"

struct meter {
	APART _Atomic long events;
	APART volatile long limit;
};

static void *count(void *data)
{
	struct meter *meter = data;

	for (long i = rounds; i > 0; i--)
		meter->events++;
	meter->limit = 1;
	return NULL;
}

static void *watch(void *data)
{
	struct meter *meter = data;

	for (long i = 8 * rounds; i > 0 && !meter->limit; i--)
		continue;
	return NULL;
}

int main(int argc, char **argv)
{
	struct meter *meter = allocate_lines(sizeof(*meter));

	run_both(argv, count, meter, watch, meter);
	return argc != 2;
}
