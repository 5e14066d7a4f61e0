#include <stddef.h>

#define KEEP __attribute__((noinline))

struct node {
	long key;
	struct node *next;
};

struct totals {
	long hits, misses;
};

struct request {
	long id, size, deadline;
};

struct cache {
	long used, limit;
};

_Static_assert(offsetof(struct node, next) == 8 && offsetof(struct totals, misses) == 8 &&
		       offsetof(struct request, deadline) == 16 &&
		       offsetof(struct cache, limit) == 8,
	       "the offsets that the markers state");

extern struct totals totals;
extern __thread struct cache cache;

struct node *successor(struct node *node);
void fill(struct request *request);
long stamp(struct request *request);
