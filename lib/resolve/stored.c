/*
 * What is read is checked as far as its users rely on it: indexes stay within their arrays, and
 * addresses rise. When writing, items are coded from copies, as other threads may be reading them.
 */
#include "resolve/stored.h"

#include <dwtype/module.h>

#include "type/shape.h"

/* Which of a step's fields differ from those of the step before. */
enum {
	NEW_FUNCTION = 1 << 0,
	NEW_FILE = 1 << 1,
	NEW_INLINING = 1 << 2,
	NEW_LINE = 1 << 3,
	AFTER_GAP = 1 << 4,
	NOT_JUST_NEXT = 1 << 5, /* its predecessors are other than just the step before it */
	HAS_FLAGS = 1 << 6,
};

static void code_lead(struct coder *coder, struct lead *lead)
{
	unsigned bits =
		lead->is_array | lead->is_counts << 1 | lead->is_direct << 2 | lead->loads << 3;

	CODE(owner, coder, lead->owner);
	CODE_UP_TO(MAX_PARAMETERS - 1, coder, lead->argument);
	CODE_UP_TO(31, coder, bits);
	CODE_NEAR(0, coder, lead->offset);
	lead->is_array = bits & 1;
	lead->is_counts = bits & 2;
	lead->is_direct = bits & 4;
	lead->loads = bits >> 3;
}

static struct flow_access code_access(struct coder *coder, struct flow_access access)
{
	CODE_UP_TO(MAX_REASON, coder, access.reason);
	CODE_UP_TO(DWT_DIRECTION_READ_WRITE, coder, access.direction);
	CODE_UP_TO(UINT16_MAX, coder, access.size);
	CODE_UP_TO(UINT16_MAX, coder, access.flags);
	CODE_UP_TO(true, coder, access.is_global);
	CODE_UP_TO(DWT_EVIDENCE_ADDRESS, coder, access.evidence);
	CODE_UP_TO(UINT16_MAX, coder, access.bit_offset);
	CODE_UP_TO(UINT16_MAX, coder, access.bit_size);
	CODE(list, coder, access.members);
	CODE(type, coder, access.type);
	CODE(string, coder, access.member);
	CODE_UP_TO(2 * MAX_OBJECT_SIZE, coder, access.offset);
	CODE_NEAR(access.offset, coder, access.displacement);
	CODE(string, coder, access.variable);
	code_lead(coder, &access.lead);
	dwi_expect(coder, access.type || access.reason != DWT_REASON_OK);
	return access;
}

static unsigned changes_at(const struct function_flow *flow, const struct flow_step *step,
			   const struct flow_step *last)
{
	bool is_just_next = step > flow->steps && step->predecessor_count == 1 &&
			    &flow->steps[flow->predecessors[step->first_predecessor] + 1] == step;

	return (step->function != last->function ? NEW_FUNCTION : 0) |
	       (step->file != last->file ? NEW_FILE : 0) |
	       (step->inlined_at != last->inlined_at ? NEW_INLINING : 0) |
	       (step->line != last->line ? NEW_LINE : 0) |
	       (step->address != last->address + last->length ? AFTER_GAP : 0) |
	       (is_just_next ? 0 : NOT_JUST_NEXT) |
	       (step->flags || step->argument_count ? HAS_FLAGS : 0);
}

/* `step` is the one to write or, when reading, what changes make of `last`. */
static void code_changes(struct coder *coder, unsigned changes, const struct flow_step *last,
			 struct flow_step *step)
{
	unsigned sizes = step->length << 3 | step->access_count;

	CODE_UP_TO(UINT8_MAX << 3 | 7, coder, sizes);
	step->length = sizes >> 3;
	step->access_count = sizes & 7;
	if (changes & NEW_FUNCTION)
		CODE(string, coder, step->function);
	if (changes & NEW_FILE)
		CODE(string, coder, step->file);
	if (changes & NEW_INLINING)
		CODE(position, coder, step->inlined_at);
	if (changes & NEW_LINE)
		CODE_NEAR(last->line, coder, step->line);
	if (changes & AFTER_GAP)
		CODE_NEAR(last->address, coder, step->address);
	if (changes & NOT_JUST_NEXT)
		CODE(count, coder, step->predecessor_count);
	if (changes & HAS_FLAGS) {
		CODE_UP_TO(UINT8_MAX, coder, step->flags);
		CODE_UP_TO(UINT8_MAX, coder, step->argument_count);
	}
	dwi_expect(coder, step->access_count <= DWT_MAX_ACCESSES &&
				  (!last->length || step->address > last->address) && step->length);
}

static void code_predecessors(struct coder *coder, const struct function_flow *flow,
			      const struct flow_step *step, uint32_t index, unsigned changes)
{
	uint32_t *predecessors = (uint32_t *)flow->predecessors + step->first_predecessor;

	for (uint32_t i = 0; i < step->predecessor_count && coder->status == DWT_OK; i++) {
		uint64_t earlier = changes & NOT_JUST_NEXT
					   ? dwi_code_near(coder, predecessors[i], index)
					   : index - UINT64_C(1);

		if (dwi_expect(coder, earlier < flow->step_count) && dwi_is_reading(coder))
			predecessors[i] = earlier;
	}
}

/* What a step is if nothing about it is said. */
static struct flow_step step_after(const struct flow_step *last)
{
	return (struct flow_step){
		.address = last->address + last->length,
		.function = last->function,
		.file = last->file,
		.inlined_at = last->inlined_at,
		.line = last->line,
		.first_access = last->first_access + last->access_count + last->argument_count,
		.first_predecessor = last->first_predecessor + last->predecessor_count,
		.predecessor_count = 1,
	};
}

static void code_steps(struct coder *coder, const struct function_flow *flow, size_t access_count,
		       size_t predecessor_count)
{
	bool is_reading = dwi_is_reading(coder);
	struct flow_step last = { 0 };

	for (size_t i = 0; i < flow->step_count && coder->status == DWT_OK; i++) {
		struct flow_step step = is_reading ? step_after(&last) : flow->steps[i];
		unsigned changes = is_reading ? 0 : changes_at(flow, &flow->steps[i], &last);

		code_changes(coder, CODE_UP_TO(2 * HAS_FLAGS - 1, coder, changes), &last, &step);
		if (is_reading &&
		    dwi_expect(coder,
			       (size_t)step.first_access + step.access_count +
						       step.argument_count <=
					       access_count &&
				       (size_t)step.first_predecessor + step.predecessor_count <=
					       predecessor_count))
			((struct flow_step *)flow->steps)[i] = step;
		code_predecessors(coder, flow, &step, i, changes);
		last = step;
	}
}

/* They follow all steps, as like bytes pack better together. */
static void code_accesses(struct coder *coder, const struct function_flow *flow)
{
	for (size_t i = 0; i < flow->step_count && coder->status == DWT_OK; i++) {
		const struct flow_step *step = &flow->steps[i];

		for (unsigned j = 0; j < step->access_count + step->argument_count; j++) {
			const struct flow_access *place = &flow->accesses[step->first_access + j];
			struct flow_access access = code_access(coder, *place);

			if (dwi_is_reading(coder))
				*(struct flow_access *)place = access;
		}
	}
}

enum dwt_status dwi_code_flow(struct index_tables *index, uint64_t number,
			      struct function_flow *flow, enum dwt_reason *failure)
{
	struct coder coder = dwi_begin_numbered(index, TABLE_FLOWS, number);
	size_t access_count = 0, predecessor_count = 0;

	for (size_t i = 0; i < flow->step_count; i++) {
		access_count += flow->steps[i].access_count + flow->steps[i].argument_count;
		predecessor_count += flow->steps[i].predecessor_count;
	}
	CODE_UP_TO(MAX_REASON, &coder, *failure);
	CODE_UP_TO(true, &coder, flow->has_gap);
	CODE(count, &coder, flow->step_count);
	CODE(count, &coder, access_count);
	CODE(count, &coder, predecessor_count);
	dwi_expect(&coder, !flow->step_count != !*failure);
	flow->steps = dwi_code_array(&coder, &flow->arena, flow->steps, flow->step_count,
				     sizeof(*flow->steps));
	flow->accesses = dwi_code_array(&coder, &flow->arena, flow->accesses, access_count,
					sizeof(*flow->accesses));
	flow->predecessors = dwi_code_array(&coder, &flow->arena, flow->predecessors,
					    predecessor_count, sizeof(*flow->predecessors));
	code_steps(&coder, flow, access_count, predecessor_count);
	code_accesses(&coder, flow);
	return dwi_end_record(&coder, TABLE_FLOWS);
}

static void code_argument(struct coder *coder, struct flow_argument *argument)
{
	code_lead(coder, &argument->lead);
	if (!CODE(type, coder, argument->type))
		return;
	CODE(string, coder, argument->member);
	CODE(string, coder, argument->variable);
	CODE_UP_TO(INT64_MAX, coder, argument->offset);
	CODE_UP_TO(DWT_EVIDENCE_ADDRESS, coder, argument->evidence);
	CODE_UP_TO(true, coder, argument->is_indexed);
	code_lead(coder, &argument->holder);
}

static struct flow_call code_call(struct coder *coder, struct flow_call call, uint64_t last_address)
{
	unsigned known = 0;

	CODE_NEAR(last_address, coder, call.return_address);
	CODE_UP_TO(UINT64_MAX, coder, call.target);
	CODE(word, coder, call.symbol);
	CODE_UP_TO(true, coder, call.is_tail_call);
	for (size_t i = 0; i < ARRAY_SIZE(call.arguments); i++) {
		const struct flow_argument *argument = &call.arguments[i];

		known |= (argument->type || argument->lead.owner || argument->lead.argument) << i;
	}
	CODE_UP_TO((1U << ARRAY_SIZE(call.arguments)) - 1, coder, known);
	for (; known; known &= known - 1)
		code_argument(coder, &call.arguments[__builtin_ctz(known)]);
	return call;
}

enum dwt_status dwi_code_calls(struct index_tables *index, uint64_t number,
			       struct function_calls *calls)
{
	struct coder coder = dwi_begin_numbered(index, TABLE_CALLS, number);
	struct flow_call *items;
	uint64_t last_address = 0;

	CODE_UP_TO(dwi_is_reading(&coder) ? coder.rest.left / 5 : UINT32_MAX, &coder, calls->count);
	calls->items = items =
		dwi_code_array(&coder, &calls->arena, calls->items, calls->count, sizeof(*items));
	for (size_t i = 0; i < calls->count && coder.status == DWT_OK; i++) {
		struct flow_call call = code_call(&coder, items[i], last_address);

		last_address = call.return_address;
		if (dwi_is_reading(&coder))
			items[i] = call;
	}
	calls->count = coder.status == DWT_OK ? calls->count : 0;
	return dwi_end_record(&coder, TABLE_CALLS);
}

static void code_motion(struct coder *coder, const struct function_loops *loops,
			struct motion *motion)
{
	CODE_UP_TO(MOTION_SCATTERED, coder, motion->kind);
	CODE_UP_TO(loops->block_count - 1, coder, motion->loop);
	CODE_UP_TO(UINT32_MAX, coder, motion->source);
	if (motion->kind == MOTION_CHASED)
		CODE_UP_TO(loops->step_count - 1, coder, motion->link);
	CODE_NEAR(0, coder, motion->stride);
	CODE_NEAR(0, coder, motion->offset);
}

static void code_loop_step(struct coder *coder, const struct function_loops *loops,
			   uint32_t last_block, struct loop_step *step)
{
	unsigned present = (step->callee != 0) << MAX_MEMORY_OPERANDS;

	for (size_t i = 0; i < MAX_MEMORY_OPERANDS; i++)
		present |= (step->motions[i].kind != MOTION_NONE) << i;
	CODE_NEAR(last_block, coder, step->block);
	CODE_UP_TO((2 << MAX_MEMORY_OPERANDS) - 1, coder, present);
	dwi_expect(coder, step->block < loops->block_count);
	if (present >> MAX_MEMORY_OPERANDS)
		CODE_UP_TO(UINT64_MAX, coder, step->callee);
	for (size_t i = 0; i < MAX_MEMORY_OPERANDS; i++)
		if (present >> i & 1)
			code_motion(coder, loops, &step->motions[i]);
}

static void code_loop_block(struct coder *coder, uint32_t index, size_t count,
			    struct loop_block *block)
{
	CODE_UP_TO(count - 1, coder, block->loop);
	CODE_UP_TO(count - 1, coder, block->outer);
	CODE_NEAR(index, coder, block->dominator);
	CODE_NEAR(index, coder, block->only_successor);
	CODE_UP_TO(true, coder, block->runs_each_round);
	dwi_expect(coder, block->dominator < count && block->only_successor < count);
}

/* Loops belong to their one user, so they are coded in place. */
enum dwt_status dwi_code_loops(struct index_tables *index, uint64_t number, struct arena *arena,
			       struct function_loops *loops)
{
	struct coder coder = dwi_begin_numbered(index, TABLE_LOOPS, number);
	struct loop_block *blocks;
	struct loop_step *steps;

	CODE(count, &coder, loops->step_count);
	CODE(count, &coder, loops->block_count);
	loops->steps = steps =
		dwi_code_array(&coder, arena, loops->steps, loops->step_count, sizeof(*steps));
	loops->blocks = blocks =
		dwi_code_array(&coder, arena, loops->blocks, loops->block_count, sizeof(*blocks));
	for (size_t i = 0; i < loops->step_count && coder.status == DWT_OK; i++)
		code_loop_step(&coder, loops, i ? steps[i - 1].block : 0, &steps[i]);
	for (size_t i = 0; i < loops->block_count && coder.status == DWT_OK; i++)
		code_loop_block(&coder, i, loops->block_count, &blocks[i]);
	return dwi_end_record(&coder, TABLE_LOOPS);
}

static void put_read(struct coder *coder, struct map *map, uint64_t key, const void *value)
{
	if (dwi_is_reading(coder) && coder->status == DWT_OK &&
	    !dwi_map_put(map, key, (void *)value))
		coder->status = DWT_NO_MEMORY;
}

static struct reliance code_reliance(struct coder *coder, struct reliances *all,
				     struct reliance reliance)
{
	bool is_of_getter = dwi_map_get(&all->getters, reliance.callee);

	CODE_UP_TO(RELIANCE_RESULT, coder, reliance.kind);
	CODE(type, coder, reliance.type);
	CODE(type, coder, reliance.other);
	CODE_UP_TO(UINT64_MAX, coder, reliance.start);
	CODE_NEAR(reliance.start, coder, reliance.end);
	CODE_UP_TO(UINT64_MAX, coder, reliance.callee);
	CODE_UP_TO(true, coder, is_of_getter);
	CODE(word, coder, reliance.file);
	CODE_UP_TO(UINT32_MAX, coder, reliance.line);
	dwi_expect(coder, reliance.type && (reliance.other || reliance.kind != RELIANCE_CAST));
	if (is_of_getter)
		put_read(coder, &all->getters, reliance.callee, all);
	return reliance;
}

static int by_type_hash(const void *left, const void *right)
{
	return COMPARE(dwt_type_hash(*(const struct dwt_type *const *)left),
		       dwt_type_hash(*(const struct dwt_type *const *)right));
}

/* They are sorted, since the order of the map is not the same in each run. */
static void code_pointed_types(struct coder *coder, struct map *types)
{
	size_t count = dwi_code_count(coder, types->count);
	VEC(const struct dwt_type *) sorted = { 0 };
	const struct dwt_type *type;

	for (size_t cursor = 0; (type = dwi_map_next(types, &cursor));)
		if (!VEC_PUSH(&sorted, type))
			coder->status = DWT_NO_MEMORY;
	VEC_SORT(&sorted, by_type_hash);
	for (size_t i = 0; i < count && coder->status == DWT_OK; i++) {
		type = dwi_code_type(coder, i < sorted.count ? sorted.items[i] : NULL);
		dwi_expect(coder, type);
		put_read(coder, types, (uintptr_t)type, type);
	}
	VEC_FREE(&sorted);
}

enum dwt_status dwi_code_reliances(struct index_tables *index, struct reliances *all)
{
	struct coder coder = dwi_begin_record(index, TABLE_RELIANCES, 0);
	size_t count = dwi_code_count(&coder, all->items.count);

	for (size_t i = 0; i < count && coder.status == DWT_OK; i++) {
		struct reliance reliance = code_reliance(
			&coder, all,
			dwi_is_reading(&coder) ? (struct reliance){ 0 } : all->items.items[i]);

		if (dwi_is_reading(&coder) && !VEC_PUSH(&all->items, reliance))
			coder.status = DWT_NO_MEMORY;
	}
	code_pointed_types(&coder, &all->types);
	return dwi_end_record(&coder, TABLE_RELIANCES);
}
