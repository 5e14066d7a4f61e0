/* C types, scopes and variables. Run, it prints the compiler's own account of its layouts. */
#include "probe.h"

struct link {
	struct link *next, *previous;
};

typedef struct node {
	char tag;
	long key;
	struct link link;
	struct {
		short sequence;
		int value;
	} slot[2];
	union {
		int narrow;
		struct {
			int low, high;
		};
	};
	char grid[2][3];
	_Atomic int visits;
} node_t;
typedef node_t *node_pointer;

struct __attribute__((packed)) flags {
	char x : 1, y : 3, z : 3;
	int u : 7, v : 20;
	unsigned long wide : 60;
};

struct flexible {
	int count;
	char kind;
	short tail[];
};

struct nothing {
};

struct hollow {
	char before;
	long marker[0];
	long real;
	struct nothing none[4];
	int after;
};

struct overlay {
	int count;
	union {
		int first;
		int rest[0];
	};
};

struct pair {
	struct node *node;
	long count;
};

enum sign { NEGATIVE = -1, POSITIVE = 1 };
struct opaque;

USED node_t a_node;
USED struct flags some_flags;
USED struct flexible a_flexible;
USED struct hollow a_hollow;
USED struct overlay an_overlay;
USED struct link links[3];
USED const volatile node_pointer a_pointer;
USED _Atomic node_pointer an_atomic;
USED enum sign a_sign;
USED unsigned an_unsigned;
USED double a_double;
USED void *untyped;
USED __thread long per_thread[2] = { 1, 2 };

/* Each of these is spelled just as it stands here. */
USED struct opaque *spelled_1;
USED int (*spelled_2)(void *, const char *, ...);
USED char spelled_3[88];
USED int (*spelled_4)[2][5];
USED void (*(*spelled_5[4])(int))(void);
USED const char *const *volatile spelled_6;
USED node_t *(*spelled_7)();
USED const int spelled_8[2] = { 1, 2 };
USED union either *restrict spelled_9;

volatile long sink;
long from_elsewhere(long value);

INTACT long take_pointer(node_pointer node, long number, void *anything, struct flexible *flexible)
{
	return node->key + number + (anything != NULL) + flexible->tail[3];
}

INTACT long take_pair(struct pair pair)
{
	return pair.node->key + pair.count;
}

INTACT void use(const void *object)
{
	keep(object);
}

INTACT long outlive_argument(long early)
{
	sink = early;
	use(NULL);
	MARK(after_call);
	return sink;
}

INTACT long use_stack(void)
{
	struct link local;

	use(&local);
	MARK(with_local);
	return local.next != NULL;
}

INLINED void inner(long depth) /* declares inner */
{
	static long inner_calls;

	use(&inner_calls);
	MARK(in_inner); /* marks in_inner */
	sink = depth;
}

INLINED void middle(long depth)
{
	inner(depth + 1); /* calls inner */
	sink = depth;
}

INTACT node_t *outer(long depth) /* declares outer */
{
	MARK(in_outer); /* marks in_outer */
	middle(depth); /* calls middle */
	sink = from_elsewhere(depth);
	return &a_node;
}

INTACT void shadow(void)
{
	long twin = sink; /* outer twin */

	use(&twin);
	{
		int twin = sink; /* inner twin */

		use(&twin);
		MARK(in_block);
	}
	use(&twin);
	MARK(after_block);
}

INTACT __attribute__((cold)) void complain(void)
{
	sink = 0;
}

INTACT long branch_rarely(long value)
{
	if (value == 12345) {
		complain();
		MARK(in_cold_part);
		complain();
	}
	return sink;
}

int main(void)
{
	OBJECT(a_node);
	LEAF(a_node, tag), LEAF(a_node, key), LEAF(a_node, link.next), LEAF(a_node, link.previous);
	LEAF(a_node, slot[0].sequence), LEAF(a_node, slot[0].value);
	LEAF(a_node, slot[1].sequence), LEAF(a_node, slot[1].value);
	LEAF(a_node, narrow), LEAF(a_node, low), LEAF(a_node, high);
	LEAF(a_node, grid[0][0]), LEAF(a_node, grid[0][1]), LEAF(a_node, grid[0][2]);
	LEAF(a_node, grid[1][0]), LEAF(a_node, grid[1][1]), LEAF(a_node, grid[1][2]);
	LEAF(a_node, visits);
	OBJECT(some_flags);
	BITS(some_flags, x), BITS(some_flags, y), BITS(some_flags, z);
	BITS(some_flags, u), BITS(some_flags, v), BITS(some_flags, wide);
	OBJECT(a_flexible);
	LEAF(a_flexible, count), LEAF(a_flexible, kind);
	LEAF(a_flexible, tail[0]), LEAF(a_flexible, tail[1]), LEAF(a_flexible, tail[2]);
	OBJECT(a_hollow);
	LEAF(a_hollow, before), LEAF(a_hollow, real), LEAF(a_hollow, after);
	OBJECT(an_overlay);
	LEAF(an_overlay, count), LEAF(an_overlay, first);
	LEAF(an_overlay, rest[1]), LEAF(an_overlay, rest[2]);
	return 0;
}
