/* From a recording to a report: for report, diff and annotate. */
#ifndef DWT_TOOLS_REPORT_H
#define DWT_TOOLS_REPORT_H

#include <dwtype/export.h>

#include "samples.h"

/* Reads the open source to its end, and writes its report. Returns false after a message. */
bool report_recording(struct sample_source *source, struct dwt_report_options report, FILE *stream);

/* For read_samples(), whose data is the profile. */
enum dwt_status count_sample(void *profile, const struct dwt_sample *sample,
			     const struct dwt_access *access);

void warn_if_empty(const struct sample_source *source, struct dwt_profile *profile);

#endif
