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

DWT_END_DECLS

#endif
