/* Advice on random structs compiles, with the offsets and the size that it states. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "profile/samples.h"
#include "profile/spot.h"

enum {
	STRUCTS = 150
};

/* Types that members name; DWARF does not tell the packing of `tidy`, nor how tight `by_two` is. */
static const char prelude[] =
	"#include <stddef.h>\n#include <stdio.h>\n#include <string.h>\n"
	"typedef unsigned short word;\n"
	"typedef long wide_long __attribute__((aligned(16)));\n"
	"typedef float vector __attribute__((vector_size(16)));\n"
	"enum colour { RED, GREEN };\n"
	"struct pair { long first; char second; };\n"
	"struct __attribute__((packed)) tight { char first; int second; };\n"
	"struct __attribute__((packed)) tidy { int first, second; };\n"
	"#pragma pack(push, 2)\nstruct by_two { short first; long second; };\n#pragma pack(pop)\n"
	"struct wrapper { struct by_two inner; };\n"
	"struct __attribute__((aligned(32))) roomy { int first; };\n"
	"union choice { int number; char text[5]; };\n"
	"#define CHECK(test) if (!(test)) printf(\"%s: %s\\n\", __func__, #test)\n"
	"static size_t first_bit(const void *object)\n{\n\tsize_t bit = 0;\n"
	"\twhile (!(((const unsigned char *)object)[bit / 8] >> bit % 8 & 1))\n\t\tbit++;\n"
	"\treturn bit;\n}\n";

struct generator {
	uint64_t seed;
	struct text text;
	unsigned names;
};

static unsigned pick(struct generator *generator, unsigned choices)
{
	return next_random(&generator->seed) % choices;
}

static void generate_members(struct generator *generator, unsigned count, unsigned depth);

static void generate_bit_field(struct generator *generator, bool may_be_unnamed)
{
	static const char *const types[] = { "unsigned char", "word", "unsigned", "unsigned long" };
	unsigned type = pick(generator, ARRAY_SIZE(types)), bits = pick(generator, 8U << type);

	if (may_be_unnamed && !pick(generator, 5))
		dwi_text_printf(&generator->text, "%s : %u; ", types[type], bits);
	else
		dwi_text_printf(&generator->text, "%s m%u : %u; ", types[type], generator->names++,
				bits + 1);
}

static void generate_nested(struct generator *generator, unsigned depth)
{
	dwi_text_append(&generator->text, pick(generator, 2) ? "struct { " : "union { ");
	generate_members(generator, 1 + pick(generator, 4), depth + 1);
	dwi_text_append(&generator->text, pick(generator, 6) ? "}" : "} __attribute__((packed))");
	if (pick(generator, 2))
		dwi_text_printf(&generator->text, " m%u%s", generator->names++,
				pick(generator, 3) ? "" : "[2]");
	dwi_text_append(&generator->text, "; ");
}

static void generate_plain(struct generator *generator)
{
	static const struct {
		const char *before, *after;
	} forms[] = {
		{ "char ", "" },	 { "word ", "" },	   { "int ", "" },
		{ "long ", "" },	 { "double ", "" },	   { "long double ", "" },
		{ "void *", "" },	 { "int (*", ")(void)" },  { "char ", "[3]" },
		{ "char ", "[70]" },	 { "long ", "[9]" },	   { "int ", "[2][3]" },
		{ "int ", "[0]" },	 { "wide_long ", "" },	   { "vector ", "" },
		{ "enum colour ", "" },	 { "struct pair ", "" },   { "struct tight ", "" },
		{ "struct tidy ", "" },	 { "struct by_two ", "" }, { "struct wrapper ", "[2]" },
		{ "struct roomy ", "" }, { "union choice ", "" },  { "struct { int x; } *", "" },
		{ "volatile int ", "" }, { "_Atomic long ", "" },
	};
	unsigned form = pick(generator, ARRAY_SIZE(forms)), name = generator->names++;

	if (!pick(generator, 30))
		dwi_text_printf(&generator->text, "enum { E%u } m%u", name, name);
	else
		dwi_text_printf(&generator->text, "%sm%u%s", forms[form].before, name,
				forms[form].after);
	if (!pick(generator, 15))
		dwi_text_printf(&generator->text, " __attribute__((aligned(%u)))",
				2U << pick(generator, 6));
	dwi_text_append(&generator->text, "; ");
}

static void generate_members(struct generator *generator, unsigned count, unsigned depth)
{
	for (unsigned i = 0; i < count; i++) {
		unsigned form = pick(generator, 10);

		if (form < 2)
			for (unsigned run = 1 + pick(generator, 3), n = 0; n < run; n++)
				generate_bit_field(generator, i || n);
		else if (form < 3 && depth < 2)
			generate_nested(generator, depth);
		else
			generate_plain(generator);
	}
}

static void generate_struct(struct generator *generator, unsigned number)
{
	static const char *const endings[] = { " __attribute__((packed))",
					       " __attribute__((aligned(128)))",
					       " __attribute__((packed, aligned(4)))",
					       "",
					       "",
					       "",
					       "",
					       "" };

	dwi_text_printf(&generator->text, "struct s%u { int head; ", number);
	generate_members(generator, 4 + pick(generator, 16), 0);
	dwi_text_printf(&generator->text, "%s}%s g%u;\n", pick(generator, 6) ? "" : "long tail[]; ",
			endings[pick(generator, ARRAY_SIZE(endings))], number);
}

/* A few members are hot, and in some structs two threads contend for them. */
static void feed_at_random(struct generator *generator, unsigned number)
{
	struct hit hit = hit_at(format("g%u", number), 0, 1);
	const struct dwt_type *type = hit.access.type;
	struct hit hits[5];
	unsigned threads = pick(generator, 3) ? 1 : 2;

	for (size_t i = 0; i < ARRAY_SIZE(hits); i++) {
		struct dwt_member member =
			dwi_member_at(type, pick(generator, dwt_type_member_count(type)));

		hit.access.member = member.name;
		hit.access.offset = member.offset;
		hit.access.bit_offset = member.bit_offset;
		hit.access.bit_size = member.bit_size;
		hit.access.function = pick(generator, 2) ? "one" : "other";
		hits[i] = on_heap(0x10000, by(1 + (int32_t)pick(generator, threads), WRITE, hit));
	}
	for (size_t i = 0; i < 40 * ARRAY_SIZE(hits); i++)
		feed(hits[i % ARRAY_SIZE(hits)], 1);
}

/* Checks a member that is to start at bit, and all that is nested in it. */
static void write_checks(struct text *text, const char *prefix, const struct dwt_member *member,
			 uint64_t bit)
{
	const struct dwt_type *element = dwi_innermost_element(member->type);
	const char *path = member->name ? format("%s%s", prefix, member->name) : NULL;

	if (path && member->bit_size)
		dwi_text_printf(
			text,
			"\tmemset(&v, 0, sizeof(v)); v.%s = 1; CHECK(first_bit(&v) == %" PRIu64
			");\n",
			path, bit);
	else if (path)
		dwi_text_printf(text, "\tCHECK(offsetof(__typeof__(v), %s) == %" PRIu64 ");\n",
				path, bit / 8);
	if (path && !member->bit_size && member->size)
		dwi_text_printf(text, "\tCHECK(sizeof(v.%s) == %" PRIu64 ");\n", path,
				member->size);
	if (path)
		prefix = format("%s%s.", path, element == member->type ? "" : "[0]");
	for (size_t i = 0; i < dwt_type_member_count(element); i++) {
		struct dwt_member inner = dwi_member_at(element, i);

		write_checks(text, prefix, &inner, bit + 8 * inner.offset + inner.bit_offset);
	}
}

static void write_advice(struct text *text, unsigned number, const struct dwt_advice *advice)
{
	const struct dwt_type *type = split(NULL, DWT_BY_TYPE, 1)[0]->type;

	if (advice->member_count != dwt_type_member_count(type))
		cr_assert_fail("members are lost in %s", advice->declaration);
	dwi_text_printf(text,
			"%s__attribute__((constructor)) static void check%u(void)\n{\n"
			"\tstatic struct s%u v;\n\tCHECK(sizeof(v) == %" PRIu64 ");\n",
			advice->declaration, number, number, advice->size);
	for (size_t i = 0; i < advice->member_count; i++) {
		const struct dwt_advised_member *advised = advice->members[i];
		struct dwt_member member = dwi_member_at(type, advised->index);

		write_checks(text, "", &member, 8 * advised->offset + advised->bit_offset);
	}
	dwi_text_append(text, "}\n");
}

static const char *compile(const char *compiler, const char *name, struct text *text)
{
	const char *source = scratch_path(format("%s.c", name)), *program = scratch_path(name);

	dwi_text_append(text, "int main(void) { return 0; }\n");
	write_file(source, text->chars.items, text->chars.count);
	dwi_text_free(text);
	output_of("%s -w -o '%s' '%s'", compiler, program, source);
	return program;
}

/* The struct that the first failure names, before and after. */
static const char *sources_of(const char *failures)
{
	long number = strtol(failures + strlen("check"), NULL, 10);

	return output_of("grep '^struct s%ld ' '%s'; sed -n '/^struct s%ld /,/^}/p' '%s'", number,
			 scratch_path("before.c"), number, scratch_path("after.c"));
}

/* DWTYPE_SEED tries other structs. */
static void check_with(const char *compiler, uint64_t seed)
{
	const char *other_seed = getenv("DWTYPE_SEED");
	struct generator generator = { .seed = seed +
					       (other_seed ? strtoull(other_seed, NULL, 0) : 0) };
	struct text checks = { 0 };
	unsigned advised = 0;
	const char *failures;

	require_tool(compiler);
	dwi_text_append(&generator.text, prelude);
	for (unsigned i = 0; i < STRUCTS; i++)
		generate_struct(&generator, i);
	open_program(compile(format("%s -g", compiler), "before", &generator.text));

	dwi_text_append(&checks, prelude);
	for (unsigned i = 0; i < STRUCTS; i++) {
		const struct dwt_advice *advice;

		restart(NULL);
		feed_at_random(&generator, i);
		advice = advise_on_only_type();
		if (advice->verdict == DWT_VERDICT_CHANGE) {
			write_advice(&checks, i, advice);
			advised++;
		}
	}
	close_program();
	failures = output_of("'%s'", compile(compiler, "after", &checks));
	cr_assert_str_empty(failures, "%.200s\n%s", failures, sources_of(failures));
	cr_assert_gt(advised, STRUCTS / 2);
}

Test(advice_property, holds_with_gcc)
{
	check_with("gcc", 1);
}

Test(advice_property, holds_with_clang)
{
	check_with("clang", 1000000);
}
