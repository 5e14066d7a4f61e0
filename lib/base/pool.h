/*
 * Records that are unique by their leading bytes, and never move: interned strings, or counters
 * under a key of several fields. A zeroed pool is empty.
 */
#ifndef DWT_BASE_POOL_H
#define DWT_BASE_POOL_H

#include <pthread.h>

#include "base/arena.h"
#include "base/map.h"

struct pool {
	struct map by_hash;
	struct arena arena;
	/* If set, it holds the records, and this pool only remembers them to spare the lock. */
	struct shared_pool *shared;
};

/* Its records must not change once they are in it. */
struct shared_pool {
	pthread_mutex_t lock;
	struct pool pool;
};

/*
 * The record that starts with the key; a new one has record_size bytes, zero after the key.
 * A struct used as a key must have no padding. NULL when out of memory.
 */
void *dwi_pool_intern(struct pool *pool, const void *key, size_t key_size, size_t record_size);

/* The same, but a new record is a copy of the whole of `record`. */
void *dwi_pool_add(struct pool *pool, const void *record, size_t key_size, size_t record_size);

/* A copy of some bytes that lasts as long as the records; NULL when out of memory. */
void *dwi_pool_copy(struct pool *pool, const void *bytes, size_t size);

/* The record that starts with the key, or NULL. */
void *dwi_pool_find(const struct pool *pool, const void *key, size_t key_size);

/* The pool's one copy of the string; NULL when out of memory. */
const char *dwi_pool_string(struct pool *pool, const char *string);

/* Each record in turn, in no order, then NULL. Start with *cursor at 0. */
void *dwi_pool_next(const struct pool *pool, size_t *cursor);

/* The bytes that it takes, with all shared records. */
size_t dwi_pool_size(const struct pool *pool);

/* Frees all records but shared ones, and leaves the pool zeroed. */
void dwi_pool_free(struct pool *pool);

#endif
