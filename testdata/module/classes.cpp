// Functions of every shape that C++ has.
#include "classes.h"

KEEP int with_local_class(int seed)
{
	struct Local {
		KEEP int method()
		{
			return value + rand();
		}

		int value;
	} local{ seed };
	auto lambda = [&](int step) KEEP { return seed * step + rand(); };

	return local.method() + lambda(rand());
}

KEEP int with_cleanup(int size)
{
	shop::Cart cart(size);

	return cart.total() + shop::Cart::made;
}

int main(int argc, char **)
{
	return with_local_class(argc) + with_cleanup(argc) + shop::twice(argc);
}
