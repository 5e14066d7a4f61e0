/*
 * What a sample's registers can add to the answer at its instruction. For most instructions that
 * is one sum, or nothing, and is known before any values are; only the rest need a walk each time.
 */
#include "resolve/backtrack_walk.h"

/* `step` has just run. Where its address is in registers that it has changed, the walk may know. */
static void plan_for_access(const struct sampled_code *code, const struct flow_step *step,
			    struct address_plan *plan)
{
	struct instruction instruction;
	struct registers kept = { 0 };
	uint64_t address;

	if (step->access_count != 1 || (step->flags & STEP_REPEATS) ||
	    !dwi_decode_step(code->module, step, &instruction) || instruction.memory_count != 1)
		return;
	plan->memory = instruction.memory[0];
	kept.known = ~dwi_written_registers(&instruction);
	if (dwi_effective_address(&plan->memory, &code->loading, &kept, &address))
		plan->kind = PLAN_SUM;
	else if (code->sample->skid == DWT_SKID_NONE ||
		 !dwi_may_recover_address(code, step, &instruction, true))
		plan->kind = PLAN_LOST;
	else if (!dwi_may_recover_address(code, step, &instruction, false))
		plan->kind = PLAN_LOST_WITHOUT_STACK;
}

enum dwt_status dwi_plan_address(struct dwt_module *module, uint64_t load_bias,
				 const struct dwt_sample *sample, struct address_plan *plan)
{
	struct dwt_sample bare = { .skid = sample->skid, .direction = sample->direction };
	struct sampled_code code = { module, dwi_module_arch(module), NULL, &bare,
				     dwi_loading_of(module, load_bias) };
	struct findings findings;
	struct site site;

	TRY(dwi_module_find_site(module, sample->ip - load_bias, &site));
	code.flow = site.flow;
	plan->kind = PLAN_WALK;
	if (!site.step || (sample->skid == DWT_SKID_NONE && !site.step->access_count)) {
		plan->kind = PLAN_NOTHING;
	} else if (sample->skid == DWT_SKID_NONE) {
		plan_for_access(&code, site.step, plan);
	} else if (sample->skid == DWT_SKID_ONE && !(site.step->flags & STEP_REPEATS)) {
		dwi_walk_back(&code, site.step, 1, NULL, false, &findings);
		if (!findings.accesses && !(findings.endings & ENDS_OUTSIDE_LOOP))
			plan->kind = PLAN_NOTHING;
		else if (findings.paths == 1 && findings.accesses)
			plan_for_access(&code, findings.first.step, plan);
	}
	return DWT_OK;
}

static void read_register(const struct arch *arch, const struct dwt_sample *sample, uint8_t number,
			  struct registers *registers)
{
	if (number < REG_VECTOR0 && (sample->register_mask & REG_BIT(number)) &&
	    arch->register_from_dwarf(number) == number) {
		registers->values[number] = sample->registers[number];
		registers->known |= REG_BIT(number);
	}
}

static bool add_up(const struct dwt_module *module, uint64_t load_bias,
		   const struct dwt_sample *sample, const struct memory_operand *memory,
		   struct dwt_access *access)
{
	const struct arch *arch = dwi_module_arch(module);
	struct loading loading = dwi_loading_of(module, load_bias);
	struct registers registers;
	uint64_t address;

	registers.known = 0;
	read_register(arch, sample, memory->base, &registers);
	read_register(arch, sample, memory->index, &registers);
	if (!dwi_effective_address(memory, &loading, &registers, &address))
		return false;
	dwi_set_recomputed_address(sample, arch->strip_pointer(address), access);
	return true;
}

bool dwi_follow_plan(const struct dwt_module *module, uint64_t load_bias,
		     const struct dwt_sample *sample, const struct address_plan *plan,
		     struct dwt_access *access)
{
	enum plan_kind kind = dwi_has_registers(sample) ? plan->kind : PLAN_NOTHING;

	if (kind == PLAN_WALK || (kind == PLAN_LOST_WITHOUT_STACK && sample->stack))
		return false;
	if (sample->flags & DWT_SAMPLE_HAS_ADDRESS)
		dwi_set_sampled_address(module, sample, access);
	else if (kind == PLAN_SUM)
		return add_up(module, load_bias, sample, &plan->memory, access);
	else if (kind != PLAN_NOTHING)
		access->backtrack = DWT_BACKTRACK_REG_LOSS;
	return true;
}
