#include "resolve/backtrack_walk.h"

#include "base/util.h"

enum {
	/* Edges that one walk may follow; paths multiply at each join. */
	EDGE_BUDGET = 512,
	/* Instructions past a path's end that are searched for a reason why it did not run. */
	LOOK_BEHIND = 6,
	/* The longest run of instructions that is recognised as a loop. */
	LONGEST_LOOP = 64,
	WATCHED_SIZE = 8,
};

struct walk {
	const struct sampled_code *code;
	struct findings *findings;
	unsigned budget;
	bool prunes;
};

/* What is known just before the earliest instruction of a path. */
struct state {
	struct registers registers;
	/* That instruction, if it is a branch on flags that an earlier one set. */
	uint8_t condition, equality;
	bool was_taken;
};

static const struct flow_step *predecessor(const struct function_flow *flow,
					   const struct flow_step *step, uint32_t which)
{
	return &flow->steps[flow->predecessors[step->first_predecessor + which]];
}

static bool covers_sample(const struct sampled_code *code, const struct memory_operand *memory,
			  uint64_t address)
{
	const struct dwt_sample *sample = code->sample;
	uint64_t sampled = code->arch->strip_pointer(sample->data_address);

	return (memory->flags & MEMORY_REPEATED) || sampled - address < memory->size ||
	       ((sample->flags & DWT_SAMPLE_WATCHED) && address - sampled < WATCHED_SIZE);
}

bool dwi_locate_candidate(const struct sampled_code *code, const struct instruction *instruction,
			  const struct registers *before, struct candidate *candidate)
{
	const struct dwt_sample *sample = code->sample;
	unsigned count = MIN(instruction->memory_count, candidate->step->access_count);

	for (unsigned i = candidate->operand; i < count; i++) {
		const struct memory_operand *memory = &instruction->memory[i];
		struct candidate located = { .step = candidate->step, .operand = i };

		if (sample->direction && !(memory->direction & sample->direction) &&
		    i != candidate->operand)
			continue;
		located.has_address =
			dwi_effective_address(memory, &code->loading, before, &located.address);
		located.address = code->arch->strip_pointer(located.address);
		if (!located.has_address || !(sample->flags & DWT_SAMPLE_HAS_ADDRESS) ||
		    covers_sample(code, memory, located.address)) {
			*candidate = located;
			return true;
		}
	}
	return false;
}

/* Undoes `step`, which ran just before `next`. False if the registers say that it did not. */
static bool step_back(const struct sampled_code *code, const struct flow_step *step,
		      const struct flow_step *next, struct state *state,
		      struct instruction *instruction)
{
	struct comparison comparison;

	if (!dwi_decode_step(code->module, step, instruction))
		*instruction = (struct instruction){ .clobbers = UINT64_MAX };

	bool is_possible = dwi_undo(instruction, &code->loading, &state->registers, &comparison);
	uint64_t following = step->address + step->length;

	if (instruction->control != CONTROL_NEXT) {
		bool is_decided =
			(next->address == following) != (next->address == instruction->target);

		state->was_taken = next->address != following;
		state->condition = is_decided ? instruction->condition : CONDITION_OTHER;
		state->equality = is_decided ? instruction->equality : EQUALITY_OTHER;
	}
	if (dwi_contradicts_branch(&comparison, state->condition, state->equality,
				   state->was_taken))
		is_possible = false;
	/* Only a compare right before a branch is sure to be the one that set the flags. */
	if (instruction->control != CONTROL_BRANCH || instruction->op_count) {
		state->condition = CONDITION_OTHER;
		state->equality = EQUALITY_OTHER;
	}
	return is_possible;
}

/* Whether the instructions that must have run before `step` can have left this state. */
static bool has_possible_past(const struct sampled_code *code, const struct flow_step *step,
			      struct state state)
{
	for (unsigned i = 0; i < LOOK_BEHIND; i++) {
		if (step->predecessor_count != 1 ||
		    (step->flags & (STEP_ENTRY | STEP_UNKNOWN_ENTRY)))
			break;

		const struct flow_step *earlier = predecessor(code->flow, step, 0);
		struct instruction instruction;

		if (earlier->flags & STEP_CALL)
			break;
		if (!step_back(code, earlier, step, &state, &instruction))
			return false;
		step = earlier;
	}
	return true;
}

bool dwi_falls_through(const struct function_flow *flow, const struct flow_step *step)
{
	const struct flow_step *next = step + 1;

	if (next == flow->steps + flow->step_count)
		return false;
	for (uint32_t i = 0; i < MIN(next->predecessor_count, LONGEST_LOOP); i++)
		if (predecessor(flow, next, i) == step)
			return true;
	return false;
}

/* Whether control can run straight from `head` to `tail`, which jumps back to it. */
static bool closes_loop(const struct function_flow *flow, const struct flow_step *head,
			const struct flow_step *tail)
{
	if (tail < head || tail - head > LONGEST_LOOP)
		return false;
	for (; head < tail; head++)
		if (!dwi_falls_through(flow, head))
			return false;
	return true;
}

static void end_path(struct walk *walk, enum ending ending)
{
	walk->findings->paths++;
	walk->findings->endings |= ending;
}

static const struct flow_access *data_of(const struct walk *walk, const struct candidate *candidate)
{
	return &walk->code->flow->accesses[candidate->step->first_access + candidate->operand];
}

bool dwi_is_same_data(const struct flow_access *a, const struct flow_access *b)
{
	return a->reason == b->reason && a->type == b->type && a->offset == b->offset &&
	       a->size == b->size && a->bit_offset == b->bit_offset && a->bit_size == b->bit_size &&
	       a->direction == b->direction && a->is_global == b->is_global &&
	       (!a->is_global || a->variable == b->variable);
}

static void add_candidate(struct walk *walk, const struct candidate *candidate)
{
	struct findings *findings = walk->findings;
	struct candidate *first = &findings->first;

	findings->paths++;
	if (!findings->accesses++) {
		*first = *candidate;
		return;
	}
	findings->steps_differ |= candidate->step != first->step;
	findings->data_differs |= !dwi_is_same_data(data_of(walk, first), data_of(walk, candidate));
	findings->owners_differ |=
		!dwi_same_lead(data_of(walk, first)->lead, data_of(walk, candidate)->lead);
	first->has_address &= candidate->has_address && candidate->address == first->address;
}

static bool lacks_address(const struct sampled_code *code, const struct memory_operand *memory,
			  const struct registers *before)
{
	uint64_t address;

	/* Where a repeated access began is not where it was last. */
	return !(code->sample->flags & DWT_SAMPLE_HAS_ADDRESS) && memory->segment == REG_NONE &&
	       !(memory->flags & MEMORY_REPEATED) &&
	       !dwi_effective_address(memory, &code->loading, before, &address);
}

static void follow_predecessors(struct walk *walk, const struct flow_step *step, unsigned limit,
				const struct state *state, bool is_outside_loop);

/* False if the registers rule out that `step` ran just before `next`. */
static bool follow_edge(struct walk *walk, const struct flow_step *step,
			const struct flow_step *next, unsigned limit, const struct state *after,
			bool is_outside_loop)
{
	const struct sampled_code *code = walk->code;
	int operand = dwi_operand_of_kind(code->flow, step, code->sample->direction);
	struct candidate candidate = { .step = operand < 0 ? NULL : step, .operand = operand };
	struct state before;

	if (step->flags & STEP_CALL) {
		end_path(walk, ENDS_AT_CALL);
		return true;
	}
	if (after) {
		struct instruction instruction;

		before = *after;
		if (!step_back(code, step, next, &before, &instruction) && walk->prunes)
			return false;
		if (candidate.step && code->sample->skid == DWT_SKID_ONE &&
		    lacks_address(code, &instruction.memory[operand], &before.registers))
			dwi_recover_registers(code, step, &instruction, &before.registers);
		/* An access to another address than the sampled one is stepped over. */
		if (candidate.step &&
		    !dwi_locate_candidate(code, &instruction, &before.registers, &candidate) &&
		    (walk->prunes || limit > 1))
			candidate.step = NULL;
		if (walk->prunes && (candidate.step || limit == 1) &&
		    !has_possible_past(code, step, before))
			return false;
	}
	if (candidate.step && is_outside_loop)
		end_path(walk, ENDS_OUTSIDE_LOOP);
	else if (candidate.step)
		add_candidate(walk, &candidate);
	else if (limit > 1)
		follow_predecessors(walk, step, limit - 1, after ? &before : NULL, is_outside_loop);
	else
		end_path(walk, step->access_count ? ENDS_AT_OTHER_KIND : ENDS_AT_LIMIT);
	return true;
}

static bool spend_edge(struct walk *walk)
{
	if (walk->budget) {
		walk->budget--;
		return true;
	}
	/* The paths that are left could end in anything. */
	walk->findings->data_differs = true;
	end_path(walk, ENDS_AT_UNKNOWN);
	return false;
}

/*
 * A loop turns many times for each time that it is entered. So if it may just have turned, an
 * access on the way in is no candidate, unless the sample's address says that one was made.
 */
static void follow_predecessors(struct walk *walk, const struct flow_step *step, unsigned limit,
				const struct state *state, bool is_outside_loop)
{
	const struct function_flow *flow = walk->code->flow;
	bool weighs_loops = step->predecessor_count > 1 &&
			    !(walk->code->sample->flags & DWT_SAMPLE_HAS_ADDRESS);
	bool may_have_turned = false;

	if (step->flags & STEP_ENTRY)
		end_path(walk, ENDS_AT_ENTRY);
	else if ((step->flags & STEP_UNKNOWN_ENTRY) || !step->predecessor_count)
		end_path(walk, ENDS_AT_UNKNOWN);
	for (uint32_t i = 0; weighs_loops && i < step->predecessor_count; i++) {
		const struct flow_step *earlier = predecessor(flow, step, i);

		if (!spend_edge(walk))
			return;
		if (closes_loop(flow, step, earlier))
			may_have_turned |=
				follow_edge(walk, earlier, step, limit, state, is_outside_loop);
	}
	for (uint32_t i = 0; i < step->predecessor_count; i++) {
		const struct flow_step *earlier = predecessor(flow, step, i);

		if (!weighs_loops && !spend_edge(walk))
			return;
		if (!weighs_loops || !closes_loop(flow, step, earlier))
			follow_edge(walk, earlier, step, limit, state,
				    is_outside_loop || may_have_turned);
	}
}

void dwi_walk_back(const struct sampled_code *code, const struct flow_step *from, unsigned limit,
		   const struct registers *registers, bool prunes, struct findings *findings)
{
	struct walk walk = { code, findings, EDGE_BUDGET, prunes };

	*findings = (struct findings){ 0 };
	if (registers)
		follow_predecessors(&walk, from, limit, &(struct state){ .registers = *registers },
				    false);
	else
		follow_predecessors(&walk, from, limit, NULL, false);
}
