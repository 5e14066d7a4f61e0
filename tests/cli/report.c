/* report, in each of its formats. */
#include "shop.h"

static const char *recording(void)
{
	return save_recording(record_shop(shop()), "perf.data");
}

static const char *odd_report(const char *kind)
{
	return output_of("dwtype report -i %s --format=%s",
			 save_recording(record_shop(renamed_shop(ODD_TYPE)), "odd.data"), kind);
}

static json_object *json_report(const char *path, const char *options)
{
	return parse_json(output_of("dwtype report --format=json -i %s %s", path, options));
}

Test(report, json_has_the_counts_that_were_recorded)
{
	const char *const expected[][2] = {
		{ "/version", "1" },
		{ "/samples", "100" },
		{ "/cache_line_size", "64" },
		{ "/events/0/name", "cycles:ppp" },
		{ "/events/0/samples", "100" },
		{ "/events/0/period", "100000" },
		{ "/events/0/skid", "none" },
		{ "/events/0/unresolved/no-memory-operand", "10" },
		{ "/events/0/unresolved_sites/0/function", "add" },
		{ "/events/0/types/0/name", "struct order" },
		{ "/events/0/types/0/size", format("%zu", sizeof(struct order)) },
		{ "/events/0/types/0/samples", "80" },
		{ "/events/0/types/0/members/0/member", "next" },
		{ "/events/0/types/0/members/0/reads", "50" },
		{ "/events/0/types/0/members/1/writes", "20" },
		{ "/events/0/types/0/members/1/sites/0/function", "write_total" },
		{ "/events/0/types/0/members/2/offset",
		  format("%zu", offsetof(struct order, visits)) },
		{ "/events/0/types/1/samples", "10" },
	};
	json_object *report = json_report(recording(), "");

	for (size_t i = 0; i < sizeof(expected) / sizeof(*expected); i++)
		cr_expect_str_eq(value_at(report, expected[i][0]), expected[i][1], "%s",
				 expected[i][0]);
}

Test(report, filters_narrow_the_event_and_not_the_file)
{
	static const char *const cases[][2] = {
		{ "--type order", "80" },
		{ "--function write_total", "20" },
		{ "--pid 7", "100" },
		{ "--pid 8", "0" },
		{ "--module shop.gcc-O2-nopie", "100" },
		{ "--module libc.so.6", "0" },
		{ "--event cycles", "100" },
	};
	const char *path = recording();

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		json_object *report = json_report(path, cases[i][0]);

		cr_expect_str_eq(value_at(report, "/samples"), "100");
		cr_expect_str_eq(value_at(report, "/events/0/samples"), cases[i][1], "%s",
				 cases[i][0]);
	}
	EXPECT_IN(run("dwtype report -i %s --event cycle", path).err, "it has cycles:ppp");
	EXPECT_IN(run("dwtype report -i %s --type nothing", path).err, "no sample passes");
	cr_expect_str_eq(value_at(json_report(path, "--skid=one"), "/events/0/skid"), "one");
}

Test(report, text_lays_the_samples_over_the_struct)
{
	const char *path = recording(), *text = output_of("dwtype report %s", path);
	const char *all = output_of("dwtype report %s --all --cache-line 128", path);

	EXPECT_IN(line_with(text, "struct order *next;"), "62.5%");
	EXPECT_IN(line_with(text, " total;"),
		  format("/* %5zu     8 */", offsetof(struct order, total)));
	EXPECT_IN(text, "100%  write_total  shop.c:");
	EXPECT_IN(text, "hole: 7 bytes");
	EXPECT_IN(text, "cache line 2 (128 bytes)");
	EXPECT_IN(text, "cold members");
	EXPECT_IN(text, "Skid: none");
	EXPECT_IN(line_with(text, "no-memory-operand"), "10.0%");
	cr_expect_null(strstr(text, "cold_b"));
	cr_expect_null(strchr(text, '\033'));
	EXPECT_IN(all, "cold_b;");
	EXPECT_IN(all, "priority:3;");
	EXPECT_IN(all, "cache line 1 (128 bytes)");
}

Test(report, shortens_long_names_to_fit)
{
	static const char *const cases[][2] = {
		{ "200",
		  "  outer::inner::table<std::pair<long, std::vector<int> >, std::less<long> >" },
		{ "100", "  outer::inner::table<std::pair<...>, std::less<...> >" },
		{ "70", "  outer::inner::table<...>" },
		{ "60", "  table<...>" },
	};
	const char *path = save_recording(record_shop(renamed_shop(cases[0][1] + 2)), "perf.data");

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		EXPECT_IN(line_with(output_of("COLUMNS=%s dwtype report %s", cases[i][0], path),
				    "table<"),
			  cases[i][1]);
}

Test(report, never_takes_the_cache_line_from_this_machine)
{
	struct perf_writer *writer = record_shop(shop());
	const char *text;

	writer->line_size = 0;
	text = output_of("dwtype report %s", save_recording(writer, "perf.data"));
	EXPECT_IN(text, "--cache-line gives it");
	cr_expect_null(strstr(text, "--- cache line"));
}

Test(report, shows_latency_levels_and_losses_from_a_pipe)
{
	struct perf_writer *writer = new_writer();
	const char *text;

	writer->is_pipe = true;
	writer->events[0] = (struct written_event){ .name = "loads",
						    .type = PERF_TYPE_RAW,
						    .precise_ip = 3,
						    .fields = USUAL_FIELDS | PERF_SAMPLE_WEIGHT |
							      PERF_SAMPLE_DATA_SRC };
	write_mapping(writer,
		      (struct written_mapping){
			      .pid = 7, .start = LOAD_ADDRESS, .size = 1 << 20, .path = shop() });
	write_sample(writer, (struct written_sample){ .pid = 7,
						      .time = 1,
						      .weight = 321,
						      .ip = symbol_address(shop(), "read_next"),
						      .data_source = PERF_MEM_S(OP, LOAD) |
								     PERF_MEM_S(LVL, HIT) |
								     PERF_MEM_S(LVL, L3) });
	write_words(writer, PERF_RECORD_LOST, (const uint64_t[]){ 100, 42, 0, 0, 100 }, 5);
	text = output_of("cat %s | dwtype report -i -", save_recording(writer, "pipe.data"));
	EXPECT_IN(line_with(text, "*next;"), " 321 ");
	EXPECT_IN(text, "standard input: 1 sample");
	EXPECT_IN(text, "L3 100%");
	EXPECT_IN(text, "Records lost: 42");
}

Test(report, has_colour_on_a_terminal_unless_told_not_to)
{
	const char *command =
		format("TERM=xterm script -qec 'dwtype report %s' /dev/null", recording());

	require_tool("script");
	EXPECT_IN(output_of("NO_COLOR= %s", command), "\033[0;1;31m");
	cr_expect_null(strchr(output_of("NO_COLOR=1 %s", command), '\033'));
}

Test(report, csv_and_folded_stacks_hold_every_sample)
{
	const char *command = format("dwtype report %s --format", recording());

	EXPECT_IN(output_of("%s=csv", command),
		  format("\ncycles:ppp,ok,struct order,%zu,total,%zu,8,,,20,20000,0,20,0,0,0\n",
			 sizeof(struct order), offsetof(struct order, total)));
	cr_expect_str_eq(
		output_of("%s=csv --by-line | awk -F, '{ n += $10 } END { print n, NF }'", command),
		"100 20\n");
	EXPECT_IN(line_with(output_of("%s=folded", command), "struct order;next;read_next:"),
		  " 50");
	cr_expect_str_eq(output_of("%s=folded | awk '{ n += $NF } END { print n }'", command),
			 "100\n");
}

Test(report, go_tool_pprof_shows_the_same_totals)
{
	const char *file = scratch_path("profile.pb.gz"), *top;

	require_tool("go");
	odd_report(format("pprof -o %s", file));
	top = output_of("go tool pprof -top %s", file);
	EXPECT_IN(top, "100% of 100 total");
	EXPECT_IN(line_with(top, "struct order.next"), " 50 50.00%");
	EXPECT_IN(line_with(top, "struct order\n"), " 80 80.00%");
	EXPECT_IN(top, "=a<script>\"x\",';\\x1b[1m\\xff.@m\\x0a");
	EXPECT_IN(output_of("go tool pprof -top -sample_index=1 -tagfocus=member=total %s", file),
		  "for 20000, 20.00% of 100000 total");
}

Test(report, odd_names_stay_text)
{
	const char *html = odd_report("html");

	EXPECT_IN(odd_report("text"), "=a<script>\"x\",';\\x1b[1m\\xff {");
	EXPECT_IN(odd_report("csv"),
		  ",\"'=a<script>\"\"x\"\",';\\x1b[1m\\xff\",8,\"'@m\\x0a</td>;,\",");
	EXPECT_IN(odd_report("folded"),
		  "\n=a<script>\"x\",'\\x3b\\x1b[1m\\xff;@m\\x0a</td>\\x3b,;read_odd");
	cr_expect_str_eq(
		value_at(parse_json(odd_report("json")), "/events/0/types/1/members/0/member"),
		ODD_MEMBER);
	EXPECT_IN(html, "=a&#60;script&#62;&#34;x&#34;,&#39;;\\x1b");
	cr_expect(!strstr(html, "a<script") && !strstr(html, "</td>;") && !strchr(html, '\033'));
}

Test(report, html_maps_members_to_their_bytes_and_needs_no_other_file)
{
	const char *html = output_of("dwtype report %s --format=html", recording());

	EXPECT_IN(line_with(html, "title=\"total:"),
		  format("left:%.3f%%;width:12.500%%", 100.0 * offsetof(struct order, total) / 64));
	EXPECT_IN(line_with(html, "<code>write_total"), "shop.c:");
	cr_expect(!strstr(html, "src=") && !strstr(html, "<link") && !strstr(html, "url("));
}

/* 30 samples on the array stock and 5 on the variable sold, both of int. */
static const char *scalar_recording(const char *program)
{
	struct perf_writer *writer = record_shop(program);
	struct written_sample sample = { .pid = 7, .tid = 7, .time = 9 };
	uint64_t stock = symbol_address(program, "read_stock");
	uint64_t sold = symbol_address(program, "read_sold");

	for (int i = 0; i < 35; i++) {
		sample.ip = i < 30 ? stock : sold;
		write_sample(writer, sample);
	}
	return save_recording(writer, "scalars.data");
}

Test(report, a_scalar_is_split_by_variable)
{
	const char *path = scalar_recording(shop());
	const char *text = output_of("dwtype report %s", path);
	const char *html = output_of("dwtype report %s -f html", path);
	json_object *json = json_report(path, "--type int");

	EXPECT_IN(line_with(text, "stock[]  shop.c:"), "22.2%");
	EXPECT_IN(line_with(html, "<code>stock[]</code>"), "22.2%");
	text = output_of("dwtype report %s --type int", path);
	html = output_of("dwtype report %s --type int -f html", path);
	EXPECT_IN(text, "via stock 86%, sold 14%\n");
	EXPECT_IN(line_with(text, "  sold\n"), "14.3%");
	EXPECT_IN(output_of("dwtype report %s --type int --cutoff 20", path), "1 more (--cutoff)");
	EXPECT_IN(line_with(html, "<code>stock</code>"), "85.7%");
	cr_expect_str_eq(value_at(json, "/events/0/types/0/variables/1/variable"), "sold");
	cr_expect_str_eq(value_at(json, "/events/0/types/0/variables/1/samples"), "5");
}

Test(report, html_holds_the_text_of_source_lines_unless_told_not_to)
{
	const char *command = format("dwtype report %s -f html", scalar_recording(shop()));

	EXPECT_IN(output_of("%s", command),
		  "<pre>return stock[item]; /* &#60;b&#62;each &#38; every&#60;/b&#62; */</pre>");
	cr_expect_null(strstr(output_of("%s --no-source", command), "<pre>"));
}

Test(report, html_takes_source_text_only_from_regular_files_and_within_bounds)
{
	const char *program = scratch_path("shop"), *source = scratch_path("shop.c");
	const char *command, *html;

	require_tool("gcc");
	output_of("cd %s && cp %s %s . && gcc -g -O2 -no-pie -fno-pie -fcf-protection=none -o shop "
		  "shop.c",
		  scratch_path(""), source_path("testdata/cli/shop.c"),
		  source_path("testdata/cli/shop.h"));
	command = format("dwtype report %s -f html", scalar_recording(program));
	cr_expect_null(strstr(output_of("%s", command), "newer than"));

	output_of("touch -d 2001-01-01 %s && sed -i 's/$/\\r/; s/return stock.*/%0300d/' %s",
		  program, 0, source);
	html = output_of("%s", command);
	EXPECT_IN(html, "(newer than the build)</span><pre>return a + b;</pre>");
	EXPECT_IN(html, format("<pre>%0200d...</pre>", 0));

	cr_expect_null(strstr(output_of("truncate -s 33M %s && %s", source, command), "<pre>"));
	cr_expect_null(strstr(output_of("echo short >%s && %s", source, command), "<pre>"));
	html = output_of("rm %s && mkfifo %s && %s", source, source, command);
	cr_expect(strstr(html, "shop.c:") && !strstr(html, "<pre>"));
}

Test(report, every_format_copes_with_no_samples_and_refuses_what_is_no_recording)
{
	static const char *const formats[] = { "text", "json", "csv", "folded", "pprof", "html" };
	const char *empty = save_recording(new_writer(), "empty.data");
	struct command_result refused = run("dwtype report %s", shop());

	for (size_t i = 0; i < sizeof(formats) / sizeof(*formats); i++) {
		struct command_result result = run("dwtype report %s -f %s", empty, formats[i]);

		cr_expect_eq(result.status, 0, "%s", formats[i]);
		EXPECT_IN(result.err, "no samples");
	}
	cr_expect(refused.status == 1 && !*refused.out);
	EXPECT_IN(refused.err, shop());
}
