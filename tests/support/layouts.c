#include "support/layouts.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "support/support.h"

struct leaves read_leaves(const char *program)
{
	char *output = format("%s", output_of("'%s'", program)), *word;
	VEC(struct leaf) leaves = { 0 };

	while ((word = strsep(&output, " ")) && output) {
		struct leaf leaf = { .variable = word, .path = strsep(&output, " ") };

		leaf.first_bit = strtoull(strsep(&output, " "), NULL, 10);
		leaf.bit_count = strtoull(strsep(&output, "\n"), NULL, 10);
		if (!VEC_PUSH(&leaves, leaf))
			abort();
	}
	return (struct leaves){ leaves.items, leaves.count };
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

static void write_scratch(const char *name, struct text *text)
{
	write_file(scratch_path(name), dwi_text_string(text), strlen(dwi_text_string(text)));
	dwi_text_free(text);
}

const char *compile_random_structs(const char *compiler, const char *options, uint64_t seed,
				   unsigned count)
{
	const char *other_seed = getenv("DWTYPE_SEED"), *program = scratch_path("random");
	struct generator generator = { .seed = seed +
					       (other_seed ? strtoull(other_seed, NULL, 0) : 0) };

	require_tool(compiler);
	for (; generator.object < count; generator.object++) {
		dwi_text_printf(&generator.probes, "OBJECT(object%u);\n", generator.object);
		add_aggregate(&generator, &(struct paths){ 1, { "" } }, 0);
		dwi_text_printf(&generator.types, " object%u;\n", generator.object);
	}
	write_scratch("objects.h", &generator.types);
	write_scratch("probes.h", &generator.probes);
	output_of("%s -w -g %s -I'%s' -o '%s' '%s'", compiler, options, scratch_path(""), program,
		  source_path("testdata/type/random.c"));
	return program;
}
