/* Types that flow forwards: a node's type follows from how it is made. */
#include "infer/inference.h"

enum {
	MAX_SWEEPS = 8,
};

static struct pointing pointer_to(struct shape *shape, uint8_t rank, enum dwt_evidence evidence)
{
	return (struct pointing){ .shape = shape,
				  .origin = ORIGIN_LOAD,
				  .rank = MIN(rank, RANK_DEFINED),
				  .evidence = MIN(evidence, DWT_EVIDENCE_TRACKED) };
}

/* What held of an input holds of what is made from it, wherever that is used. */
static void inherit(struct candidates *list)
{
	for (unsigned i = 0; i < list->count; i++) {
		struct pointing *item = &list->items[i];

		item->rank = MIN(item->rank, RANK_DEFINED);
		item->evidence = MIN(item->evidence, DWT_EVIDENCE_TRACKED);
	}
}

/* A GOT slot for a variable or function of another module. */
static bool define_import(struct inference *in, const struct node *load, struct candidates *list)
{
	struct pointing pointing = { .origin = ORIGIN_GLOBAL,
				     .rank = RANK_DEFINED,
				     .evidence = DWT_EVIDENCE_TRACKED,
				     .is_object = true,
				     .is_global = true };
	struct value address = load->kind == KIND_LOAD ? load->b : load->a;
	struct slot slot;
	struct debug_entry entry;

	if (address.node != NODE_IMAGE ||
	    !SUCCEEDS(in, dwi_image_find_slot(in->code->image, address.offset, &slot)) ||
	    !slot.is_got ||
	    (load->kind == KIND_LOAD) !=
		    (slot.kind == SLOT_ADDRESS || slot.kind == SLOT_TLS_OFFSET))
		return false;
	if (slot.is_defined || !dwi_find_linked(in->code, slot.symbol, &entry))
		return true;
	pointing.shape = dwi_entry_has(&entry, TRAIT_FUNCTION) ? dwi_entry_function_shape(&entry)
							       : dwi_entry_type(&entry);
	pointing.variable = dwi_entry_name(&entry);
	pointing.offset = (int64_t)slot.target;
	if (pointing.shape)
		dwi_add_candidate(list, pointing);
	return true;
}

/* Fortran names what a pointer or a descriptor leads to as it names that: field, or grid%cells. */
static const char *name_of_target(struct inference *in, const struct choice *choice,
				  const struct place *place)
{
	unsigned length = choice->prefix.path.length + place->path.length;
	struct text name = { 0 };

	if (!choice->outer.variable)
		return NULL;
	dwi_text_append(&name, choice->outer.variable);
	for (unsigned i = 0; i + place->leaf->is_made_up < length; i++) {
		const struct field *step =
			i < choice->prefix.path.length
				? choice->prefix.path.steps[i]
				: place->path.steps[i - choice->prefix.path.length];

		/* A polymorphic variable is a struct of the compiler's. */
		if (step && step->name && step->name[0] != '_')
			dwi_text_printf(&name, "%%%s", step->name);
	}
	return dwi_types_text(in->types, &name);
}

static void define_from_place(struct inference *in, const struct node *load,
			      const struct choice *choice, struct candidates *list)
{
	const struct placement *placement = &choice->placement;
	bool is_certain = true;

	for (unsigned i = 0; i < placement->count; i++) {
		const struct place *place = &placement->places[i];
		struct shape *pointee = place->leaf_offset
						? NULL
						: dwi_pointee_of_place(choice->outer.shape,
								       &choice->prefix.path, place);
		struct pointing pointing = pointer_to(pointee, choice->rank, choice->evidence);

		/* An arm that is no pointer is no rival, if the value is dereferenced. */
		is_certain &= pointee || (place->leaf->kind != DWT_TYPE_POINTER &&
					  typing_of(in, load)->is_address);
		if (place->path.length == 0 && choice->prefix.path.length == 0 &&
		    choice->outer.is_object)
			pointing.variable = choice->outer.variable;
		else if (in->code->language->array_descriptor)
			pointing.variable = name_of_target(in, choice, place);
		if (pointee)
			dwi_add_candidate(list, pointing);
	}
	for (unsigned i = 0; i < list->count && (list->count > 1 || !is_certain); i++) {
		list->items[i].rank = RANK_GUESS;
		list->items[i].evidence = DWT_EVIDENCE_INFERRED;
	}
}

/* Another candidate may say what a void * or a union holds: a Foo ** to it, or a variable in it. */
static void define_from_cells(struct inference *in, const struct node *load,
			      struct candidates *list)
{
	struct candidates cells;

	cells.count = 0;
	dwi_gather(in, load->b, load->step, &cells);
	for (unsigned i = 0; i < cells.count; i++) {
		const struct pointing *cell = &cells.items[i];
		struct shape *pointee = cell->offset ? NULL : dwi_shape_pointee(cell->shape);

		if (pointee && is_credible(cell))
			dwi_add_candidate(list, pointer_to(pointee, cell->rank, cell->evidence));
	}
}

static bool is_dereferenced_in_scope(const struct inference *in, const struct node *load)
{
	uint32_t scope = in->code->steps.items[load->step].scope;

	for (uint32_t i = typing_of(in, load)->first_reference; i != NO_INDEX;
	     i = in->notes[i].next)
		if (in->code->steps.items[in->code->references.items[i].step].scope == scope)
			return true;
	return false;
}

/* An inlined accessor that loads a void * most likely returns it, with a type. */
static void define_from_accessor(struct inference *in, const struct node *load,
				 struct candidates *list)
{
	struct scope *scope = &in->code->body.scopes.items[in->code->steps.items[load->step].scope];
	struct shape *result;

	if (!dwi_entry_has(&scope->entry, TRAIT_INLINED) || is_dereferenced_in_scope(in, load))
		return;
	result = dwi_shape_pointee(dwi_entry_type(&scope->entry));
	if (result && dwi_shape_is_aggregate(result))
		dwi_add_candidate(list, pointer_to(result, RANK_ELSEWHERE, DWT_EVIDENCE_INFERRED));
}

static void define_load(struct inference *in, const struct node *load, struct candidates *list)
{
	struct choice choice;

	if (load->op.size < WORD || define_import(in, load, list) ||
	    dwi_is_canary_address(in, load->b))
		return;
	dwi_choose(in, load->b, load->step, (struct probe){ .size = WORD }, &choice);
	if (choice.reason == DWT_REASON_OK && choice.inner->kind == SHAPE_VTABLE) {
		struct shape *function =
			dwi_vtable_slot(choice.inner, choice.outer.offset).function;

		if (function && !choice.outer.stride.unit)
			dwi_add_candidate(list, pointer_to(function, choice.rank, choice.evidence));
		return;
	}
	if (choice.reason == DWT_REASON_OK && choice.placement.fit == FIT_EXACT)
		define_from_place(in, load, &choice, list);
	if (list->count == 1 && is_credible(&list->items[0]))
		return;
	if (choice.reason == DWT_REASON_OK)
		define_from_cells(in, load, list);
	if (!list->count && choice.reason == DWT_REASON_OK && choice.placement.count == 1 &&
	    choice.placement.places[0].leaf->kind == DWT_TYPE_POINTER &&
	    in->code->function->is_described)
		define_from_accessor(in, load, list);
	/* A callee may have changed a shared slot, but hardly to another type. */
	if (!list->count && load->a.node != NODE_GARBAGE) {
		dwi_gather(in, load->a, load->step, list);
		inherit(list);
	}
}

/* object + vtable[-n] is a virtual base of the object. */
static bool define_virtual_base(struct inference *in, struct value object, struct value addend,
				struct candidates *list)
{
	const struct node *load = node_at(in->code, addend.node), *vtable;
	struct choice choice;
	struct pointing pointing;

	if (load->kind != KIND_LOAD || load->b.offset >= 0)
		return false;
	vtable = node_at(in->code, load->b.node);
	if (vtable->kind != KIND_LOAD || !typing_of(in, vtable)->view_count)
		return false;
	dwi_choose(in, load->b, load->step, (struct probe){ .size = WORD }, &choice);
	if (choice.reason != DWT_REASON_OK || choice.inner->kind != SHAPE_VTABLE)
		return false;
	pointing = pointer_to(dwi_vtable_slot(choice.inner, choice.outer.offset).virtual_base,
			      choice.rank, choice.evidence);
	pointing.offset = wrap_subtract(object.offset, vtable->b.offset);
	if (pointing.shape && vtable->b.node == object.node)
		dwi_add_candidate(list, pointing);
	return true;
}

static bool is_difference(const struct inference *in, const struct node *node)
{
	return node->kind == KIND_SUM && node->factor == -1 &&
	       (typing_at(in, node->b.node)->view_count ||
		dwi_form_of(in->code, node->b).area != AREA_NONE);
}

static void add_moved(struct inference *in, const struct node *sum, struct value base,
		      struct form addend, struct candidates *list)
{
	struct candidates moved;

	/* Adding the thread's or CPU's base picks a copy of the same object. */
	if (addend.area > AREA_FRAME && addend.stride.unit == 0)
		addend.offset = 0;
	else if (addend.area != AREA_NONE)
		return;
	moved.count = 0;
	dwi_gather_views(in, base, sum->step, &moved);
	inherit(&moved);
	for (unsigned i = 0; i < moved.count; i++) {
		struct pointing *item = &moved.items[i];

		if (dwi_stride_repeats(addend.stride, item->shape->size) && is_credible(item) &&
		    !item->is_object && item->shape->size > WORD)
			dwi_note_array_type(in, item->shape);
		item->offset = wrap_add(item->offset, addend.offset);
		item->stride = dwi_stride_sum(item->stride, addend.stride);
		dwi_add_candidate(list, *item);
	}
}

static void define_sum(struct inference *in, const struct node *sum, struct candidates *list)
{
	if (is_difference(in, sum))
		return;
	if (sum->factor == 1 && (define_virtual_base(in, sum->a, sum->b, list) ||
				 define_virtual_base(in, sum->b, sum->a, list)))
		return;
	add_moved(in, sum, sum->a, dwi_addend_form(in->code, sum), list);
	if (sum->factor == 1)
		add_moved(in, sum, sum->b, dwi_form_of(in->code, sum->a), list);
}

/* 1 if the argument is known to point to the parameter's type, -1 if to others only; else 0. */
static int agreement_with(struct inference *in, struct value argument, uint32_t step,
			  const struct parameter *parameter)
{
	struct pointing declared = { .shape = parameter->pointee, .offset = parameter->offset };
	struct candidates list;
	int agreement = 0;

	if (!declared.shape || !dwi_shape_is_aggregate(declared.shape))
		return 0;
	list.count = 0;
	dwi_gather(in, argument, step, &list);
	for (const struct pointing *item = list.items; item < list.items + list.count; item++) {
		if (item->rank < RANK_DEFINED || !dwi_shape_is_aggregate(item->shape))
			continue;
		if (dwi_holds(in, item, &declared, NULL) || dwi_holds(in, &declared, item, NULL))
			return 1;
		agreement = -1;
	}
	return agreement;
}

/*
 * Of functions that the compiler has merged, only one is described, and the arguments may show that
 * another is meant. Instances of a generic function are merged so often that they must agree.
 */
static bool may_call_merged_twin(struct inference *in, uint32_t index)
{
	const struct step *step = &in->code->steps.items[index];
	bool is_doubted = step->callee->is_generic;

	for (unsigned i = 0; i < in->code->argument_count; i++) {
		int agreement = agreement_with(in, node_at(in->code, step->call_node + i)->result,
					       index, &step->callee->parameters[i]);

		if (agreement < 0)
			return true;
		is_doubted &= !agreement;
	}
	return is_doubted;
}

const struct signature *dwi_signature_at(struct inference *in, uint32_t index)
{
	const struct step *step = &in->code->steps.items[index];
	struct shape *function = NULL;
	struct candidates list;

	if (step->callee && in->code->language->lacks_aliases && may_call_merged_twin(in, index))
		return NULL;
	if (step->callee || !step->target_node)
		return step->callee;
	if (in->code->language->runtime)
		return dwi_runtime_signature(in, index);
	list.count = 0;
	dwi_gather_views(in, node_at(in->code, step->target_node)->result, index, &list);
	for (unsigned i = 0; i < list.count; i++) {
		if (list.items[i].shape->kind != SHAPE_FUNCTION || !is_credible(&list.items[i]))
			continue;
		if (function)
			return NULL;
		function = list.items[i].shape;
	}
	return function ? dwi_signature_of(&function->entry) : NULL;
}

static void define_result(struct inference *in, const struct node *node, struct candidates *list)
{
	const struct signature *signature;

	if (in->code->language->runtime ? dwi_define_runtime_result(in, node, list)
					: define_import(in, node, list))
		return;
	signature = dwi_signature_at(in, node->step);
	if (signature && signature->results[node->op.imm])
		dwi_add_candidate(list,
				  (struct pointing){ .shape = signature->results[node->op.imm],
						     .origin = ORIGIN_RESULT,
						     .rank = RANK_DEFINED,
						     .evidence = DWT_EVIDENCE_TRACKED });
}

static bool has_news(const struct inference *in, struct value input, uint32_t since)
{
	const struct node *node = node_at(in->code, input.node);

	return typing_of(in, node)->changed_at > since ||
	       (node->form.area == AREA_FRAME && typing_at(in, NODE_FRAME)->changed_at > since);
}

/* Of the address of some code, or of the table that it was loaded from. */
static bool has_news_of_target(const struct inference *in, struct value target, uint32_t since)
{
	return has_news(in, target, since) ||
	       has_news(in, node_at(in->code, target.node)->b, since);
}

static bool is_stale(const struct inference *in, const struct node *node)
{
	uint32_t since = typing_of(in, node)->computed_at,
		 target = in->code->steps.items[node->step].target_node;

	if (since == 0)
		return true;
	if (node->kind == KIND_RESULT)
		return target && has_news_of_target(in, node_at(in->code, target)->result, since);
	if (node->kind == KIND_LOAD && in->arrays_changed_at > since &&
	    !typing_of(in, node)->view_count)
		return true;
	for (uint32_t i = 0; i < node->input_count; i++)
		if (has_news(in, node->inputs[i], since))
			return true;
	return has_news(in, node->a, since) || has_news(in, node->b, since);
}

static void define(struct inference *in, uint32_t index)
{
	const struct node *node = node_at(in->code, index);
	struct candidates list;

	list.count = 0;
	if (node->kind == KIND_LOAD) {
		define_load(in, node, &list);
	} else if (node->kind == KIND_SUM) {
		define_sum(in, node, &list);
	} else if (node->kind == KIND_RESULT) {
		define_result(in, node, &list);
	} else {
		dwi_define_join(in, index, &list);
		inherit(&list);
	}
	dwi_set_definitions(in, typing_at(in, index), &list);
	typing_of(in, node)->computed_at = in->clock;
}

void dwi_type_definitions(struct inference *in)
{
	uint32_t before = 0;

	for (int sweep = 0; sweep < MAX_SWEEPS && before != in->clock; sweep++) {
		before = in->clock;
		VEC_FOR_EACH(index, &in->code->node_order) {
			const struct node *node = node_at(in->code, *index);

			if (typing_of(in, node)->needs_type && node->kind != KIND_NUMBER &&
			    is_stale(in, node))
				define(in, *index);
		}
	}
}
