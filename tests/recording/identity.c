/* A report reads the build that ran, wherever that was, or says that it cannot. */
#include "recording/machine.h"

TestSuite(identity, .init = start_world, .fini = end_world);

#define CONTAINER "unshare --user --map-root-user --mount"
#define NO_ID "-Wl,--build-id=none"
#define PLAIN_PERF "perf record -q -e cpu-clock:u "

/* Builds `first` and `second`, which differ in the name of their type. */
static void build_programs(const char *flags)
{
	set_up_machine("virtual", "");
	require_tool("gcc");
	output_of("cd %s && cc='gcc -g -O2 -fno-toplevel-reorder %s %s' && $cc -DFIRST -o first && "
		  "$cc -o second && chmod 755 first second",
		  scratch_path("."), flags, source_path("testdata/recording/busy.c"));
	if (run_as(ORDINARY, CONTAINER " true").status != 0)
		skip_for_lack_of("the right to make a user namespace");
}

/* Runs the commands, and then a report, whose warnings come with its text. */
static const char *report_after(enum user user, const char *commands)
{
	struct command_result result =
		run_as(user, format("set -e; (%s) >&2; dwtype report 2>&1", commands));

	cr_assert_eq(result.status, 0, "%s\n%s%s", commands, result.out, result.err);
	return result.out;
}

static void assert_only_second(const char *report)
{
	assert_contains(report, "struct second_build");
	cr_assert_null(strstr(report, "first_build"), "%s", report);
	cr_assert_null(strstr(report, "cannot confirm"), "%s", report);
}

static void assert_refused(const char *report)
{
	assert_contains(report, "another file ran at this path");
	cr_assert_null(strstr(report, "struct first_build"), "%s", report);
}

#define IN_CONTAINER                                                                               \
	CONTAINER " sh -c 'mount -t tmpfs none host && cp second host/app && exec host/app'"

/* Each of these is tried with a build ID and without. */
#define IDENTITY_TEST(name)                                                                        \
	static void name(void);                                                                    \
	Test(identity, name)                                                                       \
	{                                                                                          \
		build_programs("");                                                                \
		name();                                                                            \
	}                                                                                          \
	Test(identity, name##_without_a_build_id)                                                  \
	{                                                                                          \
		build_programs(NO_ID);                                                             \
		name();                                                                            \
	}                                                                                          \
	static void name(void)

IDENTITY_TEST(a_container_has_another_build_at_a_path_of_the_host)
{
	const char *report = report_after(
		ORDINARY, "mkdir host; cp first host/app; dwtype record " IN_CONTAINER);

	assert_only_second(report);
	assert_contains(run_as(ORDINARY, "dwtype report --module app").out, "struct second_build");
}

IDENTITY_TEST(plain_perf_on_such_a_container_is_not_misread)
{
	const char *report =
		report_after(ORDINARY, "mkdir host; cp first host/app; " PLAIN_PERF IN_CONTAINER);

	/* A newer perf has the kernel read the build ID. */
	cr_assert(strstr(report, "another file ran") || strstr(report, "was recorded"), "%s",
		  report);
	cr_assert_null(strstr(report, "struct first_build"), "%s", report);
}

IDENTITY_TEST(two_builds_run_at_one_path)
{
	const char *report = report_after(
		ORDINARY, "dwtype record sh -c 'cp first app; ./app; cp second app; ./app'");

	assert_contains(report, "struct first_build");
	assert_contains(report, "struct second_build");
}

IDENTITY_TEST(a_rebuild_during_or_after_the_recording)
{
	assert_only_second(
		report_after(ORDINARY, "cp second app; dwtype record sh -c './app; cp first app'"));
	assert_only_second(
		report_after(ORDINARY, "cp second app; dwtype record ./app; rm app; cp first app"));
	assert_contains(run_as(ORDINARY, "dwtype record true; dwtype report -i perf.data.old").out,
			"struct second_build");
}

Test(identity, plain_perf_notices_a_rebuild_by_the_time_of_the_file)
{
	build_programs(NO_ID);
	assert_refused(report_after(ORDINARY,
				    "cp second app; " PLAIN_PERF "./app; sleep 0.1; cp first app"));
}

/* Starts ./app in the background, and records it once `meanwhile` has run. */
static const char *attach(const char *way, const char *meanwhile)
{
	return report_after(ORDINARY, format("rm -f ready app; cp second app; ./app %s 20 & until "
					     "[ -e ready ]; do sleep 0.01; done; "
					     "%s; dwtype record -p $! --duration 0.3; kill $!",
					     way, meanwhile));
}

IDENTITY_TEST(a_running_program_is_replaced)
{
	assert_only_second(attach("plain", "cp first new; mv new app"));
}

IDENTITY_TEST(a_program_runs_from_a_memfd)
{
	assert_only_second(report_after(ORDINARY, "dwtype record ./second memfd"));
	assert_only_second(attach("memfd", "rm app"));
}

Test(identity, code_is_moved_to_anonymous_memory)
{
	build_programs("");
	assert_only_second(report_after(ORDINARY, "dwtype record ./second moved"));
	assert_only_second(report_after(ORDINARY, PLAIN_PERF "./second moved"));
	assert_only_second(attach("moved", "true"));
}

Test(identity, resolve_reads_the_deleted_file_of_a_live_process)
{
	const char *address;

	build_programs("-no-pie");
	address = output_of(
		"objdump -d %s | awk '/\\tlock / { printf \"0x%%s\", $1; exit }' | tr -d :",
		scratch_path("second"));
	assert_contains(
		run_as(ORDINARY,
		       format("cp second app; ./app plain 20 & until [ -e ready ]; do sleep 0.01; "
			      "done; "
			      "cp first new; mv new app; dwtype resolve --pid $! %s; kill $!",
			      address))
			.out,
		"struct second_build +8");
}

/* The program is stripped, and its root is gone by the time of the report. */
static const char *report_on_chroot(const char *place_debug_file)
{
	return report_after(ORDINARY,
			    format("rm -rf .debug; mkdir -p root/bin root/usr/lib/debug/bin; "
				   "objcopy --only-keep-debug second app.debug; objcopy -g "
				   "--add-gnu-debuglink=app.debug second root/bin/app; "
				   "%s; dwtype record " CONTAINER
				   " --root=root /bin/app; rm -rf root app.debug",
				   place_debug_file));
}

IDENTITY_TEST(debug_files_are_kept_from_within_a_root)
{
	output_of("cd %s && gcc -g -O2 -static $(readelf -n second | grep -q 'Build ID' || "
		  "echo " NO_ID ") %s -o second && chmod 755 second",
		  scratch_path("."), source_path("testdata/recording/busy.c"));
	assert_only_second(report_on_chroot("mv app.debug root/bin"));
	assert_only_second(report_on_chroot("mv app.debug root/usr/lib/debug/bin"));
	/* A link must not lead out of the root, though what it leads to would do. */
	assert_contains(report_on_chroot("ln -s $PWD/app.debug root/bin; ln -s "
					 "../../../../../app.debug root/usr/lib/debug/bin"),
			"no-debug-info");
}

#define PID_CONTAINER                                                                              \
	CONTAINER " --pid --fork sh -c 'mount -t tmpfs none /mnt; cp second /mnt; cd /mnt; mount " \
		  "-t tmpfs none /tmp; "

Test(identity, a_perf_map_is_found_by_the_inner_pid)
{
	build_programs("");
	assert_contains(
		report_after(ORDINARY, "dwtype record " PID_CONTAINER "exec ./second compiled'"),
		"compiled_loop");
}

Test(identity, a_perf_map_that_links_out_of_its_container_is_not_copied)
{
	build_programs("");
	report_after(ORDINARY, "echo '0 1 private' >private; here=$PWD dwtype record " PID_CONTAINER
			       "ln -s $here/private /tmp/perf-1.map; exec ./second'");
	cr_assert_neq(run("grep -r '0 1 private' %s", scratch_path(".debug")).status, 0);
}

Test(identity, the_vdso_is_analysed)
{
	const char *report;

	build_programs("");
	report = report_after(ORDINARY, "dwtype record ./second clock");
	assert_contains(report, "[vdso]");
	assert_contains(run_as(ORDINARY, "dwtype report --module '[vdso]'").out,
			"no-memory-operand");
	cr_assert_null(strstr(report, "warning: [vdso]"), "%s", report);
}

Test(identity, kernel_samples_get_names_without_a_vmlinux)
{
	build_programs("");
	assert_contains(
		report_after(ROOT,
			     "dwtype record --kernel sh -c 'head -c 100M /dev/urandom | wc -c'"),
		"chacha");
}

Test(identity, only_a_busy_file_without_debug_information_gets_a_warning)
{
	const char *report;

	build_programs("");
	report = report_after(ORDINARY,
			      "strip first -o bare; dwtype record sh -c './bare; ./second'");
	assert_contains(report, "bare: no DWARF debug information");
	report = report_after(ORDINARY,
			      "dwtype record sh -c './bare plain 0.003; ./second plain 1.5'");
	cr_assert_null(strstr(report, "warning"), "%s", report);
	assert_contains(report, " bare (");
}

Test(identity, a_damaged_list_of_files_is_named_and_left_out)
{
	const char *report;

	build_programs("");
	report = report_after(ORDINARY, "dwtype record ./second; truncate -s -9 perf.data.files");
	assert_contains(report, "perf.data.files: damaged or cut short");
	assert_only_second(report);
}

Test(identity, a_closed_standard_output_does_not_harm_the_recording)
{
	build_programs("");
	record_as(ORDINARY, "./second");
	cr_assert_str_empty(run_as(ORDINARY, "dwtype report -o text >&-").err);
	assert_contains(run_as(ORDINARY, "cat text").out, "struct second_build");
}
