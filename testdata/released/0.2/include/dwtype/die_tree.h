/* Units, and the tree of DIEs in them. The conventions are in dwtype/die.h. */
#ifndef DWTYPE_DIE_TREE_H
#define DWTYPE_DIE_TREE_H

#include <elfutils/libdw.h>

#include <dwtype/status.h>

DWT_BEGIN_DECLS

/*
 * Visits the root DIE of each compile, partial and type unit. In place of a skeleton come its
 * split unit and the type units of that file; a skeleton is visited only if that file is missing.
 * The units of a dwz file are not visited: reach them as children of those that import them.
 */
DWT_API enum dwt_status
dwt_cu_walk(Dwarf *dwarf, enum dwt_status (*visit)(void *data, Dwarf_Die *unit), void *data);

/*
 * The unit whose code covers the address, as by dwt_cu_get_split(). It needs no .debug_aranges,
 * and takes time in line with the number of units.
 */
DWT_API enum dwt_status dwt_cu_find_by_pc(Dwarf *dwarf, uint64_t link_pc, Dwarf_Die *unit);

/* A skeleton's split unit, or any other unit itself. DWT_IO_ERROR if its file cannot be read. */
DWT_API enum dwt_status dwt_cu_get_split(Dwarf_Die *unit, Dwarf_Die *split);

/*
 * Visits the direct children. Below a unit's root, those of an imported unit stand in for the
 * import, each unit once. A visitor may recurse, and must then limit its own depth.
 */
DWT_API enum dwt_status
dwt_die_walk_children(Dwarf_Die *parent, enum dwt_status (*visit)(void *data, Dwarf_Die *child),
		      void *data);

/* Where dwt_die_find_child() goes after a DIE. */
enum dwt_die_search {
	DWT_SEARCH_FOUND,
	DWT_SEARCH_CHILDREN, /* its children, and none of its later siblings */
	DWT_SEARCH_SIBLINGS, /* its later siblings, and none of its children */
	DWT_SEARCH_BOTH,
};

/* The first DIE below root, in pre-order and through imported units, that `judge` accepts. */
DWT_API enum dwt_status dwt_die_find_child(Dwarf_Die *root,
					   enum dwt_die_search (*judge)(void *data, Dwarf_Die *die),
					   void *data, Dwarf_Die *found);

/* Whether both come from one Dwarf handle, so that their offsets can be compared. */
DWT_API bool dwt_die_same_file(Dwarf_Die *left, Dwarf_Die *right);

DWT_END_DECLS

#endif
