#include <stddef.h>

#define KEEP __attribute__((noinline))

namespace shop
{
struct Item {
	long price;
	Item *next;

	Item *successor();
};

struct Totals {
	long sold, returned;
	static Totals all;
};

struct Order {
	long id, size, deadline;
};

struct Till {
	long cash, limit;
};

static_assert(offsetof(Item, next) == 8 && offsetof(Totals, returned) == 8 &&
		      offsetof(Order, deadline) == 16 && offsetof(Till, limit) == 8,
	      "the offsets that the markers state");

extern __thread Till till;

void fill(Order &order);
} // namespace shop
