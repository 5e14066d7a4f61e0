#include "process/files.h"

#include <stddef.h>
#include <string.h>
#include <sys/stat.h>

#include "process/context.h"

/* One file on disk, under whatever names. */
struct open_module {
	struct file_identity {
		uint64_t device, inode, size, seconds, nanoseconds;
	} identity;
	struct dwt_module *module; /* NULL once dropped */
};

/* The record of the file at path. *found is NULL if there is no such file. */
static enum dwt_status find_open_module(struct dwt_context *context, const char *path,
					struct open_module **found)
{
	struct file_identity identity;
	struct stat info;

	*found = NULL;
	if (stat(path, &info) != 0)
		return DWT_OK;
	identity = (struct file_identity){ info.st_dev, info.st_ino, info.st_size,
					   info.st_mtim.tv_sec, info.st_mtim.tv_nsec };
	*found = dwi_pool_intern(&context->files.modules, &identity, sizeof(identity),
				 sizeof(**found));
	return *found ? DWT_OK : FAIL_NO_MEMORY(&context->env);
}

/* A mapped file may have been found elsewhere than at its path, which then holds another. */
static bool has_same_build(const struct dwt_module *module, const struct image *image)
{
	const struct build_id *ours = &dwi_image_info(dwi_module_image(module))->build_id;
	const struct build_id *theirs = &dwi_image_info(image)->build_id;

	return ours->size == theirs->size && memcmp(ours->bytes, theirs->bytes, ours->size) == 0;
}

/* Takes over the image, and gives the one module of its file. */
static enum dwt_status adopt_image(struct dwt_context *context, struct image *image,
				   struct dwt_module **module)
{
	struct open_module *known;
	enum dwt_status status = find_open_module(context, dwi_image_info(image)->path, &known);

	if (status != DWT_OK || (known && known->module && has_same_build(known->module, image))) {
		dwi_image_close(image);
		*module = known ? known->module : NULL;
		return status;
	}
	TRY(dwi_resolver_add(context->resolver, image, module));
	if (known && !known->module)
		known->module = *module;
	return DWT_OK;
}

enum dwt_status dwt_module_open(struct dwt_context *context, const char *path,
				struct dwt_module **module)
{
	struct image *image;

	*module = NULL;
	TRY(dwi_image_open(&context->env, path, &image));
	return adopt_image(context, image, module);
}

void dwt_module_drop(struct dwt_context *context, struct dwt_module *module)
{
	struct open_module *known;
	struct mapped_file *file;

	if (!module)
		return;
	for (size_t cursor = 0; (known = dwi_pool_next(&context->files.modules, &cursor));)
		if (known->module == module)
			known->module = NULL;
	for (size_t cursor = 0; (file = dwi_pool_next(&context->files.by_name, &cursor));)
		if (file->module == module)
			file->module = NULL;
	context->spaces.changes++;
	dwi_resolver_drop(context->resolver, module);
}

struct mapped_file *dwi_file_intern(struct dwt_context *context, enum file_kind kind,
				    const char *path, const struct build_id *expected)
{
	struct file_name name = { .path = dwi_pool_string(&context->env.strings, path),
				  .kind = kind,
				  .build_id.size = expected->size };
	struct mapped_file *file;

	if (!name.path)
		return NULL;
	memcpy(name.build_id.bytes, expected->bytes, expected->size);
	file = dwi_pool_intern(&context->files.by_name, &name, FILE_NAME_BYTES, sizeof(*file));
	if (file && !file->expected.size)
		file->expected = name.build_id;
	return file;
}

static enum dwt_status open_image(struct environment *env, const struct mapped_file *file,
				  struct image **image)
{
	const char *path = file->name.path;

	if (file->name.kind == FILE_KERNEL)
		return dwi_image_open_kernel(env, *path ? path : NULL, &file->expected, image);
	return dwi_image_open_mapped(env, path, &file->expected, image);
}

enum dwt_status dwi_file_open(struct dwt_context *context, struct mapped_file *file)
{
	struct environment *env = &context->env;
	const struct image_info *info;
	struct image *image;
	enum dwt_status status;

	if (file->module || file->problem != DWT_REASON_OK)
		return DWT_OK;
	status = open_image(env, file, &image);
	if (status == DWT_OK)
		status = adopt_image(context, image, &file->module);
	if (status == DWT_NO_MEMORY)
		return status;
	if (status != DWT_OK) {
		file->problem =
			status == DWT_MISMATCH ? DWT_REASON_BUILD_ID_MISMATCH : DWT_REASON_NO_FILE;
		dwi_warn(env, "%s", env->error);
		return DWT_OK;
	}
	info = dwi_image_info(dwi_module_image(file->module));
	/* If the module is dropped, the file that is opened next must be the same. */
	file->expected = info->build_id;
	if (info->debug_problem)
		dwi_warn(env, "%s", info->debug_problem);
	return DWT_OK;
}
