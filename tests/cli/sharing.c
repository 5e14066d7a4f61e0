/* Each program of testdata/sharing has the finding that it states, and its fixed twin has none. */
#include "shop.h"

static void check_programs(const char *compiler, const char *programs)
{
	struct command_result result;

	require_perf("cpu-clock:u");
	require_tool(compiler);
	/* On a busy machine the threads take turns, with long pauses between. */
	result = run("cd %s && RUNS=1 ROUNDS=10000000 WINDOW=1000000 TIMINGS=0 %s dwtype %s",
		     source_path("testdata/sharing"), source_path("bench/sharing"), programs);
	cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
}

Test(sharing, of_globals)
{
	check_programs("gcc", "members.c globals.c global_array.c");
}

Test(sharing, on_the_heap)
{
	check_programs("clang", "heap_array.c inner_array.c tallies.c");
}

Test(sharing, of_a_reader_and_a_writer)
{
	check_programs("gcc", "reader.c lost_base.c");
}

Test(sharing, of_locks_and_of_processes)
{
	check_programs("gcc", "locks.c processes.c");
}

Test(sharing, in_cxx)
{
	check_programs("g++", "vector.cpp mutexes.cpp");
}

Test(sharing, in_rust)
{
	/* rustup would not find its compiler under the HOME that perf is given. */
	require_tool("rustc");
	setenv("PATH",
	       format("%s/bin:%s", output_of("rustc --print sysroot | tr -d '\\n'"),
		      getenv("PATH")),
	       true);
	check_programs("rustc", "arc.rs slots.rs");
}

static unsigned long samples_in(const char *csv, const char *row)
{
	return strtoul(output_of("awk -F, '/%s/ { n += $10 } END { print n + 0 }' %s", row, csv),
		       NULL, 10);
}

/* Unlocking is done in a function that a stripped libc does not name. */
Test(sharing, a_lock_is_charged_without_the_debug_files_of_libc)
{
	const char *csv = scratch_path("csv");

	require_perf("cpu-clock:u");
	require_tool("gcc");
	require_tool("objcopy");
	output_of("cd %s && gcc -O2 -g -pthread %s -o locks && "
		  "objcopy -S -R .note.gnu.build-id -R .gnu_debuglink "
		  "$(gcc -print-file-name=libc.so.6) libc.so.6 && "
		  "dwtype record -e cpu-clock:u -- env LD_LIBRARY_PATH=$PWD ./locks 20000000 && "
		  "dwtype report -f csv -o %s",
		  scratch_path(""), source_path("testdata/sharing/locks.c"), csv);
	cr_assert_lt(10 * samples_in(csv, ",no-debug-info,"),
		     samples_in(csv, ",struct server,48,receiving,"), "%s", read_file(csv, NULL));
}
