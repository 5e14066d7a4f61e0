/* Functions, their lines, their frames and their landing pads. */
#include <stdio.h>
#include <string.h>

#include "base/spans.h"
#include "base/text.h"
#include "debuginfo/images.h"

TestSuite(functions, .init = set_up, .fini = tear_down);

struct found {
	VEC(const struct function *) functions;
};

static enum dwt_status collect(void *data, const struct function *function)
{
	struct found *found = data;

	return VEC_PUSH(&found->functions, function) ? DWT_OK : DWT_NO_MEMORY;
}

static const struct function *only_named(struct image *image, const char *name)
{
	const struct function *function;
	struct found found = { 0 };

	cr_assert_eq(dwi_walk_functions(debuginfo_for(image), name, collect, &found), DWT_OK, "%s",
		     name);
	cr_assert_eq(found.functions.count, 1, "%s: %zu", name, found.functions.count);
	function = found.functions.items[0];
	VEC_FREE(&found.functions);
	return function;
}

static const struct function *by_symbol(struct image *image, const char *symbol)
{
	return function_at(image, address_of(image, symbol));
}

Test(functions, spans_agree_with_a_linear_search)
{
	VEC(struct span) spans = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 500; i++)
		cr_assert(VEC_PUSH(&spans, dwi_span(next_random(&seed) % 70000,
						    next_random(&seed) % (i % 50 ? 99 : 9999))));
	cr_assert(SPANS_FINISH(&spans));
	for (uint64_t address = 0; address < 80000; address += 7) {
		size_t expected = 0, found = 0;

		VEC_FOR_EACH(span, &spans)
			expected += span->low <= address && address < span->high;
		SPANS_FOR_EACH(span, &spans, address)
			found += span->low <= address && address < span->high ? 1 : 1000;
		if (found != expected)
			cr_assert_fail("%lu: %zu, not %zu", address, found, expected);
	}
	VEC_FREE(&spans);
}

Test(functions, are_found_by_any_of_their_addresses)
{
	FOR_EACH_NAME(variant, "gcc-O2", "clang-O2", "gcc-O2-dwarf2-strict-nounwind",
		      "gcc-O2-dwarf64", "aarch64-O2") {
		struct image *image = open_image(fixture_path("module/code.%s", variant));

		FOR_EACH_NAME(name, "main", "with_cold_part", "weigh_other") {
			uint64_t entry = address_of(image, name);
			const struct function *function = function_at(image, entry + 1);

			cr_assert_str_eq(die_name(function), name);
			cr_assert_str_eq(function->symbol, name);
			cr_assert_eq(function->entry, entry);
			cr_assert_eq(function_at(image, entry), function);
			cr_assert_not(function->is_folded);
		}
	}
}

Test(functions, a_cold_part_belongs_to_its_function)
{
	struct image *image = open_image(module_fixture("code.gcc-O2"));
	const struct function *function = by_symbol(image, "with_cold_part.cold");

	cr_assert_eq(function->entry, address_of(image, "with_cold_part"));
	cr_assert_eq(function->range_count, 2);
	cr_assert_leq(function->ranges[0].high, function->ranges[1].low);
	cr_assert_eq(only_named(image, "with_cold_part"), function);
}

Test(functions, a_copy_of_an_identical_function_gets_its_own_die)
{
	struct image *image = open_image(module_fixture("code.gcc-O2"));

	FOR_EACH_NAME(name, "twin", "other_twin")
		cr_assert_str_eq(die_name(by_symbol(image, name)), name);
}

Test(functions, nested_ones_are_found)
{
	struct image *image = open_image(module_fixture("code.gcc-O2"));
	uint64_t entry = only_named(image, "nested")->entry;

	image = open_image(module_fixture("code.gcc-O2"));
	cr_assert_str_eq(die_name(function_at(image, entry)), "nested");
}

Test(functions, methods_lambdas_and_templates_are_found_and_are_not_folded)
{
	FOR_EACH_NAME(variant, "gcc-O2", "clang-O2") {
		struct image *image = open_image(fixture_path("module/classes.%s", variant));
		struct found all = { 0 };

		FOR_EACH_NAME(name, "method", "operator()", "total", "Cart", "~Cart", "twice<int>")
			cr_assert_str_eq(die_name(only_named(image, name)), name);
		FOR_EACH_NAME(name, "twice", "shop::twice", "shop::twice<int>")
			cr_assert_eq(only_named(image, name),
				     by_symbol(image, "_ZN4shop5twiceIiEET_S1_"));
		cr_assert_eq(only_named(image, "shop::Cart::total"),
			     only_named(image, "_ZNK4shop4Cart5totalEv"));
		cr_assert_eq(dwi_walk_functions(debuginfo_for(image), "shop::total", collect, &all),
			     DWT_NOT_FOUND);
		EXPECT_OK(dwi_walk_functions(debuginfo_for(image), NULL, collect, &all));
		VEC_FOR_EACH(function, &all.functions) {
			cr_assert_not((*function)->is_folded, "%s", (*function)->symbol);
			cr_assert(function == all.functions.items ||
				  function[-1]->entry < function[0]->entry);
		}
		VEC_FREE(&all.functions);
	}
}

Test(functions, lto_and_rust_keep_their_names)
{
	struct image *lto = open_image(module_fixture("classes.gcc-O2-lto"));
	struct image *rust = open_image(module_fixture("modules.rustc-O1"));

	cr_assert_str_eq(die_name(only_named(lto, "with_cleanup")), "with_cleanup");
	cr_assert_str_eq(die_name(only_named(rust, "count")), "count");
}

Test(functions, folding_is_told_from_aliases)
{
	FOR_EACH_NAME(variant, "clang-O2-lld-icf-gc", "gcc-O2-gold-icf-gc") {
		struct image *image = open_image(fixture_path("module/code.%s", variant));

		cr_assert_eq(address_of(image, "weigh"), address_of(image, "weigh_other"));
		cr_assert(by_symbol(image, "weigh")->is_folded, "%s", variant);
		cr_assert_not(by_symbol(image, "second_name")->is_folded, "%s", variant);
		cr_assert_not(by_symbol(image, "main")->is_folded);
	}
}

Test(functions, discarded_code_hides_neither_functions_nor_lines)
{
	const char *source = source_path("testdata/module/code.c");
	uint32_t first = strtoul(output_of("grep -n 'start of main' %s", source), NULL, 10), line;

	FOR_EACH_NAME(variant, "gcc-O2-gc", "clang-O2-lld-icf-gc", "gcc-O2-gold-icf-gc") {
		struct image *image = open_image(fixture_path("module/code.%s", variant));
		const struct function *function = function_at(image, address_of(image, "main") + 1);
		const char *file;

		cr_assert_str_eq(die_name(function), "main");
		cr_assert_not(by_symbol(image, "_start")->is_described);
		for (uint64_t pc = function->entry; pc < function->ranges[0].high; pc++)
			if (dwi_find_line(debuginfo_for(image), function, pc, &file, &line) !=
				    DWT_OK ||
			    line < first)
				cr_assert_fail("%s: %#lx is not in main's lines", variant, pc);
	}
}

Test(functions, without_dwarf_symbols_and_fdes_serve)
{
	const char *path = module_fixture("code.gcc-O2"), *stripped = scratch_path("stripped");
	struct image *image = open_image(path);
	const struct function *expected = by_symbol(image, "main"), *found;
	uint64_t label = address_of(image, "without_size");

	found = function_at(image, label + 3);
	cr_assert_str_eq(found->symbol, "without_size");
	cr_assert_eq(found->ranges[0].high, address_of(image, "with_size"));
	cr_assert_str_eq(function_at(image, label + 5)->symbol, "with_size");

	output_of("strip -o %s %s", stripped, path);
	image = open_image(stripped);
	found = function_at(image, expected->entry + 9);
	cr_assert(!found->is_described && !found->symbol);
	cr_assert_arr_eq(found->ranges, expected->ranges, sizeof(*found->ranges));
	cr_assert_eq(dwi_find_function(debuginfo_for(image), 0, &found), DWT_NOT_FOUND);
}

Test(functions, plt_entries_are_named_as_objdump_names_them)
{
	require_tool("aarch64-linux-gnu-objdump");
	FOR_EACH_NAME(variant, "gcc-O2", "gcc-O2-relr-ibt", "gcc-O2-lld", "gcc-O2-gold",
		      "aarch64-O2") {
		const char *path = fixture_path("module/data.%s", variant);
		struct image *image = open_image(path);
		const char *line = output_of("%sobjdump -d %s | grep '<fopen@plt>:'",
					     variant[0] == 'a' ? "aarch64-linux-gnu-" : "", path);
		uint64_t entry = strtoull(line, NULL, 16);
		struct symbol symbol;

		cr_assert_eq(function_at(image, entry + 4)->entry, entry);
		cr_assert_str_eq(function_at(image, entry)->symbol, "fopen@plt");
		EXPECT_OK(dwi_image_find_symbol(image, entry, &symbol));
		cr_assert_str_eq(symbol.name, "fopen");
		cr_assert(symbol.is_function && !symbol.is_defined);
	}
}

static void compare_lines(const char *path)
{
	struct image *image = open_image(path);
	struct text addresses = { 0 }, ours = { 0 };
	const struct function *function = by_symbol(image, "main");
	const char *file;
	uint32_t line;

	for (uint64_t pc = function->entry; pc < function->ranges[0].high; pc++) {
		if (dwi_find_line(debuginfo_for(image), function, pc, &file, &line) != DWT_OK)
			continue;
		dwi_text_printf(&addresses, " %#lx", pc);
		dwi_text_printf(&ours, "%s:%u\n", file, line);
	}
	cr_assert_gt(ours.chars.count, 0, "%s", path);
	cr_assert_str_eq(dwi_text_string(&ours),
			 output_of("llvm-addr2line -e %s %s | sed 's/ (disc.*//; s,/\\./,/,'", path,
				   dwi_text_string(&addresses)));
	dwi_text_free(&addresses);
	dwi_text_free(&ours);
}

Test(functions, lines_agree_with_addr2line)
{
	require_tool("llvm-addr2line");
	FOR_EACH_NAME(name, "code.gcc-O2", "code.clang-O2", "code.gcc-O2-dwarf2-strict-nounwind",
		      "code.gcc-O2-dwarf64", "code.aarch64-O2", "classes.gcc-O2-lto")
		compare_lines(module_fixture(name));
}

Test(functions, the_cfa_agrees_with_readelf)
{
	/* The first has .eh_frame, the second only .debug_frame. */
	FOR_EACH_NAME(name, "classes.gcc-O2", "code.gcc-O2-dwarf2-strict-nounwind") {
		const char *path = module_fixture(name);
		struct image *image = open_image(path);
		const char *rows = output_of(
			"readelf -wF %s | grep -E '^[0-9a-f]{16} rsp\\+' | grep -v '^0* '", path);

		for (char *end; *rows; rows = strchr(end, '\n') + 1) {
			uint64_t pc = strtoull(rows, &end, 16);
			unsigned dwarf_register;
			int64_t offset;

			EXPECT_OK(dwi_image_find_cfa(image, pc, &dwarf_register, &offset));
			cr_assert_eq(dwarf_register, 7);
			cr_assert_eq(offset, strtol(end + strlen(" rsp+"), NULL, 10));
		}
	}
}

struct pad_check {
	struct image *image;
	const struct function *function;
	uint64_t call;
	size_t count;
};

static enum dwt_status check_pad(void *data, const struct hidden_edge *edge)
{
	struct pad_check *check = data;

	cr_assert(edge->is_unwind);
	cr_assert_eq(function_at(check->image, edge->to), check->function);
	cr_assert(edge->from.low <= check->call && check->call < edge->from.high);
	cr_assert_gt(edge->to, check->call);
	check->count++;
	return DWT_OK;
}

Test(functions, the_call_that_may_throw_leads_to_a_landing_pad)
{
	FOR_EACH_NAME(variant, "gcc-O2", "clang-O2") {
		const char *path = fixture_path("module/classes.%s", variant);
		struct pad_check check = { .image = open_image(path) };

		check.function = by_symbol(check.image, "_Z12with_cleanupi");
		check.call =
			strtoull(output_of("objdump -d %s | grep 'call.*total'", path), NULL, 16);
		for (size_t i = 0; i < check.function->range_count; i++)
			EXPECT_OK(dwi_image_walk_hidden_edges(
				check.image, check.function->ranges[i], check_pad, &check));
		cr_assert_eq(check.count, 1);
	}
}
