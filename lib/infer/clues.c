/*
 * Several types may hold the known one and fit every access. This weighs what else the code says
 * for each: from what it does with the data, which is strong, down to names, which are weak.
 */
#include <string.h>

#include "code/guards.h"
#include "infer/inference.h"
#include "lang/names.h"
#include "lang/words.h"
#include "type/interned.h"

enum {
	MAX_ACCESSES_WEIGHED = 16,
	MAX_SCOPES_SEARCHED = 2048,
	NEARBY_STEPS = 2,
	MAX_LINKS = 6,
	MAX_HEIRS = 8,
	MAX_GENERATIONS = 2,
	LARGEST_ACCESSOR = 48, /* instructions */
	CLUE_BITS = 4,	       /* a weight has this many for each kind of clue */
};

/* The question: is the object that `inner` points into, at this reference, part of `outer`? */
struct inquiry {
	struct inference *in;
	const struct reference *reference;
	struct value base;
	const struct pointing *inner, *outer;
};

static void place_access(const struct inquiry *inquiry, const struct pointing *object,
			 struct value address, struct probe probe, struct placement *placement)
{
	struct pointing candidate = *object;

	candidate.offset = wrap_add(candidate.offset, address.offset);
	dwi_fit(inquiry->in, &candidate, probe, placement);
}

/* Whether a member can hold a pointer that is known to point to each of the list. */
/* What was concluded from the load itself would only confirm itself. */
static bool is_telling(const struct pointing *data)
{
	return data->rank >= RANK_LATER && data->origin != ORIGIN_LOAD &&
	       data->origin != ORIGIN_HOLDER && !data->shape->is_declaration &&
	       !is_byte(data->shape);
}

enum accord {
	AT_ODDS,
	POSSIBLE,
	AGREED,
};

/* Whether a member can hold a pointer of which this list is known. */
static enum accord agreement_of(struct inference *in, struct shape *member,
				const struct candidates *data)
{
	struct pointing pointee = { .shape = dwi_shape_complete(dwi_shape_pointee(member)) };
	enum accord agreement = POSSIBLE;

	if (member->kind != DWT_TYPE_POINTER)
		return AT_ODDS;
	if (!pointee.shape || pointee.shape->is_declaration || is_byte(pointee.shape))
		return POSSIBLE;
	for (unsigned i = 0; i < data->count; i++) {
		const struct pointing *item = &data->items[i];

		if (!is_telling(item))
			continue;
		if (dwi_shape_same(item->shape, pointee.shape) ||
		    dwi_holds(in, item, &pointee, NULL) || dwi_holds(in, &pointee, item, NULL))
			return AGREED;
		agreement = AT_ODDS;
	}
	return agreement;
}

/* How the use of the word that an access moves agrees with the member that it would be. */
static enum accord agreement_of_access(const struct inquiry *inquiry,
				       const struct reference *reference)
{
	struct inference *in = inquiry->in;
	const struct node *transfer = transfer_of(in->code, reference);
	struct placement placement;
	struct candidates data;
	struct value value;
	enum accord best = AT_ODDS;
	bool is_pointer;

	if (!transfer || reference->operand.size != WORD)
		return POSSIBLE;
	value = transfer->op.kind == OP_STORE ? transfer->a : transfer->result;
	if (value.node < NODE_TASK)
		return POSSIBLE;
	data.count = 0;
	dwi_gather_views(in, value, reference->step, &data);
	is_pointer = typing_at(in, value.node)->first_reference != NO_INDEX;
	for (unsigned i = 0; i < data.count; i++)
		is_pointer |= is_credible(&data.items[i]);
	if (!is_pointer)
		return POSSIBLE;
	place_access(inquiry, inquiry->outer, transfer->b, dwi_probe_of(reference), &placement);
	for (unsigned i = 0; i < placement.count; i++) {
		enum accord arm = agreement_of(in, placement.places[i].leaf, &data);

		best = MAX(best, arm);
	}
	return best;
}

static unsigned weigh_data(const struct inquiry *inquiry)
{
	const struct inference *in = inquiry->in;
	uint32_t index = typing_at(in, inquiry->base.node)->first_reference;
	enum accord all = POSSIBLE;

	for (int i = 0; i < MAX_ACCESSES_WEIGHED && index != NO_INDEX && all != AT_ODDS;
	     i++, index = in->notes[index].next) {
		const struct reference *other = &in->code->references.items[index];
		enum accord one = may_both_run(in->code, inquiry->reference->step, other->step)
					  ? agreement_of_access(inquiry, other)
					  : POSSIBLE;

		all = one == POSSIBLE ? all : one;
	}
	return all;
}

/* Whether some template on the way to a place shares an argument with the holder. */
static enum accord agreement_of_path(const struct choice *choice, const char *holder)
{
	const struct path *paths[] = { &choice->prefix.path, &choice->placement.places[0].path };
	enum accord agreement = POSSIBLE;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		for (unsigned j = 0; j <= paths[i]->length; j++) {
			const struct field *field = j ? paths[i]->steps[j - 1] : NULL;
			const char *name = field ? field->shape->name : choice->outer.shape->name;

			if (dwi_template_arguments(name) &&
			    dwi_mentions_first_argument(name, holder))
				return AGREED;
			agreement = dwi_template_arguments(name) ? AT_ODDS : agreement;
		}
	}
	return agreement;
}

/* Follows the pointer back, over other nodes, to the container that it came from. */
static enum accord agreement_of_container(const struct inquiry *inquiry)
{
	struct inference *in = inquiry->in;
	const struct node *node = node_at(in->code, inquiry->base.node);
	struct choice choice;

	for (int i = 0; i < MAX_LINKS && dwi_template_arguments(inquiry->outer->shape->name); i++) {
		if (node->kind == KIND_JOIN && node->input_count) {
			node = node_at(in->code, node->inputs[0].node);
			continue;
		}
		if (node->kind != KIND_LOAD)
			break;
		dwi_choose(in, node->b, node->step, (struct probe){ .size = WORD }, &choice);
		if (choice.reason != DWT_REASON_OK || !dwi_shape_is_aggregate(choice.inner))
			break;
		choice.outer.offset = 0;
		if (!dwi_holds(in, &(struct pointing){ .shape = inquiry->inner->shape },
			       &choice.outer, NULL))
			return agreement_of_path(&choice, inquiry->outer->shape->name);
		node = node_at(in->code, node->b.node);
	}
	return POSSIBLE;
}

/* A container's node is named by its base, or shares an argument with the code that walks it. */
static unsigned weigh_templates(const struct inquiry *inquiry)
{
	const struct code *code = inquiry->in->code;
	const struct scope *scopes = code->body.scopes.items;
	const char *name = inquiry->outer->shape->name;
	const char *own = dwi_template_arguments(inquiry->inner->shape->name);
	const char *arguments = dwi_template_arguments(name);
	uint32_t scope = code->steps.items[inquiry->reference->step].scope;

	if (own && name && strstr(own, name))
		return 3;
	if (!arguments)
		return 0;
	for (bool is_last = false; !is_last; is_last = !scope, scope = scopes[scope].parent)
		if (scopes[scope].function &&
		    dwi_mentions_first_argument(scopes[scope].function, name))
			return 2;
	for (size_t i = 0; i < MIN(code->body.scopes.count, MAX_SCOPES_SEARCHED); i++)
		if (scopes[i].function && strstr(scopes[i].function, arguments))
			return 1;
	return 0;
}

/* The clue may name the type itself or, in C, a struct that starts with it. */
static unsigned words_of_family_in(const struct inquiry *inquiry, struct shape *type,
				   const char *clue, unsigned generation)
{
	const struct shape *inner = inquiry->inner->shape;
	unsigned words =
		dwi_count_telling_words(type->name ? type->name : type->typedef_name,
					inner->name ? inner->name : inner->typedef_name, clue);
	struct embedding heirs[MAX_HEIRS];
	size_t count;

	if (words || !clue || generation == MAX_GENERATIONS)
		return words;
	count = dwi_entry_find_holders(description_of(inquiry->in->code), type, heirs, MAX_HEIRS);
	for (size_t i = 0; i < MIN(count, MAX_HEIRS); i++)
		if (!heirs[i].offset && heirs[i].outer->kind == DWT_TYPE_STRUCT &&
		    words_of_family_in(inquiry, heirs[i].outer, clue, generation + 1))
			return 1;
	return 0;
}

static unsigned words_of_holder_in(const struct inquiry *inquiry, const char *clue)
{
	return words_of_family_in(inquiry, inquiry->outer->shape, clue,
				  inquiry->inner->shape->language->has_classes ? MAX_GENERATIONS
									       : 0);
}

/* What the code calls the value that it has found in a member: an enumerator or a variable. */
static const char *name_of_tag(const struct inquiry *inquiry, const struct guard *guard)
{
	const struct code *code = inquiry->in->code;
	const struct node *compare = guard->compare;
	struct value tag = node_at(code, compare->a.node) == guard->load ? compare->b : compare->a;
	struct form form = dwi_form_of(code, tag);
	struct placement placement;
	struct shape *leaf;

	if (form.area == AREA_IMAGE && !form.stride.unit)
		return dwi_symbol_of_form(code, form);
	if (compare->b.node != NODE_ZERO || !dwi_guard_allows_only(code, guard, compare->b.offset))
		return NULL;
	place_access(inquiry, inquiry->inner, guard->load->b,
		     (struct probe){ .size = guard->load->op.size }, &placement);
	if (placement.count != 1 || placement.fit != FIT_EXACT)
		return NULL;
	leaf = placement.places[0].leaf;
	return reader_of(leaf)->read_enumerator(leaf, compare->b.offset);
}

/* As in `if (node->kind == NODE_CALL)` or `if (object->type == &List_Type)`. */
static unsigned weigh_tag(const struct inquiry *inquiry)
{
	struct guards guards;

	dwi_find_guards(inquiry->in->code, inquiry->reference->step, &guards);
	for (const struct guard *guard = guards.items; guard < guards.items + guards.count; guard++)
		if (guard->load->b.node == inquiry->base.node && dwi_guard_is_match(guard))
			return words_of_holder_in(inquiry, name_of_tag(inquiry, guard));
	return 0;
}

static const char *member_name(const struct inquiry *inquiry)
{
	struct placement placement;
	const struct path *path = &placement.places[0].path;

	place_access(inquiry, inquiry->outer, address_of(inquiry->in->code, inquiry->reference),
		     dwi_probe_of(inquiry->reference), &placement);
	for (unsigned i = placement.count ? path->length : 0; i-- > 0;)
		if (path->steps[i])
			return path->steps[i]->name;
	return NULL;
}

/* Whether the pointer comes from outside the function at that scope, and so is its subject. */
static bool is_given_to(const struct inquiry *inquiry, uint32_t scope)
{
	const struct code *code = inquiry->in->code;
	uint32_t born_in = code->steps.items[node_at(code, inquiry->base.node)->step].scope;

	if (!scope)
		return inquiry->base.node == (uint32_t)NODE_ENTRY + code->parameters[0];
	return inquiry->base.node < FIXED_NODE_COUNT || born_in < scope ||
	       born_in >= code->body.scopes.items[scope].end;
}

/* The function, inlined or not, that a step belongs to. */
static uint32_t function_at(const struct code *code, uint32_t step)
{
	uint32_t scope = code->steps.items[step].scope;

	while (scope && !dwi_entry_has(&code->body.scopes.items[scope].entry, TRAIT_INLINED))
		scope = code->body.scopes.items[scope].parent;
	return scope;
}

/* Whether an inlined call covers no code, or some that is next to the step. */
static bool may_have_lost(const struct code *code, uint32_t scope, uint32_t step)
{
	const struct scope_cover *cover = &code->covers[scope];
	bool is_empty = true;

	for (uint32_t i = 0; i < cover->span_count; i++) {
		struct step_range span = code->spans.items[cover->first_span + i];

		if (span.first_step <= step + NEARBY_STEPS && step < span.end_step + NEARBY_STEPS)
			return true;
		is_empty &= span.first_step == span.end_step;
	}
	return is_empty;
}

/* An accessor, such as str_hash(), is named after the type and the member that it reads. */
static unsigned weigh_function_name(const struct inquiry *inquiry)
{
	const struct code *code = inquiry->in->code;
	const struct scope *scopes = code->body.scopes.items;
	uint32_t step = inquiry->reference->step, scope = function_at(code, step);
	const char *name = dwi_entry_name(&scopes[scope].entry), *member = member_name(inquiry);
	unsigned weight = 0;

	if (is_given_to(inquiry, scope))
		weight = 2 * words_of_holder_in(inquiry, name) +
			 ((scope || code->steps.count <= LARGEST_ACCESSOR) &&
			  dwi_count_telling_words(member, NULL, name));
	/* gcc may count an accessor's one instruction to its caller. Then both names must match. */
	for (uint32_t i = scope + 1;
	     !weight && i < MIN(scopes[scope].end, scope + MAX_SCOPES_SEARCHED); i++) {
		name = may_have_lost(code, i, step) ? dwi_entry_name(&scopes[i].entry) : NULL;
		weight = name && words_of_holder_in(inquiry, name) &&
			 dwi_count_telling_words(member, NULL, name);
	}
	return weight;
}

/* A library's list ends at a link within its container, but a walk reads no more of that. */
static unsigned weigh_node(const struct inquiry *inquiry)
{
	const struct node *base = node_at(inquiry->in->code, inquiry->base.node);
	const struct dwt_type *inner, *outer;

	if ((base->kind != KIND_JOIN && base->kind != KIND_LOAD) ||
	    !inquiry->inner->shape->language->has_classes)
		return 0;
	inner = dwi_shape_intern(inquiry->inner->shape);
	outer = inner && inner->library_role == LIBRARY_NODE
			? dwi_shape_intern(inquiry->outer->shape)
			: NULL;
	return outer && outer->library_role == LIBRARY_NODE;
}

unsigned dwi_weigh_holder(struct inference *in, const struct reference *reference,
			  const struct pointing *inner, const struct pointing *outer)
{
	static unsigned (*const clues[])(const struct inquiry *) = { weigh_data, weigh_templates,
								     weigh_node, weigh_tag,
								     weigh_function_name };
	struct inquiry inquiry = {
		in, reference, { 0, address_of(in->code, reference).node }, inner, outer
	};
	unsigned weight = agreement_of_container(&inquiry);

	for (size_t i = 0; weight && i < ARRAY_SIZE(clues); i++) {
		unsigned clue = clues[i](&inquiry);

		weight = weight << CLUE_BITS | MIN(clue, (1U << CLUE_BITS) - 1);
	}
	return weight;
}
