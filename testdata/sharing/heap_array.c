// Build: clang -O2
// Finding: False sharing between neighbouring elements in struct worker, the 64-byte block from
// Remedy: allocate it with aligned_alloc(64, size) at
#include "threads.h"

struct worker {
	APART _Atomic long done;
	long step;
};

static void *work(void *data)
{
	struct worker *worker = data;

	for (long i = rounds; i > 0; i--)
		worker->done += worker->step;
	return NULL;
}

int main(int argc, char **argv)
{
	struct worker *workers = allocate_lines(2 * sizeof(*workers));

	run_both(argv, work, &workers[0], work, &workers[1]);
	return argc != 2;
}
