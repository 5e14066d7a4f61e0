/*
 * Binds the source's variables to values. A location names a register or slot over a span of steps,
 * during which it may hold several values, so this replays the function and watches each one.
 */
#include "infer/inference.h"
#include "lang/kernel.h"
#include "type/interned.h"

enum {
	MAX_ACCESSES_SEARCHED = 48
};

struct location_watch {
	struct location_watch *next; /* on the same register or slot */
	const struct location *location;
	struct pointing pointing;
	struct value last;
};

struct replay {
	struct inference *in;
	struct value *state;		 /* by location */
	struct location_watch **watches; /* by location */
	const struct location *next;
};

static struct binding binding_from(const struct location *location, uint32_t step)
{
	return (struct binding){ { step, location->span.end_step },
				 location->variable,
				 location->scope };
}

/* Of the variables that a value is moved through, the outermost one outlives the others. */
static void note_piece(struct inference *in, const struct location *location, struct value value)
{
	const struct scope *scopes = in->code->body.scopes.items;
	const struct location **known = &typing_at(in, value.node)->piece_of;

	if (value.node >= NODE_ENTRY && (location->at.is_value || location->at.base == BASE_CFA) &&
	    !location->at.is_indirect && dwi_shape_is_aggregate(location->shape) &&
	    *known != location &&
	    (!*known || scopes[location->scope].depth < scopes[(*known)->scope].depth) &&
	    !dwi_is_library_function(scopes[location->scope].function) &&
	    dwi_shape_intern(location->shape) &&
	    (location->shape->interned->is_own || location->shape->interned->holds_container))
		*known = location;
}

static void bind_watch(struct inference *in, struct location_watch *watch, struct value value,
		       uint32_t step)
{
	note_piece(in, watch->location, value);
	watch->last = value;
	dwi_add_view(in, value, watch->pointing, SOURCE_FACT, binding_from(watch->location, step));
}

/*
 * A loose location ends only after all the instructions of the operation that overwrites its
 * register, or some way after a call. It is checked afresh at the start of a block.
 */
static bool has_outlasted(const struct inference *in, const struct location_watch *watch,
			  uint32_t place, uint32_t step)
{
	const struct block *block;

	if (!in->code->language->has_loose_locations || place >= FIRST_SLOT)
		return false;
	block = block_of(in->code, step);
	return step != block->first_step ||
	       watch->location->span.end_step < MIN(step + 2, block->end_step);
}

/* With `renew`, the variable is being read, which makes it the best name for the value. */
static void notify(struct replay *replay, uint32_t place, uint32_t step, bool renew)
{
	struct inference *in = replay->in;
	struct location_watch **link = &replay->watches[place], *watch;
	struct value value;

	if (!*link)
		return;
	value = dwi_canonical(in->code, replay->state[place]);
	while ((watch = *link)) {
		if (watch->location->span.end_step <= step) {
			*link = watch->next;
			continue;
		}
		if ((renew || !same_value(watch->last, value)) &&
		    !has_outlasted(in, watch, place, step))
			bind_watch(in, watch, value, step);
		link = &watch->next;
	}
}

/* What a location says that its register or slot points to. False if it says nothing of use. */
static bool describe(const struct location *location, struct pointing *pointing)
{
	int64_t offset = location->at.is_chained    ? location->at.chained_offset
			 : location->at.is_indirect ? location->at.indirect_offset
						    : location->at.offset;

	*pointing = (struct pointing){ .shape = location->shape,
				       .offset = wrap_subtract(0, offset),
				       .rank = RANK_IN_SCOPE,
				       .evidence = DWT_EVIDENCE_VARIABLE };
	if (location->at.is_value) {
		if (!location->at.piece_size || location->at.piece_size == sizeof(uint64_t))
			pointing->shape =
				dwi_pointee_at(location->shape, location->at.piece_offset);
		else
			pointing->shape = NULL;
		return pointing->shape;
	}
	/* Memory that holds a copy of a scalar is mostly some object's member, and no variable. */
	pointing->is_object = true;
	return !location->at.piece_size &&
	       (dwi_shape_is_aggregate(dwi_shape_without_arrays(location->shape)) ||
		location->shape->kind == DWT_TYPE_ARRAY ||
		(location->shape->language->passes_by_reference && location->variable && !offset) ||
		(location->shape->kind == DWT_TYPE_POINTER && !location->is_lasting));
}

static void start_watch(struct replay *replay, const struct location *location, uint32_t place,
			struct pointing pointing)
{
	struct inference *in = replay->in;
	struct location_watch first = { replay->watches[place], location, pointing, { 0 } };

	bind_watch(in, &first, dwi_canonical(in->code, replay->state[place]),
		   location->span.first_step);
	if (location->span.end_step > location->span.first_step + 1)
		*NEW(in, replay->watches[place], 1) = first;
}

/* A variable whose type is defined nowhere is taken to last until the next one. */
static uint64_t room_at(const struct inference *in, int64_t offset)
{
	int64_t end = 0;

	VEC_FOR_EACH(other, &in->code->locations)
		if (other->at.base == BASE_CFA && other->is_lasting && !other->at.is_value &&
		    other->at.offset > offset)
			end = MIN(end, other->at.offset);
	return end > offset ? magnitude(wrap_subtract(end, offset)) : 0;
}

static void start_frame_variable(struct replay *replay, const struct location *location)
{
	struct inference *in = replay->in;
	uint64_t size = location->at.piece_size		  ? location->at.piece_size
			: location->shape->is_declaration ? room_at(in, location->at.offset)
							  : location->shape->size;
	/* Go lists where even an array is, from its first use on, though it never moves. */
	bool stays = location->is_lasting ||
		     (in->code->language->runtime && !location->at.piece_size && size > WORD);
	struct frame_object object = { .key = { location->at.offset, size,
						location->at.piece_offset, location->shape,
						stays ? FRAME_LASTING : FRAME_PASSING } };
	uint32_t slot = size == sizeof(uint64_t) ? dwi_slot_at(in->code, location->at.offset) : 0;
	struct pointing pointing = { .rank = RANK_IN_SCOPE, .evidence = DWT_EVIDENCE_VARIABLE };

	dwi_add_frame_object(in, &object, binding_from(location, location->span.first_step));
	if (slot && !in->code->slots.items[slot - FIRST_SLOT].is_shared &&
	    (pointing.shape = dwi_pointee_at(location->shape, location->at.piece_offset)))
		start_watch(replay, location, slot, pointing);
}

/* Describes whatever is loaded from an address or, with `through`, from that far beyond it. */
static void bind_loads(struct inference *in, struct value address, const int64_t *through,
		       struct pointing pointing, struct binding binding)
{
	uint32_t index =
		address.node < NODE_TASK ? NO_INDEX : typing_at(in, address.node)->first_reference;

	for (int i = 0; i < MAX_ACCESSES_SEARCHED && index != NO_INDEX;
	     i++, index = in->notes[index].next) {
		const struct node *load = transfer_of(in->code, &in->code->references.items[index]);

		if (!load || load->kind != KIND_LOAD || load->op.size != WORD ||
		    !same_value(load->b, address))
			continue;
		if (through)
			bind_loads(in, shifted(load->result, *through), NULL, pointing, binding);
		else
			PUSH(in, &in->reserves,
			     (struct reserve){ load->result, pointing, binding });
	}
}

/* The variable is reached through pointers in memory, which the code may load sooner or later. */
static void start_indirect(struct replay *replay, const struct location *location,
			   struct pointing pointing)
{
	struct inference *in = replay->in;
	const struct position *at = &location->at;
	struct binding binding = binding_from(location, location->span.first_step);
	uint32_t slot = at->base == BASE_CFA ? dwi_slot_at(in->code, at->offset) : 0;
	struct value base;

	if (slot && !at->is_chained) {
		start_watch(replay, location, slot, pointing);
		return;
	}
	pointing.rank = RANK_USED;
	pointing.evidence = DWT_EVIDENCE_INFERRED;
	if (slot) {
		base = dwi_canonical(in->code, replay->state[slot]);
		bind_loads(in, shifted(base, at->indirect_offset), NULL, pointing, binding);
	} else if (at->base != BASE_CFA && at->reg < REG_VECTOR0 &&
		   in->code->used_registers & REG_BIT(at->reg)) {
		base = at->base == BASE_REGISTER ? dwi_canonical(in->code, replay->state[at->reg])
						 : (struct value){ 0, NODE_ENTRY + at->reg };
		bind_loads(in, shifted(base, at->offset),
			   at->is_chained ? &at->indirect_offset : NULL, pointing, binding);
	}
}

static void start_location(struct replay *replay, const struct location *location)
{
	struct inference *in = replay->in;
	struct binding binding = binding_from(location, location->span.first_step);
	struct pointing pointing;

	if (in->code->language->runtime && location->at.base == BASE_REGISTER &&
	    location->at.is_value && location->at.reg < REG_TEMP0 &&
	    in->code->used_registers & REG_BIT(location->at.reg))
		dwi_note_capture(in, location,
				 dwi_canonical(in->code, replay->state[location->at.reg]));
	if (location->at.base == BASE_CFA && !location->at.is_indirect && !location->at.is_value) {
		start_frame_variable(replay, location);
	} else if (!describe(location, &pointing)) {
		return;
	} else if (location->at.is_indirect) {
		start_indirect(replay, location, pointing);
	} else if (location->at.base == BASE_CFA) {
		dwi_add_view(in, (struct value){ 0, NODE_FRAME }, pointing, SOURCE_FACT, binding);
	} else if (location->at.reg < REG_TEMP0 &&
		   in->code->used_registers & REG_BIT(location->at.reg)) {
		if (location->at.base == BASE_REGISTER)
			start_watch(replay, location, location->at.reg, pointing);
		else if (location->at.reg < REG_VECTOR0)
			dwi_add_view(in, (struct value){ 0, NODE_ENTRY + location->at.reg },
				     pointing, SOURCE_FACT, binding);
	}
}

/* Starts the locations that begin at the step: those that last no time, or the others. */
static void start_locations(struct replay *replay, uint32_t step, bool momentary)
{
	const struct location *end =
		replay->in->code->locations.items + replay->in->code->locations.count;

	while (replay->next < end && replay->next->span.first_step < step)
		replay->next++;
	for (const struct location *at = replay->next; at < end && at->span.first_step == step;
	     at++)
		if ((at->span.end_step == step) == momentary)
			start_location(replay, at);
}

static void replay_step(struct replay *replay, uint32_t step)
{
	struct inference *in = replay->in;

	for (uint32_t i = in->code->steps.items[step].first_node;
	     i < in->code->steps.items[step].end_node; i++) {
		const struct node *node = node_at(in->code, i);

		if (node->slot && node->op.kind == OP_STORE) {
			replay->state[node->slot] = node->a;
			notify(replay, node->slot, step + 1, false);
		} else if (node->slot && node->op.kind == OP_LOAD) {
			replay->state[node->slot] = node->result;
			notify(replay, node->slot, step, true);
		}
		if (node->op.dst != REG_NONE)
			replay->state[node->op.dst] = node->result;
	}
	/* After a block's last step, the next block is entered with values of its own. */
	for (uint32_t i = in->code->steps.items[step].first_node;
	     step + 1 < block_of(in->code, step)->end_step &&
	     i < in->code->steps.items[step].end_node;
	     i++)
		if (node_at(in->code, i)->op.dst < REG_TEMP0)
			notify(replay, node_at(in->code, i)->op.dst, step + 1, false);
}

static void replay_block(struct replay *replay, struct block *block, bool follows_on)
{
	struct inference *in = replay->in;

	/* An empty range at a label describes the end of the code that falls into that label. */
	if (follows_on)
		start_locations(replay, block->first_step, true);
	dwi_enter_block(in->code, block, replay->state);
	VEC_FOR_EACH(place, &in->code->tracked)
		notify(replay, *place, block->first_step, false);
	for (uint32_t step = block->first_step; step < block->end_step; step++) {
		if (step > block->first_step || !follows_on)
			start_locations(replay, step, true);
		start_locations(replay, step, false);
		replay_step(replay, step);
	}
}

static void bind_parameters(struct inference *in)
{
	const struct signature *signature = dwi_signature_of(description_of(in->code));

	for (unsigned i = 0; i < MAX_PARAMETERS; i++) {
		const struct parameter *parameter = &signature->parameters[i];

		if (parameter->pointee && in->code->parameters[i] != REG_NONE)
			dwi_define_as(in, NODE_ENTRY + in->code->parameters[i],
				      (struct pointing){ .shape = parameter->pointee,
							 .offset = parameter->offset,
							 .variable = parameter->name,
							 .origin = ORIGIN_PARAMETER });
	}
}

static bool reads_current_task(const struct inference *in)
{
	VEC_FOR_EACH(node, &in->code->nodes)
		if (node->a.node == NODE_TASK || node->b.node == NODE_TASK)
			return true;
	return false;
}

static void replay_function(struct inference *in)
{
	struct replay replay = { .in = in, .next = in->code->locations.items };
	bool follows_on = false;

	NEW(in, replay.state, FIRST_SLOT + in->code->slots.count);
	NEW(in, replay.watches, FIRST_SLOT + in->code->slots.count);
	VEC_FOR_EACH(block, &in->code->blocks) {
		bool is_code = block->order != NO_INDEX && block->first_step < block->end_step;

		if (is_code)
			replay_block(&replay, block, follows_on);
		follows_on = is_code && in->code->steps.items[block->end_step - 1].falls_through;
	}
}

void dwi_bind_facts(struct inference *in)
{
	struct debug_entry task;

	if (!in->code->function->is_described || in->code->function->is_folded)
		return;
	bind_parameters(in);
	dwi_bind_stack_arrays(in);
	if (in->code->info->is_kernel && reads_current_task(in) &&
	    dwi_find_linked(in->code, KERNEL_FIRST_TASK, &task))
		dwi_define_as(in, NODE_TASK,
			      (struct pointing){ .shape = dwi_entry_type(&task),
						 .variable = KERNEL_CURRENT_TASK,
						 .origin = ORIGIN_GLOBAL });
	if (in->code->locations.count)
		replay_function(in);
	if (in->code->language->runtime)
		dwi_bind_runtime(in);
}

void dwi_use_reserves(struct inference *in)
{
	VEC_FOR_EACH(reserve, &in->reserves)
		if (!typing_at(in, reserve->value.node)->view_count)
			dwi_add_view(in, reserve->value, reserve->pointing, SOURCE_USE,
				     reserve->binding);
	in->reserves.count = 0;
}
