// The C++ counterpart of program.c.
#include "classes.h"

namespace shop
{
KEEP long count_return()
{
	return ++Totals::all.returned; /* expect: shop::Totals +8 returned */
}

KEEP long till_limit()
{
	return till.limit; /* expect: shop::Till +8 limit */
}

KEEP long next_deadline()
{
	Order order;

	fill(order);
	return order.deadline; /* expect: shop::Order +16 deadline */
}
} // namespace shop

int main(int argc, char **argv)
{
	shop::Item item{ argc, reinterpret_cast<shop::Item *>(argv) };

	return !item.successor() + shop::count_return() + shop::till_limit() + shop::next_deadline();
}
