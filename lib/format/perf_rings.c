#include "format/perf_rings.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "format/perf_reader.h"

enum {
	NEEDED_FIELDS = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
	LARGEST_ATTR = 4096,
	LARGEST_RECORD = UINT16_MAX,
	MOST_QUEUED = 1 << 30,
	IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
};

/* The bytes from tail to head, which count on past the end of the buffer. */
struct ring_span {
	const uint8_t *bytes;
	uint64_t size, tail, head;
};

/* Only the vendor matters, and on x86 it stands in the first lines. */
static bool name_processor(struct perf_reader *reader)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char start[128];
	size_t size = file ? fread(start, 1, sizeof(start), file) : 0;

	if (file)
		fclose(file);
	reader->info.processor = dwi_arena_copy(&reader->arena, start, size);
	return reader->info.processor;
}

enum dwt_status dwi_perf_open_rings(struct environment *env, struct perf_reader **opened)
{
	struct perf_reader *reader = calloc(1, sizeof(*reader));
	struct utsname system = { 0 };

	*opened = NULL;
	if (!reader)
		return FAIL_NO_MEMORY(env);
	uname(&system);
	reader->env = env;
	reader->name = "the rings";
	reader->is_big_endian = IS_BIG_ENDIAN;
	reader->info.architecture = dwi_pool_string(&env->settings, system.machine);
	reader->info.cache_line_size = MAX(sysconf(_SC_LEVEL1_DCACHE_LINESIZE), 0);
	reader->unwrapped = dwi_arena_alloc(&reader->arena, 1, LARGEST_RECORD);
	if (!reader->info.architecture || !reader->unwrapped || !name_processor(reader)) {
		dwi_perf_close(reader);
		return FAIL_NO_MEMORY(env);
	}
	*opened = reader;
	return DWT_OK;
}

static enum dwt_status add_ring_event(struct perf_reader *reader, const struct dwt_ring *ring,
				      struct raw_record attr, struct perf_event **event)
{
	const char *name = ring->name ? dwi_pool_string(&reader->env->settings, ring->name) : NULL;

	if (ring->name && !name)
		return FAIL_NO_MEMORY(reader->env);
	TRY(dwi_perf_read_metadata(reader, &attr));
	*event = reader->info.events.items[reader->info.events.count - 1];
	(*event)->name = name;
	return DWT_OK;
}

/* The rings of all CPUs have one event, if they were opened alike. */
static enum dwt_status find_ring_event(struct perf_reader *reader, const struct dwt_ring *ring,
				       const struct perf_event **found)
{
	const struct perf_event_attr *attr = ring->attr;
	size_t size = attr && attr->size ? attr->size : PERF_ATTR_SIZE_VER0;
	struct perf_event **event;
	char *record;

	if (!attr || size < PERF_ATTR_SIZE_VER0 || size > LARGEST_ATTR || size % sizeof(*event) ||
	    (attr->sample_type & NEEDED_FIELDS) != NEEDED_FIELDS || !attr->sample_id_all ||
	    attr->write_backward)
		return FAIL(
			reader->env, DWT_INVALID_ARGUMENT,
			"a ring needs its attr, with size, sample_id_all, and IP, TID and TIME in "
			"sample_type, and without write_backward");
	record = dwi_pool_intern(&reader->events_by_attr, attr, size, size + sizeof(*event));
	if (!record)
		return FAIL_NO_MEMORY(reader->env);
	event = (struct perf_event **)(record + size);
	if (!*event)
		TRY(add_ring_event(
			reader, ring,
			(struct raw_record){ RECORD_ATTR, 0, ring->attr, size, IS_BIG_ENDIAN },
			event));
	if (ring->id && !dwi_map_put(&reader->events_by_id, ring->id, *event))
		return FAIL_NO_MEMORY(reader->env);
	*found = *event;
	return DWT_OK;
}

static const uint8_t *bytes_at_tail(struct perf_reader *reader, const struct ring_span *span,
				    size_t size)
{
	size_t start = span->tail % span->size, first = span->size - start;

	if (size <= first)
		return span->bytes + start;
	memcpy(reader->unwrapped, span->bytes + start, first);
	memcpy(reader->unwrapped + first, span->bytes, size - first);
	return reader->unwrapped;
}

/* False if what is at the tail is no whole record. */
static bool cut_record(struct perf_reader *reader, const struct ring_span *span,
		       struct raw_record *record)
{
	uint64_t left = span->head - span->tail;
	struct perf_event_header header;

	if (left < sizeof(header) || left > span->size)
		return false;
	memcpy(&header, bytes_at_tail(reader, span, sizeof(header)), sizeof(header));
	if (header.size < sizeof(header) || header.size > left)
		return false;
	*record = (struct raw_record){ header.type, header.misc,
				       bytes_at_tail(reader, span, header.size) + sizeof(header),
				       header.size - sizeof(header), IS_BIG_ENDIAN };
	return true;
}

static enum dwt_status hand_on(struct perf_reader *reader, const struct raw_record *raw,
			       struct perf_record *record, perf_change_visitor *visit, void *data)
{
	enum dwt_status status = dwi_perf_parse(reader, raw, record);

	reader->info.unreadable_records += status == DWT_MALFORMED;
	return status == DWT_OK ? visit(data, record) : DWT_OK;
}

static enum dwt_status take_record(struct perf_reader *reader, const struct perf_event *event,
				   const struct raw_record *raw, perf_change_visitor *visit,
				   void *data)
{
	const struct perf_event *by_id =
		reader->events_by_id.count
			? dwi_map_get(&reader->events_by_id, dwi_perf_find_id(event, raw))
			: NULL;
	struct perf_record record = { .event = by_id ? by_id : event, .misc = raw->misc };

	record.time = dwi_perf_find_time(record.event, raw);
	switch (raw->type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_EXIT:
		if (!dwi_perf_queue_add(&reader->queue, record.time, true, record.event->index,
					raw))
			return FAIL_NO_MEMORY(reader->env);
		reader->info.sample_records += raw->type == PERF_RECORD_SAMPLE;
		return DWT_OK;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		reader->info.late_changes += record.time < reader->yielded_time;
		return hand_on(reader, raw, &record, visit, data);
	default:
		dwi_perf_count_losses(&reader->info, raw);
		return DWT_OK;
	}
}

static enum dwt_status take_span(struct perf_reader *reader, const struct perf_event *event,
				 struct ring_span *span, perf_change_visitor *visit, void *data)
{
	struct raw_record raw;

	if (!dwi_perf_queue_reopen(&reader->queue))
		return FAIL_NO_MEMORY(reader->env);
	while (span->tail != span->head) {
		if (reader->queue.bytes.count > MOST_QUEUED)
			return FAIL(reader->env, DWT_LIMIT_EXCEEDED,
				    "%s: 1 GiB of records is waiting; end a round, and take its "
				    "samples",
				    reader->name);
		if (!cut_record(reader, span, &raw)) {
			span->tail = span->head;
			return FAIL(
				reader->env, DWT_MALFORMED,
				"%s: something other than a whole record stands in one; the rest "
				"of it is skipped",
				reader->name);
		}
		TRY(take_record(reader, event, &raw, visit, data));
		span->tail += raw.size + RECORD_HEADER_BYTES;
		reader->info.bytes_done += raw.size + RECORD_HEADER_BYTES;
	}
	return DWT_OK;
}

enum dwt_status dwi_perf_add_ring(struct perf_reader *reader, const struct dwt_ring *ring,
				  perf_change_visitor *visit, void *data)
{
	struct perf_event_mmap_page *page = ring->pages;
	struct ring_span span = { ring->records, ring->size, 0, ring->size };
	const struct perf_event *event;
	enum dwt_status status;

	if (ring->size && (page || !ring->records))
		return FAIL(reader->env, DWT_INVALID_ARGUMENT,
			    "give a ring's pages, or records and their size");
	TRY(find_ring_event(reader, ring, &event));
	if (page)
		span = (struct ring_span){ (const uint8_t *)page + page->data_offset,
					   page->data_size, page->data_tail,
					   __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) };
	status = take_span(reader, event, &span, visit, data);
	if (page)
		__atomic_store_n(&page->data_tail, span.tail, __ATOMIC_RELEASE);
	return status;
}

enum dwt_status dwi_perf_end_round(struct perf_reader *reader)
{
	return dwi_perf_queue_reopen(&reader->queue) &&
			       dwi_perf_queue_end_live_round(&reader->queue)
		       ? DWT_OK
		       : FAIL_NO_MEMORY(reader->env);
}
