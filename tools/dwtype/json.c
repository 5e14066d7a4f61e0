/* json-c, with its failures checked and its strings kept valid UTF-8. */
#include "cli.h"
#include "text.h"

static const char *serialised(json_object *value, int flags)
{
	return checked((char *)json_object_to_json_string_ext(
		value, flags | JSON_C_TO_STRING_NOSLASHESCAPE));
}

void put_json_string(const char *text)
{
	/* Kept with its buffers: a listing quotes millions of strings. */
	static json_object *string;
	char *repaired;

	if (!text || !*text) {
		fputs(text ? "\"\"" : "null", stdout);
		return;
	}
	if (!string)
		string = checked(json_object_new_string(""));
	repaired = repaired_utf8(text);
	require_memory(json_object_set_string(string, repaired ? repaired : text));
	fputs(serialised(string, JSON_C_TO_STRING_PLAIN), stdout);
	free(repaired);
}

void add_json(json_object *parent, const char *key, json_object *child)
{
	require_memory((key ? json_object_object_add(parent, key, child)
			    : json_object_array_add(parent, child)) == 0);
}

void set_json_string(json_object *object, const char *key, const char *text)
{
	char *repaired = text ? repaired_utf8(text) : NULL;

	add_json(object, key,
		 text ? checked(json_object_new_string(repaired ? repaired : text)) : NULL);
	free(repaired);
}

void set_json_number(json_object *object, const char *key, uint64_t number)
{
	add_json(object, key, checked(json_object_new_uint64(number)));
}

json_object *add_json_object(json_object *parent, const char *key)
{
	json_object *child = checked(json_object_new_object());

	add_json(parent, key, child);
	return child;
}

json_object *add_json_array(json_object *parent, const char *key)
{
	json_object *child = checked(json_object_new_array_ext(1));

	add_json(parent, key, child);
	return child;
}

void put_json(json_object *document)
{
	puts(serialised(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED));
	json_object_put(document);
}
