#include "base/map.h"

#include <stdlib.h>
#include <string.h>

uint64_t dwi_hash_bytes(const void *bytes, size_t size)
{
	const unsigned char *next = bytes;
	uint64_t hash = dwi_hash_word(0, size), word;

	for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
		memcpy(&word, next, sizeof(word));
		hash = dwi_hash_word(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *next++;
	return dwi_hash_word(hash, word);
}

static bool grow(struct map *map)
{
	struct map larger = { .count = map->count,
			      .capacity = map->capacity ? map->capacity * 2 : 16 };

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*dwi_map_probe(&larger, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = larger;
	return true;
}

bool dwi_map_put(struct map *map, uint64_t key, void *value)
{
	struct map_slot *slot;

	if (map->count * 4 >= map->capacity * 3 && !grow(map))
		return false;
	slot = dwi_map_probe(map, key);
	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
	return true;
}

void *dwi_map_remove(struct map *map, uint64_t key)
{
	struct map_slot *slot = map->count ? dwi_map_probe(map, key) : NULL;
	size_t mask = map->capacity - 1;
	void *value = slot ? slot->value : NULL;

	if (!value)
		return NULL;
	slot->value = NULL;
	map->count--;
	/* The gap would hide the rest of the run from a probe, so place those again. */
	for (size_t i = (slot - map->slots + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		struct map_slot moved = map->slots[i];

		map->slots[i].value = NULL;
		*dwi_map_probe(map, moved.key) = moved;
	}
	return value;
}

void *dwi_map_next(const struct map *map, size_t *cursor)
{
	while (*cursor < map->capacity) {
		void *value = map->slots[(*cursor)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void dwi_map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
