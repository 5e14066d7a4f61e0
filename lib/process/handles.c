/* The modules that callers hold. */
#include "base/sized.h"
#include "process/context.h"

static enum dwt_status hand_out(struct dwt_module *opened, struct dwt_module **module)
{
	TRY(dwi_module_stand_alone(opened));
	dwi_module_holds(opened)->opened++;
	*module = opened;
	return DWT_OK;
}

enum dwt_status dwt_module_open(struct dwt_context *context, const char *path,
				struct dwt_module **module)
{
	struct dwt_module *opened;

	*module = NULL;
	TRY(dwi_open_path(context, path, &opened));
	return hand_out(opened, module);
}

enum dwt_status dwt_module_open_mapped(struct dwt_context *context,
				       const struct dwt_mapping *mapping,
				       struct dwt_module **module)
{
	struct mapped_file *file;
	struct dwt_mapping ours;
	enum dwt_status status;

	*module = NULL;
	if (SIZED_READ(mapping, &ours) != DWT_OK)
		return FAIL(&context->env, DWT_INVALID_ARGUMENT, "set the mapping's struct_size");
	TRY(dwi_find_told_file(context, &ours, &file));
	if (!file)
		return FAIL(
			&context->env, DWT_NOT_FOUND,
			"the mapping is of no file; give a path, a build ID, a descriptor or an "
			"image");
	dwi_file_retry(file);
	status = dwi_file_open(context, file);
	if (status == DWT_OK && file->module)
		status = hand_out(file->module, module);
	else if (status == DWT_OK)
		status = FAIL(&context->env, file->failure, "%s",
			      file->warning ? file->warning : context->env.error);
	dwi_files_collect(context);
	return status;
}

void dwt_module_drop(struct dwt_context *context, struct dwt_module *module)
{
	struct module_holds *holds = module ? dwi_module_holds(module) : NULL;

	if (!holds)
		return;
	if (holds->opened)
		holds->opened--;
	else
		holds->is_lent = false;
	if (!dwi_module_is_held(module))
		dwi_resolver_evict(context->resolver, module);
}

static bool is_named(const struct mapped_file *file, const char *path, const char *build_id)
{
	return file->module_path && strcmp(file->module_path, path) == 0 &&
	       strcmp(dwi_build_id_text(&file->expected).digits, build_id ? build_id : "") == 0;
}

enum dwt_status dwt_module_find(struct dwt_context *context, const char *path, const char *build_id,
				struct dwt_module **module)
{
	struct file_cursor cursor = { 0 };
	struct mapped_file *file;

	*module = path ? dwi_resolver_find(context->resolver, path, build_id) : NULL;
	/* It may have been evicted, or be known by another of its paths. */
	while (path && !*module && (file = dwi_next_file(&context->files, &cursor))) {
		if (!is_named(file, path, build_id))
			continue;
		TRY(dwi_file_open(context, file));
		*module = file->module;
	}
	if (!*module)
		return DWT_NOT_FOUND;
	dwi_module_holds(*module)->is_lent = true;
	return DWT_OK;
}
