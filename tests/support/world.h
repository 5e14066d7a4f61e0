/* A context that collects its warnings, and fixtures mapped into it as a loader would. */
#ifndef DWT_TESTS_SUPPORT_WORLD_H
#define DWT_TESTS_SUPPORT_WORLD_H

#include <criterion/criterion.h>
#include <dwtype/dwtype.h>
#include <string.h>

#include "support/perf_writer.h"
#include "support/support.h"

#define LOAD_BIAS UINT64_C(0x555500000000)

extern struct dwt_context *context;
extern const char *warnings; /* one a line */

void start_world(void);
void restart_world(struct dwt_options options);
void end_world(void);

/* The mapping of the file's executable segment at that bias, according to readelf. */
struct written_mapping code_mapping(const char *elf, uint32_t pid, uint64_t time, uint64_t bias);

void map(struct written_mapping mapping);

/* Sets the sizes of both structs. */
struct dwt_access resolve(struct dwt_sample sample);

/* Such as "struct slot +8 value", or the reason's name. */
const char *answer(struct dwt_access access);

/* Resolves a whole recording, and gives its answers, each followed by "; ". */
const char *answers_of(const char *path);

/* How many samples of a recording have that answer. */
size_t count_answers(const char *path, const char *wanted, size_t *samples);

#define assert_answer(access, expected)                                                            \
	do {                                                                                       \
		const char *given = answer(access);                                                \
		cr_assert_str_eq(given, expected, "%s is not %s\n%s", given, expected, warnings);  \
	} while (0)

#define assert_contains(text, part) cr_assert(strstr(text, part), "no \"%s\" in: %s", part, text)

#endif
