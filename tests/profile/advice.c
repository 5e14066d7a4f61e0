/* When advice is given, and what it says. */
#include <inttypes.h>
#include <string.h>

#include "../../testdata/profile/types.h"
#include "profile/samples.h"
#include "profile/spot.h"

TestSuite(advice, .init = open_types, .fini = close_program);

static const struct dwt_advice *expect_verdict(enum dwt_verdict verdict)
{
	const struct dwt_advice *advice = advise_on_only_type();

	cr_assert_eq(advice->verdict, verdict, "verdict %d: %s", advice->verdict,
		     advice->declaration ? advice->declaration : "");
	cr_assert_eq(advice->reason == NULL, verdict == DWT_VERDICT_CHANGE);
	return advice;
}

static const struct dwt_advised_member *advised(const struct dwt_advice *advice, const char *name)
{
	const struct dwt_type *type = split(NULL, DWT_BY_TYPE, 1)[0]->type;

	for (size_t i = 0; i < advice->member_count; i++) {
		const char *own = dwi_member_at(type, advice->members[i]->index).name;

		if (own && strcmp(own, name) == 0)
			return advice->members[i];
	}
	cr_assert_fail("no member %s", name);
	return NULL;
}

static uint64_t line_of(const struct dwt_advice *advice, const char *name)
{
	return advised(advice, name)->offset / 64;
}

static struct hit without_address(struct hit hit)
{
	hit.access.flags = 0;
	return hit;
}

Test(advice, hot_members_come_together_and_no_other_is_called_cold)
{
	const struct dwt_advice *advice;

	feed(HIT(record, id), 600);
	feed(HIT(record, next), 300);
	feed(by(1, WRITE, HIT(record, visits)), 100);
	advice = expect_verdict(DWT_VERDICT_CHANGE);
	cr_assert(advice->lines_before == 3 && advice->lines_after == 1);
	cr_assert_eq(advice->size, sizeof(struct record));
	cr_assert_str_eq(
		advice->declaration,
		"struct record {                                 /* offset   size samples */\n"
		"\tuint64_t id;                            /*      0      8   60.0% */\n"
		"\tstruct record *next;                    /*      8      8   30.0% */\n"
		"\tint visits;                             /*     16      4   10.0% */\n"
		"\tchar remark[60];                        /*     20     60         */\n"
		"\tlong int born;                          /*     80      8         */\n"
		"\tchar label[120];                        /*     88    120         */\n"
		"};\n");
	cr_assert(!advised(advice, "label")->move_out);
}

Test(advice, is_silent_on_few_samples)
{
	alternate(HIT(record, id), HIT(record, visits), 49);
	expect_verdict(DWT_VERDICT_TOO_FEW_SAMPLES);
}

Test(advice, is_silent_where_the_hot_members_share_a_line)
{
	alternate(HIT(record, born), HIT(record, next), 500);
	feed(HIT(record, id), 2);
	expect_verdict(DWT_VERDICT_NOTHING_TO_GAIN);
}

Test(advice, is_silent_on_unions_and_scalars)
{
	feed(hit_at("either", 0, 8), 500);
	expect_verdict(DWT_VERDICT_FIXED_LAYOUT);
	restart(NULL);
	feed(hit_at("scalar", 0, 8), 500);
	expect_verdict(DWT_VERDICT_FIXED_LAYOUT);
}

Test(advice, members_of_one_function_get_one_line)
{
	const struct dwt_advice *advice;

	for (unsigned i = 0; i < 16; i++) {
		struct hit hit = hit_at("woven", 8 * i, 8);

		hit.access.function = i % 2 ? "use_b" : "use_a";
		feed(hit, 100 - i);
	}
	advice = expect_verdict(DWT_VERDICT_CHANGE);
	cr_assert(advice->function_lines_before == 2 && advice->function_lines_after == 1);
	cr_assert(line_of(advice, "a0") == line_of(advice, "a7"));
	cr_assert(line_of(advice, "a0") != line_of(advice, "b0"));
}

Test(advice, falsely_shared_members_are_set_apart)
{
	struct hit received = by(1, WRITE, HIT(traffic, received));
	struct hit sent = by(2, WRITE, HIT(traffic, sent));

	for (int has_addresses = 0; has_addresses < 2; has_addresses++) {
		const struct dwt_advice *advice;

		restart(NULL);
		alternate(has_addresses ? received : without_address(received),
			  has_addresses ? sent : without_address(sent), 100);
		advice = expect_verdict(DWT_VERDICT_CHANGE);
		cr_assert_eq(advice->separated, 1);
		cr_assert(advice->sharing_saving == has_addresses);
		cr_assert_neq(line_of(advice, "received"), line_of(advice, "sent"));
		cr_assert_neq(line_of(advice, "limit"), line_of(advice, "received"));
		cr_assert_neq(line_of(advice, "limit"), line_of(advice, "sent"));
		cr_assert(strstr(advice->declaration, "sent __attribute__((aligned(64)));"));
	}
}

Test(advice, padding_between_threads_is_left_alone)
{
	alternate(by(1, WRITE, HIT(parted_traffic, received)),
		  by(2, WRITE, HIT(parted_traffic, sent)), 100);
	expect_verdict(DWT_VERDICT_NOTHING_TO_GAIN);
}

Test(advice, threads_with_objects_of_their_own_need_no_parting)
{
	alternate(on_heap(0x1000, by(1, WRITE, HIT(traffic, received))),
		  on_heap(0x2000, by(2, WRITE, HIT(traffic, sent))), 100);
	expect_verdict(DWT_VERDICT_NOTHING_TO_GAIN);
}

Test(advice, threads_that_write_one_after_the_other_need_no_parting)
{
	feed(without_address(by(1, WRITE, HIT(traffic, received))), 100);
	feed(without_address(by(2, WRITE, HIT(traffic, sent))), 100);
	expect_verdict(DWT_VERDICT_NOTHING_TO_GAIN);
}

Test(advice, contending_neighbours_get_a_line_each)
{
	const struct dwt_advice *advice;

	alternate(by(1, WRITE, hit_at("per_thread", 0, 8)),
		  by(2, WRITE, hit_at("per_thread", sizeof(struct guarded), 8)), 100);
	advice = expect_verdict(DWT_VERDICT_CHANGE);
	cr_assert(advice->separates_elements && advice->size == 64);
	cr_assert(advice->sharing_saving == 1);
}

Test(advice, a_flexible_array_stays_last)
{
	const struct dwt_advice *advice;

	alternate(HIT(message, length), HIT(message, kind), 100);
	advice = expect_verdict(DWT_VERDICT_CHANGE);
	cr_assert_eq(advice->members[advice->member_count - 1], advised(advice, "payload"));
	cr_assert(strstr(advice->declaration, "payload[];"));
}

Test(advice, copes_with_ten_thousand_members_and_a_gigabyte_array)
{
	const struct dwt_advice *advice;

	for (unsigned i = 0; i < 10000; i += 100)
		feed(hit_at("broad", sizeof(int) * i, sizeof(int)), 10);
	advice = expect_verdict(DWT_VERDICT_CHANGE);
	cr_assert(advice->lines_before == 100 && advice->lines_after == 7);
	cr_assert_eq(advice->size, sizeof(struct broad));

	restart(NULL);
	alternate(HIT(vast, before), HIT(vast, after), 100);
	feed(HIT(vast, cells[1000].next), 100);
	advice = expect_verdict(DWT_VERDICT_CHANGE);
	cr_assert(advice->lines_before == 3 && advice->lines_after == 2);
}

static void check_class(const char *compiler, const char *global, const char *name)
{
	const struct dwt_type *type = hit_at(global, 0, 8).access.type;
	uint64_t flag = dwi_member_at(type, dwt_type_member_count(type) - 1).offset;
	const struct dwt_advice *advice;
	const char *source;

	restart(NULL);
	alternate(hit_at(global, 0, 8), hit_at(global, flag, 1), 100);
	advice = expect_verdict(DWT_VERDICT_CHANGE);
	cr_assert_eq(advice->lines_after, 1);
	cr_assert(has_hazard(advice, "default initialisers"));
	source = format("#include \"classes.h\"\n%s"
			"static_assert(__builtin_offsetof(%s, flag) == %" PRIu64 " && "
			"__builtin_offsetof(%s, first) == %" PRIu64 " && sizeof(%s) == %" PRIu64
			");",
			advice->declaration, name, advised(advice, "flag")->offset, name,
			advised(advice, "first")->offset, name, advice->size);
	write_file(scratch_path("advice.cpp"), source, strlen(source));
	output_of("%s -std=c++17 -w -fsyntax-only -I'%s' '%s'", compiler,
		  source_path("testdata/profile"), scratch_path("advice.cpp"));
}

static void check_classes(const char *variant, const char *compiler)
{
	close_program();
	open_program(fixture_path("profile/classes.%s", variant));
	check_class(compiler, "both", "Both");
	check_class(compiler, "after_left", "AfterLeft");
	check_class(compiler, "after_plain", "AfterPlain");
	check_class(compiler, "table", "Table");
	restart(NULL);
	alternate(hit_at("rivals", 0, 8), hit_at("rivals", 209, 1), 100);
	expect_verdict(DWT_VERDICT_FIXED_LAYOUT);
	restart(NULL);
	alternate(hit_at("shared", 8, 8), hit_at("shared", 216, 1), 100);
	expect_verdict(DWT_VERDICT_FIXED_LAYOUT);
}

Test(advice, bases_stay_first_with_gcc)
{
	check_classes("gcc-O2", "g++");
}

Test(advice, bases_stay_first_with_clang)
{
	check_classes("clang-O2", "clang++");
}
