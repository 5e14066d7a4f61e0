/* Type chains, members and names. Sizes and offsets are those of the LP64 and Itanium ABIs. */
#include "die/fixture.h"

TestSuite(types, .fini = close_fixture);

static uint64_t size_of(const char *variable)
{
	Dwarf_Die type = type_of(variable);
	uint64_t size = 0;

	CHECK_OK(dwt_die_get_type_size(&type, &size));
	return size;
}

static bool is_signed(const char *variable)
{
	Dwarf_Die type = type_of(variable);

	return dwt_die_is_signed_type(&type);
}

Test(types, steps_along_a_chain)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die variable = die_named(DW_TAG_variable, "a_pointer"), type;

		CHECK_OK(dwt_die_get_type(&variable, &type));
		CHECK_TEXT(spelled(&type), "const volatile node_pointer");
		CHECK_OK(dwt_die_get_pointer_type(&type, &type));
		CHECK_TEXT(spelled(&type), "node_t *");
		CHECK_OK(dwt_die_get_unqualified_type(&variable, &type));
		CHECK_TEXT(spelled(&type), "node_pointer");
		CHECK_OK(dwt_die_get_real_type(&variable, &type));
		CHECK_TEXT(spelled(&type), "node_t *");
		CHECK_OK(dwt_die_get_real_type(&type, &type));
		CHECK_TEXT(spelled(&type), "struct node");
		CHECK_OK(dwt_die_peel_type(&type, &type));
		CHECK_TEXT(spelled(&type), "struct node");
		CHECK_EQ(dwt_die_get_real_type(&type, &type), DWT_NOT_FOUND);
		CHECK_EQ(dwt_die_get_pointer_type(&type, &type), DWT_NOT_FOUND);

		variable = die_named(DW_TAG_variable, "an_atomic");
		CHECK_OK(dwt_die_get_unqualified_type(&variable, &type));
		CHECK_TEXT(spelled(&type), "node_pointer");
		type = type_of("untyped");
		CHECK_EQ(dwt_die_get_type(&type, &type), DWT_NOT_FOUND);
	}
}

Test(types, sizes_bounds_and_signs)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die type = type_of("spelled_4");
		uint64_t bounds[2] = { 0 }, size;
		size_t count;

		CHECK_EQ(size_of("links"), symbol_named("links").st_size);
		CHECK_EQ(size_of("spelled_5"), symbol_named("spelled_5").st_size);
		CHECK_EQ(size_of("a_sign"), symbol_named("a_sign").st_size);
		CHECK_EQ(dwt_die_get_array_bounds(&type, bounds, 2, &count), DWT_NOT_FOUND);
		CHECK_OK(dwt_die_get_type(&type, &type));
		CHECK_OK(dwt_die_get_array_bounds(&type, bounds, 1, &count));
		CHECK(count == 2 && bounds[0] == 2 && bounds[1] == 0);
		CHECK_OK(dwt_die_get_array_bounds(&type, bounds, 2, &count));
		CHECK_EQ(bounds[1], 5);
		type = type_of("spelled_1");
		CHECK_OK(dwt_die_get_type(&type, &type));
		CHECK_EQ(dwt_die_get_type_size(&type, &size), DWT_NOT_FOUND);
		CHECK(is_signed("sink") && is_signed("a_sign"));
		CHECK(!is_signed("an_unsigned") && !is_signed("a_double") && !is_signed("untyped"));
	}
	FOR_EACH_BUILD("classes")
	{
		static const char *const variables[] = { "a_reference", "a_null", "spelled_3",
							 "spelled_4", "spelled_5" };

		for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
			CHECK_EQ(size_of(variables[i]), symbol_named(variables[i]).st_size);
	}
}

static void check_spellings(const char *source, unsigned count)
{
	for (unsigned i = 1; i <= count; i++) {
		const char *name = format("spelled_%u", i);
		Dwarf_Die type = type_of(name);
		char *text;

		CHECK_OK(dwt_die_spell_type(&type, name, &text));
		CHECK_EQ(line_of(source, format("USED %s", take(text))), line_of(source, name));
	}
}

Test(types, declarations_are_spelled_as_in_the_source)
{
	char *text;

	FOR_EACH_BUILD("plain")
	check_spellings("plain.c", built_with("dwarf2") ? 8 : 9); /* which has no restrict */
	FOR_EACH_BUILD("classes")
	if (!built_with("dwarf2")) /* which has no rvalue references */
		check_spellings("classes.cpp", 6);
	CHECK_OK(dwt_die_spell_type(NULL, "nothing", &text));
	CHECK_TEXT(take(text), "void nothing");
}

Test(types, plain_names)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die variable = die_named(DW_TAG_variable, "a_pointer"),
			  nameless = type_of("untyped");
		Dwarf_Die procedure = function_named("use");
		char *text;

		CHECK_TEXT(dwt_die_name(&variable), "a_pointer");
		CHECK_TEXT(dwt_die_name(&nameless), "<unknown>");
		CHECK(!dwt_die_compare_name(&variable, "a_point") &&
		      !dwt_die_compare_name(&nameless, "<unknown>"));
		CHECK(dwt_die_match_name(&variable, "?_p*r") &&
		      !dwt_die_match_name(&nameless, "*"));
		CHECK(!dwt_die_get_linkage_name(&variable));
		CHECK_EQ(dwt_die_get_qualified_name(&nameless, &text), DWT_NOT_FOUND);
		CHECK_TEXT(qualified(die_named(DW_TAG_variable, "inner_calls")), "inner_calls");
		CHECK_OK(dwt_die_get_typename(&variable, &text));
		CHECK_TEXT(take(text), "node_pointer");
		CHECK_OK(dwt_die_get_varname(&variable, &text));
		CHECK_TEXT(take(text), "node_pointer\ta_pointer");
		CHECK_EQ(dwt_die_get_typename(&procedure, &text), DWT_NOT_FOUND);
		CHECK_OK(dwt_die_get_varname(&procedure, &text));
		CHECK_TEXT(take(text), "(unknown_type)\tuse");
	}
}

Test(types, qualified_names)
{
	FOR_EACH_BUILD("classes")
	{
		Dwarf_Die method = function_named("method");

		CHECK_TEXT(qualified(method), "shapes::Derived::method");
		CHECK_TEXT(dwt_die_get_linkage_name(&method), "_ZNK6shapes7Derived6methodEi");
		CHECK(dwt_die_match_name(&method, "_ZNK*") &&
		      !dwt_die_match_name(&method, "_ZN6*"));
		CHECK_TEXT(qualified(die_named(DW_TAG_variable, "in_namespace")),
			   "shapes::in_namespace");
		CHECK_TEXT(qualified(die_named(DW_TAG_variable, "prototype")),
			   "shapes::Base::prototype");
		CHECK_TEXT(qualified(die_named(DW_TAG_variable, "calls")),
			   "shapes::Derived::method::calls");
		CHECK_TEXT(qualified(die_named(DW_TAG_enumerator, "red")), "shapes::Colour::red");
		CHECK_TEXT(qualified(function_named("twice")), "with_local_class::Local::twice");
		CHECK_TEXT(qualified(type_of("a_box")), "shapes::Box<shapes::Other>");
		CHECK_TEXT(qualified(type_of("a_private")), "(anonymous namespace)::Private");
	}
}

static const char *dereferenced(const char *variable, uint64_t offset)
{
	Dwarf_Die type = type_of(variable);
	enum dwt_status status = dwt_die_deref_ptr_type(&type, offset, &type);

	return status == DWT_OK ? spelled(&type) : dwt_status_string(status);
}

Test(types, pointers_references_and_arrays_are_dereferenced)
{
	const char *none = dwt_status_string(DWT_NOT_FOUND);

	FOR_EACH_BUILD("plain")
	{
		CHECK_TEXT(dereferenced("a_pointer", 0), "char");
		CHECK_TEXT(dereferenced("a_pointer", 1), none);
		CHECK_TEXT(dereferenced("an_atomic", 24), "struct link *");
		CHECK_TEXT(dereferenced("a_pointer", UINT64_C(1) << 32), none);
		CHECK_TEXT(dereferenced("links", 47), "struct link *");
		CHECK_TEXT(dereferenced("links", 48), none);
		CHECK_TEXT(dereferenced("untyped", 0), none);
		CHECK_TEXT(dereferenced("spelled_1", 0), none);
		CHECK_TEXT(dereferenced("a_node", 0), none);
	}
	FOR_EACH_BUILD("classes")
	CHECK_TEXT(dereferenced("a_reference", 8), "char");
}

static const char *path_at(const char *variable, uint64_t offset)
{
	Dwarf_Die type = type_of(variable);
	uint64_t remainder;
	char *path;

	CHECK_OK(dwt_die_get_member_path(&type, offset, &path, &type, &remainder));
	return format("%s+%u", take(path), (unsigned)remainder);
}

Test(types, paths_in_scalars_arrays_and_far_tails)
{
	FOR_EACH_BUILD("plain")
	{
		CHECK_TEXT(path_at("a_double", 3), "+3");
		CHECK_TEXT(path_at("links", 41), "[2].previous+1");
		CHECK_TEXT(path_at("a_flexible", 6 + 2 * UINT64_C(5000000000)),
			   "tail[5000000000]+0");
	}
}

static enum dwt_status describe_member(void *data, const struct dwt_die_member *member)
{
	const char **list = data;

	*list = format("%s %s%s%s@%d", *list, member->is_base ? "base" : "",
		       member->is_artificial ? "artificial"
		       : member->name	     ? member->name
					     : "",
		       member->is_variant ? "?" : "",
		       member->is_virtual ? (int)member->vtable_offset : (int)member->offset);
	return DWT_OK;
}

static const char *members_of(Dwarf_Die type)
{
	const char *list = "";

	CHECK_OK(dwt_die_walk_members(&type, describe_member, &list));
	return list;
}

Test(types, bases_and_static_members)
{
	FOR_EACH_BUILD("classes")
	{
		Dwarf_Die shared = type_of("a_shared"), derived = type_of("a_derived"), die;
		struct dwt_die_member member = { .struct_size = sizeof(member) };
		uint64_t offset;

		CHECK_TEXT(members_of(type_of("prototype")), " id@0 small@8");
		CHECK_TEXT(members_of(shared), " base@-24 artificial@0 own@8");
		CHECK_EQ(dwt_die_find_member(&shared, "weight", &member), DWT_UNSUPPORTED);
		CHECK_EQ(dwt_die_find_member(&derived, "prototype", &member), DWT_NOT_FOUND);
		CHECK_EQ(dwt_die_get_member_type(&shared, 16, &die), DWT_NOT_FOUND);
		CHECK(dwarf_child(&shared, &die) == 0);
		CHECK_EQ(dwt_die_get_data_member_location(&die, &offset), DWT_UNSUPPORTED);
		die = die_named(0, "prototype");
		CHECK_EQ(dwt_die_get_data_member_location(&die, &offset), DWT_NOT_FOUND);
		member.struct_size = 0;
		CHECK_EQ(dwt_die_find_member(&derived, "id", &member), DWT_INVALID_ARGUMENT);
	}
}

Test(types, member_locations)
{
	static const struct {
		const char *member;
		uint64_t offset;
	} cases[] = { { "key", 8 }, { "narrow", 0 }, { "v", 1 }, { "wide", 4 } };

	FOR_EACH_BUILD("plain")
	{
		for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
			Dwarf_Die member = die_named(DW_TAG_member, cases[i].member);
			uint64_t offset;

			CHECK_OK(dwt_die_get_data_member_location(&member, &offset));
			CHECK_EQ(offset, cases[i].offset);
		}
	}
}

Test(types, a_member_whose_type_is_only_declared_reaches_the_next)
{
	static const char source[] = "struct Far { virtual void key(); long x; };\n"
				     "struct Near { int before; Far far; int after; } *near;\n";

	require_tool("g++");
	write_file(scratch_path("near.cpp"), source, strlen(source));
	output_of("cd '%s' && g++ -g -shared -nostdlib -o near near.cpp", scratch_path(""));
	open_fixture(scratch_path("near"));
	CHECK_TEXT(dereferenced("near", 16), "Far");
	CHECK_TEXT(dereferenced("near", 24), "int");
	CHECK_TEXT(dereferenced("near", 4), dwt_status_string(DWT_NOT_FOUND));
}

Test(types, a_type_is_reopened_in_the_file_that_it_came_from)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die variable = die_named(DW_TAG_variable, "a_node"), type = type_of("a_node"),
			  again;
		Dwarf *file = dwarf_cu_getdwarf(variable.cu);
		uint64_t offset = dwarf_dieoffset(&type);
		bool is_alt = !dwt_die_same_file(&variable, &type);

		CHECK_EQ(is_alt, built_with("dwz"));
		CHECK_OK(dwt_die_get_type_die(file, offset, DW_TAG_typedef, is_alt, &again));
		CHECK(again.addr == type.addr);
		CHECK_EQ(dwt_die_get_type_die(file, offset, DW_TAG_union_type, is_alt, &again),
			 DWT_NOT_FOUND);
		if (!is_alt)
			CHECK_EQ(dwt_die_get_type_die(file, offset, DW_TAG_typedef, true, &again),
				 DWT_NOT_FOUND);
	}
}

Test(types, rust)
{
	Dwarf_Die type;

	open_fixture(fixture_path("die/enums.rustc-O0"));
	CHECK_TEXT(qualified(type_of("ORIGIN")), "fixture::shapes::Point");
	CHECK_TEXT(path_at("ORIGIN", 9), "y+1");
	type = type_of("POINTER");
	CHECK_TEXT(spelled(&type), "&fixture::shapes::Point");
	CHECK_TEXT(dereferenced("POINTER", 8), "u64");
	type = type_of("SHAPES");
	CHECK_TEXT(spelled(&type), "fixture::shapes::Shape[2]");
	CHECK_OK(dwt_die_get_type(&type, &type));
	CHECK_TEXT(members_of(type), " artificial@0 Dot?@0 Line?@0");
	CHECK_TEXT(path_at("SHAPES", 24), "[1].Line.__0+0");
}
