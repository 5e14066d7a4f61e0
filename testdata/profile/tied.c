/*
 * In each struct, first and last are used together and lie far apart. Something that has no samples
 * relies on the order too, but for the last two. The test pastes advice in place of the lines that
 * start with "struct".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define SPAN(type, from, to) (__builtin_offsetof(type, to) - __builtin_offsetof(type, from))

struct filled { long id; char gap[128]; long first, a, b, c, after; char more[128]; long last; };
struct looped { char pad[67], first, text[300], after; char more[128]; long last; };
struct copied { long id; char gap[128]; long a, b, c, first, after; char more[128]; long last; };
struct prefix { long a, first, b, c, d, after; char gap[128]; long last; };
struct suffix { long id, first; char gap[128]; long other; char more[128]; long a, last, b, c; };
struct cast { int type, bytes; char gap[128]; long first; char more[128]; long last; };
struct alike { int kind, flags; char gap[128]; long first; char more[128]; long last; };
struct untyped { char is_ready, gap[135]; long first; char more[128]; long last; };
struct string { long key, first, text[30], after; char gap[128]; long last; char more[64]; };
struct whole { long first; char gap[128]; long other; char more[128]; long last; };
struct plain { long first, b, c, d; char gap[160]; long last, e; char more[128]; };

typedef struct { int tag, size; } header;
typedef struct { int kind, flags; } start;
typedef struct { void *extra; } slot;

enum { COUNT = 1024 };
long saved[4];

APART void fill(struct filled *p) { memset(&p->first, 0, SPAN(struct filled, first, after)); }
APART void loop(struct looped *p) { memset(&p->first, 0, SPAN(struct looped, first, after)); }
APART void copy(struct copied *p) { memcpy(saved, &p->a, sizeof(saved)); }
APART void clear_start(struct prefix *p) { memset(p, 0, SPAN(struct prefix, a, after)); }
APART void clear_end(struct suffix *p) { memset(&p->a, 0, sizeof(*p) - SPAN(struct suffix, id, a)); }
APART int size_of(header *p) { return p->size; }
APART int cast_size(struct cast *p) { return size_of((header *)p) + p->gap[0]; }
APART int flags_of(start *p) { return p->flags; }
APART void *extra_of(slot *holder) { return holder->extra; }
APART void forget(slot *holder) { *(char *)holder->extra = 0; }
APART int is_ready(slot *holder) { struct untyped *p = extra_of(holder); return p->is_ready + p->gap[0]; }

APART void reset(struct whole *p, long first)
{
	memset(p, 0, sizeof(*p));
	p->first = first;
}

APART void assign(struct plain *p, long first) { *p = (struct plain){ .first = first, .d = 2 }; }
APART void set(struct plain *p) { p->first = 1; p->b = 2; p->c = 3; p->d = 4; }
APART void repeat(struct string *p) { memset(&p->first, 0, SPAN(struct string, first, after)); }

/* clang turns these into a memset. */
#ifndef __clang__
APART void zero(struct plain *p) { p->first = 0; p->b = 0; p->c = 0; p->d = 0; }
#endif

#define VISIT(name)                                                                                \
	struct name *name##s;                                                                      \
	APART long visit_##name(struct name *all)                                                  \
	{                                                                                          \
		long sum = 0;                                                                      \
		for (unsigned i = 0, steps = 0; steps < 4 * COUNT; steps++) {                      \
			i = (i * 1664525 + 1013904223) % COUNT;                                    \
			sum += all[i].first ^ all[i].last;                                         \
		}                                                                                  \
		return sum;                                                                        \
	}
#define RUN(name)                                                                                  \
	name##s = memset(malloc(COUNT * sizeof(struct name)), 1, COUNT * sizeof(struct name));     \
	printf("%ld\n", visit_##name(name##s));
#define EACH(do)                                                                                   \
	do(filled) do(looped) do(copied) do(prefix) do(suffix) do(cast) do(alike) do(untyped) \
	do(string) do(whole) do(plain)

EACH(VISIT)

void *volatile hidden;

int main(void)
{
	EACH(RUN)
	fill(filleds);
	printf("%ld %ld %ld %ld\n", filleds->first, filleds->c, filleds->after, filleds->last);
	loop(loopeds);
	printf("%d %d %d %ld\n", loopeds->first, loopeds->text[299], loopeds->after, loopeds->last);
	repeat(strings);
	printf("%ld %ld %ld\n", strings->text[29], strings->after, strings->last);
	copieds->first = 4;
	copy(copieds);
	printf("%ld\n", saved[3]);
	clear_start(prefixs);
	printf("%ld %ld %ld\n", prefixs->d, prefixs->after, prefixs->last);
	clear_end(suffixs);
	printf("%ld %ld %ld %ld\n", suffixs->first, suffixs->other, suffixs->last, suffixs->c);
	casts->bytes = 5;
	alikes->flags = 6;
	hidden = alikes;
	printf("%d %d\n", cast_size(casts), flags_of(hidden));
	forget(&(slot){ untypeds });
	reset(wholes, 7);
	printf("%d %ld\n", is_ready(&(slot){ untypeds }), wholes->first + wholes->last);
}
