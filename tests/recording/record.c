/* What `dwtype record` makes of a perf that accepts only some events, or none. */
#include "support/world.h"

/* The mock accepts command lines that match the pattern, and logs the last one that it does. */
static struct command_result record_with(const char *pattern, const char *refusal,
					 const char *arguments)
{
	struct perf_writer *writer = new_writer();
	const char *script;

	write_sample(writer, (struct written_sample){ 0 });
	script = format("#!/bin/sh\n"
			"case \"$*\" in %s) ;; *) echo '%s' >&2; exit 255;; esac\n"
			"echo \"$*\" >log\n"
			"while [ \"$1\" != -o ]; do shift; done\n"
			"cat %s >\"$2\"\n"
			"shift 2; [ \"$1\" = -- ] || exit 0; shift; exec \"$@\"\n",
			pattern, refusal, save_recording(writer, "canned"));
	write_file(scratch_path("perf"), script, strlen(script));
	return run("cd %s && chmod +x perf && PATH=$PWD:$PATH && dwtype record %s",
		   scratch_path("."), arguments);
}

Test(record, takes_the_best_event_that_perf_accepts)
{
	static const struct {
		const char *pattern, *why, *event;
	} machines[] = {
		{ "*", "Intel PEBS", "-e {cpu/mem-loads-aux/" },
		{ "*'-e cpu/mem-loads,'*|*cpu-clock*", "Intel PEBS",
		  "cpu/mem-stores/P --all-user" },
		{ "*ibs_op*|*cpu-clock*", "AMD IBS", "-e ibs_op// -d" },
		{ "*arm_spe*|*cpu-clock*", "Arm SPE", "-e arm_spe/" },
		{ "*cpu-clock*", "no precise memory sampling", "-e cpu-clock --all-user" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		struct command_result result =
			record_with(machines[i].pattern, "no such event", "echo -n 'two  words'");
		const char *log = read_file(scratch_path("log"), NULL);

		cr_assert_eq(result.status, 0, "%s", result.err);
		cr_assert_str_eq(result.out, "two  words");
		assert_contains(result.err, machines[i].why);
		assert_contains(log, machines[i].event);
		assert_contains(log, "-o perf.data -- echo");
	}
}

Test(record, passes_on_a_pid_and_an_event)
{
	struct command_result result = record_with("*", "", "-p $$ -e page-faults -c 1 -o out");
	const char *log = read_file(scratch_path("log"), NULL);

	cr_assert_eq(result.status, 0, "%s", result.err);
	assert_contains(log, "-e page-faults -c 1");
	assert_contains(log, "-o out -p ");
}

Test(record, explains_what_stands_in_the_way)
{
	static const struct {
		const char *pattern, *refusal, *arguments, *message;
		int status;
	} cases[] = {
		{ "none", "perf_event_paranoid setting is 4", "true",
		  "sysctl kernel.perf_event_paranoid=2", 1 },
		{ "none", "perf not found for kernel", "true", "perf: perf not found for kernel",
		  1 },
		{ "none", "syntax error", "-e typo true", "perf list", 1 },
		{ "*", "", "--perf ./absent true", "install perf", 1 },
		{ "*", "", "./absent", "./absent: no such program", 1 },
		{ "*", "", "-p 2147483647", "no such process", 1 },
		{ "*/dev/null*", "cannot write", "true", "perf wrote no recording", 1 },
		{ "*", "", "false", "false: exit status 1", 1 },
		{ "*", "", "", "give a COMMAND", 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct command_result result =
			record_with(cases[i].pattern, cases[i].refusal, cases[i].arguments);

		cr_assert_eq(result.status, cases[i].status, "case %zu: %s", i, result.err);
		assert_contains(result.err, cases[i].message);
	}
}
