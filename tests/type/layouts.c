/* The public type API, against what the compiler of this test makes of the same declarations. */
#include <criterion/criterion.h>
#include <string.h>

#include "../../testdata/type/layouts.h"
#include "support/accesses.h"
#include "support/support.h"

static const char *const builds[] = { "gcc-O2-shared", "gcc-O2-dwarf4-shared", "clang-O2-shared" };

static struct dwt_context *context;

static void set_up(void)
{
	context = create_context(NULL);
}

static void tear_down(void)
{
	dwt_context_destroy(context);
}

TestSuite(types, .init = set_up, .fini = tear_down);

/* The type that the fixture's function read_NAME reads from. */
static const struct dwt_type *type_in(const char *fixture, const char *build, const char *name)
{
	struct dwt_module *module =
		open_module(context, fixture_path("type/%s.%s", fixture, build));
	struct accesses found = accesses_of(module, format("read_%s", name));
	const struct dwt_type *type = found.count ? found.items[0].type : NULL;

	free(found.items);
	cr_assert_not_null(type, "%s in %s", name, build);
	return type;
}

static const struct dwt_type *type_of(const char *build, const char *name)
{
	return type_in("layouts", build, name);
}

static struct dwt_member member_at(const struct dwt_type *type, size_t index)
{
	struct dwt_member member = { .struct_size = sizeof(member) };

	cr_assert_eq(dwt_type_member(type, index, &member), DWT_OK);
	return member;
}

#define TYPE(reader, type, kind, members)                                                          \
	{                                                                                          \
		reader, #type, DWT_TYPE_##kind, sizeof(type), _Alignof(type), members              \
	}

Test(types, names_kinds_sizes_and_alignments)
{
	static const struct {
		const char *reader, *name;
		enum dwt_type_kind kind;
		size_t size, alignment, members;
	} types[] = {
		TYPE("plain", struct plain, STRUCT, 7),
		TYPE("packed", struct packed, STRUCT, 3),
		TYPE("aligned_whole", struct aligned_whole, STRUCT, 1),
		TYPE("aligned_member", struct aligned_member, STRUCT, 2),
		TYPE("nested", struct nested, STRUCT, 4),
		TYPE("flexible", struct flexible, STRUCT, 2),
		TYPE("bits", struct bits, STRUCT, 4),
		TYPE("arms", union arms, UNION, 3),
		TYPE("unnamed", unnamed, STRUCT, 2),
	};

	for (size_t i = 0; i < ARRAY_SIZE(builds) * ARRAY_SIZE(types); i++) {
		const char *build = builds[i / ARRAY_SIZE(types)];
		size_t row = i % ARRAY_SIZE(types);
		const struct dwt_type *type = type_of(build, types[row].reader);
		struct dwt_member past = { .struct_size = sizeof(past) };

		cr_expect_str_eq(format("%s: %s %d %lu %lu %zu", build, dwt_type_name(type),
					dwt_type_kind(type), dwt_type_size(type),
					dwt_type_alignment(type), dwt_type_member_count(type)),
				 format("%s: %s %d %zu %zu %zu", build, types[row].name,
					types[row].kind, types[row].size, types[row].alignment,
					types[row].members),
				 "%s in %s", types[row].name, build);
		cr_expect_eq(dwt_type_member(type, types[row].members, &past), DWT_NOT_FOUND);
		cr_expect_null(dwt_type_element(type));
	}
}

#define MEMBER(tag, index, name, kind, alignment, declaration)                                     \
	{                                                                                          \
#tag, index, #name, DWT_TYPE_##kind, offsetof(struct tag, name),                   \
			sizeof(((struct tag *)NULL)->name), alignment, declaration                 \
	}

Test(types, members)
{
	static const struct {
		const char *reader;
		size_t index;
		const char *name;
		enum dwt_type_kind kind;
		size_t offset, size, alignment;
		const char *declaration;
	} rows[] = {
		MEMBER(plain, 0, first, INTEGER, 1, "char first"),
		MEMBER(plain, 1, real, FLOAT, _Alignof(double), "double real"),
		MEMBER(plain, 2, text, POINTER, _Alignof(char *), "const char *text"),
		MEMBER(plain, 3, slots, ARRAY, _Alignof(size_t), "size_t slots[4]"),
		MEMBER(plain, 5, callback, POINTER, _Alignof(char *), "void (*callback)(int)"),
		MEMBER(plain, 6, mode, INTEGER, _Alignof(int), NULL),
		MEMBER(packed, 1, number, INTEGER, _Alignof(long), NULL),
		MEMBER(packed, 2, last, INTEGER, _Alignof(short), NULL),
		MEMBER(aligned_member, 1, lonely, INTEGER, 32, "int lonely"),
		MEMBER(nested, 1, packed, STRUCT, _Alignof(struct packed), "struct packed packed"),
		MEMBER(nested, 2, aligned, STRUCT, _Alignof(struct aligned_member), NULL),
		MEMBER(nested, 3, wide, FLOAT, _Alignof(long double), "long double wide"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(builds) * ARRAY_SIZE(rows); i++) {
		const char *build = builds[i / ARRAY_SIZE(rows)];
		size_t row = i % ARRAY_SIZE(rows);
		struct dwt_member member =
			member_at(type_of(build, rows[row].reader), rows[row].index);

		cr_expect(strcmp(member.name, rows[row].name) == 0 &&
				  dwt_type_kind(member.type) == rows[row].kind &&
				  member.offset == rows[row].offset &&
				  member.size == rows[row].size &&
				  member.alignment == rows[row].alignment && !member.bit_size &&
				  !member.flags,
			  "%s in %s: %s at %lu, size %lu, alignment %lu", rows[row].name, build,
			  member.name, member.offset, member.size, member.alignment);
		if (rows[row].declaration)
			cr_expect_str_eq(member.declaration, rows[row].declaration);
	}
}

Test(types, arrays_and_anonymous_members)
{
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		const struct dwt_type *grid = member_at(type_of(builds[i], "plain"), 4).type;
		struct dwt_member tail = member_at(type_of(builds[i], "flexible"), 1);
		struct dwt_member anonymous = member_at(type_of(builds[i], "unnamed"), 1);

		cr_expect_eq(dwt_type_size(grid), sizeof(short[2][3]));
		cr_expect_eq(dwt_type_size(dwt_type_element(grid)), sizeof(short[3]));
		cr_expect_eq(dwt_type_size(dwt_type_element(dwt_type_element(grid))),
			     sizeof(short));
		cr_expect_eq(dwt_type_member_count(grid), 0);
		cr_expect_eq(tail.offset, offsetof(struct flexible, tail));
		cr_expect_eq(dwt_type_size(tail.type), 0);
		cr_expect_eq(dwt_type_size(dwt_type_element(tail.type)), sizeof(long));
		cr_expect_null(anonymous.name);
		cr_expect_eq(anonymous.offset, offsetof(unnamed, count));
		cr_expect_eq(dwt_type_kind(anonymous.type), DWT_TYPE_UNION);
		cr_expect_str_eq(member_at(anonymous.type, 1).name, "count");
	}
}

Test(types, bit_fields)
{
	/* Static, so that their padding is zero. */
	static const struct bits ones[] = { { .low = 7 }, { .across = 127 }, { .high = -1 } };

	for (size_t i = 0; i < ARRAY_SIZE(builds) * ARRAY_SIZE(ones); i++) {
		size_t row = i % ARRAY_SIZE(ones);
		struct dwt_member member =
			member_at(type_of(builds[i / ARRAY_SIZE(ones)], "bits"), row + 1);
		uint64_t word;

		memcpy(&word, &ones[row], sizeof(word));
		cr_expect_eq(member.offset, (unsigned)__builtin_ctzll(word) / 8);
		cr_expect_eq(member.bit_offset, (unsigned)__builtin_ctzll(word) % 8);
		cr_expect_eq(member.bit_size, (unsigned)__builtin_popcountll(word));
		cr_expect_eq(member.offset + member.size, 8 - (unsigned)__builtin_clzll(word) / 8);
	}
}

static void check_class(const char *build)
{
	const struct dwt_type *bird = type_in("classes", build, "bird");
	const char *listing = "";

	for (size_t i = 0; i < dwt_type_member_count(bird); i++) {
		struct dwt_member member = member_at(bird, i);

		listing = format("%s[%s %lu %u]", listing,
				 member.name ? member.name : dwt_type_name(member.type),
				 member.offset, member.flags);
		if (strcmp(dwt_type_name(member.type), "zoo::Animal") == 0)
			cr_expect_eq(member_at(member.type, 0).flags, DWT_MEMBER_ARTIFICIAL);
	}
	cr_expect_str_eq(dwt_type_name(bird), "zoo::Bird");
	cr_expect_eq(dwt_type_size(bird), 40);
	cr_expect_eq(dwt_type_member_count(bird), 4, "%s", listing);
	cr_expect(strstr(listing, format("[zoo::Animal 0 %u]", DWT_MEMBER_BASE)), "%s", listing);
	cr_expect(strstr(listing, format("[zoo::Tagged 16 %u][first 24 0]", DWT_MEMBER_BASE)), "%s",
		  listing);
	cr_expect(
		strstr(listing, format("[zoo::Shared 0 %u]", DWT_MEMBER_BASE | DWT_MEMBER_VIRTUAL)),
		"%s", listing);
}

Test(types, bases_and_vtable_pointers)
{
	check_class("gcc-O2-shared");
	check_class("clang-O2-shared");
}

static const char *const shared_types[] = { "plain", "nested", "unnamed" };

Test(types, one_layout_in_two_units_is_one_type)
{
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++)
		for (size_t j = 0; j < ARRAY_SIZE(shared_types); j++)
			cr_expect_eq(type_of(builds[i], shared_types[j]),
				     type_of(builds[i], format("other_%s", shared_types[j])),
				     "%s in %s", shared_types[j], builds[i]);
}

Test(types, one_layout_in_two_modules_is_one_type)
{
	for (size_t i = 1; i < ARRAY_SIZE(builds); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(shared_types); j++)
			cr_expect_eq(type_of(builds[0], shared_types[j]),
				     type_of(builds[i], shared_types[j]), "%s in %s",
				     shared_types[j], builds[i]);
		cr_expect_eq(type_of(builds[0], "bits"), type_of(builds[i], "bits"));
	}
	cr_expect_eq(type_in("classes", "gcc-O2-shared", "bird"),
		     type_in("classes", "clang-O2-shared", "bird"));
}

Test(types, one_name_with_two_layouts_is_two_types)
{
	static const char *const names[] = { "resized", "renamed", "retyped", "deeply" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct dwt_type *one = type_of(builds[0], names[i]);
		const struct dwt_type *other = type_of(builds[0], format("other_%s", names[i]));

		cr_expect_str_eq(dwt_type_name(one), dwt_type_name(other));
		cr_expect_neq(one, other, "%s", names[i]);
		cr_expect(dwt_type_id(one) > 0 && dwt_type_id(one) != dwt_type_id(other));
	}
}

Test(types, one_layout_with_two_names_is_two_types)
{
	cr_expect_neq(type_of(builds[0], "renamed"), type_of(builds[0], "other_twin"));
}
