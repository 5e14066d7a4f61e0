/*
 * Turns values into the bytes of an index's records, and back. One function describes a record for
 * both ways: each call takes the value to write, or gives the one that it read. What a record
 * names, such as a string or a type, is stored once in a table of its own and referred to by
 * number.
 *
 * The order of the calls is the released format, which docs/index.md describes.
 */
#ifndef DWT_DEBUGINFO_INDEX_CODER_H
#define DWT_DEBUGINFO_INDEX_CODER_H

#include "format/tables.h"
#include "type/owner.h"
#include "type/table.h"

enum index_table {
	TABLE_STRINGS,
	TABLE_LISTS,
	TABLE_TYPES,
	TABLE_POSITIONS,
	TABLE_OWNERS,
	VALUE_TABLES,
	TABLE_CODE = VALUE_TABLES, /* by address */
	TABLE_GLOBALS,		   /* by address */
	TABLE_FUNCTIONS,	   /* by number, as are the next three */
	TABLE_FLOWS,
	TABLE_CALLS,
	TABLE_LOOPS,
	TABLE_RELIANCES, /* one record for the module, or none */
};

/* An index that is being read or written. Zero it, and set types and one of the next two. */
struct index_tables {
	struct type_table *types;
	struct tables *source;
	struct tables_writer *target;
	/* What has been read, by number; or the numbers of what has been written, by address. */
	struct map values[VALUE_TABLES];
	unsigned depth;
};

void dwi_index_tables_free(struct index_tables *index);

/* One record. After a failure, every value reads as 0 or NULL. */
struct coder {
	struct index_tables *index;
	struct text bytes;
	struct reader rest;
	uint64_t key;
	enum dwt_status status;
};

static inline bool dwi_is_reading(const struct coder *coder)
{
	return coder->index->source;
}

/* Starts on the record with that key; when reading, the last whose key is at most that. */
struct coder dwi_begin_record(struct index_tables *index, enum index_table table, uint64_t key);

/* The same for a record that must be there under that very key. */
struct coder dwi_begin_numbered(struct index_tables *index, enum index_table table,
				uint64_t number);

/* Stores the record when writing, and frees the coder. It sets no error. */
enum dwt_status dwi_end_record(struct coder *coder, enum index_table table);

/* Marks the record as damaged unless the condition holds. Says whether all is well so far. */
bool dwi_expect(struct coder *coder, bool condition);

uint64_t dwi_code_number(struct coder *coder, uint64_t number, uint64_t maximum);

/* A number as its distance from `base`, in either direction. */
uint64_t dwi_code_near(struct coder *coder, uint64_t number, uint64_t base);

/* How many items follow, each of which takes a byte at least. */
size_t dwi_code_count(struct coder *coder, size_t count);

/* When reading, zeroed room for the items, or NULL after a failure. When writing, `items`. */
void *dwi_code_array(struct coder *coder, struct arena *arena, const void *items, size_t count,
		     size_t item_size);

/* Each of these may be NULL. What is written must be the context's own copy. */
const char *dwi_code_string(struct coder *coder, const char *string);
const char *const *dwi_code_list(struct coder *coder, const char *const *strings);
const struct dwt_type *dwi_code_type(struct coder *coder, const struct dwt_type *type);
const struct dwt_position *dwi_code_position(struct coder *coder,
					     const struct dwt_position *position);
const struct dwt_owner *dwi_code_owner(struct coder *coder, const struct dwt_owner *owner);

/* A string that need not be the context's copy when it is written. */
const char *dwi_code_word(struct coder *coder, const char *name);

/* Codes an lvalue in place. */
#define CODE(kind, coder, field) ((field) = dwi_code_##kind(coder, field))
#define CODE_UP_TO(maximum, coder, field) ((field) = dwi_code_number(coder, field, maximum))
#define CODE_NEAR(base, coder, field)                                                              \
	((field) = (__typeof__(field))dwi_code_near(coder, (uint64_t)(field), base))

#endif
