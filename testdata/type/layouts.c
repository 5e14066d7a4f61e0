#include "layouts.h"

#define READER(name, type)                                                                         \
	int read_##name(type *object)                                                              \
	{                                                                                          \
		return object->first;                                                              \
	}

READER(plain, struct plain)
READER(packed, struct packed)
READER(aligned_whole, struct aligned_whole)
READER(aligned_member, struct aligned_member)
READER(nested, struct nested)
READER(flexible, struct flexible)
READER(bits, struct bits)
READER(arms, union arms)
READER(unnamed, unnamed)

/* layouts_other.c defines each of these names differently. */
struct resized {
	int first, second;
};

struct renamed {
	int first, second;
};

struct retyped {
	int first, second;
};

struct inner {
	int left, right;
};

struct deeply {
	int first;
	struct inner inner;
};

READER(resized, struct resized)
READER(renamed, struct renamed)
READER(retyped, struct retyped)
READER(deeply, struct deeply)
