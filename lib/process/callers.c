/* Naming the calls on a stack, and keeping each distinct stack once. */
#include "base/sized.h"
#include "process/stack.h"

enum {
	MAX_CALLERS = 512 /* further ones are cut */
};

enum dwt_status dwi_describe_frame(const struct stack_walk *walk, struct dwt_access *place)
{
	const struct module_placement *code = &walk->code;
	uint64_t address = dwi_frame_address(&walk->frame);
	struct site site;

	*place = (struct dwt_access){ .module = code->path };
	if (code->module) {
		TRY(dwi_module_find_site_around(code->module, address - code->bias, &site));
		dwi_site_describe(code->module, &site,
				  site.step ? site.step->address : address - code->bias,
				  DWT_MAX_ACCESSES, place);
		dwi_name_by_alias(code, place);
	} else if (dwi_is_kernel_address(address)) {
		TRY(dwi_name_kernel_function(walk->context, address, &place->function));
	}
	if (code->flags & DWT_ACCESS_JIT)
		dwi_jit_complete(code, address, place);
	return DWT_OK;
}

static enum dwt_status describe_call(const struct stack_walk *walk, struct dwt_caller *caller)
{
	struct dwt_access place;

	TRY(dwi_describe_frame(walk, &place));
	caller->module = place.module;
	caller->position = dwi_intern_position(
		&walk->context->env,
		(struct dwt_position){ place.function, place.file, place.inlined_at, place.line });
	return caller->position ? DWT_OK : FAIL_NO_MEMORY(&walk->context->env);
}

/* From the outermost call inwards, so that stacks share what they start with. */
static enum dwt_status intern_calls(struct environment *env, struct dwt_caller *calls, size_t count,
				    const struct dwt_caller **first)
{
	for (*first = NULL; count-- > 0;) {
		calls[count].next = *first;
		*first = dwi_pool_intern(&env->callers, &calls[count], sizeof(*calls),
					 sizeof(*calls));
		if (!*first)
			return FAIL_NO_MEMORY(env);
	}
	return DWT_OK;
}

enum dwt_status dwi_keep_callers(struct stack_walk *walk, enum dwt_status status,
				 const struct dwt_caller **callers)
{
	struct dwt_caller calls[MAX_CALLERS + 1];
	size_t count = 0;

	for (; status == DWT_OK && count < MAX_CALLERS; status = dwi_step_out(walk))
		TRY(describe_call(walk, &calls[count++]));
	if (status == DWT_NO_MEMORY)
		return status;
	if (status != DWT_STOP)
		calls[count++] = (struct dwt_caller){ 0 };
	return intern_calls(&walk->context->env, calls, count, callers);
}

static enum dwt_status list_callers(struct dwt_context *context, const struct dwt_sample *sample,
				    struct dwt_access *access)
{
	struct stack_walk walk = dwi_start_walk(context, sample, &(struct module_placement){ 0 });
	struct dwt_module *module;

	if (sample->flags & (DWT_SAMPLE_OTHER_ARCH | DWT_SAMPLE_GUEST))
		return dwi_keep_callers(&walk, DWT_NOT_FOUND, &access->callers);
	TRY(dwi_place_code(context, sample, sample->ip, &walk.code));
	return dwi_keep_callers(&walk, dwi_leave_access(&walk, access, &module), &access->callers);
}

enum dwt_status dwt_resolve_callers(struct dwt_context *context, const struct dwt_sample *sample,
				    struct dwt_access *access)
{
	struct dwt_sample our_sample;
	struct dwt_access our_access;

	if (SIZED_READ(sample, &our_sample) == DWT_OK &&
	    SIZED_READ(access, &our_access) == DWT_OK) {
		TRY(list_callers(context, &our_sample, &our_access));
		if (SIZED_WRITE(&our_access, access) == DWT_OK)
			return DWT_OK;
	}
	return FAIL(&context->env, DWT_INVALID_ARGUMENT,
		    "set struct_size in the sample and in the access, and zero unknown fields");
}
