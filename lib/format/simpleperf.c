/* What Android's simpleperf adds to perf.data: record types and a feature of its own. */
#include <stdio.h>

#include "format/perf_reader.h"

enum {
	MAX_JOINED_BYTES = 256 << 20,
};

static enum dwt_status keep_kernel_symbols(struct perf_reader *reader, struct reader body)
{
	struct reader text = dwi_read_part(&body, dwi_read_u32(&body));

	if (!text.left || reader->info.kernel_symbols)
		return DWT_OK;
	reader->info.kernel_symbols = dwi_arena_copy(&reader->arena, text.next, text.left);
	return reader->info.kernel_symbols ? DWT_OK : FAIL_NO_MEMORY(reader->env);
}

/* An event that is opened later, for a new thread or CPU, has IDs that the header lacks. */
static enum dwt_status add_event_ids(struct perf_reader *reader, struct reader body)
{
	for (uint64_t count = dwi_read_u64(&body); count && body.left; count--) {
		uint64_t index = dwi_read_u64(&body), id = dwi_read_u64(&body);

		if (!body.failed && index < reader->info.events.count &&
		    !dwi_map_put(&reader->events_by_id, id, reader->info.events.items[index]))
			return FAIL_NO_MEMORY(reader->env);
	}
	return DWT_OK;
}

/* The other types are for debugging simpleperf's unwinder, or describe tracepoints. */
static enum dwt_status read_whole(struct perf_reader *reader, uint32_t type, struct reader body)
{
	if (type == RECORD_KERNEL_SYMBOLS)
		return keep_kernel_symbols(reader, body);
	return type == RECORD_EVENT_IDS ? add_event_ids(reader, body) : DWT_OK;
}

/* Past the limit the pieces are dropped, and then do not add up to their record's size. */
static enum dwt_status add_piece(struct perf_reader *reader, const struct raw_record *piece)
{
	size_t size = reader->pieces.count + piece->size;

	if (!piece->size || size > MAX_JOINED_BYTES)
		return DWT_OK;
	if (!VEC_RESERVE(&reader->pieces, size))
		return FAIL_NO_MEMORY(reader->env);
	memcpy(reader->pieces.items + reader->pieces.count, piece->bytes, piece->size);
	reader->pieces.count = size;
	return DWT_OK;
}

/* The pieces make one record, whose header has the upper half of its size in place of `misc`. */
static enum dwt_status join_pieces(struct perf_reader *reader, bool big_endian)
{
	struct reader whole = dwi_reader(reader->pieces.items, reader->pieces.count, big_endian);
	uint32_t type = dwi_read_u32(&whole), size = (uint32_t)dwi_read_u16(&whole) << 16;

	size |= dwi_read_u16(&whole);
	if (whole.failed || size != reader->pieces.count || !dwi_is_simpleperf_record(type))
		reader->info.unreadable_records++;
	else
		TRY(read_whole(reader, type, whole));
	VEC_FREE(&reader->pieces);
	return DWT_OK;
}

enum dwt_status dwi_simpleperf_read_record(struct perf_reader *reader,
					   const struct raw_record *record)
{
	reader->info.is_from_simpleperf = true;
	if (record->type == RECORD_PIECE)
		return add_piece(reader, record);
	if (record->type == RECORD_PIECES_END)
		return join_pieces(reader, record->big_endian);
	return read_whole(reader, record->type, dwi_record_body(record));
}

/* A line for each event, in their order, reads "NAME,TYPE,CONFIG". */
static enum dwt_status name_events(struct perf_reader *reader, const char *lines)
{
	VEC_FOR_EACH(event, &reader->info.events) {
		char name[128];

		if (!lines || sscanf(lines, " %127[^,\n]", name) != 1)
			break;
		(*event)->name = dwi_pool_string(&reader->env->strings, name);
		if (!(*event)->name)
			return FAIL_NO_MEMORY(reader->env);
		lines = strchr(lines + 1, '\n');
	}
	return DWT_OK;
}

enum dwt_status dwi_simpleperf_read_notes(struct perf_reader *reader, struct reader notes)
{
	const char *key, *value;

	/* It began to write these notes and to alter call chains at about the same time. */
	reader->info.is_from_simpleperf = reader->info.has_calls_in_chains = true;
	while ((key = dwi_read_string(&notes)) && (value = dwi_read_string(&notes)))
		if (strcmp(key, "event_type_info") == 0)
			TRY(name_events(reader, value));
	return DWT_OK;
}
