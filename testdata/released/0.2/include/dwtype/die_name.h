/* The names of DIEs, and types as text. The conventions are in dwtype/die.h. */
#ifndef DWTYPE_DIE_NAME_H
#define DWTYPE_DIE_NAME_H

#include <elfutils/libdw.h>

#include <dwtype/status.h>

DWT_BEGIN_DECLS

/* The plain name, following origin and specification links, or "<unknown>"; never NULL. */
DWT_API const char *dwt_die_name(Dwarf_Die *die);

/* The mangled name, from the standard attribute or the older MIPS one; or NULL. */
DWT_API const char *dwt_die_get_linkage_name(Dwarf_Die *die);

/* Whether the plain name is exactly this; false for an unnamed DIE. */
DWT_API bool dwt_die_compare_name(Dwarf_Die *die, const char *name);

/* Whether the plain or the mangled name matches the pattern, as by fnmatch(). */
DWT_API bool dwt_die_match_name(Dwarf_Die *die, const char *glob);

/*
 * "ns::Outer::name", with each enclosing namespace, type and function; in C, the plain name.
 * DWT_NOT_FOUND for an unnamed DIE. DWARF has no links to parents, so outside C this steps over
 * the DIEs that come earlier in the unit: keep the result.
 */
DWT_API enum dwt_status dwt_die_get_qualified_name(Dwarf_Die *die, char **name);

/*
 * A C declaration, such as "struct node *next", "int (*cb)(void *)" or "char name[88]". Typedef
 * names are kept. In C++ and Rust, names are qualified and have no struct, union or enum keyword.
 * A NULL type is void; with a NULL identifier the result is the type's name.
 */
DWT_API enum dwt_status dwt_die_spell_type(Dwarf_Die *type, const char *identifier, char **text);

/* The name of the type itself: dwt_die_spell_type() without an identifier. */
DWT_API enum dwt_status dwt_die_get_typename_from_type(Dwarf_Die *type, char **text);

/* The name of a variable's or member's type, without its outer qualifiers. */
DWT_API enum dwt_status dwt_die_get_typename(Dwarf_Die *variable, char **text);

/* That name, or "(unknown_type)" if there is no type; then a tab and the variable's name. */
DWT_API enum dwt_status dwt_die_get_varname(Dwarf_Die *variable, char **text);

DWT_END_DECLS

#endif
