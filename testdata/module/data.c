/* Globals of every kind. When run, it prints the address of main and then its mappings. */
#include <stdio.h>
#include <unistd.h>

#include "data.h"

/* Only the other unit's symbol table entry ties this name to ticks_64. */
extern volatile unsigned long ticks;

struct packet {
	int size;
	char tail[];
} filled = { 12, "twelve bytes" };

struct pair defined_here = { 1, 2 };
_Alignas(64) struct pair zeroed_small[2];
_Alignas(64) struct pair zeroed_large[4096];
__thread struct pair thread_here = { 3, 4 };
static __thread long thread_private;
const long constants[4] = { 1, 2, 3, 5 };
long *const pointers[] = { &defined_here.first, &defined_here.second, &zeroed_small[1].first };

__attribute__((noinline)) long next_id(void)
{
	static long counter;
	extern long step;

	return counter += step;
}

__attribute__((noinline)) long touch_all(int index)
{
	return defined_elsewhere.second + unbounded[index] + ticks + optind + thread_here.second +
	       thread_elsewhere.first + ++thread_private + find_pair(index)->first;
}

int main(int argc, char **argv)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int byte;

	printf("%p %ld\n", (void *)main, next_id() + touch_all(argc - !!argv));
	while ((byte = fgetc(maps)) != EOF)
		putchar(byte);
	return 0;
}
