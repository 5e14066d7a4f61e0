/* Opens a recording's files, and moves their records through the queue. */
#include "format/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "format/perf_reader.h"

enum {
	MAX_STREAMS = 4096,
	RECORDS_PER_TURN = 128, /* read from one stream before another may have its turn */
};

/* The stream owns fd if it is to, even if this fails. */
static enum dwt_status add_stream(struct perf_reader *reader, const char *name, int fd,
				  bool owns_fd)
{
	struct perf_stream stream = { .env = reader->env,
				      .name = dwi_pool_string(&reader->env->strings, name),
				      .fd = fd,
				      .owns_fd = owns_fd,
				      .limit = UINT64_MAX };
	struct stat info;

	stream.is_seekable =
		fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
	stream.big_endian = reader->streams.count && reader->streams.items[0].big_endian;
	if (stream.name && VEC_PUSH(&reader->streams, stream))
		return DWT_OK;
	dwi_perf_stream_free(&stream);
	return FAIL_NO_MEMORY(reader->env);
}

/* Beside the file with the header, each of perf's threads wrote data.0, data.1 and so on. */
static enum dwt_status add_thread_streams(struct perf_reader *reader)
{
	for (int i = 0; i < MAX_STREAMS; i++) {
		char path[PATH_MAX + 16];
		enum dwt_status status;
		struct stat info;
		int fd;

		snprintf(path, sizeof(path), "%s.%d", reader->name, i);
		status = dwi_open_regular(reader->env, path, &fd, &info);
		if (status == DWT_NOT_FOUND && !i)
			return FAIL(
				reader->env, DWT_MALFORMED,
				"%s: its samples are in files beside it that are missing; give the "
				"whole directory that `perf record --threads` made",
				reader->name);
		if (status != DWT_OK)
			return status == DWT_NOT_FOUND ? DWT_OK : status;
		TRY(add_stream(reader, path, fd, true));
		reader->info.bytes_total += info.st_size;
	}
	return FAIL(reader->env, DWT_LIMIT_EXCEEDED,
		    "%s: %d files or more; record with fewer threads", reader->name, MAX_STREAMS);
}

static enum dwt_status open_reader(struct environment *env, int fd, bool owns_fd, const char *name,
				   struct perf_reader **opened)
{
	struct perf_reader *reader = calloc(1, sizeof(*reader));
	enum dwt_status status;

	if (!reader) {
		if (owns_fd)
			close(fd);
		return FAIL_NO_MEMORY(env);
	}
	reader->env = env;
	status = add_stream(reader, name, fd, owns_fd);
	if (status == DWT_OK) {
		reader->name = reader->streams.items[0].name;
		status = dwi_perf_read_header(reader);
	}
	if (status == DWT_OK && reader->is_directory)
		status = add_thread_streams(reader);
	if (status == DWT_OK)
		*opened = reader;
	else
		dwi_perf_close(reader);
	return status;
}

enum dwt_status dwi_perf_open(struct environment *env, const char *path,
			      struct perf_reader **reader)
{
	char inner[PATH_MAX + 16];
	struct stat info;
	bool exists = stat(path, &info) == 0;
	int fd;

	*reader = NULL;
	if (!exists && errno == ENOENT)
		return FAIL(env, DWT_NOT_FOUND,
			    "%s: %s; check the path, or make a recording with `dwtype record`",
			    path, strerror(errno));
	if (exists && S_ISDIR(info.st_mode)) {
		snprintf(inner, sizeof(inner), "%s/data", path);
		if (access(inner, F_OK) != 0 && errno == ENOENT)
			return FAIL(
				env, DWT_MALFORMED,
				"%s: a directory, and not one from `perf record --threads`; give "
				"a perf.data file",
				path);
		TRY(dwi_open_regular(env, inner, &fd, &info));
		return open_reader(env, fd, true, inner, reader);
	}
	/* As from a shell's <(...). Opened this way, a pipe without a writer reads as empty. */
	fd = exists && S_ISFIFO(info.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (fd < 0)
		TRY(dwi_open_regular(env, path, &fd, &info));
	return open_reader(env, fd, true, path, reader);
}

enum dwt_status dwi_perf_open_fd(struct environment *env, int fd, const char *name,
				 struct perf_reader **reader)
{
	*reader = NULL;
	return open_reader(env, fd, false, name, reader);
}

void dwi_perf_close(struct perf_reader *reader)
{
	if (!reader)
		return;
	VEC_FOR_EACH(stream, &reader->streams)
		dwi_perf_stream_free(stream);
	VEC_FREE(&reader->streams);
	VEC_FREE(&reader->info.events);
	VEC_FREE(&reader->pieces);
	dwi_perf_queue_free(&reader->queue);
	dwi_map_free(&reader->events_by_id);
	dwi_pool_free(&reader->build_ids);
	dwi_pool_free(&reader->events_by_attr);
	dwi_arena_free(&reader->arena);
	free(reader);
}

const struct perf_info *dwi_perf_info(const struct perf_reader *reader)
{
	return &reader->info;
}

static enum dwt_status enqueue(struct perf_reader *reader, struct perf_stream *stream,
			       const struct raw_record *record)
{
	const struct perf_event *event = dwi_perf_find_event(reader, record);
	uint64_t time;
	bool is_timed;

	if (!event) {
		reader->info.unreadable_records++;
		return DWT_OK;
	}
	time = dwi_perf_find_time(event, record);
	is_timed = time;
	/* A record without a time keeps its place among those around it. */
	if (!time && (record->type == PERF_RECORD_SAMPLE || !event->has_trailer))
		time = stream->latest_time;
	stream->latest_time = MAX(stream->latest_time, time);
	if (!dwi_perf_queue_add(&reader->queue, time, is_timed, event->index, record))
		return FAIL_NO_MEMORY(reader->env);
	return DWT_OK;
}

static void add_count(uint64_t *sum, uint64_t count)
{
	*sum += MIN(count, UINT64_MAX - *sum);
}

void dwi_perf_count_losses(struct perf_info *info, const struct raw_record *record)
{
	struct reader body = dwi_record_body(record);
	uint64_t first = dwi_read_u64(&body);

	if (record->type == PERF_RECORD_LOST)
		add_count(&info->lost_records, dwi_read_u64(&body));
	else if (record->type == PERF_RECORD_LOST_SAMPLES &&
		 !(record->misc & MISC_FILTERED_SAMPLES))
		add_count(&info->lost_samples, first);
}

static enum dwt_status take_in(struct perf_reader *reader, struct perf_stream *stream,
			       const struct raw_record *record)
{
	struct perf_info *info = &reader->info;
	struct reader body = dwi_record_body(record);
	uint64_t size;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		TRY(enqueue(reader, stream, record));
		info->sample_records++;
		return DWT_OK;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		return enqueue(reader, stream, record);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		dwi_perf_count_losses(info, record);
		return DWT_OK;
	case RECORD_FINISHED_ROUND:
		/* One file's rounds say nothing of another's. */
		if (!reader->is_directory && !dwi_perf_queue_end_round(&reader->queue))
			return FAIL_NO_MEMORY(reader->env);
		return DWT_OK;
	case RECORD_TRACING_DATA:
		return dwi_perf_stream_skip(stream, dwi_read_u32(&body));
	case RECORD_AUXTRACE:
		size = dwi_read_u64(&body);
		add_count(&info->trace_bytes, size);
		return dwi_perf_stream_skip(stream, size);
	default:
		return dwi_perf_read_metadata(reader, record);
	}
}

/* The stream that is furthest behind, or NULL when all have ended. Brings the totals up to date. */
static struct perf_stream *choose_stream(struct perf_reader *reader)
{
	struct perf_stream *chosen = NULL;

	reader->info.bytes_done = 0;
	VEC_FOR_EACH(stream, &reader->streams) {
		reader->info.bytes_done += stream->position;
		reader->info.is_cut_short |= stream->is_cut_short;
		if (!stream->has_ended && (!chosen || stream->latest_time < chosen->latest_time))
			chosen = stream;
	}
	return chosen;
}

static enum dwt_status take_turn(struct perf_reader *reader, struct perf_stream *stream)
{
	for (int i = 0; i < RECORDS_PER_TURN && !reader->queue.released; i++) {
		enum dwt_status status;

		if (!reader->owing)
			TRY(dwi_perf_stream_next(stream, &reader->taking));
		status = take_in(reader, stream, &reader->taking);
		reader->owing = status == DWT_NO_MEMORY ? stream : NULL;
		TRY(status);
	}
	if (!reader->queue.released &&
	    !dwi_perf_queue_relieve(&reader->queue, reader->info.cpu_count))
		return FAIL_NO_MEMORY(reader->env);
	return DWT_OK;
}

/* Reads on until some record is due. */
static enum dwt_status refill(struct perf_reader *reader)
{
	struct perf_queue *queue = &reader->queue;

	if (!reader->streams.count)
		return DWT_NOT_FOUND;
	if (!dwi_perf_queue_compact(queue))
		return FAIL_NO_MEMORY(reader->env);
	reader->is_big_endian = reader->streams.items[0].big_endian;
	while (!queue->released) {
		struct perf_stream *stream = reader->owing ? reader->owing : choose_stream(reader);
		enum dwt_status status;

		if (!stream && !reader->info.events.count)
			return FAIL(
				reader->env, DWT_MALFORMED,
				"%s: it ends before it describes any event; check that perf ran",
				reader->name);
		if (!stream && !dwi_perf_queue_release_all(queue))
			return FAIL_NO_MEMORY(reader->env);
		if (!stream)
			return queue->released ? DWT_OK : DWT_NOT_FOUND;
		status = take_turn(reader, stream);
		if (status != DWT_OK && status != DWT_NOT_FOUND)
			return status;
	}
	return DWT_OK;
}

enum dwt_status dwi_perf_next(struct perf_reader *reader, struct perf_record *record)
{
	struct perf_queue *queue = &reader->queue;
	enum dwt_status status;

	do {
		const struct queued_record *queued;
		struct raw_record raw;

		if (queue->next == queue->released)
			TRY(refill(reader));
		queued = &queue->records.items[queue->next++];
		raw = (struct raw_record){ queued->type, queued->misc,
					   queue->bytes.items + queued->offset, queued->size,
					   reader->is_big_endian };
		record->event = reader->info.events.items[queued->event];
		record->misc = queued->misc;
		record->time = queued->is_timed ? queued->time : 0;
		status = dwi_perf_parse(reader, &raw, record);
		reader->info.unreadable_records += status == DWT_MALFORMED;
	} while (status != DWT_OK);
	if (record->kind == PERF_KIND_SAMPLE)
		reader->yielded_time = MAX(reader->yielded_time, record->time);
	else if (record->kind != PERF_KIND_EXIT && record->time &&
		 record->time < reader->yielded_time)
		reader->info.late_changes++;
	return DWT_OK;
}
