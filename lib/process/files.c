#include "process/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/context.h"

static const struct image_info *info_of_module(const struct dwt_module *module)
{
	return dwi_image_info(dwi_module_image(module));
}

static bool is_build(const struct image *image, const struct build_id *id)
{
	return dwi_is_same_id(&dwi_image_info(image)->build_id, id);
}

/* A stripped copy has the build ID of the whole file, and may have less to say. */
static bool can_stand_for(const struct dwt_module *module, const struct image *image)
{
	const struct image *own = dwi_module_image(module);
	const struct image_info *info = dwi_image_info(image);

	if (!is_build(own, &info->build_id))
		return false;
	if (info->stamp.size && dwi_is_same_id(&info_of_module(module)->stamp, &info->stamp))
		return true;
	if (!info->build_id.size || dwi_image_extent(own).high != dwi_image_extent(image).high)
		return false;
	return info->debug_problem ? info_of_module(module)->debug_problem &&
					     dwi_image_size(own) == dwi_image_size(image)
				   : !dwt_module_debug_problem(module);
}

/* One that has debug information comes first. */
static struct dwt_module *find_stand_in(const struct files *files, const struct image *image)
{
	struct dwt_module *found = NULL;

	VEC_FOR_EACH(module, &files->modules)
		if (can_stand_for(*module, image) && !dwi_module_is_overwritten(*module) &&
		    (!found || !dwt_module_debug_problem(*module)))
			found = *module;
	return found;
}

/* Takes over the image, and gives the one module of its build. */
static enum dwt_status adopt_image(struct dwt_context *context, struct image *image,
				   struct dwt_module **module)
{
	struct files *files = &context->files;
	struct dwt_module *known = find_stand_in(files, image), *added;

	if ((known && !dwt_module_debug_problem(known)) ||
	    !VEC_RESERVE(&files->modules, files->modules.count + 1)) {
		dwi_image_close(image);
		*module = known;
		return known ? DWT_OK : FAIL_NO_MEMORY(&context->env);
	}
	TRY(dwi_resolver_add(context->resolver, image, &added));
	/* What it lacked has not arrived. */
	if (known && dwt_module_debug_problem(added)) {
		dwi_resolver_drop(context->resolver, added);
		*module = known;
		return DWT_OK;
	}
	dwi_module_allow_eviction(added);
	*module = files->modules.items[files->modules.count++] = added;
	return DWT_OK;
}

enum dwt_status dwi_open_path(void *data, const char *path, struct dwt_module **module)
{
	struct dwt_context *context = data;
	struct image *image;

	TRY(dwi_image_open(&context->env, path, &image));
	return adopt_image(context, image, module);
}

static enum dwt_status open_file(void *data, void *offered, struct dwt_module **module)
{
	struct mapped_file *file = offered;

	TRY(dwi_file_open(data, file));
	*module = file->module;
	return DWT_OK;
}

static void forget_module(void *data, struct dwt_module *module, bool is_freed)
{
	struct files *files = &((struct dwt_context *)data)->files;
	struct file_cursor cursor = { 0 };
	struct mapped_file *file;

	while ((file = dwi_next_file(files, &cursor))) {
		if (file->module != module)
			continue;
		file->module = NULL;
		file->missed_until = dwi_module_missed_until(module);
	}
	for (size_t i = files->modules.count; is_freed && i-- > 0;)
		if (files->modules.items[i] == module)
			files->modules.items[i] = files->modules.items[--files->modules.count];
}

struct file_opener dwi_file_opener(struct dwt_context *context)
{
	return (struct file_opener){ .open_path = dwi_open_path,
				     .open_file = open_file,
				     .open_companion = dwi_open_companion,
				     .forget_module = forget_module,
				     .data = context };
}

void dwi_file_retry(struct mapped_file *file)
{
	if (file->module && !dwt_module_debug_problem(file->module))
		return;
	file->module = NULL;
	file->problem = DWT_REASON_OK;
	file->warning = NULL;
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
	const char *vmlinux = env->options.vmlinux, *path = file->lasting_path;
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

static bool is_at_its_path(const struct environment *env, const struct mapped_file *file)
{
	struct build_id stamp = { 0 };
	char path[PATH_MAX];
	struct stat info;

	if (!file->name.root && stat(dwi_jit_rooted(env, file->name.path, path), &info) == 0)
		stamp = dwi_key_of_file(&info);
	return dwi_build_id_matches(&file->seen, &stamp);
}

/* For a file that is not held open: a descriptor, or -1 if a search by its path will do or fail. */
static int open_anew(struct environment *env, const struct mapped_file *file)
{
	struct stat info;
	int root, fd = -1;

	if (!file->name.root) {
		if (file->name.inode && !file->expected.size)
			(void)dwi_open_regular(env, file->name.path, &fd, &info);
		return fd;
	}
	root = open(file->name.root, O_PATH | O_CLOEXEC);
	if (root >= 0) {
		fd = dwi_open_in_root(root, file->name.path);
		close(root);
	}
	return fd;
}

static enum dwt_status fail_replaced(struct environment *env, const struct mapped_file *file)
{
	return FAIL(env, DWT_MISMATCH,
		    "%s: it is no longer the file that was mapped; give the mapping's build ID, or "
		    "tell of it while its process runs",
		    file->name.path);
}

/* The searches for the file, and for what goes with it, take its root for their sysroot. */
static enum dwt_status open_copy(struct environment *env, const struct mapped_file *file,
				 const char *copy, struct image **image)
{
	struct descriptor_path root = dwi_descriptor_path(file->root);
	const char *sysroot = env->options.sysroot;
	enum dwt_status status;

	if (file->root >= 0 || file->name.root)
		env->options.sysroot = file->root >= 0 ? root.text : file->name.root;
	status = dwi_image_open_mapped(env, file->lasting_path, copy, &file->expected, image);
	env->options.sysroot = sysroot;
	return status;
}

static enum dwt_status open_user_file(struct environment *env, const struct mapped_file *file,
				      struct image **image)
{
	enum dwt_status status;
	int fd;

	if (file->name.stamp.size && is_at_its_path(env, file))
		return open_copy(env, file, NULL, image);
	if (file->fd >= 0)
		return open_copy(env, file, dwi_descriptor_path(file->fd).text, image);
	fd = open_anew(env, file);
	if (fd < 0)
		return open_copy(env, file, file->name.root ? "" : file->name.copy, image);
	status = file->expected.size || !file->name.inode ||
				 dwi_is_inode(fd, file->name.device, file->name.inode)
			 ? open_copy(env, file, dwi_descriptor_path(fd).text, image)
			 : fail_replaced(env, file);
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
	return dwi_image_open_mapped(env, file->lasting_path, NULL, &file->expected, image);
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
	return open_user_file(env, file, image);
}

/* A path joins the strings that answers point to only once an answer may need it. */
static bool name_lastingly(struct environment *env, struct mapped_file *file)
{
	file->lasting_path = dwi_pool_string(&env->strings, file->name.path);
	return file->lasting_path;
}

/* Without a build ID, only a stamp shows that a file is still the one that was seen. */
static enum dwt_status open_own_file(struct dwt_context *context, struct mapped_file *file,
				     struct dwt_module **module)
{
	const struct image_info *info;
	struct image *image;

	TRY(open_image(context, file, &image));
	info = dwi_image_info(image);
	if (!file->expected.size && file->seen.size && !dwi_is_same_id(&file->seen, &info->stamp)) {
		dwi_image_close(image);
		return fail_replaced(&context->env, file);
	}
	file->expected = info->build_id;
	if (!file->seen.size)
		file->seen = info->stamp;
	file->module_path = info->path;
	return adopt_image(context, image, module);
}

/* An open module that has all there is to say about that build, or NULL. */
static struct dwt_module *find_open_build(const struct files *files, const struct build_id *id)
{
	VEC_FOR_EACH(module, &files->modules)
		if (dwi_build_id_matches(id, &info_of_module(*module)->build_id) &&
		    !dwt_module_debug_problem(*module) && !dwi_module_is_overwritten(*module))
			return *module;
	return NULL;
}

/*
 * The last resort, when a file's own path, the debug folders, the build-ID cache and debuginfod
 * have failed or it has no path: its build from anywhere. DWT_NOT_FOUND if there is none.
 */
static enum dwt_status open_by_build_id(struct dwt_context *context, const struct build_id *id,
					struct dwt_module **module)
{
	struct file_cursor cursor = { 0 };
	struct mapped_file *file;

	/* What a recording's samples get must not depend on which of them came first. */
	if (context->jit.is_recorded)
		return DWT_NOT_FOUND;
	*module = find_open_build(&context->files, id);
	while (!*module && (file = dwi_next_file(&context->files, &cursor))) {
		if (!file->name.stamp.size || !dwi_build_id_matches(id, &file->expected))
			continue;
		*module = file->module;
		if (!*module && (!name_lastingly(&context->env, file) ||
				 open_own_file(context, file, module) == DWT_NO_MEMORY))
			return FAIL_NO_MEMORY(&context->env);
	}
	return *module ? DWT_OK : DWT_NOT_FOUND;
}

/* A stripped file gives way to a whole copy of its build that the caller has opened. */
static void prefer_opened_copy(struct dwt_context *context, struct mapped_file *file)
{
	struct dwt_module *copy = dwt_module_debug_problem(file->module)
					  ? find_open_build(&context->files, &file->expected)
					  : NULL;

	if (copy && dwi_module_holds(copy)->opened)
		file->module = copy;
}

static enum dwt_status find_module(struct dwt_context *context, struct mapped_file *file)
{
	enum dwt_status status, other_status;
	struct saved_error own_error;

	/* Most processes run what another has run just before. */
	if (file->name.stamp.size && file->fd >= 0 && !context->env.options.sysroot &&
	    (file->module = find_open_build(&context->files, &file->expected)) &&
	    dwi_is_same_id(&info_of_module(file->module)->stamp, &file->seen)) {
		file->module_path = file->lasting_path;
		return DWT_OK;
	}
	file->module = NULL;
	status = open_own_file(context, file, &file->module);
	if (status == DWT_OK && file->expected.size)
		prefer_opened_copy(context, file);
	if (status == DWT_OK || status == DWT_NO_MEMORY || !file->expected.size)
		return status;
	dwi_save_error(&context->env, &own_error);
	other_status = open_by_build_id(context, &file->expected, &file->module);
	if (other_status == DWT_NOT_FOUND)
		return FAIL(&context->env, status, "%s", own_error.text);
	if (other_status == DWT_OK)
		file->module_path = *file->name.path == '[' ? info_of_module(file->module)->path
							    : file->lasting_path;
	return other_status;
}

static enum dwt_status note_failure(struct environment *env, struct mapped_file *file,
				    enum dwt_status status)
{
	file->failure = status;
	/* Nobody can be expected to have the debug information of the kernel's lent code. */
	if (dwi_is_lent_code(file->name.path)) {
		file->problem = DWT_REASON_NO_DEBUG_INFO;
		return DWT_OK;
	}
	file->warning = dwi_pool_string(&env->strings, env->error);
	if (!file->warning)
		return FAIL_NO_MEMORY(env);
	file->problem = status == DWT_MISMATCH ? DWT_REASON_BUILD_ID_MISMATCH : DWT_REASON_NO_FILE;
	return DWT_OK;
}

enum dwt_status dwi_file_open(struct dwt_context *context, struct mapped_file *file)
{
	struct environment *env = &context->env;
	enum dwt_status status;

	if (file->module || file->problem != DWT_REASON_OK)
		return DWT_OK;
	status = name_lastingly(env, file) ? find_module(context, file) : FAIL_NO_MEMORY(env);
	if (status != DWT_OK)
		return status == DWT_NO_MEMORY ? status : note_failure(env, file, status);
	dwi_module_note_return(file->module, file->missed_until);
	file->opening++;
	file->alias =
		file->module_path != info_of_module(file->module)->path ? file->module_path : NULL;
	if (dwi_is_lent_code(file->name.path))
		return DWT_OK;
	if (file->name.identity == IDENTITY_UNCONFIRMED && !dwt_module_debug_problem(file->module))
		dwi_warn(env,
			 "%s: cannot confirm that this is the build that ran; a recording by "
			 "`dwtype record` or `perf record --buildid-mmap` would tell",
			 file->name.path);
	if (dwt_module_debug_problem(file->module) &&
	    !(file->warning =
		      dwi_pool_string(&env->strings, dwt_module_debug_problem(file->module)))) {
		file->module = NULL;
		return FAIL_NO_MEMORY(env);
	}
	return DWT_OK;
}
