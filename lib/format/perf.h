/* perf.data in all its forms, as a sequence of samples and of changes to address spaces. */
#ifndef DWT_FORMAT_PERF_H
#define DWT_FORMAT_PERF_H

#include "base/environment.h"
#include "base/reader.h"
#include "base/vec.h"

enum {
	PERF_BUILD_ID_BYTES = 20
};

/* The parts of a perf_event_attr that matter here. */
struct perf_event {
	const char *name; /* in the environment's strings; NULL if the file gives none */
	uint32_t type;
	uint32_t breakpoint_type;
	uint64_t config;
	uint64_t period; /* 0 if perf asked for a frequency */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint64_t user_register_mask;
	uint64_t interrupt_register_mask;
	uint32_t index;
	int32_t clock;
	uint8_t precise_ip;
	bool has_clock;
	bool has_trailer; /* other records than samples end with a time and an ID too */
	bool excludes_user;
	bool excludes_kernel;
};

struct perf_build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[PERF_BUILD_ID_BYTES];
};

/* Turns the processor's counter into perf's clock, as perf_event_mmap_page describes. */
struct perf_time_conversion {
	uint64_t shift, multiplier, zero; /* multiplier is 0 if unknown */
};

/* What is known so far. Strings are in the environment's, or NULL. */
struct perf_info {
	VEC(struct perf_event *) events;
	uint32_t revision; /* rises when the events, their names or the machine change */
	const char *architecture;
	const char *release;
	const char *processor; /* on x86, such as "AuthenticAMD,25,17,1" */
	uint32_t cpu_count;
	uint32_t cache_line_size;
	struct perf_time_conversion time_conversion;
	struct perf_build_id kernel_build_id;
	const char *kernel_symbols; /* simpleperf's copy of kallsyms; it lasts as the reader does */
	bool is_from_simpleperf;
	bool has_calls_in_chains; /* a caller is an address within its call, not the one after */

	uint64_t sample_records;
	uint64_t unreadable_records; /* too short for their fields, or of no known event */
	uint64_t late_changes; /* that came too late to be put before the samples after them */
	uint64_t lost_records;
	uint64_t lost_samples;
	uint64_t trace_bytes;
	uint64_t bytes_done, bytes_total;
	bool is_cut_short;
	bool has_spe_trace;
};

/* Registers in the kernel's order: one word for each bit of mask. */
struct perf_registers {
	uint64_t mask; /* 0 if there are none, or they are a 32-bit task's */
	struct reader words;
};

/* A field that the event lacks is 0. */
struct perf_sample {
	uint64_t ip, address, period, weight, data_source;
	uint32_t cpu;
	struct reader call_chain;
	struct reader stack;
	struct perf_registers user_registers, interrupt_registers;
};

/* How the path of the kernel's mapping starts. The name of a symbol may follow. */
#define PERF_KERNEL_PREFIX "[kernel.kallsyms]"

/* The path that all code from the compiler of Android's runtime is given. */
#define PERF_ANDROID_JIT_PATH "[JIT app cache]"

struct perf_mapping {
	uint64_t start, size, file_offset;
	const char *path;
	struct perf_build_id build_id; /* from the record, else from the file's header */
	bool is_id_from_header;	       /* so perf read it from the path, after the run */
	uint64_t device, inode;	       /* 0 if unknown */
	bool is_data, is_shared;
};

enum perf_record_kind {
	PERF_KIND_SAMPLE,
	PERF_KIND_MAPPING,
	PERF_KIND_FORK,
	PERF_KIND_EXEC,
	PERF_KIND_EXIT, /* of a process's first thread; only rings tell it */
};

/* What it points to is valid until the next record is asked for. */
struct perf_record {
	enum perf_record_kind kind;
	uint16_t misc; /* PERF_RECORD_MISC_* */
	int32_t pid, tid;
	uint64_t time; /* 0 if unknown */
	const struct perf_event *event;
	union {
		struct perf_sample sample;
		struct perf_mapping mapping;
		int32_t parent_pid;
	};
};

struct perf_reader;

/* Opens a file, a pipe or a directory. Messages go to env, which must outlive the reader. */
enum dwt_status dwi_perf_open(struct environment *env, const char *path,
			      struct perf_reader **reader);

/* The same for a descriptor, which stays the caller's. */
enum dwt_status dwi_perf_open_fd(struct environment *env, int fd, const char *name,
				 struct perf_reader **reader);

/* NULL is ignored. */
void dwi_perf_close(struct perf_reader *reader);

/* The same pointer for the reader's whole life. */
const struct perf_info *dwi_perf_info(const struct perf_reader *reader);

/*
 * The next record in time order. DWT_NOT_FOUND at the end, and where damage ends the data; for
 * rings, when none is due.
 */
enum dwt_status dwi_perf_next(struct perf_reader *reader, struct perf_record *record);

#endif
