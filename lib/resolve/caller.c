/* Charges an access made inside memcpy or its like to the argument of the call. */
#include "resolve/backtrack_walk.h"

#include "base/reader.h"
#include "lang/roles.h"

enum {
	/* The most instructions of a function that is searched for its one way out. */
	LONGEST_WRAPPER = 4096,
};

static bool has_register(const struct dwt_sample *sample, unsigned number)
{
	return sample->registers && number < 64 && (sample->register_mask & REG_BIT(number));
}

/* False for the routine's own tables, settings and frame, which are no argument's. */
static bool read_pointer(const struct dwt_module *module, const struct flow_step *step,
			 struct routine_access *routine)
{
	const struct arch *arch = dwi_module_arch(module);
	struct instruction instruction;
	const struct memory_operand *memory = &instruction.memory[0];

	if (!dwi_decode_step(module, step, &instruction) || !instruction.memory_count ||
	    memory->base == REG_NONE || memory->base == arch->stack_pointer ||
	    memory->segment != REG_NONE || (memory->flags & MEMORY_STACK))
		return false;
	routine->likely_argument = -1;
	for (int i = 0; i < 2; i++)
		if (memory->base == arch->arguments[i] && memory->index != arch->arguments[!i] &&
		    instruction.memory_count == 1)
			routine->likely_argument = i;
	return true;
}

/* The return address that a call pushed, from the copy of the stack. */
static bool read_pushed_address(const struct arch *arch, const struct dwt_sample *sample,
				unsigned cfa_register, int64_t cfa_offset, uint64_t *address)
{
	uint64_t position = (uint64_t)cfa_offset + arch->entry_sp_offset;
	struct reader stack =
		dwi_reader(sample->stack, sample->stack ? sample->stack_size : 0, false);

	if (cfa_register != arch->stack_pointer) {
		if (!has_register(sample, cfa_register) ||
		    !has_register(sample, arch->stack_pointer))
			return false;
		position +=
			sample->registers[cfa_register] - sample->registers[arch->stack_pointer];
	}
	dwi_read_bytes(&stack, position);
	*address = dwi_read_u64(&stack);
	return !stack.failed;
}

/* From the call-frame information, with the stack copy or the link register. */
static enum dwt_status unwind(struct dwt_module *module, const struct dwt_sample *sample,
			      uint64_t link_pc, uint64_t *address)
{
	const struct arch *arch = dwi_module_arch(module);
	bool has_link = arch->link_register != REG_NONE;
	unsigned cfa_register;
	int64_t cfa_offset;

	/* The stack that comes with a kernel sample is the user's. */
	if (has_link ? !has_register(sample, arch->link_register)
		     : !sample->stack_size || (sample->flags & DWT_SAMPLE_KERNEL))
		return DWT_NOT_FOUND;

	enum dwt_status status =
		dwi_image_find_cfa(dwi_module_image(module), link_pc, &cfa_register, &cfa_offset);

	if (status != DWT_OK)
		return status == DWT_NO_MEMORY ? status : DWT_NOT_FOUND;
	if (!has_link)
		return read_pushed_address(arch, sample, cfa_register, cfa_offset, address)
			       ? DWT_OK
			       : DWT_NOT_FOUND;
	/* Without a frame there is nowhere to save the link register, so it is still live. */
	*address = sample->registers[arch->link_register];
	return cfa_register == arch->stack_pointer && !cfa_offset ? DWT_OK : DWT_NOT_FOUND;
}

bool dwi_may_know_caller(const struct dwt_module *module, const struct dwt_sample *sample)
{
	const struct arch *arch = dwi_module_arch(module);

	return (sample->callers && sample->caller_count) || sample->stack_size ||
	       (arch && has_register(sample, arch->link_register));
}

enum dwt_status dwi_find_routine_caller(struct dwt_module *module, uint64_t load_bias,
					const struct dwt_sample *sample,
					const struct dwt_access *access,
					struct routine_access *routine)
{
	const struct arch *arch = dwi_module_arch(module);
	bool has_chain = sample->callers && sample->caller_count;
	struct symbol symbol;
	struct site site;

	if (!arch || !access->direction || !dwi_may_know_caller(module, sample))
		return DWT_NOT_FOUND;

	enum dwt_status status =
		dwi_image_find_symbol(dwi_module_image(module), access->link_pc, &symbol);

	if (status == DWT_NO_MEMORY)
		return status;
	/* A stripped libc has no symbol for the variants that it picks among. */
	if (status == DWT_OK ? !dwi_may_be_memory_routine(symbol.name)
			     : access->reason != DWT_REASON_NO_DEBUG_INFO)
		return DWT_NOT_FOUND;
	TRY(dwi_module_find_site(module, access->link_pc, &site));
	if (!site.step || !read_pointer(module, site.step, routine))
		return DWT_NOT_FOUND;

	status = unwind(module, sample, sample->ip - load_bias, &routine->return_address);
	routine->may_skip_a_frame = status == DWT_NOT_FOUND && has_chain;
	if (routine->may_skip_a_frame)
		routine->return_address = sample->callers[0];
	else
		TRY(status);
	routine->return_address = arch->strip_pointer(routine->return_address);
	return DWT_OK;
}

/* The call that returns to link_address. */
static enum dwt_status find_call(struct dwt_module *module, uint64_t link_address,
				 struct site *site)
{
	TRY(dwi_module_find_site(module, link_address, site));
	if (!site->step || site->step == site->flow->steps)
		return DWT_NOT_FOUND;
	site->step--;
	return (site->step->flags & STEP_CALL) &&
			       site->step->address + site->step->length == link_address
		       ? DWT_OK
		       : DWT_NOT_FOUND;
}

/* The function's only tail call or, if calls count, its only call of any kind that returns. */
static const struct flow_step *find_only_way_out(const struct function_flow *flow, bool calls_count)
{
	const struct flow_step *found = NULL;

	if (flow->step_count > LONGEST_WRAPPER)
		return NULL;
	for (const struct flow_step *step = flow->steps; step < flow->steps + flow->step_count;
	     step++) {
		if (!(step->flags & STEP_LEAVES) &&
		    !(calls_count && (step->flags & STEP_CALL) && dwi_falls_through(flow, step)))
			continue;
		if (found)
			return NULL;
		found = step;
	}
	return found;
}

/*
 * A tail call leaves no return address, and a chain of frame pointers misses the one of a
 * frameless routine. Either way the address is the grand-caller's, whose callee made the call.
 */
static enum dwt_status enter_callee(struct dwt_module *module, const struct routine_access *routine,
				    struct site *site)
{
	struct instruction call;

	if (!dwi_decode_step(module, site->step, &call) || call.target_register != REG_NONE)
		return DWT_NOT_FOUND;
	TRY(dwi_module_find_site(module, call.target, site));
	if (site->step)
		site->step = find_only_way_out(site->flow, routine->may_skip_a_frame);
	return site->step ? DWT_OK : DWT_NOT_FOUND;
}

/* A comparison reads both arguments. If they differ, only the register that was used tells. */
static bool describe_argument(const struct dwt_module *module, const struct site *site,
			      const struct routine_access *routine, enum dwt_direction direction,
			      struct dwt_access *access)
{
	struct flow_step step = *site->step;
	const struct flow_access *arguments =
		site->flow->accesses + step.first_access + step.access_count;
	bool must_choose = step.argument_count == 2 &&
			   arguments[0].direction == arguments[1].direction &&
			   !dwi_is_same_data(&arguments[0], &arguments[1]);

	if (must_choose) {
		step.first_access += routine->likely_argument == 1;
		step.argument_count = routine->likely_argument >= 0;
	}
	if (!dwi_site_describe_argument(module, &(struct site){ .flow = site->flow, .step = &step },
					direction, access))
		return false;
	if (must_choose)
		dwi_weaken_access(module, access);
	return true;
}

enum dwt_status dwi_charge_routine_caller(struct dwt_module *module, uint64_t load_bias,
					  const struct routine_access *routine,
					  struct dwt_access *access)
{
	struct dwt_access argument;
	struct site site;

	TRY(find_call(module, routine->return_address - load_bias, &site));
	if (!site.step->argument_count)
		TRY(enter_callee(module, routine, &site));
	if (!describe_argument(module, &site, routine, access->direction, &argument) ||
	    (access->type && !argument.type))
		return DWT_NOT_FOUND;
	argument.flags |= DWT_ACCESS_IN_CALLEE |
			  (access->flags & (DWT_ACCESS_HAS_ADDRESS | DWT_ACCESS_RECOMPUTED));
	argument.data_address = access->data_address;
	argument.backtrack = access->backtrack;
	if (access->backtrack & DWT_BACKTRACK_CHECK_MASK)
		dwi_weaken_access(module, &argument);
	*access = argument;
	return DWT_OK;
}
