/* Reading a JSON report back. */
#ifndef DWT_EXPORT_STORED_REPORT_H
#define DWT_EXPORT_STORED_REPORT_H

#include <json.h>
#include <stdio.h>

#include "base/environment.h"
#include "base/vec.h"

/* Of an event, a type or a member. What is absent is 0, or "". */
struct stored_figures {
	const char *name;
	uint64_t offset, size, samples, period;
};

struct stored_type {
	struct stored_figures own, *members;
	size_t member_count;
	const char *wrong_field; /* its path, while the report is being checked */
};

struct stored_report {
	json_object *outline; /* without what is in the lists of an event */
	VEC(struct stored_type) pieces;
	struct arena arena;
};

/*
 * Reads the report in the rest of the stream; free it even if that fails. Every field of the first
 * example in docs/json.md is there with the right type, so callers need not check.
 */
enum dwt_status dwi_read_report(struct environment *env, const char *name, FILE *stream,
				struct stored_report *report);
void dwi_stored_report_free(struct stored_report *report);

/* The type that an element of an event's "types" in the outline stands for. */
const struct stored_type *dwi_stored_type(const struct stored_report *report, json_object *element);

/* The name is the object's own string. */
struct stored_figures dwi_stored_figures(json_object *object, const char *name_key);

static inline uint64_t dwi_number_in(json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

static inline const char *dwi_string_in(json_object *object, const char *key)
{
	const char *string = json_object_get_string(json_object_object_get(object, key));

	return string ? string : "";
}

#endif
