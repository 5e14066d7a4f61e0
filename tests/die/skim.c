/* Skimming must see just what libdw sees. */
#include "die/skim.h"

#include "die/fixture.h"

TestSuite(skim, .fini = close_fixture, .timeout = 120);

struct side_by_side {
	Dwarf_Die expected;
	int result;  /* of the step of libdw that led there */
	bool enters; /* else children are stepped over */
};

static size_t compared;

static int compare_attribute(Dwarf_Attribute *expected, void *data)
{
	Dwarf_Attribute actual;

	CHECK(dwi_raw_attr(data, expected->code, &actual));
	CHECK(actual.code == expected->code && actual.form == expected->form &&
	      actual.valp == expected->valp && actual.cu == expected->cu);
	return DWARF_CB_OK;
}

static void compare_links(struct raw_die *die, Dwarf_Die *expected)
{
	Dwarf_Die type = { 0 };
	struct raw_die raw_type;
	enum dwt_status status = dwt_die_get_real_type(expected, &type);

	CHECK(dwi_raw_string(die, DW_AT_name) == dwarf_diename(expected));
	CHECK_EQ(dwi_raw_get_real_type(die, &raw_type), status);
	CHECK(status != DWT_OK || raw_type.start == type.addr);
}

static void compare_children(struct raw_die *parent, Dwarf_Die *expected, bool enters);

static enum dwt_status compare_die(void *data, struct raw_die *die)
{
	struct side_by_side *walk = data;

	compared++;
	CHECK(walk->result == 0 && die->start == walk->expected.addr);
	CHECK_EQ(dwi_raw_tag(die), dwarf_tag(&walk->expected));
	if (walk->enters) {
		CHECK_EQ(dwi_raw_has(die, DW_AT_location),
			 dwarf_hasattr(&walk->expected, DW_AT_location));
		dwarf_getattrs(&walk->expected, compare_attribute, die, 0);
		compare_links(die, &walk->expected);
		compare_children(die, &walk->expected, true);
	}
	walk->result = dwarf_siblingof(&walk->expected, &walk->expected);
	return DWT_OK;
}

static void compare_children(struct raw_die *parent, Dwarf_Die *expected, bool enters)
{
	struct side_by_side walk = { .enters = enters };

	walk.result = dwarf_child(expected, &walk.expected);
	CHECK_EQ(dwi_raw_first_tag(parent), walk.result ? 0 : dwarf_tag(&walk.expected));
	CHECK_OK(dwi_skim_children(parent, compare_die, &walk));
	CHECK_EQ(walk.result, 1);
}

static enum dwt_status compare_unit(void *skimmer, Dwarf_Die *unit)
{
	struct raw_die root;

	CHECK_OK(dwi_skim_start(skimmer, unit, &root));
	compare_children(&root, unit, false);
	compare_children(&root, unit, true);
	return DWT_OK;
}

static void compare_builds(const char *program)
{
	FOR_EACH_BUILD(program)
	{
		struct skimmer skimmer = { 0 };

		compared = 0;
		CHECK_OK(dwt_cu_walk(fixture.dwarf, compare_unit, &skimmer));
		CHECK(compared > 50);
		dwi_skimmer_free(&skimmer);
	}
}

Test(skim, agrees_with_libdw_on_c)
{
	compare_builds("plain");
}

Test(skim, agrees_with_libdw_on_cxx)
{
	compare_builds("classes");
}

static enum dwt_status enter_once(void *data, struct raw_die *die)
{
	struct map *met = data;
	struct raw_die type;

	CHECK(!dwi_map_get(met, (uintptr_t)die->start));
	CHECK(dwi_map_put(met, (uintptr_t)die->start, met));
	dwi_raw_get_real_type(die, &type);
	return dwi_skim_children(die, enter_once, met);
}

Test(skim, meets_no_die_twice_in_damaged_units)
{
	struct skimmer skimmer = { 0 };
	Dwarf_CU *cu = NULL;
	size_t refused = 0;
	Dwarf_Die unit;

	open_fixture(fixture_path("die/crafted.o"));
	while (dwarf_get_units(fixture.dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0) {
		struct map met = { 0 }, imported = { 0 };

		if (unit.addr && dwi_map_put(&imported, (uintptr_t)cu, cu))
			refused += dwi_skim_unit(&skimmer, &unit, &imported, enter_once, &met) !=
				   DWT_OK;
		dwi_map_free(&met);
		dwi_map_free(&imported);
	}
	CHECK(refused > 0);
	dwi_skimmer_free(&skimmer);
}
