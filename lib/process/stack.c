#include "process/stack.h"

#include "arch/evaluate.h"
#include "lang/roles.h"

enum {
	LONGEST_CALL = 15,	  /* bytes */
	MAX_CALLEES_SKIPPED = 12, /* between a sample and the call that its access is charged to */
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

	if (!arch || !sample->registers || (sample->flags & DWT_SAMPLE_KERNEL))
		return DWT_NOT_FOUND;
	TRY(check_stack_pointer(walk, arch));
	walk->frame.known = sample->register_mask & (REG_BIT(FRAME_REGISTERS) - 1);
	for (uint64_t left = walk->frame.known; left; left &= left - 1)
		walk->frame.values[__builtin_ctzll(left)] =
			sample->registers[__builtin_ctzll(left)];
	if (sample->register_mask & REG_BIT(arch->stack_pointer))
		walk->stack =
			(struct stack_copy){ sample->registers[arch->stack_pointer], sample->stack,
					     sample->stack ? sample->stack_size : 0 };
	return DWT_OK;
}

/* Beyond such a function lies whatever was on its callee's stack before. */
static enum dwt_status check_same_stack(const struct stack_walk *walk)
{
	struct symbol symbol;
	enum dwt_status status =
		dwi_image_find_symbol(dwi_module_image(walk->code.module),
				      dwi_frame_address(&walk->frame) - walk->code.bias, &symbol);

	if (status != DWT_OK)
		return status == DWT_NO_MEMORY ? status : DWT_OK;
	return dwi_switches_stacks(symbol.name) ? DWT_NOT_FOUND : DWT_OK;
}

static enum dwt_status unwind(struct stack_walk *walk)
{
	if (!walk->code.module)
		return DWT_NOT_FOUND;
	TRY(walk->depth ? check_same_stack(walk) : read_registers(walk));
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

/* A chain of frame pointers misses the caller of a function that has no frame. */
static enum dwt_status find_missed_caller(struct stack_walk *walk)
{
	struct stack_walk unwound = *walk;

	TRY(unwind(&unwound));
	if (unwound.frame.pc == walk->sample->callers[0])
		return DWT_NOT_FOUND;
	walk->frame = (struct stack_frame){ .pc = unwound.frame.pc };
	return DWT_OK;
}

enum dwt_status dwi_step_out(struct stack_walk *walk)
{
	const struct dwt_sample *sample = walk->sample;
	bool is_recorded = sample->callers && walk->next_recorded < sample->caller_count;
	bool is_in_kernel = dwi_is_kernel_address(walk->frame.pc);

	/* Past a recorded chain no register is known, but the rules still tell a first function. */
	if (!is_recorded)
		TRY(unwind(walk));
	else if (walk->depth || find_missed_caller(walk) != DWT_OK)
		walk->frame = (struct stack_frame){ .pc = sample->callers[walk->next_recorded++] };
	walk->depth++;
	TRY(place_frame(walk));
	if (!walk->code.module && !walk->code.path && !walk->code.jit_function)
		return DWT_NOT_FOUND;
	return is_recorded ? check_recorded(walk, is_in_kernel) : DWT_OK;
}

struct stack_walk dwi_start_walk(struct dwt_context *context, const struct dwt_sample *sample,
				 const struct module_placement *code)
{
	return (struct stack_walk){ .context = context,
				    .sample = sample,
				    .frame = { .pc = sample->ip, .is_interrupted = true },
				    .code = *code };
}

static bool is_at_call_of(const struct stack_walk *walk, const struct dwt_access *access)
{
	return walk->code.module &&
	       dwi_image_info(dwi_module_image(walk->code.module))->path == access->module &&
	       dwi_frame_address(&walk->frame) - walk->code.bias - access->link_pc < LONGEST_CALL;
}

enum dwt_status dwi_leave_access(struct stack_walk *walk, const struct dwt_access *access,
				 struct dwt_module **module)
{
	struct stack_walk ahead;
	enum dwt_status status = DWT_OK;

	*module = walk->code.module;
	TRY(dwi_step_out(walk));
	if (!(access->flags & DWT_ACCESS_IN_CALLEE))
		return DWT_OK;
	for (ahead = *walk; status == DWT_OK && ahead.depth <= MAX_CALLEES_SKIPPED;
	     status = dwi_step_out(&ahead)) {
		if (is_at_call_of(&ahead, access)) {
			*module = ahead.code.module;
			*walk = ahead;
			return dwi_step_out(walk);
		}
	}
	/* A tail call has left no trace. */
	*module = walk->code.module;
	if (status == DWT_NO_MEMORY)
		return status;
	return *module && dwi_image_info(dwi_module_image(*module))->path == access->module
		       ? DWT_OK
		       : DWT_NOT_FOUND;
}
