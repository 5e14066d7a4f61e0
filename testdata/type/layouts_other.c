#include "layouts.h"

#define READER(name, type)                                                                         \
	int read_other_##name(const volatile type *object)                                         \
	{                                                                                          \
		return object->first;                                                              \
	}

struct resized {
	int first, second, third;
};

struct renamed {
	int first, other;
};

struct retyped {
	int first;
	float second;
};

struct inner {
	int right, left;
};

struct deeply {
	int first;
	struct inner inner;
};

/* The layout of the other unit's struct renamed. */
struct twin {
	int first, second;
};

READER(plain, struct plain)
READER(nested, struct nested)
READER(unnamed, unnamed)
READER(resized, struct resized)
READER(renamed, struct renamed)
READER(retyped, struct retyped)
READER(deeply, struct deeply)
READER(twin, struct twin)
