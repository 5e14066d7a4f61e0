/* What the parts of the perf.data reader share. */
#ifndef DWT_FORMAT_PERF_READER_H
#define DWT_FORMAT_PERF_READER_H

#include <linux/perf_event.h>

#include "format/perf.h"
#include "format/perf_queue.h"
#include "format/perf_stream.h"

/* Bits of the kernel's ABI that older headers lack. */
enum {
	SAMPLE_WEIGHT_STRUCT = 1 << 24,
	FORMAT_LOST = 1 << 4,
	BRANCH_HARDWARE_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_FILTERED_SAMPLES = 1 << 15,
};

struct perf_reader {
	struct environment *env;
	const char *name;
	struct perf_info info;
	VEC(struct perf_stream) streams; /* the one with the header, then a directory's others */
	struct perf_queue queue;
	struct map events_by_id;
	struct pool build_ids;	    /* by path */
	struct arena arena;	    /* of events */
	uint64_t yielded_time;	    /* of the latest sample */
	struct raw_record taking;   /* the last record read */
	struct perf_stream *owing;  /* its stream, if there was no memory to take it in */
	VEC(uint8_t) pieces;	    /* of a record that simpleperf has split */
	struct pool events_by_attr; /* of rings */
	uint8_t *unwrapped;	    /* room for a record that runs past the end of a ring */
	bool is_big_endian;	    /* the records in the queue */
	bool is_directory;	    /* says the header */
};

/* Reads the first stream's header, with all that it points to, and leaves it at its records. */
enum dwt_status dwi_perf_read_header(struct perf_reader *reader);

/* Takes in one of perf's own records that describes the recording; ignores any other. */
enum dwt_status dwi_perf_read_metadata(struct perf_reader *reader, const struct raw_record *record);

/* The same for one of simpleperf's own records, and for its feature of keys and values. */
enum dwt_status dwi_simpleperf_read_record(struct perf_reader *reader,
					   const struct raw_record *record);
enum dwt_status dwi_simpleperf_read_notes(struct perf_reader *reader, struct reader notes);

/* The build ID that the header gives for the path, or NULL. */
const struct perf_build_id *dwi_perf_find_build_id(const struct perf_reader *reader,
						   const char *path);

/* Adds to the counts of what was lost, if the record tells of that. */
void dwi_perf_count_losses(struct perf_info *info, const struct raw_record *record);

/* The ID in one of the kernel's records, by the layout of any event in its ring; else 0. */
uint64_t dwi_perf_find_id(const struct perf_event *first, const struct raw_record *record);

/* The event of one of the kernel's records; NULL if it has no known one. */
const struct perf_event *dwi_perf_find_event(const struct perf_reader *reader,
					     const struct raw_record *record);

/* The time of one of the kernel's records; 0 if it has none. */
uint64_t dwi_perf_find_time(const struct perf_event *event, const struct raw_record *record);

/*
 * Fills the rest of record, whose event, misc and time are set. DWT_MALFORMED if the body is too
 * short; DWT_NOT_FOUND if it changes no address space.
 */
enum dwt_status dwi_perf_parse(const struct perf_reader *reader, const struct raw_record *raw,
			       struct perf_record *record);

#endif
