/* Callgrind's counts, by member: from `record --simulate`, from valgrind itself, and damaged. */
#include <dwtype/recording.h>

#include <criterion/criterion.h>
#include <inttypes.h>
#include <unistd.h>

#include "support/support.h"

#define VALGRIND "valgrind -q --tool=callgrind --vgdb=no "
#define HEADER "# callgrind format\npositions: instr line\nevents: Ir Dr Dw\n"

/* Each item has two lines of its own, and all are four times a cache of 64 KiB. */
enum {
	ITEMS = 2048,
	PASSES = 3
};

static const char program[] = "struct item { long key, sum; void (*visit)(void); char gap[GAP];\n"
			      "  long far; } __attribute__((aligned(128))) items[2048];\n"
			      "static void nothing(void) {}\n"
			      "__attribute__((noipa)) void hot(volatile struct item *item) {\n"
			      "  item->sum = item->key + item->far;\n"
			      "}\n"
			      "__attribute__((noipa)) int call(struct item *item) {\n"
			      "  item->visit(); return 1;\n"
			      "}\n"
			      "int main(void) {\n"
			      "  for (int i = 0; i < 3 * 2048; i++) hot(&items[i % 2048]);\n"
			      "  items[0].visit = nothing;\n"
			      "  return call(items) - 1;\n"
			      "}\n";

static void build_program(int gap)
{
	require_tool("valgrind");
	require_tool("gcc");
	cr_assert_eq(chdir(scratch_path(".")), 0);
	setenv("HOME", scratch_path("."), 1);
	write_file("items.c", program, strlen(program));
	output_of("gcc -g -O2 -DGAP=%d items.c -o items", gap);
}

static uint64_t count_in(const char *file, const char *function, const char *event,
			 const char *member)
{
	return strtoull(output_of("dwtype report -i %s -e %s --function %s --format=csv | awk -F, "
				  "'NR == 1 { for (i = NF; i; i--) if ($i == \"samples\") n = i } "
				  "$5 == \"%s\" { sum += $n } END { print sum + 0 }'",
				  file, event, function, member),
			NULL, 10);
}

static void assert_has(const char *text, const char *part)
{
	cr_assert(strstr(text, part), "no '%s' in:\n%s", part, text);
}

Test(simulation, counts_are_those_of_the_source_and_outlive_a_rebuild)
{
	const uint64_t visits = (uint64_t)ITEMS * PASSES;

	build_program(64);
	output_of("dwtype record --simulate=64 -o '100%%p.out' ./items");
	build_program(8);
	output_of("dwtype record --simulate=64 -o new.out ./items");
	cr_assert_eq(count_in("100%p.out", "hot", "Dr", "key"), visits);
	cr_assert_eq(count_in("100%p.out", "hot", "Dw", "sum"), visits);
	cr_assert_eq(count_in("100%p.out", "hot", "Dr", "sum"), 0);
	cr_assert_eq(count_in("100%p.out", "hot", "DLmr", "far"), visits);
	cr_assert_eq(count_in("new.out", "hot", "DLmr", "far"), 0);
	/* A call through a member reads it, and writes only to the stack. */
	cr_assert_eq(count_in("new.out", "call", "Dr", "visit"), 1);
	cr_assert_eq(count_in("new.out", "call", "Dw", "visit"), 0);
	assert_has(output_of("dwtype report -e DLmr new.out"), "last-level cache (64 KiB, 16-way)");
	assert_has(output_of("dwtype diff -e DLmr --function hot 100%%p.out new.out"), "-50.0%");
	cr_assert(!strstr(output_of("dwtype diff -f json 100%%p.out new.out"), "noise\": true"));
}

Test(simulation, each_way_of_writing_the_file_gives_one_report)
{
	static const char *const forms[] = { "--compress-pos=no --compress-strings=no",
					     "--collect-jumps=yes --dump-line=no",
					     "--combine-dumps=yes --dump-after=call" };
	const char *first = NULL;

	build_program(64);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *report = output_of(
			VALGRIND "--dump-instr=yes --cache-sim=yes --toggle-collect=main %s "
				 "--callgrind-out-file=out ./items && "
				 "dwtype report -e Dr --format=csv out",
			forms[i]);

		first = first ? first : report;
		cr_assert_str_eq(report, first, "%s:\n%s\n%s", forms[i], report, first);
	}
	assert_has(first, "struct item");
	cr_assert_str_eq(output_of("(printf '\\357\\273\\277'; sed 's/$/\\r/' out) >saved && "
				   "dwtype report -e Dr --format=csv saved"),
			 first);
	/* Nothing tells which build ran, but one that is newer than the counts did not. */
	assert_has(run("dwtype report out").err, "cannot confirm");
	assert_has(run("touch -d '1 hour' items && dwtype report out").err, "another file ran");
}

Test(simulation, a_failed_run_leaves_the_last_recording)
{
	struct command_result result;

	build_program(64);
	result = run("echo last >perf.data && dwtype record --simulate false");
	cr_assert_eq(result.status, 1);
	assert_has(result.err, "exit status 1 under valgrind");
	cr_assert_str_eq(output_of("cat perf.data*"), "last\n");
	assert_has(run("dwtype record --simulate -g ./items").err, "no other option");
}

static enum dwt_status sum_reads(const char *text, uint64_t *reads, const char **error)
{
	const char *path = scratch_path("callgrind.out");
	struct dwt_recording *recording;
	const struct dwt_sample *sample;
	struct dwt_context *context;
	enum dwt_status status;

	write_file(path, text, strlen(text));
	cr_assert_eq(dwt_context_create(NULL, &context), DWT_OK);
	status = dwt_recording_open(context, path, &recording);
	*error = format("%s", dwt_context_error(context));
	*reads = 0;
	while (status == DWT_OK && dwt_recording_next(recording, &sample) == DWT_OK)
		*reads += sample->direction == DWT_DIRECTION_READ ? sample->period : 0;
	dwt_recording_close(recording);
	dwt_context_destroy(context);
	return status;
}

Test(simulation, a_bad_file_is_refused_with_its_cause)
{
	static const char *const cases[][2] = {
		{ "# callgrind format\npositions: line\nevents: Ir Dr\n", "--dump-instr=yes was" },
		{ "desc: I1 cache: 1 B\ncmd: ls\nevents: Ir Dr\n", "cachegrind" },
		{ "version: 1\npositions: instr\nevents: Ir\n", "--cache-sim=yes was" },
		{ "version: 2\n", "not version 1" },
		{ HEADER "0x10 1 1 1\n", "line 4: a cost comes before" },
		{ HEADER "ob=(3)\n", "has no name" },
		{ HEADER "ob=???\n0x10 1 1 x\n", "line 5: not a position" },
		{ HEADER "ob=???\n0x10 1 1 1 1 1\n", "line 5: not a position" },
		{ HEADER "ob=???\n0x10 1 1 18446744073709551615\n", "too large" },
		{ HEADER "ob=???\n0x10 1 1 5\ntotals: 1 6\n", "do not add up" },
		{ HEADER "ob=???\n0x10 1 1 5\n", "cut short" },
	};
	const char *error;
	uint64_t reads;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cr_assert_neq(sum_reads(cases[i][0], &reads, &error), DWT_OK, "%s", cases[i][0]);
		assert_has(error, "callgrind.out: ");
		assert_has(error, cases[i][1]);
	}
}

Test(simulation, a_file_cut_anywhere_is_refused_or_whole)
{
	const char *text = HEADER "ob=???\n", *error;
	uint64_t seed = 16, total = 0, reads;

	for (int i = 0; i < 12; i++) {
		uint64_t count = next_random(&seed) % 1000;

		total += count;
		text = format("%s+%d * 0 %" PRIu64 "\n%s", text, i, count,
			      count % 3 ? "" : "calls=1 0x10 1\n* * 0 77\n");
	}
	text = format("%stotals: 0 %" PRIu64 "\n", text, total);
	cr_assert_eq(sum_reads(text, &reads, &error), DWT_OK, "%s", error);
	cr_assert_eq(reads, total);
	for (int length = 0; text[length]; length++)
		if (sum_reads(format("%.*s", length, text), &reads, &error) == DWT_OK)
			cr_assert_eq(reads, total, "%.*s", length, text);
}
