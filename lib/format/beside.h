/* Our files that go with a recording, and are named after it. */
#ifndef DWT_FORMAT_BESIDE_H
#define DWT_FORMAT_BESIDE_H

#include <limits.h>

#include "base/file.h"
#include "format/jit_archive.h"

/* The path of a recording with a suffix, and what tells that recording from others. */
enum dwt_status dwi_name_beside(struct environment *env, const char *recording, const char *suffix,
				char path[PATH_MAX]);
enum dwt_status dwi_stamp_recording(struct environment *env, const char *recording,
				    struct recording_stamp *stamp);

/* Writes a file beside a recording, whole or not at all. Without `write`, it removes that file. */
enum dwt_status dwi_save_beside(struct environment *env, const char *recording, const char *suffix,
				void (*write)(const void *data, FILE *file,
					      struct recording_stamp stamp),
				const void *data);

#endif
