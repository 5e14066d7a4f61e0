/*
 * What counts as a part of a scope or of a unit. The helpers and the resolver both walk by these.
 */
#ifndef DWT_DIE_PARTS_H
#define DWT_DIE_PARTS_H

#include <dwtype/die.h>

enum scope_part {
	PART_VARIABLE, /* or a parameter; only one that has a location */
	PART_CALL_SITE,
	PART_INLINED,
	PART_BLOCK,
};

/*
 * Visits what lies directly in a scope. A block without addresses and a pack of parameters are no
 * scopes: what they hold counts as their parent's.
 */
enum dwt_status dwi_die_walk_scope(Dwarf_Die *scope,
				   enum dwt_status (*visit)(void *data, Dwarf_Die *die,
							    enum scope_part part),
				   void *data);

/* How much of a unit is searched for functions and variables. */
enum search_depth {
	UNSEARCHED,
	OUTER_SCOPES, /* the unit and its namespaces, which nearly always suffice */
	ALL_SCOPES,
};

/* Whether such a search looks below a DIE with that tag. With methods, a type may hold code. */
bool dwi_tag_is_searched(int tag, enum search_depth depth, bool has_methods);

/* Visits the functions, inlined calls and variables below a unit or scope, with their tags. */
enum dwt_status
dwi_die_walk_definitions(Dwarf_Die *root, enum search_depth depth,
			 enum dwt_status (*visit)(void *data, Dwarf_Die *die, int tag), void *data);

/* Rules out most local variables by their DW_AT_location, which may be NULL, without decoding it.
 */
bool dwi_location_may_be_fixed(Dwarf_Attribute *location);

/* Visits the pieces of a variable that lie at a fixed address, or in thread-local storage. */
enum dwt_status dwi_die_walk_fixed_pieces(
	Dwarf_Die *variable,
	enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece), void *data);

#endif
