/* Recordings of real JIT compilers, read after they have exited. */
#include "support/world.h"

TestSuite(jit_producers, .init = start_world, .fini = end_world);

/* How the samples in one JIT function turned out. */
struct tally {
	size_t samples;
	size_t decoded;	 /* an instruction was found */
	size_t accesses; /* and it touches memory */
	size_t on_hot_line, on_next;
};

static uint32_t hot_line_of(const char *source)
{
	return strtoul(output_of("grep -n HOT %s", source), NULL, 10);
}

static void count_access(const struct dwt_access *access, const char *source, uint32_t hot_line,
			 struct tally *tally)
{
	tally->samples++;
	tally->decoded += access->reason != DWT_REASON_NO_INSTRUCTION;
	if (!access->size)
		return;
	tally->accesses++;
	tally->on_hot_line += access->line == hot_line && access->file &&
			      strstr(access->file, strrchr(source, '/')) &&
			      access->direction == DWT_DIRECTION_READ;
	tally->on_next += access->member && strcmp(access->member, "next") == 0;
}

/* V8 adds the tier and the place: "JS:*chase chase.js:2:15". */
static bool is_chase(const char *function)
{
	return strcmp(function, "chase") == 0 || strstr(function, "*chase ");
}

static struct tally tally_chase(const char *source)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	uint32_t hot_line = hot_line_of(source);
	struct dwt_recording *recording;
	const struct dwt_sample *sample;
	struct tally tally = { 0 };

	cr_assert_eq(dwt_recording_open(context, scratch_path("perf.data"), &recording), DWT_OK);
	while (dwt_recording_next(recording, &sample) == DWT_OK) {
		if (dwt_resolve_sample(context, sample, &access) != DWT_OK)
			cr_assert_fail("%s", dwt_context_error(context));
		if ((access.flags & DWT_ACCESS_JIT) && access.function && is_chase(access.function))
			count_access(&access, source, hot_line, &tally);
	}
	dwt_recording_close(recording);
	cr_assert_geq(tally.accesses, 20, "of %zu samples", tally.samples);
	cr_assert_eq(tally.decoded, tally.samples);
	cr_assert_geq(tally.on_hot_line, tally.accesses * 3 / 4, "%zu of %zu", tally.on_hot_line,
		      tally.accesses);
	return tally;
}

/* Compiles chase.c, and gives the start of a shell command that runs in the scratch folder. */
static const char *prepare_lli(const char *lli)
{
	require_tool("clang-14");
	require_tool(lli);
	output_of("clang-14 -g -O2 -fno-unroll-loops -emit-llvm -c %s -o %s",
		  source_path("testdata/jit/chase.c"), scratch_path("chase.bc"));
	return format("cd %s && export HOME=$PWD JITDUMPDIR=$PWD &&", scratch_path(""));
}

static void check_lli(const char *lli)
{
	const char *source = source_path("testdata/jit/chase.c"), *in_scratch = prepare_lli(lli);
	const char *report;
	struct tally tally;

	require_perf("cpu-clock:u");
	/* Through a shell that waits for it, so that it is a process that must be discovered. */
	output_of("%s dwtype record -e cpu-clock:u -- sh -c '%s -jit-kind=mcjit chase.bc; exit'",
		  in_scratch, lli);
	tally = tally_chase(source);
	cr_assert_geq(tally.on_next, tally.accesses * 9 / 10, "%zu of %zu", tally.on_next,
		      tally.accesses);
	report = output_of("%s dwtype report", in_scratch);
	cr_assert(strstr(report, "struct node"), "%s", report);

	/* Without the saved images, the jitdump that lli writes as well gives the same lines. */
	output_of("%s rm perf.data.jit", in_scratch);
	cr_assert_eq(tally_chase(source).on_next, 0);
}

Test(jit_producers, lli_14)
{
	check_lli("lli-14");
}

Test(jit_producers, lli_19)
{
	check_lli("lli-19");
}

Test(jit_producers, resolve_takes_the_addresses_of_a_live_lli)
{
	const char *rows = output_of("%s lli-14 -jit-kind=mcjit chase.bc "
				     "'dwtype resolve --pid $PID $ADDRESS 0x10'",
				     prepare_lli("lli-14"));

	cr_assert(strstr(rows, ": struct node +8, next (read 8 via node"), "%s", rows);
	cr_assert(strstr(rows, "\n0x10: no-mapping"), "%s", rows);
}

Test(jit_producers, node)
{
	const char *source = source_path("testdata/jit/chase.js"), *report;

	require_tool("node");
	require_perf("cpu-clock:u");
	output_of("cd %s && HOME=$PWD perf record --no-bpf-event -B -k mono -e cpu-clock:u "
		  "node --perf-prof --no-turbo-inlining %s",
		  scratch_path(""), source);
	tally_chase(source);
	report = output_of("dwtype report -i %s", scratch_path("perf.data"));
	cr_assert(strstr(report, format("chase.js:%u", hot_line_of(source))), "%s", report);
}
