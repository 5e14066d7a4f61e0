/*
 * Tours of the public API, for the tests of allocation failure and of threads, and for the fuzzers.
 * A tour logs every result and repeats each call that runs out of memory, so two tours of the same
 * input must leave the same log.
 */
#ifndef DWT_TESTS_ROBUST_TOUR_H
#define DWT_TESTS_ROBUST_TOUR_H

#include <dwtype/dwtype.h>
#include <stdio.h>

#include "base/util.h"

#define TOUR_BIAS UINT64_C(0x555500000000) /* where files are mapped */
#define TOUR_CODE UINT64_C(0x10000)	   /* where JIT code lies */

enum {
	TOUR_PID = 77,
	TOUR_CODE_SIZE = 256,
	TOUR_DESCRIPTOR = 8, /* its address in a process's memory */
};

struct tour {
	FILE *log;
	struct dwt_options options;
	unsigned shortages; /* calls that gave DWT_NO_MEMORY */

	/* While a tour lasts. */
	struct dwt_context *context;
	struct dwt_profile *profile;
	struct dwt_sharing *sharing;
	uint64_t types_seen[16]; /* one bit for each ID */
};

PRINTF_LIKE(2) void note(struct tour *tour, const char *pattern, ...);

static inline const char *or_dash(const char *string)
{
	return string ? string : "-";
}

/* After a shortage, takes back what was logged since the mark; else logs the status. */
bool must_repeat(struct tour *tour, long mark, enum dwt_status status);

/* Whether the call gives DWT_OK, once it has memory. */
#define SUCCEEDS(tour, call)                                                                       \
	__extension__({                                                                            \
		long mark_ = ftell((tour)->log);                                                   \
		enum dwt_status status_;                                                           \
		while (must_repeat(tour, mark_, status_ = (call)))                                 \
			;                                                                          \
		status_ == DWT_OK;                                                                 \
	})

/* Every instruction of an ELF file, by link-time address, with its types and commentary. */
void tour_module(struct tour *tour, const char *path);

/* Samples on its code and data, mapped into processes; their profile, sharing and advice. */
void tour_samples(struct tour *tour, const char *path);

/* The same for the samples of a perf.data file, and the JIT files that go with it. */
void tour_recording(struct tour *tour, const char *path);

/* The same for the records of a ring, whose event has that sample_type. */
void tour_ring(struct tour *tour, uint64_t fields, const void *records, size_t size);

/* The JIT code of a process with this memory. If recording is given, saves the images beside it. */
void tour_jit(struct tour *tour, const void *memory, size_t size, enum dwt_jit_layout layout,
	      const char *recording);

/* The DIE helpers, on every DIE of an ELF file. */
void tour_dies(struct tour *tour, const char *path);

/* For the tours themselves. */
void begin_tour(struct tour *tour);
void end_tour(struct tour *tour);
void note_access(struct tour *tour, const struct dwt_access *access);
void take_sample(struct tour *tour, const struct dwt_sample *sample);
void note_analyses(struct tour *tour);

#endif
