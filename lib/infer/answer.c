/* Writes down what the analysis found, in the form that outlives it. */
#include "infer/inference.h"
#include "lang/names.h"
#include "lang/roles.h"

enum {
	MAX_HUB_PREDECESSORS = 8,
};

static struct value data_of(const struct node *transfer)
{
	return transfer->op.kind == OP_STORE || transfer->a.node != NODE_GARBAGE ? transfer->a
										 : transfer->result;
}

bool dwi_is_canary_address(struct inference *in, struct value address)
{
	struct form form = dwi_form_of(in->code, address);
	const struct node *base = node_at(in->code, address.node);
	struct slot slot;

	if (form.area > AREA_FRAME && form.stride.unit == 0 && in->code->arch->canary_offset &&
	    form.offset == in->code->arch->canary_offset)
		return true;
	if (base->kind == KIND_LOAD && base->b.node == NODE_IMAGE)
		return SUCCEEDS(in, dwi_image_find_slot(in->code->image, base->b.offset, &slot)) &&
		       dwi_role_of(slot.symbol) == ROLE_STACK_CANARY;
	return form.stride.unit == 0 &&
	       dwi_role_of(dwi_symbol_of_form(in->code, form)) == ROLE_STACK_CANARY;
}

static bool is_saved_register(const struct inference *in, struct value value)
{
	uint32_t reg = value.node - NODE_ENTRY;
	const struct arch *arch = in->code->arch;
	uint64_t kept = in->code->language->convention == CONVENTION_SEQUENCE
				? REG_BIT(arch->frame_pointer)
				: arch->callee_saved;

	return reg < REG_VECTOR0 && (kept & REG_BIT(reg) || reg == arch->link_register);
}

enum dwt_reason dwi_bookkeeping_reason(struct inference *in, const struct reference *reference)
{
	struct value address = address_of(in->code, reference), data;
	const struct node *transfer;

	if (reference->operand.flags & MEMORY_STACK)
		return DWT_REASON_STACK_OPERATION;
	if (address.node != NODE_FRAME)
		return dwi_is_canary_address(in, address) ? DWT_REASON_STACK_CANARY : DWT_REASON_OK;
	transfer = transfer_of(in->code, reference);
	if (!transfer)
		return DWT_REASON_OK;
	data = data_of(transfer);
	if (is_saved_register(in, data))
		return DWT_REASON_STACK_OPERATION;
	if (node_at(in->code, data.node)->kind == KIND_LOAD &&
	    dwi_is_canary_address(in, node_at(in->code, data.node)->b))
		return DWT_REASON_STACK_CANARY;
	return DWT_REASON_OK;
}

static bool is_compiler_data(struct inference *in, struct form form)
{
	struct global global;
	struct slot slot;
	int64_t offset;

	if (form.area == AREA_THREAD)
		return (form.offset == 0 || in->code->language->runtime) && form.stride.unit == 0;
	if (form.area != AREA_IMAGE)
		return false;
	if (SUCCEEDS(in, dwi_image_find_slot(in->code->image, form.offset, &slot)) && slot.is_got)
		return true;
	return dwi_image_is_constant(in->code->image, form.offset) &&
	       (!dwi_global_of_form(in, form, &global, &offset) ||
		(!global.is_described && global.symbol && dwi_symbol_has_suffix(global.symbol)));
}

static enum dwt_reason explain_refusal(struct inference *in, struct value address,
				       enum dwt_reason reason)
{
	struct form form = dwi_form_of(in->code, address);

	if (is_compiler_data(in, form))
		return DWT_REASON_COMPILER_DATA;
	if (!in->code->function->is_described)
		return DWT_REASON_NO_DEBUG_INFO;
	if (in->code->function->is_folded)
		return DWT_REASON_AMBIGUOUS;
	if (in->code->function->gap && form.area != AREA_FRAME)
		return in->code->function->gap_reason;
	if (reason == DWT_REASON_NO_TYPE && form.area == AREA_FRAME && form.stride.unit == 0 &&
	    !in->code->function->lacks_variables)
		return DWT_REASON_STACK_SPILL;
	return reason;
}

/* How well the data agrees with a union's arm: 1 if both are pointers, more if to one type. */
static unsigned agreement(const struct place *arm, const struct candidates *data, bool is_pointer)
{
	struct pointing pointee = { .shape = dwi_shape_pointee(arm->leaf) };
	unsigned best = is_pointer && arm->leaf->kind == DWT_TYPE_POINTER;

	for (unsigned i = 0; pointee.shape && i < data->count; i++) {
		const struct pointing *item = &data->items[i];

		if (item->rank == RANK_GUESS)
			continue;
		if (item->offset == 0 && dwi_shape_same(item->shape, pointee.shape))
			best = MAX(best, 2U + is_credible(item));
	}
	return best;
}

/* Among union arms of one width, the use of the data may still pick one. */
static void pick_arms(struct inference *in, const struct reference *reference,
		      struct placement *placement)
{
	const struct node *transfer = transfer_of(in->code, reference);
	unsigned best = 0, kept = 0;
	struct candidates data;
	struct value value;
	bool is_pointer;

	if (!transfer || reference->operand.size != WORD)
		return;
	value = transfer->op.kind == OP_STORE ? transfer->a : transfer->result;
	data.count = 0;
	dwi_gather_views(in, value, reference->step, &data);
	is_pointer =
		value.node >= NODE_TASK && typing_at(in, value.node)->first_reference != NO_INDEX;
	for (unsigned i = 0; i < placement->count; i++) {
		unsigned score = agreement(&placement->places[i], &data, is_pointer);

		if (score > best)
			kept = 0;
		best = MAX(best, score);
		if (score == best)
			placement->places[kept++] = placement->places[i];
	}
	placement->count = kept;
}

static const char *name_of_vtable_slot(struct inference *in, const struct choice *choice)
{
	struct vtable_slot slot = dwi_vtable_slot(choice->inner, choice->outer.offset);
	const struct shape *named = slot.function ? slot.function : slot.virtual_base;
	struct text text = { 0 };

	if (choice->outer.stride.unit || !named)
		return NULL;
	dwi_text_printf(&text, "%s%s", slot.function ? "" : "offset of ",
			named->name ? named->name : "<unknown>");
	return dwi_types_text(in->types, &text);
}

/* A load that prepares a store is named as that store is, though it may cover other bytes. */
static void name_bits(struct inference *in, const struct reference *reference,
		      struct choice *choice, struct flow_access *access, struct naming *naming)
{
	struct wanted_bits wanted = dwi_bits_accessed(in, reference);
	uint32_t size = access->size;
	struct choice stored;

	if (wanted.store && (wanted.store->op.size != size ||
			     !same_value(wanted.store->b, address_of(in->code, reference)))) {
		dwi_choose(in, wanted.store->b, reference->step,
			   (struct probe){ .size = wanted.store->op.size }, &stored);
		if (stored.reason == DWT_REASON_OK && stored.outer.shape == choice->outer.shape) {
			*choice = stored;
			size = wanted.store->op.size;
		} else {
			wanted = (struct wanted_bits){ .mask = UINT64_MAX };
		}
	}
	dwi_name_placement(&choice->prefix, choice->inner, &choice->placement, size, wanted.mask,
			   naming);
	if (wanted.is_only_for_store && (naming->bit_size || naming->members))
		access->flags |= DWT_ACCESS_FOR_WRITE;
}

static void describe_choice(struct inference *in, const struct reference *reference,
			    struct choice *choice, struct flow_access *access)
{
	struct naming naming = { 0 };

	if (choice->inner->kind == SHAPE_VTABLE) {
		naming.member = name_of_vtable_slot(in, choice);
		naming.offset = choice->outer.stride.unit ? 0 : MAX(choice->outer.offset, 0);
	} else {
		if (choice->placement.count > 1)
			pick_arms(in, reference, &choice->placement);
		if (choice->inner->has_bit_fields && access->size && access->size <= WORD)
			name_bits(in, reference, choice, access, &naming);
		else
			dwi_name_placement(&choice->prefix, choice->inner, &choice->placement,
					   access->size, UINT64_MAX, &naming);
	}
	if (choice->placement.places[0].leaf->is_declaration)
		access->reason = DWT_REASON_INCOMPLETE_TYPE;
	access->type = dwi_shape_intern(choice->outer.shape);
	access->member = naming.member;
	access->members = naming.members;
	access->offset = naming.offset;
	access->bit_offset = naming.bit_offset;
	access->bit_size = naming.bit_size;
	access->variable = dwi_types_string(in->types, choice->outer.variable);
	access->evidence = choice->evidence;
	access->is_global = choice->outer.is_global;
	access->flags |= choice->is_indexed ? DWT_ACCESS_INDEXED : 0;
}

static void name_owner(struct inference *in, struct lead lead, struct flow_access *access)
{
	access->lead = lead;
	if (!lead.owner || !access->type)
		return;
	access->lead.owner = dwi_owner_of_lead(in->types->env, lead, access->type, access->member);
	in->types->out_of_memory |= !access->lead.owner;
}

static void answer(struct inference *in, const struct reference *reference,
		   struct flow_access *access)
{
	const struct memory_operand *operand = &reference->operand;
	struct value address = address_of(in->code, reference);
	struct choice choice;

	*access = (struct flow_access){
		.displacement = operand->flags & MEMORY_PC_RELATIVE ? 0 : operand->displacement,
		.size = operand->size,
		.direction = operand->direction,
		.flags = operand->flags & MEMORY_ATOMIC ? DWT_ACCESS_ATOMIC : 0,
		.reason = dwi_bookkeeping_reason(in, reference),
	};
	if (access->reason == DWT_REASON_OK && in->code->language->is_unknown)
		access->reason = DWT_REASON_UNSUPPORTED_LANGUAGE;
	if (access->reason != DWT_REASON_OK)
		return;
	dwi_choose(in, address, reference->step, dwi_probe_of(reference), &choice);
	if (choice.reason == DWT_REASON_OUTSIDE_TYPE && notes_of(in, reference)->has_rival_holders)
		choice.reason = DWT_REASON_AMBIGUOUS;
	if (choice.reason == DWT_REASON_OK)
		describe_choice(in, reference, &choice, access);
	else
		access->reason = explain_refusal(in, address, choice.reason);
	name_owner(in, dwi_lead_of_access(in, address, reference->step, &choice), access);
}

/* Appends to the worklist the steps that run just before a block, and returns its step's flags. */
static uint8_t list_predecessors(struct inference *in, const struct block *block)
{
	uint8_t flags = block->order == NO_INDEX ? STEP_UNKNOWN_ENTRY : 0;

	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		const struct block *before = &in->code->blocks.items[block->predecessors[i]];

		if (block->predecessors[i] == 0) {
			flags |= block->first_step == in->code->entry_step ? STEP_ENTRY
									   : STEP_UNKNOWN_ENTRY;
		} else if (before->first_step < before->end_step) {
			PUSH(in, &in->worklist, before->end_step - 1);
			flags |= before->end_step == block->first_step ? 0 : STEP_JUMP_TARGET;
		} else {
			bool is_guess = block->predecessors[i] > in->code->hubs.count;

			flags |= STEP_JUMP_TARGET |
				 (is_guess || before->predecessor_count > MAX_HUB_PREDECESSORS
					  ? STEP_UNKNOWN_ENTRY
					  : 0);
			for (uint32_t j = 0;
			     j < MIN(before->predecessor_count, MAX_HUB_PREDECESSORS); j++)
				PUSH(in, &in->worklist,
				     dwi_last_step(
					     in->code,
					     &in->code->blocks.items[before->predecessors[j]]));
		}
	}
	return flags |
	       (in->code->steps.items[block->first_step].is_landing_pad ? STEP_UNKNOWN_ENTRY : 0);
}

static uint8_t flags_of(const struct inference *in, const struct step *step)
{
	const uint16_t repeats = MEMORY_STRING | MEMORY_REPEATED;
	bool is_jump = step->control == CONTROL_JUMP || step->control == CONTROL_BRANCH;

	return (step->control == CONTROL_CALL ? STEP_CALL : 0) |
	       (step->is_padding ? STEP_PADDING : 0) | (step->is_invalid ? STEP_INVALID : 0) |
	       (is_jump && step->call_node && !step->has_table ? STEP_LEAVES : 0) |
	       (step->operand_count &&
				(in->code->references.items[step->first_reference].operand.flags &
				 repeats) == repeats
			? STEP_REPEATS
			: 0);
}

/* For each scope, the innermost inlined call that it lies in, or NULL. */
static const struct dwt_position **list_inlined_calls(struct inference *in)
{
	const struct function_body *body = &in->code->body;
	const struct dwt_position **calls;

	NEW(in, calls, body->scopes.count);
	for (size_t i = 1; i < body->scopes.count; i++) {
		const struct scope *scope = &body->scopes.items[i];
		struct dwt_position call = { .function = body->scopes.items[scope->parent].function,
					     .inlined_at = calls[scope->parent] };

		calls[i] = call.inlined_at;
		if (!scope->is_inlined_call)
			continue;
		dwi_types_check(in->types, dwi_find_call_line(in->code->function, &scope->entry,
							      &call.file, &call.line));
		calls[i] = dwi_intern_position(in->types->env, call);
		if (!calls[i])
			ABANDON(in, DWT_NO_MEMORY);
	}
	return calls;
}

static void describe_step(struct inference *in, uint32_t index,
			  const struct dwt_position **inlined_calls, struct flow_step *out)
{
	const struct step *step = &in->code->steps.items[index];

	*out = (struct flow_step){
		.address = step->address,
		.function = in->code->body.scopes.items[step->scope].function,
		.inlined_at = inlined_calls[step->scope],
		.first_access = step->first_reference,
		.first_predecessor = in->worklist.count,
		.access_count = step->operand_count,
		.argument_count = step->argument_count,
		.length = step->length,
		.flags = flags_of(in, step),
	};
	if (in->code->function->is_described &&
	    !SUCCEEDS(in, dwi_find_line(in->code->sources.debuginfo, in->code->function,
					step->address, &out->file, &out->line))) {
		out->file = NULL;
		out->line = 0;
	}
	if (block_of(in->code, index)->first_step == index)
		out->flags |= list_predecessors(in, block_of(in->code, index));
	else
		PUSH(in, &in->worklist, index - 1);
	out->predecessor_count = in->worklist.count - out->first_predecessor;
}

void dwi_write_answers(struct inference *in, struct function_flow *flow)
{
	struct flow_step *steps = ALLOCATE(in, &flow->arena, in->code->steps.count, sizeof(*steps));
	struct flow_access *accesses =
		ALLOCATE(in, &flow->arena, in->code->references.count, sizeof(*accesses));
	const struct dwt_position **inlined_calls = list_inlined_calls(in);

	for (size_t i = 0; i < in->code->references.count; i++) {
		answer(in, &in->code->references.items[i], &accesses[i]);
		flow->has_gap |= accesses[i].reason == in->code->function->gap_reason;
	}
	in->worklist.count = 0;
	for (uint32_t i = 0; i < in->code->steps.count; i++)
		describe_step(in, i, inlined_calls, &steps[i]);
	flow->steps = steps;
	flow->step_count = in->code->steps.count;
	flow->accesses = accesses;
	flow->predecessors = dwi_arena_copy(&flow->arena, in->worklist.items,
					    in->worklist.count * sizeof(uint32_t));
	if (!flow->predecessors)
		ABANDON(in, DWT_NO_MEMORY);
}

static void describe_call(struct inference *in, uint32_t index, struct flow_call *call)
{
	const struct step *step = &in->code->steps.items[index];
	const struct signature *signature = dwi_signature_at(in, index);

	call->return_address = step->address + step->length;
	call->target = step->target_node ? 0 : step->target;
	call->symbol = step->callee_symbol;
	call->is_tail_call = step->control != CONTROL_CALL;
	for (unsigned i = 0; i < in->code->argument_count; i++)
		dwi_describe_argument(in, node_at(in->code, step->call_node + i)->result, index,
				      signature ? signature->parameters[i].pointee : NULL,
				      &call->arguments[i]);
}

static bool is_live_call(const struct inference *in, uint32_t index)
{
	const struct step *step = &in->code->steps.items[index];

	return passes_arguments(step) && block_of(in->code, index)->order != NO_INDEX;
}

void dwi_write_calls(struct inference *in, struct function_calls *calls)
{
	struct flow_call *items;
	size_t count = 0;

	for (uint32_t i = 0; i < in->code->steps.count; i++)
		count += is_live_call(in, i);
	items = ALLOCATE(in, &calls->arena, count, sizeof(*items));
	for (uint32_t i = 0, next = 0; i < in->code->steps.count; i++)
		if (is_live_call(in, i))
			describe_call(in, i, &items[next++]);
	calls->items = items;
	calls->count = count;
}
