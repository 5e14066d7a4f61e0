/*
 * Compiled both into the fixture and into its test, which asks its own compiler for the layouts.
 * Each type starts with `first`, and the fixture's read_NAME reads that.
 */
#include <stddef.h>

struct plain {
	char first;
	double real;
	const char *text;
	size_t slots[4];
	short grid[2][3];
	void (*callback)(int);
	enum { OFF, ON } mode;
};

struct __attribute__((packed)) packed {
	char first;
	long number;
	short last;
};

struct __attribute__((aligned(64))) aligned_whole {
	int first;
};

struct aligned_member {
	char first;
	_Alignas(32) int lonely;
};

struct nested {
	char first;
	struct packed packed;
	struct aligned_member aligned;
	long double wide;
};

struct flexible {
	short first;
	long tail[];
};

struct bits {
	char first;
	unsigned low : 3, across : 7;
	int : 0;
	int high : 20;
};

union arms {
	char first;
	long number;
	char bytes[11];
};

typedef struct {
	int first;
	union {
		float ratio;
		int count;
	};
} unnamed;
