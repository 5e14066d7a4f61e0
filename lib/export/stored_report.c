#include "export/stored_report.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "export/report.h"

#define REMEDY "write one with `dwtype report --format=json`"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_REPORT (UINT64_C(1) << 30)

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

/* Sets the last error to the path of the first field that is missing or wrong, if one is. */
static enum dwt_status check_fields(struct environment *env, json_object *object,
				    const struct stored_field *fields)
{
	for (const struct stored_field *field = fields; field->key; field++) {
		json_object *value = json_object_object_get(object, field->key);

		if (!fits(value, field))
			return FAIL(env, DWT_MALFORMED, "%s", field->key);
		for (size_t i = 0; field->element && i < json_object_array_length(value); i++)
			if (check_fields(env, json_object_array_get_idx(value, i),
					 field->element) != DWT_OK)
				return FAIL(env, DWT_MALFORMED, "%s[%zu].%s", field->key, i,
					    env->error);
	}
	return DWT_OK;
}

static enum dwt_status check_report(struct environment *env, const char *name,
				    json_object *document)
{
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
	if (check_fields(env, document, report_fields) != DWT_OK)
		return FAIL(env, DWT_MALFORMED, "%s: %s is missing or has a wrong value; " REMEDY,
			    name, env->error);
	return DWT_OK;
}

/* Stops at the first NUL, which no JSON holds. */
static enum dwt_status read_text(struct environment *env, const char *name, FILE *stream,
				 struct text *text)
{
	char chunk[16384];
	size_t size;

	while ((size = fread(chunk, 1, sizeof(chunk), stream)) > 0) {
		if (memchr(chunk, '\0', size))
			return FAIL(env, DWT_MALFORMED, "%s: not JSON in UTF-8; " REMEDY, name);
		if (text->chars.count + size > LARGEST_REPORT)
			return FAIL(env, DWT_LIMIT_EXCEEDED,
				    "%s: larger than 1 GiB; narrow the report with filters", name);
		dwi_text_append_bytes(text, chunk, size);
		if (text->failed)
			return FAIL_NO_MEMORY(env);
	}
	if (ferror(stream))
		return FAIL(env, DWT_IO_ERROR, "%s: cannot read: %s", name, strerror(errno));
	return text->chars.count ? DWT_OK : FAIL(env, DWT_MALFORMED, "%s: empty; " REMEDY, name);
}

static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && text[i]; i++)
		line += text[i] == '\n';
	return line;
}

static enum dwt_status parse(struct environment *env, const char *name, const char *text,
			     json_object **document)
{
	json_tokener *tokener = json_tokener_new();
	enum json_tokener_error error;
	enum dwt_status status = DWT_OK;

	if (!tokener)
		return FAIL_NO_MEMORY(env);
	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	errno = 0;
	*document = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
	error = json_tokener_get_error(tokener);
	/* Before 0.17, json-c has no code for a lack of memory. */
	if (errno == ENOMEM)
		status = FAIL_NO_MEMORY(env);
	else if (error != json_tokener_success)
		status = FAIL(env, DWT_MALFORMED, "%s: line %zu: not JSON: %s; " REMEDY, name,
			      line_at(text, json_tokener_get_parse_end(tokener)),
			      json_tokener_error_desc(error));
	json_tokener_free(tokener);
	return status;
}

enum dwt_status dwi_read_report(struct environment *env, const char *name, FILE *stream,
				json_object **report)
{
	struct text text = { 0 };
	enum dwt_status status = read_text(env, name, stream, &text);

	*report = NULL;
	if (status == DWT_OK)
		status = parse(env, name, dwi_text_string(&text), report);
	dwi_text_free(&text);
	if (status == DWT_OK)
		status = check_report(env, name, *report);
	if (status != DWT_OK) {
		json_object_put(*report);
		*report = NULL;
	}
	return status;
}
