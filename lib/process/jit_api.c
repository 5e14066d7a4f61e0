/* The calls of <dwtype/jit.h>, which need both JIT code and the mapped files. */
#include <dwtype/jit.h>

#include "base/sized.h"
#include "process/context.h"

enum dwt_status dwt_jit_update(struct dwt_context *context, const struct dwt_jit_source *source,
			       uint64_t time, size_t *image_count)
{
	const struct jit_descriptor_search search = { dwi_walk_jit_descriptors, context };
	struct dwt_jit_source ours;

	if (SIZED_READ(source, &ours) != DWT_OK || ours.layout > DWT_JIT_LAYOUT_32_PADDED)
		return FAIL(&context->env, DWT_INVALID_ARGUMENT,
			    "set the JIT source's struct_size, and a known layout");
	return dwi_jit_update(&context->jit, &ours, search, time, image_count);
}

enum dwt_status dwt_jit_save(struct dwt_context *context, const char *recording_path)
{
	return dwi_jit_save(&context->jit, recording_path);
}

enum dwt_status dwt_process_resolve(struct dwt_context *context, int32_t pid, uint64_t time,
				    uint64_t runtime_pc, struct dwt_access *accesses,
				    size_t capacity, size_t *count)
{
	const struct dwt_sample sample = { .pid = pid, .time = time, .ip = runtime_pc };
	struct dwt_access found[DWT_MAX_ACCESSES] = { { .struct_size = sizeof(*found) } };
	size_t stride = capacity ? accesses->struct_size : 0, found_count = 1;
	struct module_placement code;

	*count = 0;
	TRY(dwi_place_code(context, &sample, runtime_pc, &code));
	if (code.module) {
		TRY(dwt_module_resolve(code.module, runtime_pc - code.bias, found,
				       ARRAY_SIZE(found), &found_count));
	} else {
		found[0].reason = code.reason;
		found[0].module = code.path;
	}
	for (; *count < MIN(found_count, capacity); ++*count) {
		dwi_name_by_alias(&code, &found[*count]);
		if (code.flags & DWT_ACCESS_JIT)
			dwi_jit_complete(&code, runtime_pc, &found[*count]);
		if (dwi_sized_write(&found[*count], sizeof(*found),
				    (char *)accesses + *count * stride, stride) != DWT_OK)
			return FAIL(&context->env, DWT_INVALID_ARGUMENT,
				    "set the first access's struct_size");
	}
	return DWT_OK;
}
