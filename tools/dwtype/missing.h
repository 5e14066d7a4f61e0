/* Warnings of files without debug information, held back until it is known which of them matter. */
#ifndef DWT_TOOLS_MISSING_H
#define DWT_TOOLS_MISSING_H

#include "cli.h"

/* A zeroed one is empty. */
struct missing_files {
	struct missing_file *files;
	size_t count;
};

/* For dwt_options.warn_of_missing_file; data is a struct missing_files. */
void note_missing_file(void *data, const char *module, const char *message);

void count_if_missing(struct missing_files *missing, const struct dwt_access *access,
		      uint64_t samples);

/* Warns of those with 1% of the samples, and empties the list. */
void warn_of_missing_files(struct missing_files *missing, uint64_t samples);

#endif
