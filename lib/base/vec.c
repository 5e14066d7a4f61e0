#include "base/vec.h"

#include "base/util.h"

void *dwi_vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t larger = MAX(MAX(wanted, *capacity * 2), 8);
	void *moved;

	if (larger > SIZE_MAX / 2 / item_size)
		return items;
	moved = realloc(items, larger * item_size);
	if (!moved)
		return items;
	*capacity = larger;
	return moved;
}

size_t dwi_count_at_most(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * item_size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int dwi_compare_keys(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
