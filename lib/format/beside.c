#include "format/beside.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum dwt_status dwi_name_beside(struct environment *env, const char *recording, const char *suffix,
				char path[PATH_MAX])
{
	size_t length = strlen(recording);

	while (length > 1 && recording[length - 1] == '/')
		length--;
	if (length + strlen(suffix) >= PATH_MAX)
		return FAIL(env, DWT_IO_ERROR, "%s: the path is too long; shorten it", recording);
	memcpy(mempcpy(path, recording, length), suffix, strlen(suffix) + 1);
	return DWT_OK;
}

enum dwt_status dwi_stamp_recording(struct environment *env, const char *recording,
				    struct recording_stamp *stamp)
{
	struct file_view view = { 0 };
	char path[PATH_MAX];
	struct stat info;
	bool is_directory = stat(recording, &info) == 0 && S_ISDIR(info.st_mode);

	TRY(dwi_name_beside(env, recording, is_directory ? "/data" : "", path));
	TRY(dwi_view_file(env, path, &view));
	*stamp = dwi_recording_stamp(view.bytes, view.size);
	dwi_view_close(&view);
	return DWT_OK;
}

static enum dwt_status fail_to_write(struct environment *env, const char *path)
{
	return FAIL(env, errno == ENOMEM ? DWT_NO_MEMORY : DWT_IO_ERROR,
		    "%s: %s; check the directory's permissions and free space", path,
		    strerror(errno));
}

enum dwt_status dwi_save_beside(struct environment *env, const char *recording, const char *suffix,
				void (*write)(const void *data, FILE *file,
					      struct recording_stamp stamp),
				const void *data)
{
	char path[PATH_MAX], temporary[PATH_MAX];
	struct recording_stamp stamp;
	enum dwt_status status;
	bool is_whole;
	FILE *file;
	int fd;

	TRY(dwi_name_beside(env, recording, suffix, path));
	if (!write)
		return unlink(path) == 0 || errno == ENOENT ? DWT_OK : fail_to_write(env, path);
	TRY(dwi_stamp_recording(env, recording, &stamp));
	TRY(dwi_name_beside(env, path, ".XXXXXX", temporary));
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return fail_to_write(env, path);
	file = fdopen(fd, "w");
	if (file)
		write(data, file, stamp);
	is_whole = file && fflush(file) == 0 && !ferror(file) && fsync(fd) == 0;
	if ((file ? fclose(file) : close(fd)) == 0 && is_whole && rename(temporary, path) == 0)
		return DWT_OK;
	status = fail_to_write(env, path);
	unlink(temporary);
	return status;
}
