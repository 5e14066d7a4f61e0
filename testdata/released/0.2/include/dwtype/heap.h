/*
 * Heap blocks, and the calls that allocated them.
 *
 * A library that is preloaded into the program notes them in a file. If that lies beside a
 * recording, each access with a data address gets its block: see docs/allocations.md.
 */
#ifndef DWTYPE_HEAP_H
#define DWTYPE_HEAP_H

#include <dwtype/context.h>

DWT_BEGIN_DECLS

/*
 * The next two live as long as the context. Only the library makes them, and fields may be added
 * at the end.
 */

/* One call in the program's own code, past wrappers such as operator new. Names may be NULL. */
struct dwt_allocation {
	const char *module;
	const char *function;
	const char *file;
	uint32_t line;
	bool is_estimated; /* only a sample of its blocks was noted, and these two are scaled: */
	uint64_t blocks, bytes;
	uint64_t smallest, largest; /* bytes in a block */
};

struct dwt_block {
	uint64_t start; /* run-time */
	uint64_t size;
	const struct dwt_allocation *allocation;
	uint32_t weight; /* how many blocks it stands for; 1 unless they were sampled */
};

/* The file name of the preloaded library, in the folder libexec/dwtype. */
#define DWT_HEAP_PRELOAD_NAME "dwtype-allocations.so"

/* The environment variable that gives the preloaded library the absolute path of the notes. */
#define DWT_HEAP_NOTES_VARIABLE "DWTYPE_ALLOCATIONS"

/*
 * Starts empty notes at path. Processes that are this one's own children note nothing, so that the
 * variables can be set for the perf that runs the program.
 */
DWT_API enum dwt_status dwt_heap_begin_notes(struct dwt_context *context, const char *path);

/* Moves the notes to RECORDING.allocations, and warns of what they could not see. */
DWT_API enum dwt_status dwt_heap_keep_notes(struct dwt_context *context, const char *path,
					    const char *recording);

DWT_END_DECLS

#endif
