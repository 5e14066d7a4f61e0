/* Where variables and frames are. The conventions are in dwtype/die.h. */
#ifndef DWTYPE_DIE_LOCATION_H
#define DWTYPE_DIE_LOCATION_H

#include <elfutils/libdw.h>

#include <dwtype/status.h>

DWT_BEGIN_DECLS

enum dwt_location_base {
	DWT_BASE_NONE,	      /* optimised out */
	DWT_BASE_REGISTER,    /* the content of reg */
	DWT_BASE_FRAME,	      /* the function's DW_AT_frame_base */
	DWT_BASE_CFA,	      /* the canonical frame address */
	DWT_BASE_ADDRESS,     /* offset is a link-time address */
	DWT_BASE_TLS,	      /* offset is within the module's TLS block */
	DWT_BASE_ENTRY_VALUE, /* what reg held at the function's entry */
	DWT_BASE_CONSTANT,    /* offset is the value */
	DWT_BASE_OTHER,	      /* anything else, such as an implicit pointer: see ops */
};

/*
 * One part of a variable over one range of code. Let x be base + offset, and then, if is_indirect,
 * the pointer stored at x plus indirect_offset. With is_value x is the part's value; without, its
 * address. Constant arithmetic is folded into the offsets.
 */
struct dwt_location_piece {
	size_t struct_size;
	uint64_t low,
		high; /* half-open, link-time, maybe empty; 0 to UINT64_MAX if not from a list */
	enum dwt_location_base base;
	unsigned reg;
	int64_t offset, indirect_offset;
	bool is_indirect, is_value;
	uint64_t bit_offset, bit_size; /* the part of the variable; bit_size 0 is all of it */
	const Dwarf_Op *ops; /* this piece's operations, without the piece operator; libdw's */
	size_t op_count;
};

/*
 * Visits each piece of each entry of the DIE's own attribute, such as DW_AT_location or
 * DW_AT_frame_base. DWT_NOT_FOUND without the attribute.
 */
DWT_API enum dwt_status
dwt_die_walk_locations(Dwarf_Die *die, unsigned attribute,
		       enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece),
		       void *data);

/*
 * The canonical frame address at link_pc is `reg` plus `offset`, by .eh_frame or else .debug_frame.
 * A detached debug file has no .eh_frame, so pass the program as `code`; NULL means the file of
 * `dwarf`, which may itself be NULL. DWT_UNSUPPORTED if the rule is a longer expression.
 */
DWT_API enum dwt_status dwt_die_get_cfa(Dwarf *dwarf, Elf *code, uint64_t link_pc, unsigned *reg,
					int64_t *offset);

/* The same from one table that the caller keeps open, which is faster. NULL is DWT_NOT_FOUND. */
DWT_API enum dwt_status dwt_cfi_get_cfa(Dwarf_CFI *cfi, uint64_t link_pc, unsigned *reg,
					int64_t *offset);

DWT_END_DECLS

#endif
