/* The type of a value that comes from several paths is what all of them agree on. */
#include "infer/inference.h"

uint32_t dwi_input_count(const struct node *node)
{
	return node->kind == KIND_JOIN ? node->input_count : 2;
}

struct value dwi_input(const struct inference *in, const struct node *node, uint32_t index,
		       uint32_t *step)
{
	if (node->kind != KIND_JOIN) {
		*step = node->step;
		return index ? node->b : node->a;
	}
	*step = dwi_last_step(
		in->code,
		&in->code->blocks.items[in->code->blocks.items[node->block].predecessors[index]]);
	return node->inputs[index];
}

/* A stride must step from element to element: of an array of the shape, or of one within it. */
static bool is_plausible_stride(struct inference *in, const struct pointing *pointing)
{
	struct shape *shape = dwi_shape_without_arrays(pointing->shape);
	struct probe probe = { .offset = pointing->offset, .stride = pointing->stride };
	bool may_repeat = !pointing->is_object || shape != pointing->shape;

	if (shape->size == 0)
		return false;
	if (!dwi_shape_is_aggregate(shape) || pointing->stride.unit == 1)
		return may_repeat || pointing->stride.unit == 1;
	if (may_repeat && dwi_stride_repeats(probe.stride, shape->size)) {
		dwi_shape_load(shape);
		if (!shape->open_end && is_credible(pointing))
			dwi_note_array_type(in, shape);
		probe.stride = dwi_stride_within(probe.stride, shape->size);
		probe.wraps = true;
		if (!probe.stride.unit)
			return true;
	}
	return dwi_shape_admits(shape, &probe);
}

static struct pointing weakened(struct pointing kept, const struct pointing *other)
{
	kept.rank = MIN(kept.rank, other->rank);
	kept.evidence = MIN(kept.evidence, other->evidence);
	kept.is_object &= other->is_object;
	if (kept.variable != other->variable) {
		kept.variable = NULL;
		kept.is_global = false;
	}
	return kept;
}

/* For an array, its element; so that a walk over one array can meet a pointer into another. */
static struct pointing as_element(struct pointing pointing)
{
	struct shape *element = dwi_shape_without_arrays(pointing.shape);

	if (element != pointing.shape && element->size) {
		pointing.shape = element;
		pointing.offset = modulo(pointing.offset, element->size);
		pointing.stride = dwi_stride_with(pointing.stride, (int64_t)element->size);
		pointing.is_object = false;
	}
	return pointing;
}

/* Paths that are a few steps apart along one array make no new kind of step. */
static struct stride met_stride(const struct pointing *left, const struct pointing *right)
{
	struct stride all = dwi_stride_with(dwi_stride_sum(left->stride, right->stride),
					    wrap_subtract(right->offset, left->offset));
	uint64_t size = left->shape->size;

	if (!all.steps[1] || left->is_object || left->shape->kind == DWT_TYPE_ARRAY)
		return all;
	if (!dwi_shape_is_aggregate(left->shape))
		return dwi_stride_with((struct stride){ 0 }, all.unit);
	if (!left->shape->open_end && dwi_stride_repeats(all, size))
		return dwi_stride_with(dwi_stride_within(all, size), (int64_t)size);
	for (unsigned i = dwi_stride_count(all) - 1; i-- > 0;)
		if (!dwi_stride_has(left->stride, all.steps[i]) &&
		    all.steps[i] % all.steps[i + 1] == 0)
			all = dwi_stride_without(all, i);
	return all;
}

static void meet_pair(struct inference *in, struct pointing left, struct pointing right,
		      struct candidates *list)
{
	struct pointing met;

	if (left.shape != right.shape) {
		left = as_element(left);
		right = as_element(right);
	}
	if (dwi_shape_same(left.shape, right.shape)) {
		met = weakened(left, &right);
		met.stride = met_stride(&left, &right);
		if (left.offset == right.offset || is_plausible_stride(in, &met))
			dwi_add_candidate(list, met);
	} else if (dwi_holds(in, &left, &right, NULL)) {
		dwi_add_candidate(list, weakened(right, &left));
	} else if (dwi_holds(in, &right, &left, NULL)) {
		dwi_add_candidate(list, weakened(left, &right));
	}
}

/* &a->list and &b->list have nothing in common but the member that each points at. */
static void meet_in_part(struct inference *in, const struct pointing *left,
			 const struct pointing *right, struct candidates *list)
{
	struct pointing whole = *left, part = *left;
	struct placement placement;
	const struct path *path = &placement.places[0].path;

	dwi_fit(in, &whole, (struct probe){ 0 }, &placement);
	if (placement.count != 1 || placement.fit != FIT_EXACT)
		return;
	part.shape = whole.shape;
	part.offset = (int64_t)placement.places[0].offset;
	part.stride = (struct stride){ 0 };
	part.is_object = part.is_global = false;
	part.variable = NULL;
	for (unsigned i = 0; i < path->length; i++) {
		const struct field *field = path->steps[i];

		part.shape = field ? field->shape : part.shape->target;
		part.offset = field ? part.offset - (int64_t)field->offset
				    : modulo(part.offset, part.shape->size);
		if (part.shape->kind != DWT_TYPE_ARRAY && dwi_holds(in, right, &part, NULL)) {
			dwi_add_candidate(list, weakened(part, right));
			return;
		}
	}
}

/* Whether the list has a type other than plain bytes, which any pointer may be cast to. */
static bool is_firm(const struct candidates *list)
{
	for (unsigned i = 0; i < list->count; i++)
		if (is_credible(&list->items[i]) &&
		    !is_byte(dwi_shape_without_arrays(list->items[i].shape)) &&
		    !list->items[i].shape->is_declaration)
			return true;
	return false;
}

static void copy_candidates(struct candidates *to, const struct candidates *from)
{
	to->count = from->count;
	for (unsigned i = 0; i < from->count; i++)
		to->items[i] = from->items[i];
}

static const struct pointing *find_twin(const struct candidates *list,
					const struct pointing *pointing)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->items[i].shape == pointing->shape &&
		    list->items[i].offset == pointing->offset &&
		    dwi_stride_same(list->items[i].stride, pointing->stride))
			return &list->items[i];
	return NULL;
}

/* Narrows `common` by one more input. False if the two contradict each other. */
static bool meet(struct inference *in, const struct node *node, struct candidates *common,
		 const struct candidates *input)
{
	struct candidates met;

	met.count = 0;
	for (unsigned i = 0; i < common->count; i++) {
		const struct pointing *twin = find_twin(input, &common->items[i]);

		if (twin && twin->rank >= MIN(common->items[i].rank, RANK_DEFINED))
			dwi_add_candidate(&met, weakened(common->items[i], twin));
		else
			for (unsigned j = 0; j < input->count; j++)
				meet_pair(in, common->items[i], input->items[j], &met);
	}
	for (unsigned i = 0; i < common->count && !met.count; i++)
		for (unsigned j = 0; j < input->count; j++)
			meet_in_part(in, &common->items[i], &input->items[j], &met);
	if (met.count) {
		copy_candidates(common, &met);
		return true;
	}
	if (is_firm(common) == is_firm(input))
		return false;
	typing_of(in, node)->has_untyped_input = true;
	if (is_firm(input))
		copy_candidates(common, input);
	return true;
}

/* A compiler may start a pointer anywhere, and reach the array by the displacement of each use. */
static bool has_arrays_for(struct shape *shape, struct stride steps)
{
	for (unsigned i = 0; i < dwi_stride_count(steps); i++)
		if (!dwi_shape_has_array_for(shape, steps.steps[i]))
			return false;
	return true;
}

static void apply_steps(struct inference *in, struct stride steps, struct candidates *list)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < list->count; i++) {
		struct pointing pointing = list->items[i];

		pointing.stride = dwi_stride_sum(pointing.stride, steps);
		if (is_plausible_stride(in, &pointing) || has_arrays_for(pointing.shape, steps))
			list->items[kept++] = pointing;
	}
	list->count = kept;
}

void dwi_define_join(struct inference *in, uint32_t index, struct candidates *list)
{
	const struct node *node = node_at(in->code, index);
	struct value previous = { 0, index };
	struct candidates input;
	struct stride own_steps = { 0 };

	typing_of(in, node)->has_untyped_input = false;
	for (uint32_t i = 0, step; i < dwi_input_count(node) && !typing_of(in, node)->is_conflicted;
	     i++) {
		struct value value = dwi_input(in, node, i, &step);
		const struct node *source = node_at(in->code, value.node);

		if (value.node == index)
			own_steps = dwi_stride_with(own_steps, value.offset);
		if (value.node == index || same_value(value, previous))
			continue;
		previous = value;
		input.count = 0;
		if (node->form.area == AREA_NONE)
			dwi_gather(in, value, step, &input);
		else
			dwi_gather_views(in, value, step, &input);
		/* A null pointer has every type, and a loop's later values have had no turn yet. */
		if (!input.count)
			typing_of(in, node)->has_untyped_input |=
				value.node != NODE_ZERO &&
				(typing_of(in, source)->computed_at || source->kind == KIND_FIXED ||
				 source->kind == KIND_NUMBER);
		else if (!list->count)
			copy_candidates(list, &input);
		else
			typing_of(in, node)->is_conflicted = !meet(in, node, list, &input);
	}
	if (typing_of(in, node)->is_conflicted)
		list->count = 0;
	if (own_steps.unit)
		apply_steps(in, own_steps, list);
	for (unsigned i = 0; i < list->count && typing_of(in, node)->has_untyped_input; i++) {
		list->items[i].rank = MIN(list->items[i].rank, RANK_USED);
		list->items[i].evidence = DWT_EVIDENCE_INFERRED;
		list->items[i].variable = NULL;
		list->items[i].is_object = list->items[i].is_global = false;
	}
}
