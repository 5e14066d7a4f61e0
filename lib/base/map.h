/* A hash map from 64-bit keys to pointers that are not NULL. A zeroed one is empty. */
#ifndef DWT_BASE_MAP_H
#define DWT_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct map_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct map {
	struct map_slot *slots;
	size_t count;
	size_t capacity; /* 0 or a power of two */
};

/* Folds value into a running hash. */
static inline uint64_t dwi_hash_word(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}

/* For a key of two numbers. With one as the running hash, pairs of an equal xor would collide. */
static inline uint64_t dwi_hash_pair(uint64_t first, uint64_t second)
{
	return dwi_hash_word(dwi_hash_word(0, first), second);
}

uint64_t dwi_hash_bytes(const void *bytes, size_t size);

static inline uint64_t dwi_hash_name(const char *name)
{
	return dwi_hash_bytes(name, strlen(name));
}

/* The first slot that a probe for key looks at. The map must have slots. */
static inline struct map_slot *dwi_map_home(const struct map *map, uint64_t key)
{
	return &map->slots[dwi_hash_word(0, key) & (map->capacity - 1)];
}

/* The slot that holds key, or the free one where it would go. The map must have slots. */
static inline struct map_slot *dwi_map_probe(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, index = dwi_map_home(map, key) - map->slots;

	while (map->slots[index].value && map->slots[index].key != key)
		index = (index + 1) & mask;
	return &map->slots[index];
}

/* The value of key, or NULL. */
static inline void *dwi_map_get(const struct map *map, uint64_t key)
{
	return map->count ? dwi_map_probe(map, key)->value : NULL;
}

/* The bytes that its slots take. */
static inline size_t dwi_map_size(const struct map *map)
{
	return map->capacity * sizeof(*map->slots);
}

/* Adds or replaces; false when out of memory. */
bool dwi_map_put(struct map *map, uint64_t key, void *value);

/* Removes key and returns the value that it had, or NULL. */
void *dwi_map_remove(struct map *map, uint64_t key);

/* Each value in turn, in no order, then NULL. Start with *cursor at 0. */
void *dwi_map_next(const struct map *map, size_t *cursor);

/* Frees the slots, not the values, and leaves the map empty. */
void dwi_map_free(struct map *map);

#endif
