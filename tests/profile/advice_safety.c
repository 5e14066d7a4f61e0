/* Advice keeps what a program may rely on, or is withheld with the reason. */
#include <string.h>

#include "../../testdata/profile/delicate.h"
#include "profile/samples.h"

TestSuite(advice_safety, .fini = close_program);

static void open_variant(const char *variant)
{
	close_program();
	open_program(fixture_path("profile/delicate.%s", variant));
}

static const struct dwt_advice *advise_on(struct hit one, struct hit other)
{
	restart(NULL);
	alternate(one, other, 100);
	return advise_on_only_type();
}

#define ADVISE(name) advise_on(HIT(name, first), HIT(name, last))

static void expect_withheld(const struct dwt_advice *advice, const char *words)
{
	cr_assert_eq(advice->verdict, DWT_VERDICT_FIXED_LAYOUT);
	cr_expect_null(advice->declaration);
	cr_expect(strstr(advice->reason, words), "%s", advice->reason);
}

/* The compiler checks the claims, in which the struct is `new` as advised and `old` as it was. */
static void expect_true_of(const char *compiler, const struct dwt_advice *advice, const char *tag,
			   const char *claims)
{
	const char *source;

	cr_assert_eq(advice->verdict, DWT_VERDICT_CHANGE, "%s", advice->reason);
	source = format("#include \"delicate.h\"\n"
			"#define AT(member) __builtin_offsetof(__typeof__(new), member)\n"
			"#define KEPT(member) __builtin_types_compatible_p("
			"__typeof__(&old.member), __typeof__(&new.member))\n"
			"extern struct %s old;\nvoid check(void)\n{\n%sextern struct %s new;\n"
			"_Static_assert(sizeof(new) == %zu && %s, \"\");\n}\n",
			tag, advice->declaration, tag, (size_t)advice->size, claims);
	write_file(scratch_path("advice.c"), source, strlen(source));
	output_of("%s -fsyntax-only -I'%s' '%s'", compiler, source_path("testdata/profile"),
		  scratch_path("advice.c"));
}

static void check_types(const char *compiler)
{
	const struct dwt_advice *advice;

	open_variant(format("%s-O2", compiler));
	advice = ADVISE(tap);
	expect_true_of(compiler, advice, "tap",
		       "KEPT(gain) && KEPT(pole) && KEPT(zeros) && KEPT(lanes) && KEPT(pairs) && "
		       "KEPT(rows) && KEPT(next) && sizeof(new.tail) == 0 && AT(last) < 64");
	cr_expect(!has_hazard(advice, "_Atomic"));
	cr_expect(has_hazard(advice, "volatile on a vector"));
}

Test(advice_safety, members_keep_their_types)
{
	check_types("gcc");
	check_types("clang");
}

Test(advice_safety, dwarf_4_may_hide_atomic)
{
	open_variant("gcc-O2-dwarf4");
	cr_expect(has_hazard(ADVISE(tap), "_Atomic"));
}

Test(advice_safety, a_marked_range_moves_as_one)
{
	open_variant("gcc-O2");
	restart(NULL);
	feed(HIT(session, count), 100);
	alternate(HIT(session, first), HIT(session, last), 100);
	expect_true_of("gcc", advise_on_only_type(), "session",
		       "AT(clear_begin) == AT(state) && AT(state) < AT(count) && "
		       "AT(count) + 8 == AT(buffer) && AT(buffer) + 100 == AT(clear_end) && "
		       "AT(count) - AT(state) <= 8 && sizeof(new.clear_end) == 0");
	expect_withheld(ADVISE(cleared_to_end), "marks a range");
}

Test(advice_safety, a_header_stays_first)
{
	open_variant("gcc-O2");
	expect_true_of("gcc", ADVISE(derived), "derived", "AT(header) == 0 && AT(last) < 64");
}

Test(advice_safety, types_of_the_system_are_left_alone)
{
	struct hit first, last;

	open_variant("clang-O2");
	expect_withheld(advise_on(hit_at("status", offsetof(struct stat, st_ino), 8),
				  hit_at("status", offsetof(struct stat, st_ctime), 8)),
			"header of the system");
	first = HIT(derived, first);
	last = HIT(derived, last);
	first.access.module = last.access.module = "/usr/lib/libother.so.1";
	expect_withheld(advise_on(first, last), "libraries of the system");
}

/* Opens the fixture as it is once sed has edited its assembly. */
static void open_edited(const char *script)
{
	const char *program = scratch_path("edited");

	close_program();
	output_of("gcc -g -dA -S -o - '%s' | sed '%s' | gcc -x assembler -o '%s' -",
		  source_path("testdata/profile/delicate.c"), script, program);
	open_program(program);
}

Test(advice_safety, only_identifiers_are_pasted)
{
	open_edited("s/\"gap_to_rename\"/\"two words\"/");
	expect_withheld(ADVISE(derived), "no identifier");
	open_edited("s/\"long int\"/\"long extra; long\"/");
	expect_withheld(ADVISE(derived), "no identifier");
}

Test(advice_safety, other_languages_get_no_c)
{
	/* 0xe is the code of Fortran 95. */
	open_edited("/\\.byte.*DW_AT_language/s/0x[0-9a-f]*/0xe/");
	expect_withheld(ADVISE(derived), "not declared in C");
}

/* The fixture, with each declaration that is advised in place of the old one, prints the same. */
static void check_ties(const char *compiler)
{
	const char *dwtype = build_path("tools/dwtype/dwtype"), *old = scratch_path("old");
	const char *source = source_path("testdata/profile/tied.c"), *advice;
	const char *counts = scratch_path("counts"), *pasted = scratch_path("pasted.c");

	require_tool("valgrind");
	output_of("%s -gdwarf-4 '%s' -o '%s'", compiler, source, old);
	output_of("'%s' record --simulate=64 -o '%s' '%s'", dwtype, counts, old);
	advice = output_of("'%s' advise '%s' | tee '%s'", dwtype, counts, pasted);
	cr_assert_str_eq(output_of("grep -c '^struct' '%s'", pasted), "11\n", "%s", advice);
	cr_expect(strstr(advice, "keep `first` to `c` as they are here: tied.c:32"), "%s", advice);
	cr_expect(strstr(advice, "keep `first` to `text` as they are here: tied.c:52"), "%s",
		  advice);
	cr_expect(!strstr(advice, "keep `first` to `d`") && !strstr(advice, "keep `gap`"), "%s",
		  advice);
	/* It only moves along with a member that is used. */
	cr_expect_str_empty(run("grep 'after;.*used' '%s'", pasted).out);
	output_of("'%s' index -o '%s' '%s'", dwtype, scratch_path("indexes"), old);
	cr_expect_str_eq(output_of("'%s' advise --index-dir '%s' '%s'", dwtype,
				   scratch_path("indexes"), counts),
			 advice);
	output_of("grep -v '^struct' '%s' >>'%s'", source, pasted);
	cr_expect_str_eq(output_of("%s '%s' -o '%s.new' && '%s.new'", compiler, pasted, old, old),
			 output_of("'%s'", old), "%s", advice);
}

Test(advice_safety, what_unsampled_code_relies_on_is_kept)
{
	check_ties("gcc -O2");
	check_ties("clang -O2");
}

/* By callgrind, of the whole run. */
static double misses_of(const char *source)
{
	const char *program = scratch_path("program"), *counts = scratch_path("counts");
	const char *dwtype = build_path("tools/dwtype/dwtype");

	output_of("gcc -O2 -g '%s' -o '%s'", source, program);
	output_of("'%s' record --simulate=64 -o '%s' '%s'", dwtype, counts, program);
	/* The eighth total is that of DLmr. */
	return strtod(output_of("awk '/^totals:/ { print $9 }' '%s'", counts), NULL);
}

Test(advice_safety, misses_do_not_move_to_the_next_handler)
{
	const char *source = source_path("testdata/profile/handlers.c"), *advice, *promise;
	const char *pasted = scratch_path("pasted.c");
	double before;

	require_tool("valgrind");
	before = misses_of(source);
	advice = output_of("'%s' advise --type=client '%s' | tee '%s'",
			   build_path("tools/dwtype/dwtype"), scratch_path("counts"), pasted);
	output_of("grep -v '^struct' '%s' >>'%s'", source, pasted);
	promise = strstr(advice, "lines, and ");
	cr_assert(promise, "%s", advice);
	cr_expect_geq(100 - 100 * misses_of(pasted) / before,
		      strtod(promise + strlen("lines, and "), NULL) - 5, "%s", advice);
}
