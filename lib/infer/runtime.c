/* Types the untyped pointers that a language's runtime hands out: see lang/runtime.h. */
#include "infer/inference.h"

static const struct runtime *runtime_of(const struct inference *in)
{
	return in->code->language->runtime;
}

static struct value argument_at(const struct inference *in, uint32_t step, unsigned index)
{
	return node_at(in->code, in->code->steps.items[step].call_node + index)->result;
}

uint64_t dwi_fixed_address(const struct inference *in, struct value value)
{
	struct form form = dwi_form_of(in->code, value);

	return form.area == AREA_IMAGE && !form.stride.unit ? form.offset : 0;
}

static struct shape *allocated_type(struct inference *in, uint32_t step, unsigned argument)
{
	uint64_t address = dwi_fixed_address(in, argument_at(in, step, argument));

	/* A routine whose type is not its first argument may have had it there in older versions.
	 */
	if (!address && argument > 1)
		address = dwi_fixed_address(in, argument_at(in, step, 0));
	return dwi_type_described_at(&in->descriptors, address);
}

static struct pointing barrier_buffer(struct inference *in)
{
	struct shape *buffer = dwi_type_named(&in->descriptors, runtime_of(in)->buffer_type);

	if (buffer)
		dwi_shape_load(buffer);
	for (uint32_t i = 0; buffer && i < buffer->field_count; i++)
		if (buffer->fields[i].name &&
		    strcmp(buffer->fields[i].name, runtime_of(in)->buffer_member) == 0)
			return (struct pointing){ .shape = buffer,
						  .offset = (int64_t)buffer->fields[i].offset,
						  .stride = dwi_stride_with((struct stride){ 0 },
									    WORD) };
	return (struct pointing){ 0 };
}

/* The dictionary comes first, or after a method's receiver. */
static struct shape *generic_pointee(struct inference *in, uint32_t step,
				     struct generic_result result)
{
	const struct runtime_memory *memory = &in->descriptors.memory;

	for (unsigned i = 0; result.index && i < in->code->argument_count; i++) {
		struct form form = dwi_form_of(in->code, argument_at(in, step, i));
		const char *symbol = form.stride.unit ? NULL : dwi_symbol_of_form(in->code, form);

		if (symbol && strstr(symbol, runtime_of(in)->dictionary_mark))
			return dwi_pointee_at(
				dwi_type_described_at(
					&in->descriptors,
					memory->pointer(memory->data,
							form.offset + (uint64_t)WORD *
									      (result.index - 1))),
				result.offset);
	}
	return NULL;
}

bool dwi_define_runtime_result(struct inference *in, const struct node *result,
			       struct candidates *list)
{
	const struct step *call = &in->code->steps.items[result->step];
	const struct runtime_routine *routine = runtime_of(in)->find_routine(call->callee_symbol);
	struct pointing pointing = { 0 };

	if (routine && routine->role == ROLE_GIVES_BUFFER)
		pointing = barrier_buffer(in);
	else if (routine && routine->effect == EFFECT_ALLOCATES && result->op.imm == 0)
		pointing.shape = allocated_type(in, result->step, routine->argument);
	else if (call->callee)
		pointing.shape = generic_pointee(in, result->step,
						 call->callee->generic_results[result->op.imm]);
	pointing.origin = ORIGIN_DESCRIPTOR;
	pointing.rank = RANK_DEFINED;
	pointing.evidence = DWT_EVIDENCE_TRACKED;
	if (pointing.shape)
		dwi_add_candidate(list, pointing);
	return pointing.shape;
}

const struct signature *dwi_runtime_signature(struct inference *in, uint32_t step)
{
	uint32_t target = in->code->steps.items[step].target_node;
	const struct node *load = node_at(in->code, node_at(in->code, target)->result.node);
	const struct signature *found = NULL;
	struct candidates tables;

	if (load->kind != KIND_LOAD)
		return NULL;
	tables.count = 0;
	dwi_gather_views(in, load->b, load->step, &tables);
	for (const struct pointing *table = tables.items; table < tables.items + tables.count;
	     table++) {
		const struct signature *signature =
			is_credible(table) && !table->stride.unit
				? dwi_signature_in_table(&in->descriptors, table->shape,
							 table->offset)
				: NULL;

		if (signature && found && signature != found)
			return NULL;
		found = signature ? signature : found;
	}
	return found;
}

/* The runtime fills the iterator, which is in the frame, at each turn of the loop. */
static void prove_iterated(struct inference *in, struct value cell, struct proof proof)
{
	for (uint32_t i = FIXED_NODE_COUNT; cell.node == NODE_FRAME && i < in->code->op_node_end;
	     i++)
		if (node_at(in->code, i)->kind == KIND_LOAD &&
		    same_value(node_at(in->code, i)->b, cell))
			dwi_add_proof(in, i, proof);
}

static void prove_in_map(struct inference *in, uint32_t index, enum routine_effect effect)
{
	const struct step *step = &in->code->steps.items[index];
	struct proof proof = { .step = index, .container = argument_at(in, index, 1).node };
	struct type_descriptor map;

	if (!runtime_of(in)->read_type(&in->descriptors.memory,
				       dwi_fixed_address(in, argument_at(in, index, 0)), &map) ||
	    map.kind != DESCRIBED_MAP)
		return;
	proof.shape = dwi_type_described_at(&in->descriptors, map.element);
	for (uint32_t i = step->call_node; effect == EFFECT_LOOKS_UP && i < step->end_node; i++)
		if (node_at(in->code, i)->kind == KIND_RESULT && node_at(in->code, i)->op.imm == 0)
			dwi_add_proof(in, i, proof);
	if (effect != EFFECT_ITERATES)
		return;
	prove_iterated(in, shifted(argument_at(in, index, 2), WORD), proof);
	proof.shape = dwi_type_described_at(&in->descriptors, map.key);
	prove_iterated(in, argument_at(in, index, 2), proof);
}

static struct shape *element_of_channel(struct inference *in, const struct shape *channel)
{
	const char *prefix = runtime_of(in)->channel_prefix;
	struct text name = { 0 };

	if (!channel->name || !dwi_starts_with(channel->name, prefix) ||
	    strlen(channel->name) == strlen(prefix))
		return NULL;
	dwi_text_append_bytes(&name, channel->name + strlen(prefix),
			      strlen(channel->name) - strlen(prefix) - 1);
	return dwi_type_named(&in->descriptors, dwi_types_text(in->types, &name));
}

static void use_channel(struct inference *in, uint32_t step)
{
	struct candidates channels;

	channels.count = 0;
	dwi_gather_views(in, argument_at(in, step, 0), step, &channels);
	for (unsigned i = 0; i < channels.count; i++)
		if (channels.items[i].rank >= RANK_DEFINED)
			dwi_add_use(in, argument_at(in, step, 1),
				    element_of_channel(in, channels.items[i].shape), 0, step,
				    ORIGIN_USE);
}

/* Of all that is called through a pointer, only a function value has its code at offset 0. */
static void use_function_value(struct inference *in, uint32_t step)
{
	uint32_t target = in->code->steps.items[step].target_node;
	const struct node *load = node_at(in->code, node_at(in->code, target)->result.node);

	if (load->kind == KIND_LOAD && load->b.node >= NODE_ENTRY && !load->b.offset &&
	    !typing_at(in, load->b.node)->view_count)
		dwi_add_use(in, load->b,
			    dwi_type_named(&in->descriptors, runtime_of(in)->function_type), 0,
			    load->step, ORIGIN_USE);
}

/* A receiver has no entry in a wrapper that the compiler wrote, but the method's name has its type.
 */
static void bind_receiver(struct inference *in)
{
	const char *function = in->code->body.scopes.items[0].function;
	uint32_t first = NODE_ENTRY + in->code->parameters[0];
	struct text name = { 0 };

	if (!function || typing_at(in, first)->view_count)
		return;
	runtime_of(in)->append_receiver(function, &name);
	dwi_define_as(in, first,
		      (struct pointing){ .shape = dwi_type_named(&in->descriptors,
								 dwi_types_text(in->types, &name)),
					 .origin = ORIGIN_PARAMETER });
}

void dwi_bind_runtime(struct inference *in)
{
	dwi_define_as(in, NODE_TASK,
		      (struct pointing){
			      .shape = dwi_type_named(&in->descriptors, runtime_of(in)->task_type),
			      .variable = runtime_of(in)->task_name,
			      .origin = ORIGIN_GLOBAL });
	bind_receiver(in);
	dwi_bind_closure(in);
}

void dwi_follow_runtime(struct inference *in)
{
	for (uint32_t i = 0; i < in->code->steps.count; i++) {
		const struct step *step = &in->code->steps.items[i];
		const struct runtime_routine *routine =
			runtime_of(in)->find_routine(step->callee_symbol);

		if (step->control == CONTROL_CALL && step->target_node)
			use_function_value(in, i);
		if (!routine || !passes_arguments(step) || block_of(in->code, i)->order == NO_INDEX)
			continue;
		if (routine->effect == EFFECT_LOOKS_UP || routine->effect == EFFECT_ITERATES)
			prove_in_map(in, i, routine->effect);
		else if (routine->effect == EFFECT_EXCHANGES)
			use_channel(in, i);
	}
	dwi_prove_assertions(in);
}
