/* How an access sits in one candidate, which may be an element of an array or a part of another. */
#include "infer/inference.h"

enum {
	MAX_ACCESSES_CHECKED = 48,
	/* A copy of a whole array of scalars is made of vector moves. */
	VECTOR_SIZE = 16,
};

struct probe dwi_probe_of(const struct reference *reference)
{
	const struct memory_operand *operand = &reference->operand;

	return (struct probe){ .size = operand->flags & MEMORY_PREFETCH ? 0 : operand->size,
			       .class = operand->data_class == DATA_INTEGER ? PROBE_INTEGER
					: operand->data_class == DATA_FLOAT ? PROBE_FLOAT
									    : PROBE_ANY };
}

/* A pointer to a scalar is as likely one to an array of them. */
static void fit_scalar(const struct pointing *candidate, struct probe probe, bool is_array,
		       struct placement *placement)
{
	uint64_t size = candidate->shape->size;
	uint32_t width = probe.size;

	if (!is_array && (candidate->stride.unit || (uint64_t)probe.offset + width > size))
		return;
	probe.offset = modulo(probe.offset, size);
	if (probe.offset == 0 && width > size && width % size == 0)
		probe.size = size;
	dwi_shape_locate(candidate->shape, &probe, placement);
	if (width > probe.size)
		placement->fit = MIN(placement->fit,
				     size == 1 || width < VECTOR_SIZE ? FIT_BYTES : FIT_WIDE);
	placement->is_indexed = candidate->stride.unit;
}

/* An access to one element of an array of the shape, which may run on into the next. */
static void fit_element(struct shape *shape, struct probe probe, struct placement *placement)
{
	probe.offset = modulo(probe.offset, shape->size);
	probe.stride = dwi_stride_within(probe.stride, shape->size);
	probe.wraps = true;
	if (probe.size >= VECTOR_SIZE || probe.size % shape->size == 0)
		probe.size = MIN(probe.size, shape->size - probe.offset);
	dwi_shape_locate(shape, &probe, placement);
	placement->is_indexed = true;
}

/* Whether a step that is a multiple of a struct's size may as well stay in its last array. */
static bool may_walk_tail(const struct placement *tail, uint64_t step)
{
	if (!tail->count || tail->element_step == step)
		return tail->count;
	if (tail->is_shifted)
		return false;
	/* Bytes are walked a word or a few vectors at a time, but hardly in other steps. */
	return tail->places[0].leaf->size > 1 ||
	       ((step & (step - 1)) == 0 && step <= 8 * VECTOR_SIZE);
}

/* An index that is scaled by the size of a struct with an open end may mean either array. */
static void fit_open_ended(const struct pointing *candidate, struct probe probe,
			   struct placement *placement)
{
	struct shape *shape = candidate->shape;
	uint64_t step = magnitude(probe.stride.steps[0]);
	struct placement element;

	dwi_shape_locate(shape, &probe, placement);
	if (candidate->is_object)
		return;
	fit_element(shape, probe, &element);
	if (!may_walk_tail(placement, step) ||
	    (element.fit > placement->fit && placement->element_step != step &&
	     (shape->open_end != END_FLEXIBLE || (uint64_t)probe.offset < shape->size)))
		*placement = element;
}

/* Where an index counts bytes, or has an unknown scale, the constant part is taken at its word. */
static void fit_unscaled(struct shape *shape, struct probe probe, bool is_array,
			 struct placement *placement)
{
	unsigned last = dwi_stride_count(probe.stride) - 1;

	if (magnitude(probe.stride.steps[last]) != 1)
		return;
	probe.stride = dwi_stride_without(probe.stride, last);
	fit_element(shape, probe, placement);
	placement->fit = placement->fit < FIT_MOVED ? FIT_NONE : is_array ? FIT_BYTES : FIT_LOOSE;
}

static void fit_aggregate(struct inference *in, const struct pointing *candidate,
			  struct probe probe, bool is_array, struct placement *placement)
{
	struct shape *shape = candidate->shape;
	bool is_repeated = dwi_stride_repeats(candidate->stride, shape->size);

	dwi_shape_load(shape);
	probe.stride = candidate->stride;
	if (is_array || (is_repeated && !candidate->is_object && !shape->open_end))
		fit_element(shape, probe, placement);
	else if (is_repeated && shape->open_end)
		fit_open_ended(candidate, probe, placement);
	else
		dwi_shape_locate(shape, &probe, placement);
	if (placement->count ||
	    (!is_array && (candidate->is_object || shape->open_end == END_FLEXIBLE)))
		return;
	if (probe.stride.unit)
		fit_unscaled(shape, probe, is_array, placement);
	else if (!is_array && dwi_is_array_type(in, shape))
		fit_element(shape, probe, placement);
}

/*
 * Whether the index would leave a variable at its first step, as b[i - 1] leaves what precedes b.
 */
static bool is_at_edge(const struct pointing *array)
{
	unsigned count = dwi_stride_count(array->stride);

	return count && array->is_object && array->shape->size &&
	       (uint64_t)wrap_add(array->offset, array->stride.steps[count - 1]) >=
		       array->shape->size;
}

/* Compilers merge small members into one move, but a guess should not rest on that. */
static bool fits_whole(enum fit fit, uint32_t size, const struct shape *shape)
{
	return fit > FIT_WIDE || (fit == FIT_WIDE && (size >= VECTOR_SIZE || size == shape->size));
}

static bool is_likely_neighbour(const struct pointing *candidate, enum fit fit, uint32_t size)
{
	if (candidate->stride.unit == 0 && dwi_is_loner(candidate->shape))
		return false;
	return fits_whole(fit, size, candidate->shape) ||
	       (fit == FIT_PART && candidate->stride.unit == candidate->shape->size);
}

void dwi_fit(struct inference *in, struct pointing *candidate, struct probe probe,
	     struct placement *placement)
{
	struct shape *shape = candidate->shape;
	bool is_array = shape->kind == DWT_TYPE_ARRAY;
	bool is_outside = candidate->offset < 0 ||
			  (shape->size && (uint64_t)candidate->offset >= shape->size);
	bool leaves_array = is_array && !is_outside && is_at_edge(candidate);

	dwi_clear_placement(placement);
	if (shape->kind == SHAPE_VTABLE && probe.size == shape->size) {
		placement->fit = FIT_EXACT;
		placement->places[placement->count++] = (struct place){ .leaf = shape };
		return;
	}
	if (is_array && candidate->is_object && is_outside && !candidate->stride.unit)
		return;
	if (is_array && candidate->stride.unit && shape->size &&
	    candidate->stride.unit >= shape->size && candidate->is_object)
		return;
	/* Rows of unknown length are stepped over in whole elements, however that is computed. */
	if (is_array && shape->target->kind == DWT_TYPE_ARRAY && !shape->target->size &&
	    candidate->stride.unit)
		candidate->stride = dwi_stride_with((struct stride){ 0 },
						    (int64_t)dwi_shape_without_arrays(shape)->size);
	candidate->shape = shape = dwi_shape_without_arrays(shape);
	probe.offset = candidate->offset;
	if (shape->size == 0 || shape->kind >= SHAPE_FUNCTION)
		return;
	if (dwi_shape_is_aggregate(shape))
		fit_aggregate(in, candidate, probe, is_array, placement);
	else
		fit_scalar(candidate, probe, is_array || !candidate->is_object, placement);
	placement->is_neighbour =
		!is_array && is_outside && !shape->open_end && !placement->is_shifted;
	if (placement->is_neighbour && dwi_shape_is_aggregate(shape) &&
	    !is_likely_neighbour(candidate, placement->fit, probe.size))
		placement->fit = FIT_NONE;
	if (placement->fit == FIT_NONE)
		placement->count = 0;
	placement->is_at_edge = leaves_array;
	placement->is_shifted |= is_array && is_outside && candidate->is_object;
}

bool dwi_holds(struct inference *in, const struct pointing *outer, const struct pointing *inner,
	       struct place *place)
{
	struct shape *shape = dwi_shape_without_arrays(outer->shape),
		     *part = dwi_shape_without_arrays(inner->shape);
	struct probe start = { .offset = wrap_subtract(outer->offset, inner->offset),
			       .stride = outer->stride };

	if (shape->size == 0 || (part->size == 0 && !part->is_declaration) ||
	    shape->kind >= SHAPE_FUNCTION)
		return false;
	dwi_shape_load(shape);
	if (part->size > shape->size && !shape->open_end)
		return false;
	/* An index that stays within the part does not move the part. */
	for (unsigned i = dwi_stride_count(start.stride); i-- > 0;)
		if (magnitude(start.stride.steps[i]) < part->size &&
		    dwi_stride_has(inner->stride, start.stride.steps[i]))
			start.stride = dwi_stride_without(start.stride, i);
	start.wraps = shape != outer->shape ||
		      (dwi_stride_repeats(start.stride, shape->size) && !shape->open_end) ||
		      ((uint64_t)start.offset >= shape->size && !outer->is_object &&
		       dwi_is_array_type(in, shape));
	if (start.wraps)
		start.stride = dwi_stride_within(start.stride, shape->size);
	return dwi_shape_find_part(shape, &start, part, place);
}

unsigned dwi_count_misfits(struct inference *in, uint32_t node, struct pointing pointing,
			   uint32_t step)
{
	uint32_t index = typing_at(in, node)->first_reference;
	struct placement placement;
	unsigned misfits = 0;

	for (int i = 0; i < MAX_ACCESSES_CHECKED && index != NO_INDEX; i++) {
		const struct reference *reference = &in->code->references.items[index];
		struct pointing candidate = pointing;

		index = in->notes[index].next;
		/* Paths that exclude each other may see different types through one value. */
		if (!may_both_run(in->code, step, reference->step))
			continue;
		candidate.offset =
			wrap_add(candidate.offset, address_of(in->code, reference).offset);
		dwi_fit(in, &candidate, dwi_probe_of(reference), &placement);
		if (placement.fit < FIT_PART)
			misfits += MISFIT;
		else
			misfits += !fits_whole(placement.fit, reference->operand.size,
					       candidate.shape);
	}
	return misfits;
}
