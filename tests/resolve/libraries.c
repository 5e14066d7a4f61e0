#include <criterion/criterion.h>
#include <string.h>

#include "support/support.h"

/* Links the user against the library in lib/, and annotates it. */
static const char *annotate_user(const char *link_flags)
{
	require_tool("clang++");
	return output_of("cd %s && mkdir lib && cxx='clang++ -g -O2 -fPIC -shared' && "
			 "$cxx %s -o lib/libgauge.so && $cxx %s -Llib -lgauge %s -o user.so && "
			 "dwtype annotate --format=jsonl user.so read_level read_closed",
			 scratch_path(""), source_path("testdata/resolve/gauge_library.cpp"),
			 source_path("testdata/resolve/gauge_user.cpp"), link_flags);
}

Test(libraries, on_the_run_path_complete_types_and_variables)
{
	const char *rows = annotate_user("-Wl,-rpath,'/nowhere:$ORIGIN/lib'");

	cr_assert(strstr(rows, "\"type\":\"Gauge\",\"offset\":8,\"member\":\"level\""), "%s", rows);
	cr_assert(strstr(rows, "\"type\":\"Totals\",\"offset\":8,\"member\":\"closed\""), "%s",
		  rows);
}

Test(libraries, out_of_reach_leave_a_reason)
{
	const char *rows = annotate_user("");

	cr_assert(strstr(rows, "\"status\":\"incomplete-type\""), "%s", rows);
	cr_assert_null(strstr(rows, "\"status\":\"ok\""), "%s", rows);
}
