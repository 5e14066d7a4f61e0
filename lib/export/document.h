/*
 * Building a JSON document with json-c. A failure sticks in the writer, and the parent may then be
 * NULL. With a NULL key, the parent is an array, and the value is appended.
 */
#ifndef DWT_EXPORT_DOCUMENT_H
#define DWT_EXPORT_DOCUMENT_H

#include <json.h>

#include "export/writer.h"

/* Takes over a value fresh from json-c, so NULL is a lack of memory. Returns it, or NULL. */
json_object *dwi_json_add(struct writer *out, json_object *parent, const char *key,
			  json_object *value);

json_object *dwi_json_object(struct writer *out, json_object *parent, const char *key);
json_object *dwi_json_array(struct writer *out, json_object *parent, const char *key);
void dwi_json_number(struct writer *out, json_object *parent, const char *key, uint64_t number);

/* NULL is null. */
void dwi_json_string(struct writer *out, json_object *parent, const char *key, const char *text);

/* Appends one element to the list, for `item`. */
typedef void element_maker(const void *data, json_object *list, const void *item);

/*
 * Appends an element that is made only when its turn comes to be written, and is freed right after,
 * since a tree takes ten times the room of its text. The maker must not defer anything itself.
 */
void dwi_json_defer(struct writer *out, json_object *list, element_maker *make, const void *data,
		    const void *item);

/* Writes the document, indented, and frees it. */
void dwi_json_put(struct writer *out, json_object *document);

#endif
