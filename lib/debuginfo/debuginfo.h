/*
 * What the debug information of one image says, in whichever format it is. Where it is silent, the
 * image's symbols and unwind tables stand in. Addresses are link-time ones, and what a call returns
 * lives until it is closed. "Not there" is DWT_NOT_FOUND and leaves the last error alone.
 */
#ifndef DWT_DEBUGINFO_DEBUGINFO_H
#define DWT_DEBUGINFO_DEBUGINFO_H

#include "elf/image.h"
#include "type/shape.h"

struct debuginfo;

/* Fails only for lack of memory. The image must outlive it; its types join the table. */
enum dwt_status dwi_debuginfo_open(struct image *image, struct type_table *types,
				   struct debuginfo **debuginfo);

/* NULL is ignored. */
void dwi_debuginfo_close(struct debuginfo *debuginfo);

/* The bytes of its own indexes and of its image's, as far as they are built. */
size_t dwi_debuginfo_size(const struct debuginfo *debuginfo);

struct image *dwi_debuginfo_image(const struct debuginfo *debuginfo);

/* NULL without debug information that an analysis can use. */
struct type_source *dwi_debuginfo_types(struct debuginfo *debuginfo);

/* Why there is no usable debug information: the file, the cause and the remedy. Else NULL. */
const char *dwi_debuginfo_problem(const struct debuginfo *debuginfo);

/* libdw's handle, for users of the helpers; NULL unless the format is DWARF. */
struct Dwarf *dwi_debuginfo_libdw(const struct debuginfo *debuginfo);

/* For higher layers to keep what they conclude about the module. It is emptied with the shapes. */
struct map *dwi_debuginfo_notes(struct debuginfo *debuginfo);

/* Functions. */

struct function {
	uint64_t entry;
	const char *symbol; /* at entry, such as "parse.isra.0"; NULL if there is none */
	const struct address_range *ranges; /* sorted and disjoint; cold parts included */
	size_t range_count;
	bool is_described;    /* else it is known only from a symbol or from unwind tables */
	bool is_local;	      /* its symbol cannot be named from outside the module */
	bool is_folded;	      /* the linker gave this code to several functions, and this is one */
	bool lacks_variables; /* its description says nothing of what is in its frame */
	/* It has no ranges or locations if gcc copied an identical function's code. */
	struct debug_entry description;
	/* Why its description can give no types, with the remedy, and as a reason; else NULL. */
	const char *gap;
	enum dwt_reason gap_reason;
	void *unit; /* the format's own: where its lines are; may be NULL */
};

static inline bool dwi_function_holds(const struct function *function, uint64_t address)
{
	size_t count = dwi_count_at_most(function->ranges, function->range_count,
					 sizeof(*function->ranges), address);

	return count && address < function->ranges[count - 1].high;
}

/* The out-of-line function that holds address; always the same pointer for one function. */
enum dwt_status dwi_find_function(struct debuginfo *debuginfo, uint64_t address,
				  const struct function **function);

typedef enum dwt_status function_visitor(void *data, const struct function *function);

/* Visits functions by rising entry; name is as for dwt_module_walk_functions(). */
enum dwt_status dwi_walk_functions(struct debuginfo *debuginfo, const char *name,
				   function_visitor *visit, void *data);

/* The same for those in a function's unit; DWT_LIMIT_EXCEEDED if they have max_bytes of code. */
enum dwt_status dwi_walk_unit(struct debuginfo *debuginfo, const struct function *function,
			      uint64_t max_bytes, function_visitor *visit, void *data);

/* Whether the symbols show that all functions together are smaller than that. */
bool dwi_has_less_code_than(struct debuginfo *debuginfo, uint64_t bytes);

/*
 * The line that covers pc in a function, which need not be described; DWT_NOT_FOUND for line 0.
 * The file is in the environment's strings.
 */
enum dwt_status dwi_find_line(struct debuginfo *debuginfo, const struct function *function,
			      uint64_t pc, const char **file, uint32_t *line);

/* The same for the place where a call is inlined into the function. */
enum dwt_status dwi_find_call_line(const struct function *function, const struct debug_entry *call,
				   const char **file, uint32_t *line);

/*
 * Whether the code at pc is known to come from a column where no statement starts, such as that of
 * an assignment's `=`. It is slow on a new unit.
 */
bool dwi_is_inside_statement(struct debuginfo *debuginfo, const struct function *function,
			     uint64_t pc);

/* Variables. `near`, which may be NULL, is an entry whose unit is tried first. */

struct global {
	uint64_t address;
	uint64_t size;
	const char *symbol;		/* NULL if only the debug information knows it */
	bool is_described;		/* else only the symbol table knows it */
	struct debug_entry description; /* its definition, or a declaration with a type */
};

/* The variable that covers address. With `near`, most look-ups need no pass over all units. */
enum dwt_status dwi_find_global(struct debuginfo *debuginfo, const struct debug_entry *near,
				enum data_space space, uint64_t address, struct global *global);

/* The variable or function that has this symbol name: as declared near, else as defined here. */
enum dwt_status dwi_find_declaration(struct debuginfo *debuginfo, const struct debug_entry *near,
				     const char *symbol, struct debug_entry *entry);

#endif
