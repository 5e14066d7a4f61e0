/*
 * Each struct has the members a, b and c, which the test turns into c, a, b. Its name says whether
 * that is safe.
 */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TWO_MEMBERS long a; long b

struct moved_guards {
	long a;
#if 1
	long b;
	long c; // Of c.
#endif
#ifdef UNDEFINED
	long d;
#endif
};

struct moved_group {
	/* Of both. */
#if 0
	int a;
#else
	long a;
	long b;
#endif /* 0 */
#define FLAG \
	1
	long c;
};

struct moved_comments {
	long a, b;
	long c; // Beside c,
	        // and more.
};

struct moved_macro { TWO_MEMBERS; long c; };
struct kept_macro { long a;
#define REST long b; long c
	REST; };
struct kept_arms { long a;
#if 0
	int b;
#else
	long b, c;
#endif
};
struct kept_positions { long a, b, c;
#ifdef UNDEFINED
	long d;
#endif
} positions = { 1, 2, 3 };
struct kept_order_of_types { long a; enum { ONE = 1 } __attribute__((mode(DI))) b; long c[ONE]; };
struct kept_padding { long a, b; int c, : 3; };

struct moved_run { long a, b, c; } run = { 1, 2, 3 };
struct moved_span { long a, b, c; } span = { 1, 2, 3 };
struct moved_held { long a, b, c; };
struct holder { struct moved_held held; long more; } holder = { { 1, 2, 3 }, 4 };
struct moved_written { long a, b, c; } written;
struct moved_skipped { long a, b, c; };
struct kept_wrapped { long a, b, c; } wrapped;
struct kept_short { long a, b, c; };
struct kept_bytes { long a, b, c; } bytes = { 1, 2, 3 };
struct kept_header { long a, b, c; } header = { 1, 2, 3 };
struct kept_calls { long a, b, c; };
typedef struct kept_alias { long a, b, c; } alias;
struct { size_t (*write)(struct moved_written *); } stream;
struct start { long kind; };

#ifdef UNDEFINED
alias other = { 1, 2, 3 };
struct moved_skipped zero = { 0 };
void test(struct moved_skipped *moved_skipped) { while (is_empty(moved_skipped)) { fill(); } }
#endif

static void wipe(void *start, size_t size) { memset(start, 0, size); }

int main(void)
{
	struct kept_calls calls = { .a = rand(), .c = rand() };
	struct moved_held *held = &holder.held;

	memset(&run.a, 0, 2 * sizeof(long));
	memset(&span.a, 0, offsetof(struct moved_span, b) - offsetof(struct moved_span, a));
	wipe(&wrapped.b, 2 * sizeof(long));
	free(malloc(offsetof(struct kept_short, c)));
	if (stream.write)
		stream.write(&written);
	printf("%ld %ld %ld %ld %ld\n", run.b, run.c, span.b, calls.a, ((struct holder *)held)->more);
	printf("%d %ld\n", ((char *)&bytes)[8], ((struct start *)&header)->kind);
}
