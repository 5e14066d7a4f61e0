/* Each struct has the members a, b and c, which the test turns into c, a, b. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define COUNT 1

struct plain {
	/* Above a. */
	long a; // Beside a.
	long b[COUNT];
	long c __attribute__((aligned(8))); /* Beside c. */
};

typedef struct {
	double a, b, *c;
} untagged;

struct outer {
	struct inner { long a, b, c; } a;
	long b, c;
};

static struct plain table[] = { { 1, { 2 }, 3 }, [2] = { 4 }, { .b = { 5 }, 6 }, { 0 } };

struct elided { long a, b, c; } elided[] = { 1, 2, 3 };
struct cast { long a, b, c; } cast;
struct run { long a, b, c; } run;
struct effects { long a, b, c; };
struct in_macro { long a, b, c; };
struct skipped { long a, b, c; };
struct guarded {
	long a;
#if COUNT
	long b;
#endif
	long c;
};
struct tail { long a, b, c; };
size_t tail_size = sizeof(struct tail) - offsetof(struct tail, b);
struct anonymous { long a; union { long b; double d; }; long c; };
#define THREE { 1, 2, 3 }

#ifdef DEBUG
struct skipped skipped = { 1, 2, 3 };
#endif

int main(int argc, char **argv)
{
	untagged one = (untagged){ 1.5, argc, NULL };
	struct outer outer = { { 7, 8, 9 }, COUNT, 11 };
	struct effects effects = { argc++, argc, 0 };
	struct in_macro in_macro = THREE;

	memset(&run.b, 0, 2 * sizeof(long));
	for (int i = 0; i < 5; i++)
		printf("%ld %ld %ld\n", table[i].a, table[i].b[0], table[i].c);
	printf("%g %g %ld %ld %ld\n", one.a, one.b, outer.a.a, outer.a.c, outer.c);
	printf("%ld %ld %ld\n", *(long *)&cast, effects.b, in_macro.a);
	return !argv;
}
