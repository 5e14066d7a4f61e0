/* Pointers whose declared type is not the whole truth, and indexes that could mislead. */
#include <pthread.h>

#include "program.h"

struct bucket {
	long key, hits, spare;
	char end[0];
};

CASE long index_before_a_trailing_array(struct bucket *table, long i)
{
	return table[i].hits; /* => read struct bucket .hits */
}

struct tally {
	long references, hits, misses;
};

CASE void index_that_picks_a_member(struct tally *tally, int missed)
{
	/* => maybe read-write ambiguous; maybe read-write no-type; maybe read-write long int */
	__atomic_fetch_add(missed ? &tally->misses : &tally->hits, 1, __ATOMIC_RELAXED);
}

struct stamped {
	unsigned kind : 4, coding : 4, clock : 24;
	int count;
};

CASE void bits_stored_beside_others(struct stamped *object, unsigned now)
{
	/* => maybe read struct stamped .clock; write struct stamped .clock */
	object->clock = now;
}

struct element {
	int kind;
	const char *name;
};

struct alias {
	int kind;
	int spare, target;
};

CASE int sibling_after_a_test(struct element *element)
{
	if (element->kind != 18) /* => read struct element .kind */
		return 0;
	return ((struct alias *)element)->target; /* => read ambiguous */
}

enum shape_kind { SHAPE_NONE, SHAPE_CIRCLE, SHAPE_SQUARE };

struct figure {
	enum shape_kind kind;
	int colour;
	long layer;
};

struct circle {
	struct figure figure;
	long radius;
	struct node *label;
};

struct square {
	struct figure figure;
	long side;
	struct account *owner;
};

struct circle some_circle;
struct square some_square;

CASE long downcast_by_tag(struct figure *figure)
{
	if (figure->kind != SHAPE_SQUARE) /* => read struct figure .kind; or read struct square .figure.kind */
		return 0;
	return ((struct square *)figure)->side; /* => read struct square .side */
}

static inline __attribute__((always_inline)) long circle_radius(struct figure *figure)
{
	return ((struct circle *)figure)->radius;
}

CASE long downcast_by_accessor(struct figure *figure)
{
	return circle_radius(figure) * 3; /* => read struct circle .radius */
}

CASE void downcast_by_use(struct figure *figure)
{
	audit(((struct square *)figure)->owner); /* => read struct square .owner */
	BARRIER();
}

CASE long downcast_without_a_clue(struct figure *figure)
{
	return ((struct square *)figure)->side; /* => read ambiguous */
}

CASE long void_from_callers(void *data)
{
	return ((struct tally *)data)->misses; /* => read struct tally .misses evidence=inferred */
}

CASE long void_from_callers_that_differ(void *data)
{
	return ((struct tally *)data)->misses; /* => read no-type */
}

CASE void *void_of_a_thread(void *data)
{
	return (void *)((struct tally *)data)->hits; /* => read struct tally .hits */
}

struct timer {
	long due;
	void *context;
};

KEEP void set_context(struct timer *timer, void *context)
{
	timer->context = context;
}

CASE long void_member(struct timer *timer)
{
	/* => read struct timer .context; read struct tally .hits */
	return ((struct tally *)timer->context)->hits;
}

long fill_void_pointers(struct tally *tally, struct bucket *bucket, struct timer *timer)
{
	struct tally own = { 0 };
	pthread_t thread;

	set_context(timer, tally);
	return pthread_create(&thread, NULL, void_of_a_thread, tally) + void_from_callers(tally) +
	       void_from_callers(&own) + void_from_callers_that_differ(tally) +
	       void_from_callers_that_differ(bucket);
}

CASE long array_of_variable_length(int length, int i)
{
	struct tally tallies[length];

	escape(tallies);
	return tallies[i].misses; /* => read struct tally .misses */
}
