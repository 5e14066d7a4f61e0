/* Lists what a value may point into at one step, and ranks each by how much it says there. */
#include "infer/inference.h"

enum {
	/* Bindings examined on each side of a step; a value can have thousands. */
	NEARBY_BINDINGS = 24,
};

void dwi_add_candidate(struct candidates *list, struct pointing pointing)
{
	for (unsigned i = 0; i < list->count; i++) {
		struct pointing *other = &list->items[i];

		if (other->shape != pointing.shape || other->offset != pointing.offset ||
		    !dwi_stride_same(other->stride, pointing.stride))
			continue;
		if (dwi_compare_knowledge(&pointing, other) > 0) {
			pointing.variable = pointing.variable ? pointing.variable : other->variable;
			pointing.evidence = MAX(pointing.evidence, other->evidence);
			*other = pointing;
		}
		return;
	}
	if (list->count < MAX_CANDIDATES)
		list->items[list->count++] = pointing;
}

/* Any step on this path is nearer than any step off it. */
static uint32_t nearness(uint32_t step, uint32_t other, bool is_on_path)
{
	return (is_on_path ? 2 * MAX_STEPS : MAX_STEPS) -
	       (step > other ? step - other : other - step);
}

/* Whether control that leaves `from` must reach `to`, with only a few blocks in between. */
static bool leads_straight_to(const struct inference *in, const struct block *from,
			      const struct block *to)
{
	for (int i = 0; i < 4 && from != to && from->successor_count == 1; i++)
		from = &in->code->blocks.items[from->successors[0]];
	return from == to;
}

static void rank_binding(const struct inference *in, const struct view *view,
			 const struct binding *binding, uint32_t step, struct pointing *ranked)
{
	uint32_t first = MIN(binding->span.first_step, (uint32_t)in->code->steps.count - 1);
	uint32_t scope = in->code->steps.items[step].scope;
	const struct block *here = block_of(in->code, step), *there = block_of(in->code, first);
	bool is_fact = view->source == SOURCE_FACT;
	bool is_in_scope =
		scope >= binding->scope && scope < in->code->body.scopes.items[binding->scope].end;

	if (first <= step && step < binding->span.end_step) {
		ranked->rank = RANK_ACTIVE;
		if (is_in_scope)
			ranked->rank = RANK_IN_SCOPE;
	} else if (is_in_scope && view->is_in_frame && is_fact && binding->scope) {
		/* An inlined method goes on using its object after `this` has no location. */
		ranked->rank = RANK_IN_SCOPE;
	} else if (here == there ? first <= step : dominates(there, here)) {
		ranked->rank = is_fact ? RANK_EARLIER : RANK_USED;
	} else if (leads_straight_to(in, here, there)) {
		ranked->rank = RANK_USED;
	} else {
		ranked->rank = dominates(here, there) ? RANK_LATER : RANK_ELSEWHERE;
	}
	ranked->nearness = nearness(step, first, is_credible(ranked));
	ranked->depth = ranked->rank == RANK_IN_SCOPE
				? in->code->body.scopes.items[binding->scope].depth
				: 0;
	ranked->rank = MIN(ranked->rank, view->pointing.rank);
	ranked->variable = binding->variable;
	ranked->evidence = ranked->rank >= RANK_ACTIVE	  ? DWT_EVIDENCE_VARIABLE
			   : ranked->rank == RANK_EARLIER ? DWT_EVIDENCE_TRACKED
							  : DWT_EVIDENCE_INFERRED;
	ranked->evidence = MIN(ranked->evidence, view->pointing.evidence);
}

static void keep_better(const struct inference *in, const struct view *view, uint32_t binding,
			uint32_t step, struct pointing *best)
{
	struct pointing ranked = view->pointing;

	rank_binding(in, view, &view->bindings[binding], step, &ranked);
	if (dwi_compare_knowledge(&ranked, best) > 0)
		*best = ranked;
}

static struct pointing rank_view(const struct inference *in, const struct view *view, uint32_t step)
{
	struct pointing best = view->pointing;
	uint32_t low;

	if (view->source == SOURCE_DEFINITION)
		return best;
	rank_binding(in, view, &view->bindings[0], step, &best);
	if (view->binding_count == 1)
		return best;
	keep_better(in, view, view->longest, step, &best);
	low = dwi_bindings_up_to(view, step);
	for (uint32_t i = low; i-- > low - MIN(low, NEARBY_BINDINGS);) {
		/* Those further back can only do better by still being active. */
		if (best.rank < RANK_EARLIER || i + 1 == low || view->is_in_frame ||
		    view->bindings[i].span.end_step > step)
			keep_better(in, view, i, step, &best);
	}
	for (uint32_t i = low; i < MIN(low + NEARBY_BINDINGS / 4, view->binding_count) &&
			       (best.rank < RANK_EARLIER || view->is_in_frame);
	     i++)
		keep_better(in, view, i, step, &best);
	return best;
}

static bool is_on_every_path(const struct code *code, uint32_t earlier, uint32_t step)
{
	return block_of(code, earlier) == block_of(code, step)
		       ? earlier <= step
		       : dominates(block_of(code, earlier), block_of(code, step));
}

/* The last that all paths to the step have passed, or NULL. */
static const struct proof *proof_at(const struct code *code, const struct typing *typing,
				    uint32_t step)
{
	const struct proof *last = NULL;

	for (const struct proof *proof = typing->proofs; proof; proof = proof->next)
		if (proof->step != NO_INDEX && is_on_every_path(code, proof->step, step) &&
		    (!last || is_on_every_path(code, last->step, proof->step)))
			last = proof;
	return last;
}

/*
 * A value that needs proofs has many types: the variables of all cases of a type switch hold it
 * from the start. So only a variable in scope counts beside the proof.
 */
static void gather_proven(struct inference *in, struct value value, uint32_t step,
			  struct candidates *list)
{
	const struct typing *typing = typing_at(in, value.node);
	const struct proof *proof = proof_at(in->code, typing, step);

	for (unsigned i = 0; i < typing->view_count; i++) {
		struct pointing pointing = rank_view(in, &typing->views[i], step);

		pointing.offset = wrap_add(pointing.offset, value.offset);
		if (pointing.rank == RANK_IN_SCOPE || (proof && pointing.shape == proof->shape))
			dwi_add_candidate(list, pointing);
	}
	if (proof)
		dwi_add_candidate(list, (struct pointing){ .shape = proof->shape,
							   .offset = value.offset,
							   .depth = UINT16_MAX,
							   .origin = ORIGIN_DESCRIPTOR,
							   .rank = RANK_IN_SCOPE,
							   .evidence = DWT_EVIDENCE_TRACKED });
}

/* In a language whose locations are loose, how a value was made says more than they do. */
static bool is_overruled(const struct inference *in, const struct typing *typing,
			 const struct view *fact)
{
	const struct runtime *runtime = in->code->language->runtime;
	bool has_rival = false;

	for (const struct view *view = typing->views; view < typing->views + typing->view_count;
	     view++) {
		struct shape *shape = dwi_shape_without_arrays(view->pointing.shape);

		if (view->source != SOURCE_DEFINITION || view->pointing.rank < RANK_DEFINED)
			continue;
		if (dwi_shape_same(shape, dwi_shape_without_arrays(fact->pointing.shape)) ||
		    (runtime && shape->name && strstr(shape->name, runtime->erased_mark)))
			return false;
		has_rival = true;
	}
	return has_rival;
}

void dwi_gather_views(struct inference *in, struct value value, uint32_t step,
		      struct candidates *list)
{
	const struct typing *typing = typing_at(in, value.node);

	if (typing->proofs) {
		gather_proven(in, value, step, list);
		return;
	}
	for (unsigned i = 0; i < typing->view_count; i++) {
		struct pointing pointing = rank_view(in, &typing->views[i], step);

		pointing.offset = wrap_add(pointing.offset, value.offset);
		if (in->code->language->has_loose_locations &&
		    typing->views[i].source != SOURCE_DEFINITION &&
		    is_overruled(in, typing, &typing->views[i])) {
			pointing.rank = MIN(pointing.rank, RANK_LATER);
			pointing.evidence = DWT_EVIDENCE_INFERRED;
		}
		dwi_add_candidate(list, pointing);
	}
}

static int compare_objects(const void *left_item, const void *right_item)
{
	const struct frame_object *left = *(struct frame_object *const *)left_item;
	const struct frame_object *right = *(struct frame_object *const *)right_item;
	int order = COMPARE(left->key.start, right->key.start);

	if (!order)
		order = COMPARE(left->key.size, right->key.size);
	return order ? order
		     : COMPARE(left->view.bindings[0].span.first_step,
			       right->view.bindings[0].span.first_step);
}

static void sort_frame(struct inference *in)
{
	int64_t reach = INT64_MIN;

	VEC_SORT(&in->frame_objects, compare_objects);
	VEC_FOR_EACH(object, &in->frame_objects) {
		reach = MAX(reach, (*object)->key.start + (int64_t)((*object)->key.size &
								    (MAX_OBJECT_SIZE * 2 - 1)));
		(*object)->reach = reach;
	}
	in->is_frame_sorted = true;
}

/*
 * Scopes share the frame's room, so away from its own steps an object counts by its nearness.
 * Returns whether the object is a variable that has the room now.
 */
static bool add_frame_candidate(struct inference *in, const struct frame_object *object,
				struct form form, uint32_t step, struct candidates *list)
{
	struct pointing pointing = rank_view(in, &object->view, step);
	bool is_declared = object->key.kind == FRAME_LASTING;

	pointing.shape = object->key.shape;
	pointing.offset = form.offset - object->key.start + (int64_t)object->key.piece_offset;
	pointing.stride = form.stride;
	pointing.is_object = true;
	pointing.origin = ORIGIN_FRAME;
	if (object->key.kind == FRAME_PASSING && (pointing.rank < RANK_ACTIVE || form.stride.unit))
		return false;

	if (pointing.rank < RANK_ACTIVE) {
		pointing.rank = RANK_USED;
		pointing.variable = is_declared ? pointing.variable : NULL;
	}
	dwi_add_candidate(list, pointing);
	return is_declared && pointing.rank >= RANK_ACTIVE && !pointing.shape->is_declaration;
}

/* How many objects start at or before the offset. */
static size_t objects_up_to(const struct inference *in, int64_t offset)
{
	size_t low = 0, high = in->frame_objects.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (in->frame_objects.items[middle]->key.start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int64_t finest_step(struct form form)
{
	return form.stride.unit ? form.stride.steps[dwi_stride_count(form.stride) - 1] : 0;
}

static void gather_frame(struct inference *in, struct form form, uint32_t step,
			 struct candidates *list)
{
	/* An index may start an element before its array, or after it. */
	int64_t reach = (int64_t)magnitude(finest_step(form));
	int64_t first = form.offset - reach, last = form.offset + reach;
	unsigned start = list->count, kept = start;
	bool is_taken = false;

	if (!in->is_frame_sorted)
		sort_frame(in);
	for (size_t i = objects_up_to(in, last);
	     i-- > 0 && in->frame_objects.items[i]->reach > first;) {
		const struct frame_object *object = in->frame_objects.items[i];

		if (object->key.start + (int64_t)object->key.size > first)
			is_taken |= add_frame_candidate(in, object, form, step, list) &&
				    !form.stride.unit;
	}
	for (unsigned i = start; is_taken && i < list->count; i++)
		if (list->items[i].rank >= RANK_ACTIVE)
			list->items[kept++] = list->items[i];
	list->count = is_taken ? kept : list->count;
}

bool dwi_global_of_form(struct inference *in, struct form form, struct global *global,
			int64_t *offset)
{
	enum data_space space = form.area == AREA_IMAGE	   ? SPACE_STATIC
				: form.area == AREA_THREAD ? SPACE_THREAD
							   : SPACE_PER_CPU;
	uint64_t address = form.offset;

	if (space == SPACE_THREAD)
		address -= dwi_image_tls_start(in->code->image);
	if (!SUCCEEDS(in, dwi_find_global(in->code->sources.debuginfo, description_of(in->code),
					  space, address, global)))
		return false;
	*offset = (int64_t)(address - global->address);
	return true;
}

/* The variable `skip` bytes on from the form; the candidate still points where the form does. */
static bool add_global(struct inference *in, struct form form, int64_t skip,
		       struct candidates *list)
{
	struct pointing pointing = { .stride = form.stride,
				     .rank = RANK_IN_SCOPE,
				     .origin = ORIGIN_GLOBAL,
				     .nearness = nearness(0, 0, true),
				     .evidence = DWT_EVIDENCE_VARIABLE,
				     .is_object = true,
				     .is_global = true };
	struct global global;

	form.offset = wrap_add(form.offset, skip);
	if (!dwi_global_of_form(in, form, &global, &pointing.offset) ||
	    (skip && (uint64_t)(pointing.offset - skip) < global.size))
		return false;
	if (!global.is_described &&
	    !(global.symbol && in->code->sources.find_elsewhere(
				       in->code->sources.data, global.symbol, &global.description)))
		return false;
	pointing.shape = dwi_shape_complete(dwi_entry_type(&global.description));
	pointing.variable = dwi_entry_name(&global.description);
	pointing.offset -= skip;
	if (pointing.shape)
		dwi_add_candidate(list, pointing);
	return pointing.shape;
}

/* x(i, j) is counted from a column and an element before x, which may be deep in its neighbour. */
static struct form past_first_columns(struct form form)
{
	for (unsigned i = 1; i < dwi_stride_count(form.stride); i++)
		form.offset = wrap_add(form.offset, MAX(form.stride.steps[i - 1], 0));
	return form;
}

void dwi_gather(struct inference *in, struct value value, uint32_t step, struct candidates *list)
{
	struct form form = dwi_form_of(in->code, value);

	if (in->code->language->counts_from_one)
		form = past_first_columns(form);
	if (form.area == AREA_FRAME) {
		if (magnitude(form.offset) < MAX_OBJECT_SIZE)
			gather_frame(in, form, step, list);
	} else if (form.area == AREA_IMAGE || (form.area > AREA_FRAME && form.stride.unit != 1)) {
		/* With a stride of 1, a thread's or CPU's base was added to some pointer. */
		add_global(in, form, 0, list);
		if (form.stride.unit)
			add_global(in, form, finest_step(form), list);
	}
	dwi_gather_views(in, value, step, list);
}
