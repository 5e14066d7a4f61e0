/* `dwtype record` with a real perf: its events, its options and its failures. */
#include <unistd.h>

#include "recording/machine.h"

TestSuite(record, .init = start_world, .fini = end_world);

/* The recording's events and their attributes, a line each, according to perf. */
static const char *recorded_events(void)
{
	return output_of("%s evlist -f -v -i %s | grep -v '^dummy'", real_perf(),
			 scratch_path("perf.data"));
}

static size_t count_of(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static int paranoia(void)
{
	return (int)strtol(output_of("cat /proc/sys/kernel/perf_event_paranoid"), NULL, 10);
}

Test(record, an_ordinary_user_gets_a_report_from_the_timer)
{
	struct command_result result;

	set_up_machine("virtual", "");
	result = record_as(ORDINARY, "-- sh -c './ring; printf \"%s\" \"$0\"' 'two  words'");
	cr_assert_str_eq(result.out, "two  words");
	assert_contains(result.err, "sampling cpu-clock: no precise memory sampling");
	assert_contains(recorded_events(), "STACK_USER");
	assert_contains(run_as(ORDINARY, "dwtype report").out, "struct link");
}

/* Every kind of core must have its loads and its stores, each with latency and the JITs' clock. */
static void check_intel(const char *machine, const char *drivers, size_t kinds, size_t leaders)
{
	set_up_machine(machine, drivers);
	for (enum user user = ORDINARY; user <= (geteuid() == 0 ? ROOT : ORDINARY); user++) {
		const char *events, *report;

		assert_contains(record_as(user, user == ROOT ? "--kernel ./ring" : "./ring").err,
				"Intel PEBS");
		events = recorded_events();
		cr_assert_eq(count_of(events, "/mem-loads,ldlat=30/"), kinds, "%s", events);
		cr_assert_eq(count_of(events, "/mem-stores/"), kinds, "%s", events);
		cr_assert_eq(count_of(events, "/mem-loads-aux/"), leaders, "%s", events);
		cr_assert_eq(count_of(events, "WEIGHT"), 2 * kinds + leaders, "%s", events);
		cr_assert_eq(count_of(events, "use_clockid: 1"), 2 * kinds + leaders, "%s", events);
		cr_assert_eq(!strstr(events, "exclude_kernel: 1"), user == ROOT, "%s", events);
		report = run_as(user, "dwtype report -e mem-loads --format=json").out;
		cr_assert_eq(count_of(report, "/mem-loads,"), kinds, "%s", report);
		cr_assert(!strstr(report, "mem-stores") && !strstr(report, "-aux"), "%s", report);
	}
}

Test(record, skylake)
{
	check_intel("skylake", "", 1, 0);
}

Test(record, sapphire_rapids)
{
	check_intel("sapphire-rapids", "aux xmm", 1, 1);
}

Test(record, alder_lake)
{
	check_intel("alder-lake", "aux xmm", 2, 1);
}

Test(record, meteor_lake)
{
	check_intel("meteor-lake", "xmm", 2, 0);
}

Test(record, arrow_lake_h)
{
	check_intel("arrow-lake-h", "xmm", 3, 0);
}

Test(record, stores_alone_are_not_passed_off_as_memory_sampling)
{
	set_up_machine("skylake", "no-loads");
	assert_contains(record_as(ORDINARY, "./ring").err, "sampling cpu-clock");
}

Test(record, the_timer_samples_the_kernel_where_perf_would_add_vector_registers)
{
	set_up_machine("sapphire-rapids", "aux xmm no-loads");
	assert_contains(record_as(ROOT, "--kernel ./ring").err, "sampling cpu-clock");
	assert_contains(recorded_events(), "REGS_INTR");
}

static void assert_ibs(bool has_kernel)
{
	const char *events = recorded_events();

	assert_contains(events, "ibs_op");
	assert_contains(events, "WEIGHT");
	assert_contains(events, "use_clockid: 1");
	cr_assert_eq(!strstr(events, "exclude_kernel: 1"), has_kernel, "%s", events);
}

Test(record, ibs_that_can_leave_the_kernel_out_is_for_everyone)
{
	set_up_machine("zen-swfilt", "swfilt");
	assert_contains(record_as(ORDINARY, "./ring").err, "AMD IBS");
	assert_ibs(false);
}

Test(record, older_ibs_is_for_those_who_may_sample_the_kernel)
{
	set_up_machine("zen", "");
	assert_contains(record_as(ORDINARY, "./ring").err, paranoia() > 1 ? "cpu-clock" : "IBS");
	assert_contains(record_as(ROOT, "./ring").err, "samples the kernel too");
	assert_ibs(true);
	record_as(ROOT, "-e ibs_op// ./ring");
	assert_ibs(true);
}

Test(record, an_event_that_is_asked_for_gets_latency)
{
	static const char *const spellings[] = {
		"mem-loads",
		"'{cpu/mem-loads-aux/u,cpu/mem-loads,ldlat=30/uP}'",
	};

	set_up_machine("sapphire-rapids", "aux xmm");
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const char *events;

		record_as(ORDINARY, format("-e %s ./ring", spellings[i]));
		events = recorded_events();
		assert_contains(events, "mem-loads,ldlat=30");
		cr_assert_eq(count_of(events, "WEIGHT"), 2, "%s", events);
	}
}

Test(record, passes_on_a_pid_an_event_and_a_period)
{
	struct command_result result;

	set_up_machine("virtual", "");
	result = run_as(ORDINARY, "while :; do :; done & trap 'kill $!' EXIT\n"
				  "dwtype record -p $! -e task-clock -c 100000 -o out --duration .3"
				  " && mv out perf.data");
	cr_assert_eq(result.status, 0, "%s", result.err);
	assert_contains(result.err, "samples; see them");
	assert_contains(recorded_events(), "task-clock");
	assert_contains(recorded_events(), "sample_freq }: 100000,");
}

Test(record, the_command_that_it_suggests_can_be_pasted)
{
	const char *said, *command;

	set_up_machine("virtual", "");
	said = record_as(ORDINARY, "-o \"it's \\$(false); $(printf '\\033')[2J\" ./ring").err;
	cr_assert_null(strchr(said, '\033'), "%s", said);
	command = strchr(said, '`') + 1;
	write_script("pasted", format("%.*s", (int)strcspn(command, "`"), command));
	assert_contains(run_as(ORDINARY, "bash pasted").out, "struct link");
}

Test(record, duration_ends_the_command)
{
	set_up_machine("virtual", "");
	assert_contains(record_as(ORDINARY, "--duration 300ms sh -c 'while :; do :; done'").err,
			"samples; see them");
}

Test(record, all_processes_include_those_that_ran_before)
{
	struct command_result result;

	set_up_machine("virtual", "");
	result = run_as(ROOT, "cp /bin/sh elder; ./elder -c 'while :; do :; done' &\n"
			      "trap 'kill $!' EXIT\n"
			      "EVERY_PROCESS=$! dwtype record -a -F 999 --duration 0.5");
	cr_assert_eq(result.status, 0, "%s", result.err);
	output_of("%s script -G -F comm -i %s | grep -w elder", real_perf(),
		  scratch_path("perf.data"));
}

static void assert_refusal(const char *command, int status, const char *message)
{
	struct command_result result = run_as(ORDINARY, command);

	cr_assert_eq(result.status, status, "%s: %s", command, result.err);
	assert_contains(result.err, message);
	cr_assert_str_empty(output_of("find %s -name '*.new-*'", scratch_path(".")));
}

Test(record, explains_what_stands_in_the_way)
{
	static const struct {
		const char *arguments, *message;
		int status;
	} cases[] = {
		{ "--perf ./for-another-kernel true", "perf: perf not found for kernel", 1 },
		{ "-e typo true", "perf list", 1 },
		{ "--perf ./absent true", "install perf", 1 },
		{ "./absent", "./absent: no such program", 1 },
		{ "-p 2147483647", "no such process", 1 },
		{ "-o absent/out true", "absent/out: No such file", 1 },
		{ "-o sys true", "not a regular file", 1 },
		{ "false", "false: exit status 1", 1 },
		{ "", "give a COMMAND", 2 },
		{ "-a -p $$", "not both", 2 },
		{ "--duration 0 true", "takes a time", 2 },
		{ "--duration 3x true", "takes a time", 2 },
	};

	set_up_machine("virtual", "");
	write_script("for-another-kernel", "echo 'perf not found for kernel' >&2; exit 2");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refusal(format("dwtype record %s", cases[i].arguments), cases[i].status,
			       cases[i].message);
}

Test(record, a_process_of_another_user_is_refused)
{
	set_up_machine("virtual", "");
	if (geteuid() != 0)
		cr_skip_test("only root can be two users");
	assert_refusal(format("dwtype record -p %d true", getpid()), 1, "the process is yours");
}

Test(record, advises_only_a_setting_that_would_help)
{
	static const char with_setting[] = "SETTING=%d dwtype record --perf ./elsewhere true";

	set_up_machine("virtual", "forbidden");
	write_script("elsewhere",
		     "perf \"$@\" 2>&1 | sed \"s/setting is .*/setting is $SETTING/\"; false");
	assert_refusal(format(with_setting, 4), 1, "sysctl kernel.perf_event_paranoid=2");
	assert_refusal(format(with_setting, 2), 1, "a security policy");
	set_up_machine("virtual", "");
	if (paranoia() > 1)
		assert_refusal("dwtype record --kernel true", 1, "perf_event_paranoid=1");
	if (paranoia() > 0)
		assert_refusal("dwtype record -a true", 1, "perf_event_paranoid=0");
}

#define MAKE_RECORDINGS "echo last >perf.data; echo older >perf.data.old; echo jit >perf.data.jit"
#define SHOW_RECORDINGS "cat perf.data perf.data.old perf.data.jit"

Test(record, a_command_that_fails_to_start_costs_no_recording)
{
	static const char *const commands[] = { "./no-interpreter", "./no-library",
						"sh -c ./absent" };

	set_up_machine("virtual", "");
	output_of("cd %s && echo '#!/absent' >no-interpreter && "
		  "sed 's/libc[.]so[.]6/libx.so.6/' ring >no-library && chmod 755 no-*",
		  scratch_path("."));
	run_as(ORDINARY, MAKE_RECORDINGS);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		assert_refusal(format("dwtype record %s", commands[i]), 1, "left as it was");
		cr_assert_str_eq(run_as(ORDINARY, SHOW_RECORDINGS).out, "last\nolder\njit\n");
	}
	assert_refusal("dwtype record sh -c './ring; exit 3'", 1, "holds what ran until then");
	cr_assert_str_eq(run_as(ORDINARY, "cat perf.data.old perf.data.old.jit").out,
			 "last\njit\n");
}

Test(record, a_full_disk_is_named)
{
	static const char *const fillings[] = { "", "cat /dev/zero >filler 2>&-" };

	set_up_machine("virtual", "");
	if (run("unshare -m mount -t tmpfs none %s", scratch_path("sys")).status != 0)
		cr_skip_test("this user may not mount a small disk");
	for (size_t i = 0; i < ARRAY_SIZE(fillings); i++) {
		struct command_result result;

		write_script("on-small-disk",
			     format("mkdir -p disk && mount -t tmpfs -o size=200k none disk && "
				    "cd disk || exit\n" MAKE_RECORDINGS "; %s\n"
				    "dwtype record sh -c 'while :; do :; done'\n"
				    "echo $?; " SHOW_RECORDINGS,
				    fillings[i]));
		result = run_as(ROOT, "unshare -m ./on-small-disk");
		cr_assert_str_eq(result.out, "1\nlast\nolder\njit\n", "%s", result.err);
		assert_contains(result.err, "perf.data: the disk is full");
		cr_assert_eq(!strstr(result.err, "what fitted"), i == 1, "%s", result.err);
	}
}

/* Loads as the Arm Architecture Reference Manual encodes them, in the records that perf writes. */
static const char *write_spe_trace(uint64_t loads)
{
	enum {
		PMU = 1004,
		PID = 77,
		AUXTRACE_INFO = 70,
		AUXTRACE = 71,
		ARM_SPE = 4,
	};
	static const uint8_t load[32] = {
		0xb0, 0x00, 0x10, 0x40, 0, 0, 0, 0, 0x80, /* the instruction's address */
		0x49, 0x00,				  /* a load */
		0x52, 0x06, 0x00,			  /* that retired, and used the L1 cache */
		0x98, 0x20, 0x00,			  /* its latency */
		0xb2, 0x00, 0x20, 0x60, 0, 0, 0, 0, 0x00, /* the data's address */
		0x01,					  /* the end; zeros are padding */
	};
	struct perf_writer *writer = new_writer();

	writer->architecture = "aarch64";
	writer->events[0] = (struct written_event){ .name = "arm_spe_0//",
						    .type = PMU,
						    .fields = USUAL_FIELDS & ~PERF_SAMPLE_TIME };
	write_words(writer, AUXTRACE_INFO, (uint64_t[]){ ARM_SPE, PMU, 0 }, 3);
	write_words(writer, AUXTRACE,
		    (uint64_t[]){ loads * sizeof(load), 0, 0, (uint64_t)PID << 32, UINT32_MAX }, 5);
	for (uint64_t i = 0; i < loads; i++)
		dwi_text_append_bytes(&writer->records, (const char *)load, sizeof(load));
	return save_recording(writer, "trace");
}

/* No timer can stand in for a trace, so only `perf inject` is real here. */
Test(record, an_spe_trace_is_made_ready_to_report)
{
	struct command_result result;

	set_up_machine("virtual", "");
	output_of("chmod a+r %s", write_spe_trace(5));
	write_script("bin/perf",
		     format("[ \"$1\" = record ] || exec %s \"$@\"\n"
			    "case \"$*\" in *' -F '*) exit 1;; *arm_spe*) ;; *) exit 1;; esac\n"
			    "while [ \"$1\" != -o ]; do shift; done; cat trace >\"$2\"",
			    real_perf()));
	result = record_as(ORDINARY, "-F 99 true");
	assert_contains(result.err, "Arm SPE");
	assert_contains(result.err, "has no frequency");
	assert_contains(result.err, "dwtype: 5 samples");
	cr_assert(!strstr(result.err, "perf inject"), "%s", result.err);
}
