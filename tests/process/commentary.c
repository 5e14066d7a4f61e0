#include "support/world.h"

TestSuite(commentary, .init = start_world, .fini = end_world);

static const char *texts_at(const struct dwt_commentary *commentary, const char *file,
			    uint32_t line)
{
	struct dwt_comment comment = { .struct_size = sizeof(comment) };
	const char *texts = "";

	for (size_t i = 0; dwt_commentary_find(commentary, file, line, &i) == DWT_OK; i++) {
		cr_assert_eq(dwt_commentary_get(commentary, i, &comment), DWT_OK);
		texts = format("%s%s; ", texts, comment.text);
	}
	return texts;
}

Test(commentary, is_listed_and_found_by_file_and_line)
{
	struct dwt_comment comment = { .struct_size = sizeof(comment) };
	struct dwt_commentary *commentary;
	struct dwt_module *module;

	cr_assert_eq(dwt_module_open(context, fixture_path("jit/commented.gcc-O2"), &module),
		     DWT_OK);
	cr_assert_eq(dwt_commentary_open(module, &commentary), DWT_OK);
	cr_assert_eq(dwt_commentary_get(commentary, 0, &comment), DWT_OK);
	cr_assert(comment.phase == DWT_PHASE_F95 && comment.message == DWT_F95_COPY_IN);
	cr_assert(comment.argument == 2 && comment.line == 101 && comment.column == 9);
	cr_assert_eq(dwt_commentary_get(commentary, 5, &comment), DWT_NOT_FOUND);
	cr_assert_str_eq(
		texts_at(commentary, "/src/jit/commented.c", 101),
		"argument 2 is copied in; argument 3 is copied in and out; iropt message 17; ");
	cr_assert_str_eq(texts_at(commentary, "../t/commented.c", 101),
			 "argument 1 is copied out; ");
	cr_assert_str_eq(texts_at(commentary, "commented.c", 99), "the DO loop never runs; ");
	cr_assert_str_eq(texts_at(commentary, "commented.c", 100), "");
	dwt_commentary_close(commentary);
}

Test(commentary, annotate_shows_it_at_its_line)
{
	const char *text = output_of("dwtype annotate %s", fixture_path("jit/commented.gcc-O2"));

	cr_assert(strstr(text, "commented.c:101 in main\n"
			       "    note: argument 2 is copied in (column 9)\n"),
		  "%s", text);
	cr_assert(strstr(text, "\n  jit/commented.c:99\n    note: the DO loop never runs\n"), "%s",
		  text);
}

Test(commentary, annotate_ignores_another_format)
{
	const char *other = scratch_path("other");
	struct command_result result;

	output_of("objcopy --update-section .info=%s %s %s", source_path("testdata/jit/chase.js"),
		  fixture_path("jit/commented.gcc-O2"), other);
	result = run("dwtype annotate %s", other);
	cr_assert(result.status == 0 && strstr(result.out, "main:") && !strstr(result.out, "note"));
	cr_assert_str_empty(result.err);
}
