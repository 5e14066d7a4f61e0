#include "classes.h"

#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

namespace shop
{
Totals Totals::all = { 1, 2 };
__thread Till till = { 3, 4 };

KEEP __attribute__((used)) Item *Item::successor()
{
	return next; /* expect: shop::Item +8 next */
}

KEEP void fill(Order &order)
{
	ESCAPE(&order);
	ESCAPE(&Totals::all);
	ESCAPE(&till);
}
} // namespace shop
