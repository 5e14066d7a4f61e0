/*
 * The report as pprof's gzipped profile.proto. Each stack is the function, then the type, then the
 * member, so that pprof's flat column ranks members.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "report.h"
#include "text.h"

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

struct message {
	unsigned char *bytes;
	size_t size;
};

struct exporter {
	const struct report *report;
	struct message profile;
	/* From a key to its number. */
	json_object *strings, *functions, *locations;
};

static void put_varint(struct message *message, uint64_t number)
{
	for (; number > 0x7f; number >>= 7)
		APPEND(message->bytes, message->size, number | 0x80);
	APPEND(message->bytes, message->size, number);
}

static void put_number(struct message *message, unsigned field, uint64_t number)
{
	put_varint(message, field << 3 | WIRE_VARINT);
	put_varint(message, number);
}

static void put_bytes(struct message *message, unsigned field, const void *bytes, size_t size)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, size);
	for (size_t i = 0; i < size; i++)
		APPEND(message->bytes, message->size, ((const unsigned char *)bytes)[i]);
}

/* Frees the child. */
static void put_message(struct message *parent, unsigned field, struct message *child)
{
	put_bytes(parent, field, child->bytes, child->size);
	free(child->bytes);
}

static void put_pair(struct message *parent, unsigned field, unsigned first_field, uint64_t first,
		     unsigned second_field, uint64_t second)
{
	struct message pair = { 0 };

	put_number(&pair, first_field, first);
	put_number(&pair, second_field, second);
	put_message(parent, field, &pair);
}

/* Numbers keys from 1. Returns whether this one is new. */
static bool intern(json_object *table, const char *key, uint64_t *number)
{
	*number = json_object_get_uint64(json_object_object_get(table, key));
	if (*number)
		return false;
	*number = json_object_object_length(table) + 1;
	set_json_number(table, key, *number);
	return true;
}

/* pprof prints these on terminals as they are. */
static uint64_t string_index(struct exporter *exporter, const char *text)
{
	char *copy = printable_copy(text ? text : "");
	uint64_t number;

	if (intern(exporter->strings, copy, &number))
		put_bytes(&exporter->profile, PROFILE_STRING_TABLE, copy, strlen(copy));
	free(copy);
	return number - 1;
}

static uint64_t function_id(struct exporter *exporter, const char *name, const char *file)
{
	uint64_t name_index = string_index(exporter, name), id;
	uint64_t file_index = string_index(exporter, file);
	struct message function = { 0 };
	char key[48];

	snprintf(key, sizeof(key), "%" PRIu64 " %" PRIu64, name_index, file_index);
	if (!intern(exporter->functions, key, &id))
		return id;
	/* With no system name, pprof keeps template arguments, which tell types apart. */
	put_number(&function, FUNCTION_ID, id);
	put_number(&function, FUNCTION_NAME, name_index);
	put_number(&function, FUNCTION_FILE, file_index);
	put_message(&exporter->profile, PROFILE_FUNCTION, &function);
	return id;
}

static void put_frame(struct exporter *exporter, struct message *sample, const char *name,
		      const char *file, uint32_t line)
{
	uint64_t function = function_id(exporter, name, file), id;
	struct message location = { 0 };
	char key[48];

	snprintf(key, sizeof(key), "%" PRIu64 " %" PRIu32, function, line);
	if (intern(exporter->locations, key, &id)) {
		put_number(&location, LOCATION_ID, id);
		put_number(&location, LOCATION_MAPPING, ONLY_MAPPING);
		put_pair(&location, LOCATION_LINE, LINE_FUNCTION, function, LINE_NUMBER, line);
		put_message(&exporter->profile, PROFILE_LOCATION, &location);
	}
	put_number(sample, SAMPLE_LOCATION, id);
}

static void put_label(struct exporter *exporter, struct message *sample, const char *key,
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
	char *subject = subject_name(site), *code = code_name(site);
	struct message sample = { 0 };

	if (site->member) {
		char *member = format_string("%s.%s", subject, site->member);

		put_frame(exporter, &sample, member, NULL, 0);
		free(member);
	}
	put_frame(exporter, &sample, subject, NULL, 0);
	put_frame(exporter, &sample, code, site->file, site->line);
	for (size_t i = 0; i < report->event_count; i++) {
		const struct dwt_group *counted = &report->events[i] == event ? site : NULL;

		if (!report->events[i].group)
			continue;
		put_number(&sample, SAMPLE_VALUE, samples_of(counted));
		put_number(&sample, SAMPLE_VALUE,
			   MIN(count_of(counted, DWT_COUNT_PERIOD), INT64_MAX));
	}
	put_label(exporter, &sample, "event", event->event.name);
	put_label(exporter, &sample, "status", dwt_reason_name(site->reason));
	put_label(exporter, &sample, "type", site->type ? subject : NULL);
	put_label(exporter, &sample, "member", site->member);
	put_label(exporter, &sample, "module", site->module);
	put_message(&exporter->profile, PROFILE_SAMPLE, &sample);
	free(subject);
	free(code);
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
	const struct report *report = exporter->report;
	size_t sampled = sampled_event_count(report);
	uint64_t first = sampled ? 0 : put_sample_type(exporter, "samples", "count");

	for (size_t i = 0; i < report->event_count; i++) {
		const char *event = report->events[i].event.name;
		char *name;
		uint64_t index;

		if (!report->events[i].group)
			continue;
		name = format_string(sampled > 1 ? "%s_samples" : "samples", event);
		index = put_sample_type(exporter, name, "count");
		first = first ? first : index;
		put_sample_type(exporter, event, strstr(event, "-clock") ? "nanoseconds" : "count");
		free(name);
	}
	put_number(&exporter->profile, PROFILE_DEFAULT_SAMPLE_TYPE, first);
}

/* It tells pprof that there is nothing to symbolise. */
static void put_mapping(struct exporter *exporter)
{
	struct message mapping = { 0 };

	put_number(&mapping, MAPPING_ID, ONLY_MAPPING);
	put_number(&mapping, MAPPING_FILE, string_index(exporter, exporter->report->source.path));
	put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	put_message(&exporter->profile, PROFILE_MAPPING, &mapping);
}

static void put_gzipped(const struct message *message)
{
	z_stream stream = { .next_in = message->bytes, .avail_in = message->size };
	unsigned char chunk[16384];
	int status;

	require_memory(message->size <= UINT_MAX &&
		       deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
				    MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
	do {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = deflate(&stream, Z_FINISH);
		fwrite(chunk, 1, sizeof(chunk) - stream.avail_out, stdout);
	} while (status == Z_OK);
	deflateEnd(&stream);
}

void put_pprof_report(const struct report *report)
{
	struct exporter exporter = {
		.report = report,
		.strings = checked(json_object_new_object()),
		.functions = checked(json_object_new_object()),
		.locations = checked(json_object_new_object()),
	};

	string_index(&exporter, ""); /* the format wants it first */
	put_sample_types(&exporter);
	put_mapping(&exporter);
	walk_report(report, true, put_sample, &exporter);
	put_gzipped(&exporter.profile);
	free(exporter.profile.bytes);
	json_object_put(exporter.strings);
	json_object_put(exporter.functions);
	json_object_put(exporter.locations);
}
