/* Programs whose build or language breaks what holds for plain C. Each is in testdata/traps. */
#include <criterion/criterion.h>
#include <string.h>

#include "infer/answers.h"
#include "infer/generated.h"
#include "support/accesses.h"
#include "support/support.h"

#define SHARED "-g -fPIC -shared"

/* Runs a command that makes `built` from "$source", and returns the path of that. */
static const char *build(const char *tool, const char *source, const char *command)
{
	require_tool(tool);
	output_of("cd %s && source=%s && %s", scratch_path(""),
		  source_path(format("testdata/traps/%s", source)), command);
	return scratch_path("built");
}

/* Either text may be NULL. */
static void expect_answers(const char *path, const char *function, const char *wanted,
			   const char *unwanted)
{
	struct dwt_context *context = create_context(NULL);
	const char *answers = answers_in(open_module(context, path), function);

	cr_expect(!wanted || strstr(answers, wanted), "no '%s' in:\n%s", wanted, answers);
	cr_expect(!unwanted || !strstr(answers, unwanted), "'%s' in:\n%s", unwanted, answers);
	dwt_context_destroy(context);
}

Test(traps, a_function_without_a_description_is_refused)
{
	expect_answers(build("gcc", "undescribed.c",
			     "gcc -O2 -fPIC -DBARE -c $source -o bare.o && gcc " SHARED
			     " $source bare.o -o built"),
		       "hot", "no-debug-info", NULL);
}

Test(traps, rewritten_and_foreign_conventions_are_not_assumed)
{
	const char *path = build("clang", "conventions.c", "clang -O3 " SHARED " $source -o built");

	expect_answers(path, "promoted", NULL, "struct body");
	expect_answers(path, "foreign", NULL, "struct body");
}

Test(traps, merged_rust_functions_are_ambiguous)
{
	expect_answers(build("rustc", "merged.rs",
			     "MAKEFLAGS= rustc -g -O --crate-type=dylib -Cprefer-dynamic $source "
			     "-o built"),
		       "powers", "ambiguous", "Door");
}

Test(traps, names_under_two_abis_are_not_folding)
{
	/* Hidden symbols become local, as those in libstdc++ do. */
	const char *path = build("g++", "templates.cpp",
				 "g++ -O2 -fabi-compat-version=2 -fvisibility=hidden " SHARED
				 " $source -o built");

	cr_assert_str_eq(output_of("nm %s | grep -c _Z6spread", path), "2\n");
	expect_answers(path, "spread<int, long int>", "Quote +8 .ask", "ambiguous");
}

Test(traps, go_returns_several_results_in_registers)
{
	expect_answers(build_go(source_path("testdata/traps/results.go"), "amd64", ""), "main.hot",
		       "main.Lamp +16 .power", "main.Door");
}

Test(traps, a_fortran_descriptor_is_not_its_elements)
{
	const char *path =
		build("gfortran", "descriptor.f90", "gfortran -O2 " SHARED " $source -o built");

	expect_answers(path, "total", "descriptor of mesh::cell(:) +0 .base_addr", ".density");
	expect_answers(path, "total", "cell +16 .energy bits=0:0 variable=cells", ".flag");
}

Test(traps, fortran_arrays_are_named_by_their_variables)
{
	for (unsigned level = 0; level <= 3; level += 3) {
		const char *path =
			build("gfortran", "descriptor.f90",
			      format("gfortran -O%u " SHARED " $source -o built", level));

		expect_answers(path, "weigh", "+8 .speed bits=0:0 variable=g%cells", "no-type");
		expect_answers(path, "weigh", "owner=mesh::grid.weights", "outside-type");
		expect_answers(path, "weigh", "+24 .flag bits=0:0 variable=g%edge", "ambiguous");
		expect_answers(path, "weigh", "owner=field", NULL);
		expect_answers(path, "weigh", "variable=n", NULL);
		expect_answers(path, "initial", "character +0", NULL);
	}
}

/* Compiles C, and has its debug information say something else. */
static void expect_refusal(const char *edit, const char *name)
{
	const char *output = output_of("dwtype annotate %s hot 2>&1",
				       build("gcc", "chain.c",
					     format("gcc -g -O2 -S -dA $source -o - | sed '%s' | "
						    "gcc -xassembler - -o built",
						    edit)));

	cr_expect(strstr(output, "unsupported-language") && strstr(output, name) &&
			  !strstr(output, "struct link"),
		  "%s", output);
}

Test(traps, an_unknown_language_is_refused_by_name)
{
	expect_refusal("s/0x[0-9a-f]*\\(.*DW_AT_language\\)$/0xd\\1/", "Ada95");
	expect_refusal("s/0x[0-9a-f]*\\(.*DW_AT_language\\)$/0x27\\1/", "Zig");
	expect_refusal("s/\"GNU C/\"odin /", "Odin");
}

Test(traps, go_from_another_compiler_is_refused_by_name)
{
	expect_refusal("s/0x[0-9a-f]*\\(.*DW_AT_language\\)$/0x16\\1/",
		       "Go, which dwtype does not know with GNU C");
}

Test(traps, templates_are_named_in_full_though_dwarf_leaves_their_arguments_out)
{
	const char *path =
		build("clang++-19", "templates.cpp",
		      "clang++-19 -O2 -gsimple-template-names " SHARED " $source -o built");

	expect_answers(path, "small_slot", "Slot<int> +8 .stamp", NULL);
	expect_answers(path, "hashed", "second.size", NULL);
}

Test(traps, nodes_of_libcxx_are_told_apart)
{
	const char *path = build("clang++-19", "templates.cpp",
				 "clang++-19 -O2 -stdlib=libc++ -fstandalone-debug " SHARED
				 " $source -o built");

	expect_answers(path, "hashed", "second.size", "ambiguous");
	expect_answers(path, "ordered", "second.ask", "+48 .__value_.__cc_.second.value.ask");
}

Test(traps, pointers_keep_their_size_after_bolt)
{
	expect_answers(
		build("llvm-bolt-19", "chain.c",
		      "gcc -g -O2 -fno-reorder-blocks-and-partition -Wl,-q $source -o plain && "
		      "llvm-bolt-19 plain -o built -update-debug-sections 2>&1"),
		"hot", "struct link +8 .next", "outside-type");
}

Test(traps, debug_information_without_types_says_how_to_rebuild)
{
	const char *output = output_of("dwtype annotate %s hot 2>&1",
				       build("gcc", "chain.c", "gcc -g1 -O2 $source -o built"));

	cr_assert(strstr(output, "warning") && strstr(output, "-g"), "%s", output);
}

Test(traps, a_namesake_in_another_library_is_not_used)
{
	const char *path =
		build("clang++", "namesakes.cpp",
		      "cxx='clang++ -O2 " SHARED "' && $cxx -DSTRANGER $source -o stranger.so && "
		      "$cxx $source -o libowner.so && $cxx -DUSER $source -L. -lowner -o built");
	struct dwt_context *context = create_context(NULL);
	const char *answers;

	open_module(context, scratch_path("stranger.so"));
	answers = answers_in(open_module(context, path), "hot");
	cr_expect(strstr(answers, "Meter +8 .level"), "%s", answers);
	dwt_context_destroy(context);
}
