/*
 * The report as pprof's gzipped profile.proto. Each stack is the calls, then the type, then the
 * member, so that pprof's flat column ranks members.
 */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <zlib.h>

#include "base/pool.h"
#include "base/text.h"
#include "export/report.h"

/* The field numbers of profile.proto, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING_TABLE = 6,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT = 2,
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_STRING = 2,
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
	ONLY_MAPPING = 1,
	GZIP_WINDOW = 16 + MAX_WBITS,
};

/* Gives each distinct key a number, from 1. */
struct numbering {
	struct pool keys; /* each is followed by its number */
	uint64_t count;
};

struct exporter {
	const struct report *report;
	struct text profile;
	struct numbering strings, functions, locations;
};

static void put_varint(struct text *message, uint64_t number)
{
	char bytes[10];
	size_t size = 0;

	for (; number > 0x7f; number >>= 7)
		bytes[size++] = (char)(number | 0x80);
	bytes[size++] = (char)number;
	dwi_text_append_bytes(message, bytes, size);
}

static void put_number(struct text *message, unsigned field, uint64_t number)
{
	put_varint(message, field << 3 | WIRE_VARINT);
	put_varint(message, number);
}

static void put_bytes(struct text *message, unsigned field, const void *bytes, size_t size)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, size);
	dwi_text_append_bytes(message, bytes, size);
}

/* Frees the child. */
static void put_message(struct text *parent, unsigned field, struct text *child)
{
	put_bytes(parent, field, dwi_text_string(child), child->chars.count);
	parent->failed |= child->failed;
	dwi_text_free(child);
}

static void put_pair(struct text *parent, unsigned field, unsigned first_field, uint64_t first,
		     unsigned second_field, uint64_t second)
{
	struct text pair = { 0 };

	put_number(&pair, first_field, first);
	put_number(&pair, second_field, second);
	put_message(parent, field, &pair);
}

/* Returns whether the key is new. */
static bool intern(struct exporter *exporter, struct numbering *table, const char *key,
		   uint64_t *number)
{
	size_t size = strlen(key) + 1;
	char *record = dwi_pool_intern(&table->keys, key, size, size + sizeof(*number));

	*number = 1;
	if (!dwi_check_memory(exporter->report->out, record))
		return false;
	memcpy(number, record + size, sizeof(*number));
	if (*number)
		return false;
	*number = ++table->count;
	memcpy(record + size, number, sizeof(*number));
	return true;
}

/* pprof prints these on terminals as they are. */
static uint64_t string_index(struct exporter *exporter, const char *text)
{
	struct writer *out = exporter->report->out;
	const char *copy = dwi_escaped(out, DWT_ESCAPE_TERMINAL, text ? text : "");
	uint64_t number;

	if (intern(exporter, &exporter->strings, copy, &number))
		put_bytes(&exporter->profile, PROFILE_STRING_TABLE, copy, strlen(copy));
	return number - 1;
}

static uint64_t function_id(struct exporter *exporter, const char *name, const char *file)
{
	uint64_t name_index = string_index(exporter, name), id;
	uint64_t file_index = string_index(exporter, file);
	struct text function = { 0 };
	char key[48];

	snprintf(key, sizeof(key), "%" PRIu64 " %" PRIu64, name_index, file_index);
	if (!intern(exporter, &exporter->functions, key, &id))
		return id;
	/* With no system name, pprof keeps template arguments, which tell types apart. */
	put_number(&function, FUNCTION_ID, id);
	put_number(&function, FUNCTION_NAME, name_index);
	put_number(&function, FUNCTION_FILE, file_index);
	put_message(&exporter->profile, PROFILE_FUNCTION, &function);
	return id;
}

static void put_frame(struct exporter *exporter, struct text *sample, const char *name,
		      const char *file, uint32_t line)
{
	uint64_t function = function_id(exporter, name, file), id;
	struct text location = { 0 };
	char key[48];

	snprintf(key, sizeof(key), "%" PRIu64 " %" PRIu32, function, line);
	if (intern(exporter, &exporter->locations, key, &id)) {
		put_number(&location, LOCATION_ID, id);
		put_number(&location, LOCATION_MAPPING, ONLY_MAPPING);
		put_pair(&location, LOCATION_LINE, LINE_FUNCTION, function, LINE_NUMBER, line);
		put_message(&exporter->profile, PROFILE_LOCATION, &location);
	}
	put_number(sample, SAMPLE_LOCATION, id);
}

static void put_label(struct exporter *exporter, struct text *sample, const char *key,
		      const char *value)
{
	uint64_t key_index;

	if (!value)
		return;
	key_index = string_index(exporter, key);
	put_pair(sample, SAMPLE_LABEL, LABEL_KEY, key_index, LABEL_STRING,
		 string_index(exporter, value));
}

static void put_sample(void *data, const struct report_event *event, const struct dwt_group *site)
{
	struct exporter *exporter = data;
	const struct report *report = exporter->report;
	struct writer *out = report->out;
	const char *subject = dwi_subject_name(report, site);
	struct frames frames = dwi_frames_of(report, site);
	struct text sample = { 0 };

	if (site->member) {
		const char *member = dwi_format(out, "%s.%s", subject, site->member);

		put_frame(exporter, &sample, member, NULL, 0);
	}
	put_frame(exporter, &sample, subject, NULL, 0);
	for (size_t i = 0; i < frames.count; i++)
		put_frame(exporter, &sample, frames.items[i].function, frames.items[i].file,
			  frames.items[i].line);
	for (size_t i = 0; i < report->events.count; i++) {
		const struct dwt_group *counted = &report->events.items[i] == event ? site : NULL;

		if (!report->events.items[i].group)
			continue;
		put_number(&sample, SAMPLE_VALUE, dwi_samples_of(counted));
		put_number(&sample, SAMPLE_VALUE,
			   MIN(dwi_count_of(counted, DWT_COUNT_PERIOD), INT64_MAX));
	}
	put_label(exporter, &sample, "event", event->event.name);
	put_label(exporter, &sample, "status", dwt_reason_name(site->reason));
	put_label(exporter, &sample, "type", site->type ? subject : NULL);
	put_label(exporter, &sample, "member", site->member);
	put_label(exporter, &sample, "owner",
		  site->owner ? dwi_owner_name(report, site->owner) : NULL);
	put_label(exporter, &sample, "allocation",
		  site->allocation ? dwi_allocation_name(report, site->allocation) : NULL);
	put_label(exporter, &sample, "module", site->module);
	put_message(&exporter->profile, PROFILE_SAMPLE, &sample);
}

static uint64_t put_sample_type(struct exporter *exporter, const char *name, const char *unit)
{
	uint64_t name_index = string_index(exporter, name);

	put_pair(&exporter->profile, PROFILE_SAMPLE_TYPE, VALUE_TYPE_NAME, name_index,
		 VALUE_TYPE_UNIT, string_index(exporter, unit));
	return name_index;
}

/* Two for each event: its samples, and the events that they stand for. */
static void put_sample_types(struct exporter *exporter)
{
	struct writer *out = exporter->report->out;
	const struct report *report = exporter->report;
	size_t sampled = dwi_sampled_event_count(report);
	uint64_t first = sampled ? 0 : put_sample_type(exporter, "samples", "count");

	for (size_t i = 0; i < report->events.count; i++) {
		const char *event = report->events.items[i].event.name;
		const char *name;
		uint64_t index;

		if (!report->events.items[i].group)
			continue;
		name = dwi_format(out, sampled > 1 ? "%s_samples" : "samples", event);
		index = put_sample_type(exporter, name, "count");
		first = first ? first : index;
		put_sample_type(exporter, event, strstr(event, "-clock") ? "nanoseconds" : "count");
	}
	put_number(&exporter->profile, PROFILE_DEFAULT_SAMPLE_TYPE, first);
}

/* It tells pprof that there is nothing to symbolise. */
static void put_mapping(struct exporter *exporter)
{
	struct text mapping = { 0 };

	put_number(&mapping, MAPPING_ID, ONLY_MAPPING);
	put_number(&mapping, MAPPING_FILE, string_index(exporter, exporter->report->title));
	put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	put_message(&exporter->profile, PROFILE_MAPPING, &mapping);
}

static void put_gzipped(struct writer *out, const struct text *message)
{
	z_stream stream = { .next_in = (Bytef *)message->chars.items,
			    .avail_in = message->chars.count };
	unsigned char chunk[16384];
	int status;

	if (!dwi_check_memory(out, !message->failed && message->chars.count <= UINT_MAX &&
					   deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
							GZIP_WINDOW, MAX_MEM_LEVEL,
							Z_DEFAULT_STRATEGY) == Z_OK))
		return;
	do {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = deflate(&stream, Z_FINISH);
		dwi_put_bytes(out, chunk, sizeof(chunk) - stream.avail_out);
	} while (status == Z_OK);
	deflateEnd(&stream);
}

void dwi_write_pprof(const struct report *report)
{
	struct writer *out = report->out;
	const enum dwt_group_by ways[] = { report->has_stacks ? DWT_BY_STACK : DWT_BY_CHAIN,
					   DWT_BY_OWNER, DWT_BY_ALLOCATION };
	struct exporter exporter = { .report = report };

	string_index(&exporter, ""); /* the format wants it first */
	put_sample_types(&exporter);
	put_mapping(&exporter);
	dwi_walk_report(report, ways, ARRAY_SIZE(ways), put_sample, &exporter);
	put_gzipped(out, &exporter.profile);
	dwi_text_free(&exporter.profile);
	dwi_pool_free(&exporter.strings.keys);
	dwi_pool_free(&exporter.functions.keys);
	dwi_pool_free(&exporter.locations.keys);
}
