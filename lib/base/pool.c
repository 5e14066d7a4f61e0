#include "base/pool.h"

#include <string.h>

struct entry {
	uint64_t key_size;
	unsigned char record[];
};

/* Keys whose hashes collide take the following hash values; *hash ends on a free one. */
static struct entry *find(const struct pool *pool, const void *key, size_t key_size, uint64_t *hash)
{
	struct entry *entry;

	for (*hash = dwi_hash_bytes(key, key_size); (entry = dwi_map_get(&pool->by_hash, *hash));
	     ++*hash)
		if (entry->key_size == key_size && memcmp(entry->record, key, key_size) == 0)
			break;
	return entry;
}

/* What to look for and, unless record_size is 0, what to add if it is not there. */
struct pool_request {
	const void *bytes;
	size_t key_size, given_size, record_size;
};

static struct entry *obtain(struct pool *pool, const struct pool_request *request)
{
	uint64_t hash;
	struct entry *entry = find(pool, request->bytes, request->key_size, &hash);

	if (entry)
		return entry;
	if (pool->shared) {
		pthread_mutex_lock(&pool->shared->lock);
		entry = obtain(&pool->shared->pool, request);
		pthread_mutex_unlock(&pool->shared->lock);
	} else if (request->record_size) {
		entry = dwi_arena_alloc(&pool->arena, 1, sizeof(*entry) + request->record_size);
		if (entry) {
			entry->key_size = request->key_size;
			memcpy(entry->record, request->bytes, request->given_size);
		}
	}
	return entry && dwi_map_put(&pool->by_hash, hash, entry) ? entry : NULL;
}

static void *record_of(struct entry *entry)
{
	return entry ? entry->record : NULL;
}

void *dwi_pool_intern(struct pool *pool, const void *key, size_t key_size, size_t record_size)
{
	return record_of(
		obtain(pool, &(struct pool_request){ key, key_size, key_size, record_size }));
}

void *dwi_pool_add(struct pool *pool, const void *record, size_t key_size, size_t record_size)
{
	return record_of(
		obtain(pool, &(struct pool_request){ record, key_size, record_size, record_size }));
}

void *dwi_pool_find(const struct pool *pool, const void *key, size_t key_size)
{
	/* All that this can change is which of the shared records the pool remembers. */
	return record_of(
		obtain((struct pool *)pool, &(struct pool_request){ key, key_size, 0, 0 }));
}

void *dwi_pool_copy(struct pool *pool, const void *bytes, size_t size)
{
	void *copy;

	if (!pool->shared)
		return dwi_arena_copy(&pool->arena, bytes, size);
	pthread_mutex_lock(&pool->shared->lock);
	copy = dwi_pool_copy(&pool->shared->pool, bytes, size);
	pthread_mutex_unlock(&pool->shared->lock);
	return copy;
}

const char *dwi_pool_string(struct pool *pool, const char *string)
{
	size_t length = strlen(string);

	return dwi_pool_intern(pool, string, length, length + 1);
}

void *dwi_pool_next(const struct pool *pool, size_t *cursor)
{
	return record_of(dwi_map_next(&pool->by_hash, cursor));
}

size_t dwi_pool_size(const struct pool *pool)
{
	size_t size = pool->arena.total + dwi_map_size(&pool->by_hash);

	if (pool->shared) {
		pthread_mutex_lock(&pool->shared->lock);
		size += dwi_pool_size(&pool->shared->pool);
		pthread_mutex_unlock(&pool->shared->lock);
	}
	return size;
}

void dwi_pool_free(struct pool *pool)
{
	dwi_map_free(&pool->by_hash);
	dwi_arena_free(&pool->arena);
	pool->shared = NULL;
}
