/* Saving the registered images beside a recording, and finding them there again. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jit/process.h"

static enum dwt_status name_beside(struct environment *env, const char *recording,
				   const char *suffix, char path[PATH_MAX])
{
	size_t length = strlen(recording);

	while (length > 1 && recording[length - 1] == '/')
		length--;
	if (length + strlen(suffix) >= PATH_MAX)
		return FAIL(env, DWT_IO_ERROR, "%s: the path is too long; shorten it", recording);
	memcpy(mempcpy(path, recording, length), suffix, strlen(suffix) + 1);
	return DWT_OK;
}

static enum dwt_status stamp_recording(struct environment *env, const char *recording,
				       struct recording_stamp *stamp)
{
	struct file_view view = { 0 };
	char path[PATH_MAX];
	struct stat info;
	bool is_directory = stat(recording, &info) == 0 && S_ISDIR(info.st_mode);

	TRY(name_beside(env, recording, is_directory ? "/data" : "", path));
	TRY(dwi_view_file(env, path, &view));
	*stamp = dwi_recording_stamp(view.bytes, view.size);
	dwi_view_close(&view);
	return DWT_OK;
}

static enum dwt_status add_saved_image(void *data, const struct saved_image *saved)
{
	struct jit_process *process = dwi_jit_process(data, saved->pid);
	struct jit_image *image;

	return process ? dwi_jit_add_image(data, process, saved, false, &image) : DWT_NO_MEMORY;
}

static enum dwt_status read_archive(struct jit *jit, const char *recording)
{
	struct file_view *view = &jit->archive;
	struct environment *env = jit->env;
	struct recording_stamp stamp;
	char path[PATH_MAX];

	if (name_beside(env, recording, ".jit", path) != DWT_OK || access(path, F_OK) != 0)
		return DWT_OK;
	TRY(stamp_recording(env, recording, &stamp));
	TRY(dwi_view_file(env, path, view));
	return dwi_jit_archive_walk(env, path, view->bytes, view->size, stamp, add_saved_image,
				    jit);
}

static void forget_all_images(struct jit *jit)
{
	struct jit_process *process;

	for (size_t cursor = 0; (process = dwi_map_next(&jit->processes, &cursor));) {
		VEC_FOR_EACH(image, &process->images)
			(*image)->saved.until = 0;
		dwi_map_free(&process->registered);
		dwi_jit_forget_images(jit, process);
	}
}

enum dwt_status dwi_jit_load_archive(struct jit *jit)
{
	enum dwt_status status = DWT_OK;

	if (jit->is_recorded && jit->origin.path)
		status = read_archive(jit, jit->origin.path);
	/* The next sample starts over. */
	if (status == DWT_NO_MEMORY)
		forget_all_images(jit);
	jit->has_tried_archive = status != DWT_NO_MEMORY;
	return dwi_jit_tolerate(jit->env, status);
}

static size_t count_images(const struct jit *jit)
{
	const struct jit_process *process;
	size_t count = 0;

	for (size_t cursor = 0; (process = dwi_map_next(&jit->processes, &cursor));)
		count += process->images.count;
	return count;
}

/* Takes over the descriptor. False, with errno set, if anything fails. */
static bool write_archive(const struct jit *jit, int fd, struct recording_stamp stamp)
{
	struct jit_process *process;
	FILE *file = fdopen(fd, "w");
	bool is_whole;

	if (!file) {
		close(fd);
		return false;
	}
	dwi_jit_archive_write_header(file, stamp, count_images(jit));
	for (size_t cursor = 0; (process = dwi_map_next(&jit->processes, &cursor));)
		VEC_FOR_EACH(image, &process->images)
			dwi_jit_archive_write_image(file, &(*image)->saved);
	is_whole = fflush(file) == 0 && !ferror(file) && fsync(fd) == 0;
	return fclose(file) == 0 && is_whole;
}

static enum dwt_status fail_to_write(struct environment *env, const char *path)
{
	return FAIL(env, errno == ENOMEM ? DWT_NO_MEMORY : DWT_IO_ERROR,
		    "%s: %s; check the directory's permissions and free space", path,
		    strerror(errno));
}

enum dwt_status dwi_jit_save(struct jit *jit, const char *recording_path)
{
	struct environment *env = jit->env;
	char path[PATH_MAX], temporary[PATH_MAX];
	struct recording_stamp stamp;
	enum dwt_status status;
	int fd;

	TRY(name_beside(env, recording_path, ".jit", path));
	if (!count_images(jit))
		return unlink(path) == 0 || errno == ENOENT ? DWT_OK : fail_to_write(env, path);
	TRY(stamp_recording(env, recording_path, &stamp));
	TRY(name_beside(env, recording_path, ".jit.XXXXXX", temporary));
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return fail_to_write(env, path);
	if (write_archive(jit, fd, stamp) && rename(temporary, path) == 0)
		return DWT_OK;
	status = fail_to_write(env, path);
	unlink(temporary);
	return status;
}
