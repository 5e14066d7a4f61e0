/* Types that flow forwards, from parameters, members and call results. */
#include "program.h"

CASE long parameter(struct node *node)
{
	return node->key; /* => read struct node .key variable=node size=8 */
}

CASE void parameter_in_a_register(struct node *node)
{
	/* => write struct node .weight evidence=variable in=O2 */
	node->weight = 3;
}

CASE void update(struct node *node)
{
	node->weight++; /* => read-write struct node .weight size=4 */
}

CASE int chain(struct account *account)
{
	/* => read struct account .history; read struct node .next */
	/* => read struct node .weight evidence=tracked */
	return account->history->next->weight;
}

CASE int nested_member(struct account *account)
{
	return account->home.y; /* => read struct account .home.y */
}

CASE double floating_member(struct account *account)
{
	return account->balance * 3; /* => read struct account .balance */
}

CASE long scalar(long *count)
{
	return *count; /* => read long... variable=count */
}

CASE long pointer_to_pointer(struct node **link)
{
	return (*link)->key; /* => read struct node *; read struct node .key */
}

CASE long list_walk(struct node *node)
{
	long sum = 0;

	while (node) {
		sum += node->weight; /* => read struct node .weight */
		node = node->next;   /* => read struct node .next */
	}
	return sum;
}

CASE long either_pointer(struct node *left, struct node *right, int side)
{
	return (side ? left : right)->key; /* => read struct node .key */
}

CASE long call_result(long id)
{
	return find_account(id)->limit; /* => read struct account .limit evidence=tracked */
}

CASE int call_result_through_the_plt(void)
{
	return library_first()->weight; /* => read struct node .weight */
}

CASE long call_result_through_a_pointer(struct account *(*find)(long))
{
	return find(7)->limit; /* => read struct account .limit */
}

struct operations {
	void (*close)(struct account *);
	struct node *(*open)(void);
};

CASE int call_result_through_a_member(const struct operations *operations)
{
	/* => read struct operations .open; read struct node .weight */
	return operations->open()->weight;
}

CASE long kept_across_calls(struct account *account, struct node *node)
{
	consume(1);
	consume(node->weight); /* => read struct node .weight */
	return account->limit; /* => read struct account .limit */
}

CASE long atomic_member(struct account *account)
{
	/* => read-write struct account .limit flag=atomic in=gcc,clang */
	return __atomic_fetch_add(&account->limit, 2, __ATOMIC_SEQ_CST);
}

CASE long nothing_known(void)
{
	return ((long *)untyped())[3]; /* => read no-type */
}

CASE long backwards_from_a_callee(void *object)
{
	((struct account *)object)->limit = 1; /* => write struct account .limit evidence=inferred */
	audit(object);
	return 0;
}

CASE long backwards_through_the_plt(void *object)
{
	((struct account *)object)->limit = 1; /* => write struct account .limit evidence=inferred */
	library_adopt(object);
	return 0;
}

CASE long backwards_through_a_pointer(void *object, const struct operations *operations)
{
	((struct account *)object)->limit = 1; /* => write struct account .limit evidence=inferred */
	operations->close(object);	       /* => read struct operations .close */
	return 0;
}

CASE void backwards_from_a_store(struct account *account, void *object)
{
	((struct node *)object)->weight = 1; /* => write struct node .weight evidence=inferred */
	account->history = object;	     /* => write struct account .history */
}

CASE struct node *backwards_from_the_result(void *object)
{
	((struct node *)object)->weight = 1; /* => write struct node .weight evidence=inferred */
	return object;
}
