/* The stack frame, and control flow that only a table or a pointer shows. */
#include "program.h"

CASE long stack_variable(void)
{
	struct account account;

	escape(&account);
	return account.limit; /* => read struct account .limit variable=account */
}

CASE int stack_array(long i)
{
	struct point points[10];

	escape(points);
	return points[i].z; /* => read struct point .z variable=points flag=indexed */
}

CASE long stack_slot_of_two_scopes(int which)
{
	if (which) {
		struct account account;

		escape(&account);
		consume(account.home.x); /* => read struct account .home.x variable=account */
		return 1;
	}
	{
		struct settings settings;

		escape(&settings);
		/* => read struct settings .retries variable=settings */
		return settings.retries;
	}
}

CASE long stack_over_aligned(void)
{
	_Alignas(64) struct settings settings;

	escape(&settings);
	return settings.retries; /* => read struct settings .retries variable=settings */
}

CASE int stack_of_variable_length(long count)
{
	struct point points[count];

	escape(points);
	/* Optimised x86-64 code computes the address anew, in a way that DWARF does not follow. */
	return points[2].y; /* => read struct point .y in=O0,aarch64 */
}

CASE long stack_argument(struct account account)
{
	/* PowerPC passes it in registers, which unoptimised code stores first. */
	/* => maybe write struct account .... variable=account */
	/* => read struct account .limit variable=account in=gcc,clang,aarch64,riscv64,O0 */
	return account.limit;
}

CASE void stack_operations(struct node *node)
{
	consume(0);	  /* => write stack-operation; read stack-operation */
	node->weight = 0; /* => write struct node .weight */
}

CASE long stack_canary(void)
{
	char name[64]; /* => read-write stack-canary in=protected */

	escape(name);
	return name[9]; /* => read char variable=name */
}

CASE long spilled_pointers(struct account *first, struct node *second, struct settings *third)
{
	CLOBBER_REGISTERS();
	consume(first->limit);	 /* => read struct account .limit */
	consume(second->weight); /* => read struct node .weight */
	return third->retries;	 /* => read struct settings .retries */
}

/* In whichever order the arguments are evaluated, two must outlive the third. */
CASE void spilled_temporaries(void (*take)(void *, void *, int, void *, void *))
{
	/* => read-write stack-spill in=gcc-O2,clang-O2,aarch64-O2,riscv64-O2 */
	take(untyped(), untyped(), ({ CLOBBER_REGISTERS(); 0; }), untyped(), untyped());
}

CASE long jump_table(int kind, struct account *account, struct node *node)
{
	switch (kind) { /* => read compiler-data in=gcc-O0,clang,gcc-shared,gcc-nopie */
	case 0:
		return account->id; /* => read struct account .id */
	case 1:
		return account->home.y + 1; /* => read struct account .home.y */
	case 2:
		return node->next->weight; /* => read struct node .next; read struct node .weight */
	case 3:
		return account->limit * 5; /* => read struct account .limit */
	case 4:
		/* => read struct account .history; read struct node .key */
		return account->history->key - 9;
	case 5:
		account->balance = 0; /* => write struct account .balance */
		return 2;
	default:
		return 0;
	}
}

CASE long computed_goto(const unsigned char *code, struct account *account)
{
	static void *const labels[] = { &&deposit, &&follow, &&stop };

	/* => read unsigned char; read void * variable=labels */
	goto *labels[*code++];
deposit:
	account->limit++; /* => read-write struct account .limit */
	goto *labels[*code++];
follow:
	account->history->weight = 0; /* => read struct account .history; write struct node .weight */
	goto *labels[*code++];
stop:
	return account->id; /* => read struct account .id */
}
