/* The truth for tests/process/owners.c: each heap block, with the owner that the program means. */
#include <stdlib.h>

#define APART __attribute__((noinline))
#define MARK() __asm__ volatile("int3" ::: "memory")

struct block {
	const char *owner;
	char *start, *end;
};

struct block blocks[4096];
long block_count;
const char *next_owner;

APART static void *allocate(size_t size)
{
	char *start = (char *)calloc(1, size);
	struct block block = { next_owner, start, start + size };

	if (next_owner)
		blocks[block_count++] = block;
	return start;
}
