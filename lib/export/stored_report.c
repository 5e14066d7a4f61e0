#include "export/stored_report.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "export/json_pieces.h"
#include "export/report.h"

#define REMEDY "write one with `dwtype report --format=json`"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_REPORT (UINT64_C(1) << 30)

enum {
	DEPTH_OF_TYPES = 4 /* the report, its events, one of them, and its types */
};

struct stored_field {
	const char *key;
	json_type type;
	bool may_be_null;
	const struct stored_field
		*element; /* of an array, the fields of each; ended by a NULL key */
};

static const struct stored_field member_fields[] = {
	{ "member", json_type_string, true, NULL },
	{ "offset", json_type_int, false, NULL },
	{ "size", json_type_int, false, NULL },
	{ "samples", json_type_int, false, NULL },
	{ 0 },
};

static const struct stored_field type_fields[] = {
	{ "name", json_type_string, false, NULL },
	{ "size", json_type_int, false, NULL },
	{ "samples", json_type_int, false, NULL },
	{ "members", json_type_array, false, member_fields },
	{ 0 },
};

static const struct stored_field event_fields[] = {
	{ "name", json_type_string, false, NULL },
	{ "samples", json_type_int, false, NULL },
	{ "unresolved", json_type_object, false, NULL },
	{ "types", json_type_array, false, type_fields },
	{ 0 },
};

static const struct stored_field report_fields[] = {
	{ "samples", json_type_int, false, NULL },
	{ "events", json_type_array, false, event_fields },
	{ 0 },
};

static bool is_count(json_object *value)
{
	return json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0;
}

static bool holds_counts(json_object *object)
{
	struct json_object_iter entry;

	json_object_object_foreachC(object, entry)
	{
		if (!is_count(entry.val))
			return false;
	}
	return true;
}

static bool fits(json_object *value, const struct stored_field *field)
{
	if (!json_object_is_type(value, field->type))
		return !value && field->may_be_null;
	if (field->type == json_type_object)
		return holds_counts(value);
	return field->type != json_type_int || is_count(value);
}

struct report_reading {
	struct environment *env;
	const char *name;
	struct stored_report *report;
};

const struct stored_type *dwi_stored_type(const struct stored_report *report, json_object *element)
{
	size_t number;

	return dwi_piece_number(element, &number) && number < report->pieces.count
		       ? &report->pieces.items[number]
		       : NULL;
}

/* A type was checked when it was read. */
static enum dwt_status check_type(const struct report_reading *reading, json_object *element)
{
	const struct stored_type *type = dwi_stored_type(reading->report, element);
	const char *wrong_field = type ? type->wrong_field : type_fields[0].key;

	return wrong_field ? FAIL(reading->env, DWT_MALFORMED, "%s", wrong_field) : DWT_OK;
}

/* Sets the last error to the path of the first field that is missing or wrong, if one is. */
static enum dwt_status check_fields(const struct report_reading *reading, json_object *object,
				    const struct stored_field *fields)
{
	struct environment *env = reading->env;

	for (const struct stored_field *field = fields; field->key; field++) {
		json_object *value = json_object_object_get(object, field->key);

		if (!fits(value, field))
			return FAIL(env, DWT_MALFORMED, "%s", field->key);
		for (size_t i = 0; field->element && i < json_object_array_length(value); i++) {
			json_object *element = json_object_array_get_idx(value, i);

			if ((field->element == type_fields
				     ? check_type(reading, element)
				     : check_fields(reading, element, field->element)) != DWT_OK)
				return FAIL(env, DWT_MALFORMED, "%s[%zu].%s", field->key, i,
					    env->error);
		}
	}
	return DWT_OK;
}

static enum dwt_status check_report(const struct report_reading *reading)
{
	struct environment *env = reading->env;
	const char *name = reading->name;
	json_object *document = reading->report->outline;
	json_object *version = json_object_object_get(document, "version");

	if (!is_count(version))
		return FAIL(env, DWT_MALFORMED,
			    "%s: JSON, but not a report: it has no version; " REMEDY, name);
	if (json_object_get_uint64(version) != REPORT_VERSION)
		return FAIL(env, DWT_UNSUPPORTED,
			    "%s: a report of version %" PRIu64
			    ", and this dwtype reads version %d; "
			    "use the dwtype that wrote it",
			    name, json_object_get_uint64(version), REPORT_VERSION);
	if (check_fields(reading, document, report_fields) != DWT_OK)
		return FAIL(env, DWT_MALFORMED, "%s: %s is missing or has a wrong value; " REMEDY,
			    name, env->error);
	return DWT_OK;
}

struct stored_figures dwi_stored_figures(json_object *object, const char *name_key)
{
	return (struct stored_figures){ .name = dwi_string_in(object, name_key),
					.offset = dwi_number_in(object, "offset"),
					.size = dwi_number_in(object, "size"),
					.samples = dwi_number_in(object, "samples"),
					.period = dwi_number_in(object, "period") };
}

static bool keep_figures(struct arena *arena, json_object *object, const char *name_key,
			 struct stored_figures *figures)
{
	*figures = dwi_stored_figures(object, name_key);
	figures->name = dwi_arena_copy(arena, figures->name, strlen(figures->name));
	return figures->name;
}

static bool keep_type(struct arena *arena, json_object *object, struct stored_type *type)
{
	json_object *members = json_object_object_get(object, "members");

	type->member_count = json_object_array_length(members);
	type->members = dwi_arena_alloc(arena, type->member_count, sizeof(*type->members));
	if (!type->members)
		return false;
	for (size_t i = 0; i < type->member_count; i++)
		if (!keep_figures(arena, json_object_array_get_idx(members, i), "member",
				  &type->members[i]))
			return false;
	return keep_figures(arena, object, "name", &type->own);
}

/* Only the outline will show whether the piece is meant to be a type, or is of another list. */
static enum dwt_status keep_piece(void *data, json_object *piece)
{
	const struct report_reading *reading = data;
	struct stored_report *report = reading->report;
	const char *error = reading->env->error;
	struct stored_type type = { 0 };
	bool is_kept;

	if (check_fields(reading, piece, type_fields) == DWT_OK)
		is_kept = keep_type(&report->arena, piece, &type);
	else
		is_kept = (type.wrong_field = dwi_arena_copy(&report->arena, error, strlen(error)));
	return is_kept && VEC_PUSH(&report->pieces, type) ? DWT_OK : DWT_NO_MEMORY;
}

/* Parses the first `size` pending bytes, and drops them. */
static enum dwt_status parse(const struct report_reading *reading, struct piece_parser *parser,
			     struct text *pending, size_t size)
{
	char *text = pending->chars.items;
	enum dwt_status status = dwi_parse_pieces(parser, text, size);

	if (status == DWT_NO_MEMORY)
		return FAIL_NO_MEMORY(reading->env);
	if (status != DWT_OK)
		return FAIL(reading->env, status, "%s: line %zu: not JSON: %s; " REMEDY,
			    reading->name, parser->newlines + 1,
			    json_tokener_error_desc(parser->error));
	memmove(text, text + size, pending->chars.count - size);
	dwi_text_truncate(pending, pending->chars.count - size);
	return DWT_OK;
}

/* Stops at the first NUL, which no JSON holds. */
static enum dwt_status parse_stream(const struct report_reading *reading, FILE *stream,
				    struct piece_parser *parser, struct text *pending)
{
	const size_t mark_size = strlen(BYTE_ORDER_MARK);
	struct environment *env = reading->env;
	const char *name = reading->name;
	uint64_t total = 0;
	char chunk[16384];

	for (size_t size; (size = fread(chunk, 1, sizeof(chunk), stream)) > 0; total += size) {
		const char *comma = memrchr(chunk, ',', size), *end = chunk + size, *start = chunk;

		if (memchr(chunk, '\0', size))
			return FAIL(env, DWT_MALFORMED, "%s: not JSON in UTF-8; " REMEDY, name);
		if (total + size > LARGEST_REPORT)
			return FAIL(env, DWT_LIMIT_EXCEEDED,
				    "%s: larger than 1 GiB; narrow the report with filters", name);
		if (!total && size >= mark_size && memcmp(chunk, BYTE_ORDER_MARK, mark_size) == 0)
			start += mark_size;
		dwi_text_append_bytes(pending, start, end - start);
		if (pending->failed)
			return FAIL_NO_MEMORY(env);
		if (comma)
			TRY(parse(reading, parser, pending,
				  pending->chars.count - (end - (comma + 1))));
	}
	if (ferror(stream))
		return FAIL(env, DWT_IO_ERROR, "%s: cannot read: %s", name, strerror(errno));
	if (!total)
		return FAIL(env, DWT_MALFORMED, "%s: empty; " REMEDY, name);
	dwi_text_append_bytes(pending, "", 1);
	return pending->failed ? FAIL_NO_MEMORY(env)
			       : parse(reading, parser, pending, pending->chars.count);
}

enum dwt_status dwi_read_report(struct environment *env, const char *name, FILE *stream,
				struct stored_report *report)
{
	struct report_reading reading = { env, name, report };
	struct piece_parser parser = { .piece_depth = DEPTH_OF_TYPES,
				       .visit = keep_piece,
				       .data = &reading };
	struct text pending = { 0 };
	struct saved_error earlier;
	enum dwt_status status;

	*report = (struct stored_report){ 0 };
	dwi_save_error(env, &earlier);
	status = parse_stream(&reading, stream, &parser, &pending);
	report->outline = parser.outline;
	dwi_piece_parser_free(&parser);
	dwi_text_free(&pending);
	TRY(status);
	/* Pieces that are no types have left their complaints. */
	dwi_set_error(env, "%s", earlier.text);
	return check_report(&reading);
}

void dwi_stored_report_free(struct stored_report *report)
{
	json_object_put(report->outline);
	VEC_FREE(&report->pieces);
	dwi_arena_free(&report->arena);
}
