/* What describes a recording: a file's header and features, or the records that a pipe has for
 * them. */
#include <sys/stat.h>
#include <unistd.h>

#include "format/perf_reader.h"

enum {
	PIPE_HEADER_BYTES = 16,
	FEATURELESS_HEADER_BYTES = 72,
	FILE_HEADER_BYTES = 104,
	SECTION_BYTES = 16,
	MAX_EVENTS = 1 << 16,
	MAX_METADATA_BYTES = 256 << 20,
	AUXTRACE_ARM_SPE = 4,
	UPDATE_NAME = 2,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_PROCESSOR = 9,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_CACHES = 20,
	FEATURE_DIRECTORY = 24,
	FEATURE_SIMPLEPERF_NOTES = 129,
};

/* Bit-fields of perf_event_attr, counted from its first. */
enum {
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_FREQUENCY = 10,
	ATTR_PRECISE_IP = 15,
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_USE_CLOCKID = 25,
};

struct perf_section {
	uint64_t offset, size;
};

static enum dwt_status fail_damaged(struct perf_reader *reader)
{
	return FAIL(reader->env, DWT_MALFORMED,
		    "%s: its header is cut short or damaged; record or copy it again",
		    reader->name);
}

static unsigned bit_field(uint64_t flags, bool big_endian, unsigned position, unsigned width)
{
	return (flags >> (big_endian ? 64 - position - width : position)) & ((1U << width) - 1);
}

/* An older attr is shorter, and the reader gives 0 for what it lacks. */
static void read_attr(struct reader attr, struct perf_event *event)
{
	bool big = attr.big_endian;
	uint64_t flags;

	event->type = dwi_read_u32(&attr);
	dwi_read_u32(&attr);
	event->config = dwi_read_u64(&attr);
	event->period = dwi_read_u64(&attr);
	event->sample_type = dwi_read_u64(&attr);
	event->read_format = dwi_read_u64(&attr);
	flags = dwi_read_u64(&attr);
	dwi_read_u32(&attr);
	event->breakpoint_type = dwi_read_u32(&attr);
	dwi_read_bytes(&attr, 2 * sizeof(uint64_t));
	event->branch_sample_type = dwi_read_u64(&attr);
	event->user_register_mask = dwi_read_u64(&attr);
	dwi_read_u32(&attr);
	event->clock = dwi_read_u32(&attr);
	event->interrupt_register_mask = dwi_read_u64(&attr);
	event->excludes_user = bit_field(flags, big, ATTR_EXCLUDE_USER, 1);
	event->excludes_kernel = bit_field(flags, big, ATTR_EXCLUDE_KERNEL, 1);
	event->precise_ip = bit_field(flags, big, ATTR_PRECISE_IP, 2);
	event->has_trailer = bit_field(flags, big, ATTR_SAMPLE_ID_ALL, 1);
	event->has_clock = bit_field(flags, big, ATTR_USE_CLOCKID, 1);
	if (bit_field(flags, big, ATTR_FREQUENCY, 1))
		event->period = 0;
}

static enum dwt_status add_ids(struct perf_reader *reader, struct perf_event *event,
			       struct reader ids)
{
	while (ids.left >= sizeof(uint64_t))
		if (!dwi_map_put(&reader->events_by_id, dwi_read_u64(&ids), event))
			return FAIL_NO_MEMORY(reader->env);
	return DWT_OK;
}

static enum dwt_status add_event(struct perf_reader *reader, struct reader attr, struct reader ids)
{
	struct perf_info *info = &reader->info;
	struct perf_event *event;

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return fail_damaged(reader);
	if (info->events.count == MAX_EVENTS)
		return FAIL(reader->env, DWT_LIMIT_EXCEEDED,
			    "%s: more than %d events; record fewer", reader->name, MAX_EVENTS);
	event = dwi_arena_alloc(&reader->arena, 1, sizeof(*event));
	if (!event || !VEC_RESERVE(&info->events, info->events.count + 1))
		return FAIL_NO_MEMORY(reader->env);
	TRY(add_ids(reader, event, ids));
	event->index = info->events.count++;
	info->events.items[event->index] = event;
	info->revision++;
	read_attr(attr, event);
	return DWT_OK;
}

/* A missing or empty string changes nothing. */
static enum dwt_status keep_string(struct perf_reader *reader, struct reader bytes,
				   const char **kept)
{
	const char *string = dwi_read_string(&bytes);

	if (!string || !*string)
		return DWT_OK;
	string = dwi_pool_string(&reader->env->strings, string);
	if (!string)
		return FAIL_NO_MEMORY(reader->env);
	*kept = string;
	reader->info.revision++;
	return DWT_OK;
}

static struct reader read_sized(struct reader *bytes)
{
	return dwi_read_part(bytes, dwi_read_u32(bytes));
}

static enum dwt_status read_event_names(struct perf_reader *reader, struct reader bytes)
{
	uint32_t count = dwi_read_u32(&bytes), attr_size = dwi_read_u32(&bytes);

	for (uint32_t i = 0; i < count && !bytes.failed; i++) {
		struct perf_event *event;
		struct reader name, ids;
		uint64_t id_count;

		dwi_read_bytes(&bytes, attr_size);
		id_count = dwi_read_u32(&bytes);
		name = read_sized(&bytes);
		ids = dwi_read_part(&bytes, id_count * sizeof(uint64_t));
		event = ids.left ? dwi_map_get(&reader->events_by_id, dwi_read_u64(&ids)) : NULL;
		if (!event && i < reader->info.events.count)
			event = reader->info.events.items[i];
		if (event)
			TRY(keep_string(reader, name, &event->name));
	}
	return DWT_OK;
}

/* Old versions pad a short build ID with zeros, and do not give its size. */
static uint8_t unpadded_size(const uint8_t *id)
{
	static const uint8_t zeros[PERF_BUILD_ID_BYTES], sizes[] = { 0, 8, 16 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (memcmp(id + sizes[i], zeros, PERF_BUILD_ID_BYTES - sizes[i]) == 0)
			return sizes[i];
	return PERF_BUILD_ID_BYTES;
}

static enum dwt_status read_build_id(struct perf_reader *reader, uint16_t misc, struct reader body)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const uint8_t *id = dwi_read_bytes(&body, sizeof(int32_t) + PERF_BUILD_ID_BYTES + 4);
	const char *path = dwi_read_string(&body);
	struct perf_build_id found;
	size_t key_size;
	char *entry;

	if (!id || !path || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return DWT_OK;
	id += sizeof(int32_t);
	memcpy(found.bytes, id, PERF_BUILD_ID_BYTES);
	found.size = misc & MISC_BUILD_ID_SIZE ? MIN(id[PERF_BUILD_ID_BYTES], PERF_BUILD_ID_BYTES)
					       : unpadded_size(id);
	if (mode == PERF_RECORD_MISC_KERNEL &&
	    (strstr(path, "[kernel.kallsyms]") || (*path == '/' && !strstr(path, ".ko"))))
		reader->info.kernel_build_id = found;
	key_size = strlen(path) + 1;
	entry = dwi_pool_intern(&reader->build_ids, path, key_size, key_size + sizeof(found));
	if (!entry)
		return FAIL_NO_MEMORY(reader->env);
	memcpy(entry + key_size, &found, sizeof(found));
	return DWT_OK;
}

const struct perf_build_id *dwi_perf_find_build_id(const struct perf_reader *reader,
						   const char *path)
{
	size_t key_size = strlen(path) + 1;
	const char *entry = dwi_pool_find(&reader->build_ids, path, key_size);

	return entry ? (const struct perf_build_id *)(entry + key_size) : NULL;
}

static enum dwt_status read_build_ids(struct perf_reader *reader, struct reader bytes)
{
	while (bytes.left) {
		uint16_t misc, size;

		dwi_read_u32(&bytes);
		misc = dwi_read_u16(&bytes);
		size = dwi_read_u16(&bytes);
		TRY(read_build_id(reader, misc,
				  dwi_read_part(&bytes, (uint64_t)size - RECORD_HEADER_BYTES)));
	}
	return DWT_OK;
}

/* Of the first-level data cache. */
static uint32_t read_line_size(struct reader bytes)
{
	uint32_t version = dwi_read_u32(&bytes), count = dwi_read_u32(&bytes);

	while (version == 1 && count-- && !bytes.failed) {
		uint32_t level = dwi_read_u32(&bytes), size = dwi_read_u32(&bytes);
		struct reader part;
		const char *kind;

		dwi_read_bytes(&bytes, 2 * sizeof(uint32_t));
		part = read_sized(&bytes);
		kind = dwi_read_string(&part);
		read_sized(&bytes);
		read_sized(&bytes);
		if (level == 1 && kind && strcmp(kind, "Instruction") != 0)
			return size >= 16 && size <= 4096 && !(size & (size - 1)) ? size : 0;
	}
	return 0;
}

static enum dwt_status read_feature(struct perf_reader *reader, uint64_t feature,
				    struct reader bytes)
{
	struct perf_info *info = &reader->info;

	switch (feature) {
	case FEATURE_BUILD_ID:
		return read_build_ids(reader, bytes);
	case FEATURE_RELEASE:
		return keep_string(reader, read_sized(&bytes), &info->release);
	case FEATURE_ARCHITECTURE:
		return keep_string(reader, read_sized(&bytes), &info->architecture);
	case FEATURE_PROCESSOR:
		return keep_string(reader, read_sized(&bytes), &info->processor);
	case FEATURE_EVENT_NAMES:
		return read_event_names(reader, bytes);
	case FEATURE_CPU_COUNT:
		info->cpu_count = dwi_read_u32(&bytes);
		return DWT_OK;
	case FEATURE_CACHES:
		info->cache_line_size = read_line_size(bytes);
		return DWT_OK;
	default:
		return DWT_OK;
	}
}

static enum dwt_status read_attr_record(struct perf_reader *reader, struct reader body)
{
	struct reader start = body, attr;
	uint32_t size;

	dwi_read_u32(&start);
	size = dwi_read_u32(&start);
	attr = dwi_read_part(&body, size ? size : PERF_ATTR_SIZE_VER0);
	return add_event(reader, attr, body);
}

static enum dwt_status read_update(struct perf_reader *reader, struct reader body)
{
	uint64_t what = dwi_read_u64(&body);
	struct perf_event *event = dwi_map_get(&reader->events_by_id, dwi_read_u64(&body));

	return event && what == UPDATE_NAME ? keep_string(reader, body, &event->name) : DWT_OK;
}

enum dwt_status dwi_perf_read_metadata(struct perf_reader *reader, const struct raw_record *record)
{
	struct perf_time_conversion *conversion = &reader->info.time_conversion;
	struct reader bytes = dwi_record_body(record), *body = &bytes;
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		return read_attr_record(reader, *body);
	case RECORD_BUILD_ID:
		return read_build_id(reader, record->misc, *body);
	case RECORD_EVENT_UPDATE:
		return read_update(reader, *body);
	case RECORD_FEATURE:
		feature = dwi_read_u64(body);
		return read_feature(reader, feature, *body);
	case RECORD_AUXTRACE_INFO:
		reader->info.has_spe_trace |= dwi_read_u32(body) == AUXTRACE_ARM_SPE;
		return DWT_OK;
	case RECORD_TIME_CONV:
		conversion->shift = dwi_read_u64(body) % 64;
		conversion->multiplier = dwi_read_u64(body);
		conversion->zero = dwi_read_u64(body);
		reader->info.revision++;
		return DWT_OK;
	default:
		return dwi_is_simpleperf_record(record->type)
			       ? dwi_simpleperf_read_record(reader, record)
			       : DWT_OK;
	}
}

/* A file with the sections that are read from it, which are freed together. */
struct header_file {
	struct perf_reader *reader;
	struct perf_stream *stream;
	uint64_t size;
	uint64_t loaded;
	uint64_t notes_number; /* of simpleperf's notes among the features, from 1; else 0 */
	struct arena arena;
};

static struct perf_section read_section(struct reader *bytes)
{
	uint64_t offset = dwi_read_u64(bytes);

	return (struct perf_section){ offset, dwi_read_u64(bytes) };
}

/* DWT_NOT_FOUND if the file does not hold all of the section. */
static enum dwt_status load(struct header_file *file, struct perf_section section,
			    struct reader *bytes)
{
	struct environment *env = file->reader->env;
	void *copy;

	*bytes = dwi_reader(NULL, 0, file->stream->big_endian);
	if (!section.size)
		return DWT_OK;
	if (section.offset > file->size || section.size > file->size - section.offset)
		return DWT_NOT_FOUND;
	file->loaded += section.size;
	if (file->loaded > MAX_METADATA_BYTES)
		return FAIL(env, DWT_LIMIT_EXCEEDED,
			    "%s: its header has more than %d MiB; record fewer events",
			    file->reader->name, MAX_METADATA_BYTES >> 20);
	copy = dwi_arena_alloc(&file->arena, section.size, 1);
	if (!copy)
		return FAIL_NO_MEMORY(env);
	if (pread(file->stream->fd, copy, section.size, (off_t)section.offset) !=
	    (ssize_t)section.size)
		return DWT_NOT_FOUND;
	*bytes = dwi_reader(copy, section.size, file->stream->big_endian);
	return DWT_OK;
}

static enum dwt_status load_events(struct header_file *file, struct perf_section section,
				   uint64_t entry_size)
{
	struct reader entries, ids;

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_BYTES || section.size < entry_size)
		return DWT_NOT_FOUND;
	TRY(load(file, section, &entries));
	while (entries.left >= entry_size) {
		struct reader attr = dwi_read_part(&entries, entry_size - SECTION_BYTES);

		TRY(load(file, read_section(&entries), &ids));
		TRY(add_event(file->reader, attr, ids));
	}
	return DWT_OK;
}

/*
 * The first 64 of them. The bitmap is of longs, so a 32-bit big-endian recorder swaps its halves.
 */
static uint64_t read_feature_bits(struct reader *header)
{
	uint64_t bits = dwi_read_u64(header);

	if (header->big_endian &&
	    !(uint32_t)(bits & (1 << FEATURE_HOSTNAME | 1 << FEATURE_ARCHITECTURE)))
		return bits << 32 | bits >> 32;
	return bits;
}

/* Counts the features up to simpleperf's notes, given the rest of the bitmap; 0 without them. */
static uint64_t count_up_to_notes(uint64_t first, struct reader *header)
{
	uint64_t second = dwi_read_u64(header), third = dwi_read_u64(header);
	uint64_t notes = UINT64_C(1) << FEATURE_SIMPLEPERF_NOTES % 64;

	if (!(third & notes))
		return 0;
	return __builtin_popcountll(first) + __builtin_popcountll(second) +
	       __builtin_popcountll(third & (2 * notes - 1));
}

static enum dwt_status load_notes(struct header_file *file, uint64_t table)
{
	struct perf_section entry = { table + (file->notes_number - 1) * SECTION_BYTES,
				      SECTION_BYTES };
	struct reader bytes;

	TRY(load(file, entry, &bytes));
	TRY(load(file, read_section(&bytes), &bytes));
	return dwi_simpleperf_read_notes(file->reader, bytes);
}

static enum dwt_status load_features(struct header_file *file, uint64_t offset, uint64_t present)
{
	const uint64_t wanted = 1 << FEATURE_BUILD_ID | 1 << FEATURE_RELEASE |
				1 << FEATURE_ARCHITECTURE | 1 << FEATURE_CPU_COUNT |
				1 << FEATURE_PROCESSOR | 1 << FEATURE_EVENT_NAMES |
				1 << FEATURE_CACHES;
	struct perf_section table = { offset,
				      (uint64_t)__builtin_popcountll(present) * SECTION_BYTES };
	struct reader sections, bytes;

	TRY(load(file, table, &sections));
	for (; present; present &= present - 1) {
		struct perf_section section = read_section(&sections);
		unsigned feature = __builtin_ctzll(present);

		if (!(wanted >> feature & 1))
			continue;
		TRY(load(file, section, &bytes));
		TRY(read_feature(file->reader, feature, bytes));
	}
	return file->notes_number ? load_notes(file, offset) : DWT_OK;
}

/* Finds the records, and reads the features that follow them. */
static enum dwt_status load_data(struct header_file *file, struct perf_section data,
				 uint64_t features)
{
	struct perf_reader *reader = file->reader;
	struct perf_stream *stream = file->stream;
	enum dwt_status status = DWT_NOT_FOUND;
	/* perf writes the size of the data, and the features, when it ends in good order. */
	bool is_finished = data.size || data.offset == file->size;

	stream->fetched.start = stream->fetched.end = 0;
	stream->position = data.offset;
	stream->limit =
		data.offset + MIN(is_finished ? data.size : UINT64_MAX, UINT64_MAX - data.offset);
	reader->is_directory = features >> FEATURE_DIRECTORY & 1;
	reader->info.bytes_total = MIN(stream->limit, file->size);
	if (is_finished)
		status = load_features(file, stream->limit, features);
	if (status != DWT_NOT_FOUND)
		return status;
	reader->info.is_cut_short = true;
	dwi_warn(
		reader->env,
		"%s: cut short, without the event names and build IDs at its end, so a binary that "
		"has changed since may go unnoticed; record again, and let perf finish",
		reader->name);
	return DWT_OK;
}

static enum dwt_status read_file_header(struct header_file *file)
{
	struct reader header;
	struct perf_section events, data;
	uint64_t size, entry_size, features = 0;

	TRY(load(file, (struct perf_section){ 0, MIN(file->size, FILE_HEADER_BYTES) }, &header));
	dwi_read_u64(&header);
	size = dwi_read_u64(&header);
	entry_size = dwi_read_u64(&header);
	events = read_section(&header);
	data = read_section(&header);
	read_section(&header);
	if (header.failed || size < FEATURELESS_HEADER_BYTES || data.offset > file->size)
		return DWT_NOT_FOUND;
	TRY(load_events(file, events, entry_size));
	if (size >= FILE_HEADER_BYTES) {
		features = read_feature_bits(&header);
		file->notes_number = count_up_to_notes(features, &header);
	}
	return load_data(file, data, features);
}

static enum dwt_status read_magic(struct perf_reader *reader, struct perf_stream *stream)
{
	enum dwt_status status = dwi_perf_stream_fetch(stream, PIPE_HEADER_BYTES);
	const uint8_t *magic = stream->fetched.bytes;
	size_t size = MIN(stream->fetched.end, sizeof(uint64_t));

	if (status != DWT_OK && status != DWT_NOT_FOUND)
		return status;
	if (!size)
		return FAIL(reader->env, DWT_MALFORMED,
			    "%s: empty; make a recording with `dwtype record` or `perf record`",
			    reader->name);
	stream->big_endian = memcmp(magic, "2ELIFREP", size) == 0;
	if (stream->big_endian || memcmp(magic, "PERFILE2", size) == 0)
		return status == DWT_OK ? DWT_OK : fail_damaged(reader);
	if (memcmp(magic, "PERFFILE", size) == 0)
		return FAIL(reader->env, DWT_UNSUPPORTED,
			    "%s: in the format of perf 3.3 and earlier; record with a later perf",
			    reader->name);
	return FAIL(reader->env, DWT_MALFORMED,
		    "%s: not a perf.data file; give what `dwtype record` or `perf record` wrote",
		    reader->name);
}

enum dwt_status dwi_perf_read_header(struct perf_reader *reader)
{
	struct header_file file = { .reader = reader, .stream = reader->streams.items };
	struct perf_stream *stream = file.stream;
	struct reader size;
	enum dwt_status status;
	struct stat info;
	bool is_pipe_format;

	TRY(read_magic(reader, stream));
	size = dwi_reader(stream->fetched.bytes + sizeof(uint64_t), sizeof(uint64_t),
			  stream->big_endian);
	is_pipe_format = dwi_read_u64(&size) == PIPE_HEADER_BYTES;
	/* A file has its build IDs after its records, and they are needed first. */
	if (!is_pipe_format && !stream->is_seekable)
		TRY(dwi_perf_stream_spool(stream));
	if (stream->is_seekable && fstat(stream->fd, &info) == 0)
		reader->info.bytes_total = file.size = info.st_size;
	if (is_pipe_format) {
		stream->fetched.start = PIPE_HEADER_BYTES;
		return DWT_OK;
	}
	status = read_file_header(&file);
	dwi_arena_free(&file.arena);
	return status == DWT_NOT_FOUND ? fail_damaged(reader) : status;
}
