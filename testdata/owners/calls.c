/* Frames of many kinds, for tests/process/stacks.c to unwind between the two marks. */
#include <alloca.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define MARK() __asm__ volatile("int3" ::: "memory")

volatile long sink;

APART long leaf(long number)
{
	return sink += number;
}

static inline __attribute__((always_inline)) long inlined(long number)
{
	return leaf(number) + 1;
}

APART long recursive(long depth)
{
	sink += depth ? recursive(depth - 1) : inlined(depth);
	return sink;
}

APART long with_alloca(long size)
{
	volatile char *room = alloca(size);

	room[size - 1] = 1;
	return recursive(3) + room[size - 1];
}

APART long realigned(long size)
{
	volatile char room[64] __attribute__((aligned(128))), varying[size];

	room[0] = varying[0] = 1;
	return with_alloca(size) + room[0] + varying[0];
}

APART int compare(const void *left, const void *right)
{
	return (int)(*(const long *)left - *(const long *)right + leaf(0) * 0);
}

APART long through_libc(void)
{
	long numbers[] = { 3, 1, 4, 1, 5, 9, 2, 6 };

	qsort(numbers, 8, sizeof(long), compare);
	return numbers[0];
}

int main(int argc, char **argv)
{
	/* Once before, so that the dynamic linker has done its work. */
	sink += through_libc();
	MARK();
	sink += realigned(100 + argc) + through_libc();
	MARK();
	return argv == NULL;
}
