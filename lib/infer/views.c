/* Keeps the views of nodes and the objects of the frame. */
#include <string.h>

#include "infer/inference.h"

static void mark_needed(struct inference *in, struct value value)
{
	if (!typing_at(in, value.node)->needs_type)
		PUSH(in, &in->worklist, value.node);
	typing_at(in, value.node)->needs_type = true;
}

static void mark_sources(struct inference *in, bool are_addresses)
{
	while (in->worklist.count) {
		const struct node *node =
			node_at(in->code, in->worklist.items[--in->worklist.count]);

		typing_of(in, node)->is_address = are_addresses;
		for (uint32_t i = 0; node->kind == KIND_JOIN && i < node->input_count; i++)
			mark_needed(in, node->inputs[i]);
		if (node->kind == KIND_SUM || node->kind == KIND_SELECT || node->kind == KIND_LOAD)
			mark_needed(in, node->a);
		if (node->kind == KIND_SELECT || (node->kind == KIND_SUM && node->factor == 1))
			mark_needed(in, node->b);
	}
}

/* Besides addresses: a call's target, a subtracted pointer, and what may be stored in a union. */
static void mark_other_needs(struct inference *in)
{
	VEC_FOR_EACH(step, &in->code->steps) {
		if (step->target_node)
			mark_needed(in, node_at(in->code, step->target_node)->result);
		/* A channel says what a routine of the runtime receives from it. */
		if (in->code->language->runtime && passes_arguments(step) && step->callee_symbol)
			mark_needed(in, node_at(in->code, step->call_node)->result);
		for (unsigned i = 0;
		     in->types_arguments && passes_arguments(step) && i < in->code->argument_count;
		     i++)
			mark_needed(in, node_at(in->code, step->call_node + i)->result);
	}
	VEC_FOR_EACH(node, &in->code->nodes) {
		if (node->op.kind == OP_STORE && node->op.size == sizeof(uint64_t) && !node->slot)
			mark_needed(in, node->a);
		else if (node->kind == KIND_SUM && node->factor == -1)
			mark_needed(in, node->b);
	}
	mark_sources(in, false);
}

void dwi_link_references(struct inference *in)
{
	const struct code *code = in->code;

	NEW(in, in->typings, code->nodes.count);
	NEW(in, in->notes, code->references.count);
	for (size_t i = 0; i < code->nodes.count; i++)
		in->typings[i].first_reference = NO_INDEX;
	for (size_t i = code->references.count; i-- > 0;) {
		const struct reference *reference = &code->references.items[i];
		struct typing *base = typing_at(in, address_of(code, reference).node);

		mark_needed(in, address_of(code, reference));
		if (reference->operand.size == 0 || reference->operand.flags & MEMORY_PREFETCH)
			continue;
		in->notes[i].next = base->first_reference;
		base->first_reference = i;
	}
	mark_sources(in, true);
	mark_other_needs(in);
	in->clock = 1;
}

static void *grown(struct inference *in, const void *items, size_t count, size_t capacity,
		   size_t size)
{
	void *room = ALLOCATE(in, &in->arena, capacity, size);

	return count ? memcpy(room, items, count * size) : room;
}

uint32_t dwi_bindings_up_to(const struct view *view, uint32_t step)
{
	uint32_t low = 0, high = view->binding_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (view->bindings[middle].span.first_step <= step)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* False if the view already has that binding. */
static bool bind(struct inference *in, struct view *view, struct binding binding)
{
	uint32_t low = dwi_bindings_up_to(view, binding.span.first_step);

	if (low && view->bindings[low - 1].span.first_step == binding.span.first_step &&
	    view->bindings[low - 1].span.end_step >= binding.span.end_step &&
	    view->bindings[low - 1].variable == binding.variable)
		return false;
	if (view->binding_count == view->binding_capacity) {
		view->binding_capacity = view->binding_capacity ? view->binding_capacity * 2 : 1;
		view->bindings = grown(in, view->bindings, view->binding_count,
				       view->binding_capacity, sizeof(binding));
	}
	memmove(&view->bindings[low + 1], &view->bindings[low],
		(view->binding_count - low) * sizeof(binding));
	view->longest += view->binding_count++ && view->longest >= low;
	view->bindings[low] = binding;
	if (binding.span.end_step > view->bindings[view->longest].span.end_step)
		view->longest = low;
	return true;
}

static struct view *append_view(struct inference *in, struct typing *typing,
				struct pointing pointing, enum view_source source)
{
	if (typing->view_count == MAX_VIEWS)
		return NULL;
	if (typing->view_count == typing->view_capacity) {
		typing->view_capacity =
			MIN(typing->view_capacity ? typing->view_capacity * 2 : 1, MAX_VIEWS);
		typing->views = grown(in, typing->views, typing->view_count, typing->view_capacity,
				      sizeof(*typing->views));
	}
	typing->views[typing->view_count] = (struct view){ .pointing = pointing, .source = source };
	return &typing->views[typing->view_count++];
}

void dwi_add_frame_object(struct inference *in, const struct frame_object *object,
			  struct binding binding)
{
	struct frame_object *kept;

	if (object->key.size == 0 || magnitude(object->key.start) > MAX_OBJECT_SIZE)
		return;
	kept = dwi_pool_intern(&in->frame_pool, &object->key, sizeof(object->key), sizeof(*kept));
	if (!kept)
		ABANDON(in, DWT_NO_MEMORY);
	if (!kept->view.binding_count) {
		PUSH(in, &in->frame_objects, kept);
		in->is_frame_sorted = false;
		kept->view.is_in_frame = object->key.kind == FRAME_POINTED;
		kept->view.source = object->key.kind == FRAME_PASSED ? SOURCE_USE : SOURCE_FACT;
		kept->view.pointing = (struct pointing){ .rank = RANK_IN_SCOPE,
							 .evidence = DWT_EVIDENCE_VARIABLE };
	}
	if (bind(in, &kept->view, binding))
		typing_at(in, NODE_FRAME)->changed_at = ++in->clock;
}

static void add_frame_view(struct inference *in, int64_t offset, struct pointing pointing,
			   enum view_source source, struct binding binding)
{
	struct frame_object object = { .key.start = wrap_subtract(offset, pointing.offset) };

	/* A char * says nothing of what it points into. */
	if (pointing.stride.unit || !is_credible(&pointing) || is_byte(pointing.shape))
		return;
	object.key.shape = pointing.shape->language->has_one_definition
				   ? dwi_shape_complete(pointing.shape)
				   : pointing.shape;
	object.key.size =
		object.key.shape->is_declaration ? sizeof(uint64_t) : object.key.shape->size;
	object.key.kind = source == SOURCE_FACT ? FRAME_POINTED : FRAME_PASSED;
	dwi_add_frame_object(in, &object, binding);
}

/* p and p + 1 both being pointers to one type shows that it comes in arrays. */
static void notice_neighbour(struct inference *in, const struct pointing *left,
			     const struct pointing *right)
{
	uint64_t distance = magnitude(wrap_subtract(left->offset, right->offset)),
		 size = left->shape->size;

	if (left->shape == right->shape && size > sizeof(uint64_t) && distance &&
	    distance % size == 0 && distance <= 4 * size && !left->is_object && !right->is_object)
		dwi_note_array_type(in, left->shape);
}

void dwi_add_view(struct inference *in, struct value value, struct pointing pointing,
		  enum view_source source, struct binding binding)
{
	struct typing *typing = typing_at(in, value.node);
	struct view *view = NULL;

	if (value.node == NODE_FRAME)
		add_frame_view(in, value.offset, pointing, source, binding);
	if (value.node < NODE_TASK)
		return;
	pointing.offset = wrap_subtract(pointing.offset, value.offset);
	for (unsigned i = 0; i < typing->view_count && !view; i++) {
		const struct pointing *other = &typing->views[i].pointing;

		notice_neighbour(in, other, &pointing);
		if (typing->views[i].source == source && other->shape == pointing.shape &&
		    other->offset == pointing.offset &&
		    dwi_stride_same(other->stride, pointing.stride) &&
		    other->is_object == pointing.is_object &&
		    is_credible(other) == is_credible(&pointing))
			view = &typing->views[i];
	}
	if (!view)
		view = append_view(in, typing, pointing, source);
	if (view && bind(in, view, binding))
		typing->changed_at = ++in->clock;
}

void dwi_add_use(struct inference *in, struct value value, struct shape *shape, int64_t offset,
		 uint32_t step, enum pointing_origin origin)
{
	struct pointing pointing = { .shape = shape,
				     .offset = offset,
				     .origin = origin,
				     .rank = RANK_USED,
				     .evidence = DWT_EVIDENCE_INFERRED };

	if (shape)
		dwi_add_view(in, value, pointing, SOURCE_USE,
			     (struct binding){ .span = { step, step } });
}

static bool same_pointing(const struct pointing *left, const struct pointing *right)
{
	return left->shape == right->shape && left->offset == right->offset &&
	       dwi_stride_same(left->stride, right->stride) && left->rank == right->rank &&
	       left->evidence == right->evidence;
}

static bool has_definitions(const struct typing *typing, const struct candidates *list)
{
	unsigned matched = 0;

	for (unsigned i = 0; i < typing->view_count; i++)
		if (typing->views[i].source == SOURCE_DEFINITION &&
		    (matched == list->count ||
		     !same_pointing(&typing->views[i].pointing, &list->items[matched++])))
			return false;
	return matched == list->count || typing->view_count == MAX_VIEWS;
}

void dwi_set_definitions(struct inference *in, struct typing *typing, const struct candidates *list)
{
	unsigned kept = 0;

	if (has_definitions(typing, list))
		return;
	for (unsigned i = 0; i < typing->view_count; i++)
		if (typing->views[i].source != SOURCE_DEFINITION)
			typing->views[kept++] = typing->views[i];
	typing->view_count = kept;
	for (unsigned i = 0; i < list->count; i++) {
		for (unsigned j = 0; j < kept; j++)
			notice_neighbour(in, &typing->views[j].pointing, &list->items[i]);
		append_view(in, typing, list->items[i], SOURCE_DEFINITION);
	}
	typing->changed_at = ++in->clock;
}

void dwi_define_as(struct inference *in, uint32_t node, struct pointing pointing)
{
	struct candidates list;

	pointing.rank = RANK_DEFINED;
	pointing.evidence = DWT_EVIDENCE_TRACKED;
	list.items[0] = pointing;
	list.count = 1;
	if (pointing.shape)
		dwi_set_definitions(in, typing_at(in, node), &list);
}

void dwi_add_proof(struct inference *in, uint32_t node, struct proof proof)
{
	struct typing *typing = typing_at(in, node);

	for (const struct proof *other = typing->proofs; other; other = other->next)
		if (other->step == proof.step || proof.step == NO_INDEX)
			return;
	if (!proof.shape)
		return;
	proof.next = typing->proofs;
	*NEW(in, typing->proofs, 1) = proof;
	typing->changed_at = ++in->clock;
}

bool dwi_is_loner(struct shape *shape)
{
	enum {
		MAX_FIELDS_EXAMINED = 64
	};

	dwi_shape_load(shape);
	for (uint32_t i = 0; i < MIN(shape->field_count, MAX_FIELDS_EXAMINED); i++) {
		const struct field *field = &shape->fields[i];
		struct shape *pointee = dwi_shape_pointee(field->shape);

		if (pointee == shape || (pointee && pointee->kind == SHAPE_VTABLE) ||
		    (i == 0 && field->flags & DWT_MEMBER_BASE && dwi_is_loner(field->shape)))
			return true;
	}
	return false;
}

bool dwi_is_array_type(struct inference *in, struct shape *shape)
{
	return in->array_types.count &&
	       dwi_map_get(&in->array_types, (uintptr_t)dwi_shape_intern(shape));
}

void dwi_note_array_type(struct inference *in, struct shape *shape)
{
	if (!dwi_shape_is_aggregate(shape) || dwi_is_array_type(in, shape))
		return;
	if (!dwi_map_put(&in->array_types, (uintptr_t)dwi_shape_intern(shape), shape))
		ABANDON(in, DWT_NO_MEMORY);
	in->arrays_changed_at = ++in->clock;
}
