/* Saving the registered images beside a recording, and finding them there again. */
#include <unistd.h>

#include "jit/process.h"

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

	if (dwi_name_beside(env, recording, ".jit", path) != DWT_OK || access(path, F_OK) != 0)
		return DWT_OK;
	TRY(dwi_stamp_recording(env, recording, &stamp));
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

static void write_archive(const void *data, FILE *file, struct recording_stamp stamp)
{
	const struct jit *jit = data;
	struct jit_process *process;

	dwi_jit_archive_write_header(file, stamp, count_images(jit));
	for (size_t cursor = 0; (process = dwi_map_next(&jit->processes, &cursor));)
		VEC_FOR_EACH(image, &process->images)
			dwi_jit_archive_write_image(file, &(*image)->saved);
}

enum dwt_status dwi_jit_save(struct jit *jit, const char *recording_path)
{
	return dwi_save_beside(jit->env, recording_path, ".jit",
			       count_images(jit) ? write_archive : NULL, jit);
}
