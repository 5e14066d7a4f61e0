/*
 * What was worked out for an instruction, so that the next sample there is a copy. Entries name
 * their module by its serial number, which changes whenever they would be out of date.
 */
#include "resolve/backtrack_walk.h"
#include "resolve/module_state.h"

enum {
	MAX_ANSWER_BYTES = 36 << 20,
	MAX_DECODED_BYTES = 20 << 20,
	BUDGET_DIVISOR = 16, /* each of the two takes at most this part of a budget */
	CACHE_LINE = 64,
	PREFETCHED_STEPS = 8,
};

struct known_answer {
	struct memo_key key;
	struct address_plan plan; /* made when a sample first has registers */
	struct dwt_access access; /* of a sample that has nothing but its IP */
};

struct decoded_step {
	struct memo_key key;
	struct instruction instruction;
};

bool dwi_resolver_init_memos(struct resolver *resolver)
{
	size_t budget = resolver->env->options.cache_limit;
	size_t share = budget ? budget / BUDGET_DIVISOR : SIZE_MAX;

	return dwi_memo_init(&resolver->answers, sizeof(struct known_answer),
			     MIN(share, MAX_ANSWER_BYTES)) &&
	       dwi_memo_init(&resolver->decoded, sizeof(struct decoded_step),
			     MIN(share, MAX_DECODED_BYTES));
}

static struct memo_key key_of_step(const struct dwt_module *module, const struct flow_step *step)
{
	return (struct memo_key){ step->address + (module->serial << 40), module->serial };
}

/* A walk decodes the steps before its start one by one, and would wait for memory at each. */
void dwi_prefetch_steps(const struct dwt_module *module, const struct site *site)
{
	const struct memo *decoded = &module->resolver->decoded;
	size_t count = MIN(site->step - site->flow->steps, PREFETCHED_STEPS);

	for (size_t back = 1; back <= count; back++)
		__builtin_prefetch(
			dwi_memo_slot(decoded, key_of_step(module, site->step - back).place));
	for (size_t back = 1; back <= count; back++) {
		uint32_t number =
			*dwi_memo_slot(decoded, key_of_step(module, site->step - back).place);

		for (size_t line = 0; number && line < 3; line++)
			__builtin_prefetch((char *)dwi_memo_item(decoded, number) +
					   line * CACHE_LINE);
	}
}

bool dwi_decode_step(const struct dwt_module *module, const struct flow_step *step,
		     struct instruction *instruction)
{
	struct memo_key key = key_of_step(module, step);
	struct decoded_step *known = dwi_memo_find(&module->resolver->decoded, key);
	const uint8_t *bytes;
	size_t available;

	if (known) {
		/* Most have few ops, and the room for the rest would be fetched for nothing. */
		memcpy(instruction, &known->instruction, offsetof(struct instruction, ops));
		for (unsigned i = 0; i < instruction->op_count; i++)
			instruction->ops[i] = known->instruction.ops[i];
		return true;
	}
	bytes = dwi_image_bytes(module->image, step->address, &available);
	if (!bytes || !module->arch->decode(bytes, available, step->address, instruction))
		return false;
	known = dwi_memo_add(&module->resolver->decoded, key);
	known->instruction = *instruction;
	return true;
}

static struct memo_key key_of(uint64_t serial, uint64_t link_pc, const struct dwt_sample *sample)
{
	uint64_t owner = serial << 4 | sample->skid << 2 | sample->direction;

	return (struct memo_key){ link_pc + (owner << 40), owner };
}

/* The answers outgrow the nearest caches. This guesses that the module stays the same. */
void dwi_prefetch_answers(const struct resolver *resolver, const struct dwt_sample *near,
			  const struct dwt_sample *far)
{
	const struct memo *answers = &resolver->answers;
	uint64_t serial = resolver->last_asked.serial, bias = resolver->last_asked.bias;
	uint32_t number = *dwi_memo_slot(answers, key_of(serial, near->ip - bias, near).place);

	__builtin_prefetch(dwi_memo_slot(answers, key_of(serial, far->ip - bias, far).place));
	for (size_t offset = 0; number && offset < sizeof(struct known_answer) + CACHE_LINE;
	     offset += CACHE_LINE)
		__builtin_prefetch((const char *)dwi_memo_item(answers, number) + offset);
}

static enum dwt_status recall(struct dwt_module *module, uint64_t load_bias,
			      const struct dwt_sample *sample, struct known_answer **known)
{
	struct resolver *resolver = module->resolver;
	struct dwt_access access;

	*known = dwi_memo_find(&resolver->answers,
			       key_of(module->serial, sample->ip - load_bias, sample));
	resolver->last_asked.serial = module->serial;
	resolver->last_asked.bias = load_bias;
	if (*known)
		return DWT_OK;
	TRY(dwi_work_out_sample(module, load_bias,
				&(struct dwt_sample){ .ip = sample->ip,
						      .skid = sample->skid,
						      .direction = sample->direction },
				&access));
	*known = dwi_memo_add(&resolver->answers,
			      key_of(module->serial, sample->ip - load_bias, sample));
	(*known)->plan.kind = PLAN_UNMADE;
	(*known)->access = access;
	return DWT_OK;
}

/* A sampled address tells a skidded sample's candidates apart. */
static bool depends_on_more_than_registers(const struct dwt_sample *sample)
{
	return (unsigned)sample->skid > DWT_SKID_MANY ||
	       (unsigned)sample->direction > DWT_DIRECTION_READ_WRITE ||
	       (sample->flags & DWT_SAMPLE_COUNTED) ||
	       ((sample->flags & DWT_SAMPLE_HAS_ADDRESS) && sample->skid != DWT_SKID_NONE);
}

enum dwt_status dwi_backtrack_sample(struct dwt_module *module, uint64_t load_bias,
				     const struct dwt_sample *sample, struct dwt_access *access)
{
	struct known_answer *known;

	if (depends_on_more_than_registers(sample))
		return dwi_work_out_sample(module, load_bias, sample, access);
	TRY(recall(module, load_bias, sample, &known));
	if (dwi_has_registers(sample) && known->plan.kind == PLAN_UNMADE)
		TRY(dwi_plan_address(module, load_bias, sample, &known->plan));
	*access = known->access;
	if (dwi_follow_plan(module, load_bias, sample, &known->plan, access))
		return DWT_OK;
	return dwi_work_out_sample(module, load_bias, sample, access);
}
