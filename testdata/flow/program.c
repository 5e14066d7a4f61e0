/* The callees of the cases, in a unit of their own. The program is only read, never run. */
#include "program.h"

static void *volatile sink;

void consume(long number)
{
	sink = (void *)number;
}

void escape(void *object)
{
	sink = object;
}

void *untyped(void)
{
	return sink;
}

struct account *find_account(long id)
{
	return (struct account *)sink + id;
}

void audit(struct account *account)
{
	sink = account;
}

int main(void)
{
	return 0;
}
