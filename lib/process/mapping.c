/* From a mapping as the kernel names it to a region of an address space. */
#include <dwtype/process.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/sized.h"
#include "elf/apk.h"
#include "process/context.h"
#include "process/origin.h"

static const char deleted_suffix[] = " (deleted)";

/* With `is_elf`, its file has been seen to be one. */
static bool is_anonymous(const struct dwt_mapping *mapping, bool is_elf)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
						"/SYSV",  "/memfd:",   "anon_inode:" };
	const char *path = mapping->path;

	if (!path || !*path)
		return true;
	/* A program can be run from a memfd. */
	if (is_elf || (mapping->build_id_size && dwi_starts_with(path, "/memfd:")))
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

/* The name's path is in the buffer. */
static enum dwt_status name_file(struct environment *env, const struct dwt_mapping *mapping,
				 char path[PATH_MAX], struct file_name *name)
{
	size_t length = dwi_length_if_undeleted(mapping->path);

	*name = (struct file_name){ .path = path,
				    .kind = mapping->pid == DWT_KERNEL_PID ? FILE_KERNEL_MODULE
									   : FILE_USER };
	snprintf(path, PATH_MAX, "%.*s", (int)MIN(length, PATH_MAX), mapping->path);
	return read_build_id(env, mapping->build_id, mapping->build_id_size, &name->build_id);
}

/* Only a build ID can show that what has the name now is the file that was deleted. */
static bool is_lost(const struct dwt_mapping *mapping, bool is_in_reach)
{
	return mapping->path[dwi_length_if_undeleted(mapping->path)] && !mapping->build_id_size &&
	       !is_in_reach;
}

static enum dwt_status intern_file(struct dwt_context *context, struct file_name name,
				   struct mapped_file **file)
{
	*file = dwi_file_intern(context, name);
	return *file ? DWT_OK : FAIL_NO_MEMORY(&context->env);
}

static enum dwt_status find_file(struct dwt_context *context, const struct dwt_mapping *mapping,
				 const struct provenance *provenance, struct mapped_file **file)
{
	struct file_name name;
	char path[PATH_MAX];

	*file = NULL;
	if (is_anonymous(mapping, provenance->copy))
		return DWT_OK;
	TRY(name_file(&context->env, mapping, path, &name));
	name.copy = provenance->copy;
	name.identity = is_lost(mapping, name.copy)  ? IDENTITY_DELETED
			: provenance->is_other_file  ? IDENTITY_OTHER
			: provenance->is_unconfirmed ? IDENTITY_UNCONFIRMED
						     : IDENTITY_TRUSTED;
	return intern_file(context, name, file);
}

enum dwt_status dwi_find_build(struct dwt_context *context, const void *id, size_t id_size,
			       struct mapped_file **file)
{
	static const char digits[] = "0123456789abcdef";
	char path[2 * sizeof(struct build_id) + sizeof("[]")] = "[", *end = path + 1;
	struct file_name name = { .path = path };

	TRY(read_build_id(&context->env, id, id_size, &name.build_id));
	for (size_t i = 0; i < id_size; i++) {
		*end++ = digits[name.build_id.bytes[i] >> 4];
		*end++ = digits[name.build_id.bytes[i] & 15];
	}
	*end = ']';
	return intern_file(context, name, file);
}

static enum dwt_status find_file_of_origin(struct dwt_context *context, struct dwt_mapping mapping,
					   struct file_origin *origin, struct mapped_file **file)
{
	bool is_usable = origin->is_given || (origin->fd >= 0 && dwi_has_elf_magic(origin->fd));
	struct file_name name;
	char path[PATH_MAX];

	if (origin->is_given && (!mapping.path || !*mapping.path))
		mapping.path = mapping.image ? "[image]" : "[descriptor]";
	if (!mapping.path && mapping.build_id_size)
		return dwi_find_build(context, mapping.build_id, mapping.build_id_size, file);
	if (is_anonymous(&mapping, is_usable))
		return DWT_OK;
	TRY(name_file(&context->env, &mapping, path, &name));
	name.root = mapping.root;
	name.copy = origin->fd >= 0 && *origin->route ? origin->route : NULL;
	/* Only code is worth telling apart: a JIT compiler's files change all the time. */
	if (is_usable)
		name.stamp = origin->stamp;
	if (origin->fd < 0 && (mapping.root || !context->env.options.sysroot)) {
		name.device = mapping.device;
		name.inode = mapping.inode;
	}
	if (is_lost(&mapping, is_usable))
		name.identity = IDENTITY_DELETED;
	else if (origin->is_other_file && !name.build_id.size)
		name.identity = IDENTITY_OTHER;
	TRY(intern_file(context, name, file));
	if (is_usable)
		dwi_file_pin(context, *file, origin);
	return DWT_OK;
}

enum dwt_status dwi_find_told_file(struct dwt_context *context, const struct dwt_mapping *mapping,
				   struct mapped_file **file)
{
	struct file_origin origin;
	enum dwt_status status;

	*file = NULL;
	if ((mapping->flags & DWT_MAPPING_DATA) || mapping->pid == DWT_KERNEL_PID)
		return find_file(context, mapping, &(struct provenance){ 0 }, file);
	status = dwi_find_origin(&context->env, mapping, &origin);
	if (status == DWT_OK)
		status = find_file_of_origin(context, *mapping, &origin, file);
	dwi_close_origin(&origin);
	return status;
}

static enum dwt_status note_jitdump(struct dwt_context *context, int32_t pid,
				    const struct file_name *name)
{
	struct pool *strings = &context->env.strings;
	const char *path = dwi_pool_string(strings, name->path);
	const char *copy = name->copy ? dwi_pool_string(strings, name->copy) : NULL;

	if (!path || (name->copy && !copy))
		return FAIL_NO_MEMORY(&context->env);
	return dwi_jit_note_mapping(&context->jit, pid, path, copy);
}

static enum dwt_status map_file(struct dwt_context *context, const struct dwt_mapping *mapping,
				const uint64_t *bias, struct mapped_file *file)
{
	struct mapped_region region = { .start = mapping->start,
					.end = dwi_range_end(mapping->start, mapping->size),
					.file_offset = mapping->file_offset,
					.since = mapping->time,
					.file = file,
					.bias = bias ? *bias : 0,
					.has_bias = bias,
					.is_executable = !(mapping->flags & DWT_MAPPING_DATA),
					.is_stack = mapping->path &&
						    !strcmp(mapping->path, "[stack]") };

	if ((mapping->flags & DWT_MAPPING_SHARED) && (mapping->device || mapping->inode))
		region.shared_object = dwi_hash_pair(mapping->device, mapping->inode) | 1;
	context->spaces.has_shared |= region.shared_object != 0;
	/* An executable stack is told even where other data mappings are not. */
	region.is_stack &= !region.is_executable;
	if (file && dwi_is_jitdump_path(file->name.path))
		TRY(note_jitdump(context, mapping->pid, &file->name));
	return dwi_space_map(context, mapping->pid, &region);
}

/* The same mapping, but of the library if it lies in an APK. Its path may be in the buffer. */
static struct dwt_mapping enter_apk(struct environment *env, struct dwt_mapping mapping,
				    char path[PATH_MAX])
{
	if (!mapping.path || (mapping.flags & DWT_MAPPING_DATA))
		return mapping;
	snprintf(path, PATH_MAX, "%s", mapping.path);
	dwi_apk_enter(env, path, &mapping.file_offset);
	mapping.path = path;
	return mapping;
}

enum dwt_status dwi_process_map(struct dwt_context *context, const struct dwt_mapping *mapping,
				const struct provenance *provenance)
{
	char path[PATH_MAX];
	struct dwt_mapping entered = enter_apk(&context->env, *mapping, path);
	struct mapped_file *file;

	TRY(find_file(context, &entered, provenance, &file));
	return map_file(context, &entered, provenance->bias, file);
}

enum dwt_status dwi_process_map_told(struct dwt_context *context, const struct dwt_mapping *mapping)
{
	char path[PATH_MAX];
	struct dwt_mapping entered = enter_apk(&context->env, *mapping, path);
	struct mapped_file *file;

	TRY(dwi_find_told_file(context, &entered, &file));
	if (file)
		dwi_file_retry(file);
	return map_file(context, &entered, NULL, file);
}

enum dwt_status dwt_process_map(struct dwt_context *context, const struct dwt_mapping *mapping)
{
	struct dwt_mapping ours;
	enum dwt_status status;

	if (SIZED_READ(mapping, &ours) != DWT_OK)
		return FAIL(&context->env, DWT_INVALID_ARGUMENT, "set the mapping's struct_size");
	status = dwi_process_map_told(context, &ours);
	dwi_files_collect(context);
	return status;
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
	described.symbol = ours.symbol ? dwi_pool_string(&env->settings, ours.symbol) : NULL;
	described.symbol_address = ours.symbol_address;
	if (!described.image.file || (ours.symbol && !described.symbol))
		return FAIL_NO_MEMORY(env);
	dwi_kernel_names_free(&context->kernel.names);
	dwi_file_hold(described.image.file);
	dwi_file_release(context->kernel.image.file);
	dwi_file_retry(described.image.file);
	context->kernel = described;
	return DWT_OK;
}
