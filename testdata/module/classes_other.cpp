#include "classes.h"

namespace shop
{
int Cart::made;

Cart::Cart(int size) : size(size)
{
	made++;
}

Cart::~Cart()
{
	made--;
}

int Cart::total() const
{
	return twice(size);
}
} // namespace shop
