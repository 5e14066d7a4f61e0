/* Cuts the bytes of one perf.data file or pipe into records, unpacking the compressed ones. */
#ifndef DWT_FORMAT_PERF_STREAM_H
#define DWT_FORMAT_PERF_STREAM_H

#include <zstd.h>

#include "base/environment.h"
#include "base/reader.h"

/* The records that perf adds to the kernel's. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_TYPE_LIMIT = 256, /* past this it is no record */
	RECORD_HEADER_BYTES = 8,
};

/* Those of Android's simpleperf. One of over 64 KiB is cut into pieces. */
enum {
	RECORD_KERNEL_SYMBOLS = 32769,
	RECORD_PIECE = 32772,
	RECORD_PIECES_END = 32773,
	RECORD_EVENT_IDS = 32774,
};

static inline bool dwi_is_simpleperf_record(uint32_t type)
{
	return type - RECORD_KERNEL_SYMBOLS < RECORD_TYPE_LIMIT;
}

struct raw_record {
	uint32_t type;
	uint32_t misc;
	const uint8_t *bytes; /* after the header; valid until the stream is used again */
	uint32_t size;
	bool big_endian;
};

static inline struct reader dwi_record_body(const struct raw_record *record)
{
	return dwi_reader(record->bytes, record->size, record->big_endian);
}

struct window {
	uint8_t *bytes;
	size_t start, end;
};

struct perf_stream {
	struct environment *env;
	const char *name;
	int fd;
	bool owns_fd;
	bool is_seekable;
	bool big_endian;
	bool has_ended;
	bool is_cut_short;
	uint64_t position; /* of the next byte to fetch */
	uint64_t limit;	   /* where the records end; UINT64_MAX for the end of the input */
	uint64_t latest_time;
	struct window fetched, unpacked;
	ZSTD_DStream *unpacker;
	ZSTD_inBuffer packed; /* the rest of a compressed record in `fetched` */
	bool may_unpack_more;
};

/* Makes size bytes, at most 64 KiB, stand at fetched.start. DWT_NOT_FOUND if the input ends. */
enum dwt_status dwi_perf_stream_fetch(struct perf_stream *stream, size_t size);

/* DWT_NOT_FOUND at the end; if that comes early or at damage, with a warning. */
enum dwt_status dwi_perf_stream_next(struct perf_stream *stream, struct raw_record *record);

/* Steps over a payload that follows the last record. */
enum dwt_status dwi_perf_stream_skip(struct perf_stream *stream, uint64_t size);

/* Copies the rest of a pipe to a temporary file, which becomes the stream's. */
enum dwt_status dwi_perf_stream_spool(struct perf_stream *stream);

void dwi_perf_stream_free(struct perf_stream *stream);

#endif
