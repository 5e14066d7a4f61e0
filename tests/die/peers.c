/*
 * Differential tests against llvm-symbolizer, gdb and readelf. They run on the fixtures, or on the
 * x86-64 file named by DWTYPE_COMPARE, with its detached DWARF, if any, in DWTYPE_COMPARE_DEBUG.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/pool.h"
#include "base/text.h"
#include "die/fixture.h"

TestSuite(peers, .fini = close_fixture);

struct tally {
	size_t agreed, differed, uncompared;
};

static void compare(struct tally *tally, const char *subject, const char *ours, const char *theirs)
{
	if (strcmp(ours, theirs) == 0) {
		tally->agreed++;
		return;
	}
	tally->differed++;
	fprintf(stderr, "%s: %s\n  ours:   %s\n  theirs: %s\n", fixture.path, subject, ours,
		theirs);
}

/* `code` is the file with the instructions; the open fixture is the one with the DWARF. */
typedef void comparison(const char *code, struct tally *tally);

static void run_comparison(const char *what, comparison *compare_file, const char *const *fixtures)
{
	const char *code = getenv("DWTYPE_COMPARE"), *debug = getenv("DWTYPE_COMPARE_DEBUG");
	struct tally tally = { 0 };

	if (code) {
		open_fixture(debug ? debug : code);
		compare_file(code, &tally);
		fprintf(stderr, "%s: %zu agree, %zu differ, %zu not compared\n", what, tally.agreed,
			tally.differed, tally.uncompared);
	}
	for (; !code && *fixtures; fixtures++) {
		size_t before = tally.agreed;

		open_fixture(fixture_path("die/%s", *fixtures));
		compare_file(fixture.path, &tally);
		CHECK(tally.agreed >= before + 5);
	}
	CHECK_EQ(tally.differed, 0);
}

static const char *const usual_fixtures[] = {
	"plain.gcc-O0-dwarf4",
	"plain.gcc-O2-dwarf2",
	"plain.gcc-O2-dwarf5",
	"plain.gcc-O2-debugframe",
	"plain.gcc-O2-lto",
	"classes.gcc-O2-dwarf5",
	"plain.clang-O2-dwarf4",
	"plain.clang-O2-lto-lld",
	"classes.clang-O0-dwarf5",
	"classes.clang-O2-types",
	NULL,
};

static char *next_line(char **text)
{
	return *text && **text ? strsep(text, "\n") : NULL;
}

static void append_frame(struct text *text, const char *function, const char *file, uint32_t line)
{
	dwi_text_printf(text, "%s %s:%u; ", function, file ? file_name(file) : "??", line);
}

/* The inline stack, innermost first. Returns false outside any function that DWARF describes. */
static bool describe_stack(Dwarf_Die *unit, uint64_t pc, struct text *text)
{
	struct dwt_source_line place = { .struct_size = sizeof(place) };
	Dwarf_Die *scopes;
	size_t count;

	if (!unit->addr || dwt_die_get_scopes(unit, pc, &scopes, &count) != DWT_OK) {
		if (dwt_cu_find_by_pc(fixture.dwarf, pc, unit) != DWT_OK ||
		    dwt_die_get_scopes(unit, pc, &scopes, &count) != DWT_OK)
			return false;
	}
	dwt_cu_find_lineinfo(unit, pc, &place);
	while (count-- > 0) {
		Dwarf_Die *scope = &scopes[count];

		if (!dwt_die_is_func_instance(scope))
			continue;
		append_frame(text, dwarf_diename(scope) ? dwt_die_name(scope) : "??", place.file,
			     place.line);
		place = (struct dwt_source_line){ 0 };
		dwt_die_get_call_file(scope, &place.file);
		dwt_die_get_call_lineno(scope, &place.line);
	}
	free(scopes);
	return true;
}

/* Reads pairs of lines, FUNCTION and FILE:LINE:COLUMN, up to an empty one. */
static void read_stack(char **output, struct text *text)
{
	char *function;

	while ((function = next_line(output)) && *function) {
		char *place = next_line(output), *file = strsep(&place, ":");

		append_frame(text, function, file, strtoul(place, NULL, 10));
	}
}

static void compare_stacks(const char *code, struct tally *tally)
{
	char *output = format(
		"%s",
		output_of("objdump -d --no-show-raw-insn '%s' | sed -n 's/^ "
			  "*\\([0-9a-f]*\\):\t.*/0x\\1/p' | "
			  "llvm-symbolizer --obj='%s' --addresses --functions=short --no-demangle",
			  code, fixture.path));
	struct text ours = { 0 }, theirs = { 0 };
	Dwarf_Die unit = { 0 };
	const char *address;

	while ((address = next_line(&output))) {
		dwi_text_truncate(&ours, 0);
		dwi_text_truncate(&theirs, 0);
		read_stack(&output, &theirs);
		if (describe_stack(&unit, strtoull(address, NULL, 16), &ours) ||
		    strncmp(dwi_text_string(&theirs), "?? ", 3) != 0)
			compare(tally, address, dwi_text_string(&ours), dwi_text_string(&theirs));
		else
			tally->uncompared++;
	}
	dwi_text_free(&ours);
	dwi_text_free(&theirs);
}

Test(peers, lines_and_inline_stacks_at_every_instruction)
{
	require_tool("llvm-symbolizer");
	run_comparison("inline stacks", compare_stacks, usual_fixtures);
}

struct layout {
	const char *name;    /* interned, and the key */
	const char *members; /* interned; NULL if the name stands for several layouts */
	bool is_seen;
};

struct layouts {
	struct pool strings, by_name;
};

static enum dwt_status append_member(void *data, const struct dwt_die_member *member)
{
	if (!member->is_virtual)
		dwi_text_printf(data, " %s:%" PRIu64 ":%u", member->name ? member->name : "",
				member->offset * 8 + member->bit_offset, member->bit_size);
	return DWT_OK;
}

static enum dwt_die_search note_layout(void *data, Dwarf_Die *die)
{
	struct layouts *layouts = data;
	const char *name, *members;
	struct text text = { 0 };
	struct layout *layout;
	int tag = dwarf_tag(die);
	char *spelling;
	uint64_t size;

	if (tag != DW_TAG_structure_type && tag != DW_TAG_class_type && tag != DW_TAG_union_type)
		return tag == DW_TAG_namespace ? DWT_SEARCH_BOTH : DWT_SEARCH_SIBLINGS;
	if (!dwarf_diename(die) || dwt_die_get_type_size(die, &size) != DWT_OK)
		return DWT_SEARCH_SIBLINGS;
	CHECK_OK(dwt_die_spell_type(die, NULL, &spelling));
	name = dwi_pool_string(&layouts->strings, spelling);
	free(spelling);
	dwi_text_printf(&text, "%" PRIu64, size);
	CHECK_OK(dwt_die_walk_members(die, append_member, &text));
	members = dwi_pool_string(&layouts->strings, dwi_text_string(&text));
	dwi_text_free(&text);
	layout = dwi_pool_intern(&layouts->by_name, &name, sizeof(name), sizeof(*layout));
	layout->members = !layout->is_seen || layout->members == members ? members : NULL;
	layout->is_seen = true;
	return DWT_SEARCH_BOTH;
}

static enum dwt_status note_layouts(void *data, Dwarf_Die *unit)
{
	Dwarf_Die none;

	CHECK_EQ(dwt_die_find_child(unit, note_layout, data, &none), DWT_NOT_FOUND);
	return DWT_OK;
}

static void compare_layouts(const char *code, struct tally *tally)
{
	const char *names = scratch_path("names");
	struct layouts layouts = { 0 };
	struct text list = { 0 };
	struct layout *layout;
	char *output;

	(void)code;
	CHECK_OK(dwt_cu_walk(fixture.dwarf, note_layouts, &layouts));
	for (size_t cursor = 0; (layout = dwi_pool_next(&layouts.by_name, &cursor));)
		dwi_text_printf(&list, "%s\n", layout->name);
	write_file(names, dwi_text_string(&list), list.chars.count);
	dwi_text_free(&list);
	output = format(
		"%s",
		output_of("DEBUGINFOD_URLS= TYPE_NAMES='%s' gdb -nx -batch -readnow -x '%s' '%s'",
			  names, source_path("testdata/die/layouts.py"), fixture.path));
	for (size_t cursor = 0; (layout = dwi_pool_next(&layouts.by_name, &cursor));) {
		const char *theirs = next_line(&output);

		CHECK(theirs);
		if (layout->members && theirs && strcmp(theirs, "?") != 0)
			compare(tally, layout->name, layout->members, theirs);
		else
			tally->uncompared++;
	}
	dwi_pool_free(&layouts.strings);
	dwi_pool_free(&layouts.by_name);
}

Test(peers, sizes_and_member_offsets)
{
	require_tool("gdb");
	if (run("gdb -nx -batch -ex 'python pass'").status != 0)
		skip_for_lack_of("Python in gdb");
	run_comparison("layouts", compare_layouts,
		       (const char *const[]){ "plain.gcc-O2-dwarf4", "classes.gcc-O2-dwarf5",
					      "plain.clang-O2-dwarf5", "classes.clang-O2-dwarf4",
					      NULL });
}

static void compare_rule(Dwarf_CFI *cfi, uint64_t pc, const char *theirs, struct tally *tally)
{
	static const char *const registers[] = { "rax", "rdx", "rcx", "rbx",
						 "rsi", "rdi", "rbp", "rsp" };
	char ours[48], subject[24];
	int64_t offset;
	unsigned reg;
	enum dwt_status status = dwt_cfi_get_cfa(cfi, pc, &reg, &offset);

	if (status != DWT_OK)
		snprintf(ours, sizeof(ours), "%s", status == DWT_UNSUPPORTED ? "exp" : "none");
	else if (reg < ARRAY_SIZE(registers))
		snprintf(ours, sizeof(ours), "%s%+" PRId64, registers[reg], offset);
	else
		snprintf(ours, sizeof(ours), "r%u%+" PRId64, reg, offset);
	snprintf(subject, sizeof(subject), "0x%" PRIx64, pc);
	compare(tally, subject, ours, theirs);
}

/* Checks the first and the last byte of each row. */
static void compare_frames(const char *code, struct tally *tally)
{
	char *output = format(
		"%s",
		output_of("readelf --debug-dump=frames-interp,no-follow-links '%s' | awk -f '%s'",
			  code, source_path("testdata/die/rows.awk")));
	Dwarf_CFI *eh_frame;
	char *line;

	open_fixture(code);
	eh_frame = dwarf_getcfi_elf(fixture.elf);
	while ((line = next_line(&output))) {
		Dwarf_CFI *cfi = strcmp(strsep(&line, " "), ".eh_frame") == 0
					 ? eh_frame
					 : dwarf_getcfi(fixture.dwarf);
		uint64_t low = strtoull(strsep(&line, " "), NULL, 16),
			 high = strtoull(strsep(&line, " "), NULL, 16);

		if (low < high) {
			compare_rule(cfi, low, line, tally);
			compare_rule(cfi, high - 1, line, tally);
		}
	}
	dwarf_cfi_end(eh_frame);
}

Test(peers, frame_rules)
{
	require_tool("readelf");
	run_comparison("frame rules", compare_frames, usual_fixtures);
}
