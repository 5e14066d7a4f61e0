/* Opening paths that come from untrusted input, and replacing files. */
#ifndef DWT_BASE_FILE_H
#define DWT_BASE_FILE_H

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/environment.h"

/*
 * Opens path for reading only if it is a regular file, so that a FIFO or a device never blocks.
 * A missing file is DWT_NOT_FOUND, any other failure DWT_IO_ERROR; both set the last error.
 */
enum dwt_status dwi_open_regular(struct environment *env, const char *path, int *fd,
				 struct stat *info);

/*
 * The same below a root that is not ours, such as a container's. No link and no ".." leads out of
 * it. Returns the descriptor, or -1.
 */
int dwi_open_in_root(int root, const char *path);

/* Whether the open file is the one that /proc/PID/maps or perf gives these numbers for. */
bool dwi_is_inode(int fd, uint64_t device, uint64_t inode);

/* A whole file, mapped for reading. A zeroed one is empty. */
struct file_view {
	void *bytes;
	size_t size;
};

/* Replaces the view, only if this succeeds. */
enum dwt_status dwi_view_file(struct environment *env, const char *path, struct file_view *view);
void dwi_view_close(struct file_view *view);

/* Has `write` fill a new file, which takes the path only if all of it is safely stored. */
enum dwt_status dwi_replace_file(struct environment *env, const char *path, mode_t mode,
				 void (*write)(void *data, FILE *file), void *data);

/* Fails for errno's reason, after a change to the file at path did. */
enum dwt_status dwi_fail_to_write(struct environment *env, const char *path);

/* A name under which an open file can be opened again. */
struct descriptor_path {
	char text[32];
};

struct descriptor_path dwi_descriptor_path(int fd);

static inline int64_t dwi_nanoseconds(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static inline int64_t dwi_read_clock(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return dwi_nanoseconds(now);
}

#endif
