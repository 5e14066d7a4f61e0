/*
 * A server hands each client to one callback after another. Only the first misses: the second finds
 * its members on the lines that the first has fetched.
 */
#include <stdio.h>
#include <stdlib.h>

struct client { long id, reply; char a[112]; long state, sent; char b[112]; long flags, db; char c[112]; };

enum { COUNT = 2048 };

static long read_query(struct client *client) { return client->id ^ client->state ^ client->flags; }
static long write_reply(struct client *client) { return client->reply ^ client->sent ^ client->db; }

long (*volatile handlers[])(struct client *) = { read_query, write_reply };

int main(void)
{
	struct client *clients = calloc(COUNT, sizeof(*clients));
	long sum = 0;

	for (unsigned i = 0, steps = 0; steps < 8 * COUNT; steps++) {
		i = (i * 1664525 + 1013904223) % COUNT;
		sum += handlers[0](&clients[i]);
		sum += handlers[1](&clients[i]);
	}
	printf("%ld\n", sum);
}
