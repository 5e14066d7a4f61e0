/* DWARF made to loop, to overflow the stack or to take exponential time. */
#include <criterion/criterion.h>
#include <string.h>

#include "robust/tour.h"
#include "support/support.h"

/* The answer is for the function's first instruction, which reads 8 bytes at offset 8. */
static void check_case(const char *name, const char *answer)
{
	const char *path = scratch_path(name);
	struct tour tour = { 0 };
	size_t size;
	char *log;

	fixture_path("robust/variety.gcc-O2-tiny"); /* so gcc is there, and is for x86-64 */
	output_of("gcc -shared -nostdlib -Wl,-z,noseparate-code -Wa,--defsym,%s=1 -o %s %s", name,
		  path, source_path("testdata/robust/crafted.s"));
	tour.log = open_memstream(&log, &size);
	tour_module(&tour, path);
	tour_samples(&tour, path);
	tour_dies(&tour, path);
	fclose(tour.log);
	cr_expect(strstr(log, format("\n%llx %s",
				     (unsigned long long)symbol_address(path, "subject"), answer)),
		  "no \"%s\" in:\n%.600s", answer, log);
	free(log);
}

/* A case takes a fraction of a second, or for ever. */
TestSuite(crafted, .timeout = 120);

#define CASE(name, answer)                                                                         \
	Test(crafted, name)                                                                        \
	{                                                                                          \
		check_case(#name, answer);                                                         \
	}

CASE(array_of_itself, "")
CASE(struct_of_itself, "")
CASE(doubling_unions, "")
CASE(doubling_anonymous_members, "")
CASE(doubling_bases, "")
CASE(doubling_virtual_bases, "")
CASE(deep_structs, "")
CASE(deep_arrays, "")
CASE(huge_sizes, "")
CASE(variants_linked_inwards, "")
CASE(blocks_linked_inwards, "bad-debug-info")
CASE(blocks_linked_past_a_child, "bad-debug-info")
CASE(deep_blocks, "too-complex")
CASE(blocks_that_import, "incomplete-type")
CASE(namespaces_linked_inwards, "incomplete-type")
CASE(namespaces_that_import, "incomplete-type")
