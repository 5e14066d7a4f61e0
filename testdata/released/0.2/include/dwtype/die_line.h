/* Source files and lines. The conventions are in dwtype/die.h. */
#ifndef DWTYPE_DIE_LINE_H
#define DWTYPE_DIE_LINE_H

#include <elfutils/libdw.h>

#include <dwtype/status.h>

DWT_BEGIN_DECLS

/* A place in the source, and the code that it stands for. */
struct dwt_source_line {
	size_t struct_size;
	uint64_t link_pc; /* where that code starts */
	const char *file; /* absolute or relative to dwt_cu_get_comp_dir(); NULL if unknown */
	uint32_t line;	  /* 0 for code that the compiler ties to no line */
	uint32_t column;  /* 0 if unknown */
	bool is_statement;
};

/*
 * The line-table row that covers the address, be it a statement or not. `unit` is any DIE in it.
 * The rows of a function that the linker discarded cover nothing.
 */
DWT_API enum dwt_status dwt_cu_find_lineinfo(Dwarf_Die *unit, uint64_t link_pc,
					     struct dwt_source_line *line);

/* The directory in which the unit was compiled, or NULL. */
DWT_API const char *dwt_cu_get_comp_dir(Dwarf_Die *unit);

/*
 * The first path in the unit's file table that ends with `name`, or that `name` ends with, by
 * whole components. The file system is not consulted.
 */
DWT_API enum dwt_status dwt_cu_find_realpath(Dwarf_Die *unit, const char *name, const char **path);

/* The file that declares the DIE, following origin and specification links. */
DWT_API enum dwt_status dwt_die_get_decl_file(Dwarf_Die *die, const char **file);

/* The file, and the line, of the call that an inlined instance stands for. */
DWT_API enum dwt_status dwt_die_get_call_file(Dwarf_Die *instance, const char **file);
DWT_API enum dwt_status dwt_die_get_call_lineno(Dwarf_Die *instance, uint32_t *line);

/*
 * For a unit, visits the statement rows, then each function's declaration and each inlined call.
 * For a function or an inlined instance, visits its own statement rows, its declaration, and the
 * calls inlined directly into it. Lines may repeat. DWT_NOT_FOUND without a line table.
 */
DWT_API enum dwt_status
dwt_die_walk_lines(Dwarf_Die *root,
		   enum dwt_status (*visit)(void *data, const struct dwt_source_line *line),
		   void *data);

/*
 * The address after a function's prologue: the row marked as its end, else the second statement
 * row, which in optimised code may be at the entry itself. DWT_NOT_FOUND if there is neither.
 */
DWT_API enum dwt_status dwt_die_skip_prologue(Dwarf_Die *function, uint64_t *link_pc);

DWT_END_DECLS

#endif
