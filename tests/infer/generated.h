/* Programs that a test writes at random, and has a real compiler build. */
#ifndef DWT_TESTS_INFER_GENERATED_H
#define DWT_TESTS_INFER_GENERATED_H

#include <dwtype/dwtype.h>

#include "base/text.h"

struct program_writer {
	uint64_t seed;
	struct text source;
};

/* DWTYPE_SEED is added to the seed. */
struct program_writer start_program(uint64_t seed);

/* A number from 0 to limit - 1. */
unsigned pick(struct program_writer *writer, unsigned limit);

#define PICK_FROM(writer, array) (array)[pick(writer, ARRAY_SIZE(array))]
#define EMIT(writer, ...) dwi_text_printf(&(writer)->source, __VA_ARGS__)

/* Compiles the source with a command such as "gcc -O2 -xc", frees it, and opens the result. */
struct dwt_module *build_generated(struct program_writer *writer, const char *command,
				   struct dwt_context *context);

/* Builds a Go program for a GOARCH, and returns its path. DWTYPE_TEST_GO names another go. */
const char *build_go(const char *source, const char *machine, const char *options);

#endif
