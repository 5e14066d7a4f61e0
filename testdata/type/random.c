/* Prints the layouts of generated types: tests/support/layouts.c writes the two other headers. */
#include "../die/probe.h"

typedef volatile short alias;

#include "objects.h"

int main(void)
{
#include "probes.h"
}

#ifdef WITH_READERS
/* read_N returns the leaf that main prints on its line N, counted from 1. */
#define PASTE(left, right) left##right
#define READER(line) PASTE(read_, line)

#undef OBJECT
#undef LEAF
#undef BITS
#define OBJECT(variable)
#define LEAF(variable, path)                                                                       \
	INTACT __typeof__(variable.path) READER(__LINE__)(__typeof__(variable) *object)            \
	{                                                                                          \
		return object->path;                                                               \
	}
#define BITS(variable, path)                                                                       \
	INTACT long READER(__LINE__)(__typeof__(variable) *object)                                 \
	{                                                                                          \
		return object->path;                                                               \
	}

#include "probes.h"
#endif
