/* Opening paths that come from untrusted input. */
#ifndef DWT_BASE_FILE_H
#define DWT_BASE_FILE_H

#include <sys/stat.h>

#include "base/environment.h"

/*
 * Opens path for reading only if it is a regular file, so that a FIFO or a device never blocks.
 * A missing file is DWT_NOT_FOUND, any other failure DWT_IO_ERROR; both set the last error.
 */
enum dwt_status dwi_open_regular(struct environment *env, const char *path, int *fd,
				 struct stat *info);

#endif
