/* The text of source lines, from the files that debug information names. */
#ifndef DWT_EXPORT_SOURCE_TEXT_H
#define DWT_EXPORT_SOURCE_TEXT_H

#include "base/vec.h"
#include "export/writer.h"

/* The files read so far. It starts as zero. */
struct source_files {
	VEC(struct source_text) read;
	size_t bytes;
};

/*
 * The text of the site's line, unindented and cut to a fair length; NULL if it cannot be had or is
 * blank. is_newer says that the file changed after the site's module did.
 */
const char *dwi_source_text(struct writer *out, struct source_files *files,
			    const struct dwt_group *site, bool *is_newer);

void dwi_source_files_free(struct source_files *files);

#endif
