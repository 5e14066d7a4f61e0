/*
 * A cache of items of one size. They lie side by side in the order of their making, so only what is
 * used takes memory, and adding one allocates nothing. When it is full, it starts over.
 */
#ifndef DWT_BASE_MEMO_H
#define DWT_BASE_MEMO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of each item. */
struct memo_key {
	uint64_t place; /* what it is hashed by */
	uint64_t owner;
};

struct memo {
	uint32_t *slots; /* the number of an item, counted from 1; 0 in a free slot */
	char *items;
	size_t item_size;
	uint32_t count, capacity;
	uint32_t slot_mask; /* it grows with count, so that a small memo stays in the CPU's cache */
};

/* Makes room for items of up to about that many bytes in all. False when out of memory. */
bool dwi_memo_init(struct memo *memo, size_t item_size, size_t bytes);
void dwi_memo_free(struct memo *memo);

static inline uint32_t *dwi_memo_slot(const struct memo *memo, uint64_t place)
{
	return &memo->slots[(place * UINT64_C(0x9e3779b97f4a7c15)) >> 32 & memo->slot_mask];
}

static inline void *dwi_memo_item(const struct memo *memo, uint32_t number)
{
	return memo->items + (number - 1) * memo->item_size;
}

/* The item with that key, or NULL. */
static inline void *dwi_memo_find(const struct memo *memo, struct memo_key key)
{
	size_t index = dwi_memo_slot(memo, key.place) - memo->slots;

	for (; memo->slots[index]; index = (index + 1) & memo->slot_mask) {
		struct memo_key *item = dwi_memo_item(memo, memo->slots[index]);

		if (item->place == key.place && item->owner == key.owner)
			return item;
	}
	return NULL;
}

/* An item with that key, for the caller to fill in. The other items may be gone. */
void *dwi_memo_add(struct memo *memo, struct memo_key key);

#endif
