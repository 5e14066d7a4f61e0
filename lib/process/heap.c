/*
 * Finding the block at an address and a time.
 *
 * Blocks are classed by size, in powers of two. Two blocks of one class that are live together
 * start at least half the class's size apart. So each such cell of addresses has a plain sequence
 * of blocks over time, and an address can only be in a block from one of three cells of each class.
 */
#include "process/heap.h"

enum {
	CELLS_REACHED = 3,
	MAX_ANCESTORS = 32,
};

/* Sizes from 2 to this power up to twice that. */
static unsigned class_of(uint64_t size)
{
	return 63 - __builtin_clzll(size);
}

static uint64_t group_of(uint64_t life, bool is_map, unsigned class)
{
	return life << 7 | (uint64_t)is_map << 6 | class;
}

static int by_place_and_birth(const void *left, const void *right)
{
	const struct heap_block *a = left, *b = right;

	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	if (a->cell != b->cell)
		return COMPARE(a->cell, b->cell);
	return a->birth != b->birth ? COMPARE(a->birth, b->birth) : COMPARE(a->death, b->death);
}

static int by_pid_and_time(const void *left, const void *right)
{
	const struct heap_life *a = left, *b = right;

	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->since, b->since);
}

enum dwt_status dwi_heap_index(struct environment *env, struct heap *heap)
{
	struct heap_notes *notes = &heap->notes;

	if (!VEC_RESERVE(&heap->lives, notes->lives.count) ||
	    !VEC_RESERVE(&heap->blocks, notes->blocks.count))
		return FAIL_NO_MEMORY(env);
	VEC_FOR_EACH(life, &notes->lives)
		heap->lives.items[heap->lives.count++] =
			(struct heap_life){ .pid = life->pid, .since = life->since, .noted = life };
	VEC_FOR_EACH(block, &notes->blocks) {
		unsigned class = class_of(block->size);

		heap->lives.items[block->life].classes[block->is_map] |= UINT64_C(1) << class;
		heap->blocks.items[heap->blocks.count++] = (struct heap_block){
			.group = group_of(block->life, block->is_map, class),
			.cell = block->start >> class,
			.birth = block->birth,
			.death = block->death,
			.stack = block->stack,
			.is_remainder = block->is_remainder,
			.public = { block->start, block->size, NULL, 1U << block->shift },
		};
	}
	VEC_FREE(&notes->blocks);
	VEC_SORT(&heap->lives, by_pid_and_time);
	VEC_SORT(&heap->blocks, by_place_and_birth);
	return DWT_OK;
}

/* The last of the sorted items that does not come after the key, or NULL. */
static void *last_up_to(const void *key, void *items, size_t count, size_t size,
			int (*compare)(const void *, const void *))
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare((char *)items + middle * size, key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (char *)items + (low - 1) * size : NULL;
}

static const struct heap_life *find_life(const struct heap *heap, uint64_t pid, uint64_t time)
{
	const struct heap_life key = { .pid = pid, .since = time };
	const struct heap_life *life = last_up_to(&key, heap->lives.items, heap->lives.count,
						  sizeof(key), by_pid_and_time);

	return life && life->pid == pid ? life : NULL;
}

static struct heap_block *find_in_life(const struct heap *heap, const struct heap_life *life,
				       bool is_map, uint64_t time, uint64_t address)
{
	for (uint64_t left = life->classes[is_map]; left; left &= left - 1) {
		unsigned class = __builtin_ctzll(left);
		struct heap_block key = { .group = group_of(life->noted - heap->notes.lives.items,
							    is_map, class),
					  .cell = address >> class,
					  .birth = time,
					  .death = UINT64_MAX };

		for (int i = 0; i < CELLS_REACHED; i++, key.cell--) {
			struct heap_block *block =
				last_up_to(&key, heap->blocks.items, heap->blocks.count,
					   sizeof(key), by_place_and_birth);

			if (!block || block->group != key.group ||
			    block->cell + CELLS_REACHED <= address >> class)
				break;
			if (block->cell == key.cell && time < block->death &&
			    address - block->public.start < block->public.size)
				return block;
		}
	}
	return NULL;
}

/* A child has the blocks that its parent had at the fork, until it frees them. */
static struct heap_block *find_inherited(const struct heap *heap, const struct heap_life *life,
					 bool is_map, uint64_t time, uint64_t address,
					 unsigned depth)
{
	struct heap_block *block = life ? find_in_life(heap, life, is_map, time, address) : NULL;

	if (block || !life || !life->noted->parent_pid || depth == MAX_ANCESTORS)
		return block;
	block = find_inherited(heap,
			       find_life(heap, life->noted->parent_pid, life->noted->parent_since),
			       is_map, life->since, address, depth + 1);
	return block && time < dwi_heap_time_of_free(life->noted, block->public.start) ? block
										       : NULL;
}

struct heap_block *dwi_heap_find(const struct heap *heap, int32_t pid, uint64_t time,
				 uint64_t address)
{
	const struct heap_life *life = find_life(heap, (uint32_t)pid, time);
	struct heap_block *block = find_inherited(heap, life, false, time, address, 0);

	return block ? block : find_inherited(heap, life, true, time, address, 0);
}

void dwi_heap_free(struct heap *heap)
{
	dwi_heap_notes_free(&heap->notes);
	VEC_FREE(&heap->blocks);
	VEC_FREE(&heap->lives);
	dwi_pool_free(&heap->sites);
	dwi_pool_free(&heap->kinds);
	*heap = (struct heap){ 0 };
}
