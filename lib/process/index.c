/* The public call that makes an index, and the contexts of the threads that help with it. */
#include "elf/index_file.h"
#include "process/context.h"
#include "resolve/index_writer.h"

enum {
	MAX_HELPERS = 63
};

/* Opens all that the caller has opened, and gives the twin of the module; else NULL. */
static struct dwt_module *open_twin(struct dwt_context *context, struct dwt_module *module,
				    struct dwt_context *helper)
{
	struct dwt_module *twin = NULL, *opened;
	uint64_t own_scope, twin_scope;

	VEC_FOR_EACH(other, &context->files.modules)
		if (dwi_module_holds(*other)->opened &&
		    dwt_module_open(helper, dwi_image_info(dwi_module_image(*other))->location,
				    &opened) == DWT_OK &&
		    *other == module)
			twin = opened;
	if (!twin || dwi_module_identify_scope(module, &own_scope) != DWT_OK ||
	    dwi_module_identify_scope(twin, &twin_scope) != DWT_OK)
		return NULL;
	return own_scope == twin_scope && helper->env.commons == context->env.commons ? twin : NULL;
}

enum dwt_status dwt_module_write_index(struct dwt_context *context, struct dwt_module *module,
				       const char *folder)
{
	const char *problem = dwt_module_debug_problem(module);
	struct dwt_options options = context->env.options;
	struct dwt_context *helpers[MAX_HELPERS];
	struct dwt_module *twins[MAX_HELPERS];
	enum dwt_status status;
	size_t count = 0;

	if (problem)
		return FAIL(&context->env, DWT_NOT_FOUND, "%s", problem);
	TRY(dwi_check_indexable(dwi_module_image(module)));
	options.warn = NULL;
	options.warn_of_missing_file = NULL;
	/* A helper that cannot be had only costs time. */
	for (; options.store && count + 1 < options.jobs && count < MAX_HELPERS; count++) {
		if (dwt_context_create(&options, &helpers[count]) != DWT_OK ||
		    !(twins[count] = open_twin(context, module, helpers[count]))) {
			dwt_context_destroy(helpers[count]);
			break;
		}
	}
	status = dwi_write_index(module, twins, count, folder);
	while (count)
		dwt_context_destroy(helpers[--count]);
	return status;
}
