/* One ELF file, asked by link-time address: those that objdump and addr2line use. */
#ifndef DWTYPE_MODULE_H
#define DWTYPE_MODULE_H

#include <dwtype/access.h>
#include <dwtype/context.h>

DWT_BEGIN_DECLS

/* Owned by its context. */
struct dwt_module;
struct dwt_mapping;

/* No instruction yields more accesses than this. */
#define DWT_MAX_ACCESSES 4

/*
 * Opens an ELF file and finds its debug file. One build is one module, at whatever paths, and
 * stays until each opening has been dropped. A file without DWARF opens: see
 * dwt_module_debug_problem(). Should it only declare a type or variable, the libraries that it
 * needs are opened too, if they lie on its run path or beside it.
 */
DWT_API enum dwt_status dwt_module_open(struct dwt_context *context, const char *path,
					struct dwt_module **module);

/*
 * Since 0.2. The same for the file that a mapping of <dwtype/process.h> stands for: by descriptor,
 * image in memory, path and root, or build ID alone. Its addresses are not needed.
 */
DWT_API enum dwt_status dwt_module_open_mapped(struct dwt_context *context,
					       const struct dwt_mapping *mapping,
					       struct dwt_module **module);

/*
 * The module that an access names by these two, of which build_id may be NULL. It stays until it
 * is dropped, or until DWT_FORGET_RESULTS.
 */
DWT_API enum dwt_status dwt_module_find(struct dwt_context *context, const char *path,
					const char *build_id, struct dwt_module **module);

/*
 * Undoes one opening. The last frees the module's file and caches. Types and strings that it
 * returned stay valid, and a later sample in the file opens it again.
 */
DWT_API void dwt_module_drop(struct dwt_context *context, struct dwt_module *module);

/* The build ID in lower-case hexadecimal, or NULL if the file has none. */
DWT_API const char *dwt_module_build_id(const struct dwt_module *module);

/* NULL if the module has usable DWARF; else a message with the file, the cause and the remedy. */
DWT_API const char *dwt_module_debug_problem(const struct dwt_module *module);

/*
 * What the instruction at link_pc accesses: one result for each memory operand, explicit ones
 * first, or one result with a reason. Set struct_size in accesses[0]; it serves as the stride.
 * Writes at most capacity results, and their number to count.
 */
DWT_API enum dwt_status dwt_module_resolve(struct dwt_module *module, uint64_t link_pc,
					   struct dwt_access *accesses, size_t capacity,
					   size_t *count);

/*
 * Visits a line for each type that was considered for the result of that index: where it came
 * from, and why it won or lost. The text is for people, may change, and lasts for the visit. This
 * analyses the function again, so it is slow. DWT_NOT_FOUND if no type was considered.
 */
DWT_API enum dwt_status dwt_module_explain(struct dwt_module *module, uint64_t link_pc,
					   size_t operand,
					   enum dwt_status (*visit)(void *data, const char *line),
					   void *data);

/* The link-time address of the symbol or function of that name, or DWT_NOT_FOUND. */
DWT_API enum dwt_status dwt_module_find_symbol(struct dwt_module *module, const char *name,
					       uint64_t *link_address);

/*
 * Visits functions by rising address: all if name is NULL, else those of that plain, qualified
 * or mangled name, with the compiler's clones of them. DWT_NOT_FOUND if there is none.
 */
DWT_API enum dwt_status dwt_module_walk_functions(
	struct dwt_module *module, const char *name,
	enum dwt_status (*visit)(void *data, const char *name, uint64_t link_entry), void *data);

/*
 * Visits each instruction of the function that holds link_pc, by rising address, cold parts
 * included. DWT_NOT_FOUND if no function holds it.
 */
DWT_API enum dwt_status
dwt_module_walk_instructions(struct dwt_module *module, uint64_t link_pc,
			     enum dwt_status (*visit)(void *data, uint64_t link_pc), void *data);

/*
 * Writes the instruction's assembly text, cut to capacity, with the symbol that it calls or reaches
 * from the PC as " <name>". The text is for people, and may change. DWT_NOT_FOUND if there is none.
 */
DWT_API enum dwt_status dwt_module_disassemble(struct dwt_module *module, uint64_t link_pc,
					       char *text, size_t capacity);

/*
 * Since 0.2. Analyses all of the module, and stores the answers in the existing folder as
 * BUILD-ID.dwtype, whole or not at all. Open the libraries that it needs first, as they may define
 * its types. DWT_NOT_FOUND if it has no debug information, DWT_UNSUPPORTED without a build ID.
 * A context with a store does this on as many threads as its option `jobs` allows.
 */
DWT_API enum dwt_status dwt_module_write_index(struct dwt_context *context,
					       struct dwt_module *module, const char *folder);

DWT_END_DECLS

#endif
