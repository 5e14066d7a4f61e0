/*
 * The notes of allocations as a file: starting it, putting it beside its recording, and loading it.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "format/beside.h"
#include "process/context.h"

static enum dwt_status fail_to_write(struct environment *env, const char *path, int error)
{
	return FAIL(env, DWT_IO_ERROR, "%s: %s; check the folder's permissions and free space",
		    path, strerror(error));
}

static enum dwt_status write_at(struct environment *env, const char *path, int flags,
				const void *bytes, size_t size, off_t offset)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0600);
	ssize_t written = fd < 0 ? -1 : pwrite(fd, bytes, size, offset);
	int error = written < 0 ? errno : (size_t)written < size ? ENOSPC : 0;

	if (fd >= 0)
		close(fd);
	return error ? fail_to_write(env, path, error) : DWT_OK;
}

enum dwt_status dwt_heap_begin_notes(struct dwt_context *context, const char *path)
{
	struct heap_header header = { .version = HEAP_VERSION,
				      .end = MAX(getpagesize(), HEAP_PAGE),
				      .recorder_pid = getpid() };
	char page[HEAP_PAGE] = { 0 };
	struct stat info;

	memcpy(header.magic, HEAP_MAGIC, sizeof(header.magic));
	if (stat("/proc/self/ns/pid", &info) == 0)
		header.pid_namespace = info.st_ino;
	memcpy(page, &header, sizeof(header));
	return write_at(&context->env, path, O_CREAT | O_TRUNC, page, sizeof(page), 0);
}

static void warn_of_troubles(struct environment *env, const char *path,
			     const struct heap_header *header)
{
	if (header->troubles & HEAP_STOPPED)
		dwi_warn(
			env,
			"%s: the noting stopped early, for lack of room or of access to this file, "
			"so later samples have no block",
			path);
	if (header->troubles & HEAP_OTHER_PIDS)
		dwi_warn(env,
			 "%s: has no blocks of processes in another PID namespace; run dwtype "
			 "inside the container",
			 path);
	if (header->troubles & HEAP_OWN_ALLOCATOR)
		dwi_warn(env,
			 "%s: a program has its own malloc built in, so only its mappings are "
			 "noted; link the allocator as a shared library, or use the C library's",
			 path);
	if (header->end <= (uint64_t)MAX(getpagesize(), HEAP_PAGE) && !header->troubles)
		dwi_warn(env,
			 "%s: no process noted its allocations; a program that is linked "
			 "statically, or is set-user-ID, cannot",
			 path);
}

enum dwt_status dwt_heap_keep_notes(struct dwt_context *context, const char *path,
				    const char *recording)
{
	struct environment *env = &context->env;
	struct file_view view = { 0 };
	struct recording_stamp stamp;
	struct heap_header header;
	enum dwt_status status;
	char kept[PATH_MAX];

	TRY(dwi_name_beside(env, recording, HEAP_SUFFIX, kept));
	TRY(dwi_stamp_recording(env, recording, &stamp));
	TRY(dwi_view_file(env, path, &view));
	status = dwi_heap_header_read(env, path, view.bytes, view.size, &header);
	dwi_view_close(&view);
	TRY(status);
	TRY(write_at(env, path, 0, &stamp, sizeof(stamp),
		     offsetof(struct heap_header, recording_size)));
	if (rename(path, kept) != 0)
		return fail_to_write(env, kept, errno);
	warn_of_troubles(env, kept, &header);
	return DWT_OK;
}

static enum dwt_status read_notes(struct environment *env, const char *recording, const char *path,
				  struct heap *heap)
{
	const struct heap_header *header = &heap->notes.header;
	struct file_view view = { 0 };
	struct recording_stamp stamp;
	enum dwt_status status;

	TRY(dwi_stamp_recording(env, recording, &stamp));
	TRY(dwi_view_file(env, path, &view));
	status = dwi_heap_notes_read(env, path, view.bytes, view.size, &heap->notes);
	dwi_view_close(&view);
	TRY(status);
	if (header->recording_size != stamp.size || header->recording_hash != stamp.hash)
		return FAIL(env, DWT_MISMATCH,
			    "%s: was made for another recording, and is left out", path);
	warn_of_troubles(env, path, header);
	if (heap->notes.is_cut_short)
		dwi_warn(env,
			 "%s: cut short, damaged or past a limit; only the blocks before that are "
			 "known",
			 path);
	return dwi_heap_index(env, heap);
}

enum dwt_status dwi_heap_load(struct dwt_context *context, const char *recording)
{
	struct environment *env = &context->env;
	const char *problem = NULL;
	struct saved_error saved;
	enum dwt_status status;
	char path[PATH_MAX];

	if (context->heap.lives.count ||
	    dwi_name_beside(env, recording, HEAP_SUFFIX, path) != DWT_OK || access(path, F_OK) != 0)
		return DWT_OK;
	dwi_save_error(env, &saved);
	status = read_notes(env, recording, path, &context->heap);
	if (status != DWT_OK)
		dwi_heap_free(&context->heap);
	TRY(dwi_keep_as_problem(env, status, &saved, &problem));
	if (problem)
		dwi_warn(env, "%s", problem);
	context->heap.is_learning = context->heap.blocks.count > 0;
	return DWT_OK;
}
