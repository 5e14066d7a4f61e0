/* An index as a debug format: it knows functions and globals, and holds analyses for others. */
#ifndef DWT_DEBUGINFO_INDEX_INDEX_H
#define DWT_DEBUGINFO_INDEX_INDEX_H

#include "debuginfo/debuginfo.h"
#include "debuginfo/index/coder.h"

enum {
	MAX_REASON =
		DWT_REASON_UNSUPPORTED_LANGUAGE /* the last that this version of the format has */
};

/* The tables of a module that is read from an index; else NULL. */
struct index_tables *dwi_debuginfo_index(struct debuginfo *debuginfo);

/* The key of the analyses of such a module's function. */
uint64_t dwi_stored_function_number(const struct function *function);

/* Passes on the status of reading a record. Damage is named in the last error and a warning. */
enum dwt_status dwi_check_stored(struct debuginfo *debuginfo, enum dwt_status status);

/* An address in each function of an index that is being written; the first has number 1. */
typedef VEC(uint64_t) function_numbering;

/* Writes which function each byte of code is in, and what is known of each function. */
enum dwt_status dwi_store_functions(struct debuginfo *debuginfo, struct index_tables *index,
				    function_numbering *functions);

/* Writes which variable each byte of data is in. */
enum dwt_status dwi_store_globals(struct debuginfo *debuginfo, struct index_tables *index);

/* records.c: what both the reader and the writer code. */

/* From the record's key up to `end`. Function 0 is one whose debug information is damaged. */
struct stored_code {
	uint64_t end;
	uint64_t function;
};

struct stored_global {
	uint64_t end;
	uint64_t address, size; /* of the whole variable */
	const char *name;
	const struct dwt_type *type;
};

void dwi_code_stored_code(struct coder *coder, struct stored_code *code);
void dwi_code_stored_global(struct coder *coder, struct stored_global *global);

/* Codes all but the function's description and unit. Its ranges are read into the arena. */
void dwi_code_function(struct coder *coder, struct arena *arena, struct function *function,
		       const char **name);

#endif
