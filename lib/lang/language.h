/* What differs between programming languages. Adding one is adding a row to language.c. */
#ifndef DWT_LANG_LANGUAGE_H
#define DWT_LANG_LANGUAGE_H

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_LANGUAGE_CODES = 12,
	MAX_SOURCE_SUFFIXES = 6,
};

/* Where functions take their arguments and leave their results. */
enum convention {
	CONVENTION_UNKNOWN,  /* only a function's own record tells */
	CONVENTION_PLATFORM, /* as the machine's ABI says */
	CONVENTION_SEQUENCE, /* a register for each scalar, in order; a call keeps no register */
};

struct language {
	const char *name;
	uint16_t dwarf_codes[MAX_LANGUAGE_CODES]; /* DW_LANG_ values, ended by 0 */
	const char
		*source_suffixes[MAX_SOURCE_SUFFIXES]; /* that tell the language, ended by NULL */

	/* How to ask its compiler for types, if not with -g. */
	const char *full_debug_option;

	enum convention convention;
	/* A struct is declared as in C. */
	bool declares_as_c;
	/* Types nest and have methods, and a symbol's name is mangled. */
	bool has_classes;
	/* A name means one type in the whole program, so any unit's definition of it will do. */
	bool has_one_definition;
	/* The compiler chooses the order of a struct's members. */
	bool orders_members;
	/* Each name of a function is described as if it were a function of its own. */
	bool describes_aliases;
	/* The source cannot give a function a second name, so only the compiler's merging does. */
	bool lacks_aliases;
	/* The unit does not say which language it is in. */
	bool is_unstated;
	/* We know none of its rules, and so answer nothing. */
	bool is_unknown;
};

/* The row for a DW_LANG_ value, or for -1 where a unit states none. Never NULL. */
const struct language *dwi_language_of_dwarf(int code);

/* The row of that name. Never NULL. */
const struct language *dwi_language_named(const char *name);

/* DWARF's name for a DW_LANG_ value, such as "Ada95"; NULL if it has none. */
const char *dwi_language_dwarf_name(int code);

/* The row whose source files end as this path does; NULL if there is none. path may be NULL. */
const struct language *dwi_language_of_file(const char *path);

#endif
