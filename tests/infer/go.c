/* What is particular to Go, in testdata/traps/runtime.go. random_members.c has the rest. */
#include <criterion/criterion.h>
#include <inttypes.h>

#include "infer/answers.h"
#include "infer/generated.h"
#include "profile/arrangement.h"
#include "support/accesses.h"
#include "support/support.h"

#define SOURCE source_path("testdata/traps/runtime.go")

static void check_program(const char *machine, const char *options)
{
	static const char *const expected[][2] = {
		{ "main.lookUp", "runtime.g +16 .stackguard0" },
		{ "main.lookUp", "main.Entry +8 .hits" },
		{ "main.lookUp", "owner=main.Cache.index" },
		{ "main.sweep", "main.Cache +40 .recent.array" },
		{ "main.sweep", "owner=main.Cache.recent" },
		{ "main.link", "variable=runtime.writeBarrier" },
		{ "main.link", "main.Entry +8 .hits" },
		{ "main.link", "+8 .misses bits=0:0 variable=main.total" },
		{ "main.counter.func1", "owner=closure of main.counter.func1.e" },
		{ "main.counter.func1", "main.Entry +8 .hits" },
		{ "main.second[go.shape.*uint8", "+8 .length" },
		{ "main.waiting", "<int,*main.Entry> +0" },
	};
	struct dwt_context *context = create_context(NULL);
	const char *path = build_go(SOURCE, machine, options);
	struct dwt_module *module = open_module(context, path);

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		/* Versions differ in how the name of an instance ends. */
		const char *name =
			output_of("nm %s | grep -F ' T %s' | head -1 | cut -c20- | tr -d '\\n'",
				  path, expected[i][0]);
		const char *answers = answers_in(module, name);

		cr_expect(strstr(answers, expected[i][1]), "no '%s' in:\n%s", expected[i][1],
			  answers);
		cr_expect(!strstr(answers, "no-type"), "%s", answers);
	}
	dwt_context_destroy(context);
}

Test(go, on_x86_64)
{
	check_program("amd64", "");
}

Test(go, on_aarch64)
{
	check_program("arm64", "");
}

static const struct dwt_type *type_named(struct dwt_module *module, const char *function,
					 const char *name)
{
	struct accesses found = accesses_of(module, function);
	const struct dwt_type *type = NULL;

	for (size_t i = 0; i < found.count; i++)
		if (found.items[i].type && strcmp(dwt_type_name(found.items[i].type), name) == 0)
			type = found.items[i].type;
	free(found.items);
	cr_assert_not_null(type);
	return type;
}

/* An index out of bounds does not compile. */
Test(go, a_declaration_compiles_to_the_offsets_that_it_states)
{
	enum {
		LINE = 64,
		MOST_MEMBERS = 16
	};
	struct dwt_context *context = create_context(NULL);
	struct dwt_module *module = open_module(context, build_go(SOURCE, "amd64", ""));
	struct placed_member *order[MOST_MEMBERS];
	const char *notes[MOST_MEMBERS], *source = scratch_path("declared.go");
	struct arrangement reversed;
	struct arena arena = { 0 };
	struct text text = { 0 };
	uint64_t bits = 0;

	cr_assert_eq(dwi_arrangement_init(&reversed, type_named(module, "main.sweep", "main.Cache"),
					  &arena),
		     DWT_OK);
	cr_assert_eq(reversed.count, 10);
	dwi_text_append(&text, "package main\n"
			       "import (\"runtime\"; \"sync/atomic\"; \"unsafe\")\n"
			       "type Entry struct{}\nvar c Cache\nvar _ = c.RuntimeError\n"
			       "func main() {}\n");
	for (size_t i = 0; i < reversed.count; i++) {
		order[i] = &reversed.fields[reversed.count - 1 - i];
		notes[i] = "";
		bits = dwi_arrangement_place(&reversed, order[i], bits, i % 3 == 2 ? LINE : 1);
		if (strcmp(order[i]->member.name, "_") != 0)
			dwi_text_printf(&text,
					"var _ = [1]int{}[unsafe.Offsetof(c.%s)-%" PRIu64 "]\n",
					order[i]->member.name, order[i]->bit / 8);
	}
	dwi_arrangement_close(&reversed, bits, LINE);
	dwi_text_printf(&text, "var _ = [1]int{}[unsafe.Sizeof(c)-%" PRIu64 "]\n", reversed.size);
	cr_assert_eq(dwi_arrangement_declare(&reversed, order, notes, &text), DWT_OK);
	write_file(source, text.chars.items, text.chars.count);
	build_go(source, "amd64", "");
	dwi_text_free(&text);
	dwi_arena_free(&arena);
	dwt_context_destroy(context);
}
