#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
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

struct descriptor_path dwi_descriptor_path(int fd)
{
	struct descriptor_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

int dwi_open_in_root(int root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int place = (int)syscall(SYS_openat2, root, path, &how, sizeof(how)), fd = -1;
	struct stat info;

	if (place < 0)
		return -1;
	if (fstat(place, &info) == 0 && S_ISREG(info.st_mode))
		fd = open(dwi_descriptor_path(place).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(place);
	return fd;
}

bool dwi_is_inode(int fd, uint64_t device, uint64_t inode)
{
	struct statfs system;
	struct stat info;

	if (fstat(fd, &info) != 0 || fstatfs(fd, &system) != 0)
		return false;
	/*
	 * These two give stat() a device of their own making, and may add high bits to the inode.
	 */
	if (system.f_type == OVERLAYFS_SUPER_MAGIC || (uint32_t)system.f_type == BTRFS_SUPER_MAGIC)
		return (uint32_t)info.st_ino == (uint32_t)inode;
	return info.st_dev == device && info.st_ino == inode;
}

enum dwt_status dwi_view_file(struct environment *env, const char *path, struct file_view *view)
{
	struct stat info;
	void *bytes = NULL;
	int fd, error;

	TRY(dwi_open_regular(env, path, &fd, &info));
	if (info.st_size)
		bytes = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	error = errno;
	close(fd);
	if (bytes == MAP_FAILED)
		return FAIL(env, DWT_IO_ERROR, "%s: %s; copy it to a local disk", path,
			    strerror(error));
	dwi_view_close(view);
	*view = (struct file_view){ bytes, info.st_size };
	return DWT_OK;
}

void dwi_view_close(struct file_view *view)
{
	if (view->bytes)
		munmap(view->bytes, view->size);
	*view = (struct file_view){ 0 };
}

enum dwt_status dwi_fail_to_write(struct environment *env, const char *path)
{
	return FAIL(env, errno == ENOMEM ? DWT_NO_MEMORY : DWT_IO_ERROR,
		    "%s: %s; check the directory's permissions and free space", path,
		    strerror(errno));
}

enum dwt_status dwi_replace_file(struct environment *env, const char *path, mode_t mode,
				 void (*write)(void *data, FILE *file), void *data)
{
	char temporary[PATH_MAX + 32];
	enum dwt_status status;
	bool is_whole;
	FILE *file;
	int fd;

	/* mkstemp() would leave the file to its owner alone, whatever the mode and the umask. */
	snprintf(temporary, sizeof(temporary), "%s.%x%x", path, (unsigned)gettid(),
		 (unsigned)dwi_read_clock(CLOCK_REALTIME));
	fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		return dwi_fail_to_write(env, path);
	file = fdopen(fd, "w");
	if (file)
		write(data, file);
	is_whole = file && fflush(file) == 0 && !ferror(file) && fsync(fd) == 0;
	if ((file ? fclose(file) : close(fd)) == 0 && is_whole && rename(temporary, path) == 0)
		return DWT_OK;
	status = dwi_fail_to_write(env, path);
	unlink(temporary);
	return status;
}
