/* `dwtype sharing` and `dwtype advise` on real timer recordings. */
#include <criterion/criterion.h>
#include <json.h>
#include <string.h>

#include "support/support.h"

static const char *record(const char *options, const char *program, const char *argument)
{
	const char *path = scratch_path("perf.data");

	require_tool("perf");
	if (run("perf record -q -N -e cpu-clock:u -o '%s' true", path).status != 0)
		skip_for_lack_of("permission to use perf events");
	output_of("perf record -q -N -e cpu-clock:u %s -o '%s' '%s' %s", options, path, program,
		  argument);
	return path;
}

static const char *record_threads(const char *mode)
{
	return record("--user-regs", fixture_path("profile/threads.gcc-O2-pthread"), mode);
}

/* The value at a JSON pointer, as text; "" if there is none. */
static const char *value_at(const char *text, const char *pointer)
{
	json_object *document = json_tokener_parse(text), *value = NULL;
	const char *result;

	cr_assert_not_null(document, "%s", text);
	json_pointer_get(document, pointer, &value);
	result = format("%s", value ? json_object_get_string(value) : "");
	json_object_put(document);
	return result;
}

static void expect_value(const char *text, const char *pointer, const char *expected)
{
	cr_expect_str_eq(value_at(text, pointer), expected, "%s is not '%s' in %s", pointer,
			 expected, text);
}

/* On a busy machine the threads take turns on a core, so the window spans many time slices. */
static const char *sharing_in(const char *recording, const char *form)
{
	return output_of("dwtype sharing --window=1000000 --format=%s '%s'", form, recording);
}

static const char *expect_one_finding(const char *recording, const char *kind, const char *scope)
{
	const char *json = sharing_in(recording, "json");

	expect_value(json, "/findings/0/kind", kind);
	expect_value(json, "/findings/0/scope", scope);
	expect_value(json, "/findings/1", "");
	return json;
}

Test(commands, members_of_a_global_are_falsely_shared)
{
	const char *recording = record_threads("members");
	const char *json = expect_one_finding(recording, "false", "object");

	expect_value(json, "/findings/0/parties/0/member", "in");
	expect_value(json, "/findings/0/parties/0/function", "count_in");
	expect_value(json, "/findings/0/parties/1/member", "out");
	cr_expect(
		strstr(sharing_in(recording, "text"), "False sharing within tally (struct tally)"));
}

Test(commands, members_of_a_heap_object_are_falsely_shared)
{
	const char *json = expect_one_finding(record_threads("heap"), "false", "object");

	expect_value(json, "/findings/0/parties/0/type", "struct tally");
	expect_value(json, "/findings/0/parties/0/variable", "");
}

Test(commands, neighbouring_elements_are_falsely_shared)
{
	const char *recording = record_threads("elements"), *text = sharing_in(recording, "text");

	expect_one_finding(recording, "false", "elements");
	cr_expect(strstr(text, "slots[2].count") && strstr(text, "slots[3].count"), "%s", text);
}

Test(commands, one_counter_is_truly_shared)
{
	expect_one_finding(record_threads("same"), "true", "object");
}

Test(commands, padded_counters_get_neither_finding_nor_advice)
{
	const char *recording = record_threads("padded");

	cr_expect(strstr(sharing_in(recording, "text"), "No sharing found."));
	expect_value(output_of("dwtype advise --format=json '%s'", recording), "/types/0/verdict",
		     "nothing-to-gain");
	expect_value(output_of("dwtype advise --format=json '%s'", recording), "/types/0/reason",
		     "no other order is clearly better");
	cr_expect(strstr(output_of("dwtype advise '%s'", recording),
			 "\n// No advice: no other order"));
}

Test(commands, without_addresses_sharing_says_how_to_record)
{
	const char *recording =
		record("", fixture_path("profile/threads.gcc-O2-pthread"), "members");
	struct command_result result = run("dwtype sharing '%s'", recording);

	cr_expect(result.status == 1 && strstr(result.err, "--user-regs"), "%s", result.err);
	cr_expect_str_empty(result.out);
	expect_value(output_of("dwtype advise --format=json '%s'", recording),
		     "/types/0/separated_pairs", "1");
}

Test(commands, the_advice_of_the_walkthrough_compiles_as_printed)
{
	const char *program = scratch_path("accounts"), *recording, *json;

	output_of("gcc -g -O2 -o '%s' '%s'", program, source_path("examples/accounts.c"));
	recording = record("", program, "40000000");
	json = output_of("dwtype advise --format=json '%s'", recording);
	expect_value(json, "/types/0/lines", "1");
	cr_expect(strstr(value_at(json, "/types/0/hazards/0"), "positional initialisers"));
	cr_expect(
		strstr(output_of("dwtype advise '%s'", recording), "// - positional initialisers"));
	output_of(
		"{ echo '#include <stdint.h>'; dwtype advise '%s'; "
		"echo '_Static_assert(__builtin_offsetof(struct account, used) < 64, \"\");'; } | "
		"gcc -Wall -Werror -fsyntax-only -x c -",
		recording);
}

static const char *advice_on(const char *recording, const char *type)
{
	return output_of("dwtype advise --format=json --type=%s '%s'", type, recording);
}

static void expect_near(const char *text, const char *pointer, double expected)
{
	cr_expect_float_eq(strtod(value_at(text, pointer), NULL), expected, 0.02, "%s in %s",
			   pointer, text);
}

static const char *use_of(const char *text, const char *member)
{
	for (int i = 0; *value_at(text, format("/types/0/members/%d", i)); i++)
		if (!strcmp(value_at(text, format("/types/0/members/%d/member", i)), member))
			return value_at(text, format("/types/0/members/%d/used", i));
	return "no such member";
}

static const char *simulate(const char *compiler, const char *source, const char *name)
{
	const char *program = scratch_path(name), *counts = format("%s.counts", program);

	require_tool("valgrind");
	output_of("%s -g -O2 -o '%s' '%s' && HOME='%s' dwtype record --simulate=64 -o '%s' '%s'",
		  compiler, program, source_path(source), scratch_path("."), counts, program);
	return counts;
}

static void expect_text(const char *text, const char *part)
{
	cr_expect(strstr(text, part), "no '%s' in:\n%s", part, text);
}

static void expect_splits_and_alignment(const char *counts)
{
	const char *json = advice_on(counts, "swept");
	const char *text = output_of("dwtype advise --type=swept '%s'", counts);
	const char *line = output_of("grep -n 'return one->id' '%s' | cut -d: -f1 | tr -d '\\n'",
				     source_path("testdata/profile/loops.c"));

	expect_value(json, "/types/0/arrays", "");
	expect_value(json, "/types/0/source_lines/0/function", "sweep");
	expect_text(text, format("loops.c:%s (never_called)\n", line));
	expect_text(text, format("\n%-48s/* offset", "struct swept_cold {"));
	/* Each of three loops uses 8 bytes of 48. Split in two, they sweep 16, 16 and 32. */
	json = advice_on(counts, "column");
	expect_near(json, "/types/0/split/saving", 1 - (16.0 + 16 + 32) / (3 * 48));
	expect_near(json, "/types/0/arrays/saving", 1 - 8.0 / 48);
	text = value_at(json, "/types/0/arrays/declarations");
	expect_text(text, "long int *u;");
	expect_text(text, "char (*tag)[8];");
	expect_text(text, "struct column **column;");
	expect_text(text, "void (**draw)(int);");
	json = advice_on(counts, "ragged");
	expect_value(json, "/types/0/align/alignment", "64");
	expect_value(json, "/types/0/align/size", "64");
	expect_near(json, "/types/0/align/saving", 1 - 1 / 1.5);
	expect_value(advice_on(counts, "chain"), "/types/0/align", "");
}

/* The share is of all misses that the simulator counted, whatever the filter. */
static void expect_stake(const char *counts)
{
	const char *sum = "for e in DLmr DLmw; do dwtype report -e $e -f csv %s '%s'; done | "
			  "awk -F, '$1 ~ /^DLm/ { sum += $(NF - 6) } END { print sum }'";
	double all = strtod(output_of(sum, "", counts), NULL);
	double own = strtod(output_of(sum, "--type=pair", counts), NULL);
	const char *text = output_of("dwtype advise --type=pair '%s'", counts);

	expect_text(text, format(" misses, %.1f%% of the last-level misses\n", 100 * own / all));
	expect_text(text, format("At stake: up to %.1f%% of", 50 * own / all));
}

/* The misses alone stand for a timer, as below. */
static void expect_use_in_reports(const char *counts)
{
	const char *report = format("dwtype report --event=DLmr '%s' --type=", counts);
	const char *json = output_of("%sentry --format=json", report);
	const char *text = output_of("%sloose", report);

	expect_value(json, "/events/0/types/0/pattern", "random");
	expect_value(json, "/events/0/types/0/used", "[ \"first\", \"cheap\", \"called\" ]");
	json = output_of("%sswept --format=json", report);
	expect_value(json, "/events/0/types/0/pattern", "swept");
	expect_value(json, "/events/0/types/0/used_percent", "25");
	expect_text(output_of("%schain", report), "Pattern: chased by pointer through next");
	/* 27 bytes of 48. Only the first access to each line misses. */
	expect_text(text, "uses 56% of their bytes");
	expect_text(text, "*/ used, does not wait\n");
	cr_expect(!strstr(text, "cold"), "%s", text);
	text = output_of("%sentry --format=html", report);
	expect_text(text, "Pattern: visited at random");
	expect_text(text, "; /* used, does not wait */");
	cr_expect(!strstr(text, "rare; /* used"));
}

Test(commands, predictions_are_those_that_the_source_implies)
{
	const char *counts = simulate("gcc", "testdata/profile/loops.c", "loops"), *json;

	expect_splits_and_alignment(counts);
	expect_stake(counts);
	expect_use_in_reports(counts);
	/* 16 bytes of 64 are used, so four objects can share a line. */
	json = advice_on(counts, "swept");
	expect_value(json, "/types/0/pattern", "swept");
	expect_value(json, "/types/0/verdict", "nothing-to-gain");
	expect_value(json, "/types/0/split/hot", "[ \"x\", \"y\" ]");
	expect_near(json, "/types/0/used_share", 0.25);
	expect_near(json, "/types/0/split/saving", 0.75);
	json = advice_on(counts, "chain");
	expect_value(json, "/types/0/chased", "next");
	expect_value(json, "/types/0/verdict", "nothing-to-gain");
	/* One line in place of two, if the callee's member counts as the loop's. */
	json = advice_on(counts, "entry");
	expect_value(json, "/types/0/pattern", "random");
	expect_near(json, "/types/0/saving", 0.5);
	json = advice_on(counts, "pair");
	expect_near(json, "/types/0/saving", 0.5);
	expect_value(json, "/types/1/holder", "struct pair");
	/* It starts as struct object does, and is cast to that. */
	json = advice_on(counts, "table");
	expect_value(json, "/types/0/members/0/member", "kind");
	expect_value(json, "/types/0/members/1/member", "marks");
	expect_value(json, "/types/0/members/2/member", "size");
	/* Each member is of another object, so no fetch is saved; but half the lines go. */
	json = advice_on(counts, "apart");
	expect_near(json, "/types/0/saving", 0);
	expect_near(json, "/types/0/packing", 0.5);
	cr_expect_null(strstr(output_of("dwtype advise -t apart '%s'", counts), "At stake"));
	cr_expect(strstr(strstr(output_of("dwtype advise '%s'", counts), "// struct warm"),
			 "misses\n// No advice: it has too few of the misses"));
	/* With `length` after `link` the two would share a line, but each word would be longer. */
	json = advice_on(counts, "word");
	expect_near(json, "/types/0/fetched_lines_before", 1.25);
	expect_value(json, "/types/0/verdict", "nothing-to-gain");
	json = advice_on(counts, "loose");
	expect_value(json, "/types/0/size", "32");
	expect_near(json, "/types/0/saving", 1 - 32.0 / 48);
	output_of("dwtype advise '%s' | gcc -Wall -Werror -fsyntax-only -x c -", counts);

	/* The misses alone stand for a timer: they show nothing of a member that never waits. */
	json = output_of("dwtype advise --format=json --type=entry --event=DLmr '%s'", counts);
	cr_expect_str_eq(use_of(json, "first"), "true");
	cr_expect_str_eq(use_of(json, "cheap"), "true");
	cr_expect_str_eq(use_of(json, "rare"), "false");
}

static double misses_in(const char *counts, const char *type)
{
	const char *json =
		output_of("dwtype report -e DLmr -f json --function=hot_%s '%s'", type, counts);

	return strtod(value_at(json, "/events/0/samples"), NULL);
}

Test(commands, types_in_containers_save_what_is_promised)
{
	static const char *const types[] = { "Listed", "Mapped", "Hashed", "Packed" };
	const char *source = "testdata/profile/containers.cpp", *header = scratch_path("advice.h");
	const char *before = simulate("g++", source, "before"), *declarations = "", *after;
	const char *json = output_of("dwtype advise --format=json '%s'", before);
	double savings[ARRAY_SIZE(types)] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(types) * ARRAY_SIZE(types); i++) {
		const char *entry = format("/types/%zu/", i / ARRAY_SIZE(types));

		if (strcmp(value_at(json, format("%sname", entry)), types[i % ARRAY_SIZE(types)]) !=
		    0)
			continue;
		savings[i % ARRAY_SIZE(types)] =
			strtod(value_at(json, format("%ssaving", entry)), NULL);
		declarations = format("%s%s", declarations,
				      value_at(json, format("%sdeclaration", entry)));
	}
	write_file(header, declarations, strlen(declarations));
	after = simulate(format("g++ -DADVICE='\"%s\"'", header), source, "after");
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		double saving = 1 - misses_in(after, types[i]) / misses_in(before, types[i]);

		cr_expect(savings[i] > 0.4 && savings[i] < saving + 0.15,
			  "%s: predicted %.2f, measured %.2f", types[i], savings[i], saving);
	}
}

Test(commands, bad_options_are_bad_usage)
{
	cr_expect_eq(run("dwtype sharing --window=0").status, 2);
	cr_expect_eq(run("dwtype sharing --format=html").status, 2);
	cr_expect_eq(run("dwtype advise --hot=0").status, 2);
	cr_expect_eq(run("dwtype advise '%s'", scratch_path("missing.data")).status, 1);
}
