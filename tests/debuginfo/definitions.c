/* Types that a unit only declares, with and without .debug_names. */
#include "debuginfo/dwarf/units.h"
#include "debuginfo/images.h"
#include "type/shape.h"

TestSuite(definitions, .init = set_up, .fini = tear_down);

/* By testdata/module/declared.cpp, for each parameter of use(); 0 if no one definition has it. */
static const uint64_t sizes[] = { 11, 22, 44, 0, 55, 0, 66 };

/* The last part has no index. The options are for the two that define templates and repeat types.
 */
static void build(const char *options)
{
	require_tool("clang++");
	require_tool("ld.lld");
	output_of(
		"cd %s && part() { clang++ -gdwarf-5 -c -o $1.o %s -DPART=\"$@\"; } && "
		"part 0 -gpubnames && part 1 -gpubnames %s && part 2 -gpubnames %s && "
		"part 3 -gpubnames && part 4 && clang++ -fuse-ld=lld -rdynamic -o program [0-4].o",
		scratch_path(""), source_path("testdata/module/declared.cpp"), options, options);
}

static enum dwt_status keep_pointee(void *data, Dwarf_Die *parameter)
{
	Dwarf_Die **next = data, pointer;

	TRY(dwt_die_get_type(parameter, &pointer));
	return dwt_die_get_type(&pointer, (*next)++);
}

struct declared_types {
	struct dwarf_info *info;
	Dwarf_Die dies[ARRAY_SIZE(sizes)];
};

static struct declared_types open_program(const char *name)
{
	struct image *image = open_image(scratch_path(name));
	struct declared_types types = { .info = (struct dwarf_info *)debuginfo_for(image) };
	Dwarf_Die *next = types.dies;

	EXPECT_OK(dwt_die_walk_children(
		DIE(&function_at(image, address_of(image, "use"))->description), keep_pointee,
		&next));
	return types;
}

static void expect_size(struct declared_types *types, size_t index)
{
	struct shape *declared = dwi_dwarf_shape(types->info, &types->dies[index]);

	cr_assert(declared->is_declaration);
	cr_assert_eq(dwi_shape_complete(declared)->size, sizes[index], "%s", declared->name);
}

static size_t count_units_read(const struct dwarf_info *info)
{
	size_t count = 0;

	VEC_FOR_EACH(unit, &info->units->all)
		count += (*unit)->has_listed_types;
	return count;
}

static void expect_sizes_in_any_order(const char *name)
{
	for (size_t first = 0; first < ARRAY_SIZE(sizes); first++) {
		struct declared_types types = open_program(name);

		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			expect_size(&types, (first + i) % ARRAY_SIZE(sizes));
	}
}

static void expect_index_used(const char *options)
{
	struct declared_types types;

	build(options);
	types = open_program("program");
	expect_size(&types, 0);
	cr_assert_eq(count_units_read(types.info), 2, "that which defines it, and the last");
	expect_sizes_in_any_order("program");
}

Test(definitions, an_index_for_each_unit_spares_the_others)
{
	expect_index_used("");
	output_of("cd %s && objcopy -R .debug_names program plain && "
		  "objcopy --compress-debug-sections=zlib program packed",
		  scratch_path(""));
	expect_sizes_in_any_order("plain");
	expect_sizes_in_any_order("packed");
}

Test(definitions, so_does_one_index_of_several_units)
{
	expect_index_used("-flto");
}

Test(definitions, and_one_without_template_arguments)
{
	expect_index_used("-gsimple-template-names");
}

Test(definitions, an_index_that_is_cut_short_hides_nothing)
{
	build("");
	output_of(
		"cd %s && objcopy --dump-section .debug_names=names program && "
		"truncate -s -150 names && objcopy --update-section .debug_names=names program cut",
		scratch_path(""));
	expect_sizes_in_any_order("cut");
}
