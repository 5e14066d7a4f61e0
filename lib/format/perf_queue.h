/*
 * Puts records into time order in bounded memory.
 *
 * perf empties one CPU's buffer after another, and writes FINISHED_ROUND after each pass. What is
 * older than all of the pass before the last should be complete, and mostly is; so the queue
 * releases only that, and holds the newest megabyte back besides. Where no rounds are marked, it
 * releases its older half whenever it is full.
 */
#ifndef DWT_FORMAT_PERF_QUEUE_H
#define DWT_FORMAT_PERF_QUEUE_H

#include "base/vec.h"
#include "format/perf_stream.h"

struct queued_record {
	uint64_t time;
	uint32_t offset; /* of its body in the queue's bytes */
	uint32_t event;
	uint16_t size, misc, type;
	bool is_timed; /* else its time only keeps its place */
};

/* A zeroed queue is empty. */
struct perf_queue {
	VEC(struct queued_record) records, spare_records;
	VEC(uint8_t) bytes, spare_bytes;
	size_t next, released; /* the records between these are due */
	size_t kept_weight;    /* after the last release */
	uint64_t latest, round_latest, previous_round_latest;
	bool has_rounds;
	bool is_unsorted;
	bool is_permuted; /* the records are not in the order of their bytes */
};

/* Takes a copy of the record; false when out of memory. No record may be due. */
bool dwi_perf_queue_add(struct perf_queue *queue, uint64_t time, bool is_timed, uint32_t event,
			const struct raw_record *record);

/* Each of these may make records due, and is false when out of memory. */
bool dwi_perf_queue_end_round(struct perf_queue *queue);
bool dwi_perf_queue_end_live_round(struct perf_queue *queue); /* holds nothing more back */
bool dwi_perf_queue_relieve(struct perf_queue *queue, uint32_t cpu_count);
bool dwi_perf_queue_release_all(struct perf_queue *queue);

/* Drops the records that were due, once all of them are taken; false when out of memory. */
bool dwi_perf_queue_compact(struct perf_queue *queue);

/* The same at any time. Those that were not taken are due again after the next round. */
bool dwi_perf_queue_reopen(struct perf_queue *queue);

void dwi_perf_queue_free(struct perf_queue *queue);

#endif
