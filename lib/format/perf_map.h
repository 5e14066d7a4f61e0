/* perf-PID.map files: a line of start, size and name for each piece of JIT code. */
#ifndef DWT_FORMAT_PERF_MAP_H
#define DWT_FORMAT_PERF_MAP_H

#include "base/environment.h"

struct perf_map_entry {
	uint64_t address; /* run-time */
	uint64_t size;
	const char *name; /* in the file's bytes, without a NUL */
	size_t name_length;
};

/*
 * Visits the entries in the file's order. Lines of another form are skipped, with one warning
 * that names the first of them.
 */
enum dwt_status
dwi_perf_map_walk(struct environment *env, const char *path, const void *bytes, size_t size,
		  enum dwt_status (*visit)(void *data, const struct perf_map_entry *entry),
		  void *data);

#endif
