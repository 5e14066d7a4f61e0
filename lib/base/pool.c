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

void *dwi_pool_intern(struct pool *pool, const void *key, size_t key_size, size_t record_size)
{
	uint64_t hash;
	struct entry *entry = find(pool, key, key_size, &hash);

	if (entry)
		return entry->record;
	entry = dwi_arena_alloc(&pool->arena, 1, sizeof(*entry) + record_size);
	if (!entry || !dwi_map_put(&pool->by_hash, hash, entry))
		return NULL;
	entry->key_size = key_size;
	return memcpy(entry->record, key, key_size);
}

void *dwi_pool_find(const struct pool *pool, const void *key, size_t key_size)
{
	uint64_t hash;
	struct entry *entry = find(pool, key, key_size, &hash);

	return entry ? entry->record : NULL;
}

const char *dwi_pool_string(struct pool *pool, const char *string)
{
	size_t length = strlen(string);

	return dwi_pool_intern(pool, string, length, length + 1);
}

void *dwi_pool_next(const struct pool *pool, size_t *cursor)
{
	struct entry *entry = dwi_map_next(&pool->by_hash, cursor);

	return entry ? entry->record : NULL;
}

void dwi_pool_free(struct pool *pool)
{
	dwi_map_free(&pool->by_hash);
	dwi_arena_free(&pool->arena);
}
