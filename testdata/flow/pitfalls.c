/* Shapes of DWARF that have broken other resolvers. */
#include "program.h"

CASE int register_plus_offset_as_a_value(struct account *account)
{
	struct point *home = &account->home;

	consume(home->x);	 /* => read struct account .home.x */
	consume(account->limit); /* => read struct account .limit */
	return home->z;		 /* => read struct account .home.z */
}

/* Each load ends one variable's range in a register and starts another's. */
CASE long range_ends(struct settings *settings)
{
	struct node *node = settings->defaults; /* => read struct settings .defaults */
	struct account *account;
	struct point *point;

	BARRIER();
	account = (void *)node->key; /* => read struct node .key */
	BARRIER();
	point = (void *)account->id; /* => read struct account .id */
	BARRIER();
	return point->x; /* => read struct point .x */
}

struct two_pointers {
	struct account *account;
	struct node *node;
};

CASE long pieces(struct two_pointers both)
{
	/* => maybe read-write struct two_pointers .account */
	/* => maybe read-write struct two_pointers .node */
	consume(both.node->key);  /* => read struct node .key */
	return both.account->id; /* => read struct account .id */
}

CASE long stale_after_an_unknown_call(void *(*unknown)(struct node *))
{
	return ((long *)unknown(library_first()))[1]; /* => read no-type */
}

typedef struct account *account_handle;
typedef const account_handle fixed_handle;

CASE long stale_typedef_of_a_pointer(fixed_handle handle)
{
	return handle->limit; /* => read struct account .limit variable=handle */
}

struct polygon {
	long sides;
	struct point corner[5];
};

CASE int stale_array_of_structs(struct polygon *polygon)
{
	consume(0);
	return polygon->corner[3].y; /* => read struct polygon .corner[3].y variable=polygon */
}

CASE long entry_value(struct account *account, struct node *node)
{
	consume(account->limit + node->weight); /* => read struct account .limit */
	/* => read struct node .weight in=O2 */
	return find_account(0)->id; /* => read struct account .id */
}

struct __attribute__((packed)) squeezed {
	char a : 1, b : 3, c : 3;
	int across : 7, rest : 20;
};

CASE int packed_bits_across_their_unit(struct squeezed *squeezed)
{
	return squeezed->across; /* => read struct squeezed .across */
}

CASE int packed_bits_within_a_byte(struct squeezed *squeezed)
{
	return squeezed->c; /* => read struct squeezed .c */
}

struct message {
	int length;
	long tail[];
};

struct old_message {
	int length;
	struct point tail[0];
};

struct either_message {
	long length;
	union {
		long words[0];
		char bytes[0];
	};
};

struct nothing {
};

struct hollow {
	long length;
	struct nothing tail[];
};

CASE long flexible_at_a_constant(struct message *message)
{
	return message->tail[3]; /* => read struct message .tail[3] */
}

CASE long flexible_indexed(struct message *message, long i)
{
	return message->tail[i]; /* => read struct message .tail[0] flag=indexed */
}

CASE int flexible_of_length_zero(struct old_message *message)
{
	return message->tail[3].y; /* => read struct old_message .tail[3].y */
}

CASE long flexible_in_a_union(struct either_message *message)
{
	return message->words[3]; /* => read struct either_message .words[3] */
}

CASE long flexible_of_empty_elements(struct hollow *hollow, long i)
{
	escape(&hollow->tail[i]);
	return hollow->length; /* => read struct hollow .length */
}
