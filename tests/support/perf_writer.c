#include "support/perf_writer.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

#include "support/support.h"

#define NOISE UINT64_C(0xa5a5a5a5a5a5a5a5)

enum {
	FIRST_ID = 100,
	ATTR_BYTES = 128,
	HEADER_BYTES = 104,
	CHUNK_BYTES = 53, /* of compressed data in a record: so few that records span them */
	MAX_WRITERS = 4096,
};

/* Bytes on their way to a file. */
struct out {
	const struct perf_writer *writer;
	struct text text;
};

/* Keeps what the tests never free in sight of the leak checker. */
static struct perf_writer *volatile writers[MAX_WRITERS];
static size_t writer_count;

struct perf_writer *new_writer(void)
{
	struct perf_writer *writer = calloc(1, sizeof(*writer));

	if (!writer || writer_count == MAX_WRITERS)
		abort();
	writer->events[writer->event_count++] =
		(struct written_event){ .name = "cpu-clock:u", .type = PERF_TYPE_SOFTWARE };
	return writers[writer_count++] = writer;
}

static void put_bytes(struct out *out, const void *bytes, size_t size)
{
	if (size)
		dwi_text_append_bytes(&out->text, bytes, size);
}

static void put(struct out *out, uint64_t value, size_t size)
{
	char bytes[8];

	for (size_t i = 0; i < size; i++)
		bytes[out->writer->big_endian ? size - 1 - i : i] = (char)(value >> 8 * i);
	put_bytes(out, bytes, size);
}

static void put_words(struct out *out, uint64_t value, size_t count)
{
	while (count--)
		put(out, value, 8);
}

static void put_padded(struct out *out, const char *string)
{
	put_bytes(out, string, strlen(string));
	put(out, 0, 8 - strlen(string) % 8);
}

static void put_string(struct out *out, const char *string)
{
	put(out, strlen(string) / 8 * 8 + 8, 4);
	put_padded(out, string);
}

static void put_hex(struct out *out, const char *hex, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		unsigned byte = 0;

		if (2 * i < strlen(hex))
			sscanf(hex + 2 * i, "%2x", &byte);
		put(out, byte, 1);
	}
}

/* Appends part to out, and frees it. */
static void put_part(struct out *out, struct out *part)
{
	put_bytes(out, part->text.chars.items, part->text.chars.count);
	dwi_text_free(&part->text);
}

static void put_record(struct text *to, uint32_t type, uint16_t misc, struct out *body)
{
	struct out out = { body->writer, *to };

	put(&out, type, 4);
	put(&out, misc, 2);
	put(&out, body->text.chars.count + 8, 2);
	put_part(&out, body);
	*to = out.text;
}

static uint64_t fields_of(const struct written_event *event)
{
	return event->fields ? event->fields : USUAL_FIELDS;
}

static void put_counters(struct out *out, uint64_t format)
{
	size_t counters = format & PERF_FORMAT_GROUP ? 2 : 1;

	put_words(out, counters, !!(format & PERF_FORMAT_GROUP));
	put_words(out, NOISE, __builtin_popcount(format & 3));
	/* A value, with an ID (4) and a count of lost samples (16). */
	put_words(out, NOISE, counters * (1 + __builtin_popcount(format & (4 | 16))));
}

static void put_registers(struct out *out, uint64_t mask, const uint64_t *registers)
{
	put(out, registers ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE, 8);
	for (int i = 0; registers && i < __builtin_popcountll(mask); i++)
		put(out, registers[i], 8);
}

static void put_long_fields(struct out *out, const struct written_event *event,
			    const struct written_sample *sample)
{
	uint64_t fields = fields_of(event);

	if (fields & PERF_SAMPLE_READ)
		put_counters(out, event->read_format);
	put_words(out, sample->chain_length, !!(fields & PERF_SAMPLE_CALLCHAIN));
	for (size_t i = 0; (fields & PERF_SAMPLE_CALLCHAIN) && i < sample->chain_length; i++)
		put(out, sample->chain[i], 8);
	if (fields & PERF_SAMPLE_RAW) {
		put(out, 12, 4);
		put_bytes(out, "twelve bytes", 12);
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		put(out, 2, 8);
		/* A hardware index (bit 17), and a word of counters for each branch (bit 19). */
		put_words(out, NOISE,
			  6 + (event->branch_type >> 17 & 1) + 2 * (event->branch_type >> 19 & 1));
	}
	if (fields & PERF_SAMPLE_REGS_USER)
		put_registers(out, event->register_mask, sample->registers);
	if (fields & PERF_SAMPLE_STACK_USER)
		put(out, sample->stack ? strlen(sample->stack) / 8 * 8 + 8 : 0, 8);
	if ((fields & PERF_SAMPLE_STACK_USER) && sample->stack) {
		put_padded(out, sample->stack);
		put(out, strlen(sample->stack), 8);
	}
	put_words(out, sample->weight, !!(fields & PERF_SAMPLE_WEIGHT));
	put_words(out, sample->weight | NOISE << 32, !!(fields & PERF_SAMPLE_WEIGHT_STRUCT));
	put_words(out, sample->data_source, !!(fields & PERF_SAMPLE_DATA_SRC));
	put_words(out, NOISE, !!(fields & PERF_SAMPLE_TRANSACTION));
	if (fields & PERF_SAMPLE_REGS_INTR)
		put_registers(out, event->register_mask, sample->registers);
	put_words(out, NOISE,
		  __builtin_popcountll(fields &
				       (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
					PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)));
	put_words(out, 0, !!(fields & PERF_SAMPLE_AUX));
}

static void put_pair(struct out *out, uint64_t is_present, uint32_t first, uint32_t second)
{
	if (!is_present)
		return;
	put(out, first, 4);
	put(out, second, 4);
}

void write_sample(struct perf_writer *writer, struct written_sample sample)
{
	const struct written_event *event = &writer->events[sample.event];
	uint64_t fields = fields_of(event);
	struct out out = { .writer = writer };

	put_words(&out, FIRST_ID + sample.event, !!(fields & PERF_SAMPLE_IDENTIFIER));
	put_words(&out, sample.ip, !!(fields & PERF_SAMPLE_IP));
	put_pair(&out, fields & PERF_SAMPLE_TID, sample.pid, sample.tid);
	put_words(&out, sample.time, !!(fields & PERF_SAMPLE_TIME));
	put_words(&out, sample.address, !!(fields & PERF_SAMPLE_ADDR));
	put_words(&out, FIRST_ID + sample.event, !!(fields & PERF_SAMPLE_ID));
	put_words(&out, NOISE, !!(fields & PERF_SAMPLE_STREAM_ID));
	put_pair(&out, fields & PERF_SAMPLE_CPU, sample.cpu, 0);
	put_words(&out, sample.period, !!(fields & PERF_SAMPLE_PERIOD));
	put_long_fields(&out, event, &sample);
	put_record(&writer->records, PERF_RECORD_SAMPLE,
		   sample.misc ? sample.misc : PERF_RECORD_MISC_USER, &out);
}

static void put_change(struct perf_writer *writer, uint32_t type, uint16_t misc, uint64_t time,
		       struct out *out)
{
	uint64_t fields = fields_of(writer->events);

	put_words(out, NOISE, !!(fields & PERF_SAMPLE_TID));
	put_words(out, time, !!(fields & PERF_SAMPLE_TIME));
	put_words(out, FIRST_ID, !!(fields & PERF_SAMPLE_ID));
	put_words(out, NOISE,
		  __builtin_popcountll(fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
	put_words(out, FIRST_ID, !!(fields & PERF_SAMPLE_IDENTIFIER));
	put_record(&writer->records, type, misc, out);
}

void write_mapping(struct perf_writer *writer, struct written_mapping mapping)
{
	uint16_t misc = mapping.misc ? mapping.misc : PERF_RECORD_MISC_USER;
	struct out out = { .writer = writer };

	put_pair(&out, true, mapping.pid, mapping.pid);
	put(&out, mapping.start, 8);
	put(&out, mapping.size, 8);
	put(&out, mapping.offset, 8);
	if (mapping.build_id) {
		put(&out, strlen(mapping.build_id) / 2, 1);
		put(&out, 0, 3);
		put_hex(&out, mapping.build_id, 20);
		put_pair(&out, true, 5, 2);
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	}
	put_padded(&out, mapping.path);
	put_change(writer, mapping.build_id ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, misc,
		   mapping.time, &out);
}

void write_fork(struct perf_writer *writer, uint64_t time, uint32_t pid, uint32_t tid,
		uint32_t parent)
{
	struct out out = { .writer = writer };

	put_pair(&out, true, pid, parent);
	put_pair(&out, true, tid, parent);
	put(&out, time, 8);
	put_change(writer, PERF_RECORD_FORK, PERF_RECORD_MISC_USER, time, &out);
}

void write_exec(struct perf_writer *writer, uint64_t time, uint32_t pid)
{
	struct out out = { .writer = writer };

	put_pair(&out, true, pid, pid);
	put_padded(&out, "program");
	put_change(writer, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, time, &out);
}

void write_words(struct perf_writer *writer, uint32_t type, const uint64_t *words, size_t count)
{
	struct out out = { .writer = writer };

	for (size_t i = 0; i < count; i++)
		put(&out, words[i], 8);
	put_record(&writer->records, type, 0, &out);
}

void write_simpleperf(struct perf_writer *writer, uint32_t type, const void *body, size_t size,
		      size_t piece)
{
	struct out whole = { .writer = writer }, part = whole;

	put(&whole, type, 4);
	put(&whole, (size + 8) >> 16, 2);
	put(&whole, size + 8, 2);
	put_bytes(&whole, body, size);
	if (size + 8 <= piece)
		dwi_text_append_bytes(&writer->records, whole.text.chars.items, size + 8);
	for (size_t done = 0; size + 8 > piece && done < size + 8; done += piece) {
		put_bytes(&part, whole.text.chars.items + done, MIN(piece, size + 8 - done));
		put_record(&writer->records, 32772, 0, &part);
	}
	if (size + 8 > piece)
		put_record(&writer->records, 32773, 0, &part);
	dwi_text_free(&whole.text);
}

void write_round(struct perf_writer *writer)
{
	write_words(writer, 68, NULL, 0);
}

void write_build_id(struct perf_writer *writer, uint16_t mode, const char *path, const char *id)
{
	struct out out = { .writer = writer };

	put(&out, UINT32_MAX, 4);
	put_hex(&out, id, 24);
	put_padded(&out, path);
	put_record(&writer->build_ids, 67, mode, &out);
}

static void put_attr(struct out *out, const struct written_event *event)
{
	uint64_t precise = event->precise_ip;

	put_pair(out, true, event->type, ATTR_BYTES);
	put(out, event->config, 8);
	put(out, 1000, 8);
	put(out, fields_of(event), 8);
	put(out, event->read_format, 8);
	/* precise_ip and sample_id_all: a big-endian compiler starts at the highest bit. */
	put(out, out->writer->big_endian ? precise << 47 | 1ULL << 45 : precise << 15 | 1 << 18, 8);
	put_pair(out, true, 0, event->breakpoint_type);
	put_words(out, 0, 2);
	put(out, event->branch_type, 8);
	put(out, event->register_mask, 8);
	put(out, 0, 8);
	put(out, event->register_mask, 8);
	put_words(out, 0, 3);
}

static struct out make_feature(const struct perf_writer *writer, unsigned feature)
{
	struct out out = { .writer = writer };

	if (feature == 2)
		put_bytes(&out, writer->build_ids.chars.items, writer->build_ids.chars.count);
	if (feature == 4)
		put_string(&out, writer->release ? writer->release : "");
	if (feature == 6)
		put_string(&out, writer->architecture ? writer->architecture : "x86_64");
	if (feature == 9)
		put_string(&out, writer->processor ? writer->processor : "unknown");
	put_pair(&out, feature == 12, writer->event_count, ATTR_BYTES);
	for (size_t i = 0; feature == 12 && i < writer->event_count; i++) {
		put_attr(&out, &writer->events[i]);
		put(&out, 1, 4);
		put_string(&out, writer->events[i].name ? writer->events[i].name : "");
		put(&out, FIRST_ID + i, 8);
	}
	put_pair(&out, feature == 20, 1, 2);
	for (int i = 0; feature == 20 && i < 2; i++) {
		put_pair(&out, true, 1, i ? writer->line_size : 32);
		put_pair(&out, true, 64, 8);
		put_string(&out, i ? "Data" : "Instruction");
		put_string(&out, "32K");
		put_string(&out, "0-1");
	}
	put_words(&out, 1, feature == 24);
	if (feature == 129) {
		put_bytes(&out, "clockid\0perf\0event_type_info", 29);
		put_bytes(&out, writer->simpleperf_events, strlen(writer->simpleperf_events) + 1);
	}
	return out;
}

static struct out make_records(const struct perf_writer *writer)
{
	const struct text *records = &writer->records;
	size_t size = ZSTD_compressBound(records->chars.count);
	struct out out = { .writer = writer };
	char *packed;

	if (!writer->packing) {
		put_bytes(&out, records->chars.items, records->chars.count);
		return out;
	}
	packed = malloc(size);
	size = ZSTD_compress(packed, size, records->chars.items, records->chars.count, 1);
	cr_assert(!ZSTD_isError(size));
	for (size_t done = 0; done < size; done += CHUNK_BYTES) {
		size_t chunk = MIN(size - done, (size_t)CHUNK_BYTES);
		struct out body = { .writer = writer }, round = { .writer = writer };

		put_words(&body, chunk, writer->packing == PACK_COMPRESSED2);
		put_bytes(&body, packed + done, chunk);
		put(&body, 0, writer->packing == PACK_COMPRESSED2 ? -chunk % 8 : 0);
		put_record(&out.text, writer->packing, 0, &body);
		put_record(&out.text, 68, 0, &round);
	}
	free(packed);
	return out;
}

static const unsigned features[] = { 2, 4, 6, 9, 12, 20, 24 };

static void put_pipe(struct out *out, struct out *records)
{
	const struct perf_writer *writer = out->writer;

	put(out, 16, 8);
	for (size_t i = 0; i < writer->event_count; i++) {
		struct out body = { .writer = writer };

		put_attr(&body, &writer->events[i]);
		put(&body, FIRST_ID + i, 8);
		put_record(&out->text, 64, 0, &body);
	}
	for (size_t i = 0; i + 1 < ARRAY_SIZE(features); i++) {
		struct out body = { .writer = writer }, feature = make_feature(writer, features[i]);

		put(&body, features[i], 8);
		put_part(&body, &feature);
		put_record(&out->text, 80, 0, &body);
	}
	put_part(out, records);
}

static void put_file(struct out *out, struct out *records)
{
	const struct perf_writer *writer = out->writer;
	size_t count = writer->event_count, attrs = HEADER_BYTES + 8 * count;
	size_t feature_count = ARRAY_SIZE(features) - !writer->is_directory;
	size_t data = attrs + count * (ATTR_BYTES + 16);
	size_t own_count = writer->simpleperf_events ? 2 : 0; /* features 128 and 129 */
	size_t offset = data + records->text.chars.count + 16 * (feature_count + own_count);
	const uint64_t header[] = { HEADER_BYTES, ATTR_BYTES + 16,	     attrs, data - attrs,
				    data,	  records->text.chars.count, 0,	    0 };
	struct out contents = { .writer = writer };
	uint32_t bits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(header); i++)
		put(out, header[i], 8);
	for (size_t i = 0; i < feature_count; i++)
		bits |= 1U << features[i];
	put_pair(out, writer->has_short_longs, bits, 0);
	put_words(out, bits, !writer->has_short_longs);
	put(out, 0, 8);
	put(out, own_count ? 3 : 0, 8);
	put(out, 0, 8);
	for (size_t i = 0; i < count; i++)
		put(out, FIRST_ID + i, 8);
	for (size_t i = 0; i < count; i++) {
		put_attr(out, &writer->events[i]);
		put(out, HEADER_BYTES + 8 * i, 8);
		put(out, 8, 8);
	}
	put_part(out, records);
	for (size_t i = 0; i < feature_count + own_count; i++) {
		struct out feature = make_feature(
			writer, i < feature_count ? features[i] : 128 + i - feature_count);

		put(out, offset + contents.text.chars.count, 8);
		put(out, feature.text.chars.count, 8);
		put_part(&contents, &feature);
	}
	put_part(out, &contents);
}

const char *save_recording(const struct perf_writer *writer, const char *name)
{
	struct out out = { .writer = writer }, records = make_records(writer);
	const char *path = scratch_path(name);

	put_bytes(&out, writer->big_endian ? "2ELIFREP" : "PERFILE2", 8);
	if (writer->is_pipe)
		put_pipe(&out, &records);
	else
		put_file(&out, &records);
	write_file(path, out.text.chars.items, out.text.chars.count);
	dwi_text_free(&out.text);
	return path;
}
