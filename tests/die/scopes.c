/* Units, functions, inlined instances and lines. */
#include "die/fixture.h"

TestSuite(scopes, .fini = close_fixture);

static enum dwt_status list_name(void *data, Dwarf_Die *die)
{
	const char **list = data;

	*list = format("%s %s", *list, file_name(dwt_die_name(die)));
	return DWT_OK;
}

static const char *functions_at(uint64_t pc)
{
	Dwarf_Die unit = unit_at(pc);
	const char *list = "";

	CHECK_OK(dwt_cu_walk_functions_at(&unit, pc, list_name, &list));
	return list;
}

static enum dwt_status stop(void *data, Dwarf_Die *die)
{
	*(Dwarf_Die *)data = *die;
	return DWT_STOP;
}

Test(scopes, inline_stack)
{
	FOR_EACH_BUILD("plain")
	{
		uint64_t pc = address_of("in_inner");
		Dwarf_Die unit = unit_at(pc), function, instance;
		const char *file;
		uint32_t line;

		CHECK_TEXT(functions_at(pc), " outer middle inner");
		CHECK_EQ(dwt_cu_walk_functions_at(&unit, pc, stop, &function), DWT_STOP);
		CHECK_EQ(dwt_cu_walk_functions_at(&unit, 1, stop, &function), DWT_NOT_FOUND);
		CHECK_OK(dwt_die_find_top_inlinefunc(&function, pc, &instance));
		CHECK_TEXT(dwt_die_name(&instance), "middle");
		CHECK_OK(dwt_die_find_inlinefunc(&function, pc, &instance));
		CHECK_TEXT(dwt_die_name(&instance), "inner");
		CHECK_OK(dwt_die_get_call_lineno(&instance, &line));
		CHECK_EQ(line, line_of("plain.c", "calls inner"));
		CHECK_OK(dwt_die_get_call_file(&instance, &file));
		CHECK_TEXT(file_name(file), "plain.c");
		CHECK_OK(dwt_die_get_decl_file(&instance, &file));
		CHECK_TEXT(file_name(file), "plain.c");
		CHECK_EQ(dwt_die_get_call_file(&function, &file), DWT_NOT_FOUND);
		CHECK_EQ(dwt_die_get_call_lineno(&function, &line), DWT_NOT_FOUND);
		CHECK_EQ(dwt_die_find_inlinefunc(&function, address_of("in_outer"), &instance),
			 DWT_NOT_FOUND);
	}
}

Test(scopes, scopes_come_outermost_first)
{
	FOR_EACH_BUILD("plain")
	{
		uint64_t pc = address_of("in_block");
		Dwarf_Die unit = unit_at(pc), *scopes;
		size_t count;

		CHECK_OK(dwt_die_get_scopes(&unit, pc, &scopes, &count));
		CHECK_EQ(count, 2);
		CHECK_TEXT(dwt_die_name(&scopes[0]), "shadow");
		CHECK_EQ(dwarf_tag(&scopes[1]), DW_TAG_lexical_block);
		free(scopes);
		CHECK_EQ(dwt_die_get_scopes(&unit, 1, &scopes, &count), DWT_NOT_FOUND);
	}
}

Test(scopes, functions_in_namespaces_and_local_classes)
{
	FOR_EACH_BUILD("classes")
	{
		Dwarf_Die unit = unit_at(address_of("in_method")), type;

		CHECK_TEXT(functions_at(address_of("in_method")), " method");
		CHECK_TEXT(functions_at(address_of("in_local_class")), " twice");
		CHECK_OK(dwt_die_find_func_rettype(
			&unit, "_ZN6shapes14take_referenceERNS_7DerivedE", &type));
		CHECK(dwt_die_match_name(&type, "long*"));
	}
}

static enum dwt_status add_length(void *data, uint64_t low, uint64_t high)
{
	*(uint64_t *)data += high - low;
	return DWT_OK;
}

Test(scopes, a_function_with_a_cold_part)
{
	FOR_EACH_BUILD("plain")
	{
		GElf_Sym hot = symbol_named("branch_rarely"), cold = hot;
		Dwarf_Die unit = unit_at(hot.st_value), function, ending;
		uint64_t entry, length = 0, expected = hot.st_size;

		if (built_with("gcc-O2")) {
			cold = symbol_named("branch_rarely.cold");
			expected += cold.st_size;
		}
		CHECK_OK(dwt_die_find_realfunc(&unit, address_of("in_cold_part"), &function));
		CHECK_TEXT(dwt_die_name(&function), "branch_rarely");
		CHECK_OK(dwt_die_entrypc(&function, &entry));
		CHECK_EQ(entry, hot.st_value);
		CHECK_OK(dwt_die_walk_ranges(&function, add_length, &length));
		CHECK_EQ(length, expected);
		CHECK_OK(dwt_die_find_tailfunc(&unit, cold.st_value + cold.st_size, &ending));
		CHECK(ending.addr == function.addr);
		CHECK_EQ(dwt_die_find_tailfunc(&unit, hot.st_value + 1, &ending), DWT_NOT_FOUND);
	}
}

Test(scopes, definitions_instances_and_return_types)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die outer = function_named("outer"), inner = function_named("inner"),
			  instance;
		Dwarf_Die unit = unit_at(address_of("outer")), type = type_of("a_node");
		const char *list = "";
		bool is_optimized;
		uint64_t entry;

		CHECK(dwt_die_is_func_def(&outer) && dwt_die_is_func_instance(&outer));
		CHECK(dwt_die_is_func_def(&inner) && !dwt_die_is_func_instance(&inner));
		CHECK(!dwt_die_is_func_def(&type) && !dwt_die_is_func_instance(&type));
		CHECK_EQ(dwt_die_entrypc(&inner, &entry), DWT_NOT_FOUND);
		CHECK_EQ(dwt_die_walk_instances(fixture.dwarf, &inner, stop, &instance), DWT_STOP);
		CHECK(!dwt_die_is_func_def(&instance) && dwt_die_is_func_instance(&instance));
		CHECK_OK(dwt_die_walk_instances(fixture.dwarf, &inner, list_name, &list));
		CHECK_OK(dwt_die_walk_instances(NULL, &outer, list_name, &list));
		CHECK_TEXT(list, " inner outer");
		CHECK_EQ(dwt_die_walk_instances(NULL, &type, stop, &instance), DWT_NOT_FOUND);

		CHECK_OK(dwt_die_find_func_rettype(&unit, "outer", &type));
		CHECK_TEXT(spelled(&type), "node_t *");
		CHECK_EQ(dwt_die_find_func_rettype(&unit, "shadow", &type), DWT_NOT_FOUND);
		CHECK_EQ(dwt_die_find_func_rettype(&unit, "absent", &type), DWT_NOT_FOUND);
		CHECK_OK(dwt_die_is_optimized_target(&unit, &is_optimized));
		CHECK_EQ(is_optimized, built_with("O2"));
		outer = function_named("complain");
		CHECK_OK(dwt_die_is_optimized_target(&outer, &is_optimized));
		CHECK(!is_optimized);
	}
}

Test(scopes, inlining_across_units)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die function, instance;
		const char *file;

		if (!built_with("lto"))
			continue;
		function = function_named("from_elsewhere");
		CHECK_EQ(dwt_die_walk_instances(fixture.dwarf, &function, stop, &instance),
			 DWT_STOP);
		CHECK(instance.cu != function.cu);
		CHECK_OK(dwt_die_get_call_file(&instance, &file));
		CHECK_TEXT(file_name(file), "plain.c");
		CHECK_OK(dwt_die_get_decl_file(&instance, &file));
		CHECK_TEXT(file_name(file), "elsewhere.c");
	}
}

static enum dwt_status count_global(void *data, Dwarf_Die *variable, Dwarf_Die *type,
				    const struct dwt_location_piece *piece)
{
	(void)variable, (void)type, (void)piece;
	++*(size_t *)data;
	return DWT_OK;
}

Test(scopes, discarded_code_and_data_cover_nothing)
{
	static const char *const variants[] = { "gcc-O2-gc", "clang-O2-gc-lld" };

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		struct dwt_source_line line = { .struct_size = sizeof(line) };
		Dwarf_Die function, unit;
		size_t globals = 0;

		open_fixture(fixture_path("die/discarded.%s", variants[i]));
		CHECK(address_of("main") < 0x8000);
		CHECK_TEXT(functions_at(address_of("main")), " main");
		CHECK_EQ(dwt_cu_find_by_pc(fixture.dwarf, 16, &unit), DWT_NOT_FOUND);
		function = function_named("unused_function");
		CHECK(!dwt_die_is_func_instance(&function));
		CHECK(dwarf_diecu(&function, &unit, NULL, NULL));
		CHECK_OK(dwt_die_collect_global_vars(&unit, count_global, &globals));
		CHECK_EQ(globals, 0);
		CHECK_EQ(dwt_cu_find_lineinfo(&unit, 16, &line), DWT_NOT_FOUND);
		CHECK_OK(dwt_cu_find_lineinfo(&unit, address_of("kept_function"), &line));
		CHECK_EQ(line.line, strtoul(output_of("llvm-addr2line -e %s %#lx | sed 's/.*://'",
						      fixture.path, address_of("kept_function")),
					    NULL, 10));
	}
}

Test(scopes, split_units_stand_in_for_skeletons)
{
	const char *list = "";
	Dwarf_Die unit;

	open_fixture(fixture_path("die/plain.gcc-O2-dwarf5-split"));
	CHECK_OK(dwt_cu_walk(fixture.dwarf, list_name, &list));
	CHECK_TEXT(list, " plain.c elsewhere.c");

	/* No skeleton points at the type units of a split file. */
	open_fixture(fixture_path("die/classes.clang-O2-split-types"));
	unit = die_named(DW_TAG_member, "tucked");
	CHECK_EQ(dwarf_tag(dwarf_diecu(&unit, &unit, NULL, NULL)), DW_TAG_type_unit);

	output_of("cd '%s' && echo 'int main(){}' >lone.c && gcc -g -gsplit-dwarf -o lone lone.c "
		  "&& rm *.dwo",
		  scratch_path(""));
	open_fixture(scratch_path("lone"));
	CHECK_EQ(dwt_cu_find_by_pc(fixture.dwarf, address_of("main"), &unit), DWT_IO_ERROR);
	CHECK_EQ(dwt_cu_walk(fixture.dwarf, stop, &unit), DWT_STOP);
	CHECK_EQ(dwt_cu_get_split(&unit, &unit), DWT_IO_ERROR);
}

static enum dwt_die_search steer(void *data, Dwarf_Die *die)
{
	const enum dwt_die_search *otherwise = data;

	return dwt_die_compare_name(die, "twin") ? DWT_SEARCH_FOUND : *otherwise;
}

Test(scopes, a_search_goes_where_it_is_steered)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die unit = unit_at(address_of("shadow")),
			  function = function_named("take_pointer"), found;
		const char *list = "";

		CHECK_OK(dwt_die_find_child(&unit, steer, &(enum dwt_die_search){ DWT_SEARCH_BOTH },
					    &found));
		CHECK_TEXT(dwt_die_name(&found), "twin");
		CHECK_EQ(dwt_die_find_child(&unit, steer,
					    &(enum dwt_die_search){ DWT_SEARCH_SIBLINGS }, &found),
			 DWT_NOT_FOUND);
		CHECK_EQ(dwt_die_find_child(&unit, steer,
					    &(enum dwt_die_search){ DWT_SEARCH_CHILDREN }, &found),
			 DWT_NOT_FOUND);
		CHECK_OK(dwt_die_walk_children(&function, list_name, &list));
		CHECK_TEXT(list, " node number anything flexible");
	}
}

Test(scopes, files_and_lines)
{
	FOR_EACH_BUILD("plain")
	{
		struct dwt_source_line line = { .struct_size = sizeof(line) };
		uint64_t pc = address_of("in_inner");
		Dwarf_Die unit = unit_at(pc);
		const char *directory = dwt_cu_get_comp_dir(&unit), *path;

		CHECK_OK(dwt_cu_find_lineinfo(&unit, pc, &line));
		CHECK_EQ(line.line, line_of("plain.c", "marks in_inner"));
		CHECK_TEXT(file_name(line.file), "plain.c");
		CHECK_EQ(dwt_cu_find_lineinfo(&unit, 1, &line), DWT_NOT_FOUND);
		CHECK_EQ(dwt_cu_find_lineinfo(&unit, UINT64_MAX, &line), DWT_NOT_FOUND);
		CHECK(directory && directory[0] == '/');
		CHECK_OK(dwt_cu_find_realpath(&unit, "die/probe.h", &path));
		CHECK_TEXT(file_name(path), "probe.h");
		CHECK_OK(dwt_cu_find_realpath(&unit, format("/mounted/%s", path), &path));
		CHECK_EQ(dwt_cu_find_realpath(&unit, "robe.h", &path), DWT_NOT_FOUND);
		CHECK_EQ(dwt_cu_find_realpath(&unit, "", &path), DWT_NOT_FOUND);
	}
}

static enum dwt_status stop_at_line(void *data, const struct dwt_source_line *line)
{
	return line->line == *(uint32_t *)data && strcmp(file_name(line->file), "plain.c") == 0
		       ? DWT_STOP
		       : DWT_OK;
}

static bool has_line(Dwarf_Die *root, const char *text)
{
	enum dwt_status status =
		dwt_die_walk_lines(root, stop_at_line, &(uint32_t){ line_of("plain.c", text) });

	CHECK(status == DWT_OK || status == DWT_STOP);
	return status == DWT_STOP;
}

Test(scopes, lines_of_a_unit_and_of_a_function)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die unit = unit_at(address_of("outer")), outer = function_named("outer");

		CHECK(has_line(&unit, "marks in_inner") && has_line(&unit, "calls inner") &&
		      has_line(&unit, "declares outer"));
		CHECK(has_line(&outer, "marks in_outer") && has_line(&outer, "calls middle") &&
		      has_line(&outer, "declares outer"));
		CHECK(!has_line(&outer, "marks in_inner") && !has_line(&outer, "outer twin"));
	}
}

Test(scopes, the_prologue_ends_before_the_first_statement)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die outer = function_named("outer"), inner = function_named("inner");
		uint64_t pc;

		CHECK_OK(dwt_die_skip_prologue(&outer, &pc));
		if (built_with("O0"))
			CHECK_EQ(pc, address_of("in_outer"));
		CHECK(pc >= address_of("outer") && pc <= address_of("in_outer"));
		CHECK_EQ(dwt_die_skip_prologue(&inner, &pc), DWT_NOT_FOUND);
	}
}
