/*
 * The unknown part of an offset: a sum of multiples of a few steps. In table[i].row[j] they are
 * the size of an element of `table`, and of one of `row`. They are kept apart, since each must be
 * explained by some array. A step is negative where the code walks downwards.
 */
#ifndef DWT_TYPE_STRIDE_H
#define DWT_TYPE_STRIDE_H

#include <stdbool.h>

#include "base/arithmetic.h"

enum {
	MAX_STRIDE_STEPS = 3
};

/* A zeroed one says that the offset is exact. */
struct stride {
	uint32_t unit;			 /* the greatest common divisor of the steps */
	int32_t steps[MAX_STRIDE_STEPS]; /* by falling magnitude, and then zeros */
};

/* Adds a step. With no room for it, the two smallest become their common divisor. */
struct stride dwi_stride_with(struct stride stride, int64_t step);
struct stride dwi_stride_sum(struct stride left, struct stride right);
struct stride dwi_stride_scaled(struct stride stride, int64_t factor);
/* What is left once an array of elements of that size has explained the multiples of it. */
struct stride dwi_stride_within(struct stride stride, uint64_t size);
/* Drops the step at that index. */
struct stride dwi_stride_without(struct stride stride, unsigned index);

static inline unsigned dwi_stride_count(struct stride stride)
{
	unsigned count = 0;

	while (count < MAX_STRIDE_STEPS && stride.steps[count])
		count++;
	return count;
}

/* Whether some step goes from one object of that size to another. */
static inline bool dwi_stride_repeats(struct stride stride, uint64_t size)
{
	for (unsigned i = 0; size && i < MAX_STRIDE_STEPS && stride.steps[i]; i++)
		if (magnitude(stride.steps[i]) % size == 0)
			return true;
	return false;
}

static inline bool dwi_stride_has(struct stride stride, int32_t step)
{
	return stride.steps[0] == step || stride.steps[1] == step || stride.steps[2] == step;
}

static inline bool dwi_stride_same(struct stride left, struct stride right)
{
	return left.steps[0] == right.steps[0] && left.steps[1] == right.steps[1] &&
	       left.steps[2] == right.steps[2];
}

#endif
