#include "classes.h"

namespace shop {
struct Both : Left, Right {
	long first;
	char text[200];
	char flag;
};
}

/* A derived class may use the tail padding of Left, and not that of Plain. */
struct AfterLeft : Left {
	long first;
	char text[200];
	char flag;
};

struct AfterPlain : Plain {
	long first;
	char text[200];
	char flag;
};

struct Shared : virtual Right {
	long first;
	char text[200];
	char flag;
};

struct Table {
	long first;
	[[no_unique_address]] Empty allocator;
	char text[200];
	char flag;
};

/* If `other` came first, `allocator` could not share its address. */
struct Rivals {
	long first;
	[[no_unique_address]] Empty allocator;
	char text[200];
	Empty other;
	char flag;
};

Table table;
Rivals rivals;
shop::Both both;
AfterLeft after_left;
AfterPlain after_plain;
Shared shared;

int main()
{
	return 0;
}
