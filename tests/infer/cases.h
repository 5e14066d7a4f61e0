/* Holds the resolver's answers against the markers of a source: see markers.h. */
#ifndef DWT_TESTS_INFER_CASES_H
#define DWT_TESTS_INFER_CASES_H

#include <dwtype/dwtype.h>

/*
 * In each build of the program, for the source's cases whose names start with the prefix: every
 * marker is met, unoptimised code meets it on its line, and no answer has a type that is not
 * expected. Only scalars in the frame need no marker. gdb confirms those, and all offsets and bits.
 */
void check_cases(const char *program, const char *source, const char *prefix,
		 const char *const *variants);

#define CHECK_CASES(program, source, prefix, ...)                                                  \
	check_cases(program, source, prefix, (const char *const[]){ __VA_ARGS__, NULL })

#endif
