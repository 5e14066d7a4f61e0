/* Where the compiler itself puts members: see testdata/die/probe.h. */
#ifndef DWT_TESTS_SUPPORT_LAYOUTS_H
#define DWT_TESTS_SUPPORT_LAYOUTS_H

#include <stddef.h>
#include <stdint.h>

/* A scalar within a variable; or, if path is "-", the variable, whose leaves follow. */
struct leaf {
	const char *variable, *path;
	uint64_t first_bit, bit_count;
};

struct leaves {
	struct leaf *items;
	size_t count;
};

/* Runs the program and parses what it prints. The caller frees items. */
struct leaves read_leaves(const char *program);

/*
 * Compiles testdata/type/random.c with that many random structs and unions, and returns the
 * program's path. DWTYPE_SEED is added to the seed.
 */
const char *compile_random_structs(const char *compiler, const char *options, uint64_t seed,
				   unsigned count);

#endif
