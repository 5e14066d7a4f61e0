/* Keeps what a report will need, right after a recording is made. */
#include <dwtype/recording.h>

#include <linux/perf_event.h>
#include <unistd.h>

#include "elf/elf_file.h"
#include "elf/kernel.h"
#include "process/context.h"
#include "recording/simulation.h"

struct recorded_file {
	const char *path;
	struct build_id id;
	int32_t pid;
};

struct keeping {
	struct dwt_context *context;
	struct map sampled; /* pids */
	struct map parents; /* by pid */
	struct arena arena;
	VEC(struct recorded_file) files;
	struct build_id kernel_id;
	bool has_kernel_samples;
	struct kept_list list;
};

static bool is_sampled(const struct keeping *keeping, uint64_t pid)
{
	return dwi_map_get(&keeping->sampled, (uint32_t)pid);
}

/* A child runs the code that its parent mapped, so that counts as sampled too. */
static bool note_sample(struct keeping *keeping, const struct perf_record *record)
{
	const int32_t *pid = &record->pid;

	keeping->has_kernel_samples |=
		(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	for (; pid && !is_sampled(keeping, *pid);
	     pid = dwi_map_get(&keeping->parents, (uint32_t)*pid))
		if (!dwi_map_put(&keeping->sampled, (uint32_t)*pid, keeping))
			return false;
	return true;
}

static bool note_record(struct keeping *keeping, const struct perf_record *record)
{
	struct pool *strings = &keeping->context->env.strings;
	const struct perf_mapping *mapping = &record->mapping;
	struct recorded_file file = { .pid = record->pid };
	int32_t *parent;

	if (record->kind == PERF_KIND_SAMPLE)
		return note_sample(keeping, record);
	if (record->kind == PERF_KIND_FORK)
		return (parent = dwi_arena_copy(&keeping->arena, &record->parent_pid,
						sizeof(*parent))) &&
		       dwi_map_put(&keeping->parents, (uint32_t)record->pid, parent);
	if (record->kind != PERF_KIND_MAPPING || mapping->is_data || !mapping->build_id.size)
		return true;
	file.id = dwi_build_id(mapping->build_id.bytes, mapping->build_id.size);
	if (dwi_starts_with(mapping->path, PERF_KERNEL_PREFIX))
		keeping->kernel_id = file.id;
	file.path = dwi_pool_string(strings, mapping->path);
	return file.path && VEC_PUSH(&keeping->files, file);
}

static enum dwt_status read_recording(struct keeping *keeping, const char *path)
{
	struct environment *env = &keeping->context->env;
	struct perf_reader *reader;
	struct perf_record record;
	enum dwt_status status;

	TRY(dwi_perf_open(env, path, &reader));
	while ((status = dwi_perf_next(reader, &record)) == DWT_OK && note_record(keeping, &record))
		continue;
	if (!keeping->kernel_id.size)
		keeping->kernel_id = dwi_build_id(dwi_perf_info(reader)->kernel_build_id.bytes,
						  dwi_perf_info(reader)->kernel_build_id.size);
	dwi_perf_close(reader);
	return status == DWT_OK ? FAIL_NO_MEMORY(env) : status == DWT_NOT_FOUND ? DWT_OK : status;
}

static bool list_entry(struct keeping *keeping, struct kept_entry entry, const struct build_id *key)
{
	entry.key.size = MIN(key->size, PERF_BUILD_ID_BYTES);
	memcpy(entry.key.bytes, key->bytes, entry.key.size);
	return VEC_PUSH(&keeping->list.entries, entry);
}

/* One that could not be stored is listed too: its key still tells it from what has its path. */
static enum dwt_status keep_held_files(struct keeping *keeping)
{
	struct environment *env = &keeping->context->env;

	VEC_FOR_EACH(holding, &keeping->context->holdings.list) {
		if (!is_sampled(keeping, holding->entry.pid))
			continue;
		dwi_store_held_file(env, holding->file);
		if (!list_entry(keeping, holding->entry, &holding->file->entry.key))
			return FAIL_NO_MEMORY(env);
	}
	return DWT_OK;
}

/* For a process that was too quick to be seen. The path may be a container's, hence the check. */
static void keep_from_path(struct environment *env, const struct recorded_file *file)
{
	struct cache_entry entry = { file->id, true, "elf" };
	struct elf_outline outline;
	char cached[PATH_MAX];
	struct stat info;
	int fd;

	if (*file->path != '/' || !dwi_cache_path(env, &entry, cached) ||
	    access(cached, F_OK) == 0 || dwi_open_regular(env, file->path, &fd, &info) != DWT_OK)
		return;
	if (dwi_outline_elf(env, fd, &outline) && dwi_build_id_matches(&file->id, &outline.id) &&
	    dwi_cache_store(env, &entry, fd, true) != DWT_OK)
		dwi_warn(env, "%s", env->error);
	close(fd);
}

/* The running kernel is the one that was recorded. Its vdso is listed under pid 0. */
static enum dwt_status keep_kernel(struct keeping *keeping)
{
	struct environment *env = &keeping->context->env;
	struct cache_entry vdso = { 0 };

	if (keeping->has_kernel_samples)
		dwi_keep_running_kernel(env, &(struct kernel_identity){ .id = keeping->kernel_id });
	dwi_cache_store_vdso(env, &vdso);
	if (vdso.key.size &&
	    !list_entry(keeping, (struct kept_entry){ .kind = KEPT_BUILD }, &vdso.key))
		return FAIL_NO_MEMORY(env);
	return DWT_OK;
}

static enum dwt_status keep_simulated_file(struct keeping *keeping, const char *path,
					   struct kept_entry entry)
{
	struct environment *env = &keeping->context->env;
	struct elf_outline outline;
	struct stat info;
	bool has_id;
	int fd;

	if (*path != '/' || dwi_open_regular(env, path, &fd, &info) != DWT_OK)
		return DWT_OK;
	has_id = dwi_outline_elf(env, fd, &outline) && outline.id.size;
	close(fd);
	if (!has_id)
		return DWT_OK;
	keep_from_path(env, &(struct recorded_file){ .path = path, .id = outline.id });
	return list_entry(keeping, entry, &outline.id) ? DWT_OK : FAIL_NO_MEMORY(env);
}

/* Callgrind names its objects by path alone, so they are taken as they are right after the run. */
static enum dwt_status keep_simulated_files(struct keeping *keeping, const char *path)
{
	struct callgrind_file file = { 0 };
	enum dwt_status status = dwi_callgrind_read(&keeping->context->env, path, &file);

	for (size_t i = 0; status == DWT_OK && i < file.objects.count; i++)
		status =
			keep_simulated_file(keeping, file.objects.items[i].path,
					    (struct kept_entry){ .kind = KEPT_BUILD,
								 .pid = file.pid,
								 .start = dwi_simulated_start(i) });
	dwi_callgrind_free(&file);
	return status;
}

static enum dwt_status keep_sampled_files(struct keeping *keeping, const char *path)
{
	TRY(read_recording(keeping, path));
	TRY(keep_held_files(keeping));
	VEC_FOR_EACH(file, &keeping->files)
		if (is_sampled(keeping, file->pid))
			keep_from_path(&keeping->context->env, file);
	return keep_kernel(keeping);
}

static void write_list(const void *list, FILE *file, struct recording_stamp stamp)
{
	dwi_kept_list_write(file, stamp, list);
}

static enum dwt_status keep_files(struct keeping *keeping, const char *path)
{
	struct environment *env = &keeping->context->env;

	TRY(dwi_is_callgrind_file(env, path) ? keep_simulated_files(keeping, path)
					     : keep_sampled_files(keeping, path));
	return dwi_save_beside(env, path, KEPT_LIST_SUFFIX, write_list, &keeping->list);
}

enum dwt_status dwt_recording_keep_files(struct dwt_context *context, const char *path)
{
	struct keeping keeping = { .context = context };
	enum dwt_status status = keep_files(&keeping, path);

	dwi_map_free(&keeping.sampled);
	dwi_map_free(&keeping.parents);
	dwi_arena_free(&keeping.arena);
	VEC_FREE(&keeping.files);
	VEC_FREE(&keeping.list.entries);
	return status;
}
