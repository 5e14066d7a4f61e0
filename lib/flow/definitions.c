/* Types that flow forwards: a node's type follows from how it is made. */
#include <dwarf.h>

#include "flow/callee.h"
#include "flow/typing.h"

enum {
	MAX_SWEEPS = 8,
};

static struct pointing pointer_to(struct shape *shape, uint8_t rank, enum dwt_evidence evidence)
{
	return (struct pointing){ .shape = shape,
				  .rank = MIN(rank, RANK_DEFINED),
				  .evidence = MIN(evidence, DWT_EVIDENCE_TRACKED) };
}

/* What held of an input holds of what is made from it, wherever that is used. */
static void inherit(struct candidates *list)
{
	for (unsigned i = 0; i < list->count; i++) {
		struct pointing *item = &list->items[i];

		item->strength = (uint32_t)item->rank << 28 | item->strength >> 4;
		item->rank = MIN(item->rank, RANK_DEFINED);
		item->evidence = MIN(item->evidence, DWT_EVIDENCE_TRACKED);
	}
}

/* A GOT slot for a variable or function of another module. */
static bool define_import(struct analysis *a, const struct node *load, struct candidates *list)
{
	struct pointing pointing = { .rank = RANK_DEFINED,
				     .evidence = DWT_EVIDENCE_TRACKED,
				     .is_object = true,
				     .is_global = true };
	struct value address = load->kind == KIND_LOAD ? load->b : load->a;
	struct slot slot;
	Dwarf_Die die;

	if (address.node != NODE_IMAGE ||
	    !dwi_flow_check(a, dwi_image_find_slot(a->image, address.offset, &slot)) ||
	    !slot.is_got ||
	    (load->kind == KIND_LOAD) !=
		    (slot.kind == SLOT_ADDRESS || slot.kind == SLOT_TLS_OFFSET))
		return false;
	if (slot.is_defined || !dwi_find_declaration(a, slot.symbol, &die))
		return true;
	pointing.shape = dwarf_tag(&die) == DW_TAG_subprogram
				 ? dwi_shape_of(a->types, &die)
				 : dwi_shape_of_type_of(a->types, &die);
	pointing.variable = dwt_die_name(&die);
	pointing.offset = (int64_t)slot.target;
	if (pointing.shape)
		dwi_add_candidate(list, pointing);
	return true;
}

static void define_from_place(struct analysis *a, const struct node *load,
			      const struct choice *choice, struct candidates *list)
{
	const struct placement *placement = &choice->placement;
	bool is_certain = true;

	for (unsigned i = 0; i < placement->count; i++) {
		const struct place *place = &placement->places[i];
		struct shape *pointee =
			place->leaf_offset ? NULL : dwi_shape_pointee(a->types, place->leaf);
		struct pointing pointing = pointer_to(pointee, choice->rank, choice->evidence);

		/* An arm that is no pointer is no rival, if the value is dereferenced. */
		is_certain &=
			pointee || (place->leaf->kind != DWT_TYPE_POINTER && load->is_address);
		if (place->path.length == 0 && choice->prefix.path.length == 0 &&
		    choice->outer.is_object)
			pointing.variable = choice->outer.variable;
		if (pointee)
			dwi_add_candidate(list, pointing);
	}
	for (unsigned i = 0; i < list->count && (list->count > 1 || !is_certain); i++) {
		list->items[i].rank = RANK_GUESS;
		list->items[i].evidence = DWT_EVIDENCE_INFERRED;
	}
}

/* Another candidate may say what a void * or a union holds: a Foo ** to it, or a variable in it. */
static void define_from_cells(struct analysis *a, const struct node *load, struct candidates *list)
{
	struct candidates cells;

	cells.count = 0;
	dwi_gather(a, load->b, load->step, &cells);
	for (unsigned i = 0; i < cells.count; i++) {
		const struct pointing *cell = &cells.items[i];
		struct shape *pointee =
			cell->offset ? NULL : dwi_shape_pointee(a->types, cell->shape);

		if (pointee && is_credible(cell))
			dwi_add_candidate(list, pointer_to(pointee, cell->rank, cell->evidence));
	}
}

static bool is_dereferenced_in_scope(const struct analysis *a, const struct node *load)
{
	uint32_t scope = a->steps.items[load->step].scope;

	for (uint32_t i = load->first_reference; i != NO_INDEX; i = a->references.items[i].next)
		if (a->steps.items[a->references.items[i].step].scope == scope)
			return true;
	return false;
}

/* An inlined accessor that loads a void * most likely returns it, with a type. */
static void define_from_accessor(struct analysis *a, const struct node *load,
				 struct candidates *list)
{
	struct scope *scope = &a->scopes.items[a->steps.items[load->step].scope];
	struct shape *result;

	if (dwarf_tag(&scope->die) != DW_TAG_inlined_subroutine ||
	    is_dereferenced_in_scope(a, load))
		return;
	result = dwi_shape_pointee(a->types, dwi_shape_of_type_of(a->types, &scope->die));
	if (result && dwi_shape_is_aggregate(result))
		dwi_add_candidate(list, pointer_to(result, RANK_ELSEWHERE, DWT_EVIDENCE_INFERRED));
}

static void define_load(struct analysis *a, const struct node *load, struct candidates *list)
{
	struct choice choice;

	if (load->op.size < WORD || define_import(a, load, list) ||
	    dwi_is_canary_address(a, load->b))
		return;
	dwi_choose(a, load->b, load->step, (struct probe){ .size = WORD }, &choice);
	if (choice.reason == DWT_REASON_OK && choice.inner->kind == SHAPE_VTABLE) {
		struct shape *function =
			dwi_vtable_slot(a->types, choice.inner, choice.outer.offset).function;

		if (function && !choice.outer.stride)
			dwi_add_candidate(list, pointer_to(function, choice.rank, choice.evidence));
		return;
	}
	if (choice.reason == DWT_REASON_OK && choice.placement.fit == FIT_EXACT)
		define_from_place(a, load, &choice, list);
	if (list->count == 1 && is_credible(&list->items[0]))
		return;
	if (choice.reason == DWT_REASON_OK)
		define_from_cells(a, load, list);
	if (!list->count && choice.reason == DWT_REASON_OK && choice.placement.count == 1 &&
	    choice.placement.places[0].leaf->kind == DWT_TYPE_POINTER && a->function->has_die)
		define_from_accessor(a, load, list);
	/* A callee may have changed a shared slot, but hardly to another type. */
	if (!list->count && load->a.node != NODE_GARBAGE) {
		dwi_gather(a, load->a, load->step, list);
		inherit(list);
	}
}

/* object + vtable[-n] is a virtual base of the object. */
static bool define_virtual_base(struct analysis *a, struct value object, struct value addend,
				struct candidates *list)
{
	const struct node *load = node_at(a, addend.node), *vtable;
	struct choice choice;
	struct pointing pointing;

	if (load->kind != KIND_LOAD || load->b.offset >= 0)
		return false;
	vtable = node_at(a, load->b.node);
	if (vtable->kind != KIND_LOAD || !vtable->view_count)
		return false;
	dwi_choose(a, load->b, load->step, (struct probe){ .size = WORD }, &choice);
	if (choice.reason != DWT_REASON_OK || choice.inner->kind != SHAPE_VTABLE)
		return false;
	pointing = pointer_to(
		dwi_vtable_slot(a->types, choice.inner, choice.outer.offset).virtual_base,
		choice.rank, choice.evidence);
	pointing.offset = wrap_subtract(object.offset, vtable->b.offset);
	if (pointing.shape && vtable->b.node == object.node)
		dwi_add_candidate(list, pointing);
	return true;
}

static bool is_difference(const struct analysis *a, const struct node *node)
{
	return node->kind == KIND_SUM && node->factor == -1 &&
	       (node_at(a, node->b.node)->view_count ||
		dwi_form_of(a, node->b).region != REGION_NONE);
}

static void add_moved(struct analysis *a, const struct node *sum, struct value base,
		      struct form addend, struct candidates *list)
{
	struct candidates moved;

	/* Adding the thread's or CPU's base picks a copy of the same object. */
	if (addend.region > REGION_FRAME && addend.stride == 0)
		addend.offset = 0;
	else if (addend.region != REGION_NONE)
		return;
	moved.count = 0;
	dwi_gather_views(a, base, sum->step, &moved);
	inherit(&moved);
	for (unsigned i = 0; i < moved.count; i++) {
		struct pointing *item = &moved.items[i];

		if (addend.stride && item->shape->size && addend.stride % item->shape->size == 0 &&
		    is_credible(item) && !item->is_object && item->shape->size > WORD)
			dwi_note_array_type(a, item->shape);
		item->offset = wrap_add(item->offset, addend.offset);
		item->stride = gcd(item->stride, addend.stride);
		dwi_add_candidate(list, *item);
	}
}

static void define_sum(struct analysis *a, const struct node *sum, struct candidates *list)
{
	if (is_difference(a, sum))
		return;
	if (sum->factor == 1 && (define_virtual_base(a, sum->a, sum->b, list) ||
				 define_virtual_base(a, sum->b, sum->a, list)))
		return;
	add_moved(a, sum, sum->a, dwi_addend_form(a, sum), list);
	if (sum->factor == 1)
		add_moved(a, sum, sum->b, dwi_form_of(a, sum->a), list);
}

const struct signature *dwi_signature_at(struct analysis *a, uint32_t index)
{
	const struct step *step = &a->steps.items[index];
	struct shape *function = NULL;
	struct candidates list;

	if (step->callee || !step->target_node)
		return step->callee;
	list.count = 0;
	dwi_gather_views(a, node_at(a, step->target_node)->result, index, &list);
	for (unsigned i = 0; i < list.count; i++) {
		if (list.items[i].shape->kind != SHAPE_FUNCTION || !is_credible(&list.items[i]))
			continue;
		if (function)
			return NULL;
		function = list.items[i].shape;
	}
	return function ? dwi_signature_of(a, &function->die) : NULL;
}

static void define_result(struct analysis *a, const struct node *node, struct candidates *list)
{
	const struct signature *signature;

	if (define_import(a, node, list))
		return;
	signature = dwi_signature_at(a, node->step);
	if (signature && signature->results[node->op.imm])
		dwi_add_candidate(list, pointer_to(signature->results[node->op.imm], RANK_DEFINED,
						   DWT_EVIDENCE_TRACKED));
}

static bool has_news(const struct analysis *a, struct value input, uint32_t since)
{
	const struct node *node = node_at(a, input.node);

	return node->changed_at > since ||
	       (node->form.region == REGION_FRAME && node_at(a, NODE_FRAME)->changed_at > since);
}

static bool is_stale(const struct analysis *a, const struct node *node)
{
	uint32_t since = node->computed_at, target = a->steps.items[node->step].target_node;

	if (since == 0)
		return true;
	if (node->kind == KIND_RESULT)
		return target && has_news(a, node_at(a, target)->result, since);
	if (node->kind == KIND_LOAD && a->arrays_changed_at > since && !node->view_count)
		return true;
	for (uint32_t i = 0; i < node->input_count; i++)
		if (has_news(a, node->inputs[i], since))
			return true;
	return has_news(a, node->a, since) || has_news(a, node->b, since);
}

static void define(struct analysis *a, uint32_t index)
{
	struct node *node = node_at(a, index);
	struct candidates list;

	list.count = 0;
	if (node->kind == KIND_LOAD) {
		define_load(a, node, &list);
	} else if (node->kind == KIND_SUM) {
		define_sum(a, node, &list);
	} else if (node->kind == KIND_RESULT) {
		define_result(a, node, &list);
	} else {
		dwi_define_join(a, index, &list);
		inherit(&list);
	}
	dwi_set_definitions(a, node, &list);
	node->computed_at = a->clock;
}

void dwi_type_definitions(struct analysis *a)
{
	uint32_t before = 0;

	for (int sweep = 0; sweep < MAX_SWEEPS && before != a->clock; sweep++) {
		before = a->clock;
		VEC_FOR_EACH(index, &a->node_order) {
			const struct node *node = node_at(a, *index);

			if (node->needs_type && node->kind != KIND_NUMBER && is_stale(a, node))
				define(a, *index);
		}
	}
}
