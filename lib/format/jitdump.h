/* The jitdump files that JIT compilers write for perf: code, names and lines, over time. */
#ifndef DWT_FORMAT_JITDUMP_H
#define DWT_FORMAT_JITDUMP_H

#include "base/environment.h"
#include "base/vec.h"

/* One function at one place. It holds offsets into the file, which may grow and move. */
struct jitdump_code {
	uint64_t address; /* run-time */
	uint64_t size;
	uint64_t since; /* on the dump's clock */
	uint64_t until; /* when it moved away; else UINT64_MAX */
	size_t name_offset;
	size_t bytes_offset; /* 0 if the producer writes something else than instructions */
	size_t lines_offset; /* of its DEBUG_INFO record; 0 if it has none */
};

/* A zeroed one has read nothing. */
struct jitdump {
	VEC(struct jitdump_code) codes; /* in the file's order */
	unsigned machine;
	bool uses_cpu_counter; /* else times are CLOCK_MONOTONIC nanoseconds */
	bool is_cut;	       /* the bytes end inside a record */

	const uint8_t *bytes;
	size_t size;
	size_t next_record;
	size_t pending_lines;
	struct pool by_address;
	bool big_endian;
	bool is_closed;
	bool has_biased_lines, has_plain_lines;
};

/*
 * Reads the records that are new since the last call, given the whole file again. The bytes must
 * outlast their use. After a failure, the codes before the damage are sound.
 */
enum dwt_status dwi_jitdump_read(struct environment *env, const char *path, const void *bytes,
				 size_t size, struct jitdump *dump);

void dwi_jitdump_free(struct jitdump *dump);

/* Holds from its offset into the code up to the next higher one. */
struct jitdump_line {
	uint64_t offset;
	const char *file; /* in the dump's bytes, maybe without a NUL; NULL if it is garbled */
	size_t file_length;
	uint32_t line; /* 0 for code that belongs to no line */
};

/* Visits the code's lines in the file's order. */
enum dwt_status dwi_jitdump_walk_lines(const struct jitdump *dump, const struct jitdump_code *code,
				       enum dwt_status (*visit)(void *data,
								const struct jitdump_line *line),
				       void *data);

#endif
