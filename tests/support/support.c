#include "support/support.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vec.h"

/* Keeps strings reachable, so that LeakSanitizer reports only the library's leaks. */
static VEC(char *) kept;
static char *scratch_dir;

static char *keep(char *string)
{
	if (!string || !VEC_PUSH(&kept, string))
		abort();
	return string;
}

static char *format_list(const char *pattern, va_list arguments)
{
	char *string;

	return keep(vasprintf(&string, pattern, arguments) < 0 ? NULL : string);
}

#define FORMAT_ARGUMENTS(result, pattern)                                                          \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, pattern);                                                      \
		(result) = format_list(pattern, arguments);                                        \
		va_end(arguments);                                                                 \
	} while (0)

char *format(const char *pattern, ...)
{
	char *string;

	FORMAT_ARGUMENTS(string, pattern);
	return string;
}

void skip_for_lack_of(const char *what)
{
	cr_assert_null(getenv("DWTYPE_NO_SKIP"), "%s is missing", what);
	cr_skip_test("%s is missing", what);
}

void require_tool(const char *program)
{
	if (run("command -v %s", program).status != 0)
		skip_for_lack_of(program);
}

static const char *path_below(const char *variable, const char *relative)
{
	const char *folder = getenv(variable);

	cr_assert_not_null(folder, "%s is not set: run the tests through make check", variable);
	return format("%s/%s", folder, relative);
}

void require_perf(const char *event)
{
	require_tool("perf");
	setenv("HOME", scratch_path("."), 1);
	/* Whether a container may sample is not for the project to settle, so this never fails. */
	if (run("perf record -B -N --no-bpf-event -e %s -o %s true", event, scratch_path(".trial"))
		    .status != 0)
		cr_skip_test("perf may not sample %s here", event);
}
const char *fixture_path(const char *pattern, ...)
{
	const char *name, *path;

	FORMAT_ARGUMENTS(name, pattern);
	path = path_below("DWTYPE_FIXTURES", name);
	if (access(path, R_OK) != 0)
		skip_for_lack_of(format("the toolchain for %s", name));
	return path;
}

const char *source_path(const char *relative)
{
	return path_below("DWTYPE_SOURCE", relative);
}

const char *build_path(const char *relative)
{
	return path_below("DWTYPE_BUILD", relative);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
	(void)info, (void)kind, (void)walk;
	return remove(path);
}

static void remove_scratch_dir(void)
{
	nftw(scratch_dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
	if (!scratch_dir) {
		const char *parent = getenv("TMPDIR");

		scratch_dir = mkdtemp(format("%s/dwtype-test-XXXXXX", parent ? parent : "/tmp"));
		cr_assert_not_null(scratch_dir);
		atexit(remove_scratch_dir);
	}
	return format("%s/%s", scratch_dir, name);
}

struct command_result run(const char *pattern, ...)
{
	const char *command, *out = scratch_path(".stdout"), *err = scratch_path(".stderr");
	int status;

	FORMAT_ARGUMENTS(command, pattern);
	/* BXFI_MAP would make any Criterion program below us take itself for a worker. */
	status = system(format("unset BXFI_MAP; PATH='%s':$PATH; (%s\n) </dev/null >'%s' 2>'%s'",
			       build_path("tools/dwtype"), command, out, err));
	return (struct command_result){
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		.out = read_file(out, NULL),
		.err = read_file(err, NULL),
	};
}

const char *output_of(const char *pattern, ...)
{
	struct command_result result;
	const char *command;

	FORMAT_ARGUMENTS(command, pattern);
	result = run("%s", command);
	cr_assert_eq(result.status, 0, "%s: status %d: %s", command, result.status, result.err);
	return result.out;
}

char *read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "rb");
	struct stat info = { 0 };
	char *bytes;

	cr_assert(file && fstat(fileno(file), &info) == 0, "cannot read %s", path);
	bytes = keep(calloc(1, info.st_size + 1));
	cr_assert_eq(fread(bytes, 1, info.st_size, file), (size_t)info.st_size);
	fclose(file);
	if (size)
		*size = info.st_size;
	return bytes;
}

void write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "wb");

	cr_assert_not_null(file, "cannot write %s", path);
	cr_assert_eq(fwrite(bytes, 1, size, file), size);
	cr_assert_eq(fclose(file), 0);
}

uint64_t symbol_address(const char *elf, const char *symbol)
{
	const char *address = output_of("nm '%s' | awk '$3 == \"%s\" { print $1 }'", elf, symbol);

	cr_assert(*address, "%s has no symbol %s", elf, symbol);
	return strtoull(address, NULL, 16);
}

uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (*seed ^ *seed >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 7 ^ *seed << 32;
}
