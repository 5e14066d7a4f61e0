/* Indexes, stepped pointers, neighbours, and arrays within structs. */
#include "program.h"

struct record {
	long id;
	char name[72];
	long created, expires;
};

_Static_assert(sizeof(struct point) == 12 && sizeof(struct record) == 96, "no powers of two");

struct ring {
	long head;
	struct {
		int sequence;
		struct node *node;
	} slot[8];
	short grid[4][6];
	long tail;
};

CASE int indexed(struct point *points, long i)
{
	return points[i].y; /* => read struct point .y flag=indexed */
}

CASE long stepped(struct record *records, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++) {
		sum += records[i].expires; /* => read struct record .expires */
		BARRIER();
	}
	return sum;
}

CASE void stepped_to_an_end(struct point *point, struct point *end)
{
	for (; point != end; point++) {
		consume(point->z); /* => read struct point .z */
		point->x = 0;	   /* => write struct point .x */
	}
}

CASE void stepped_down(struct record *records, long count)
{
	while (count-- > 0)
		consume(records[count].created); /* => read struct record .created */
}

CASE int next_neighbour(struct point *point)
{
	return point[1].y; /* => read struct point .y */
}

CASE int previous_neighbour(struct point *point)
{
	return point[-1].y; /* => read struct point .y */
}

CASE int before_an_index_of_12_bytes(struct point *points, long i)
{
	return points[i - 1].y; /* => read struct point .y */
}

CASE long before_an_index_of_96_bytes(struct record *records, long i)
{
	return records[i - 1].created; /* => read struct record .created */
}

struct record archive[32];

CASE long before_an_index_of_a_global(long i)
{
	return archive[i - 1].created; /* => read struct record .created variable=archive */
}

CASE char member_array(struct record *record, long i)
{
	return record->name[i]; /* => read struct record .name[0] flag=indexed */
}

CASE char member_array_at_a_constant(struct record *record)
{
	return record->name[17]; /* => read struct record .name[17] */
}

CASE int member_array_of_structs(struct ring *ring)
{
	/* => read struct ring .head; read struct ring .slot[0].node; read struct node .weight */
	return ring->slot[ring->head & 7].node->weight;
}

CASE short member_array_of_two_dimensions(struct ring *ring, long row, long column)
{
	return ring->grid[row][column]; /* => read struct ring .grid[0][0] */
}

CASE void member_array_stepped(struct ring *ring)
{
	for (int i = 0; i < 8; i++)
		consume(ring->slot[i].sequence); /* => read struct ring .slot[].sequence */
}
