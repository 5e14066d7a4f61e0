#include "lang/language.h"

#include <dwarf.h>

#include "base/util.h"

/* These are newer than the oldest dwarf.h that we build with. */
enum {
	LANG_CXX17 = 0x2a,
	LANG_CXX20 = 0x2b,
	LANG_C17 = 0x2c,
	LANG_CXX23 = 0x3a,
	LANG_C23 = 0x3e,
};

static const struct language languages[] = {
	{
		.name = "C",
		.dwarf_codes = { DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, LANG_C17,
				 LANG_C23 },
		.has_platform_abi = true,
	},
	{
		.name = "C++",
		.dwarf_codes = { DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_03,
				 DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14, LANG_CXX17,
				 LANG_CXX20, LANG_CXX23 },
		.source_suffixes = { ".cc", ".cpp", ".cxx", ".hpp" },
		.has_classes = true,
		.has_one_definition = true,
		.has_platform_abi = true,
	},
	{
		.name = "Rust",
		.dwarf_codes = { DW_LANG_Rust },
		.source_suffixes = { ".rs" },
		.has_classes = true,
		.has_one_definition = true,
		.orders_members = true,
	},
	{
		.name = "assembler",
		.dwarf_codes = { DW_LANG_Mips_Assembler },
		.has_platform_abi = true,
		.describes_aliases = true,
	},
};

/* A dwz partial unit states no language. Rules that hold for C++ also hold for what C shares. */
static const struct language unstated = {
	.name = "an unstated language",
	.has_classes = true,
	.has_one_definition = true,
	.has_platform_abi = true,
};

const struct language *dwi_language_of_dwarf(int code)
{
	for (size_t i = 0; i < ARRAY_SIZE(languages); i++)
		for (const uint16_t *known = languages[i].dwarf_codes; *known; known++)
			if (*known == code)
				return &languages[i];
	return &unstated;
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
