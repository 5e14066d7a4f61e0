#include "infer/cases.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "infer/markers.h"
#include "support/accesses.h"
#include "support/support.h"

struct build {
	const char *source, *variant;
	struct dwt_module *module;
	FILE *claims; /* for testdata/flow/confirm.py */
};

static bool is_in_frame(const struct build *build, const struct dwt_access *access)
{
	char text[128] = "";

	dwt_module_disassemble(build->module, access->link_pc, text, sizeof(text));
	return strstr(text, "sp") || strstr(text, "rbp") || strstr(text, "x29") ||
	       strstr(text, "(s0)") || strstr(text, "(r1)") || strstr(text, "(r31)");
}

static void claim_local(const struct build *build, const struct dwt_access *access)
{
	fprintf(build->claims, "local\t%" PRIu64 "\t%s\t%d\t%" PRIu64 "\n", access->link_pc,
		access->variable, dwt_type_kind(access->type), dwt_type_size(access->type));
}

static void claim_member(const struct build *build, const struct marker *marker,
			 const struct dwt_access *access)
{
	fprintf(build->claims, "member\t%" PRIu64 "\t%s\t%s\t%" PRIu64 "\t%u\t%u\t%u\t%d\n",
		access->link_pc, dwt_type_name(access->type),
		strstr(marker->member, "...") ? access->member : marker->member, access->offset,
		access->size, access->bit_offset, access->bit_size, access->members != NULL);
}

static bool is_expected(const struct build *build, struct markers markers,
			const struct dwt_access *access, const char *member)
{
	for (size_t i = 0; i < markers.count; i++) {
		const struct marker *marker = &markers.items[i];

		if (!allows(marker, access, member))
			continue;
		/* DWARF has no type for a vtable. */
		if (member && member == access->member && !marker->offset &&
		    !strstr(marker->type, "vtable for "))
			claim_member(build, marker, access);
		return true;
	}
	if (member || !access->variable || !is_in_frame(build, access))
		return false;
	claim_local(build, access);
	return true;
}

/* The index-th member that the access touches: false past the last. A scalar has one, NULL. */
static bool member_of(const struct dwt_access *access, size_t index, const char **member)
{
	*member = access->members ? access->members[index] : access->member;
	return access->members ? *member != NULL : index == 0;
}

static bool is_met(const struct build *build, const struct marker *marker, struct accesses found)
{
	bool is_optimised = !strstr(build->variant, "O0");
	unsigned direction = 0;
	const char *member;

	for (const struct dwt_access *access = found.items; access < found.items + found.count;
	     access++)
		for (size_t i = 0; member_of(access, i, &member); i++)
			if (allows(marker, access, member) && has_details(marker, access) &&
			    (is_optimised || !access->type || access->line == marker->line))
				direction |= access->direction;
	return direction == marker->direction;
}

static bool is_any_met(const struct build *build, const struct marker *marker,
		       const struct marker *end, struct accesses found)
{
	while (!is_met(build, marker, found))
		if (++marker == end || !marker->is_alternative)
			return false;
	return true;
}

/* The markers are those of one function. */
static void check_case(const struct build *build, struct markers markers)
{
	struct accesses found = accesses_of(build->module, markers.items->function);
	const struct marker *end = markers.items + markers.count;
	const char *faults = "", *answers = "", *member;

	for (const struct marker *marker = markers.items; marker < end; marker++)
		if (is_required(marker, build->variant) && !is_any_met(build, marker, end, found))
			faults = format("%s  missing at line %u: %s\n", faults, marker->line,
					marker->text);
	for (size_t i = 0; i < found.count; i++) {
		const struct dwt_access *access = &found.items[i];

		for (size_t j = 0; access->type && member_of(access, j, &member); j++)
			if (!is_expected(build, markers, access, member))
				faults = format("%s  unexpected: %s\n", faults,
						describe_access(access));
		if (access->reason != DWT_REASON_STACK_OPERATION)
			answers = format("%s    %s\n", answers, describe_access(access));
	}
	free(found.items);
	if (*faults)
		cr_expect_fail("%s, %s, %s:\n%s%s", build->source, markers.items->function,
			       build->variant, faults, answers);
}

static void check_build(struct build *build, const char *program, struct markers markers)
{
	const char *path = fixture_path("flow/%s.%s", program, build->variant);
	const char *toolchain = strstr(build->variant, "clang") ? "gcc" : build->variant;
	struct dwt_context *context = create_context(NULL);

	/* What the C program imports is described only in its library. */
	if (strcmp(program, "program") == 0)
		open_module(context, fixture_path("flow/library.%.*s-O2-shared",
						  (int)strcspn(toolchain, "-"), toolchain));
	build->module = open_module(context, path);
	fprintf(build->claims, "file\t%s\n", path);
	for (size_t start = 0, end = 0; start < markers.count; start = end) {
		while (end < markers.count &&
		       markers.items[end].function == markers.items[start].function)
			end++;
		check_case(build, (struct markers){ markers.items + start, end - start });
	}
	dwt_context_destroy(context);
}

void check_cases(const char *program, const char *source, const char *prefix,
		 const char *const *variants)
{
	struct build build = { .source = source };
	struct markers markers;
	const char *verdict;

	require_tool("gdb");
	for (const char *const *variant = variants; *variant; variant++)
		fixture_path("flow/%s.%s", program, *variant);
	markers = read_markers(source, prefix);
	build.claims = fopen(scratch_path("claims"), "w");
	cr_assert_not_null(build.claims);
	for (; *variants; variants++) {
		/* gdb hangs on another machine's object file, and its linked twin is confirmed. */
		FILE *claims = build.claims;

		if (strstr(*variants, "partial"))
			cr_assert_not_null(build.claims = fopen(scratch_path("unconfirmed"), "w"));
		build.variant = *variants;
		check_build(&build, program, markers);
		if (build.claims != claims)
			fclose(build.claims);
		build.claims = claims;
	}
	free(markers.items);
	cr_assert_eq(fclose(build.claims), 0);
	verdict = output_of("CLAIMS='%s' gdb -nx -batch -x '%s' 2>&1", scratch_path("claims"),
			    source_path("testdata/flow/confirm.py"));
	cr_assert(strstr(verdict, "all confirmed"), "%s", verdict);
}
