#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

enum {
	ALIGNMENT = 8,
	SMALLEST_CHUNK = 1024,
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	LARGEST_CHUNK = 0, /* each object on its own, so that an overrun shows */
#else
	LARGEST_CHUNK = 64 * 1024,
#endif
};

struct arena_chunk {
	struct arena_chunk *previous;
	_Alignas(ALIGNMENT) unsigned char bytes[];
};

static void *alloc_in_new_chunk(struct arena *arena, size_t size)
{
	size_t usual = MIN(MAX(arena->total, (size_t)SMALLEST_CHUNK), (size_t)LARGEST_CHUNK);
	size_t capacity = MAX(size, usual);
	struct arena_chunk *chunk = malloc(sizeof(*chunk) + capacity);

	if (!chunk)
		return NULL;
	arena->total += capacity;
	if (arena->chunk && size >= usual) {
		/* A large object fills its chunk, so the current one keeps serving. */
		chunk->previous = arena->chunk->previous;
		arena->chunk->previous = chunk;
	} else {
		chunk->previous = arena->chunk;
		arena->chunk = chunk;
		arena->capacity = capacity;
		arena->used = size;
	}
	return chunk->bytes;
}

void *dwi_arena_alloc(struct arena *arena, size_t count, size_t item_size)
{
	size_t size;
	void *room;

	if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
		return NULL;
	size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (arena->chunk && size <= arena->capacity - arena->used) {
		room = arena->chunk->bytes + arena->used;
		arena->used += size;
	} else {
		room = alloc_in_new_chunk(arena, size);
	}
	return room ? memset(room, 0, size) : NULL;
}

void *dwi_arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = dwi_arena_alloc(arena, size + 1, 1);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

void dwi_arena_free(struct arena *arena)
{
	while (arena->chunk) {
		struct arena_chunk *previous = arena->chunk->previous;

		free(arena->chunk);
		arena->chunk = previous;
	}
	*arena = (struct arena){ 0 };
}
