/* From a mapping as the kernel names it to a region of an address space. */
#include <dwtype/process.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/sized.h"
#include "elf/apk.h"
#include "process/context.h"

static const char deleted_suffix[] = " (deleted)";

static bool is_anonymous(const struct dwt_mapping *mapping, const struct provenance *provenance)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
						"/SYSV",  "/memfd:",   "anon_inode:" };
	const char *path = mapping->path;

	if (!*path)
		return true;
	/* A program can be run from a memfd. */
	if (provenance->copy || (mapping->build_id_size && dwi_starts_with(path, "/memfd:")))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (dwi_starts_with(path, prefixes[i]))
			return true;
	return *path == '[' && mapping->pid != DWT_KERNEL_PID && !dwi_is_lent_code(path);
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

size_t dwi_length_if_undeleted(const char *path)
{
	size_t length = strlen(path), suffix = strlen(deleted_suffix);

	return length > suffix && !strcmp(path + length - suffix, deleted_suffix) ? length - suffix
										  : length;
}

static enum dwt_status find_file(struct dwt_context *context, const struct dwt_mapping *mapping,
				 const struct provenance *provenance, struct mapped_region *region)
{
	size_t length = dwi_length_if_undeleted(mapping->path);
	char path[PATH_MAX];
	struct file_name name = { .path = path,
				  .copy = provenance->copy,
				  .device = provenance->device,
				  .inode = provenance->inode,
				  .kind = mapping->pid == DWT_KERNEL_PID ? FILE_KERNEL_MODULE
									 : FILE_USER,
				  .identity = provenance->is_other_file	   ? IDENTITY_OTHER
					      : provenance->is_unconfirmed ? IDENTITY_UNCONFIRMED
									   : IDENTITY_TRUSTED };

	TRY(read_build_id(&context->env, mapping->build_id, mapping->build_id_size,
			  &name.build_id));
	/* Only a build ID can show that what has the name now is the file that was deleted. */
	if (mapping->path[length] && !name.build_id.size && !name.copy)
		name.identity = IDENTITY_DELETED;
	snprintf(path, sizeof(path), "%.*s", (int)MIN(length, sizeof(path)), mapping->path);
	if (region->is_executable)
		dwi_apk_enter(&context->env, path, &region->file_offset);
	region->file = dwi_file_intern(context, name);
	return region->file ? DWT_OK : FAIL_NO_MEMORY(&context->env);
}

enum dwt_status dwi_process_map(struct dwt_context *context, const struct dwt_mapping *mapping,
				const struct provenance *provenance)
{
	const uint64_t *bias = provenance->bias;
	struct mapped_region region = { .start = mapping->start,
					.end = dwi_range_end(mapping->start, mapping->size),
					.file_offset = mapping->file_offset,
					.since = mapping->time,
					.bias = bias ? *bias : 0,
					.has_bias = bias,
					.is_executable = !(mapping->flags & DWT_MAPPING_DATA),
					.is_stack = mapping->path &&
						    !strcmp(mapping->path, "[stack]") };

	if ((mapping->flags & DWT_MAPPING_SHARED) && (mapping->device || mapping->inode))
		region.shared_object =
			dwi_hash_word(dwi_hash_word(0, mapping->device), mapping->inode) | 1;
	context->spaces.has_shared |= region.shared_object != 0;
	/* An executable stack is told even where other data mappings are not. */
	region.is_stack &= !region.is_executable;
	if (mapping->path && !is_anonymous(mapping, provenance))
		TRY(find_file(context, mapping, provenance, &region));
	if (region.file)
		TRY(dwi_jit_note_mapping(&context->jit, mapping->pid, region.file->name.path,
					 region.file->name.copy));
	return dwi_space_map(context, mapping->pid, &region);
}

enum dwt_status dwt_process_map(struct dwt_context *context, const struct dwt_mapping *mapping)
{
	struct dwt_mapping ours;

	if (SIZED_READ(mapping, &ours) != DWT_OK)
		return FAIL(&context->env, DWT_INVALID_ARGUMENT, "set the mapping's struct_size");
	return dwi_process_map(context, &ours, &(struct provenance){ 0 });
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
	described.image.file = dwi_file_intern(
		context, (struct file_name){ .path = ours.release ? ours.release : "",
					     .kind = FILE_KERNEL,
					     .build_id = id });
	described.symbol = ours.symbol ? dwi_pool_string(&env->strings, ours.symbol) : NULL;
	described.symbol_address = ours.symbol_address;
	if (!described.image.file || (ours.symbol && !described.symbol))
		return FAIL_NO_MEMORY(env);
	dwi_kernel_names_free(&context->kernel.names);
	context->kernel = described;
	return DWT_OK;
}
