#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static enum dwt_status fail_with_errno(struct environment *env, const char *path)
{
	enum dwt_status status = errno == ENOENT || errno == ENOTDIR ? DWT_NOT_FOUND : DWT_IO_ERROR;

	return FAIL(env, status, "%s: %s; check the path and its permissions", path,
		    strerror(errno));
}

static enum dwt_status fail_irregular(struct environment *env, const char *path)
{
	return FAIL(env, DWT_IO_ERROR, "%s: not a regular file; give the path of a file", path);
}

enum dwt_status dwi_open_regular(struct environment *env, const char *path, int *fd,
				 struct stat *info)
{
	/* Merely opening a device can have effects, so look first; then again, for a swap. */
	if (stat(path, info) != 0)
		return fail_with_errno(env, path);
	if (!S_ISREG(info->st_mode))
		return fail_irregular(env, path);
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (*fd < 0)
		return fail_with_errno(env, path);
	if (fstat(*fd, info) != 0 || !S_ISREG(info->st_mode)) {
		close(*fd);
		*fd = -1;
		return fail_irregular(env, path);
	}
	return DWT_OK;
}
