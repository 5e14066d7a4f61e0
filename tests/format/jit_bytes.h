/* Writes jitdump files and other binary layouts, field by field, in either byte order. */
#ifndef DWT_TESTS_JIT_BYTES_H
#define DWT_TESTS_JIT_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bytes {
	uint8_t data[8192];
	size_t size;
	bool big_endian;
};

void put_uint(struct bytes *bytes, uint64_t value, size_t size);
void put_bytes(struct bytes *bytes, const void *data, size_t size);
void patch_uint(struct bytes *bytes, size_t offset, uint64_t value, size_t size);

/* For x86-64. */
void put_dump_header(struct bytes *dump, uint32_t padding, uint64_t flags);

/* Returns what end_dump_record() takes. */
size_t begin_dump_record(struct bytes *dump, uint32_t type, uint64_t time);
void end_dump_record(struct bytes *dump, size_t start);

void put_dump_load(struct bytes *dump, uint64_t time, uint64_t address, const char *name,
		   const void *code, size_t size);
void put_dump_move(struct bytes *dump, uint64_t time, uint64_t from, uint64_t to, uint64_t size);

struct dump_line {
	uint64_t offset; /* as written, with any bias */
	uint32_t line;
	const char *file;
	size_t file_size; /* without the last NUL; 0 is its length */
};

void put_dump_lines(struct bytes *dump, uint64_t address, const struct dump_line *lines,
		    size_t count);

/* A copy on the heap, of just the right size, with a few bytes changed and maybe its end cut. */
uint8_t *mutated_copy(const struct bytes *bytes, uint64_t *seed, size_t *size);

#endif
