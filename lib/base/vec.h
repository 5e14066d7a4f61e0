/* A typed, growing array. A zeroed one is empty. The macros evaluate vec more than once. */
#ifndef DWT_BASE_VEC_H
#define DWT_BASE_VEC_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): a type or a declarator cannot be parenthesised */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

#define VEC_FOR_EACH(item, vec)                                                                    \
	for (__typeof__((vec)->items + 0) item = (vec)->items;                                     \
	     item && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for wanted items in all; false when out of memory. */
#define VEC_RESERVE(vec, wanted)                                                                   \
	((wanted) <= (vec)->capacity ||                                                            \
	 ((vec)->items =                                                                           \
		  dwi_vec_grow((vec)->items, &(vec)->capacity, (wanted), sizeof(*(vec)->items)),   \
	  (wanted) <= (vec)->capacity))

/* Appends the item; false when out of memory. */
#define VEC_PUSH(vec, ...)                                                                         \
	(VEC_RESERVE(vec, (vec)->count + 1) &&                                                     \
	 ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))

#define VEC_SORT(vec, compare)                                                                     \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)      \
			  : (void)0)

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* The larger array; when out of memory, items itself with capacity unchanged. */
void *dwi_vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/*
 * In an array sorted by a uint64_t that starts each item: how many items have one that is at
 * most key. The last of them is the only one whose range can hold key.
 */
size_t dwi_count_at_most(const void *items, size_t count, size_t item_size, uint64_t key);

/* For qsort, on items that start with a uint64_t. */
int dwi_compare_keys(const void *left, const void *right);

#endif
