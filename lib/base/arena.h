/* Memory for objects that are all freed together. A zeroed arena is empty. */
#ifndef DWT_BASE_ARENA_H
#define DWT_BASE_ARENA_H

#include <stddef.h>

struct arena {
	struct arena_chunk *chunk;
	size_t used;	 /* of the current chunk */
	size_t capacity; /* of the current chunk */
	size_t total;	 /* bytes taken from malloc */
};

/* Zeroed room for count items, aligned to 8 bytes; NULL when out of memory. */
void *dwi_arena_alloc(struct arena *arena, size_t count, size_t item_size);

/* A copy of size bytes, followed by a NUL; NULL when out of memory. */
void *dwi_arena_copy(struct arena *arena, const void *bytes, size_t size);

/* Frees everything and leaves the arena empty. */
void dwi_arena_free(struct arena *arena);

#endif
