/* Arithmetic on offsets, which may be anything that a file says, and so must not overflow. */
#ifndef DWT_BASE_ARITHMETIC_H
#define DWT_BASE_ARITHMETIC_H

#include <stdint.h>

/* Address arithmetic wraps, as it does in the machine. */
static inline int64_t wrap_add(int64_t left, int64_t right)
{
	return (int64_t)((uint64_t)left + (uint64_t)right);
}

static inline int64_t wrap_subtract(int64_t left, int64_t right)
{
	return (int64_t)((uint64_t)left - (uint64_t)right);
}

static inline int64_t wrap_multiply(int64_t left, int64_t right)
{
	return (int64_t)((uint64_t)left * (uint64_t)right);
}

static inline uint64_t magnitude(int64_t number)
{
	return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static inline uint64_t gcd(uint64_t left, uint64_t right)
{
	while (right > 1) {
		uint64_t rest = left % right;

		left = right;
		right = rest;
	}
	return right ? 1 : left;
}

/* The remainder that is not negative. */
static inline int64_t modulo(int64_t number, uint64_t divisor)
{
	uint64_t rest = magnitude(number) % divisor;

	return (int64_t)(number < 0 && rest ? divisor - rest : rest);
}

#endif
