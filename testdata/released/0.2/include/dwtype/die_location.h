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
 * DW_AT_frame_base. DWT_NOT_FOUND without the attribute. An entry that libdw cannot decode is one
 * piece of DWT_BASE_OTHER with no operations.
 */
DWT_API enum dwt_status
dwt_die_walk_locations(Dwarf_Die *die, unsigned attribute,
		       enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece),
		       void *data);

/*
 * Visits the pieces of a variable that are somewhere at the address; a DW_AT_const_value that is
 * a number counts as one. DWT_NOT_FOUND if there are none.
 */
DWT_API enum dwt_status dwt_die_walk_location_at(
	Dwarf_Die *variable, uint64_t link_pc,
	enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece), void *data);

/* Hears of one piece of a variable or parameter. */
typedef enum dwt_status dwt_variable_visitor(void *data, Dwarf_Die *variable, Dwarf_Die *type,
					     const struct dwt_location_piece *piece);

/* Visits each piece that is somewhere, of the scope's own variables. Typedefs are kept. */
DWT_API enum dwt_status dwt_die_collect_vars(Dwarf_Die *scope, dwt_variable_visitor *visit,
					     void *data);

/*
 * Visits each piece at a fixed address (DWT_BASE_ADDRESS) anywhere below a unit or scope, so in
 * namespaces and functions too. Types are peeled.
 */
DWT_API enum dwt_status dwt_die_collect_global_vars(Dwarf_Die *root, dwt_variable_visitor *visit,
						    void *data);

/*
 * The variable or parameter of that name in the innermost scope, from `scope` down, that covers
 * the address and has one. It may be optimised out, and hides an outer one all the same.
 */
DWT_API enum dwt_status dwt_die_find_variable_at(Dwarf_Die *scope, const char *name,
						 uint64_t link_pc, Dwarf_Die *variable);

/* An object that an address falls in, and the variable that leads to it. */
struct dwt_variable_match {
	size_t struct_size;
	Dwarf_Die variable;
	Dwarf_Die type;	 /* of the object, with typedefs kept */
	uint64_t offset; /* within the object */
	bool is_pointee; /* the variable points to the object; else it is the object */
};

/* In place of a register: the function's DW_AT_frame_base. */
#define DWT_REGISTER_FRAME_BASE 0xffffffffU

/*
 * The first of the scope's own variables that explains the address reg + displacement at link_pc.
 */
DWT_API enum dwt_status dwt_die_find_variable_by_reg(Dwarf_Die *scope, uint64_t link_pc,
						     unsigned reg, int64_t displacement,
						     struct dwt_variable_match *match);

/* The variable anywhere below a unit or scope whose storage covers the data address. */
DWT_API enum dwt_status dwt_die_find_variable_by_addr(Dwarf_Die *root, uint64_t link_address,
						      struct dwt_variable_match *match);

/*
 * Where a variable of the function has a location, as "@<function+[0-12,20-31]>": half-open ranges
 * of offsets from the entry, which are negative in code that lies before it.
 */
DWT_API enum dwt_status dwt_die_get_var_range(Dwarf_Die *function, Dwarf_Die *variable,
					      char **text);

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
