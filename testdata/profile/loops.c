/* Loops whose use of memory is plain from the source. All arrays outgrow a cache of 64 KiB. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 4096, ROUNDS = 20 };
#define HOT __attribute__((noinline))
#define NEXT(i) (((i) * 1664525 + 1013904223) & (N - 1))

struct swept { long id; double x, y; char name[40]; } __attribute__((aligned(64)));
struct chain { struct chain *next; long key; char rest[48]; } __attribute__((aligned(64)));
struct entry { long first, cheap, rare; char gap[104]; long called; } __attribute__((aligned(64)));
struct left { char before[56]; long a; char after[64]; };
struct right { char before[64]; long b; char after[56]; };
struct pair { char name[32]; struct left left; struct right right; char note[32]; }
	 __attribute__((aligned(64)));
struct loose { char a; long b; char c; long d; char e; long f; };
struct object { long kind, marks; };
struct apart { long a; char gap[112]; long b; } __attribute__((aligned(64)));
struct warm { long c; char gap[112]; long d; } __attribute__((aligned(64)));
struct table { long kind, marks; char gap[104]; long size; } __attribute__((aligned(64)));
struct ragged { long r0, r1, r2, r3, r4, r5; };
struct column { long u, v, w; char tag[8]; struct column *column; void (*draw)(int); };
struct word { struct { long x, y, z; } head; char length; int hash; long link; char text[1]; };

struct word words[N];
struct ragged ragged[N];
struct column columns[N];
struct swept swept[N];
struct chain chain[N];
struct entry entries[N];
struct pair pairs[N];
struct loose loose[N];
struct table tables[N];
struct apart apart[N];
struct warm warm[60];

HOT double sweep(const struct swept *all)
{
	double sum = 0;

	for (int i = 1; i < N; i++)
		sum += (all[i].x - all[i - 1].x) * all[i].y;
	return sum;
}

HOT long chase(const struct chain *node)
{
	long sum = 0;

	for (int i = 0; i < N; i++, node = node->next)
		sum += node->key;
	return sum;
}

__attribute__((noipa)) long callee(const struct entry *entry)
{
	return entry->called;
}

HOT long visit(const struct entry *all)
{
	long sum = 0;

	for (unsigned k = 0, i = 0; k < N; k++) {
		const struct entry *entry = &all[i = NEXT(i)];

		sum += entry->first + entry->cheap + callee(entry);
		if (sum == -1)
			printf("%ld\n", entry->rare);
	}
	return sum;
}

HOT long nested(const struct pair *all)
{
	long sum = 0;

	for (unsigned k = 0, i = 0; k < N; k++) {
		const struct pair *pair = &all[i = NEXT(i)];

		sum += pair->left.a + pair->right.b;
	}
	return sum;
}

HOT long shrink(const struct loose *all)
{
	long sum = 0;

	for (int i = 0; i < N; i++)
		sum += all[i].a + all[i].b + all[i].c + all[i].d + all[i].e + all[i].f;
	return sum;
}

__attribute__((noipa)) long kind_of(const struct object *object)
{
	return object->kind;
}

HOT long measure(const struct table *all)
{
	long sum = kind_of((const struct object *)all);

	for (unsigned k = 0, i = 0; k < N; k++) {
		const struct table *table = &all[i = NEXT(i)];

		sum += table->kind + table->size;
	}
	return sum;
}

HOT long scatter(const struct apart *all)
{
	long sum = 0;

	for (unsigned k = 0, i = 0; k < N; k++) {
		i = NEXT(i);
		sum += all[i].a + all[i * i & (N - 1)].b;
	}
	return sum;
}

/* Half of these lie across two lines. */
HOT long straddle(const struct ragged *all)
{
	long sum = 0;

	for (unsigned k = 0, i = 0; k < N; k++) {
		const struct ragged *one = &all[i = NEXT(i)];

		sum += one->r0 + one->r1 + one->r2 + one->r3 + one->r4 + one->r5;
	}
	return sum;
}

HOT long look_up(const struct word *all)
{
	long sum = 0;

	for (unsigned k = 0, i = 0; k < N; k++) {
		const struct word *word = &all[i = NEXT(i)];

		sum += word->length + word->link;
	}
	return sum;
}

HOT long add_columns(const volatile struct column *all)
{
	long sum = 0;

	for (int i = 0; i < N; i++)
		sum += all[i].u;
	for (int i = 0; i < N; i++)
		sum += all[i].v;
	for (int i = 0; i < N; i++)
		sum += all[i].w;
	return sum;
}

/* It clears the whole of each, with a string instruction, and so relies on no order. */
void reset_entries(struct entry *all)
{
	for (int i = 0; i < N; i++)
		all[i] = (struct entry){ .first = 1, .rare = 2 };
}

long never_called(const struct swept *one)
{
	return one->id;
}

/* These fit the cache, and miss only when they are first read. */
HOT long stay(const struct warm *all)
{
	long sum = 0;

	for (unsigned k = 0, i = 0; k < ROUNDS * N; k++) {
		const struct warm *one = &all[(i = NEXT(i)) % 60];

		sum += one->c + one->d;
	}
	return sum;
}

int main(int argc, char **argv)
{
	long sum = stay(warm);

	for (unsigned i = 0; i < N; i++)
		chain[i].next = &chain[NEXT(i)];
	for (long rounds = argc > 1 ? atol(argv[1]) : ROUNDS; rounds--;) {
		sum += sweep(swept) + chase(chain) + visit(entries) + nested(pairs) + shrink(loose);
		sum += measure(tables) + scatter(apart) + straddle(ragged) + add_columns(columns);
		sum += look_up(words);
		__asm__ volatile("" ::: "memory");
	}
	return sum != 0;
}
