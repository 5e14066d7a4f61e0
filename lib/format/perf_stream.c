#include "format/perf_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd_errors.h>

/* Twice the largest record. Reading, unlike mapping, keeps the resident set from growing. */
enum {
	WINDOW_BYTES = 128 << 10
};

static size_t available(const struct window *window)
{
	return window->end - window->start;
}

/* Moves what is left to the front; false when out of memory. */
static bool make_room(struct window *window)
{
	if (!window->bytes && !(window->bytes = malloc(WINDOW_BYTES)))
		return false;
	memmove(window->bytes, window->bytes + window->start, available(window));
	window->end -= window->start;
	window->start = 0;
	return true;
}

static enum dwt_status fail_io(struct perf_stream *stream)
{
	return FAIL(stream->env, DWT_IO_ERROR, "%s: %s", stream->name, strerror(errno));
}

static ssize_t read_some(struct perf_stream *stream, uint8_t *bytes, size_t size)
{
	for (;;) {
		ssize_t got = stream->is_seekable
				      ? pread(stream->fd, bytes, size, (off_t)stream->position)
				      : read(stream->fd, bytes, size);

		if (got >= 0 || (errno != EINTR && errno != EAGAIN))
			return got;
		poll(&(struct pollfd){ .fd = stream->fd, .events = POLLIN }, 1, -1);
	}
}

enum dwt_status dwi_perf_stream_fetch(struct perf_stream *stream, size_t size)
{
	struct window *window = &stream->fetched;

	if (available(window) >= size)
		return DWT_OK;
	if (!make_room(window))
		return FAIL_NO_MEMORY(stream->env);
	while (window->end < size) {
		size_t wanted = MIN(WINDOW_BYTES - window->end, stream->limit - stream->position);
		ssize_t got = wanted ? read_some(stream, window->bytes + window->end, wanted) : 0;

		if (got <= 0)
			return got ? fail_io(stream) : DWT_NOT_FOUND;
		window->end += got;
		stream->position += got;
	}
	return DWT_OK;
}

static enum dwt_status end_early(struct perf_stream *stream, const char *how)
{
	dwi_warn(stream->env,
		 "%s: %s at byte %" PRIu64
		 "; what comes before is used, so record or copy it again "
		 "for the rest",
		 stream->name, how, stream->position - available(&stream->fetched));
	stream->has_ended = stream->is_cut_short = true;
	return DWT_NOT_FOUND;
}

static enum dwt_status end_input(struct perf_stream *stream)
{
	if (available(&stream->fetched) || available(&stream->unpacked) ||
	    (stream->limit != UINT64_MAX && stream->position < stream->limit))
		return end_early(stream, "the recording is cut short");
	stream->has_ended = true;
	return DWT_NOT_FOUND;
}

/*
 * Takes the window's first record if all of it is there, and gives 0. Else gives how many bytes
 * the window must hold, or SIZE_MAX if this is no record.
 */
static inline size_t take_record(struct window *window, bool big_endian, struct raw_record *record)
{
	struct reader header;
	size_t size;

	if (available(window) < RECORD_HEADER_BYTES)
		return RECORD_HEADER_BYTES;
	header = dwi_reader(window->bytes + window->start, RECORD_HEADER_BYTES, big_endian);
	record->type = dwi_read_u32(&header);
	record->misc = dwi_read_u16(&header);
	size = dwi_read_u16(&header);
	if (size < RECORD_HEADER_BYTES || !record->type ||
	    (record->type >= RECORD_TYPE_LIMIT &&
	     (!dwi_is_simpleperf_record(record->type) || record->misc)))
		return SIZE_MAX;
	if (size > available(window))
		return size;
	record->bytes = header.next;
	record->size = size - RECORD_HEADER_BYTES;
	record->big_endian = big_endian;
	window->start += size;
	return 0;
}

/* All compressed records are one zstd stream, and a record may span several of them. */
static enum dwt_status unpack_more(struct perf_stream *stream)
{
	struct window *window = &stream->unpacked;
	ZSTD_outBuffer out;
	size_t result;

	if (!make_room(window) || (!stream->unpacker && !(stream->unpacker = ZSTD_createDStream())))
		return FAIL_NO_MEMORY(stream->env);
	out = (ZSTD_outBuffer){ window->bytes, WINDOW_BYTES, window->end };
	result = ZSTD_decompressStream(stream->unpacker, &out, &stream->packed);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return FAIL_NO_MEMORY(stream->env);
	if (ZSTD_isError(result))
		return end_early(stream, "the compressed data is damaged");
	window->end = out.pos;
	stream->may_unpack_more = stream->packed.pos < stream->packed.size || out.pos == out.size;
	return DWT_OK;
}

static void start_unpacking(struct perf_stream *stream, const struct raw_record *record)
{
	struct reader body = dwi_record_body(record);
	uint64_t size = record->type == RECORD_COMPRESSED2 ? dwi_read_u64(&body) : body.left;

	stream->packed = (ZSTD_inBuffer){ body.next, MIN(size, body.left), 0 };
	stream->may_unpack_more = true;
}

enum dwt_status dwi_perf_stream_next(struct perf_stream *stream, struct raw_record *record)
{
	while (!stream->has_ended) {
		size_t needed = take_record(&stream->unpacked, stream->big_endian, record);
		enum dwt_status status;

		if (!needed)
			return DWT_OK;
		if (needed != SIZE_MAX && stream->may_unpack_more) {
			TRY(unpack_more(stream));
			continue;
		}
		if (needed != SIZE_MAX)
			needed = take_record(&stream->fetched, stream->big_endian, record);
		if (needed == SIZE_MAX)
			return end_early(stream, "something other than a record stands");
		if (needed) {
			status = dwi_perf_stream_fetch(stream, needed);
			TRY(status == DWT_NOT_FOUND ? end_input(stream) : status);
		} else if (record->type == RECORD_COMPRESSED ||
			   record->type == RECORD_COMPRESSED2) {
			start_unpacking(stream, record);
		} else {
			return DWT_OK;
		}
	}
	return DWT_NOT_FOUND;
}

enum dwt_status dwi_perf_stream_skip(struct perf_stream *stream, uint64_t size)
{
	struct window *window = &stream->fetched;

	/* perf never compresses a record with a payload, and `packed` points into the window. */
	if (stream->may_unpack_more)
		return end_early(stream, "the compressed data is damaged");
	while (size) {
		enum dwt_status status = dwi_perf_stream_fetch(stream, 1);
		size_t step = MIN(size, available(window));

		TRY(status == DWT_NOT_FOUND ? end_early(stream, "the recording is cut short")
					    : status);
		window->start += step;
		size -= step;
	}
	return DWT_OK;
}

enum dwt_status dwi_perf_stream_spool(struct perf_stream *stream)
{
	struct window *window = &stream->fetched;
	enum dwt_status status;
	FILE *copy = tmpfile();
	int fd = -1;

	if (!copy)
		return fail_io(stream);
	while ((status = dwi_perf_stream_fetch(stream, 1)) == DWT_OK &&
	       fwrite(window->bytes + window->start, available(window), 1, copy) == 1)
		window->start = window->end;
	if (status == DWT_NOT_FOUND && fflush(copy) == 0)
		fd = fcntl(fileno(copy), F_DUPFD_CLOEXEC, 0);
	if (fd < 0 && (status == DWT_OK || status == DWT_NOT_FOUND))
		status = FAIL(stream->env, DWT_IO_ERROR,
			      "%s: cannot keep a temporary copy: %s; give the file by its path",
			      stream->name, strerror(errno));
	fclose(copy);
	if (fd < 0)
		return status;
	if (stream->owns_fd)
		close(stream->fd);
	stream->fd = fd;
	stream->owns_fd = stream->is_seekable = true;
	return DWT_OK;
}

void dwi_perf_stream_free(struct perf_stream *stream)
{
	if (stream->owns_fd)
		close(stream->fd);
	free(stream->fetched.bytes);
	free(stream->unpacked.bytes);
	ZSTD_freeDStream(stream->unpacker);
}
