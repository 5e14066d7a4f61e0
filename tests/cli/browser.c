/* The HTML report in Chromium. This makes the pages, and browser.py drives them. */
#include "base/text.h"
#include "shop.h"

enum {
	TYPES = 500
};

static const char *many_types(void)
{
	struct text source = { 0 };
	const char *program;

	for (int i = 0; i < TYPES; i++) {
		const char *tail =
			i % 50 ? ""
			       : "_with_a_name_so_long_that_it_cannot_fit_on_one_line_of_a_phone";

		dwi_text_printf(&source,
				"struct kind%d%s { char flag%d, pad[99]; long *row, total; };\n"
				"long visit%d(struct kind%d%s *p) { return p->flag%d + "
				"p->row[p->total]; }\n",
				i, tail, i, i, i, tail, i);
	}
	dwi_text_append(&source, "int main() {}\n");
	program = compile_program("many", dwi_text_string(&source));
	dwi_text_free(&source);
	return program;
}

Test(browser, the_page_can_be_worked_in)
{
	const char *python = "/usr/bin/python3"; /* the one that Debian's selenium is for */
	struct command_result result;

	require_tool("chromium");
	require_tool("chromedriver");
	if (run("%s -c 'import selenium'", python).status)
		skip_for_lack_of("python3-selenium");
	output_of("dwtype report -f html -n 1100 -o %s %s", scratch_path("many.html"),
		  record_every_access(many_types(), 2));
	output_of("dwtype report -f html -o %s %s", scratch_path("empty.html"),
		  save_recording(new_writer(), "empty.data"));
	result = run("cd %s && HOME=$PWD timeout 400 %s %s -v", scratch_path(""), python,
		     source_path("tests/cli/browser.py"));
	cr_expect_eq(result.status, 0, "%s", result.err);
}
