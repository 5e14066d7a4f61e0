/* `record --allocations` on real programs, under the system's perf. */
#include "shop.h"

static const char *built(const char *command)
{
	require_perf("cpu-clock:u");
	require_tool("gcc");
	require_tool("g++");
	output_of("cd %s && %s -o %s", source_path("testdata/heap"), command,
		  scratch_path("program"));
	return scratch_path("program");
}

static struct command_result record(const char *prefix, const char *program)
{
	return run("dwtype record --allocations -e cpu-clock:u -o %s -- %s %s",
		   scratch_path("data"), prefix, program);
}

static json_object *allocations(void)
{
	json_object *report =
		parse_json(output_of("dwtype report -f json %s", scratch_path("data")));
	json_object *list = NULL;

	cr_assert_eq(json_pointer_get(report, "/events/0/allocations", &list), 0);
	return list;
}

static json_object *allocation_at(json_object *list, const char *file, long line)
{
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		json_object *site = json_object_array_get_idx(list, i), *path;

		path = json_object_object_get(site, "file");
		if (path && strstr(json_object_get_string(path), file) &&
		    json_object_get_int(json_object_object_get(site, "line")) == line)
			return site;
	}
	cr_assert_fail("no allocation at %s:%ld in %s", file, line, json_object_get_string(list));
	return NULL;
}

static const char *build_blocks(void)
{
	return built(format("gcc -O2 -c untyped.c -o %s && g++ -O2 -g -pthread blocks.cpp %s",
			    scratch_path("untyped.o"), scratch_path("untyped.o")));
}

Test(allocations, every_way_to_allocate_leads_to_its_line_and_size)
{
	struct command_result result = record("", build_blocks());
	char *marks = (char *)output_of("grep -no '[0-9]* bytes$' %s",
					source_path("testdata/heap/blocks.cpp"));
	json_object *list = allocations();
	unsigned count = 0;

	cr_expect_str_eq(result.out, "4000000\n");
	EXPECT_IN(result.err, "exit status 3");
	for (; *marks; marks = strchr(marks, '\n') + 1, count++) {
		json_object *site = allocation_at(list, "blocks.cpp", strtol(marks, &marks, 10));

		cr_expect_eq(json_object_get_int(json_object_object_get(site, "largest")),
			     strtol(marks + 1, NULL, 10), "%s", json_object_get_string(site));
		cr_expect_str_eq(value_at(site, "/estimated"), "false");
	}
	cr_assert_eq(count, 15);
}

Test(allocations, an_untyped_access_gets_the_type_of_its_block)
{
	const char *command = format("dwtype report -f csv %s", scratch_path("data"));

	record("", build_blocks());
	EXPECT_IN(output_of("%s", command), "Cell,16,count,8");
	cr_expect_null(strstr(output_of("%s --min-evidence inferred", command), "Cell,16,count"));
}

Test(allocations, sampled_blocks_are_scaled_and_marked)
{
	json_object *site;

	cr_assert_eq(record("", built("gcc -O2 -g many.c")).status, 0);
	site = allocation_at(allocations(), "many.c", 19);
	cr_expect_str_eq(value_at(site, "/estimated"), "true");
	cr_expect_float_eq(strtod(value_at(site, "/blocks"), NULL), 1e6, 2e4);
	EXPECT_IN(output_of("dwtype report --by=allocation %s", scratch_path("data")), "about ");
}

Test(allocations, what_cannot_be_seen_gets_a_message)
{
	EXPECT_IN(record("", built("gcc -O2 -g -static many.c")).err, "linked statically");
	EXPECT_IN(record("", built("gcc -O2 -g -DOWN_ALLOCATOR many.c")).err, "its own malloc");
}

Test(allocations, a_lack_of_room_stops_the_noting_and_not_the_program)
{
	struct command_result result;

	require_tool("prlimit");
	result = record("prlimit --fsize=200000", built("gcc -O2 -g many.c"));
	cr_expect_eq(result.status, 0);
	cr_expect_str_eq(result.out, "36000000\n");
	EXPECT_IN(result.err, "the noting stopped early");
}

Test(allocations, notes_that_are_cut_short_still_serve)
{
	struct command_result result;

	record("", built("gcc -O2 -g many.c"));
	output_of("truncate -s 1000001 %s.allocations", scratch_path("data"));
	result = run("dwtype report --by=allocation %s", scratch_path("data"));
	EXPECT_IN(result.err, "data.allocations: cut short");
	EXPECT_IN(result.out, "many.c:19");
}

Test(allocations, notes_of_another_recording_are_left_out)
{
	const char *program = built("gcc -O2 -g many.c"), *data = scratch_path("data");
	struct command_result result;

	record("", program);
	output_of("mv %s.allocations %s.earlier", data, data);
	record("", program);
	output_of("mv %s.earlier %s.allocations", data, data);
	result = run("dwtype report --by=allocation %s", data);
	EXPECT_IN(result.err, "made for another recording");
	cr_expect_null(strstr(result.out, "main at many.c"));
}

Test(allocations, threads_lose_no_note_and_the_noting_is_no_finding)
{
	cr_assert_eq(record("", built("gcc -O2 -g -pthread threads.c")).status, 0);
	cr_expect_str_eq(value_at(allocation_at(allocations(), "threads.c", 8), "/blocks"),
			 "800000");
	EXPECT_IN(output_of("dwtype sharing %s", scratch_path("data")), "No sharing found");
}
