/* From a recording to a report: for report, and for diff. */
#ifndef DWT_TOOLS_REPORT_H
#define DWT_TOOLS_REPORT_H

#include <dwtype/export.h>

#include "samples.h"

/* Reads the open source to its end, and writes its report. Returns false after a message. */
bool report_recording(struct sample_source *source, struct dwt_report_options report, FILE *stream);

#endif
