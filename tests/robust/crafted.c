/* DWARF made to loop, to overflow the stack or to take exponential time. */
#include <criterion/criterion.h>
#include <string.h>

#include "robust/tour.h"
#include "support/support.h"

static const char *first_answer(const char *path)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	struct dwt_context *context;
	struct dwt_module *module;
	const char *answer;
	size_t count;

	cr_assert_eq(dwt_context_create(NULL, &context), DWT_OK);
	cr_assert_eq(dwt_module_open(context, path, &module), DWT_OK);
	cr_assert_eq(
		dwt_module_resolve(module, symbol_address(path, "subject"), &access, 1, &count),
		DWT_OK);
	answer = format("%s", access.member ? access.member : dwt_reason_name(access.reason));
	dwt_context_destroy(context);
	return answer;
}

/* The first instruction reads 8 bytes at offset 8, and must get this member or reason. */
static void check_case(const char *name, const char *expected)
{
	const char *path = scratch_path(name), *answer;
	struct tour tour = { .log = fopen(scratch_path("log"), "w") };

	fixture_path("robust/variety.gcc-O2-tiny"); /* skips the test without gcc */
	output_of("gcc -shared -nostdlib -Wl,-z,noseparate-code -Wa,--defsym,%s=1 -o %s %s", name,
		  path, source_path("testdata/robust/crafted.s"));
	answer = first_answer(path);
	cr_expect_str_eq(answer, expected, "%s is not %s", answer, expected);
	tour_module(&tour, path);
	tour_samples(&tour, path);
	fclose(tour.log);
}

/* A case takes a fraction of a second, or for ever. */
TestSuite(crafted, .timeout = 120);

#define CASE(name, answer)                                                                         \
	Test(crafted, name)                                                                        \
	{                                                                                          \
		check_case(#name, answer);                                                         \
	}

CASE(array_of_itself, "outside-type")
CASE(struct_of_itself, "outside-type")
CASE(doubling_unions, "outside-type")
CASE(doubling_anonymous_members, "outside-type")
CASE(doubling_bases, "outside-type")
CASE(doubling_virtual_bases, "outside-type")
CASE(deep_structs, "outside-type")
CASE(deep_arrays, "outside-type")
CASE(huge_sizes, "m[]")
CASE(variants_linked_inwards, "outside-type")
CASE(blocks_linked_inwards, "bad-debug-info")
CASE(blocks_linked_past_a_child, "bad-debug-info")
CASE(deep_blocks, "too-complex")
CASE(origin_outside_the_unit, "incomplete-type")
CASE(location_list_astray, "incomplete-type")
CASE(range_list_astray, "incomplete-type")
CASE(blocks_that_import, "incomplete-type")
CASE(namespaces_linked_inwards, "incomplete-type")
CASE(namespaces_that_import, "incomplete-type")
