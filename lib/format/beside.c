#include "format/beside.h"

#include <errno.h>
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

struct stamped_content {
	void (*write)(const void *data, FILE *file, struct recording_stamp stamp);
	const void *data;
	struct recording_stamp stamp;
};

static void write_stamped(void *data, FILE *file)
{
	const struct stamped_content *content = data;

	content->write(content->data, file, content->stamp);
}

enum dwt_status dwi_save_beside(struct environment *env, const char *recording, const char *suffix,
				void (*write)(const void *data, FILE *file,
					      struct recording_stamp stamp),
				const void *data)
{
	struct stamped_content content = { .write = write, .data = data };
	char path[PATH_MAX];

	TRY(dwi_name_beside(env, recording, suffix, path));
	if (!write)
		return unlink(path) == 0 || errno == ENOENT ? DWT_OK : dwi_fail_to_write(env, path);
	TRY(dwi_stamp_recording(env, recording, &content.stamp));
	return dwi_replace_file(env, path, 0600, write_stamped, &content);
}
