/* From a mapping as the kernel names it to a region of an address space. */
#include <dwtype/process.h>

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sized.h"
#include "process/context.h"

static const char deleted_suffix[] = " (deleted)";

static bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Code that the kernel lends to every process, and that no file holds. */
static bool is_lent_code(const char *path)
{
	return starts_with(path, "[vdso") || starts_with(path, "[vsyscall]");
}

static bool is_anonymous(const struct dwt_mapping *mapping)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
						"/SYSV",  "/memfd:",   "anon_inode:" };
	const char *path = mapping->path;

	if (!*path)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return *path == '[' && mapping->pid != DWT_KERNEL_PID && !is_lent_code(path);
}

static enum dwt_status read_build_id(struct environment *env, const void *bytes, size_t size,
				     struct build_id *id)
{
	if (size > sizeof(id->bytes) || (size && !bytes))
		return FAIL(env, DWT_INVALID_ARGUMENT, "a build ID must have at most %zu bytes",
			    sizeof(id->bytes));
	*id = (struct build_id){ .size = size };
	if (size)
		memcpy(id->bytes, bytes, size);
	return DWT_OK;
}

static enum dwt_status find_file(struct dwt_context *context, const struct dwt_mapping *mapping,
				 struct mapped_file **file)
{
	enum file_kind kind = mapping->pid == DWT_KERNEL_PID ? FILE_KERNEL_MODULE : FILE_USER;
	size_t length = strlen(mapping->path), suffix = strlen(deleted_suffix);
	char path[PATH_MAX];
	struct build_id id;

	TRY(read_build_id(&context->env, mapping->build_id, mapping->build_id_size, &id));
	/* Only a build ID can show that what has the name now is the file that was deleted. */
	if (id.size && length > suffix && !strcmp(mapping->path + length - suffix, deleted_suffix))
		length -= suffix;
	snprintf(path, sizeof(path), "%.*s", (int)MIN(length, sizeof(path)), mapping->path);
	*file = dwi_file_intern(context, kind, path, &id);
	if (!*file)
		return FAIL_NO_MEMORY(&context->env);
	if (is_lent_code(path))
		(*file)->problem = DWT_REASON_NO_DEBUG_INFO;
	return DWT_OK;
}

enum dwt_status dwi_process_map(struct dwt_context *context, const struct dwt_mapping *mapping,
				const uint64_t *bias)
{
	struct mapped_region region = { .start = mapping->start,
					.end = dwi_range_end(mapping->start, mapping->size),
					.file_offset = mapping->file_offset,
					.since = mapping->time,
					.bias = bias ? *bias : 0,
					.has_bias = bias,
					.is_executable = !(mapping->flags & DWT_MAPPING_DATA),
					.is_stack = mapping->path &&
						    !strcmp(mapping->path, "[stack]") };

	/* An executable stack is told even where other data mappings are not. */
	region.is_stack &= !region.is_executable;
	if (mapping->path && !is_anonymous(mapping))
		TRY(find_file(context, mapping, &region.file));
	if (region.file)
		TRY(dwi_jit_note_mapping(&context->jit, mapping->pid, region.file->name.path));
	return dwi_space_map(context, mapping->pid, &region);
}

enum dwt_status dwt_process_map(struct dwt_context *context, const struct dwt_mapping *mapping)
{
	struct dwt_mapping ours;

	if (SIZED_READ(mapping, &ours) != DWT_OK)
		return FAIL(&context->env, DWT_INVALID_ARGUMENT, "set the mapping's struct_size");
	return dwi_process_map(context, &ours, NULL);
}

enum dwt_status dwt_process_map_kernel(struct dwt_context *context, const struct dwt_kernel *kernel)
{
	struct environment *env = &context->env;
	struct mapped_kernel described = { .image = { .end = UINT64_MAX, .is_executable = true } };
	struct dwt_kernel ours;
	struct build_id id;

	if (SIZED_READ(kernel, &ours) != DWT_OK)
		return FAIL(env, DWT_INVALID_ARGUMENT, "set the kernel's struct_size");
	TRY(read_build_id(env, ours.build_id, ours.build_id_size, &id));
	described.image.file =
		dwi_file_intern(context, FILE_KERNEL, ours.release ? ours.release : "", &id);
	described.symbol = ours.symbol ? dwi_pool_string(&env->strings, ours.symbol) : NULL;
	described.symbol_address = ours.symbol_address;
	if (!described.image.file || (ours.symbol && !described.symbol))
		return FAIL_NO_MEMORY(env);
	context->kernel = described;
	return DWT_OK;
}

/* In a container, the path leads to the file only from the process's own root. */
static const char *reach_file(int32_t pid, const char *path, char rooted[PATH_MAX])
{
	struct stat theirs, ours;

	if (*path != '/' || snprintf(rooted, PATH_MAX, "/proc/%d/root%s", pid, path) >= PATH_MAX ||
	    stat(rooted, &theirs) != 0)
		return path;
	if (stat(path, &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
		return path;
	return rooted;
}

/* A line reads "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static enum dwt_status map_line(struct dwt_context *context, int32_t pid, uint64_t time, char *line)
{
	struct dwt_mapping mapping = { .struct_size = sizeof(mapping), .pid = pid, .time = time };
	char permissions[5], rooted[PATH_MAX];
	uint64_t end;
	int path_start = 0;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %*s %*s %n", &mapping.start, &end,
		   permissions, &mapping.file_offset, &path_start) != 4 ||
	    !path_start)
		return FAIL(&context->env, DWT_MALFORMED, "/proc/%d/maps: cannot parse \"%s\"", pid,
			    line);
	mapping.size = end - mapping.start;
	mapping.flags = permissions[2] == 'x' ? 0 : DWT_MAPPING_DATA;
	mapping.path = reach_file(pid, line + path_start, rooted);
	return dwt_process_map(context, &mapping);
}

static enum dwt_status fail_to_read_maps(struct environment *env, const char *path)
{
	if (errno == ENOMEM)
		return FAIL_NO_MEMORY(env);
	if (errno == ENOENT || errno == ESRCH)
		return FAIL(env, DWT_NOT_FOUND, "%s: no such process; check the pid", path);
	return FAIL(env, DWT_IO_ERROR, "%s: %s; run as the process's owner, or as root", path,
		    strerror(errno));
}

enum dwt_status dwt_process_map_live(struct dwt_context *context, int32_t pid, uint64_t time)
{
	char path[32], *line = NULL;
	size_t capacity = 0;
	enum dwt_status status;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return fail_to_read_maps(&context->env, path);
	status = dwt_process_exec(context, pid, time);
	while (status == DWT_OK && getline(&line, &capacity, maps) >= 0)
		status = map_line(context, pid, time, line);
	if (status == DWT_OK && !feof(maps))
		status = fail_to_read_maps(&context->env, path);
	free(line);
	fclose(maps);
	return status;
}
