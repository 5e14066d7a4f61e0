/* Functions, inlined instances and blocks. The conventions are in dwtype/die.h. */
#ifndef DWTYPE_DIE_SCOPE_H
#define DWTYPE_DIE_SCOPE_H

#include <elfutils/libdw.h>

#include <dwtype/status.h>

DWT_BEGIN_DECLS

/*
 * Visits the half-open link-time ranges of a DIE's code; DWT_OK if it has none. Empty ranges are
 * left out, and so are those of a function or unit that the linker discarded.
 */
DWT_API enum dwt_status
dwt_die_walk_ranges(Dwarf_Die *die,
		    enum dwt_status (*visit)(void *data, uint64_t low, uint64_t high), void *data);

/* DW_AT_entry_pc, else the start of the first range listed, which need not be the lowest. */
DWT_API enum dwt_status dwt_die_entrypc(Dwarf_Die *die, uint64_t *link_pc);

/* Whether it is a subprogram with code, or the abstract definition of an inlined one. */
DWT_API bool dwt_die_is_func_def(Dwarf_Die *die);

/* Whether it is a subprogram or an inlined instance that has an address. */
DWT_API bool dwt_die_is_func_instance(Dwarf_Die *die);

/* The out-of-line function in the unit that covers the address, however deeply it is declared. */
DWT_API enum dwt_status dwt_die_find_realfunc(Dwarf_Die *unit, uint64_t link_pc,
					      Dwarf_Die *function);

/* The function with a range that ends at the address: where a call at its very end would return. */
DWT_API enum dwt_status dwt_die_find_tailfunc(Dwarf_Die *unit, uint64_t link_pc,
					      Dwarf_Die *function);

/* The outermost, and the innermost, inlined instance below `scope` that covers the address. */
DWT_API enum dwt_status dwt_die_find_top_inlinefunc(Dwarf_Die *scope, uint64_t link_pc,
						    Dwarf_Die *instance);
DWT_API enum dwt_status dwt_die_find_inlinefunc(Dwarf_Die *scope, uint64_t link_pc,
						Dwarf_Die *instance);

/*
 * Visits the function that covers the address, then each instance inlined there, outermost first.
 * DWT_NOT_FOUND if no function covers it.
 */
DWT_API enum dwt_status
dwt_cu_walk_functions_at(Dwarf_Die *unit, uint64_t link_pc,
			 enum dwt_status (*visit)(void *data, Dwarf_Die *function), void *data);

/*
 * The functions, inlined instances and blocks below a unit or scope that cover the address,
 * outermost first, in an array that the caller frees. DWT_NOT_FOUND if there are none.
 */
DWT_API enum dwt_status dwt_die_get_scopes(Dwarf_Die *root, uint64_t link_pc, Dwarf_Die **scopes,
					   size_t *count);

/*
 * Visits the inlined and out-of-line instances of a function in all units of `dwarf`, where
 * link-time optimisation may have put them; if that is NULL, in the function's own unit alone.
 * DWT_NOT_FOUND if there are none.
 */
DWT_API enum dwt_status
dwt_die_walk_instances(Dwarf *dwarf, Dwarf_Die *function,
		       enum dwt_status (*visit)(void *data, Dwarf_Die *instance), void *data);

/*
 * The return type, without typedefs or qualifiers, of the first function that the unit declares
 * with this plain or mangled name. DWT_NOT_FOUND if there is none, or if it returns void.
 */
DWT_API enum dwt_status dwt_die_find_func_rettype(Dwarf_Die *unit, const char *name,
						  Dwarf_Die *type);

/* Whether any variable or parameter below `root` has a location list, as optimised code has. */
DWT_API enum dwt_status dwt_die_is_optimized_target(Dwarf_Die *root, bool *is_optimized);

DWT_END_DECLS

#endif
