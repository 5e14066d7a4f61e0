/* Reports lead to the program's own types, members and lines, and to its callers. */
#include "shop.h"

static const char *containers(void)
{
	return fixture_path("owners/containers.gcc-O2");
}

static unsigned long number_of(const char *command)
{
	return strtoul(output_of("%s", command), NULL, 10);
}

static unsigned long line_of(const char *source, const char *text)
{
	return number_of(format("grep -nF '%s' %s", text, source_path(source)));
}

static json_object *report_of(const char *recording, const char *options)
{
	return parse_json(output_of("dwtype report -f json %s %s", options, recording));
}

Test(own, a_type_is_found_within_a_node)
{
	const char *recording = record_every_access(containers(), 1);
	const char *members =
		output_of("dwtype report -f csv -t Order %s | cut -d, -f3-6", recording);
	const char *text = output_of("dwtype report -n 100 --function read_quote %s", recording);

	EXPECT_IN(members, "Order,56,price,0\n");
	EXPECT_IN(members, "Order,56,qty,48\n");
	cr_expect_str_eq(value_at(report_of(recording, "-t Order --function read_quote"),
				  "/events/0/types/0/owners/0/member"),
			 "quotes");
	EXPECT_IN(text, "Order {");
	EXPECT_IN(line_with(text, "  Market.quotes  "),
		  format("containers.cpp:%lu",
			 line_of("testdata/owners/containers.cpp", "quotes.find")));
	/* For programs, the type stays the outermost one. */
	EXPECT_IN(output_of("dwtype report -f csv --function read_quote %s", recording),
		  "second.price");
}

Test(own, owners_are_ranked_and_exported)
{
	const char *recording = record_every_access(containers(), 1);
	const char *text = output_of("dwtype report --by=owner --all %s", recording);

	EXPECT_IN(text, "\nMarket.bids: ");
	EXPECT_IN(text, "\nhistory: ");
	EXPECT_IN(text, "\ntotals in main: ");
	EXPECT_IN(strstr(text, "\nMarket.quotes: "), "  buckets  ");
	EXPECT_IN(output_of("dwtype report --by=owner -f csv %s", recording), ",Market.asks\n");
	EXPECT_IN(output_of("dwtype report --by=owner -f folded %s", recording),
		  "\nMarket.tape;char;");
	EXPECT_IN(
		output_of("dwtype annotate -f jsonl %s read_rows", containers()),
		"\"owner\":{\"name\":\"Market.volumes\",\"type\":\"Market\",\"member\":\"volumes\","
		"\"part\":\"elements\"}");
}

Test(own, inlined_calls_are_those_of_addr2line)
{
	const char *rows = output_of("dwtype annotate -f jsonl %s read_tables", containers());
	size_t deepest = 0;

	for (char *rest = (char *)rows, *line; *(line = strsep(&rest, "\n"));) {
		json_object *row = parse_json(line),
			    *calls = json_object_object_get(row, "inlined_at");
		size_t count = calls ? json_object_array_length(calls) : 0;
		const char *chain = "";

		for (size_t i = 0; i < count; i++)
			chain = format("%s%s:%s\n", chain,
				       value_at(row, format("/inlined_at/%zu/file", i)),
				       value_at(row, format("/inlined_at/%zu/line", i)));
		cr_assert_str_eq(chain, output_of("addr2line -i -e %s %s | sed '1d; s/ (.*//'",
						  containers(), value_at(row, "/pc")));
		deepest = count > deepest ? count : deepest;
	}
	cr_expect_geq(deepest, 4);
}

Test(own, wrappers_fold_away_for_people)
{
	const char *program = compile_program(
		"wrapped", "struct cell { long value; }; struct atomic { struct cell v; };"
			   "struct pair { long a, b; }; struct guard { struct pair inner; };"
			   "struct stats { struct atomic hits; struct guard sum; };"
			   "long get(struct stats *s) { return s->hits.v.value + s->sum.inner.b; }"
			   "int main() {}");
	const char *recording = record_every_access(program, 1);
	const char *text = output_of("dwtype report --function get %s", recording);

	EXPECT_IN(line_with(text, "  struct stats  "), " hits ");
	EXPECT_IN(line_with(text, "  struct stats  "), " sum.b ");
	EXPECT_IN(line_with(text, "struct atomic hits;"), "%");
	cr_expect(!strstr(text, "value") && !strstr(text, "inner"), "%s", text);
	EXPECT_IN(output_of("dwtype report --all %s", recording), "long int value;");
	EXPECT_IN(output_of("dwtype report -f csv %s", recording), ",hits.v.value,");
}

Test(own, shortened_names_stay_apart)
{
	const char *source =
		"template <class... T> struct Holder_of_things { long a, b; };"
		"struct A_long_name_that_both_share; struct Left; struct Right;"
		"template <class T> using H = Holder_of_things<Holder_of_things<"
		"A_long_name_that_both_share, T, A_long_name_that_both_share>>;"
		"long get(H<Left> *x, H<Right> *y) { return x->a + y->b; } int main() {}";
	const char *program = scratch_path("names"), *text;

	require_tool("g++");
	output_of("echo '%s' | g++ -g -O1 -xc++ -o %s -", source, program);
	text = output_of("COLUMNS=80 dwtype report %s", record_every_access(program, 1));
	EXPECT_IN(text, "Holder_of_things<..Left..>");
	EXPECT_IN(text, "Holder_of_things<..Right..>");
}

Test(own, annotate_puts_each_sample_on_a_row)
{
	const char *recording = save_recording(record_shop(shop()), "shop.data");
	const char *text = output_of("dwtype annotate -i %s", recording);
	const char *rows = output_of("dwtype annotate -f jsonl -i %s", recording);

	EXPECT_IN(text, "read_next in shop.gcc");
	EXPECT_IN(line_with(text, "struct order +0, next"), "100.0%        50 ");
	EXPECT_IN(line_with(text, "shop.c:6 in read_next"), "->next");
	EXPECT_IN(line_with(rows, "\"member\":\"total\""), "\"samples\":20}");
	cr_expect_eq(
		number_of(format(
			"dwtype annotate -f csv -i %s | awk -F, '{ n += $NF } END { print n }'",
			recording)),
		100);
	cr_expect_null(
		strstr(output_of("dwtype annotate -i %s write_total", recording), "read_next"));
	EXPECT_IN(output_of("dwtype annotate -n 1 -i %s", recording), "50 more samples");
	cr_expect_eq(run("dwtype annotate -i %s absent", recording).status, 1);
	cr_expect_eq(run("dwtype annotate -t order %s", shop()).status, 2);
}

static const char *record_stacks(const char *options)
{
	const char *program = compile_program(
		"stacks",
		"struct box { long count; } box;\n"
		"__attribute__((noinline)) void spin(volatile struct box *b) {\n"
		"  for (long i = 0; i < 40000000; i++) b->count++; }\n"
		"static inline __attribute__((always_inline)) void inner(void) { spin(&box); }\n"
		"__attribute__((noinline)) void outer(void) { volatile char room[2000]; inner(); "
		"room[0]++; }\n"
		"int main() { for (int i = 0; i < 4; i++) outer(); }\n");

	require_perf("cpu-clock:u");
	output_of("dwtype record -e cpu-clock:u %s -o %s %s", options, scratch_path("stacks.data"),
		  program);
	return scratch_path("stacks.data");
}

Test(own, recorded_stacks_reach_every_output)
{
	const char *recording = record_stacks("-g");
	const char *text = output_of("dwtype report --by=caller %s", recording);

	EXPECT_IN(line_with(output_of("dwtype report -f folded --stacks %s", recording),
			    ";main;outer;inner;spin;struct box;count "),
		  "_start;");
	EXPECT_IN(text, "\ninner at stacks.c:4: ");
	EXPECT_IN(text, "    outer  stacks.c:5\n    main  stacks.c:6\n");
	EXPECT_IN(output_of("dwtype report -f html %s", recording), ">Callers</a>");
	EXPECT_IN(output_of("dwtype report --by=caller -f csv %s", recording), "stacks.c,4\n");
	require_tool("go");
	output_of("dwtype report -f pprof -o %s %s", scratch_path("profile"), recording);
	EXPECT_IN(output_of("HOME=%s go tool pprof -traces %s | tr -s ' \n' ' '", scratch_path(""),
			    scratch_path("profile")),
		  "struct box.count struct box spin inner outer main");
}

Test(own, a_stack_that_is_too_short_is_marked)
{
	struct command_result result =
		run("dwtype report -f folded --stacks %s", record_stacks(""));

	EXPECT_IN(result.out, "[cut];outer;inner;spin;struct box;count ");
	EXPECT_IN(result.err, "record with -g");
	EXPECT_IN(output_of("dwtype report --by=caller %s", scratch_path("stacks.data")),
		  "Stacks cut short: ");
}
