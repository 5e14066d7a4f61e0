/* Writes synthetic perf.data files from the layouts in linux/perf_event.h. Nothing is freed. */
#ifndef DWT_TESTS_PERF_WRITER_H
#define DWT_TESTS_PERF_WRITER_H

#include <linux/perf_event.h>

#include "base/text.h"

#define USUAL_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER)

/* The event of index N has the ID N + 100. All have a trailer on their other records. */
struct written_event {
	const char *name;
	uint32_t type, breakpoint_type;
	uint64_t config;
	uint64_t fields; /* 0 for USUAL_FIELDS */
	uint64_t read_format, branch_type, register_mask;
	unsigned precise_ip;
};

/* Fields that the event has and this lacks are filled with noise. */
struct written_sample {
	unsigned event;
	uint16_t misc; /* 0 for user mode */
	uint32_t pid, tid, cpu;
	uint64_t ip, time, address, period, weight, data_source;
	const uint64_t *chain, *registers;
	size_t chain_length;
	const char *stack;
};

struct written_mapping {
	uint16_t misc; /* 0 for user mode */
	uint32_t pid;
	uint64_t time, start, size, offset;
	const char *path;
	const char *build_id; /* hexadecimal */
};

enum packing {
	PACK_NONE,
	PACK_COMPRESSED = 81,
	PACK_COMPRESSED2 = 83,
};

struct perf_writer {
	bool big_endian, is_pipe, is_directory;
	bool has_short_longs; /* as a 32-bit recorder has */
	enum packing packing;
	const char *architecture;      /* NULL for x86_64 */
	const char *release;	       /* of the kernel; may be NULL */
	const char *processor;	       /* NULL for an unknown one */
	const char *simpleperf_events; /* if set, the file has simpleperf's notes, with this list */
	uint32_t line_size;
	struct written_event events[8];
	size_t event_count;
	struct text records, build_ids;
};

/* A writer with one timer event. */
struct perf_writer *new_writer(void);

void write_sample(struct perf_writer *writer, struct written_sample sample);
void write_mapping(struct perf_writer *writer, struct written_mapping mapping);
void write_fork(struct perf_writer *writer, uint64_t time, uint32_t pid, uint32_t tid,
		uint32_t parent);
void write_exec(struct perf_writer *writer, uint64_t time, uint32_t pid);
void write_round(struct perf_writer *writer);

/* Any other record, as 64-bit words. */
void write_words(struct perf_writer *writer, uint32_t type, const uint64_t *words, size_t count);

/* One of simpleperf's own records, which is not padded; in pieces if it is larger than `piece`. */
void write_simpleperf(struct perf_writer *writer, uint32_t type, const void *body, size_t size,
		      size_t piece);

/* An entry of the header's table, in the old form that does not give the size. */
void write_build_id(struct perf_writer *writer, uint16_t mode, const char *path, const char *id);

/* Saves the recording under that name in the scratch folder, and returns its path. */
const char *save_recording(const struct perf_writer *writer, const char *name);

#endif
