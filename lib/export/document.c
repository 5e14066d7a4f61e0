#include "export/document.h"

#include <errno.h>
#include <printbuf.h>

#define TEXT_FLAGS                                                                                 \
	(JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE)

enum {
	INDENT_STEP = 2 /* json-c's */
};

struct deferred_element {
	struct writer *out;
	element_maker *make;
	const void *data, *item;
};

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

/* NULL after a failure. */
static const char *text_of(struct writer *out, json_object *value)
{
	const char *text;

	/* json-c leaves out a piece that it has no room for, and only errno tells. */
	errno = 0;
	text = value ? json_object_to_json_string_ext(value, TEXT_FLAGS) : NULL;
	return dwi_check_memory(out, text && errno != ENOMEM) ? text : NULL;
}

/* No string in JSON holds a bare newline. */
static void put_indented(struct writer *out, const char *text, size_t indent)
{
	for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
		dwi_put_bytes(out, text, end + 1 - text);
		dwi_printf(out, "%*s", (int)indent, "");
	}
	dwi_put(out, text);
}

static void put_deferred(const struct deferred_element *element, int level)
{
	struct writer *out = element->out;
	json_object *list = json_object_new_array_ext(1);
	const char *text;

	if (!dwi_check_memory(out, list))
		return;
	element->make(element->data, list, element->item);
	text = text_of(out, json_object_array_get_idx(list, 0));
	if (text)
		put_indented(out, text, (size_t)level * INDENT_STEP);
	json_object_put(list);
}

/* json-c calls this to add the stand-in's text to all before it; both go to the stream instead. */
static int serialise_stand_in(json_object *stand_in, struct printbuf *earlier, int level, int flags)
{
	const struct deferred_element *element = json_object_get_userdata(stand_in);

	(void)flags;
	dwi_check_memory(element->out, errno != ENOMEM);
	dwi_put_bytes(element->out, earlier->buf, printbuf_length(earlier));
	printbuf_reset(earlier);
	if (element->out->status == DWT_OK)
		put_deferred(element, level);
	errno = 0;
	return 0;
}

void dwi_json_defer(struct writer *out, json_object *list, element_maker *make, const void *data,
		    const void *item)
{
	const struct deferred_element element = { out, make, data, item };
	void *kept = dwi_arena_copy(&out->strings, &element, sizeof(element));
	json_object *stand_in =
		dwi_json_add(out, list, NULL, kept ? json_object_new_boolean(false) : NULL);

	if (stand_in)
		json_object_set_serializer(stand_in, serialise_stand_in, kept, NULL);
}

void dwi_json_put(struct writer *out, json_object *document)
{
	const char *rest = text_of(out, document);

	if (rest)
		dwi_put_line(out, rest);
	json_object_put(document);
}
