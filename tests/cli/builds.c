/*
 * One C and one C++ program, built in every ordinary way, give the answers that their sources
 * state. Then the ways in which finding a unit, a debug file or a load address commonly goes wrong.
 */
#include <criterion/criterion.h>
#include <dwtype/dwtype.h>
#include <elfutils/libdwfl.h>
#include <json-c/json.h>
#include <string.h>

#include "support/support.h"

#define CHECKED_FUNCTIONS                                                                          \
	"^main$|count_miss|count_return|_limit$|_limitEv|next_deadline|successor|^stamp|check_"    \
	"cache"

/* Runs the command in the scratch folder. */
#define IN_SCRATCH(pattern, ...) output_of("cd %s && " pattern, scratch_path(""), __VA_ARGS__)

#define CHECK_BUILDS(name, ...) check_builds(name, (const char *const[]){ __VA_ARGS__, NULL })

static const char *built(const char *name, const char *variant)
{
	return fixture_path("builds/%s.%s", name, variant);
}

static const char *field(json_object *row, const char *name)
{
	const char *text = json_object_get_string(json_object_object_get(row, name));

	return text ? text : "";
}

/* A line for each row that names a member: "file:line: type +offset member". */
static const char *members_in(const char *rows)
{
	const char *answers = "";

	for (const char *line = rows; *line; line = strchr(line, '\n') + 1) {
		json_object *row = json_tokener_parse(line);

		if (*field(row, "member"))
			answers = format("%s%s:%s: %s +%s %s\n", answers,
					 basename(field(row, "file")), field(row, "line"),
					 field(row, "type"), field(row, "offset"),
					 field(row, "member"));
		json_object_put(row);
	}
	return answers;
}

static const char *annotate(const char *elf)
{
	return output_of(
		"dwtype annotate --format=jsonl %s $(nm %s | awk '$2 ~ /[tT]/ && $3 ~ /%s/ "
		"&& $3 !~ /^_(_|nl)/ { print $3 }')",
		elf, elf, CHECKED_FUNCTIONS);
}

/* The markers of the program's sources, in the same form. */
static const char *markers_of(const char *name)
{
	return output_of("cd %s && grep -n 'expect:' %s*.c* | sed 's|:\\s.*expect:|:|; s| \\*/||'",
			 source_path("testdata/builds"), name);
}

static void check_answers(const char *name, const char *elf, const char *rows)
{
	const char *answers = members_in(rows), *markers = markers_of(name);

	for (const char *marker = markers; *marker; marker = strchr(marker, '\n') + 1) {
		int file_length = (int)strcspn(marker, ":");
		char *rest;
		long line = strtol(marker + file_length + 1, &rest, 10);
		const char *answer = format("%.*s\n", (int)strcspn(rest, "\n"), rest);
		const char *place = format("%.*s:%ld:", file_length, marker, line);
		const char *whole = format("%.*s:%ld%s", file_length, marker, line, answer);
		/* gcc may count the load of a return value to the closing brace. */
		bool is_right = strstr(answers, whole) ||
				strstr(answers,
				       format("%.*s:%ld%s", file_length, marker, line + 1, answer));

		for (const char *found = answers; (found = strstr(found, place)); found++)
			is_right &= strncmp(found, whole, strlen(whole)) == 0;
		cr_expect(is_right, "%s: expected %sbut the answers are\n%s", elf, whole, answers);
	}
}

static void check_file(const char *name, const char *elf)
{
	check_answers(name, elf, annotate(elf));
}

static void check_builds(const char *name, const char *const *variants)
{
	for (; *variants; variants++)
		check_file(name, built(name, *variants));
}

/* Either the answers are right, or the message blames the installed elfutils. */
static void check_or_blame_elfutils(const char *name, const char *elf, bool must_work)
{
	struct command_result result =
		run("dwtype resolve %s %#lx", elf, symbol_address(elf, "main"));

	if (must_work || !*result.err)
		check_file(name, elf);
	else
		cr_assert(strstr(result.err, elf) &&
				  strstr(result.err, format("elfutils %s", dwfl_version(NULL))),
			  "%s", result.err);
}

Test(builds, optimisation_levels_and_dwarf_versions_with_gcc)
{
	CHECK_BUILDS("program", "gcc-O0", "gcc-O1-dwarf2", "gcc-O3-dwarf3", "gcc-O2-dwarf4",
		     "gcc-O2", "gcc-O2-dwarf64");
	CHECK_BUILDS("classes", "gcc-O0", "gcc-O3-dwarf2", "gcc-O2-dwarf4", "gcc-O2");
}

Test(builds, optimisation_levels_and_dwarf_versions_with_clang)
{
	CHECK_BUILDS("program", "clang-O0", "clang-O1-dwarf4-nopie", "clang-O2");
	CHECK_BUILDS("classes", "clang-O0", "clang-O2");
}

Test(builds, clang_19)
{
	CHECK_BUILDS("program", "clang19-O2", "clang19-O3-dwarf64", "clang19-O2-lld-icf-gc");
	CHECK_BUILDS("classes", "clang19-O2", "clang19-O2-lld-icf-gc", "clang19-O2-split-types");
}

Test(builds, ways_of_linking)
{
	CHECK_BUILDS("program", "gcc-O2-static", "gcc-O2-nopie", "gcc-O2-shared",
		     "gcc-O2-gold-icf-gc");
	CHECK_BUILDS("classes", "gcc-O2-dwarf3-static", "gcc-O1-dwarf64-gold-nopie");
}

Test(builds, aarch64)
{
	CHECK_BUILDS("program", "aarch64-O2");
}

Test(builds, split_dwarf)
{
	CHECK_BUILDS("program", "gcc-O2-split", "gcc-O2-dwarf4-split", "clang-O2-split");
	CHECK_BUILDS("classes", "gcc-O2-split", "clang-O2-split");
}

Test(builds, type_units)
{
	CHECK_BUILDS("classes", "gcc-O2-types", "gcc-O2-dwarf4-types", "clang-O2-types");
	CHECK_BUILDS("program", "gcc-O2-dwarf4-types");
}

Test(builds, zlib_sections_and_detached_debug_files)
{
	static const char *const names[] = { "program", "classes" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name = names[i], *elf = built(name, "gcc-O2");

		IN_SCRATCH("objcopy --compress-debug-sections=zlib %s packed && "
			   "objcopy --only-keep-debug packed debug && "
			   "objcopy -g --add-gnu-debuglink=debug packed linked && strip -o bare "
			   "packed",
			   elf);
		check_file(name, scratch_path("packed"));
		check_file(name, scratch_path("linked"));
		IN_SCRATCH(
			"id=$(readelf -n %s | awk '/Build ID/ { print $3 }' | sed 's|..|&/|') && "
			"install -D debug dir/.build-id/$id.debug && rm debug",
			elf);
		check_answers(
			name, "bare",
			IN_SCRATCH("dwtype annotate --format=jsonl --debug-dir=%s bare", "dir"));
	}
}

Test(pitfalls, globals_located_by_address_index)
{
	const char *elf = built("program", "clang-O2");

	output_of("readelf -wi %s | grep -qE 'DW_OP_(addrx|GNU_addr_index)'", elf);
	check_file("program", elf);
}

Test(pitfalls, type_units_in_split_dwarf)
{
	CHECK_BUILDS("classes", "gcc-O2-split-types", "gcc-O2-dwarf4-split-types");
}

Test(pitfalls, type_units_in_a_dwp)
{
	require_tool("dwp");
	IN_SCRATCH("g++ -O2 -gdwarf-4 -gsplit-dwarf -fdebug-types-section -c %s/classes*.cpp && "
		   "gcc -o classes *.o && dwp -e classes && rm *.dwo",
		   source_path("testdata/builds"));
	check_or_blame_elfutils("classes", scratch_path("classes"),
				strverscmp(dwfl_version(NULL), "0.191") >= 0);
}

Test(pitfalls, types_shared_through_dwz)
{
	require_tool("dwz");
	IN_SCRATCH("cp %s program && cp %s classes && cp program a && cp classes b && "
		   "dwz -m alt.debug program classes a b",
		   built("program", "gcc-O2"), built("classes", "gcc-O2"));
	check_file("program", scratch_path("program"));
	check_file("classes", scratch_path("classes"));
}

/* A partial unit states no language, and nothing in this type's name shows it. */
Test(pitfalls, dwz_leaves_the_spelling_of_a_plain_struct)
{
	static const char source[] = "struct Plain { long a, b, c, d; }; "
				     "long second(struct Plain *p) { return p->b; }";
	static const char *const languages[][2] = { { "c++", "\"type\":\"Plain\"" },
						    { "c", "\"type\":\"struct Plain\"" } };

	require_tool("dwz");
	for (size_t i = 0; i < ARRAY_SIZE(languages); i++) {
		const char *rows = IN_SCRATCH(
			"echo '%s' >plain && gcc -O2 -g -shared -x %s plain -o one && cp one two "
			"&& "
			"dwz -m alt.debug one two && readelf -wi alt.debug | grep -q Plain && "
			"dwtype annotate --format=jsonl one second",
			source, languages[i][0]);

		cr_assert(strstr(rows, languages[i][1]), "%s", rows);
	}
}

Test(pitfalls, discarded_functions_claim_no_code)
{
	CHECK_BUILDS("program", "gcc-O2-gc");
}

Test(pitfalls, folded_code_gets_no_member)
{
	const char *elf = built("folded", "clang-O2-lld-icf");
	uint64_t address = symbol_address(elf, "weight_of");

	cr_assert_eq(address, symbol_address(elf, "ripeness_of"));
	cr_assert_str_empty(
		members_in(output_of("dwtype resolve --format=jsonl %s %#lx", elf, address)));
}

Test(pitfalls, missing_or_partial_aranges)
{
	IN_SCRATCH("objcopy -R .debug_aranges %s none", built("program", "gcc-O2"));
	check_file("program", scratch_path("none"));
	CHECK_BUILDS("program", "clang-O2-mixed");
}

Test(pitfalls, link_time_optimisation)
{
	CHECK_BUILDS("program", "gcc-O2-lto", "clang-O2-lto-lld");
	CHECK_BUILDS("classes", "gcc-O2-lto", "clang-O2-lto-lld");
}

Test(pitfalls, cold_parts_belong_to_their_function)
{
	const char *elf = built("program", "gcc-O2");
	const char *rows = output_of("dwtype resolve --format=jsonl %s $(objdump -d "
				     "--disassemble=check_cache.cold %s | grep -oE '^ +[0-9a-f]+')",
				     elf, elf);

	cr_assert(strstr(members_in(rows), "struct cache +0 used"), "%s", rows);
	cr_assert(strstr(rows, "\"function\":\"check_cache\""), "%s", rows);
}

Test(pitfalls, main_source_as_file_0)
{
	/* Only in the directory of its source does clang call the main file 0. */
	require_tool("clang");
	output_of("cd %s && clang -O2 -gdwarf-5 program.c program_other.c -o %s",
		  source_path("testdata/builds"), scratch_path("program"));
	check_file("program", scratch_path("program"));
}

Test(pitfalls, zstd_sections_are_read_or_explained)
{
	IN_SCRATCH("objcopy --compress-debug-sections=zstd %s packed", built("program", "gcc-O2"));
	check_or_blame_elfutils("program", scratch_path("packed"), false);
}

enum {
	PID = 100
};

#define LOAD_BIAS UINT64_C(0x7f1200000000)

/* Maps the file's code as the kernel would, by what readelf says of it. */
static struct dwt_context *map_code(const char *elf)
{
	char *numbers =
		(char *)output_of("readelf -lW %s | awk '/LOAD.*R E/ { print $2, $3, $5 }'", elf);
	uint64_t offset = strtoull(numbers, &numbers, 16);
	uint64_t address = strtoull(numbers, &numbers, 16);
	uint64_t size = strtoull(numbers, &numbers, 16) + address % 4096;
	struct dwt_mapping mapping = {
		.struct_size = sizeof(mapping),
		.pid = PID,
		.start = LOAD_BIAS + address - address % 4096,
		.size = (size + 4095) / 4096 * 4096,
		.file_offset = offset - offset % 4096,
		.path = elf,
	};
	struct dwt_context *context;

	cr_assert_eq(dwt_context_create(NULL, &context), DWT_OK);
	cr_assert_eq(dwt_process_map(context, &mapping), DWT_OK);
	return context;
}

/* A sample at the start of the function, with a data address unless that is 0. */
static struct dwt_access sample_in(struct dwt_context *context, const char *elf,
				   const char *function, uint64_t link_data_address)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	struct dwt_sample sample = {
		.struct_size = sizeof(sample),
		.pid = PID,
		.ip = LOAD_BIAS + symbol_address(elf, function),
		.flags = link_data_address ? DWT_SAMPLE_HAS_ADDRESS : 0,
		.data_address = LOAD_BIAS + link_data_address,
	};

	cr_assert_eq(dwt_resolve_sample(context, &sample, &access), DWT_OK);
	cr_assert_eq(access.reason, DWT_REASON_OK, "%s", dwt_reason_name(access.reason));
	return access;
}

Test(pitfalls, file_offset_differs_from_address)
{
	const char *elf = built("program", "clang19-O2-lld-icf-gc");
	struct dwt_context *context = map_code(elf);

	cr_assert_str_eq(sample_in(context, elf, "successor", 0).member, "next");
	dwt_context_destroy(context);
}

Test(pitfalls, bss_has_no_file_offset)
{
	const char *elf = built("program", "gcc-O2");
	struct dwt_context *context = map_code(elf);
	uint64_t small = symbol_address(elf, "zeroed_small");
	uint64_t large = symbol_address(elf, "zeroed_large");
	struct dwt_access access = sample_in(context, elf, "load_untyped", small + 8);

	cr_assert_str_eq(access.variable, "zeroed_small");
	cr_assert_str_eq(access.member, "misses");
	access = sample_in(context, elf, "load_untyped", large + UINT64_C(999) * 24 + 16);
	cr_assert_str_eq(access.member, "deadline");
	cr_assert_eq(access.element, 999);
	dwt_context_destroy(context);
}

Test(pitfalls, offsets_that_no_load_bias_applies_to)
{
	const char *elf = built("program", "gcc-O2");
	struct dwt_context *context = map_code(elf);
	struct dwt_access access = { .struct_size = sizeof(access) };
	struct dwt_sample sample = { .struct_size = sizeof(sample), .pid = PID };

	sample.ip = LOAD_BIAS + strtoull(output_of("objdump -d --disassemble=cache_limit %s | "
						   "grep '%%fs:'",
						   elf),
					 NULL, 16);
	cr_assert_eq(dwt_resolve_sample(context, &sample, &access), DWT_OK);
	cr_assert_str_eq(access.member, "limit");
	dwt_context_destroy(context);
	CHECK_BUILDS("program", "gcc-O2-partial");
}
