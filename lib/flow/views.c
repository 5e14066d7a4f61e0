/* Keeps the views of nodes and the objects of the frame. */
#include <string.h>

#include "flow/typing.h"

static void mark_needed(struct analysis *a, struct value value)
{
	if (!node_at(a, value.node)->needs_type)
		PUSH(a, &a->worklist, value.node);
	node_at(a, value.node)->needs_type = true;
}

static void mark_sources(struct analysis *a, bool are_addresses)
{
	while (a->worklist.count) {
		struct node *node = node_at(a, a->worklist.items[--a->worklist.count]);

		node->is_address = are_addresses;
		for (uint32_t i = 0; node->kind == KIND_JOIN && i < node->input_count; i++)
			mark_needed(a, node->inputs[i]);
		if (node->kind == KIND_SUM || node->kind == KIND_SELECT || node->kind == KIND_LOAD)
			mark_needed(a, node->a);
		if (node->kind == KIND_SELECT || (node->kind == KIND_SUM && node->factor == 1))
			mark_needed(a, node->b);
	}
}

/* Besides addresses: a call's target, a subtracted pointer, and what may be stored in a union. */
static void mark_other_needs(struct analysis *a)
{
	VEC_FOR_EACH(step, &a->steps)
		if (step->target_node)
			mark_needed(a, node_at(a, step->target_node)->result);
	VEC_FOR_EACH(node, &a->nodes) {
		if (node->op.kind == OP_STORE && node->op.size == sizeof(uint64_t) && !node->slot)
			mark_needed(a, node->a);
		else if (node->kind == KIND_SUM && node->factor == -1)
			mark_needed(a, node->b);
	}
	mark_sources(a, false);
}

void dwi_link_references(struct analysis *a)
{
	a->worklist.count = 0;
	for (size_t i = a->references.count; i-- > 0;) {
		struct reference *reference = &a->references.items[i];
		struct node *base = node_at(a, address_of(a, reference).node);

		mark_needed(a, address_of(a, reference));
		if (reference->operand.size == 0 || reference->operand.flags & MEMORY_PREFETCH)
			continue;
		reference->next = base->first_reference;
		base->first_reference = i;
	}
	mark_sources(a, true);
	mark_other_needs(a);
	a->clock = 1;
}

static void *grown(struct analysis *a, const void *items, size_t count, size_t capacity,
		   size_t size)
{
	void *room = dwi_flow_alloc(a, &a->arena, capacity, size);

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
static bool bind(struct analysis *a, struct view *view, struct binding binding)
{
	uint32_t low = dwi_bindings_up_to(view, binding.span.first_step);

	if (low && view->bindings[low - 1].span.first_step == binding.span.first_step &&
	    view->bindings[low - 1].span.end_step >= binding.span.end_step &&
	    view->bindings[low - 1].variable == binding.variable)
		return false;
	if (view->binding_count == view->binding_capacity) {
		view->binding_capacity = view->binding_capacity ? view->binding_capacity * 2 : 1;
		view->bindings = grown(a, view->bindings, view->binding_count,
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

static struct view *append_view(struct analysis *a, struct node *node, struct pointing pointing,
				enum source source)
{
	if (node->view_count == MAX_VIEWS)
		return NULL;
	if (node->view_count == node->view_capacity) {
		node->view_capacity =
			MIN(node->view_capacity ? node->view_capacity * 2 : 1, MAX_VIEWS);
		node->views = grown(a, node->views, node->view_count, node->view_capacity,
				    sizeof(*node->views));
	}
	node->views[node->view_count] = (struct view){ .pointing = pointing, .source = source };
	return &node->views[node->view_count++];
}

void dwi_add_frame_object(struct analysis *a, const struct frame_object *object,
			  struct binding binding)
{
	struct frame_object *kept;

	if (object->key.size == 0 || magnitude(object->key.start) > MAX_OBJECT_SIZE)
		return;
	kept = dwi_pool_intern(&a->frame_pool, &object->key, sizeof(object->key), sizeof(*kept));
	if (!kept)
		dwi_flow_fail(a, DWT_NO_MEMORY);
	if (!kept->view.binding_count) {
		PUSH(a, &a->frame_objects, kept);
		a->is_frame_sorted = false;
		kept->view.is_in_frame = object->key.kind == FRAME_POINTED;
		kept->view.source = object->key.kind == FRAME_PASSED ? SOURCE_USE : SOURCE_FACT;
		kept->view.pointing = (struct pointing){ .rank = RANK_IN_SCOPE,
							 .evidence = DWT_EVIDENCE_VARIABLE };
	}
	if (bind(a, &kept->view, binding))
		node_at(a, NODE_FRAME)->changed_at = ++a->clock;
}

static void add_frame_view(struct analysis *a, int64_t offset, struct pointing pointing,
			   enum source source, struct binding binding)
{
	struct frame_object object = { .key.start = wrap_subtract(offset, pointing.offset) };

	/* A char * says nothing of what it points into. */
	if (pointing.stride || !is_credible(&pointing) || is_byte(pointing.shape))
		return;
	object.key.shape = dwi_die_is_c(&pointing.shape->die)
				   ? pointing.shape
				   : dwi_shape_complete(a->types, pointing.shape);
	object.key.size =
		object.key.shape->is_declaration ? sizeof(uint64_t) : object.key.shape->size;
	object.key.kind = source == SOURCE_FACT ? FRAME_POINTED : FRAME_PASSED;
	dwi_add_frame_object(a, &object, binding);
}

/* p and p + 1 both being pointers to one type shows that it comes in arrays. */
static void notice_neighbour(struct analysis *a, const struct pointing *left,
			     const struct pointing *right)
{
	uint64_t distance = magnitude(wrap_subtract(left->offset, right->offset)),
		 size = left->shape->size;

	if (left->shape == right->shape && size > sizeof(uint64_t) && distance &&
	    distance % size == 0 && distance <= 4 * size && !left->is_object && !right->is_object)
		dwi_note_array_type(a, left->shape);
}

void dwi_add_view(struct analysis *a, struct value value, struct pointing pointing,
		  enum source source, struct binding binding)
{
	struct node *node = node_at(a, value.node);
	struct view *view = NULL;

	if (value.node == NODE_FRAME)
		add_frame_view(a, value.offset, pointing, source, binding);
	if (value.node < NODE_TASK)
		return;
	pointing.offset = wrap_subtract(pointing.offset, value.offset);
	for (unsigned i = 0; i < node->view_count && !view; i++) {
		const struct pointing *other = &node->views[i].pointing;

		notice_neighbour(a, other, &pointing);
		if (node->views[i].source == source && other->shape == pointing.shape &&
		    other->offset == pointing.offset && other->stride == pointing.stride &&
		    other->is_object == pointing.is_object &&
		    is_credible(other) == is_credible(&pointing))
			view = &node->views[i];
	}
	if (!view)
		view = append_view(a, node, pointing, source);
	if (view && bind(a, view, binding))
		node->changed_at = ++a->clock;
}

void dwi_add_use(struct analysis *a, struct value value, struct shape *shape, int64_t offset,
		 uint32_t step)
{
	struct pointing pointing = { .shape = shape,
				     .offset = offset,
				     .rank = RANK_USED,
				     .evidence = DWT_EVIDENCE_INFERRED };

	if (shape)
		dwi_add_view(a, value, pointing, SOURCE_USE,
			     (struct binding){ .span = { step, step } });
}

static bool same_pointing(const struct pointing *left, const struct pointing *right)
{
	return left->shape == right->shape && left->offset == right->offset &&
	       left->stride == right->stride && left->rank == right->rank &&
	       left->evidence == right->evidence;
}

static bool has_definitions(const struct node *node, const struct candidates *list)
{
	unsigned matched = 0;

	for (unsigned i = 0; i < node->view_count; i++)
		if (node->views[i].source == SOURCE_DEFINITION &&
		    (matched == list->count ||
		     !same_pointing(&node->views[i].pointing, &list->items[matched++])))
			return false;
	return matched == list->count || node->view_count == MAX_VIEWS;
}

void dwi_set_definitions(struct analysis *a, struct node *node, const struct candidates *list)
{
	unsigned kept = 0;

	if (has_definitions(node, list))
		return;
	for (unsigned i = 0; i < node->view_count; i++)
		if (node->views[i].source != SOURCE_DEFINITION)
			node->views[kept++] = node->views[i];
	node->view_count = kept;
	for (unsigned i = 0; i < list->count; i++) {
		for (unsigned j = 0; j < kept; j++)
			notice_neighbour(a, &node->views[j].pointing, &list->items[i]);
		append_view(a, node, list->items[i], SOURCE_DEFINITION);
	}
	node->changed_at = ++a->clock;
}

bool dwi_is_loner(struct analysis *a, struct shape *shape)
{
	enum {
		MAX_FIELDS_EXAMINED = 64
	};

	for (uint32_t i = 0; i < MIN(shape->field_count, MAX_FIELDS_EXAMINED); i++) {
		const struct field *field = &shape->fields[i];
		struct shape *pointee = dwi_shape_pointee(a->types, field->shape);

		if (pointee == shape || (pointee && pointee->kind == SHAPE_VTABLE) ||
		    (i == 0 && field->flags & DWT_MEMBER_BASE && dwi_is_loner(a, field->shape)))
			return true;
	}
	return false;
}

bool dwi_is_array_type(struct analysis *a, struct shape *shape)
{
	return a->array_types.count &&
	       dwi_map_get(&a->array_types, (uintptr_t)dwi_shape_intern(a->types, shape));
}

void dwi_note_array_type(struct analysis *a, struct shape *shape)
{
	if (!dwi_shape_is_aggregate(shape) || dwi_is_array_type(a, shape))
		return;
	if (!dwi_map_put(&a->array_types, (uintptr_t)dwi_shape_intern(a->types, shape), shape))
		dwi_flow_fail(a, DWT_NO_MEMORY);
	a->arrays_changed_at = ++a->clock;
}
