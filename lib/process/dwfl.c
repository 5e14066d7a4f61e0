/* Mappings from a caller's Dwfl, and modules for callers who read DWARF themselves. */
#include <dwtype/dwfl.h>
#include <dwtype/process.h>

#include <inttypes.h>

#include "elf/dwfl.h"
#include "process/context.h"

struct dwfl_target {
	struct dwt_context *context;
	int32_t pid;
	uint64_t time;
};

static enum dwt_status map_part(void *data, const struct dwfl_part *part)
{
	const struct dwfl_target *target = data;
	struct dwt_mapping mapping = { .pid = target->pid,
				       .time = target->time,
				       .start = part->start,
				       .size = part->size,
				       .file_offset = part->file_offset,
				       .path = part->path,
				       .build_id = part->build_id.bytes,
				       .build_id_size = part->build_id.size };

	return dwi_process_map(target->context, &mapping,
			       &(struct provenance){ .bias = part->has_bias ? &part->bias : NULL });
}

static enum dwt_status open_object(void *data, const char *path, struct image **image)
{
	const struct dwfl_target *target = data;
	struct dwt_module *module;

	TRY(dwt_module_open(target->context, path, &module));
	dwi_module_holds(module)->opened--;
	*image = dwi_module_image(module);
	return DWT_OK;
}

enum dwt_status dwt_process_map_dwfl(struct dwt_context *context, int32_t pid, uint64_t time,
				     Dwfl *dwfl)
{
	struct dwfl_target target = { context, pid, time };

	if (!dwfl)
		return FAIL(&context->env, DWT_INVALID_ARGUMENT, "give a Dwfl, not NULL");
	TRY(dwt_process_exec(context, pid, time));
	return dwi_dwfl_walk(&context->env, dwfl,
			     &(struct dwfl_visitor){ map_part, open_object, &target });
}

enum dwt_status dwt_process_find_module(struct dwt_context *context, int32_t pid, uint64_t time,
					uint64_t runtime_pc, struct dwt_module **module,
					uint64_t *bias)
{
	const struct dwt_sample sample = { .pid = pid,
					   .time = time,
					   .flags = pid == DWT_KERNEL_PID ? DWT_SAMPLE_KERNEL : 0 };
	struct module_placement code;

	*module = NULL;
	TRY(dwi_place_code(context, &sample, runtime_pc, &code));
	/* A JIT module goes when its code does, so it is not handed out. */
	if (!code.module || (code.flags & DWT_ACCESS_JIT))
		return FAIL(&context->env, DWT_NOT_FOUND,
			    "process %d: no usable file is mapped at %#" PRIx64, pid, runtime_pc);
	dwi_module_holds(code.module)->is_lent = true;
	*module = code.module;
	*bias = code.bias;
	return DWT_OK;
}

Dwarf *dwt_module_dwarf(const struct dwt_module *module)
{
	return dwi_debuginfo_libdw(dwi_module_debuginfo(module));
}
