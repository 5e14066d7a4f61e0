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
	size_t low = 0;

	/* Written so that no branch depends on a key: it would be mispredicted half of the time. */
	for (; count > 0; count /= 2) {
		const char *middle = (const char *)items + (low + count / 2) * item_size;

		low += -(size_t)(*(const uint64_t *)middle <= key) & (count - count / 2);
	}
	return low;
}

int dwi_compare_keys(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
