#include "stored_report.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "report.h"

#define REMEDY "write one with `dwtype report --format=json`"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_REPORT (UINT64_C(1) << 30)

struct field {
	const char *key;
	json_type type;
	bool may_be_null;
	const struct field *element; /* of an array, the fields of each; ended by a NULL key */
};

static const struct field member_fields[] = {
	{ "member", json_type_string, true, NULL },
	{ "offset", json_type_int, false, NULL },
	{ "size", json_type_int, false, NULL },
	{ "samples", json_type_int, false, NULL },
	{ 0 },
};

static const struct field type_fields[] = {
	{ "name", json_type_string, false, NULL },
	{ "size", json_type_int, false, NULL },
	{ "samples", json_type_int, false, NULL },
	{ "members", json_type_array, false, member_fields },
	{ 0 },
};

static const struct field event_fields[] = {
	{ "name", json_type_string, false, NULL },
	{ "samples", json_type_int, false, NULL },
	{ "unresolved", json_type_object, false, NULL },
	{ "types", json_type_array, false, type_fields },
	{ 0 },
};

static const struct field report_fields[] = {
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

static bool fits(json_object *value, const struct field *field)
{
	if (!json_object_is_type(value, field->type))
		return !value && field->may_be_null;
	if (field->type == json_type_object)
		return holds_counts(value);
	return field->type != json_type_int || is_count(value);
}

/* The path of the first field that is missing or wrong, or NULL. The caller frees it. */
static char *find_bad_field(json_object *object, const struct field *fields)
{
	for (const struct field *field = fields; field->key; field++) {
		json_object *value = json_object_object_get(object, field->key);

		if (!fits(value, field))
			return format_string("%s", field->key);
		for (size_t i = 0; field->element && i < json_object_array_length(value); i++) {
			char *inner =
				find_bad_field(json_object_array_get_idx(value, i), field->element);
			char *path;

			if (!inner)
				continue;
			path = format_string("%s[%zu].%s", field->key, i, inner);
			free(inner);
			return path;
		}
	}
	return NULL;
}

static bool is_report(const char *path, json_object *document)
{
	json_object *version = json_object_object_get(document, "version");
	char *bad;

	if (!is_count(version)) {
		print_error("%s: JSON, but not a report: it has no version; " REMEDY, path);
		return false;
	}
	if (json_object_get_uint64(version) != REPORT_VERSION) {
		print_error("%s: a report of version %" PRIu64
			    ", and this dwtype reads version %d; "
			    "use the dwtype that wrote it",
			    path, json_object_get_uint64(version), REPORT_VERSION);
		return false;
	}
	bad = find_bad_field(document, report_fields);
	if (bad)
		print_error("%s: %s is missing or has a wrong value; " REMEDY, path, bad);
	free(bad);
	return !bad;
}

/* Reads up to the first NUL, which no JSON holds. Returns NULL after a message. */
static char *read_text(const char *path, FILE *file, size_t *size)
{
	char *text = NULL;
	int byte;

	*size = 0;
	while ((byte = getc_unlocked(file)) > 0 && *size < LARGEST_REPORT)
		APPEND(text, *size, byte);
	text = grow_array(text, *size, 1);
	text[*size] = '\0';
	if (byte == EOF && !ferror(file) && *size > 0)
		return text;
	if (ferror(file))
		print_error("%s: cannot read: %s", path, strerror(errno));
	else if (byte > 0)
		print_error("%s: larger than 1 GiB; narrow the report with filters", path);
	else
		print_error("%s: %s; " REMEDY, path, byte ? "empty" : "not JSON in UTF-8");
	free(text);
	return NULL;
}

static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && text[i]; i++)
		line += text[i] == '\n';
	return line;
}

static json_object *parse(const char *path, const char *text, size_t size)
{
	json_tokener *tokener = checked(json_tokener_new());
	json_object *document;
	enum json_tokener_error error;

	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
		text += strlen(BYTE_ORDER_MARK);
		size -= strlen(BYTE_ORDER_MARK);
	}
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	document = json_tokener_parse_ex(tokener, text, size + 1);
	error = json_tokener_get_error(tokener);
	if (error != json_tokener_success)
		print_error("%s: line %zu: not JSON: %s; " REMEDY, path,
			    line_at(text, json_tokener_get_parse_end(tokener)),
			    json_tokener_error_desc(error));
	json_tokener_free(tokener);
	if (error == json_tokener_success && is_report(path, document))
		return document;
	json_object_put(document);
	return NULL;
}

json_object *load_report(const char *path)
{
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
	json_object *document;
	size_t size;
	char *text;

	if (!file) {
		print_error("%s: cannot open: %s", path, strerror(errno));
		return NULL;
	}
	text = read_text(path, file, &size);
	if (file != stdin)
		fclose(file);
	document = text ? parse(path, text, size) : NULL;
	free(text);
	return document;
}
