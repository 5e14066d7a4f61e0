/* C++ types, scopes and variables. Run, it prints the compiler's own account of its layouts. */
#include "probe.h"

volatile long sink;

namespace shapes
{
struct Empty {
};

class Base
{
      public:
	Base() : id(), small()
	{
	}
	static Base prototype;
	long id;
	char small;
};
USED Base Base::prototype;

struct Other {
	int weight;
	int hidden;
};

/* `tucked` goes into the tail padding of Base. */
struct Tucked : Empty, Base {
	char tucked;
};

struct Derived : Base, Other {
	unsigned ready : 1, count : 12;
	int hidden;
	struct Inner;
	long method(int extra) const;
};

struct Derived::Inner {
	int depth;
};

struct Shared : virtual Other {
	long own;
};

template <typename T> struct Box {
	T content;
};

enum class Colour { red };

USED long in_namespace;

INTACT long Derived::method(int extra) const
{
	static long calls;

	keep(&calls);
	MARK(in_method);
	return id + extra;
}

INTACT long take_reference(Derived &derived)
{
	return derived.weight;
}
} // namespace shapes

namespace
{
struct Private {
	int secret;
};
} // namespace

using namespace shapes;

USED Tucked a_tucked;
USED Derived a_derived;
USED Shared a_shared;
USED Box<Other> a_box;
USED Derived &a_reference = a_derived;
USED decltype(nullptr) a_null;
USED static Private a_private;

/* Each of these is spelled just as it stands here. */
USED shapes::Derived::Inner spelled_1;
USED const shapes::Base &(*spelled_2)(shapes::Other &&, ...);
USED int shapes::Other::*spelled_3;
USED int (shapes::Derived::*spelled_4)(int) const;
USED shapes::Box<int> spelled_5[3];
USED shapes::Colour (*spelled_6)();

INTACT long with_local_class(long value)
{
	struct Local {
		INTACT static long twice(long number)
		{
			MARK(in_local_class);
			return 2 * number;
		}
	};
	return Local::twice(value) + 1;
}

int main()
{
	OBJECT(a_tucked);
	LEAF(a_tucked, id), LEAF(a_tucked, small), LEAF(a_tucked, tucked);
	OBJECT(a_box);
	LEAF(a_box, content.weight), LEAF(a_box, content.hidden);
	OBJECT(a_derived);
	LEAF(a_derived, id), LEAF(a_derived, small), LEAF(a_derived, weight);
	printf("a_derived hidden %zu 32\n",
	       8 * (size_t)((char *)&a_derived.Other::hidden - (char *)&a_derived));
	BITS(a_derived, ready), BITS(a_derived, count), LEAF(a_derived, hidden);
	return 0;
}
