/*
 * What differs between programming languages. Adding one is adding a row to language.c. What the
 * row points to, such as a runtime (runtime.h), goes in one file named after the language.
 */
#ifndef DWT_LANG_LANGUAGE_H
#define DWT_LANG_LANGUAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "lang/library.h"

enum {
	MAX_LANGUAGE_CODES = 12,
	MAX_SOURCE_SUFFIXES = 8,
	MAX_DESCRIPTOR_FIELDS = 8,
};

/* Where functions take their arguments and leave their results. */
enum convention {
	CONVENTION_UNKNOWN,  /* only a function's own record tells */
	CONVENTION_PLATFORM, /* as the machine's ABI says */
	CONVENTION_SEQUENCE, /* a register for each scalar, in order; a call keeps no register */
};

/* How types and members are written. */
enum syntax {
	SYNTAX_OTHER,
	SYNTAX_C,
	SYNTAX_GO, /* the debug information has the whole spelling of each type as its name */
};

/* An integer in the descriptor of an array. */
struct descriptor_field {
	const char *name;
	uint8_t offset, size;
};

/* A pointer to the elements comes first, then the head, and then each dimension, stride first. */
struct array_descriptor {
	const char *name_prefix;       /* of its type */
	const char *data, *dimensions; /* the names of those members */
	struct descriptor_field head[MAX_DESCRIPTOR_FIELDS], dimension[MAX_DESCRIPTOR_FIELDS];
	uint8_t head_size, dimension_size, rank_offset;
};

struct language {
	const char *name;
	uint16_t dwarf_codes[MAX_LANGUAGE_CODES]; /* DW_LANG_ values, ended by 0 */
	const char
		*source_suffixes[MAX_SOURCE_SUFFIXES]; /* that tell the language, ended by NULL */

	/* How to ask its compiler for types, if not with -g. */
	const char *full_debug_option;

	/* If set, the row holds only for a compiler that has this in its description of itself. */
	const char *producer_mark;

	/* Each of these may be NULL. */
	const struct runtime *runtime;
	const struct array_descriptor *array_descriptor;
	/* In place of dwi_library_role(), and by a struct's own name. */
	enum library_role (*library_role)(const char *name);
	/* Whether the type is the standard library's, where no file says so. */
	bool (*is_standard)(const char *name);

	enum convention convention;
	enum syntax syntax;
	/* A pointer never leads outside its type, or to another type, but by way of an untyped one.
	 */
	bool is_type_safe;
	/* A scalar parameter is memory of the caller's, and not a copy. */
	bool passes_by_reference;
	/* Indexes usually start at 1. */
	bool counts_from_one;
	/* A dot in a symbol follows its package, and is no compiler's suffix. */
	bool has_dotted_symbols;
	/* Its linker gathers the types of all units in one. */
	bool pools_types;
	/* Its compiler miscounts the pieces of variables, and lets locations outlast their values.
	 */
	bool has_loose_locations;
	/* A pointer gets its type from a test, so what holds on another path says nothing. */
	bool has_checked_casts;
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

/* The row for a DW_LANG_ value, or for -1 where a unit states none. 0 is an unknown one. Never
 * NULL. */
const struct language *dwi_language_of_dwarf(int code);

/* The row of that name. Never NULL. */
const struct language *dwi_language_named(const char *name);

/* DWARF's name for a DW_LANG_ value, such as "Ada95"; NULL if it has none. */
const char *dwi_language_dwarf_name(int code);

/* The unknown language of a compiler that says it is C or C++; else NULL. producer may be NULL. */
const char *dwi_language_in_disguise(const char *producer);

/* The row whose source files end as this path does; NULL if there is none. path may be NULL. */
const struct language *dwi_language_of_file(const char *path);

#endif
