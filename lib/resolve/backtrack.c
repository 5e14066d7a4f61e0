/* Turns what the walk back from a sample finds into an access, its address and an outcome code. */
#include "resolve/backtrack_walk.h"

#include "base/sized.h"

enum {
	/* No system maps the first page. */
	LOWEST_ADDRESS = 4096,
	/* Above any member's offset; below any address that the kernel patches into its code. */
	KERNEL_CONSTANT_LIMIT = 0xffff,
};

static struct environment *environment_of(const struct dwt_module *module)
{
	return dwi_image_environment(dwi_module_image(module));
}

struct loading dwi_loading_of(const struct dwt_module *module, uint64_t load_bias)
{
	const struct image_info *info = dwi_image_info(dwi_module_image(module));
	struct loading loading = { .bias = load_bias,
				   .has_bias = true,
				   .constant_limit = UINT64_MAX };

	if (info->is_kernel)
		loading.constant_limit = KERNEL_CONSTANT_LIMIT;
	/* A module's data is placed apart from its code. */
	if (info->is_kernel && info->is_relocatable) {
		loading.has_bias = false;
		if (info->arch && info->arch->kernel.relocates_small_constants)
			loading.constant_limit = 0;
	}
	return loading;
}

static void read_registers(const struct sampled_code *code, struct registers *registers)
{
	const struct dwt_sample *sample = code->sample;

	*registers = (struct registers){ 0 };
	for (uint32_t left = sample->register_mask; left; left &= left - 1) {
		unsigned number = __builtin_ctz(left);

		if (code->arch->register_from_dwarf(number) == number) {
			registers->values[number] = sample->registers[number];
			registers->known |= REG_BIT(number);
		}
	}
}

static void refuse(struct dwt_access *access, enum dwt_reason reason)
{
	access->reason = reason;
	access->evidence = DWT_EVIDENCE_NONE;
	access->type = NULL;
	access->offset = 0;
	access->member = access->variable = NULL;
	access->members = NULL;
	access->owner = NULL;
	access->bit_offset = access->bit_size = 0;
}

void dwi_weaken_access(const struct dwt_module *module, struct dwt_access *access)
{
	access->evidence = MIN(access->evidence, DWT_EVIDENCE_INFERRED);
	if (access->type && access->evidence < environment_of(module)->options.min_evidence)
		refuse(access, DWT_REASON_WEAK_EVIDENCE);
}

static void describe_step(const struct sampled_code *code, const struct flow_step *step,
			  unsigned operand, struct dwt_access *access)
{
	struct site site = { .flow = code->flow, .step = step };

	dwi_site_describe(code->module, &site, step->address, operand, access);
}

/* The place alone, and why no access is named. A lack of DWARF stays the reason. */
static void describe_place(const struct sampled_code *code, const struct flow_step *step,
			   enum dwt_reason reason, uint32_t outcome, struct dwt_access *access)
{
	describe_step(code, step, step->access_count, access);
	if (access->reason == DWT_REASON_NO_MEMORY_OPERAND)
		access->reason = reason;
	access->backtrack = outcome;
}

static bool is_plausible(const struct dwt_sample *sample, uint64_t address)
{
	if (address >> 63)
		return address >> 56 == 0xff && (sample->ip >> 63);
	return address >= LOWEST_ADDRESS && address >> 56 == 0;
}

void dwi_set_recomputed_address(const struct dwt_sample *sample, uint64_t address,
				struct dwt_access *access)
{
	if (is_plausible(sample, address)) {
		access->data_address = address;
		access->flags |= DWT_ACCESS_HAS_ADDRESS | DWT_ACCESS_RECOMPUTED;
	} else {
		access->backtrack = DWT_BACKTRACK_INVALID_EA;
	}
}

void dwi_set_sampled_address(const struct dwt_module *module, const struct dwt_sample *sample,
			     struct dwt_access *access)
{
	const struct arch *arch = dwi_module_arch(module);

	access->flags |= DWT_ACCESS_HAS_ADDRESS;
	access->data_address =
		arch ? arch->strip_pointer(sample->data_address) : sample->data_address;
}

static void describe_candidate(const struct sampled_code *code, const struct candidate *candidate,
			       struct dwt_access *access)
{
	const struct dwt_sample *sample = code->sample;

	describe_step(code, candidate->step, candidate->operand, access);
	if (!dwi_has_registers(sample) || (sample->flags & DWT_SAMPLE_HAS_ADDRESS))
		return;
	if (candidate->has_address)
		dwi_set_recomputed_address(sample, candidate->address, access);
	else
		access->backtrack = DWT_BACKTRACK_REG_LOSS;
}

/*
 * A fault leaves the registers as they were before the instruction, and PEBS as they are after
 * it, so only those that it does not change give an address. A sampled address is only matched.
 */
static void locate_exactly(const struct sampled_code *code, struct candidate *candidate)
{
	struct instruction instruction;
	struct registers registers;

	if (!dwi_decode_step(code->module, candidate->step, &instruction))
		return;
	read_registers(code, &registers);
	if (!(code->sample->flags & DWT_SAMPLE_HAS_ADDRESS))
		registers.known &= ~dwi_written_registers(&instruction);
	dwi_locate_candidate(code, &instruction, &registers, candidate);
}

/* Of a string copy's operands, the one whose pointer is nearer to the sampled address. */
static void locate_in_string(const struct sampled_code *code, struct candidate *candidate)
{
	struct instruction instruction;
	struct registers registers;
	uint64_t nearest = UINT64_MAX, sampled = code->sample->data_address, address;

	if (!dwi_decode_step(code->module, candidate->step, &instruction))
		return;
	read_registers(code, &registers);
	for (unsigned i = 0; i < MIN(instruction.memory_count, candidate->step->access_count);
	     i++) {
		if (dwi_effective_address(&instruction.memory[i], &code->loading, &registers,
					  &address) &&
		    MIN(address - sampled, sampled - address) < nearest) {
			nearest = MIN(address - sampled, sampled - address);
			candidate->operand = i;
		}
	}
}

static void describe_in_place(const struct sampled_code *code, const struct flow_step *step,
			      struct dwt_access *access)
{
	const struct dwt_sample *sample = code->sample;
	int operand = dwi_operand_of_kind(code->flow, step, sample->direction);
	struct candidate candidate = { .step = step, .operand = MAX(operand, 0) };

	if (!step->access_count) {
		describe_step(code, step, 0, access);
		return;
	}
	/* A simulator counts both sides of `call *8(%rax)` or `push 8(%rax)`, each for itself. */
	if (operand < 0 && (sample->flags & DWT_SAMPLE_COUNTED)) {
		describe_place(code, step, DWT_REASON_STACK_OPERATION, DWT_BACKTRACK_OK, access);
		return;
	}
	if (dwi_has_registers(sample) && !(step->flags & STEP_REPEATS))
		locate_exactly(code, &candidate);
	else if (dwi_has_registers(sample) && (sample->flags & DWT_SAMPLE_HAS_ADDRESS) &&
		 !sample->direction)
		locate_in_string(code, &candidate);
	describe_candidate(code, &candidate, access);
}

static void describe_failure(const struct sampled_code *code, const struct flow_step *step,
			     const struct findings *findings, struct dwt_access *access)
{
	const struct function_flow *flow = code->flow;
	unsigned endings = findings->endings;
	bool is_next = code->sample->skid == DWT_SKID_ONE;
	uint32_t outcome = DWT_BACKTRACK_OK;

	if (is_next && endings == ENDS_AT_LIMIT && !findings->data_differs) {
		if (step->predecessor_count == 1)
			step = &flow->steps[flow->predecessors[step->first_predecessor]];
		describe_place(code, step, DWT_REASON_NO_MEMORY_OPERAND, outcome, access);
		return;
	}
	/* What ran last is the callee's return, whatever the call itself accessed. */
	if (is_next && endings == ENDS_AT_CALL && !findings->accesses) {
		describe_place(code, step,
			       code->arch->link_register == REG_NONE ? DWT_REASON_STACK_OPERATION
								     : DWT_REASON_NO_MEMORY_OPERAND,
			       DWT_BACKTRACK_BLOCKED, access);
		return;
	}
	if (findings->data_differs || (endings & ENDS_OUTSIDE_LOOP))
		outcome = DWT_BACKTRACK_CTI_TARGET;
	else if (endings & ENDS_AT_UNKNOWN)
		outcome = DWT_BACKTRACK_INFO_FAILED;
	else if (endings & (ENDS_AT_CALL | ENDS_AT_ENTRY))
		outcome = DWT_BACKTRACK_BLOCKED;
	else
		outcome = DWT_BACKTRACK_INCOMPLETE;
	describe_place(code, step, DWT_REASON_UNCERTAIN_SKID, outcome, access);
}

/*
 * Whether `step` is a loop's test, reached only from the end of the body, `last`, and by the jump
 * that starts the loop.
 */
static bool is_test_of_loop(const struct function_flow *flow, const struct flow_step *step,
			    const struct flow_step *last)
{
	const uint32_t *earlier = &flow->predecessors[step->first_predecessor];
	const struct flow_step *jump, *body;

	if (step->predecessor_count != 2 || last + 1 != step ||
	    (step->flags & (STEP_ENTRY | STEP_UNKNOWN_ENTRY)))
		return false;
	jump = &flow->steps[MIN(earlier[0], earlier[1])];
	body = jump + 1;
	if (jump >= last || dwi_falls_through(flow, jump))
		return false;
	for (uint32_t i = 0; i < body->predecessor_count; i++)
		if (&flow->steps[flow->predecessors[body->first_predecessor + i]] >= step)
			return true;
	return false;
}

static bool has_likely_address(const struct sampled_code *code, const struct flow_step *step,
			       const struct findings *findings)
{
	return code->sample->skid == DWT_SKID_ONE && dwi_has_registers(code->sample) &&
	       !findings->steps_differ && findings->first.has_address &&
	       is_plausible(code->sample, findings->first.address) &&
	       is_test_of_loop(code->flow, step, findings->first.step);
}

static void describe_findings(const struct sampled_code *code, const struct flow_step *step,
			      const struct findings *findings, struct dwt_access *access)
{
	/* A sampled address shows that an access ran, so not a path that ends in none. */
	unsigned harmless = code->sample->flags & DWT_SAMPLE_HAS_ADDRESS ? ENDS_AT_LIMIT : 0;

	if (!findings->accesses || findings->data_differs) {
		describe_failure(code, step, findings, access);
	} else if (!findings->steps_differ && !(findings->endings & ~harmless)) {
		describe_candidate(code, &findings->first, access);
	} else {
		describe_step(code, findings->first.step, findings->first.operand, access);
		dwi_weaken_access(code->module, access);
		access->backtrack = DWT_BACKTRACK_CTI_TARGET;
		if (has_likely_address(code, step, findings))
			access->likely_address = findings->first.address;
	}
	if (findings->owners_differ)
		access->owner = NULL;
}

/* Most timer samples have no registers and one instruction before them, and need no walk. */
static bool describe_only_predecessor(const struct sampled_code *code, const struct flow_step *step,
				      struct dwt_access *access)
{
	const struct dwt_sample *sample = code->sample;

	if (sample->skid != DWT_SKID_ONE || sample->direction || dwi_has_registers(sample) ||
	    step->predecessor_count != 1 || (step->flags & (STEP_ENTRY | STEP_UNKNOWN_ENTRY)))
		return false;
	step = &code->flow->steps[code->flow->predecessors[step->first_predecessor]];
	if (step->flags & STEP_CALL)
		return false;
	describe_step(code, step, 0, access);
	return true;
}

static void describe_skidded(const struct sampled_code *code, const struct flow_step *step,
			     struct dwt_access *access)
{
	unsigned limit = code->sample->skid == DWT_SKID_ONE ? 1 : DWT_BACKTRACK_LIMIT;
	struct findings findings;

	/* The graph alone settles most samples, and needs no decoding. */
	dwi_walk_back(code, step, limit, NULL, false, &findings);
	if (dwi_has_registers(code->sample) &&
	    (findings.accesses || (findings.endings & ENDS_OUTSIDE_LOOP))) {
		struct registers registers;
		struct findings narrowed;

		read_registers(code, &registers);
		dwi_walk_back(code, step, limit, &registers, findings.paths > 1, &narrowed);
		/* Registers that rule out every path are not this moment's. */
		if (narrowed.paths)
			findings = narrowed;
	}
	describe_findings(code, step, &findings, access);
}

static uint32_t outcome_without_graph(enum dwt_reason reason)
{
	switch (reason) {
	case DWT_REASON_UNSUPPORTED_ARCH:
		return DWT_BACKTRACK_UNSUPPORTED;
	case DWT_REASON_NO_INSTRUCTION:
		return DWT_BACKTRACK_INFO_FAILED;
	default:
		return DWT_BACKTRACK_NO_CTI_INFO;
	}
}

static void describe_sample(const struct sampled_code *code, const struct flow_step *step,
			    struct dwt_access *access)
{
	const struct dwt_sample *sample = code->sample;

	/* An interrupted string operation reports its own address, as it has more to do. */
	bool was_interrupted = (step->flags & STEP_REPEATS) &&
			       dwi_operand_of_kind(code->flow, step, sample->direction) >= 0;

	if ((unsigned)sample->skid > DWT_SKID_MANY)
		describe_place(code, step, DWT_REASON_UNCERTAIN_SKID, DWT_BACKTRACK_UNSUPPORTED,
			       access);
	else if (sample->skid == DWT_SKID_NONE || was_interrupted)
		describe_in_place(code, step, access);
	else if (!describe_only_predecessor(code, step, access))
		describe_skidded(code, step, access);
}

enum dwt_status dwi_work_out_sample(struct dwt_module *module, uint64_t load_bias,
				    const struct dwt_sample *sample, struct dwt_access *access)
{
	struct sampled_code code = { .module = module,
				     .arch = dwi_module_arch(module),
				     .sample = sample };
	uint64_t link_pc = sample->ip - load_bias;
	struct site site;

	TRY(dwi_module_find_site(module, link_pc, &site));
	if (site.step) {
		code.flow = site.flow;
		if (dwi_has_registers(sample)) {
			dwi_prefetch_steps(module, &site);
			code.loading = dwi_loading_of(module, load_bias);
		}
		describe_sample(&code, site.step, access);
	} else {
		dwi_site_describe(module, &site, link_pc, 0, access);
		if (sample->skid != DWT_SKID_NONE)
			access->backtrack = outcome_without_graph(site.reason);
	}
	if (sample->flags & DWT_SAMPLE_HAS_ADDRESS)
		dwi_set_sampled_address(module, sample, access);
	return DWT_OK;
}

enum dwt_status dwt_module_backtrack(struct dwt_module *module, uint64_t load_bias,
				     const struct dwt_sample *sample, struct dwt_access *access)
{
	struct dwt_sample our_sample;
	struct dwt_access our_access;

	if (SIZED_READ(sample, &our_sample) == DWT_OK) {
		TRY(dwi_backtrack_sample(module, load_bias, &our_sample, &our_access));
		if (SIZED_WRITE(&our_access, access) == DWT_OK)
			return DWT_OK;
	}
	return FAIL(environment_of(module), DWT_INVALID_ARGUMENT,
		    "a struct_size is unset, or a field that this library lacks is set");
}
