/* Resolving an instruction by its run-time address, wherever its code comes from. */
#include <dwtype/jit.h>

#include "base/sized.h"
#include "process/context.h"

enum dwt_status dwt_process_resolve(struct dwt_context *context, int32_t pid, uint64_t time,
				    uint64_t runtime_pc, struct dwt_access *accesses,
				    size_t capacity, size_t *count)
{
	const struct dwt_sample sample = { .pid = pid, .time = time, .ip = runtime_pc };
	struct dwt_access found[DWT_MAX_ACCESSES] = { { .struct_size = sizeof(*found) } };
	size_t stride = capacity ? accesses->struct_size : 0, found_count = 1;
	struct placement code;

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
		if (code.flags & DWT_ACCESS_JIT)
			dwi_jit_complete(&code, runtime_pc, &found[*count]);
		if (dwi_sized_write(&found[*count], sizeof(*found),
				    (char *)accesses + *count * stride, stride) != DWT_OK)
			return FAIL(&context->env, DWT_INVALID_ARGUMENT,
				    "set the first access's struct_size");
	}
	return DWT_OK;
}
