/*
 * Recovers a register that an access has overwritten, as `mov 8(%rax),%rax` does its base.
 *
 * The instructions that must have run just before it are undone, as far as they can be, and then
 * run again. On the way the value turns up in a copy, a global's address or a slot of the frame,
 * which the sample's stack still shows unless a store since then may have changed it.
 */
#include "base/reader.h"
#include "resolve/backtrack_walk.h"

enum {
	WINDOW = 16 /* instructions */
};

struct replayed {
	struct instruction instruction;
	struct registers before;
	unsigned store_count; /* of the window's stores, those that come after this instruction */
};

struct store {
	uint64_t address, size;
};

/* From the access backwards. */
struct replay_window {
	const struct sampled_code *code;
	struct replayed steps[WINDOW];
	unsigned count;
	struct store stores[WINDOW * MAX_MEMORY_OPERANDS];
	unsigned store_count; /* that come after the instruction at hand */
	bool is_trial; /* its values are made up, so contradictions among them mean nothing */
};

static bool read_stack(const void *data, uint64_t address, unsigned size, uint64_t *bits)
{
	const struct replay_window *window = data;
	const struct dwt_sample *sample = window->code->sample;
	struct reader stack = dwi_reader(sample->stack, sample->stack_size, false);

	for (const struct store *store = window->stores;
	     store < window->stores + window->store_count; store++)
		if (address - store->address < store->size || store->address - address < size)
			return false;
	dwi_read_bytes(&stack, address - sample->registers[window->code->arch->stack_pointer]);
	*bits = dwi_read_uint(&stack, size);
	return !stack.failed;
}

static void note_stores(struct replay_window *window, const struct replayed *step)
{
	for (unsigned i = 0; i < step->instruction.memory_count; i++) {
		const struct memory_operand *memory = &step->instruction.memory[i];
		struct store store = { .size = memory->size };

		if (!(memory->direction & DWT_DIRECTION_WRITE))
			continue;
		if ((memory->flags & MEMORY_REPEATED) ||
		    !dwi_effective_address(memory, &window->code->loading, &step->before,
					   &store.address))
			store = (struct store){ 0, UINT64_MAX };
		window->stores[window->store_count++] = store;
	}
}

/* A system call writes memory too, and shows as clobbering a register that it reads. */
static bool is_transparent(const struct flow_step *step, const struct instruction *instruction)
{
	return !(step->flags & STEP_CALL) &&
	       (instruction->memory_count || !(instruction->clobbers & instruction->reads));
}

static bool go_back(struct replay_window *window, const struct flow_step *step,
		    const struct loading *loading)
{
	const struct function_flow *flow = window->code->flow;
	struct comparison comparison;

	note_stores(window, &window->steps[0]);
	while (window->count < WINDOW && step->predecessor_count == 1 &&
	       !(step->flags & (STEP_ENTRY | STEP_UNKNOWN_ENTRY))) {
		struct replayed *earlier = &window->steps[window->count];

		step = &flow->steps[flow->predecessors[step->first_predecessor]];
		if (!dwi_decode_step(window->code->module, step, &earlier->instruction) ||
		    !is_transparent(step, &earlier->instruction))
			break;
		earlier->before = earlier[-1].before;
		earlier->store_count = window->store_count;
		if (!dwi_undo(&earlier->instruction, loading, &earlier->before, &comparison) &&
		    !window->is_trial)
			return false;
		note_stores(window, earlier);
		window->count++;
	}
	return true;
}

static void go_forward(struct replay_window *window, const struct loading *loading)
{
	for (unsigned i = window->count; i-- > 1;) {
		struct registers after = window->steps[i].before,
				 *known = &window->steps[i - 1].before;

		window->store_count = window->steps[i].store_count;
		dwi_execute(&window->steps[i].instruction, loading, &after);
		for (uint32_t news = after.known & ~known->known; news; news &= news - 1)
			known->values[__builtin_ctz(news)] = after.values[__builtin_ctz(news)];
		known->known |= after.known;
	}
}

void dwi_recover_registers(const struct sampled_code *code, const struct flow_step *step,
			   const struct instruction *instruction, struct registers *before)
{
	const struct dwt_sample *sample = code->sample;
	struct loading loading = code->loading;
	struct replay_window window;

	window.code = code;
	window.steps[0] = (struct replayed){ *instruction, *before, 0 };
	window.count = 1;
	window.store_count = 0;
	window.is_trial = false;
	if (sample->stack && !(sample->flags & DWT_SAMPLE_KERNEL) &&
	    (sample->register_mask & REG_BIT(code->arch->stack_pointer))) {
		loading.read = read_stack;
		loading.memory = &window;
	}
	if (!go_back(&window, step, &loading))
		return;
	go_forward(&window, &loading);
	*before = window.steps[0].before;
}

/* The one value with which a multiplication can be undone. */
static bool read_anything(const void *data, uint64_t address, unsigned size, uint64_t *bits)
{
	(void)data, (void)address, (void)size;
	*bits = UINT64_MAX;
	return true;
}

/* Which registers become known depends on which were, and hardly on their values. */
bool dwi_may_recover_address(const struct sampled_code *code, const struct flow_step *step,
			     const struct instruction *instruction, bool has_stack)
{
	struct replay_window window = { .code = code, .count = 1, .is_trial = true };
	struct registers *before = &window.steps[0].before;
	struct loading loading = code->loading;
	struct comparison comparison;
	uint64_t address;

	window.steps[0].instruction = *instruction;
	memset(before, 0xff, sizeof(*before));
	dwi_undo(instruction, &loading, before, &comparison);
	loading.read = has_stack ? read_anything : NULL;
	go_back(&window, step, &loading);
	go_forward(&window, &loading);
	return dwi_effective_address(&instruction->memory[0], &loading, before, &address);
}
