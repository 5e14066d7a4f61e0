/* Reading a JSON report back. */
#ifndef DWT_TOOLS_STORED_REPORT_H
#define DWT_TOOLS_STORED_REPORT_H

#include <json.h>

/*
 * The report in the file, or on stdin for "-"; NULL after a message. Every field of the first
 * example in docs/json.md is there with the right type, so callers need not check.
 */
json_object *load_report(const char *path);

#endif
