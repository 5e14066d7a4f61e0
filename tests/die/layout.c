/* The member at every offset, against what the compiler itself says: see testdata/die/probe.h. */
#include <stdio.h>

#include "base/text.h"
#include "die/fixture.h"

struct leaf {
	const char *variable, *path;
	uint64_t first_bit, bit_count;
};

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
	char *output = format("%s", output_of("'%s'", fixture.path)), *word;
	VEC(struct leaf) leaves = { 0 };
	size_t objects = 0;

	while ((word = strsep(&output, " ")) && output) {
		struct leaf leaf = { .variable = word, .path = strsep(&output, " ") };

		leaf.first_bit = strtoull(strsep(&output, " "), NULL, 10);
		leaf.bit_count = strtoull(strsep(&output, "\n"), NULL, 10);
		CHECK(VEC_PUSH(&leaves, leaf));
	}
	for (size_t start = 0, end; start < leaves.count; start = end, objects++) {
		for (end = start + 1;
		     end < leaves.count && strcmp(leaves.items[end].path, "-") != 0;)
			end++;
		check_object(&leaves.items[start], &leaves.items[end]);
	}
	VEC_FREE(&leaves);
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

struct generator {
	uint64_t seed;
	unsigned names, object;
	struct text types, probes;
};

/* The paths of one member in all the elements of the arrays around it. */
struct paths {
	size_t count;
	const char *prefix[12];
};

static unsigned pick(struct generator *generator, unsigned choices)
{
	return next_random(&generator->seed) % choices;
}

/* Writes a declarator with up to two bounds into *declarator, and gives the paths through it. */
static struct paths add_declarator(struct generator *generator, struct paths paths,
				   const char *suffix, const char **declarator)
{
	*declarator = format("m%u", generator->names++);
	for (size_t i = 0; i < paths.count; i++)
		paths.prefix[i] = format("%s%s", paths.prefix[i], *declarator);
	while (pick(generator, 4) == 0 && paths.count * 3 <= ARRAY_SIZE(paths.prefix)) {
		unsigned length = 1 + pick(generator, 3);
		struct paths elements = { 0 };

		*declarator = format("%s[%u]", *declarator, length);
		for (size_t i = 0; i < paths.count * length; i++)
			elements.prefix[elements.count++] =
				format("%s[%zu]", paths.prefix[i / length], i % length);
		paths = elements;
	}
	for (size_t i = 0; i < paths.count; i++)
		paths.prefix[i] = format("%s%s", paths.prefix[i], suffix);
	return paths;
}

static void add_probes(struct generator *generator, const char *macro, const struct paths *paths,
		       const char *name)
{
	for (size_t i = 0; i < paths->count; i++)
		dwi_text_printf(&generator->probes, "%s(object%u, %s%s);\n", macro,
				generator->object, paths->prefix[i], name);
}

static void add_aggregate(struct generator *generator, const struct paths *paths, unsigned depth);

static void add_member(struct generator *generator, const struct paths *paths, unsigned depth)
{
	static const char *const scalars[] = { "char",		"unsigned short", "int",
					       "unsigned long", "double",	  "void *",
					       "long double",	"alias" };
	unsigned kind = pick(generator, depth < 3 ? 10 : 7), type = pick(generator, 4);
	const char *declarator = "";
	struct paths inner = *paths;

	if (kind < 3) {
		declarator = format("m%u", generator->names++);
		/* Not as wide as its type, which clang describes as a plain member. */
		dwi_text_printf(&generator->types, "%s %s : %u;\n", scalars[type], declarator,
				1 + pick(generator, (8U << type) - 1));
		add_probes(generator, "BITS", paths, declarator);
	} else if (kind < 7) {
		inner = add_declarator(generator, inner, "", &declarator);
		dwi_text_printf(&generator->types, "%s %s;\n",
				scalars[pick(generator, ARRAY_SIZE(scalars))], declarator);
		add_probes(generator, "LEAF", &inner, "");
	} else {
		if (kind < 9)
			inner = add_declarator(generator, inner, ".", &declarator);
		add_aggregate(generator, &inner, depth + 1);
		dwi_text_printf(&generator->types, " %s;\n", declarator);
	}
}

static void add_aggregate(struct generator *generator, const struct paths *paths, unsigned depth)
{
	bool is_union = pick(generator, 4) == 0;

	dwi_text_printf(&generator->types, "%s %s{\n", is_union ? "union" : "struct",
			pick(generator, 3) ? "" : "__attribute__((packed)) ");
	for (unsigned left = 1 + pick(generator, 6); left > 0; left--) {
		if (!is_union && pick(generator, 12) == 0)
			dwi_text_printf(&generator->types, "int : %u;\n", pick(generator, 9));
		if (!is_union && pick(generator, 12) == 0)
			dwi_text_printf(&generator->types, "long m%u[0];\n", generator->names++);
		add_member(generator, paths, depth);
	}
	dwi_text_append(&generator->types, "}");
}

enum {
	RANDOM_OBJECTS = 40
};

static void check_random_structs(const char *compiler, const char *options, uint64_t seed)
{
	const char *other_seed = getenv("DWTYPE_SEED"), *program = scratch_path("random"), *source;
	struct generator generator = { .seed = seed +
					       (other_seed ? strtoull(other_seed, NULL, 0) : 0) };

	require_tool(compiler);
	for (; generator.object < RANDOM_OBJECTS; generator.object++) {
		dwi_text_printf(&generator.probes, "OBJECT(object%u);\n", generator.object);
		add_aggregate(&generator, &(struct paths){ 1, { "" } }, 0);
		dwi_text_printf(&generator.types, " object%u;\n", generator.object);
	}
	source = format(
		"#include \"probe.h\"\ntypedef volatile short alias;\n%sint main(void)\n{\n%s}\n",
		dwi_text_string(&generator.types), dwi_text_string(&generator.probes));
	dwi_text_free(&generator.types);
	dwi_text_free(&generator.probes);
	write_file(scratch_path("random.c"), source, strlen(source));
	output_of("%s -w -g %s -I'%s' -o '%s' '%s.c'", compiler, options,
		  source_path("testdata/die"), program, program);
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
