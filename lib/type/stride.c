/* Sums and multiples of strides. */
#include "type/stride.h"

#include "base/util.h"

enum {
	LARGEST_POWER = 1 << 30
};

/* A step too large to keep is still a multiple of some power of two. */
static int32_t narrowed(int64_t step)
{
	uint64_t size = magnitude(step);

	return (int32_t)(size <= INT32_MAX ? step : (int64_t)MIN(size & -size, LARGEST_POWER));
}

struct stride dwi_stride_with(struct stride stride, int64_t step)
{
	int32_t carried = narrowed(step);

	stride.unit = gcd(stride.unit, magnitude(carried));
	for (unsigned i = 0; carried && i < MAX_STRIDE_STEPS; i++) {
		int32_t present = stride.steps[i];

		if (magnitude(present) == magnitude(carried)) {
			stride.steps[i] = MAX(present, carried);
			return stride;
		}
		if (magnitude(present) < magnitude(carried)) {
			stride.steps[i] = carried;
			carried = present;
		}
	}
	if (carried)
		stride.steps[MAX_STRIDE_STEPS - 1] = (int32_t)gcd(
			magnitude(stride.steps[MAX_STRIDE_STEPS - 1]), magnitude(carried));
	return stride;
}

struct stride dwi_stride_sum(struct stride left, struct stride right)
{
	if (!left.unit)
		return right;
	for (unsigned i = 0; i < MAX_STRIDE_STEPS && right.steps[i]; i++)
		left = dwi_stride_with(left, right.steps[i]);
	return left;
}

struct stride dwi_stride_scaled(struct stride stride, int64_t factor)
{
	struct stride scaled = { 0 };

	for (unsigned i = 0; i < MAX_STRIDE_STEPS && stride.steps[i]; i++)
		scaled = dwi_stride_with(scaled, (int64_t)stride.steps[i] * narrowed(factor));
	return scaled;
}

struct stride dwi_stride_within(struct stride stride, uint64_t size)
{
	struct stride rest = { 0 };

	for (unsigned i = 0; i < MAX_STRIDE_STEPS && stride.steps[i]; i++)
		if (magnitude(stride.steps[i]) % size)
			rest = dwi_stride_with(rest, stride.steps[i]);
	return rest;
}

struct stride dwi_stride_without(struct stride stride, unsigned index)
{
	struct stride rest = { 0 };

	for (unsigned i = 0, kept = 0; i < MAX_STRIDE_STEPS && stride.steps[i]; i++) {
		if (i == index)
			continue;
		rest.steps[kept++] = stride.steps[i];
		rest.unit = gcd(magnitude(stride.steps[i]), rest.unit);
	}
	return rest;
}
