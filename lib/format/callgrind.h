/* What valgrind's callgrind counted at each instruction. docs/simulation.md says what is read. */
#ifndef DWT_FORMAT_CALLGRIND_H
#define DWT_FORMAT_CALLGRIND_H

#include "base/environment.h"
#include "base/vec.h"

/* The events that concern data. A read is even, and a write is odd. */
enum callgrind_event {
	CALLGRIND_READS,
	CALLGRIND_WRITES,
	CALLGRIND_FIRST_READ_MISSES,
	CALLGRIND_FIRST_WRITE_MISSES,
	CALLGRIND_LAST_READ_MISSES,
	CALLGRIND_LAST_WRITE_MISSES,
	CALLGRIND_EVENTS,
};

enum {
	CALLGRIND_MOST_OBJECTS = 30000
};

/* A program or library. Its path is in the environment's strings; "???" stands for no file. */
struct callgrind_object {
	const char *path;
};

/* The own cost of an instruction. One instruction may have several, which add up. */
struct callgrind_cost {
	size_t object;
	uint64_t address; /* link-time in a file, else run-time */
	uint64_t counts[CALLGRIND_EVENTS];
};

/* A zeroed one is empty. */
struct callgrind_file {
	VEC(struct callgrind_object) objects; /* in the order in which they are first named */
	VEC(struct callgrind_cost) costs;     /* none is all zeros */
	const char *first_cache, *last_cache; /* as callgrind describes them, or NULL */
	uint32_t line_size;		      /* 0 if it is not told */
	int32_t pid;
	int64_t written; /* the file's modification time, in nanoseconds */
};

/* Callgrind's own name for it, such as "DLmr". */
const char *dwi_callgrind_event_name(enum callgrind_event event);

/* Whether path is a regular file that starts as callgrind's or cachegrind's do. */
bool dwi_is_callgrind_file(struct environment *env, const char *path);

/* Reads all of it, and checks it against its own totals. Free the file even if this fails. */
enum dwt_status dwi_callgrind_read(struct environment *env, const char *path,
				   struct callgrind_file *file);

void dwi_callgrind_free(struct callgrind_file *file);

#endif
