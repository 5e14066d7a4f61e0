/* The example in docs/helpers.md is compiled from the page itself, and run. */
#include <inttypes.h>

#include "die/fixture.h"

TestSuite(example, .fini = close_fixture);

Test(example, names_the_member_behind_a_register)
{
	open_fixture(fixture_path("die/plain.gcc-O2-dwarf5"));
	CHECK_TEXT(output_of("'%s' '%s' %" PRIx64 " 5 24", build_path("tests/die/whatis"),
			     fixture.path, address_of("take_pointer")),
		   "node: node_t +24, link.previous\n");
}
