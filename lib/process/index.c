/* The public call that makes an index. */
#include "elf/index_file.h"
#include "process/context.h"
#include "resolve/index_writer.h"

enum dwt_status dwt_module_write_index(struct dwt_context *context, struct dwt_module *module,
				       const char *folder)
{
	const char *problem = dwt_module_debug_problem(module);

	if (problem)
		return FAIL(&context->env, DWT_NOT_FOUND, "%s", problem);
	TRY(dwi_check_indexable(dwi_module_image(module)));
	return dwi_write_index(module, NULL, 0, folder);
}
