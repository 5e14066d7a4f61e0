#include "process/files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool is_build(const struct image *image, const struct build_id *id)
{
	const struct build_id *own = &dwi_image_info(image)->build_id;

	return own->size == id->size && memcmp(own->bytes, id->bytes, id->size) == 0;
}

/* Takes over the image, and gives the one module of its file. */
static enum dwt_status adopt_image(struct dwt_context *context, struct image *image,
				   const char *location, struct dwt_module **module)
{
	const struct image_info *info = dwi_image_info(image);
	struct open_module *known;
	enum dwt_status status = find_open_module(context, location, &known);

	if (status != DWT_OK || (known && known->module &&
				 is_build(dwi_module_image(known->module), &info->build_id))) {
		dwi_image_close(image);
		*module = known ? known->module : NULL;
		return status;
	}
	TRY(dwi_resolver_add(context->resolver, image, module));
	if (known && !known->module)
		known->module = *module;
	return DWT_OK;
}

static enum dwt_status open_path(void *data, const char *path, struct dwt_module **module)
{
	struct dwt_context *context = data;
	struct image *image;

	TRY(dwi_image_open(&context->env, path, &image));
	return adopt_image(context, image, path, module);
}

static enum dwt_status open_file(void *data, void *offered, struct dwt_module **module)
{
	struct mapped_file *file = offered;

	TRY(dwi_file_open(data, file));
	*module = file->module;
	return DWT_OK;
}

static void forget_answers(void *data)
{
	struct dwt_context *context = data;

	free(context->answers);
	context->answers = NULL;
}

struct file_opener dwi_file_opener(struct dwt_context *context)
{
	return (struct file_opener){ open_path, open_file, forget_answers, context };
}

enum dwt_status dwt_module_open(struct dwt_context *context, const char *path,
				struct dwt_module **module)
{
	struct dwt_module *opened;

	*module = NULL;
	TRY(open_path(context, path, &opened));
	TRY(dwi_module_stand_alone(opened));
	*module = opened;
	return DWT_OK;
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
	forget_answers(context);
	dwi_resolver_drop(context->resolver, module);
}

static bool offer_as_library(struct dwt_context *context, struct mapped_file *file)
{
	const char *path = file->name.path;
	struct library_offer offer = {
		.name = file->name.kind == FILE_KERNEL ? KERNEL_AS_LIBRARY : dwi_base_name(path),
		.path = path,
		.file = file,
	};

	if (!file->is_offered)
		file->is_offered = dwi_resolver_offer(context->resolver, &offer) == DWT_OK;
	return file->is_offered;
}

struct mapped_file *dwi_file_intern(struct dwt_context *context, struct file_name name)
{
	struct pool *strings = &context->env.strings;
	struct mapped_file *file;

	if (!(name.path = dwi_pool_string(strings, name.path)) ||
	    (name.copy && !(name.copy = dwi_pool_string(strings, name.copy))))
		return NULL;
	file = dwi_pool_intern(&context->files.by_name, &name, FILE_NAME_BYTES, sizeof(*file));
	if (file && !file->expected.size)
		file->expected = name.build_id;
	return file && offer_as_library(context, file) ? file : NULL;
}

bool dwi_is_lent_code(const char *path)
{
	return dwi_starts_with(path, "[vdso") || dwi_starts_with(path, "[vsyscall]") ||
	       strcmp(path, PERF_ANDROID_JIT_PATH) == 0;
}

/* A module built with the kernel that was named, but not installed, lies beside it. */
static enum dwt_status open_kernel_module(struct environment *env, const struct mapped_file *file,
					  struct image **image)
{
	const char *vmlinux = env->options.vmlinux, *path = file->name.path;
	const char *slash = vmlinux ? strrchr(vmlinux, '/') : NULL;
	const char *name = dwi_base_name(path);
	char beside[PATH_MAX];

	name += *name == '[';
	snprintf(beside, sizeof(beside), "%.*s%.*s.ko", slash ? (int)(slash + 1 - vmlinux) : 0,
		 slash ? vmlinux : "", (int)strcspn(name, ".]"), name);
	if (vmlinux && access(beside, F_OK) == 0 && dwi_image_open(env, beside, image) == DWT_OK) {
		if (!file->expected.size || is_build(*image, &file->expected))
			return DWT_OK;
		dwi_image_close(*image);
	}
	return dwi_image_open_mapped(env, path, NULL, &file->expected, image);
}

/* A path through /proc may lead anywhere by now, so the file is checked once it is open. */
static enum dwt_status open_live_copy(struct environment *env, const struct mapped_file *file,
				      struct image **image)
{
	enum dwt_status status;
	struct stat info;
	int fd;

	TRY(dwi_open_regular(env, file->name.copy, &fd, &info));
	if (dwi_is_inode(fd, file->name.device, file->name.inode))
		status = dwi_image_open_mapped(env, file->name.path, dwi_descriptor_path(fd).text,
					       &file->expected, image);
	else
		status = FAIL(env, DWT_MISMATCH, "%s: it is no longer the file that was mapped",
			      file->name.path);
	close(fd);
	return status;
}

/* Only a build ID can show that the running kernel's vdso is the one of a recording. */
static enum dwt_status open_lent_code(struct dwt_context *context, const struct mapped_file *file,
				      struct image **image)
{
	struct environment *env = &context->env;
	bool may_be_ours =
		file->expected.size || !context->jit.is_recorded || context->jit.origin.is_fresh;
	enum dwt_status status = DWT_NOT_FOUND;

	if (may_be_ours && strcmp(file->name.path, "[vdso]") == 0)
		status = dwi_image_open_own_vdso(env, &file->expected, image);
	if (status == DWT_OK || status == DWT_NO_MEMORY || !file->expected.size)
		return status;
	return dwi_image_open_mapped(env, file->name.path, NULL, &file->expected, image);
}

static enum dwt_status open_image(struct dwt_context *context, const struct mapped_file *file,
				  struct image **image)
{
	struct environment *env = &context->env;
	const char *path = file->name.path;

	if (file->name.kind == FILE_KERNEL)
		return dwi_image_open_kernel(env, *path ? path : NULL, &file->expected, image);
	if (file->name.kind == FILE_KERNEL_MODULE)
		return open_kernel_module(env, file, image);
	if (file->name.identity == IDENTITY_OTHER)
		return FAIL(
			env, DWT_MISMATCH,
			"%s: another file ran at this path: an earlier build, or a container's; "
			"`dwtype record` keeps the one that runs",
			path);
	if (file->name.identity == IDENTITY_DELETED)
		return FAIL(env, DWT_NOT_FOUND,
			    "%s: the file that ran was deleted or replaced; `dwtype record` keeps "
			    "such a file",
			    path);
	if (dwi_is_lent_code(path))
		return open_lent_code(context, file, image);
	if (file->name.inode)
		return open_live_copy(env, file, image);
	return dwi_image_open_mapped(env, path, file->name.copy, &file->expected, image);
}

enum dwt_status dwi_file_open(struct dwt_context *context, struct mapped_file *file)
{
	struct environment *env = &context->env;
	const struct image_info *info;
	struct image *image;
	enum dwt_status status;

	if (file->module || file->problem != DWT_REASON_OK)
		return DWT_OK;
	status = open_image(context, file, &image);
	if (status == DWT_OK)
		status = adopt_image(context, image,
				     file->name.inode ? file->name.copy
						      : dwi_image_info(image)->location,
				     &file->module);
	if (status == DWT_NO_MEMORY)
		return status;
	/* Nobody can be expected to have the debug information of the kernel's lent code. */
	if (dwi_is_lent_code(file->name.path)) {
		file->problem = status == DWT_OK ? DWT_REASON_OK : DWT_REASON_NO_DEBUG_INFO;
		return DWT_OK;
	}
	if (status != DWT_OK) {
		file->warning = dwi_pool_string(&env->strings, env->error);
		if (!file->warning)
			return FAIL_NO_MEMORY(env);
		file->problem =
			status == DWT_MISMATCH ? DWT_REASON_BUILD_ID_MISMATCH : DWT_REASON_NO_FILE;
		return DWT_OK;
	}
	info = dwi_image_info(dwi_module_image(file->module));
	if (file->name.identity == IDENTITY_UNCONFIRMED && !dwt_module_debug_problem(file->module))
		dwi_warn(env,
			 "%s: cannot confirm that this is the build that ran; a recording by "
			 "`dwtype record` or `perf record --buildid-mmap` would tell",
			 file->name.path);
	/* If the module is dropped, the file that is opened next must be the same. */
	file->expected = info->build_id;
	if (dwt_module_debug_problem(file->module) &&
	    !(file->warning =
		      dwi_pool_string(&env->strings, dwt_module_debug_problem(file->module)))) {
		file->module = NULL;
		return FAIL_NO_MEMORY(env);
	}
	return DWT_OK;
}
