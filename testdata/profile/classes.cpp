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

shop::Both both;
AfterLeft after_left;
AfterPlain after_plain;
Shared shared;

int main()
{
	return 0;
}
