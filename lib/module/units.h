/* The units of an image's DWARF, each indexed no further than the questions so far have needed. */
#ifndef DWT_MODULE_UNITS_H
#define DWT_MODULE_UNITS_H

#include "die/naming.h"
#include "module/internal.h"

/* How much of a unit has been searched for functions and variables. */
enum depth {
	UNSEARCHED,
	OUTER_SCOPES, /* the unit and its namespaces, which nearly always suffice */
	ALL_SCOPES,
};

/* One range of a function. */
struct code_span {
	struct span span;
	Dwarf_Die die;
};

/* A variable with a fixed place, or a piece of one. The span is only its first byte. */
struct variable {
	struct span span;
	uint64_t piece_offset, piece_size; /* in bytes; the size is 0 for a whole variable */
	Dwarf_Die die;
};

struct variable_table {
	VEC(struct variable) entries;
};

struct unit {
	Dwarf_Die outer; /* in the image's own DWARF; for a split unit, its skeleton */
	Dwarf_Die die;	 /* set by dwi_open_unit() */
	size_t number;	 /* its place in the file */
	bool is_skeleton, is_missing;

	enum depth depth;
	VEC(struct code_span) code;
	struct variable_table variables[SPACE_THREAD + 1];
	VEC(Dwarf_Die) sources; /* under LTO, the other units that its DIEs come from */

	bool has_names, has_block_names;
	struct map names; /* Dwarf_Die by the hash of its symbol */

	struct line_table *lines;
};

struct unit_span {
	struct span span;
	struct unit *unit;
};

struct unit_index {
	VEC(struct unit *) all; /* compile units, in file order */
	VEC(struct unit *) others;
	struct map by_cu;
	size_t read_count;

	bool has_spans;
	VEC(struct unit_span) spans;

	/* What all units have, for when the one at hand does not know. */
	enum depth variable_depth;
	struct variable_table variables[SPACE_THREAD + 1];
	bool has_definitions;
	struct map definitions; /* Dwarf_Die by the hash of its symbol */
};

/* A struct function with what only lib/module needs. */
struct indexed_function {
	struct function function;
	struct unit *unit; /* NULL if none covers it */
};

/* units.c */

/* Lists the units, of which there may be none. */
enum dwt_status dwi_index_units(struct image *image);

/* Also finds the address ranges of each. */
enum dwt_status dwi_index_unit_spans(struct image *image);

void dwi_free_units(struct image *image);

/* The unit that holds a DIE. */
enum dwt_status dwi_unit_of(struct image *image, Dwarf_Die *die, struct unit **unit);

/* Sets unit->die, or unit->is_missing with a warning. */
enum dwt_status dwi_open_unit(struct image *image, struct unit *unit);

/* Now and then gives back the pages of DIEs, which would otherwise all stay in memory. */
void dwi_count_unit_read(struct image *image);

/* Lets a walk over DIEs go on after damage, with a warning. Only lack of memory stays an error. */
enum dwt_status dwi_tolerate(struct image *image, enum dwt_status status);

/* unit_search.c */

/* Fills the unit's code, variables and sources, to at least that depth. */
enum dwt_status dwi_search_unit(struct image *image, struct unit *unit, enum depth depth);

/* names.c */

/* The name that the linker knows a function or variable by, or NULL. */
const char *dwi_symbol_of(Dwarf_Die *die);

/* Whether the DIE defines a function, and says nothing of its code. */
bool dwi_is_addressless_definition(Dwarf_Die *die);

/* Whether the linker left the function's DIE without live code. */
bool dwi_is_discarded(struct image *image, Dwarf_Die *function);

/* What the unit, or a unit that LTO made it from, declares or defines as that symbol. */
enum dwt_status dwi_find_in_unit(struct image *image, struct unit *unit, const char *symbol,
				 Dwarf_Die *die);

/* Lets that also find the extern variables that the unit declares inside its functions. */
enum dwt_status dwi_add_block_names(struct image *image, struct unit *unit);

/* Any unit's definition of the symbol, even one without an address. Needs a pass over all. */
enum dwt_status dwi_find_definition(struct image *image, const char *symbol, Dwarf_Die *die);

/* folding.c */

/* Whether a function that the source defines apart from this one shares its code. */
enum dwt_status dwi_is_folded(struct image *image, struct indexed_function *function,
			      bool *is_folded);

/* lines.c */

void dwi_free_lines(struct unit *unit);

#endif
