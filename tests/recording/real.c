/* Real samples: from the system's perf, from `dwtype record`, and in the example. */
#include <inttypes.h>

#include "../../testdata/process/data.h"
#include "support/world.h"

#define PERF "perf record -q -N --no-bpf-event"

static const char next[] = "struct link +24 next";

TestSuite(real, .init = start_world, .fini = end_world);

/* The rest are those of setting up, and those after the loop's other instructions. */
static void assert_mostly_next(const char *path)
{
	size_t samples, count;

	start_world();
	count = count_answers(path, next, &samples);
	cr_assert(count > 20 && count > samples / 2, "%s: %zu of %zu\n%s", path, count, samples,
		  warnings);
}

Test(real, timer_samples_in_each_form_of_recording)
{
	static const char *const forms[] = {
		"-e cpu-clock:u -m 8 -o $to $program",
		"-e cpu-clock:u -z -o - $program >$to",
		"-e cpu-clock:u --threads -o $to $program",
	};

	require_perf("cpu-clock:u");
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *path = scratch_path(format("form%zu", i));

		output_of("to=%s program=%s; " PERF " %s", path,
			  fixture_path("process/ring.gcc-O2-pthread"), forms[i]);
		assert_mostly_next(path);
	}
}

Test(real, a_group_read_is_one_sample_of_its_leader)
{
	const char *path = scratch_path("group");
	size_t samples;

	require_perf("'{page-faults:u,task-clock:u}:S'");
	output_of(PERF " -e '{page-faults:u,task-clock:u}:S' -g -c 1 -o %s %s", path,
		  fixture_path("process/data.gcc-O2"));
	cr_assert_eq(count_answers(path, "struct page +40 mark", &samples), PAGES);
	cr_assert_eq(samples,
		     strtoul(output_of("perf script -G -F event -i %s | grep -c page-faults", path),
			     NULL, 10));
}

Test(real, breakpoints_give_the_access_that_hit_them)
{
	const char *elf = fixture_path("process/data.gcc-O2-nopie"), *path = scratch_path("watch");
	uint64_t limits = symbol_address(elf, "limits");
	const char *events = format("mem:%#" PRIx64 "/8:w:u -e mem:%#" PRIx64 "/8:w:u", limits,
				    limits + offsetof(struct limits, hard));
	size_t samples;

	require_perf(events);
	output_of(PERF " -e %s -d -c 1 -o %s %s", events, path, elf);
	cr_assert_eq(count_answers(path, "struct limits +0 low", &samples), PAGES);
	start_world();
	cr_assert_eq(count_answers(path, "struct limits +16 soft", &samples), PAGES);
}

Test(real, record_gives_what_the_other_commands_need)
{
	struct dwt_event event = { .struct_size = sizeof(event) };
	const uint32_t needed = DWT_EVENT_CPU | DWT_EVENT_REGISTERS | DWT_EVENT_STACK;
	const char *path = scratch_path("perf.data");
	struct dwt_recording *recording;
	struct command_result result;

	require_perf("cpu-clock:u");
	result = run("dwtype record -o %s %s", path, fixture_path("process/ring.gcc-O2-pthread"));
	cr_assert_eq(result.status, 0, "%s", result.err);
	assert_contains(result.err, "dwtype report -i");
	assert_mostly_next(path);
	cr_assert_eq(dwt_recording_open(context, path, &recording), DWT_OK);
	cr_assert_eq(dwt_recording_event(recording, 0, &event), DWT_OK);
	cr_assert(!strstr(event.name, "cpu-clock") || (event.fields & needed) == needed);
	dwt_recording_close(recording);
}

Test(real, the_example_finds_its_own_hot_members)
{
	const char *output = output_of("%s | sed -n 2p", build_path("examples/self-profile"));

	assert_contains(output, "struct order +");
}

Test(real, the_example_is_cplusplus_too)
{
	require_tool("g++");
	output_of("g++ -x c++ -fsyntax-only -Wall -Wextra -Werror -I%s %s", source_path("include"),
		  source_path("examples/self-profile.c"));
}
