/*
 * Records that are unique by their leading bytes, and never move: interned strings, or counters
 * under a key of several fields. A zeroed pool is empty.
 */
#ifndef DWT_BASE_POOL_H
#define DWT_BASE_POOL_H

#include "base/arena.h"
#include "base/map.h"

struct pool {
	struct map by_hash;
	struct arena arena;
};

/*
 * The record that starts with the key; a new one has record_size bytes, zero after the key.
 * A struct used as a key must have no padding. NULL when out of memory.
 */
void *dwi_pool_intern(struct pool *pool, const void *key, size_t key_size, size_t record_size);

/* The record that starts with the key, or NULL. */
void *dwi_pool_find(const struct pool *pool, const void *key, size_t key_size);

/* The pool's one copy of the string; NULL when out of memory. */
const char *dwi_pool_string(struct pool *pool, const char *string);

/* Each record in turn, in no order, then NULL. Start with *cursor at 0. */
void *dwi_pool_next(const struct pool *pool, size_t *cursor);

/* Frees all records and leaves the pool empty. */
void dwi_pool_free(struct pool *pool);

#endif
