#include "format/jit_bytes.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

void patch_uint(struct bytes *bytes, size_t offset, uint64_t value, size_t size)
{
	if (offset + size > sizeof(bytes->data))
		abort();
	for (size_t i = 0; i < size; i++)
		bytes->data[offset + (bytes->big_endian ? size - 1 - i : i)] = value >> 8 * i;
}

void put_uint(struct bytes *bytes, uint64_t value, size_t size)
{
	patch_uint(bytes, bytes->size, value, size);
	bytes->size += size;
}

void put_bytes(struct bytes *bytes, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		put_uint(bytes, ((const uint8_t *)data)[i], 1);
}

void put_dump_header(struct bytes *dump, uint32_t padding, uint64_t flags)
{
	const uint32_t words[] = { 0x4a695444, 1, 40, EM_X86_64, padding, 77 };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		put_uint(dump, words[i], 4);
	put_uint(dump, 0, 8);
	put_uint(dump, flags, 8);
}

size_t begin_dump_record(struct bytes *dump, uint32_t type, uint64_t time)
{
	put_uint(dump, type, 4);
	put_uint(dump, 0, 4);
	put_uint(dump, time, 8);
	return dump->size - 16;
}

void end_dump_record(struct bytes *dump, size_t start)
{
	patch_uint(dump, start + 4, dump->size - start, 4);
}

static size_t begin_code_record(struct bytes *dump, uint32_t type, uint64_t time, uint64_t address)
{
	size_t start = begin_dump_record(dump, type, time);

	put_uint(dump, 77, 4);
	put_uint(dump, 77, 4);
	put_uint(dump, 0, 8);
	put_uint(dump, address, 8);
	return start;
}

void put_dump_load(struct bytes *dump, uint64_t time, uint64_t address, const char *name,
		   const void *code, size_t size)
{
	size_t start = begin_code_record(dump, 0, time, address);

	put_uint(dump, size, 8);
	put_uint(dump, 0, 8);
	put_bytes(dump, name, strlen(name) + 1);
	put_bytes(dump, code, size);
	end_dump_record(dump, start);
}

void put_dump_move(struct bytes *dump, uint64_t time, uint64_t from, uint64_t to, uint64_t size)
{
	size_t start = begin_code_record(dump, 1, time, from);

	put_uint(dump, to, 8);
	put_uint(dump, size, 8);
	put_uint(dump, 0, 8);
	end_dump_record(dump, start);
}

void put_dump_lines(struct bytes *dump, uint64_t address, const struct dump_line *lines,
		    size_t count)
{
	size_t start = begin_dump_record(dump, 2, 1);

	put_uint(dump, address, 8);
	put_uint(dump, count, 8);
	for (const struct dump_line *line = lines; line < lines + count; line++) {
		put_uint(dump, address + line->offset, 8);
		put_uint(dump, line->line, 4);
		put_uint(dump, 0, 4);
		put_bytes(dump, line->file,
			  (line->file_size ? line->file_size : strlen(line->file)) + 1);
	}
	end_dump_record(dump, start);
}

uint8_t *mutated_copy(const struct bytes *bytes, uint64_t *seed, size_t *size)
{
	uint8_t *copy;

	*size = next_random(seed) % 4 ? bytes->size : 1 + next_random(seed) % bytes->size;
	copy = malloc(*size);
	if (!copy)
		abort();
	memcpy(copy, bytes->data, *size);
	for (uint64_t changes = 1 + next_random(seed) % 4; changes; changes--) {
		size_t offset = next_random(seed) % *size;

		copy[offset] = next_random(seed) % 2 ? next_random(seed) : 0;
	}
	return copy;
}
