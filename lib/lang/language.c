#include "lang/language.h"

#include <dwarf.h>
#include <elfutils/known-dwarf.h>

#include "base/util.h"
#include "lang/fortran.h"
#include "lang/go.h"

/* These are newer than the oldest dwarf.h that we build with. */
enum {
	LANG_CXX17 = 0x2a,
	LANG_CXX20 = 0x2b,
	LANG_C17 = 0x2c,
	LANG_FORTRAN18 = 0x2d,
	LANG_CXX23 = 0x3a,
	LANG_C23 = 0x3e,
	LANG_FORTRAN23 = 0x3f,
};

static const struct language languages[] = {
	{
		.name = "C",
		.dwarf_codes = { DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, LANG_C17,
				 LANG_C23 },
		.syntax = SYNTAX_C,
		.convention = CONVENTION_PLATFORM,
	},
	{
		.name = "C++",
		.dwarf_codes = { DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_03,
				 DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14, LANG_CXX17,
				 LANG_CXX20, LANG_CXX23 },
		.source_suffixes = { ".cc", ".cpp", ".cxx", ".hpp" },
		.syntax = SYNTAX_C,
		.has_classes = true,
		.has_one_definition = true,
		.convention = CONVENTION_PLATFORM,
	},
	{
		.name = "Rust",
		.dwarf_codes = { DW_LANG_Rust },
		.source_suffixes = { ".rs" },
		.full_debug_option = "-C debuginfo=2, or debug = 2 in Cargo's profile",
		.has_classes = true,
		.has_one_definition = true,
		.orders_members = true,
		.lacks_aliases = true,
		.has_checked_casts = true,
	},
	{
		.name = "Go",
		.dwarf_codes = { DW_LANG_Go },
		.source_suffixes = { ".go" },
		/* gccgo has another runtime, and older versions pass everything on the stack. */
		.producer_mark = "regabi",
		.runtime = &dwi_go_runtime,
		.library_role = dwi_go_library_role,
		.is_standard = dwi_go_is_standard,
		.convention = CONVENTION_SEQUENCE,
		.syntax = SYNTAX_GO,
		.is_type_safe = true,
		.has_dotted_symbols = true,
		.pools_types = true,
		.has_loose_locations = true,
		.has_checked_casts = true,
		.has_one_definition = true,
	},
	{
		.name = "Fortran",
		.dwarf_codes = { DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95,
				 DW_LANG_Fortran03, DW_LANG_Fortran08, LANG_FORTRAN18,
				 LANG_FORTRAN23 },
		.source_suffixes = { ".f", ".F", ".f90", ".F90", ".f95", ".f03", ".f08" },
		.array_descriptor = &dwi_gfortran_descriptor,
		.library_role = dwi_fortran_library_role,
		.passes_by_reference = true,
		.counts_from_one = true,
	},
	{
		.name = "assembler",
		.dwarf_codes = { DW_LANG_Mips_Assembler },
		.convention = CONVENTION_PLATFORM,
		.describes_aliases = true,
	},
};

/* A dwz partial unit states no language. Rules that hold for C++ also hold for what C shares. */
static const struct language unstated = {
	.name = "an unstated language",
	.is_unstated = true,
	.has_classes = true,
	.has_one_definition = true,
	.convention = CONVENTION_PLATFORM,
};

static const struct language unknown = { .name = "an unknown language", .is_unknown = true };

const struct language *dwi_language_of_dwarf(int code)
{
	for (size_t i = 0; i < ARRAY_SIZE(languages); i++)
		for (const uint16_t *known = languages[i].dwarf_codes; *known; known++)
			if (*known == code)
				return &languages[i];
	return code < 0 ? &unstated : &unknown;
}

const struct language *dwi_language_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(languages); i++)
		if (strcmp(languages[i].name, name) == 0)
			return &languages[i];
	return strcmp(unstated.name, name) == 0 ? &unstated : &unknown;
}

const char *dwi_language_dwarf_name(int code)
{
#define DWARF_ONE_KNOWN_DW_LANG(name, value) { value, #name },
	static const struct {
		int code;
		const char *name;
	} names[] = { { 0x26, "Kotlin" },     { 0x27, "Zig" },	   { 0x28, "Crystal" },
		      { 0x2e, "Ada2005" },    { 0x2f, "Ada2012" }, { 0x30, "HIP" },
		      { 0x32, "C#" },	      { 0x33, "Mojo" },	   { 0x3b, "Odin" },
		      DWARF_ALL_KNOWN_DW_LANG };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].code == code)
			return names[i].name;
	return NULL;
}

const char *dwi_language_in_disguise(const char *producer)
{
	static const char *const rows[][2] = { { "zig ", "Zig" },
					       { "odin", "Odin" },
					       { "Crystal", "Crystal" } };

	for (size_t i = 0; producer && i < ARRAY_SIZE(rows); i++)
		if (dwi_starts_with(producer, rows[i][0]))
			return rows[i][1];
	return NULL;
}

const struct language *dwi_language_of_file(const char *path)
{
	const char *suffix = path ? strrchr(path, '.') : NULL;

	for (size_t i = 0; suffix && i < ARRAY_SIZE(languages); i++)
		for (const char *const *known = languages[i].source_suffixes; *known; known++)
			if (strcmp(*known, suffix) == 0)
				return &languages[i];
	return NULL;
}
