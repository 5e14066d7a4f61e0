// Build: gcc -O2 -D_GNU_SOURCE
// Finding: False sharing within struct stats
// Remedy: Declare each of accepted and handled with alignas(64).
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "threads.h"

struct stats {
	APART _Atomic long accepted;
	APART _Atomic long handled;
};

/* After the fork each process has its own, at one address. That is no sharing. */
static _Atomic long private_count;

int main(int argc, char **argv)
{
	int memory = memfd_create("stats", 0);
	struct stats *stats;

	rounds = strtol(argv[1], NULL, 10);
	if (argc != 2 || ftruncate(memory, 4096) != 0)
		return 1;
	stats = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (fork() == 0) {
		/* The child sees the object at another address. */
		stats = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
		for (long i = rounds; i > 0; i--, private_count++)
			stats->accepted++;
		_exit(0);
	}
	for (long i = rounds; i > 0; i--, private_count++)
		stats->handled++;
	return wait(NULL) < 0;
}
