/* The calls on a sample's stack: where they are, and whose memory they passed down. */
#include <dwtype/backtrack.h>

#include "arch/evaluate.h"
#include "base/sized.h"
#include "elf/unwind.h"
#include "process/context.h"

enum {
	MAX_CALLERS = 512,	/* further ones are cut */
	MAX_CALLERS_ASKED = 32, /* for an owner */
	LONGEST_CALL = 15,	/* bytes */
};

struct stack_walk {
	struct dwt_context *context;
	const struct dwt_sample *sample;
	struct stack_copy stack;
	struct stack_frame frame;
	struct module_placement code; /* of the frame */
	size_t depth;
};

/* A precise sample's registers may be from before its instruction, or from after it. */
static enum dwt_status check_stack_pointer(const struct stack_walk *walk, const struct arch *arch)
{
	struct instruction instruction;
	struct site site;

	if (walk->sample->skid != DWT_SKID_NONE)
		return DWT_OK;
	TRY(dwi_module_find_site(walk->code.module, walk->sample->ip - walk->code.bias, &site));
	return site.step && dwi_decode_step(walk->code.module, site.step, &instruction) &&
			       !(site.step->flags & STEP_CALL) &&
			       !(dwi_written_registers(&instruction) &
				 (REG_BIT(arch->stack_pointer) | REG_BIT(arch->frame_pointer)))
		       ? DWT_OK
		       : DWT_NOT_FOUND;
}

static enum dwt_status read_registers(struct stack_walk *walk)
{
	const struct dwt_sample *sample = walk->sample;
	const struct arch *arch = dwi_module_arch(walk->code.module);

	if (!arch || !sample->registers || !(sample->register_mask >> arch->stack_pointer & 1) ||
	    (sample->flags & DWT_SAMPLE_KERNEL))
		return DWT_NOT_FOUND;
	TRY(check_stack_pointer(walk, arch));
	walk->frame.known = sample->register_mask;
	for (uint32_t left = walk->frame.known; left; left &= left - 1)
		walk->frame.values[__builtin_ctz(left)] = sample->registers[__builtin_ctz(left)];
	walk->stack = (struct stack_copy){ sample->registers[arch->stack_pointer], sample->stack,
					   sample->stack ? sample->stack_size : 0 };
	return DWT_OK;
}

static enum dwt_status unwind(struct stack_walk *walk)
{
	if (!walk->code.module)
		return DWT_NOT_FOUND;
	if (!walk->depth)
		TRY(read_registers(walk));
	return dwi_image_unwind(dwi_module_image(walk->code.module), walk->code.bias, &walk->stack,
				&walk->frame);
}

/* Frame pointers of code that has none lead anywhere, so a recorded address must follow a call. */
static enum dwt_status check_recorded(const struct stack_walk *walk, bool comes_from_kernel)
{
	uint64_t link_pc = walk->frame.pc - walk->code.bias;
	struct site site;

	if (comes_from_kernel)
		return DWT_OK;
	if (dwi_is_kernel_address(walk->frame.pc))
		return DWT_NOT_FOUND;
	if (!walk->code.module || (walk->code.flags & DWT_ACCESS_JIT))
		return DWT_OK;
	TRY(dwi_module_find_site_around(walk->code.module, link_pc - 1, &site));
	return site.step && (site.step->flags & STEP_CALL) &&
			       site.step->address + site.step->length == link_pc
		       ? DWT_OK
		       : DWT_NOT_FOUND;
}

/* A stack may lead out of the kernel, whatever the sample says of its own IP. */
static enum dwt_status place_frame(struct stack_walk *walk)
{
	const struct dwt_sample frame = {
		.pid = walk->sample->pid,
		.time = walk->sample->time,
		.ip = dwi_frame_address(&walk->frame),
		.flags = dwi_is_kernel_address(walk->frame.pc) ? DWT_SAMPLE_KERNEL : 0,
	};

	return dwi_place_code(walk->context, &frame, frame.ip, &walk->code);
}

/* Moves to the caller. DWT_STOP at the thread's first function, DWT_NOT_FOUND at a cut. */
static enum dwt_status step_out(struct stack_walk *walk)
{
	const struct dwt_sample *sample = walk->sample;
	bool is_recorded = sample->callers && walk->depth < sample->caller_count;
	bool is_in_kernel = dwi_is_kernel_address(walk->frame.pc);

	/* Past a recorded chain no register is known, but the rules still tell a first function. */
	if (is_recorded)
		walk->frame = (struct stack_frame){ .pc = sample->callers[walk->depth] };
	else
		TRY(unwind(walk));
	walk->depth++;
	TRY(place_frame(walk));
	if (!walk->code.module && !walk->code.path && !walk->code.jit_function)
		return DWT_NOT_FOUND;
	return is_recorded ? check_recorded(walk, is_in_kernel) : DWT_OK;
}

static struct stack_walk start_walk(struct dwt_context *context, const struct dwt_sample *sample,
				    const struct module_placement *code)
{
	return (struct stack_walk){ .context = context,
				    .sample = sample,
				    .frame = { .pc = sample->ip, .is_interrupted = true },
				    .code = *code };
}

/*
 * Moves to the first call outside the access's function, and gives that function's module. What
 * memcpy touches is described at its call, which is on the stack too unless it was a tail call.
 */
static enum dwt_status leave_access(struct stack_walk *walk, const struct dwt_access *access,
				    struct dwt_module **module)
{
	*module = walk->code.module;
	TRY(step_out(walk));
	if (!(access->flags & DWT_ACCESS_IN_CALLEE))
		return DWT_OK;
	*module = walk->code.module;
	if (!*module || dwi_image_info(dwi_module_image(*module))->path != access->module)
		return DWT_NOT_FOUND;
	return dwi_frame_address(&walk->frame) - walk->code.bias - access->link_pc < LONGEST_CALL
		       ? step_out(walk)
		       : DWT_OK;
}

/* The lead of the access, if all that its instruction could mean by it agree. */
static enum dwt_status find_lead(struct called_function *callee, const struct dwt_access *access,
				 struct lead *lead)
{
	const struct flow_access *first;
	struct site site;

	TRY(dwi_module_find_site(callee->module, access->link_pc, &site));
	if (!site.step)
		return DWT_NOT_FOUND;
	*lead = (struct lead){ 0 };
	first = site.flow->accesses + site.step->first_access;
	for (unsigned i = 0; i < site.step->access_count + site.step->argument_count; i++) {
		if (first[i].type != access->type || first[i].direction != access->direction)
			continue;
		if (!first[i].lead.argument ||
		    (lead->argument && !dwi_same_lead(*lead, first[i].lead)))
			return DWT_NOT_FOUND;
		*lead = first[i].lead;
	}
	callee->link_entry = site.flow->function->entry;
	return lead->argument ? DWT_OK : DWT_NOT_FOUND;
}

static enum dwt_status trace_argument(struct stack_walk *walk, const struct dwt_access *access,
				      struct lead *lead)
{
	struct called_function callee = { .module = walk->code.module };
	bool is_in_callee = access->flags & DWT_ACCESS_IN_CALLEE;

	if (!is_in_callee)
		TRY(find_lead(&callee, access, lead));
	TRY(leave_access(walk, access, &callee.module));
	if (is_in_callee)
		TRY(find_lead(&callee, access, lead));
	while (walk->code.module && !walk->frame.is_interrupted &&
	       walk->depth <= MAX_CALLERS_ASKED) {
		TRY(dwi_follow_lead_to_caller(walk->code.module, walk->frame.pc - walk->code.bias,
					      &callee, lead));
		if (!lead->argument)
			return lead->owner ? DWT_OK : DWT_NOT_FOUND;
		TRY(step_out(walk));
	}
	return DWT_NOT_FOUND;
}

enum dwt_status dwi_find_owner_in_callers(struct dwt_context *context,
					  const struct dwt_sample *sample,
					  const struct module_placement *code,
					  struct dwt_access *access)
{
	struct stack_walk walk;
	enum dwt_status status;
	struct lead lead;

	/* Which of several instructions made the access is not known, and they may differ. */
	if (access->backtrack == DWT_BACKTRACK_CTI_TARGET)
		return DWT_OK;
	walk = start_walk(context, sample, code);
	status = trace_argument(&walk, access, &lead);
	if (status != DWT_OK)
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	access->owner = dwi_owner_of_lead(&context->env, lead, access->type, access->member);
	return access->owner ? DWT_OK : FAIL_NO_MEMORY(&context->env);
}

static enum dwt_status describe_call(const struct stack_walk *walk, struct dwt_caller *caller)
{
	const struct module_placement *code = &walk->code;
	uint64_t address = dwi_frame_address(&walk->frame);
	struct dwt_access place = { .module = code->path };
	struct site site;

	if (code->module) {
		TRY(dwi_module_find_site_around(code->module, address - code->bias, &site));
		dwi_site_describe(code->module, &site, address - code->bias, DWT_MAX_ACCESSES,
				  &place);
	} else if (dwi_is_kernel_address(address)) {
		TRY(dwi_name_kernel_function(walk->context, address, &place.function));
	}
	if (code->flags & DWT_ACCESS_JIT)
		dwi_jit_complete(code, address, &place);
	caller->module = place.module;
	caller->position = dwi_intern_position(
		&walk->context->env,
		(struct dwt_position){ place.function, place.file, place.inlined_at, place.line });
	return caller->position ? DWT_OK : FAIL_NO_MEMORY(&walk->context->env);
}

/* From the outermost call inwards, so that stacks share what they start with. */
static enum dwt_status keep_callers(struct environment *env, struct dwt_caller *calls, size_t count,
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

static enum dwt_status list_callers(struct dwt_context *context, const struct dwt_sample *sample,
				    struct dwt_access *access)
{
	struct dwt_caller calls[MAX_CALLERS + 1];
	enum dwt_status status = DWT_NOT_FOUND;
	struct module_placement code;
	struct dwt_module *module;
	struct stack_walk walk;
	size_t count = 0;

	if (!(sample->flags & (DWT_SAMPLE_OTHER_ARCH | DWT_SAMPLE_GUEST))) {
		TRY(dwi_place_code(context, sample, sample->ip, &code));
		walk = start_walk(context, sample, &code);
		status = leave_access(&walk, access, &module);
	}
	for (; status == DWT_OK && count < MAX_CALLERS; status = step_out(&walk))
		TRY(describe_call(&walk, &calls[count++]));
	if (status == DWT_NO_MEMORY)
		return status;
	if (status != DWT_STOP)
		calls[count++] = (struct dwt_caller){ 0 };
	return keep_callers(&context->env, calls, count, &access->callers);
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
