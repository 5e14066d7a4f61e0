/* Variables, the words that the dynamic linker fills in, and load biases. */
#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "debuginfo/images.h"

TestSuite(data, .init = set_up, .fini = tear_down);

static struct image *open_data(const char *variant)
{
	return open_image(fixture_path("module/data.%s", variant));
}

Test(data, variables_are_found_with_and_without_a_unit)
{
	FOR_EACH_NAME(variant, "gcc-O2", "clang-O2", "aarch64-O2", "gcc-O2-partial") {
		struct image *image = open_data(variant);
		struct debug_entry main_unit = unit_of(image, "main"),
				   *units[] = { &main_unit, NULL };

		for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
			FOR_EACH_NAME(name, "defined_here", "defined_elsewhere", "zeroed_large",
				      "unbounded", "filled") {
				uint64_t address = address_of(image, name);

				cr_assert_eq(expect_global(image, units[i], SPACE_STATIC,
							   address + 15, name)
						     .address,
					     address);
			}
			FOR_EACH_NAME(name, "thread_here", "thread_elsewhere", "thread_private")
				expect_global(image, units[i], SPACE_THREAD,
					      address_of(image, name) + 7, name);
		}
	}
}

Test(data, the_units_own_declaration_spares_a_search)
{
	struct image *image = open_data("gcc-O2");
	struct debug_entry unit = unit_of(image, "main");
	uint64_t ticks = address_of(image, "ticks_64");
	struct global global = expect_global(image, &unit, SPACE_STATIC,
					     address_of(image, "unbounded") + 72, "unbounded");

	cr_assert(dwarf_hasattr(DIE(&global.description), DW_AT_declaration));
	cr_assert_eq(global.size, 10 * sizeof(long));
	global = expect_global(image, &unit, SPACE_STATIC, address_of(image, "step"), "step");
	cr_assert_eq(die_of(&global.description).cu, die_of(&unit).cu);
	expect_global(image, &unit, SPACE_STATIC, ticks, "ticks");
	expect_global(image, NULL, SPACE_STATIC, ticks, "ticks_64");
}

Test(data, function_statics_and_copy_relocations)
{
	const char *path = module_fixture("data.gcc-O2");
	struct image *image = open_image(path);
	struct debug_entry unit = unit_of(image, "main");
	uint64_t counter = strtoull(output_of("nm %s | grep counter", path), NULL, 16);
	uint64_t copy = strtoull(output_of("readelf -rW %s | grep COPY.*optind", path), NULL, 16);

	expect_global(image, &unit, SPACE_STATIC, counter, "counter");
	expect_global(open_image(path), NULL, SPACE_STATIC, counter, "counter");
	cr_assert_str_eq(expect_global(image, &unit, SPACE_STATIC, copy, "optind").symbol,
			 "optind");
}

Test(data, without_dwarf_the_symbol_is_left)
{
	const char *path = scratch_path("program");
	struct global global;
	struct image *image;

	output_of("strip -g -o %s %s", path, module_fixture("data.gcc-O2"));
	image = open_image(path);
	EXPECT_OK(dwi_find_global(debuginfo_for(image), NULL, SPACE_STATIC,
				  address_of(image, "defined_here") + 8, &global));
	cr_assert(!global.is_described && global.size == 16);
	cr_assert_str_eq(global.symbol, "defined_here");
	cr_assert_eq(dwi_find_global(debuginfo_for(image), NULL, SPACE_STATIC,
				     address_of(image, "main"), &global),
		     DWT_NOT_FOUND);
}

Test(data, declarations_are_found_by_symbol)
{
	struct image *image = open_data("gcc-O2");
	struct image *classes = open_image(module_fixture("classes.gcc-O2"));
	struct debug_entry unit = unit_of(image, "main"), die;

	FOR_EACH_NAME(name, "fopen", "find_pair", "first_pair", "ticks", "thread_elsewhere") {
		EXPECT_OK(dwi_find_declaration(debuginfo_for(image), &unit, name, &die));
		cr_assert_str_eq(dwarf_diename(DIE(&die)), name);
	}
	cr_assert_eq(dwi_find_declaration(debuginfo_for(image), NULL, "fopen", &die),
		     DWT_NOT_FOUND);
	/* The code at an IFUNC's symbol is its resolver's, which has another signature. */
	cr_assert_eq(dwi_find_declaration(debuginfo_for(image), NULL, "find_pair", &die),
		     DWT_NOT_FOUND);

	unit = unit_of(classes, "main");
	EXPECT_OK(dwi_find_declaration(debuginfo_for(classes), &unit, "_ZNK4shop4Cart5totalEv",
				       &die));
	cr_assert_eq(die_of(&die).cu, die_of(&unit).cu);
	EXPECT_OK(dwi_find_declaration(debuginfo_for(classes), &unit, "_ZN4shop4Cart4madeE", &die));
	cr_assert_str_eq(dwarf_diename(DIE(&die)), "made");
}

Test(data, constants_include_what_is_protected_after_relocation)
{
	struct image *image = open_data("gcc-O2");
	const long expected[] = { 1, 2, 3, 5 };
	size_t available;

	FOR_EACH_NAME(name, "constants", "pointers", "main")
		cr_assert(dwi_image_is_constant(image, address_of(image, name)));
	FOR_EACH_NAME(name, "defined_here", "zeroed_large")
		cr_assert_not(dwi_image_is_constant(image, address_of(image, name)));
	cr_assert_arr_eq(dwi_image_bytes(image, address_of(image, "constants"), &available),
			 expected, sizeof(expected));
	cr_assert_geq(available, sizeof(expected));
	cr_assert_null(dwi_image_bytes(image, address_of(image, "zeroed_large"), &available));
}

static struct slot slot_at(struct image *image, uint64_t address)
{
	struct slot slot;

	cr_assert_eq(dwi_image_find_slot(image, address, &slot), DWT_OK, "%s: %#lx",
		     dwi_image_info(image)->path, address);
	return slot;
}

/* The slot of the first relocation that readelf prints with that pattern. */
static struct slot slot_matching(struct image *image, const char *pattern)
{
	const char *line =
		output_of("readelf -rW %s | grep -E '%s'", dwi_image_info(image)->path, pattern);

	return slot_at(image, strtoull(line, NULL, 16));
}

Test(data, relocated_pointers_have_their_targets)
{
	FOR_EACH_NAME(variant, "gcc-O2", "gcc-O2-relr-ibt", "gcc-O2-lld", "gcc-O2-shared",
		      "aarch64-O2", "aarch64-O2-shared") {
		struct image *image = open_data(variant);
		uint64_t table = address_of(image, "pointers");
		struct slot slot = slot_at(image, table + 8);

		cr_assert(slot.kind == SLOT_ADDRESS && slot.is_defined && !slot.is_got);
		cr_assert_eq(slot.target, address_of(image, "defined_here") + 8);
		cr_assert_eq(slot_at(image, table + 16).target,
			     address_of(image, "zeroed_small") + 16);
		cr_assert_eq(dwi_image_find_slot(image, address_of(image, "constants"), &slot),
			     DWT_NOT_FOUND);
	}
}

Test(data, got_slots_name_their_symbols)
{
	FOR_EACH_NAME(variant, "gcc-O2-shared", "aarch64-O2-shared") {
		struct image *image = open_data(variant);
		struct slot slot = slot_matching(image, "GLOB_DAT.*defined_elsewhere");

		cr_assert(slot.is_got && slot.is_defined);
		cr_assert_eq(slot.target, address_of(image, "defined_elsewhere"));
		slot = slot_matching(image, "JUMP_SLOT.*fopen");
		cr_assert(slot.is_got && !slot.is_defined);
		cr_assert_str_eq(slot.symbol, "fopen");
		cr_assert_not(slot_matching(image, "JUMP_SLOT.*find_pair").is_defined);
	}
	FOR_EACH_NAME(variant, "gcc-O2", "aarch64-O2") {
		struct slot slot = slot_matching(open_data(variant), "IRELATIV");

		cr_assert_not(slot.is_defined);
		cr_assert_str_eq(slot.symbol, "find_pair");
	}
}

Test(data, tls_slots_have_offsets_in_the_block)
{
	static const struct {
		const char *variant, *pattern;
		enum slot_kind kind;
	} cases[] = {
		{ "gcc-O2-shared", "DTPMOD64.*thread_elsewhere", SLOT_TLS_INDEX },
		{ "gcc-O2-shared-descriptors", "TLSDESC.*thread_elsewhere", SLOT_TLS_DESCRIPTOR },
		{ "aarch64-O2-shared", "TLSDESC.*thread_elsewhere", SLOT_TLS_DESCRIPTOR },
		{ "gcc-O2-shared-initialexec", "TPOFF64.*thread_elsewhere", SLOT_TLS_OFFSET },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct image *image = open_data(cases[i].variant);
		struct slot slot = slot_matching(image, cases[i].pattern);

		cr_assert(slot.kind == cases[i].kind && slot.is_defined, "%s", cases[i].variant);
		cr_assert_eq(slot.target, address_of(image, "thread_elsewhere"));
	}
}

Test(data, the_tls_block_starts_where_the_code_expects_it)
{
	struct image *image = open_data("gcc-O2");
	uint64_t offset = dwi_image_tls_start(image) + address_of(image, "thread_here") + 8;

	expect_text(output_of("objdump -d %s", dwi_image_info(image)->path),
		    format("%%fs:%#lx,", offset));
	cr_assert_eq(dwi_image_tls_start(open_data("aarch64-O2")), 16);
}

Test(data, got_words_that_the_linker_filled_in)
{
	struct image *image = open_data("gcc-O2-fixedpic-norelax");
	uint64_t target = address_of(image, "defined_elsewhere");
	struct image_section got;
	size_t matches = 0;
	struct slot slot;

	EXPECT_OK(dwi_image_find_section(image, ".got", &got));
	for (size_t offset = 0; offset < got.size; offset += 8)
		matches += dwi_image_find_slot(image, got.address + offset, &slot) == DWT_OK &&
			   slot.is_got && slot.is_defined && slot.target == target;
	cr_assert_eq(matches, 1);
}

Test(data, no_mapping_of_a_running_program_gives_a_wrong_bias)
{
	FOR_EACH_NAME(variant, "gcc-O2", "gcc-O2-lld", "gcc-O2-gold", "gcc-O2-fixedpic-norelax") {
		const char *path = fixture_path("module/data.%s", variant);
		const char *line = output_of("%s | sed -n '1p; /module.data/p'", path);
		struct image *image = open_image(path);
		uint64_t expected = strtoull(line, NULL, 16) - address_of(image, "main"), bias;
		size_t code_mappings = 0;

		while (*(line = strchr(line, '\n') + 1)) {
			char *field;
			uint64_t start = strtoull(line, &field, 16);
			uint64_t end = strtoull(field + 1, &field, 16);
			bool is_executable = field[3] == 'x';
			uint64_t offset = strtoull(field + strlen(" r-xp"), NULL, 16);

			if (dwi_image_load_bias(image, start, end - start, offset, is_executable,
						&bias) != DWT_OK)
				continue;
			cr_assert_eq(bias, expected, "%s: %.60s", variant, line);
			code_mappings += is_executable;
		}
		cr_assert_eq(code_mappings, 1, "%s", variant);
		cr_assert_geq(dwi_image_extent(image).high,
			      address_of(image, "zeroed_large") + UINT64_C(4096) * 16);
	}
}
