/* The text of source lines, from the files that debug information names. */
#ifndef DWT_TOOLS_SOURCE_TEXT_H
#define DWT_TOOLS_SOURCE_TEXT_H

#include "cli.h"

/* The files read so far. It starts as zero. */
struct source_files {
	struct source_file *items;
	size_t count;
	size_t bytes;
};

/*
 * The text of the site's line, unindented and cut to a fair length; NULL if it cannot be had or is
 * blank. is_newer says that the file changed after the site's module did. The caller frees it.
 */
char *source_text(struct source_files *files, const struct dwt_group *site, bool *is_newer);

void free_source_files(struct source_files *files);

#endif
