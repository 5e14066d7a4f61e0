/*
 * Reads untrusted bytes within bounds. A read past the end gives zero and sets `failed`, which
 * stays set, so a parser can read a whole record and check once.
 */
#ifndef DWT_BASE_READER_H
#define DWT_BASE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct reader {
	const uint8_t *next;
	size_t left;
	bool big_endian;
	bool failed;
};

static inline struct reader dwi_reader(const void *bytes, size_t size, bool big_endian)
{
	return (struct reader){ .next = bytes, .left = size, .big_endian = big_endian };
}

/* Steps over size bytes and returns them; NULL if fewer are left. */
static inline const uint8_t *dwi_read_bytes(struct reader *reader, uint64_t size)
{
	const uint8_t *bytes = reader->next;

	if (size > reader->left) {
		reader->failed = true;
		reader->left = 0;
		return NULL;
	}
	if (size)
		reader->next += size;
	reader->left -= size;
	return bytes;
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t dwi_read_uint(struct reader *reader, size_t size)
{
	const uint8_t *bytes = dwi_read_bytes(reader, size);
	uint64_t value = 0;

	if (!bytes)
		return 0;
	memcpy(&value, bytes, size);
	if (reader->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		value = __builtin_bswap64(value);
	return reader->big_endian ? value >> (64 - 8 * size) : value;
}

/* A signed integer of 1 to 8 bytes. */
static inline int64_t dwi_read_int(struct reader *reader, size_t size)
{
	uint64_t sign = UINT64_C(1) << (8 * size - 1);

	return (int64_t)((dwi_read_uint(reader, size) ^ sign) - sign);
}

static inline uint8_t dwi_read_u8(struct reader *reader)
{
	return dwi_read_uint(reader, 1);
}

static inline uint16_t dwi_read_u16(struct reader *reader)
{
	return dwi_read_uint(reader, 2);
}

static inline uint32_t dwi_read_u32(struct reader *reader)
{
	return dwi_read_uint(reader, 4);
}

static inline uint64_t dwi_read_u64(struct reader *reader)
{
	return dwi_read_uint(reader, 8);
}

/* A LEB128 number; bits past the 64th are dropped. */
static inline uint64_t dwi_read_leb128(struct reader *reader, bool is_signed)
{
	uint64_t value = 0, shift = 0;
	uint8_t byte;

	do {
		byte = dwi_read_u8(reader);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && shift < 64 && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

/* A string whose NUL lies within bounds; NULL if it does not. */
static inline const char *dwi_read_string(struct reader *reader)
{
	size_t length = reader->left ? strnlen((const char *)reader->next, reader->left) : 0;

	return (const char *)dwi_read_bytes(reader, (uint64_t)length + 1);
}

/* Steps over size bytes and returns a reader of them alone. */
static inline struct reader dwi_read_part(struct reader *reader, uint64_t size)
{
	const uint8_t *bytes = dwi_read_bytes(reader, size);
	struct reader part = dwi_reader(bytes, bytes ? size : 0, reader->big_endian);

	part.failed = reader->failed;
	return part;
}

#endif
