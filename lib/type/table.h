/* The types of one context: shapes, which are a cache, and interned types, which last. */
#ifndef DWT_TYPE_TABLE_H
#define DWT_TYPE_TABLE_H

#include "base/environment.h"
#include "base/text.h"

struct type_source;

/* Zero it and set env. */
struct type_table {
	struct environment *env;
	struct pool types;
	uint32_t type_count;
	VEC(struct type_source *) sources;
	/* The next source that `own` links against, from a cursor of 0; NULL past the last. */
	struct type_source *(*next_linked)(struct type_source *own, size_t *cursor);

	struct map shapes;  /* by the key of their entry */
	struct arena arena; /* holds the shapes, and what sources keep as long */
	struct text key;
	uint64_t misses[256]; /* hashes of recent searches in shapes that found nothing */

	/*
	 * Out of memory, this layer answers "unknown" and sets this. Whoever asked must then drop
	 * what they concluded and call dwi_types_forget().
	 */
	bool out_of_memory;
};

/* Call before the source is freed. Forgets all shapes. */
void dwi_types_remove_source(struct type_table *table, const struct type_source *source);

/* Frees all shapes, and clears out_of_memory. Interned types stay. */
void dwi_types_forget(struct type_table *table);

/* The bytes that dwi_types_forget() would free. Sources keep about a map's worth besides. */
static inline size_t dwi_types_size(const struct type_table *table)
{
	return table->arena.total + 2 * dwi_map_size(&table->shapes);
}

/* Frees the interned types too. The table can be used again. */
void dwi_types_free(struct type_table *table);

/* Zeroed memory that lasts as long as the shapes; NULL sets out_of_memory. */
void *dwi_types_alloc(struct type_table *table, size_t count, size_t item_size);

/* The context's copy of a string; NULL for NULL, and when out of memory. */
const char *dwi_types_string(struct type_table *table, const char *string);

/* The same for a text, which is freed. */
const char *dwi_types_text(struct type_table *table, struct text *text);

/* Whether a call succeeded; notes it if it ran out of memory. */
static inline bool dwi_types_check(struct type_table *table, enum dwt_status status)
{
	table->out_of_memory |= status == DWT_NO_MEMORY;
	return status == DWT_OK;
}

#endif
