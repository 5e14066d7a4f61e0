/* diff, and the JSON report as a stored format. */
#include "shop.h"

#define OLD_REPORT                                                                                 \
	"{\"version\":1,\"samples\":1000,\"events\":[{\"name\":\"cycles\",\"samples\":1000,"       \
	"\"period\":1000,\"unresolved\":{\"no-type\":100},\"types\":[{\"name\":\"struct a\","      \
	"\"size\":128,\"samples\":900,\"members\":["                                               \
	"{\"member\":\"key\",\"offset\":64,\"size\":8,\"samples\":800},"                           \
	"{\"member\":\"next\",\"offset\":0,\"size\":8,\"samples\":100}]}]}]}"

/* The old report, and a new one that the sed script makes of it. */
static struct command_result diff_with(const char *script, const char *options)
{
	write_file(scratch_path("old"), OLD_REPORT "\n", strlen(OLD_REPORT "\n"));
	return run("cd %s && sed '%s' old >new && dwtype diff %s old new", scratch_path(""), script,
		   options);
}

Test(diff, matches_members_by_name_though_they_moved)
{
	const char *edit = "s/:64/:8/; s/:800/:200/; s/:900/:305/; s/:1000/:405/g; s/:128/:16/; "
			   "s/:100}]/:105}]/";
	const char *text = diff_with(edit, "").out;
	json_object *changes = parse_json(diff_with(edit, "--format=json").out);

	EXPECT_IN(line_with(text, "key"), "-75.0%   -30.6      key  (offset 64 -> 8)");
	EXPECT_IN(line_with(text, "next"), "+5.0%~");
	EXPECT_IN(line_with(text, "struct a"), "(size 128 -> 16)");
	cr_expect_str_eq(value_at(changes, "/events/0/types/0/members/0/change"), "-600");
	cr_expect_str_eq(value_at(changes, "/events/0/types/0/members/0/new/offset"), "8");
	cr_expect_str_eq(value_at(changes, "/events/0/unresolved/0/change"), "0");
}

Test(diff, tells_what_is_new_gone_or_not_comparable)
{
	const char *text = diff_with("s/key/\\\\u001bhash/", "").out;

	EXPECT_IN(line_with(text, "key"), "gone");
	EXPECT_IN(line_with(text, "\\x1bhash"), "new");
	EXPECT_IN(diff_with("s/cycles/faults/", "").err, "new: has no samples of cycles");
	EXPECT_IN(diff_with("s/\"period\":1000/\"period\":4000/", "").err, "4.00 times");
}

Test(diff, warns_of_a_report_that_is_not_whole)
{
	EXPECT_IN(diff_with("s/^{/{\"cut_short\":true,/", "").err,
		  "new: its recording was cut short");
	EXPECT_IN(diff_with("s/^{/{\"lost_records\":7,/", "").err, "new: its recording lost 7");
}

Test(diff, matches_an_event_with_and_without_the_user_modifier)
{
	cr_expect_str_empty(diff_with("s/cycles/cycles:u/", "").err);
	EXPECT_IN(diff_with("s/cycles/cycles:k/", "").err, "new: has no samples of cycles");
}

Test(diff, never_writes_over_an_input)
{
	EXPECT_IN(diff_with("", "-o old").err, "old: this is the input");
	EXPECT_IN(diff_with("", "-o ./new").err, "new: this is the input");
}

Test(diff, reads_a_report_however_it_was_saved)
{
	static const char *const edits[] = { "s/^/\xef\xbb\xbf/", "s/,/,\\r\\n/g; s/$/\\r\\n/",
					     "s/\"size\"/\"later\":[1],&/g" };
	const char *clean = diff_with("", "").out;

	EXPECT_IN(clean, "struct a");
	for (size_t i = 0; i < sizeof(edits) / sizeof(*edits); i++)
		cr_expect_str_eq(diff_with(edits[i], "").out, clean);
}

Test(diff, says_what_is_wrong_with_a_bad_report)
{
	static const char *const cases[][2] = {
		{ "d", "new: empty" },
		{ "s/]}]}$//", "not JSON" },
		{ "s/$/ {}/", "not JSON" },
		{ "s/.*/null/", "no version" },
		{ "s/:1,/:2,/", "version 2" },
		{ "s/:800/:-1/", "events[0].types[0].members[0].samples" },
		{ "s/\"no-type\":100/\"no-type\":[]/", "events[0].unresolved" },
		{ "s/\"types\":\\[/&7,/", "events[0].types[0].name" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct command_result result = diff_with(cases[i][0], "");

		cr_expect(result.status == 1 && !*result.out, "%s", cases[i][0]);
		EXPECT_IN(result.err, cases[i][1]);
	}
}

static void expect_fields_kept(json_object *stored, json_object *fresh, const char *place)
{
	struct json_object_iter field;

	cr_assert_eq(json_object_get_type(stored), json_object_get_type(fresh), "%s", place);
	if (json_object_is_type(stored, json_type_array))
		expect_fields_kept(json_object_array_get_idx(stored, 0),
				   json_object_array_get_idx(fresh, 0), place);
	if (!json_object_is_type(stored, json_type_object))
		return;
	json_object_object_foreachC(stored, field)
	{
		expect_fields_kept(field.val, json_object_object_get(fresh, field.key),
				   format("%s/%s", place, field.key));
	}
}

/* The stored file is never written again: it stands for the reports that users have kept. */
Test(diff, a_version_1_report_still_opens_and_its_fields_are_still_written)
{
	const char *stored = source_path("testdata/cli/report-version-1.json");
	const char *report = format("dwtype report --format=json %s",
				    save_recording(record_shop(shop()), "perf.data"));

	EXPECT_IN(line_with(output_of("%s | dwtype diff %s -", report, stored), "next"),
		  "50   50.0%        50   50.0%");
	expect_fields_kept(parse_json(read_file(stored, NULL)), parse_json(output_of("%s", report)),
			   "");
}

Test(diff, json_that_is_written_type_by_type_is_laid_out_as_one_document)
{
	const char *outputs[] = { output_of("dwtype report --format=json %s",
					    save_recording(record_shop(shop()), "perf.data")),
				  diff_with("", "--format=json").out };
	const int flags =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	for (size_t i = 0; i < sizeof(outputs) / sizeof(*outputs); i++) {
		EXPECT_IN(outputs[i], "\"members\"");
		cr_expect_str_eq(outputs[i],
				 format("%s\n", json_object_to_json_string_ext(
							parse_json(outputs[i]), flags)));
	}
}

/* A report of two types. Each sample stands for 1000 events. */
static const char *run_with(const char *name, unsigned hot, unsigned other)
{
	const char *type = "{\"name\":\"%s\",\"size\":8,\"samples\":%u,\"members\":[]}";
	const char *text =
		format("{\"version\":1,\"samples\":%u,\"events\":[{\"name\":\"cpu-clock\","
		       "\"samples\":%u,\"period\":%u000,\"unresolved\":{},\"types\":[%s,%s]}]}",
		       hot + other, hot + other, hot + other, format(type, "hot", hot),
		       format(type, "other", other));

	write_file(scratch_path(name), text, strlen(text));
	return scratch_path(name);
}

Test(diff, a_slower_run_is_noise_and_a_moved_share_is_not)
{
	const char *old = run_with("old", 6000, 4000);

	EXPECT_IN(
		line_with(output_of("dwtype diff %s %s", old, run_with("slow", 8280, 5520)), "hot"),
		"+38.0%~   +0.0~ hot");
	EXPECT_IN(line_with(output_of("dwtype diff %s %s", old, run_with("fixed", 2000, 4000)),
			    "hot"),
		  "-66.7%   -26.7  hot");
}

Test(diff, several_runs_measure_the_noise)
{
	static const unsigned steady[] = { 5950, 6000, 6050 }, wild[] = { 3400, 5100, 6800 };
	const char *command =
		format("cd %s && dwtype diff -f json --old old? --new", scratch_path(""));
	json_object *changes;

	for (int i = 0; i < 3; i++) {
		run_with(format("old%d", i), steady[i], 4000);
		run_with(format("steady%d", i), steady[i] - 900, 4000);
		run_with(format("wild%d", i), wild[i], 4000);
	}
	changes = parse_json(output_of("%s steady?", command));
	cr_expect_str_eq(value_at(changes, "/new_runs"), "3");
	cr_expect_str_eq(value_at(changes, "/events/0/types/0/old/samples"), "6000");
	cr_expect_str_eq(value_at(changes, "/events/0/types/0/change"), "-900");
	cr_expect_str_eq(value_at(changes, "/events/0/types/0/noise"), "false");
	changes = parse_json(output_of("%s wild?", command));
	cr_expect_str_eq(value_at(changes, "/events/0/types/0/change"), "-900");
	cr_expect_str_eq(value_at(changes, "/events/0/types/0/noise"), "true");
	cr_expect_eq(run("dwtype diff a b c").status, 2);
}

Test(diff, a_recording_stands_for_its_report)
{
	const char *recording = save_recording(record_shop(shop()), "shop.data");
	const char *report = scratch_path("shop.json");

	output_of("dwtype report -f json -o %s %s", report, recording);
	cr_expect_str_eq(output_of("dwtype diff %s %s", recording, report),
			 output_of("dwtype diff %s %s", report, report));
	cr_expect_null(
		strstr(output_of("dwtype diff --function read_next %s %s", recording, recording),
		       "total"));
	EXPECT_IN(run("dwtype diff -t order %s %s", recording, report).err, "is a report");
}
