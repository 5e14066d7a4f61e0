/*
 * Formulas of three integers that compile to straight-line code. The test computes each in C, and
 * by running the operations that the decoders make of the compiled code.
 */
#ifndef FORMULAS_H
#define FORMULAS_H

#include <stdint.h>

#define FORMULAS(F)                                                                                \
	F(scaled_sum, a + b * 8 + 24)                                                              \
	F(scaled_difference, a - b * 16)                                                           \
	F(stride, a + b * 56)                                                                      \
	F(product_sum, a + b * c)                                                                  \
	F(product_difference, a - b * c)                                                           \
	F(signed_index, a + (uint64_t)(int32_t)b * 4)                                              \
	F(unsigned_index, a + (uint64_t)(uint32_t)b * 8)                                           \
	F(byte_index, a + (uint64_t)(uint8_t)b * 2)                                                \
	F(signed_long_product, a + (uint64_t)(int32_t)b * (uint64_t)(int32_t)c)                    \
	F(unsigned_long_product, a + (uint64_t)(uint32_t)b * (uint32_t)c)                          \
	F(narrow_sum, (uint32_t)(a + b - 7))                                                       \
	F(narrow_signed_byte, (uint32_t)(int8_t)a)                                                 \
	F(signed_half, (uint64_t)(int16_t)a)                                                       \
	F(second_byte, (a >> 8) & 0xff)                                                            \
	F(field, (a >> 13) & 0x1f)                                                                 \
	F(signed_field, (uint64_t)((int64_t)(a << 20) >> 57))                                      \
	F(narrow_signed_field, (uint32_t)((int32_t)((uint32_t)a << 5) >> 20))                      \
	F(placed_field, (a & 0x3f) << 9)                                                           \
	F(placed_signed_word, (uint64_t)(int32_t)a << 3)                                           \
	F(placed_signed_field, (uint64_t)((int64_t)(a << 50) >> 50) << 4)                          \
	F(inserted_field, (a & ~UINT64_C(0x7f0000)) | (b & 0x7f) << 16)                            \
	F(inserted_low_field, (a & ~UINT64_C(0x1fff)) | ((b >> 20) & 0x1fff))                      \
	F(second_byte_set, a | 0x400)                                                              \
	F(high_bit_set, a | UINT64_C(1) << 45)                                                     \
	F(high_bit_cleared, a & ~(UINT64_C(1) << 50))                                              \
	F(repeated_mask, (a & UINT64_C(0x0f0f0f0f0f0f0f0f)) ^ b)                                   \
	F(rotated_mask, (uint32_t)a & 0xf000000f)                                                  \
	F(and_not, a & ~(b >> 3))                                                                  \
	F(negation, -(a << 2))                                                                     \
	F(complement, (uint32_t)~a)                                                                \
	F(signed_shift, b + (uint64_t)((int64_t)a >> 7))                                           \
	F(narrow_shift, (uint32_t)a >> 9)                                                          \
	F(long_constant, a ^ UINT64_C(0x123456789abcdef1))                                         \
	F(negative_constant, a *(uint64_t)-4321)                                                   \
	F(page_sum, a + 0x5000)

#endif
