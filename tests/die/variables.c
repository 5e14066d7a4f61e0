/* Locations, variables and frames. Registers are those of the x86-64 ABI. */
#include <inttypes.h>

#include "die/fixture.h"

TestSuite(variables, .fini = close_fixture);

enum {
	RDX = 1,
	RCX = 2,
	RSI = 4,
	RDI = 5,
	RSP = 7,
};

static enum dwt_status describe_piece(void *data, const struct dwt_location_piece *piece)
{
	static const char *const bases[] = { "none", "reg",   "frame",	  "cfa",  "address",
					     "tls",  "entry", "constant", "other" };
	const char **list = data, *text = bases[piece->base];

	if (piece->base == DWT_BASE_REGISTER || piece->base == DWT_BASE_ENTRY_VALUE)
		text = format("%s%u", text, piece->reg);
	if (piece->offset)
		text = format("%s%+" PRId64, text, piece->offset);
	if (piece->is_indirect)
		text = format("*(%s)%+" PRId64, text, piece->indirect_offset);
	if (piece->bit_size)
		text = format("%s bits %" PRIu64 "+%" PRIu64, text, piece->bit_offset,
			      piece->bit_size);
	*list = format("%s%s%s%s", *list, **list ? ", " : "", piece->is_value ? "=" : "", text);
	return DWT_OK;
}

static const char *location_at(Dwarf_Die variable, uint64_t pc)
{
	const char *list = "";
	enum dwt_status status = dwt_die_walk_location_at(&variable, pc, describe_piece, &list);

	CHECK_EQ(status, *list ? DWT_OK : DWT_NOT_FOUND);
	return list;
}

static const char *locations_of(const char *variable)
{
	Dwarf_Die die = die_named(DW_TAG_variable, variable);
	const char *list = "";

	CHECK_OK(dwt_die_walk_locations(&die, DW_AT_location, describe_piece, &list));
	return list;
}

Test(variables, expressions_are_folded)
{
	open_fixture(fixture_path("die/crafted.o"));
	CHECK_TEXT(locations_of("folded"), "=reg3+20");
	CHECK_TEXT(locations_of("indirect"), "*(frame-16)+24");
	CHECK_TEXT(locations_of("wide_register"), "=reg67");
	CHECK_TEXT(locations_of("entered"), "=entry5+8");
	CHECK_TEXT(locations_of("constant"), "=constant-2");
	CHECK_TEXT(locations_of("sum"), "=other");
	CHECK_TEXT(locations_of("scattered"),
		   "=reg0 bits 0+32, none bits 32+32, frame+8 bits 64+3");
	CHECK_TEXT(locations_of("unknown"), "other");
}

Test(variables, lists_are_half_open_unsorted_and_survive_unknown_operations)
{
	static const char *const names[] = { "listed4", "listed5", "indexed5" };

	open_fixture(fixture_path("die/crafted.o"));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		Dwarf_Die variable = die_named(DW_TAG_variable, names[i]);

		CHECK_TEXT(locations_of(names[i]), "other, =reg1, other, =reg2");
		CHECK_TEXT(location_at(variable, 0x100), "=reg2");
		CHECK_TEXT(location_at(variable, 0x108), "");
		CHECK_TEXT(location_at(variable, 0x11f), "other");
		CHECK_TEXT(location_at(variable, 0x120), "=reg1");
		CHECK_TEXT(location_at(variable, 0x130), "other");
	}
}

Test(variables, locations_that_compilers_write)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die function = function_named("take_pair");

		CHECK_TEXT(locations_of("a_node"),
			   format("address+%" PRIu64, address_of("a_node")));
		/* In .debug_addr, gcc 12 puts a thread-local variable's address, not its offset. */
		if (built_with("gcc") && built_with("split"))
			CHECK(strncmp(locations_of("per_thread"), "tls", 3) == 0);
		else
			CHECK_TEXT(locations_of("per_thread"), "tls");
		CHECK_EQ(dwt_die_walk_locations(&function, DW_AT_location, describe_piece, NULL),
			 DWT_NOT_FOUND);
		if (built_with("O0"))
			continue;
		CHECK_TEXT(location_at(child_named(&function, "pair"), address_of("take_pair")),
			   "=reg5 bits 0+64, =reg4 bits 64+64");
		function = function_named("outlive_argument");
		CHECK_TEXT(location_at(child_named(&function, "early"), address_of("after_call")),
			   "=entry5");
	}
}

static const char *describe_match(enum dwt_status status, struct dwt_variable_match *match)
{
	if (status == DWT_NOT_FOUND)
		return "none";
	CHECK_OK(status);
	return format("%s%s: %s+%" PRIu64, match->is_pointee ? "*" : "",
		      dwt_die_name(&match->variable), spelled(&match->type), match->offset);
}

static const char *by_register(const char *function, const char *symbol, unsigned reg,
			       int64_t displacement)
{
	struct dwt_variable_match match = { .struct_size = sizeof(match) };
	Dwarf_Die scope = function_named(function);

	return describe_match(
		dwt_die_find_variable_by_reg(&scope, address_of(symbol), reg, displacement, &match),
		&match);
}

Test(variables, pointers_in_registers)
{
	FOR_EACH_BUILD("plain")
	{
		const char *function = "take_pointer";

		if (built_with("O0")) {
			CHECK_TEXT(by_register(function, function, RDI, 8), "none");
			continue;
		}
		CHECK_TEXT(by_register(function, function, RDI, 8), "*node: node_t+8");
		CHECK_TEXT(by_register(function, function, RDI, -8), "none");
		CHECK_TEXT(by_register(function, function, RDI, symbol_named("a_node").st_size),
			   "none");
		CHECK_TEXT(by_register(function, function, RSI, 0), "none");
		CHECK_TEXT(by_register(function, function, RDX, 0), "none");
		CHECK_TEXT(by_register(function, function, RCX, 12),
			   "*flexible: struct flexible+12");
		CHECK_TEXT(by_register("take_pair", "take_pair", RDI, 8), "*pair: struct node+8");
		CHECK_TEXT(by_register("take_pair", "take_pair", RSI, 0), "none");
	}
	FOR_EACH_BUILD("classes")
	{
		if (built_with("O2"))
			CHECK_TEXT(by_register("take_reference",
					       "_ZN6shapes14take_referenceERNS_7DerivedE", RDI, 12),
				   "*derived: shapes::Derived+12");
	}
}

struct listing {
	const char *names;
	struct dwt_location_piece last;
};

static enum dwt_status list_variable(void *data, Dwarf_Die *variable, Dwarf_Die *type,
				     const struct dwt_location_piece *piece)
{
	struct listing *listing = data;

	listing->names = format("%s<%s %s>", listing->names, spelled(type), dwt_die_name(variable));
	listing->last = *piece;
	return DWT_OK;
}

Test(variables, objects_on_the_stack)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die function = function_named("use_stack");
		struct listing listing = { .names = "" };
		unsigned reg;

		CHECK_OK(dwt_die_collect_vars(&function, list_variable, &listing));
		CHECK_TEXT(listing.names, "<struct link local>");
		reg = listing.last.base == DWT_BASE_FRAME ? DWT_REGISTER_FRAME_BASE
							  : listing.last.reg;
		CHECK_TEXT(by_register("use_stack", "with_local", reg, listing.last.offset + 15),
			   "local: struct link+15");
		CHECK_TEXT(by_register("use_stack", "with_local", reg, listing.last.offset + 16),
			   "none");
		CHECK_TEXT(by_register("use_stack", "with_local", reg, listing.last.offset - 1),
			   "none");

		function = function_named("take_pointer");
		CHECK_OK(dwt_die_collect_vars(&function, list_variable, &listing));
		CHECK(strstr(listing.names, "<node_pointer node>"));
	}
}

static const char *by_address(uint64_t address)
{
	struct dwt_variable_match match = { .struct_size = sizeof(match) };
	Dwarf_Die unit = unit_at(address_of("main"));

	return describe_match(dwt_die_find_variable_by_addr(&unit, address, &match), &match);
}

static const char *globals(void)
{
	Dwarf_Die unit = unit_at(address_of("main"));
	struct listing listing = { .names = "" };

	CHECK_OK(dwt_die_collect_global_vars(&unit, list_variable, &listing));
	return listing.names;
}

Test(variables, globals_and_statics)
{
	FOR_EACH_BUILD("plain")
	{
		const char *names = globals();

		CHECK_TEXT(by_address(address_of("a_node") + 17), "a_node: node_t+17");
		CHECK_TEXT(by_address(address_of("main")), "none");
		CHECK_TEXT(by_address(0), "none");
		CHECK(strstr(names, "<struct node a_node>") && strstr(names, " inner_calls>"));
		CHECK(!strstr(names, "per_thread") && !strstr(names, "twin"));
	}
	FOR_EACH_BUILD("classes")
	{
		CHECK_TEXT(by_address(address_of("_ZN6shapes4Base9prototypeE") + 8),
			   "prototype: shapes::Base+8");
		CHECK(strstr(by_address(address_of("_ZN6shapes12in_namespaceE")), "in_namespace"));
		CHECK(strstr(globals(), " calls>"));
	}
}

static uint32_t declaring_line(const char *name, const char *symbol)
{
	Dwarf_Die unit = unit_at(address_of(symbol)), variable;
	int line = 0;

	if (dwt_die_find_variable_at(&unit, name, address_of(symbol), &variable) == DWT_OK)
		CHECK(dwarf_decl_line(&variable, &line) == 0);
	return line;
}

Test(variables, the_innermost_variable_of_a_name_wins)
{
	FOR_EACH_BUILD("plain")
	{
		CHECK_EQ(declaring_line("twin", "in_block"), line_of("plain.c", "inner twin"));
		CHECK_EQ(declaring_line("twin", "after_block"), line_of("plain.c", "outer twin"));
		CHECK_EQ(declaring_line("twin", "in_outer"), 0);
		CHECK_EQ(declaring_line("depth", "in_inner"), line_of("plain.c", "declares inner"));
		CHECK_EQ(declaring_line("depth", "in_outer"), line_of("plain.c", "declares outer"));
		CHECK_EQ(declaring_line("links", "in_outer"), line_of("plain.c", "links[3]"));
		/* Clang puts the statics of an inlined function under a nameless, unlinked one. */
		if (built_with("gcc"))
			CHECK_EQ(declaring_line("inner_calls", "in_inner"),
				 line_of("plain.c", "long inner_calls"));
	}
}

Test(variables, ranges_as_text)
{
	FOR_EACH_BUILD("plain")
	{
		Dwarf_Die function = function_named("outlive_argument"),
			  variable = child_named(&function, "early");
		const char *end = format("-%" PRIu64 "]>",
					 symbol_named("outlive_argument").st_size),
			   *ranges;
		char *text;

		CHECK_OK(dwt_die_get_var_range(&function, &variable, &text));
		ranges = take(text);
		CHECK_TEXT(format("%.22s", ranges), "@<outlive_argument+[0-");
		if (!built_with("dwarf4-split")) /* where gcc 12 ends the last range early */
			CHECK_TEXT(strrchr(ranges, '-'), end);
		CHECK_EQ(strchr(ranges, ',') != NULL, built_with("O2"));
		CHECK_EQ(dwt_die_get_var_range(&function, &function, &text), DWT_NOT_FOUND);
	}
}

Test(variables, the_frame_address_at_entry_is_past_the_return_address)
{
	FOR_EACH_BUILD("plain")
	{
		uint64_t pc = address_of("shadow");
		int64_t offset;
		unsigned reg;

		CHECK_OK(dwt_die_get_cfa(fixture.dwarf, NULL, pc, &reg, &offset));
		CHECK(reg == RSP && offset == 8);
		CHECK_EQ(dwt_die_get_cfa(NULL, fixture.elf, pc, &reg, &offset),
			 built_with("debugframe") ? DWT_NOT_FOUND : DWT_OK);
		CHECK_EQ(dwt_cfi_get_cfa(dwarf_getcfi(fixture.dwarf), pc, &reg, &offset),
			 built_with("debugframe") ? DWT_OK : DWT_NOT_FOUND);
		CHECK_EQ(dwt_die_get_cfa(fixture.dwarf, NULL, 1, &reg, &offset), DWT_NOT_FOUND);
	}
}

static enum dwt_status rule_at(const char *symbol)
{
	int64_t offset;
	unsigned reg;

	return dwt_die_get_cfa(NULL, fixture.elf, address_of(symbol), &reg, &offset);
}

Test(variables, other_frame_rules_are_told_apart)
{
	open_fixture(fixture_path("die/frames"));
	CHECK_OK(rule_at("_start"));
	CHECK_EQ(rule_at("computed"), DWT_UNSUPPORTED);
	CHECK_EQ(rule_at("undefined"), DWT_NOT_FOUND);
	CHECK_EQ(rule_at("uncovered"), DWT_NOT_FOUND);
	CHECK_EQ(rule_at("damaged"), DWT_MALFORMED);
}
