/*
 * However this program is built, each line with a marker has an access to that type, offset and
 * member, and none to another member.
 */
#include "program.h"

/* In .bss; the second reaches beyond the last page that is mapped from the file. */
_Alignas(64) struct totals zeroed_small;
_Alignas(64) struct request zeroed_large[1000];

KEEP long count_miss(void)
{
	return ++totals.misses; /* expect: struct totals +8 misses */
}

KEEP long cache_limit(void)
{
	return cache.limit; /* expect: struct cache +8 limit */
}

KEEP long next_deadline(void)
{
	struct request request;

	fill(&request);
	return request.deadline; /* expect: struct request +16 deadline */
}

__attribute__((cold)) KEEP void complain(long value)
{
	__asm__ volatile("" : : "r"(value) : "memory");
}

KEEP __attribute__((used)) long check_cache(struct cache *checked)
{
	if (checked->limit < 0) { /* expect: struct cache +8 limit */
		complain(checked->used); /* expect: struct cache +0 used */
		__builtin_trap();
	}
	return 0;
}

/* Only a sampled data address can tell what this reads. */
long load_untyped(void *address)
{
	return *(long *)address;
}

/* --gc-sections discards it, and leaves its DWARF over the live code. */
long unused(struct totals *decoy)
{
	__asm__ volatile(".fill 0x4000, 1, 0x90");
	return decoy->hits;
}

struct request *volatile pending;
struct cache *volatile watched;

int main(int argc, char **argv)
{
	struct node node = { argc + !argv, &node };

	return !successor(&node) + count_miss() + cache_limit() + next_deadline() + stamp(pending) +
	       check_cache(watched);
}
