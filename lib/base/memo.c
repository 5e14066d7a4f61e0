#include "base/memo.h"

#include <stdlib.h>
#include <string.h>

enum {
	SLOTS_PER_ITEM = 4, /* each collision costs a look at another item */
	FEWEST_ITEMS = 256,
};

bool dwi_memo_init(struct memo *memo, size_t item_size, size_t bytes)
{
	*memo = (struct memo){ .item_size = item_size,
			       .capacity = FEWEST_ITEMS,
			       .slot_mask = FEWEST_ITEMS * SLOTS_PER_ITEM - 1 };
	while (memo->capacity * item_size <= bytes / 2)
		memo->capacity *= 2;
	memo->slots = malloc(sizeof(*memo->slots) * SLOTS_PER_ITEM * memo->capacity);
	memo->items = malloc(memo->capacity * item_size);
	if (!memo->slots || !memo->items) {
		dwi_memo_free(memo);
		return false;
	}
	memset(memo->slots, 0, sizeof(*memo->slots) * (memo->slot_mask + 1));
	return true;
}

void dwi_memo_free(struct memo *memo)
{
	free(memo->slots);
	free(memo->items);
	*memo = (struct memo){ 0 };
}

static void place_item(struct memo *memo, uint32_t number)
{
	const struct memo_key *key = dwi_memo_item(memo, number);
	size_t index = dwi_memo_slot(memo, key->place) - memo->slots;

	while (memo->slots[index])
		index = (index + 1) & memo->slot_mask;
	memo->slots[index] = number;
}

static void make_room(struct memo *memo)
{
	if (memo->count == memo->capacity)
		memo->count = 0;
	else
		memo->slot_mask = 2 * memo->slot_mask + 1;
	memset(memo->slots, 0, sizeof(*memo->slots) * (memo->slot_mask + 1));
	for (uint32_t number = 1; number <= memo->count; number++)
		place_item(memo, number);
}

void *dwi_memo_add(struct memo *memo, struct memo_key key)
{
	struct memo_key *item;

	if (memo->count * SLOTS_PER_ITEM > memo->slot_mask)
		make_room(memo);
	item = dwi_memo_item(memo, ++memo->count);
	*item = key;
	place_item(memo, memo->count);
	return item;
}
