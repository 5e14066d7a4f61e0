/* The steps from a sample to its access: the module, the instruction, the caller, the address. */
#include <dwtype/sample.h>

#include "base/sized.h"
#include "process/context.h"
#include "resolve/backtrack.h"

enum {
	LONGEST_INSTRUCTION = 15,
	SMALLEST_PAGE = 4096,
	PREFETCH_DISTANCE = 8, /* samples */
};

/* A page fault on the instruction itself, whose operand has then not been touched. */
static bool is_instruction_fetch(const struct dwt_sample *sample)
{
	uint64_t distance = sample->data_address - sample->ip;

	return sample->skid == DWT_SKID_NONE && (sample->flags & DWT_SAMPLE_HAS_ADDRESS) &&
	       (!distance ||
		(distance < LONGEST_INSTRUCTION && sample->data_address % SMALLEST_PAGE == 0));
}

static void refuse(struct dwt_access *access, enum dwt_reason reason, const char *module)
{
	*access = (struct dwt_access){ .struct_size = sizeof(*access),
				       .reason = reason,
				       .module = module };
}

/* An access made inside memcpy or its like belongs to the argument of its caller. */
static enum dwt_status charge_caller(struct dwt_context *context, const struct dwt_sample *sample,
				     const struct module_placement *code, struct dwt_access *access)
{
	struct routine_access routine;
	struct module_placement caller;
	enum dwt_status status =
		dwi_find_routine_caller(code->module, code->bias, sample, access, &routine);

	if (status == DWT_OK)
		status = dwi_place_code(context, sample, routine.return_address, &caller);
	if (status == DWT_OK && caller.module)
		status = dwi_charge_routine_caller(caller.module, caller.bias, &routine, access);
	if (status == DWT_OK && (access->flags & DWT_ACCESS_IN_CALLEE))
		dwi_name_by_alias(&caller, access);
	return status == DWT_NOT_FOUND ? DWT_OK : status;
}

static enum dwt_status resolve_instruction(struct dwt_context *context,
					   const struct dwt_sample *sample,
					   const struct module_placement *code,
					   struct dwt_access *access)
{
	if (!code->module) {
		refuse(access, code->reason, code->path);
		if (sample->flags & DWT_SAMPLE_HAS_ADDRESS) {
			access->flags = DWT_ACCESS_HAS_ADDRESS;
			access->data_address = sample->data_address;
		}
		if (sample->flags & DWT_SAMPLE_KERNEL)
			return dwi_name_kernel_function(context, sample->ip, &access->function);
		return DWT_OK;
	}
	TRY(dwi_backtrack_sample(code->module, code->bias, sample, access));
	dwi_name_by_alias(code, access);
	if (!dwi_may_know_caller(code->module, sample))
		return DWT_OK;
	TRY(charge_caller(context, sample, code, access));
	return dwi_ask_callers(context, sample, code, access);
}

/* Both structs are of our size. */
static enum dwt_status resolve(struct dwt_context *context, const struct dwt_sample *sample,
			       struct dwt_access *access)
{
	struct module_placement code;

	if (sample->flags & (DWT_SAMPLE_OTHER_ARCH | DWT_SAMPLE_GUEST)) {
		refuse(access,
		       sample->flags & DWT_SAMPLE_OTHER_ARCH ? DWT_REASON_UNSUPPORTED_ARCH
							     : DWT_REASON_NO_MAPPING,
		       NULL);
		return DWT_OK;
	}
	if (sample->build_id_size)
		return dwi_resolve_offset(context, sample, access);
	TRY(dwi_place_code(context, sample, sample->ip, &code));
	dwi_resolver_tick(context->resolver);
	if (is_instruction_fetch(sample)) {
		refuse(access, DWT_REASON_NO_MEMORY_OPERAND, code.path);
		return DWT_OK;
	}
	TRY(resolve_instruction(context, sample, &code, access));
	if (code.flags & DWT_ACCESS_JIT)
		dwi_jit_complete(&code, sample->ip, access);
	if (access->flags & DWT_ACCESS_HAS_ADDRESS)
		return dwi_apply_data_address(context, sample, &code, access);
	if (access->likely_address)
		dwi_apply_likely_address(context, sample, access);
	return DWT_OK;
}

static enum dwt_status fail_size(struct dwt_context *context)
{
	return FAIL(&context->env, DWT_INVALID_ARGUMENT,
		    "set struct_size in the sample and in the access, and zero unknown fields");
}

/* For a caller built with other versions of the structs. */
static enum dwt_status resolve_resized(struct dwt_context *context, const void *sample,
				       size_t sample_size, void *access, size_t access_size)
{
	struct dwt_sample our_sample;
	struct dwt_access our_access;

	if (dwi_sized_read(sample, sample_size, &our_sample, sizeof(our_sample)) != DWT_OK)
		return fail_size(context);
	TRY(resolve(context, &our_sample, &our_access));
	if (dwi_sized_write(&our_access, sizeof(our_access), access, access_size) != DWT_OK)
		return fail_size(context);
	return DWT_OK;
}

enum dwt_status dwt_resolve_samples(struct dwt_context *context, const struct dwt_sample *samples,
				    size_t count, struct dwt_access *accesses)
{
	size_t sample_size = count ? samples->struct_size : 0;
	size_t access_size = count ? accesses->struct_size : 0;

	for (size_t i = 0; i < count; i++) {
		if (sample_size == sizeof(*samples) && i + (size_t)2 * PREFETCH_DISTANCE < count)
			dwi_prefetch_answers(context->resolver, &samples[i + PREFETCH_DISTANCE],
					     &samples[i + (size_t)2 * PREFETCH_DISTANCE]);
		if (sample_size == sizeof(*samples) && access_size == sizeof(*accesses))
			TRY(resolve(context, &samples[i], &accesses[i]));
		else
			TRY(resolve_resized(context, (const char *)samples + i * sample_size,
					    sample_size, (char *)accesses + i * access_size,
					    access_size));
	}
	return DWT_OK;
}

enum dwt_status dwt_resolve_sample(struct dwt_context *context, const struct dwt_sample *sample,
				   struct dwt_access *access)
{
	return dwt_resolve_samples(context, sample, 1, access);
}
