/* Samples that name their code by build ID and file offset, with no process behind them. */
#include "process/context.h"
#include "resolve/backtrack.h"

static enum dwt_status open_build(struct dwt_context *context, const struct dwt_sample *sample,
				  struct mapped_file **file)
{
	TRY(dwi_find_build(context, sample->build_id, sample->build_id_size, file));
	if (!(*file)->is_held_for_samples)
		dwi_file_hold(*file);
	(*file)->is_held_for_samples = true;
	TRY(dwi_file_open(context, *file));
	dwi_tell_problem(&context->env, *file);
	return DWT_OK;
}

enum dwt_status dwi_resolve_offset(struct dwt_context *context, const struct dwt_sample *sample,
				   struct dwt_access *access)
{
	/* Without a load address, nothing that has run-time addresses can be used. */
	struct dwt_sample plain = { .struct_size = sizeof(plain),
				    .skid = sample->skid,
				    .direction = sample->direction };
	struct mapped_file *file;
	struct dwt_module *module;

	TRY(open_build(context, sample, &file));
	module = file->module;
	*access = (struct dwt_access){ .struct_size = sizeof(*access),
				       .reason = module ? DWT_REASON_NO_MAPPING : file->problem,
				       .module = file->lasting_path };
	if (module)
		dwi_module_touch(module);
	dwi_resolver_tick(context->resolver);
	if (!module ||
	    dwi_image_code_address(dwi_module_image(module), sample->ip, &plain.ip) != DWT_OK)
		return DWT_OK;
	TRY(dwi_backtrack_sample(module, 0, &plain, access));
	access->flags &= ~(uint32_t)(DWT_ACCESS_HAS_ADDRESS | DWT_ACCESS_RECOMPUTED);
	access->data_address = access->likely_address = 0;
	return DWT_OK;
}
