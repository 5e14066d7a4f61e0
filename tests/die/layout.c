/* The member at every offset, against what the compiler itself says: see testdata/die/probe.h. */
#include "die/fixture.h"
#include "support/layouts.h"

static uint64_t end_of(const struct leaf *leaf)
{
	return (leaf->first_bit + leaf->bit_count + 7) / 8;
}

static void check_offset(Dwarf_Die *type, uint64_t offset, const struct leaf *leaf)
{
	Dwarf_Die member_type, same_type;
	uint64_t remainder;
	char *path = NULL;
	enum dwt_status status =
		dwt_die_get_member_path(type, offset, &path, &member_type, &remainder);

	CHECK_TEXT(path ? path : "padding", leaf ? leaf->path : "padding");
	free(path);
	CHECK_EQ(status, leaf ? DWT_OK : DWT_NOT_FOUND);
	CHECK_EQ(dwt_die_get_member_type(type, offset, &same_type), status);
	if (leaf) {
		CHECK_EQ(remainder, offset - leaf->first_bit / 8);
		CHECK(same_type.addr == member_type.addr);
	}
}

static void check_place(Dwarf_Die *type, const struct leaf *leaf)
{
	struct dwt_die_member member = { .struct_size = sizeof(member) };
	Dwarf_Die member_type;
	uint64_t size;

	CHECK_OK(dwt_die_find_member(type, leaf->path, &member));
	CHECK_OK(dwt_die_get_type(&member.die, &member_type));
	CHECK_OK(dwt_die_get_type_size(&member_type, &size));
	CHECK_EQ(member.offset * 8 + member.bit_offset, leaf->first_bit);
	CHECK_EQ(member.bit_size ? member.bit_size : size * 8, leaf->bit_count);
}

/* A name that comes again is hidden by the later one, which is the derived class's. */
static bool is_visible_name(const struct leaf *leaf, const struct leaf *end)
{
	for (const struct leaf *later = leaf + 1; later < end; later++)
		if (strcmp(later->path, leaf->path) == 0)
			return false;
	return !strpbrk(leaf->path, ".[");
}

/* `object` is the line for the whole variable, and its leaves run up to `end`. */
static void check_object(const struct leaf *object, const struct leaf *end)
{
	Dwarf_Die type = type_of(object->variable);
	uint64_t size;

	CHECK_OK(dwt_die_get_type_size(&type, &size));
	CHECK_EQ(size, end_of(object));
	for (uint64_t offset = 0; offset < MAX(size, end_of(end - 1)); offset++) {
		const struct leaf *leaf = object + 1;

		while (leaf < end && (offset < leaf->first_bit / 8 || offset >= end_of(leaf)))
			leaf++;
		check_offset(&type, offset, leaf < end ? leaf : NULL);
	}
	for (const struct leaf *leaf = object + 1; leaf < end; leaf++)
		if (is_visible_name(leaf, end))
			check_place(&type, leaf);
}

/* Runs the open fixture and checks all that it prints; returns the number of objects. */
static size_t check_layouts(void)
{
	struct leaves leaves = read_leaves(fixture.path);
	size_t objects = 0;

	for (size_t start = 0, end; start < leaves.count; start = end, objects++) {
		for (end = start + 1;
		     end < leaves.count && strcmp(leaves.items[end].path, "-") != 0;)
			end++;
		check_object(&leaves.items[start], &leaves.items[end]);
	}
	free(leaves.items);
	return objects;
}

Test(layout, c_types_agree_with_the_compiler)
{
	FOR_EACH_BUILD("plain")
	CHECK_EQ(check_layouts(), 5);
}

Test(layout, classes_agree_with_the_compiler)
{
	FOR_EACH_BUILD("classes")
	CHECK_EQ(check_layouts(), 3);
}

enum {
	RANDOM_OBJECTS = 40
};

static void check_random_structs(const char *compiler, const char *options, uint64_t seed)
{
	const char *program = compile_random_structs(compiler, options, seed, RANDOM_OBJECTS);

	open_fixture(program);
	CHECK_EQ(check_layouts(), RANDOM_OBJECTS);
	close_fixture();
}

Test(layout, random_structs_by_gcc)
{
	check_random_structs("gcc", "-gdwarf-2", 1000);
	check_random_structs("gcc", "-gdwarf-4", 2000);
	check_random_structs("gcc", "-gdwarf-5", 3000);
}

Test(layout, random_structs_by_clang)
{
	check_random_structs("clang", "-gdwarf-4", 4000);
	/* Tuned for lldb, clang uses the newer encoding of bit-fields. */
	check_random_structs("clang", "-gdwarf-5 -glldb", 5000);
}
