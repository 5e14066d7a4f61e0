/* Damaged DWARF ends in a status: see testdata/die/crafted.s. */
#include "die/fixture.h"

static void open_crafted(void)
{
	open_fixture(fixture_path("die/crafted.o"));
}

TestSuite(malformed, .init = open_crafted, .fini = close_fixture, .timeout = 120);

/* By libdw alone, as the helpers refuse some of these units. */
static Dwarf_Die unit_named(const char *name)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit = { 0 };

	while (dwarf_get_units(fixture.dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0)
		if (dwt_die_compare_name(&unit, name))
			return unit;
	cr_assert_fail("there is no unit %s", name);
	return unit;
}

static Dwarf_Die damaged(const char *name)
{
	Dwarf_Die unit = unit_named("cycles");

	return child_named(&unit, name);
}

Test(malformed, chains_of_references)
{
	static const char *const names[] = { "typedef_cycle", "origin_cycle", "dangling" };
	Dwarf_Die die, type;
	const char *file;
	uint64_t size;
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		die = damaged(names[i]);
		CHECK_EQ(dwt_die_get_real_type(&die, &type), DWT_MALFORMED);
	}
	die = damaged("typedef_cycle");
	CHECK_EQ(dwt_die_get_type_size(&die, &size), DWT_MALFORMED);
	CHECK_EQ(dwt_die_deref_ptr_type(&die, 0, &type), DWT_MALFORMED);
	CHECK(!dwt_die_is_signed_type(&die));
	die = damaged("origin_cycle");
	CHECK_EQ(dwt_die_get_qualified_name(&die, &text), DWT_MALFORMED);
	CHECK_EQ(dwt_die_get_decl_file(&die, &file), DWT_MALFORMED);
	die = damaged("without_file_table");
	CHECK_EQ(dwt_die_get_decl_file(&die, &file), DWT_NOT_FOUND);
}

Test(malformed, types_that_hold_themselves)
{
	struct dwt_die_member member = { .struct_size = sizeof(member) };
	Dwarf_Die die = damaged("holds_itself"), type;
	uint64_t size;
	char *text;

	CHECK_EQ(dwt_die_get_member_path(&die, 0, &text, &type, &size), DWT_LIMIT_EXCEEDED);
	CHECK_EQ(dwt_die_find_member(&die, "absent", &member), DWT_LIMIT_EXCEEDED);
	die = damaged("array_cycle");
	CHECK_EQ(dwt_die_get_type_size(&die, &size), DWT_MALFORMED);
	CHECK_EQ(dwt_die_get_member_type(&die, 0, &type), DWT_MALFORMED);
	CHECK_EQ(dwt_die_spell_type(&die, NULL, &text), DWT_LIMIT_EXCEEDED);
	die = damaged("too_large");
	CHECK_EQ(dwt_die_get_type_size(&die, &size), DWT_MALFORMED);
	die = damaged("pointer_cycle");
	CHECK_EQ(dwt_die_get_varname(&die, &text), DWT_LIMIT_EXCEEDED);
	die = damaged("takes_itself");
	CHECK_EQ(dwt_die_spell_type(&die, NULL, &text), DWT_LIMIT_EXCEEDED);
	die = damaged("inside_itself");
	CHECK_EQ(dwt_die_get_qualified_name(&die, &text), DWT_LIMIT_EXCEEDED);
}

Test(malformed, types_that_would_take_exponential_time)
{
	Dwarf_Die die = damaged("exponential_union"), type;
	char *text;

	CHECK_EQ(dwt_die_get_member_type(&die, 1, &type), DWT_LIMIT_EXCEEDED);
	die = damaged("exponential_function");
	CHECK_EQ(dwt_die_spell_type(&die, NULL, &text), DWT_LIMIT_EXCEEDED);
}

static enum dwt_status search_whole(const char *unit_name)
{
	Dwarf_Die unit = unit_named(unit_name);
	bool is_optimized;

	return dwt_die_is_optimized_target(&unit, &is_optimized);
}

Test(malformed, trees)
{
	Dwarf_Die unit = unit_named("deep"), *scopes, die;
	size_t count;

	CHECK_EQ(search_whole("imports_next"), DWT_MALFORMED);
	CHECK_EQ(search_whole("sibling_backwards"), DWT_MALFORMED);
	CHECK_EQ(search_whole("sibling_inwards"), DWT_MALFORMED);
	CHECK_EQ(search_whole("bad_abbreviation"), DWT_MALFORMED);
	CHECK_EQ(search_whole("deep"), DWT_LIMIT_EXCEEDED);
	CHECK_EQ(dwt_die_get_scopes(&unit, 0x1000, &scopes, &count), DWT_LIMIT_EXCEEDED);
	CHECK_EQ(dwt_die_find_realfunc(&unit, 0x2000, &die), DWT_LIMIT_EXCEEDED);
}

static enum dwt_status ignore_piece(void *data, const struct dwt_location_piece *piece)
{
	(void)data, (void)piece;
	return DWT_OK;
}

Test(malformed, a_location_list_that_leaves_its_section)
{
	Dwarf_Die variable = die_named(DW_TAG_variable, "runaway");

	CHECK_EQ(dwt_die_walk_locations(&variable, DW_AT_location, ignore_piece, NULL),
		 DWT_MALFORMED);
}
