#include "export/document.h"

#include <errno.h>

static bool attach(json_object *parent, const char *key, json_object *value)
{
	return parent && (key ? json_object_object_add(parent, key, value)
			      : json_object_array_add(parent, value)) == 0;
}

json_object *dwi_json_add(struct writer *out, json_object *parent, const char *key,
			  json_object *value)
{
	if (dwi_check_memory(out, value && attach(parent, key, value)))
		return value;
	json_object_put(value);
	return NULL;
}

json_object *dwi_json_object(struct writer *out, json_object *parent, const char *key)
{
	return dwi_json_add(out, parent, key, json_object_new_object());
}

json_object *dwi_json_array(struct writer *out, json_object *parent, const char *key)
{
	return dwi_json_add(out, parent, key, json_object_new_array_ext(1));
}

void dwi_json_number(struct writer *out, json_object *parent, const char *key, uint64_t number)
{
	dwi_json_add(out, parent, key, json_object_new_uint64(number));
}

void dwi_json_string(struct writer *out, json_object *parent, const char *key, const char *text)
{
	if (text)
		dwi_json_add(out, parent, key,
			     json_object_new_string(dwi_escaped(out, DWT_ESCAPE_UTF8, text)));
	else
		dwi_check_memory(out, attach(parent, key, NULL));
}

void dwi_json_put(struct writer *out, json_object *document)
{
	const int flags =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text;

	/* json-c leaves out a piece that it has no room for, and only errno tells. */
	errno = 0;
	text = document ? json_object_to_json_string_ext(document, flags) : NULL;
	if (dwi_check_memory(out, text && errno != ENOMEM))
		dwi_put_line(out, text);
	json_object_put(document);
}
