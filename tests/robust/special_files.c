/*
 * No file that a recording leads to may block us. Opening the FIFO would wait for a writer, and
 * reading the terminal, which is this test's own, for a line.
 */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "robust/inputs.h"
#include "support/support.h"

static const char *make_terminal(void)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);

	if (master < 0 || grantpt(master) != 0 || unlockpt(master) != 0)
		skip_for_lack_of("a pseudo-terminal");
	return format("%s", ptsname(master));
}

/* The report must come out, with a message that holds `told`. */
static void report_with_each_kind(const char *name, const char *told)
{
	const char *makers[] = { "mkfifo", format("ln -s %s", make_terminal()), "mkdir" };

	for (size_t i = 0; i < ARRAY_SIZE(makers); i++) {
		struct command_result result = run(
			"cd %s && rm -rf %s && %s %s && timeout 60 dwtype report --sysroot root "
			"--debug-dir debug --build-id-cache cache",
			scratch_path(""), name, makers[i], name);

		cr_assert_eq(result.status, 0, "%s: %d: %s", makers[i], result.status, result.err);
		cr_assert(strstr(result.out, "cpu-clock:u"), "%s: %s", makers[i], result.out);
		cr_assert(strstr(result.err, told), "%s: no \"%s\" in: %s", makers[i], told,
			  result.err);
	}
}

static void set_up(void)
{
	make_sysroot();
	save_recording(make_recording((struct perf_writer){ 0 }), "perf.data");
}

TestSuite(special_files, .init = set_up);

Test(special_files, program)
{
	report_with_each_kind("root" PROGRAM_NAME, "program: not a regular file");
}

Test(special_files, debug_link)
{
	output_of("cd %s && cp program program.debug && "
		  "objcopy --strip-debug --add-gnu-debuglink=program.debug program",
		  scratch_path("root"));
	report_with_each_kind("root/program.debug", "program.debug");
}

Test(special_files, file_by_build_id)
{
	output_of("cd %s && mkdir -p "
		  "cache/.build-id/ab/cd",
		  scratch_path(""));
	report_with_each_kind("cache/.build-id/ab/cd/elf", "cd/elf: not a regular file");
}

Test(special_files, jitdump)
{
	report_with_each_kind("root" JITDUMP_NAME, "jit-77.dump: not a regular file");
}

Test(special_files, perf_map)
{
	report_with_each_kind("root" PERF_MAP_NAME, "perf-77.map: not a regular file");
}

Test(special_files, saved_images)
{
	report_with_each_kind("perf.data.jit", "perf.data.jit: not a regular file");
}
