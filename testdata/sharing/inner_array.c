// Build: gcc -O2
// Finding: False sharing between neighbouring elements in struct ring
// Remedy: Pad each element of slots to 64 bytes
#include "threads.h"

struct ring {
	struct slot {
		APART _Atomic long put;
		_Atomic long taken;
	} slots[4];
	int first, second;
};

static void *put(void *data)
{
	struct ring *ring = data;
	int slot = ring->first;

	for (long i = rounds; i > 0; i--)
		ring->slots[slot].put++;
	return NULL;
}

static void *take(void *data)
{
	struct ring *ring = data;
	int slot = ring->second;

	for (long i = rounds; i > 0; i--)
		ring->slots[slot].taken++;
	return NULL;
}

int main(int argc, char **argv)
{
	struct ring *ring = allocate_lines(sizeof(*ring));

	ring->second = 1;
	run_both(argv, put, ring, take, ring);
	return argc != 2;
}
