/* What differs between programming languages. Adding one is adding a row to language.c. */
#ifndef DWT_LANG_LANGUAGE_H
#define DWT_LANG_LANGUAGE_H

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_LANGUAGE_CODES = 12,
	MAX_SOURCE_SUFFIXES = 6,
};

struct language {
	const char *name;
	uint16_t dwarf_codes[MAX_LANGUAGE_CODES]; /* DW_LANG_ values, ended by 0 */
	const char
		*source_suffixes[MAX_SOURCE_SUFFIXES]; /* that tell the language, ended by NULL */

	/* Types nest and have methods, and a symbol's name is mangled. */
	bool has_classes;
	/* A name means one type in the whole program, so any unit's definition of it will do. */
	bool has_one_definition;
	/* Functions take their arguments where the machine's ABI says. */
	bool has_platform_abi;
	/* The compiler chooses the order of a struct's members. */
	bool orders_members;
	/* Each name of a function is described as if it were a function of its own. */
	bool describes_aliases;
};

/* The row for a DW_LANG_ value, or for -1 where a unit states none. Never NULL. */
const struct language *dwi_language_of_dwarf(int code);

/* The row whose source files end as this path does; NULL if there is none. path may be NULL. */
const struct language *dwi_language_of_file(const char *path);

#endif
