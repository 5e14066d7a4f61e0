/* Optimised, each function starts with the access that its name tells. */
#include "shop.h"

struct order *read_next(struct order *order)
{
	return order->next;
}

void write_total(struct order *order, long total)
{
	order->total = total;
}

int read_floor(struct order *order)
{
	return order->address.floor;
}

long read_visits(struct order *order)
{
	return order->visits;
}

unsigned read_priority(struct order *order)
{
	return order->priority;
}

void copy_pair(struct pair *restrict to, const struct pair *restrict from)
{
	*to = *from;
}

long read_odd_name(
	a_type_name_that_is_overwritten_and_so_long_that_a_template_name_fits_in_its_place *odd)
{
	return odd->a_member_name_that_is_overwritten * 3;
}

/* It touches no memory, and its name is also a hexadecimal number. */
long add(long a, long b)
{
	return a + b;
}

int stock[64];
int sold;

int read_stock(long item)
{
	return stock[item]; /* <b>each & every</b> */
}

int read_sold(void)
{
	return sold;
}

__attribute__((noinline)) void write_sold(int count)
{
	sold = count;
}

int main(void)
{
	write_sold(read_stock(3));
	return 0;
}
