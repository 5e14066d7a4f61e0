/* The units of an image's DWARF, each indexed no further than the questions so far have needed. */
#ifndef DWT_DEBUGINFO_DWARF_UNITS_H
#define DWT_DEBUGINFO_DWARF_UNITS_H

#include "debuginfo/dwarf/info.h"
#include "die/internal.h"
#include "die/name_index.h"
#include "die/parts.h"

/* One range of a function. */
struct code_span {
	struct span span;
	Dwarf_Die die;
};

/* A variable with a fixed place, or a piece of one. The span is only its first byte. */
struct fixed_variable {
	struct span span;
	uint64_t piece_offset, piece_size; /* in bytes; the size is 0 for a whole variable */
	Dwarf_Die die;
};

struct variable_table {
	VEC(struct fixed_variable) entries;
};

enum name_kind {
	NAMES_OF_FUNCTIONS,
	NAMES_OF_VARIABLES,
	NAMES_IN_BLOCKS, /* of the extern variables that are declared inside functions */
	NAME_KINDS,
};

struct named_die {
	void *address;
	uint32_t hash;
	uint32_t next; /* in its chain, counting from 1; 0 for none */
};

struct name_table {
	VEC(struct named_die) entries;
	uint32_t *chains; /* the first of each; NULL until the table is filled */
	uint32_t chain_count;
};

struct unit {
	Dwarf_Die outer; /* in the info->image's own DWARF; for a split unit, its skeleton */
	Dwarf_Die die;	 /* set by dwi_open_unit() */
	size_t number;	 /* its place in the file */
	bool is_skeleton, is_missing;
	bool is_checked_for_types, has_types;
	bool is_in_name_index;
	bool has_listed_types; /* among the definitions of struct dwarf_info */

	enum search_depth depth;
	VEC(struct code_span) code;
	struct variable_table variables[SPACE_THREAD + 1];
	VEC(Dwarf_Die) sources; /* under LTO, the other units that its DIEs come from */

	struct name_table names[NAME_KINDS];

	struct line_table *lines;
};

struct unit_span {
	struct span span;
	struct unit *unit;
};

/* .debug_names */
struct type_index {
	bool is_open;
	bool has_visited_all;
	VEC(struct name_index) parts;
	struct map units; /* by their offset */
	uint64_t budget;  /* the steps left until it would have been quicker to skim all units */
};

struct unit_index {
	VEC(struct unit *) all; /* compile units, in file order */
	VEC(struct unit *) others;
	struct map by_cu;
	size_t read_count;
	struct type_index type_index;

	bool has_spans;
	VEC(struct unit_span) spans;

	/* What all units have, for when the one at hand does not know. */
	enum search_depth variable_depth;
	struct variable_table variables[SPACE_THREAD + 1];
	struct name_table definitions[NAME_KINDS];
};

/* units.c */

/* Lists the units, of which there may be none. */
enum dwt_status dwi_index_units(struct dwarf_info *info);

/* Also finds the address ranges of each. */
enum dwt_status dwi_index_unit_spans(struct dwarf_info *info);

void dwi_free_units(struct dwarf_info *info);

/* The unit that holds a DIE. */
enum dwt_status dwi_unit_of(struct dwarf_info *info, Dwarf_Die *die, struct unit **unit);

/* Sets unit->die, or unit->is_missing with a warning. */
enum dwt_status dwi_open_unit(struct dwarf_info *info, struct unit *unit);

/* Now and then gives back the pages of DIEs, which would otherwise all stay in memory. */
void dwi_count_unit_read(struct dwarf_info *info);

/* Lets a walk over DIEs go on after damage, with a warning. Only lack of memory stays an error. */
enum dwt_status dwi_tolerate(struct dwarf_info *info, enum dwt_status status);

/* unit_search.c */

/* Fills the unit's code, variables and sources, to at least that depth. */
enum dwt_status dwi_search_unit(struct dwarf_info *info, struct unit *unit,
				enum search_depth depth);

/* defining_units.c */

typedef enum dwt_status unit_visitor(void *data, struct unit *unit);

/*
 * Visits at least the units that define a struct, class or union of that name, some perhaps twice.
 * If that takes all of them, it sets type_index.has_visited_all. The units must be listed.
 */
enum dwt_status dwi_walk_units_defining(struct dwarf_info *info, const char *name,
					unit_visitor *visit, void *data);

/* name_table.c */

/* Lists all that the unit names, unless that is done; for a NULL one, all units' definitions. */
enum dwt_status dwi_fill_name_table(struct dwarf_info *info, struct unit *unit, enum name_kind kind,
				    struct name_table *table);

/* The DIEs that may have the symbol, in the order of the file. Start with a NULL `previous`. */
const struct named_die *dwi_next_named(const struct name_table *table, const char *symbol,
				       const struct named_die *previous);

void dwi_free_name_tables(struct name_table tables[NAME_KINDS]);

/* names.c */

/* The name that the linker knows a function or variable by, or NULL. */
const char *dwi_symbol_of(Dwarf_Die *die);

/* Whether the DIE defines a function, and says nothing of its code. */
bool dwi_is_addressless_definition(Dwarf_Die *die);

/* Whether the linker left the function's DIE without live code. */
bool dwi_is_discarded(struct dwarf_info *info, Dwarf_Die *function);

/* What the unit, or a unit that LTO made it from, declares or defines as that symbol. */
enum dwt_status dwi_find_in_unit(struct dwarf_info *info, struct unit *unit, enum name_kind kind,
				 const char *symbol, Dwarf_Die *die);

/* Any unit's definition of the symbol, even one without an address. Needs a pass over all. */
enum dwt_status dwi_find_definition(struct dwarf_info *info, enum name_kind kind,
				    const char *symbol, Dwarf_Die *die);

/* folding.c */

/* Whether a function that the source defines apart from this one shares its code. */
enum dwt_status dwi_is_folded(struct dwarf_info *info, const struct function *function,
			      bool *is_folded);

/* gaps.c: sets the function's gap, if it has one. */
enum dwt_status dwi_find_gap(struct dwarf_info *info, struct function *function);

/* lines.c */

void dwi_free_lines(struct unit *unit);

#endif
