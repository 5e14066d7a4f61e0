/* AArch64's own ways to address memory. Assembly makes sure of the instruction. */
#include "program.h"

CASE long post_index(struct node *node)
{
	long key, weight, cursor;

	/* => read struct node .key; read struct node .weight */
	__asm__ volatile("mov %2, %3\n\tldr %0, [%2], #16\n\tldr %w1, [%2]"
			 : "=&r"(key), "=&r"(weight), "=&r"(cursor)
			 : "r"(node));
	return key + weight;
}

CASE long pre_index(struct account *account)
{
	long history, limit, cursor;

	/* => read struct account .history; read struct account .limit */
	__asm__ volatile("mov %2, %3\n\tldr %0, [%2, #32]!\n\tldr %1, [%2, #8]"
			 : "=&r"(history), "=&r"(limit), "=&r"(cursor)
			 : "r"(account));
	return history + limit;
}

CASE long pair_loaded(struct node *node)
{
	/* => read struct node .key; read struct node .next; read struct node .weight */
	return node->key + node->next->weight;
}

CASE void pair_stored(struct settings *settings, long verbosity, long retries)
{
	settings->verbosity = verbosity; /* => write struct settings .verbosity */
	settings->retries = retries;	 /* => write struct settings .retries */
}

struct settings paged_settings;

CASE long page_and_offset(void)
{
	/* => read struct settings .retries variable=paged_settings */
	return paged_settings.retries;
}

CASE int extended_index(struct point *points, int *order, int i)
{
	return points[order[i]].z; /* => read int flag=indexed; read struct point .z */
}

CASE long atomic_add(struct account *account)
{
	/* => read-write struct account .limit flag=atomic */
	return __atomic_fetch_add(&account->limit, 2, __ATOMIC_SEQ_CST);
}

CASE int atomic_exchange(struct account *account)
{
	/* => read-write struct account .history flag=atomic; read struct node .weight in=O2 */
	return __atomic_exchange_n(&account->history, NULL, __ATOMIC_ACQ_REL)->weight;
}

CASE int atomic_compare_and_swap(struct node *node)
{
	/* => read-write struct node .weight flag=atomic */
	return __sync_val_compare_and_swap(&node->weight, 1, 2);
}

CASE int acquire(struct node *node)
{
	return __atomic_load_n(&node->weight, __ATOMIC_ACQUIRE); /* => read struct node .weight */
}

int main(void)
{
	return 0;
}
