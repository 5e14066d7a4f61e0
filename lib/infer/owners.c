/*
 * Follows each pointer back to the member or variable that it was loaded from.
 *
 * A load from a member of one of the program's structs ends the search. These loads do not, and
 * take the owner of the memory that they read: from an array of pointers, from the inside of a
 * library's container, and from the link of a list or tree. So in
 *
 *	for (entry = cache->buckets[hash]; entry; entry = entry->next)
 *
 * the buckets and all entries belong to cache.buckets. Where paths join, they must agree. A pointer
 * that leads to an argument is left for a sampled stack to settle, at the call site.
 */
#include "infer/holder.h"
#include "type/interned.h"

enum {
	MAX_SUM_DEPTH = 4,
	MAX_JOIN_DEPTH = 2,
	MAX_INPUTS_SEARCHED = 16,
};

/* Where a value's lead comes from: another node's, extended; or if node is 0, lead itself. */
struct lead_source {
	struct lead lead;
	uint32_t node;
};

struct tracing {
	struct lead_source *sources;
	uint32_t source_count;
	uint32_t store; /* of a call's result, the last node that stores it; of that, the one before
			 */
	struct lead lead;
	bool has_lead; /* else nothing has reached it yet */
};

static bool is_known(struct lead lead)
{
	return lead.owner || lead.argument;
}

static struct lead_source owned_by(const struct dwt_owner *owner, unsigned loads)
{
	return (struct lead_source){ .lead = { .owner = owner, .loads = loads } };
}

static bool find_holding(struct inference *in, struct value address, uint32_t step, uint32_t size,
			 struct holding *holding)
{
	struct choice choice;

	dwi_choose(in, address, step, (struct probe){ .size = size }, &choice);
	if (choice.reason != DWT_REASON_OK || choice.inner->kind >= SHAPE_FUNCTION ||
	    choice.rank < RANK_LATER)
		return false;
	dwi_holding_of_choice(in, address, step, &choice, holding);
	return true;
}

/* For the memory at an address. */
static struct lead_source source_of_memory(struct inference *in, const struct holding *holding,
					   struct value address)
{
	const struct dwt_owner *owner =
		dwi_container_on_path(holding) ? dwi_name_member(in, holding) : NULL;
	struct lead_source source = { .node = address.node };

	if (owner)
		return owned_by(owner, 0);
	owner = dwi_name_variable(in, holding);
	if (owner || dwi_form_of(in->code, address).area != AREA_NONE)
		source = owned_by(owner, 0);
	source.lead.is_array = holding->is_element;
	return source;
}

/* Whether the value is known to point into a struct that has a container among its members. */
static bool is_in_holder_of_container(struct inference *in, uint32_t node)
{
	for (unsigned i = 0; i < typing_at(in, node)->view_count; i++) {
		const struct dwt_type *type =
			typing_at(in, node)->views[i].pointing.shape->interned;

		if (type && type->is_own && type->holds_container)
			return true;
	}
	return false;
}

/* A list's walk may start at the header within its container, and a string's at its buffer. */
static struct lead_source source_of_input(struct inference *in, uint32_t join, struct value input,
					  uint32_t step)
{
	struct holding holding;

	if (dwi_form_of(in->code, input).area == AREA_NONE &&
	    (!is_in_holder_of_container(in, input.node) || is_in_holder_of_container(in, join)))
		return (struct lead_source){ .node = input.node };
	if (!find_holding(in, input, step, 0, &holding))
		return owned_by(NULL, 0);
	return source_of_memory(in, &holding, input);
}

static bool is_input_of(const struct inference *in, uint32_t join, uint32_t node, unsigned depth)
{
	const struct node *merged = node_at(in->code, join);

	if (merged->kind != KIND_JOIN && merged->kind != KIND_SELECT)
		return false;
	for (uint32_t i = 0, step; i < MIN(dwi_input_count(merged), MAX_INPUTS_SEARCHED); i++) {
		uint32_t input = dwi_input(in, merged, i, &step).node;

		if (input == node || (depth < MAX_JOIN_DEPTH && input != join &&
				      is_input_of(in, input, node, depth + 1)))
			return true;
	}
	return false;
}

static bool points_to(struct inference *in, uint32_t node, struct shape *shape)
{
	for (unsigned i = 0; i < typing_at(in, node)->view_count; i++)
		if (dwi_shape_same(typing_at(in, node)->views[i].pointing.shape, shape))
			return true;
	return false;
}

/* A link is one that a loop walks, or that is named as one and points to its own struct's like. */
static bool is_link(struct inference *in, uint32_t index, const struct holding *holding)
{
	const struct node *base = node_at(in->code, node_at(in->code, index)->b.node);
	bool is_named_so = false;

	for (unsigned i = 0; i < holding->path.length; i++) {
		const struct field *step = holding->path.steps[i];

		is_named_so |= step && step->name && dwi_is_link_name(step->name);
	}
	if (base->kind == KIND_SUM)
		base = node_at(in->code, base->a.node);
	if (is_input_of(in, base - in->code->nodes.items, index, 0))
		return is_named_so || points_to(in, index, holding->object.shape);
	return is_named_so && !holding->object.is_object &&
	       points_to(in, index, holding->object.shape);
}

static const struct field *last_field(const struct holding *holding)
{
	static const struct field none = { .name = "" };
	const struct field *last =
		holding->path.length ? holding->path.steps[holding->path.length - 1] : NULL;

	return last && last->name ? last : &none;
}

static struct lead_source source_of_load(struct inference *in, uint32_t index)
{
	const struct node *load = node_at(in->code, index);
	const struct dwt_owner *owner;
	struct lead_source source = { 0 };
	struct holding holding;

	if (load->op.size < WORD)
		return source;
	if (find_holding(in, load->b, load->step, WORD, &holding) &&
	    !(last_field(&holding)->flags & DWT_MEMBER_ARTIFICIAL)) {
		owner = is_link(in, index, &holding) ? NULL : dwi_name_member(in, &holding);
		source = owner ? owned_by(owner, 0) : source_of_memory(in, &holding, load->b);
		source.lead.is_array |= owner && !owner->member && holding.is_element;
		source.lead.is_counts = dwi_is_count_pointer_name(last_field(&holding)->name);
		source.lead.loads = 1;
	}
	/* A slot of the frame that names nothing holds what was put there. */
	if (!source.node && !is_known(source.lead) && load->a.node != NODE_GARBAGE)
		return source_of_input(in, index, load->a, load->step);
	return source;
}

static bool mentions_pointer(const struct inference *in, uint32_t index, unsigned depth)
{
	const struct node *node = node_at(in->code, index);

	if (index != NODE_ZERO && (typing_of(in, node)->view_count || typing_of(in, node)->proofs))
		return true;
	return node->kind == KIND_SUM && depth < MAX_SUM_DEPTH &&
	       (mentions_pointer(in, node->a.node, depth + 1) ||
		(magnitude(node->factor) == 1 && mentions_pointer(in, node->b.node, depth + 1)));
}

/* A compiler may reach one array by adding its distance from another, so two pointers give none. */
static struct lead_source source_of_sum(const struct inference *in, const struct node *sum)
{
	bool has_left = mentions_pointer(in, sum->a.node, 0);
	bool has_right = magnitude(sum->factor) == 1 && mentions_pointer(in, sum->b.node, 0);

	/* A runtime finds its buckets by adding a number to an untyped pointer. */
	if (in->code->language->runtime && !has_left && !has_right && sum->factor == 1) {
		has_left = node_at(in->code, sum->b.node)->kind == KIND_NUMBER;
		has_right = !has_left && node_at(in->code, sum->a.node)->kind == KIND_NUMBER;
	}
	if (has_right)
		return (struct lead_source){ .node = has_left || sum->factor < 0 ? 0
										 : sum->b.node };
	return (struct lead_source){ .node = has_left || sum->factor != 1 ? sum->a.node : 0 };
}

/* Of a variable that lives in registers, the piece that is this value. */
static const struct dwt_owner *owner_by_piece(struct inference *in, uint32_t index)
{
	const struct location *location = typing_at(in, index)->piece_of;
	const struct dwt_owner *owner;
	struct holding holding;

	if (!location || !dwi_holding_of_location(location, 0, WORD, &holding) ||
	    (!dwi_container_on_path(&holding) && node_at(in->code, index)->kind != KIND_RESULT))
		return NULL;
	owner = dwi_name_member(in, &holding);
	return owner ? owner : dwi_name_variable(in, &holding);
}

/* New memory belongs to the one member or variable where its address is put. */
static struct lead_source source_of_result(struct inference *in, uint32_t index)
{
	const struct dwt_owner *found = NULL;
	struct holding holding;

	for (uint32_t i = in->tracings[index].store; i; i = in->tracings[i].store) {
		const struct node *store = node_at(in->code, i);
		const struct dwt_owner *owner;

		if (!find_holding(in, store->b, store->step, WORD, &holding) ||
		    points_to(in, index, holding.object.shape))
			continue;
		owner = dwi_name_member(in, &holding);
		owner = owner ? owner : dwi_name_variable(in, &holding);
		if (owner && found && owner != found)
			return owned_by(NULL, 0);
		found = owner ? owner : found;
	}
	return owned_by(found, 1);
}

static void note_stores(struct inference *in)
{
	for (uint32_t i = FIXED_NODE_COUNT; i < in->code->op_node_end; i++) {
		const struct node *store = node_at(in->code, i);

		if (store->op.kind != OP_STORE || store->op.size != WORD || store->a.offset ||
		    node_at(in->code, store->a.node)->kind != KIND_RESULT)
			continue;
		in->tracings[i].store = in->tracings[store->a.node].store;
		in->tracings[store->a.node].store = i;
	}
}

static void list_inputs(struct inference *in, uint32_t index, struct tracing *tracing)
{
	const struct node *node = node_at(in->code, index);
	struct value previous = { 0, index };

	NEW(in, tracing->sources, dwi_input_count(node));
	for (uint32_t i = 0, step; i < dwi_input_count(node); i++) {
		struct value input = dwi_input(in, node, i, &step);

		/* A null pointer belongs to nobody, and speaks against nobody. */
		if (input.node != index && !same_value(input, previous) &&
		    (input.node != NODE_ZERO || input.offset))
			tracing->sources[tracing->source_count++] =
				source_of_input(in, index, input, step);
		previous = input;
	}
}

/* Counted from 1; 0 if the node is no argument. */
static uint8_t argument_of(const struct inference *in, uint32_t node)
{
	for (unsigned i = 0; node < FIXED_NODE_COUNT && i < in->code->argument_count; i++)
		if (node == NODE_ENTRY + (uint32_t)in->code->parameters[i])
			return i + 1;
	return 0;
}

static void list_sources(struct inference *in, uint32_t index)
{
	const struct node *node = node_at(in->code, index);
	struct tracing *tracing = &in->tracings[index];
	const struct proof *proof = typing_of(in, node)->proofs;
	struct lead_source source =
		node->kind == KIND_LOAD ? source_of_load(in, index) : (struct lead_source){ 0 };
	const struct dwt_owner *by_piece =
		source.node || source.lead.owner ? NULL : owner_by_piece(in, index);

	if (proof && proof->container) {
		source = (struct lead_source){ .lead.loads = 1, .node = proof->container };
	} else if (by_piece) {
		source = owned_by(by_piece, 1);
	} else if (node->kind == KIND_JOIN || node->kind == KIND_SELECT) {
		list_inputs(in, index, tracing);
		return;
	} else if (node->kind == KIND_SUM) {
		source = source_of_sum(in, node);
	} else if (node->kind == KIND_RESULT) {
		source = source_of_result(in, index);
	}
	source.lead.argument = argument_of(in, index);
	*NEW(in, tracing->sources, 1) = source;
	tracing->source_count = 1;
}

/* Takes in what the node's sources have so far. Returns whether its lead has changed. */
static bool update(struct inference *in, struct tracing *tracing)
{
	struct tracing before = *tracing;

	for (uint32_t i = 0; i < tracing->source_count; i++) {
		const struct lead_source *source = &tracing->sources[i];
		const struct tracing *from = &in->tracings[source->node];
		struct lead lead =
			source->node ? dwi_extend_lead(from->lead, source->lead) : source->lead;

		if (source->node && !from->has_lead)
			continue;
		if (tracing->has_lead && !dwi_same_lead(tracing->lead, lead))
			lead = (struct lead){ 0 };
		lead.loads = MAX(lead.loads, tracing->lead.loads);
		lead.is_array |= tracing->lead.is_array;
		lead.is_counts |= tracing->lead.is_counts;
		tracing->lead = lead;
		tracing->has_lead = true;
	}
	return before.has_lead != tracing->has_lead || !dwi_same_lead(before.lead, tracing->lead) ||
	       before.lead.loads != tracing->lead.loads ||
	       before.lead.is_array != tracing->lead.is_array ||
	       before.lead.is_counts != tracing->lead.is_counts;
}

static void want(struct inference *in, uint32_t node)
{
	if (!node || in->tracings[node].sources)
		return;
	list_sources(in, node);
	PUSH(in, &in->worklist, node);
}

/* Settles the node and all that it comes from. Those that were settled before stay as they are. */
static void trace(struct inference *in, uint32_t node)
{
	bool has_changed = true;

	in->worklist.count = 0;
	want(in, node);
	for (size_t i = 0; i < in->worklist.count; i++) {
		const struct tracing *tracing = &in->tracings[in->worklist.items[i]];

		for (uint32_t j = 0; j < tracing->source_count; j++)
			want(in, tracing->sources[j].node);
	}
	while (has_changed) {
		has_changed = false;
		for (size_t i = in->worklist.count; i-- > 0;)
			has_changed |= update(in, &in->tracings[in->worklist.items[i]]);
	}
}

static struct lead follow(struct inference *in, struct lead_source source)
{
	if (!source.node)
		return source.lead;
	if (!in->tracings) {
		NEW(in, in->tracings, in->code->nodes.count);
		note_stores(in);
	}
	trace(in, source.node);
	return dwi_extend_lead(in->tracings[source.node].lead, source.lead);
}

static struct lead with_offset(const struct inference *in, struct lead lead, struct value value)
{
	lead.is_direct = lead.argument && lead.argument == argument_of(in, value.node) &&
			 value.offset == (int16_t)value.offset;
	lead.offset = (int16_t)(lead.is_direct ? value.offset : 0);
	return lead;
}

struct lead dwi_lead_of_access(struct inference *in, struct value address, uint32_t step,
			       const struct choice *choice)
{
	struct holding holding;

	if (choice->reason != DWT_REASON_OK)
		return with_offset(in, (struct lead){ .argument = argument_of(in, address.node) },
				   address);
	if (choice->inner->kind >= SHAPE_FUNCTION)
		return (struct lead){ 0 };
	dwi_holding_of_choice(in, address, step, choice, &holding);
	return with_offset(in, follow(in, source_of_memory(in, &holding, address)), address);
}

static struct lead lead_of_part(struct inference *in, struct holding holding, struct value value,
				struct shape *pointee)
{
	const struct dwt_owner *owner = NULL;
	const struct dwt_type *type;

	/* A struct and its first member have one address: only the callee says which is meant. */
	if (!pointee || !dwi_holding_cut_at(&holding, pointee)) {
		holding.path.length = holding.object.offset ? holding.path.length : 0;
		pointee = holding.shapes[holding.path.length];
	}
	type = dwi_shape_intern(pointee);
	if (holding.path.length && type && !type->is_own)
		owner = dwi_name_member(in, &holding);
	return owner ? owned_by(owner, 0).lead : follow(in, source_of_memory(in, &holding, value));
}

void dwi_describe_argument(struct inference *in, struct value value, uint32_t step,
			   struct shape *pointee, struct flow_argument *argument)
{
	struct holding holding;

	if (!find_holding(in, value, step, 0, &holding)) {
		argument->lead = with_offset(
			in, follow(in, (struct lead_source){ .node = value.node }), value);
		return;
	}
	argument->lead = with_offset(in, lead_of_part(in, holding, value, pointee), value);
	if (holding.object.offset < 0 || !holding.object.shape->interned)
		return;
	argument->type = holding.object.shape->interned;
	argument->offset = holding.object.offset;
	argument->member = dwi_spell_to_library(in, &holding);
	argument->variable = dwi_types_string(in->types, holding.object.variable);
	argument->holder = follow(in, source_of_memory(in, &holding, value));
	argument->evidence = holding.object.evidence;
	argument->is_indexed =
		holding.is_element || (argument->member && strchr(argument->member, '['));
}
