#include "program.h"

struct totals totals = { 1, 2 };
__thread struct cache cache = { 3, 4 };

/* Keeps LTO from seeing through the data. */
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

KEEP __attribute__((used)) struct node *successor(struct node *node)
{
	return node->next; /* expect: struct node +8 next */
}

KEEP void fill(struct request *request)
{
	ESCAPE(request);
	ESCAPE(&totals);
	ESCAPE(&cache);
}

/* LTO inlines it into the other unit. */
long stamp(struct request *request)
{
	request->id = 7; /* expect: struct request +0 id */
	return 0;
}
