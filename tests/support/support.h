/* What the test suites share. Each test is a process, so returned strings are never freed. */
#ifndef DWT_TESTS_SUPPORT_H
#define DWT_TESTS_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

struct command_result {
	int status; /* the exit status, or 128 plus the signal */
	const char *out;
	const char *err;
};

/* A formatted string that lasts as long as the test. */
PRINTF_LIKE(1) char *format(const char *pattern, ...);

/* Skips the test, saying what is missing; with DWTYPE_NO_SKIP set, as in CI, fails it. */
void skip_for_lack_of(const char *what);

/* Skips the test unless the program is on the PATH. */
void require_tool(const char *program);

/* Skips the test unless the system's perf can sample that event. Keeps perf out of $HOME. */
void require_perf(const char *event);

/* The compiled fixture, such as "die/types.gcc-O2". Skips the test if it was not built. */
PRINTF_LIKE(1) const char *fixture_path(const char *pattern, ...);

/* A path below the top of the source tree. */
const char *source_path(const char *relative);

/* A path below the top of the build tree. */
const char *build_path(const char *relative);

/* A path in an empty folder of this test's own, which is removed when the test ends. */
const char *scratch_path(const char *name);

/* Runs a shell command, in which `dwtype` is the one just built. */
PRINTF_LIKE(1) struct command_result run(const char *pattern, ...);

/* The same for a command that must succeed; returns its standard output. */
PRINTF_LIKE(1) const char *output_of(const char *pattern, ...);

/* The whole file, followed by a NUL. size may be NULL. */
char *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *bytes, size_t size);

/* The link-time address of a symbol, according to nm. */
uint64_t symbol_address(const char *elf, const char *symbol);

/* The next number of a repeatable sequence; any seed will do. */
uint64_t next_random(uint64_t *seed);

#endif
