/* Reading a JSON report back. */
#ifndef DWT_EXPORT_STORED_REPORT_H
#define DWT_EXPORT_STORED_REPORT_H

#include <json.h>
#include <stdio.h>

#include "base/environment.h"

/*
 * The report in the rest of the stream, for the caller to free. Every field of the first
 * example in docs/json.md is there with the right type, so callers need not check.
 */
enum dwt_status dwi_read_report(struct environment *env, const char *name, FILE *stream,
				json_object **report);

#endif
