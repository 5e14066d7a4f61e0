#include "type/locate.h"

/* Unions within unions multiply the places to try; real types need a few hundred visits. */
enum {
	VISIT_BUDGET = 4096,
	MAX_SHIFT = 2, /* elements by which an index may start outside its array */
	MAX_UNROLLED_SHIFT = 8,
};

/* A position on the way down from the object to a scalar. */
struct cursor {
	uint64_t offset;      /* in the current shape */
	struct stride stride; /* what no array has explained yet */
	uint8_t odd_steps;    /* that are not just one element of some array */
	uint64_t head_start;  /* the most elements that lie behind some index as it starts */
	uint64_t skipped;     /* bytes of whole elements that an unknown index makes meaningless */
	bool is_open;	      /* nothing follows the current shape, so its last array may run on */
	bool is_indexed;
	uint32_t element_step;
	bool is_past_bound; /* beyond the one element that its array declares */
};

struct descent {
	struct shape *top;
	struct shape *part; /* if a part is sought, and not a scalar */
	struct probe probe;
	struct path path;
	unsigned budget;
	struct placement *placement;
	/* As the cursor had them at the last place that was kept. */
	uint8_t odd_steps;
	uint64_t head_start;
};

uint32_t dwi_fields_between(const struct shape *shape, uint64_t low, uint64_t high, uint32_t *first)
{
	uint32_t end = dwi_count_at_most(shape->fields, shape->field_count, sizeof(*shape->fields),
					 high - 1);

	for (*first = end; *first > 0 && shape->fields[*first - 1].reach > low;)
		--*first;
	return end;
}

static void keep_place(struct descent *descent, struct shape *leaf, struct cursor at, enum fit fit)
{
	struct placement *placement = descent->placement;
	struct place *place;

	if (fit == FIT_NONE || fit < placement->fit)
		return;
	if (fit > placement->fit)
		placement->count = 0;
	if (placement->count == MAX_ARMS)
		return;
	placement->fit = fit;
	placement->is_indexed = at.is_indexed;
	placement->element_step = at.element_step;
	placement->has_odd_steps = at.odd_steps;
	descent->odd_steps = at.odd_steps;
	descent->head_start = at.head_start;
	place = &placement->places[placement->count++];
	place->path.length = descent->path.length;
	for (unsigned i = 0; i < descent->path.length; i++)
		place->path.steps[i] = descent->path.steps[i];
	place->leaf = leaf;
	place->offset = descent->probe.offset - at.skipped;
	place->leaf_offset = at.offset;
}

/* Whether a scalar spans the boundary just before offset, in every arm that reaches there. */
static bool splits_scalar(const struct shape *shape, uint64_t offset, unsigned *budget)
{
	uint32_t first, end;
	bool splits = false;

	if (offset == 0 || *budget == 0)
		return false;
	--*budget;
	if (shape->kind == DWT_TYPE_ARRAY)
		return shape->target->size &&
		       splits_scalar(shape->target, offset % shape->target->size, budget);
	if (!dwi_shape_is_aggregate(shape))
		return offset < shape->size;
	for (end = dwi_fields_between(shape, offset - 1, offset, &first); first < end; first++) {
		const struct field *field = &shape->fields[first];

		if (field->offset + field->size < offset)
			continue;
		splits = !field->bit_size &&
			 splits_scalar(field->shape, offset - field->offset, budget);
		if (!splits)
			break;
	}
	return splits;
}

static enum fit fit_of_wide(struct descent *descent, struct cursor at)
{
	uint64_t end = descent->probe.offset + descent->probe.size;

	if (end > descent->top->size && !descent->top->open_end)
		return FIT_NONE;
	if (at.offset || splits_scalar(descent->top, end, &descent->budget))
		return FIT_LOOSE;
	return FIT_WIDE;
}

static enum fit fit_of_scalar(struct descent *descent, const struct shape *leaf, struct cursor at)
{
	const struct path *path = &descent->path;
	const struct field *field = path->length ? path->steps[path->length - 1] : NULL;
	const struct probe *probe = &descent->probe;
	bool is_float = leaf->kind == DWT_TYPE_FLOAT;

	if (leaf->is_declaration)
		return FIT_BYTES;
	if (field && field->bit_size)
		return probe->class == PROBE_FLOAT ? FIT_LOOSE : FIT_MOVED;
	if (probe->size == 0)
		return at.offset ? FIT_LOOSE : FIT_EXACT;
	if (at.offset == 0 && probe->size == leaf->size)
		return probe->class != PROBE_ANY && is_float != (probe->class == PROBE_FLOAT)
			       ? FIT_MOVED
			       : FIT_EXACT;
	/* An x87 long double has ten bytes in sixteen. */
	if (at.offset + probe->size <= leaf->size)
		return leaf->kind == DWT_TYPE_POINTER || (is_float && leaf->size < 16) ? FIT_LOOSE
										       : FIT_PART;
	if (path->length && !field && leaf->size == 1)
		return MIN(fit_of_wide(descent, at), FIT_BYTES);
	return fit_of_wide(descent, at);
}

static void visit(struct descent *descent, struct shape *shape, struct cursor at);

static void visit_step(struct descent *descent, const struct field *step, struct shape *shape,
		       struct cursor at)
{
	if (descent->path.length == MAX_PATH_STEPS)
		return;
	descent->path.steps[descent->path.length++] = step;
	visit(descent, shape, at);
	descent->path.length--;
}

/* Takes the steps that go from element to element of the array. */
static void explain_steps(struct shape *array, bool runs_on, struct cursor *at)
{
	uint64_t element_size = array->target->size;
	bool is_indexed = false;

	for (unsigned i = dwi_stride_count(at->stride); i-- > 0;) {
		int64_t step = at->stride.steps[i];

		if (!runs_on && magnitude(step) >= array->size)
			break;
		is_indexed = true;
		if (magnitude(step) % element_size) {
			/* Among scalars, a finer step still finds one of them. */
			if (!dwi_shape_is_aggregate(array->target) &&
			    array->target->kind != DWT_TYPE_ARRAY)
				at->stride = dwi_stride_with(dwi_stride_without(at->stride, i), 1);
			continue;
		}
		at->stride = dwi_stride_without(at->stride, i);
		if (magnitude(step) == element_size) {
			at->element_step = MAX(at->element_step, element_size);
			at->odd_steps -= at->odd_steps > 0;
		}
		if (!runs_on)
			at->head_start =
				MAX(at->head_start,
				    (step > 0 ? at->offset : array->size - 1 - at->offset) /
					    element_size);
	}
	at->is_indexed |= is_indexed;
	at->skipped += is_indexed ? at->offset - at->offset % element_size : 0;
}

static void visit_array(struct descent *descent, struct shape *array, struct cursor at)
{
	uint64_t element_size = array->target->size;
	bool runs_on = at.is_open && array->open_end;

	if (element_size == 0 || (at.offset >= array->size && !runs_on))
		return;
	at.is_past_bound |=
		at.offset >= array->size && array->open_end == END_ONE_ELEMENT && !at.stride.unit;
	if (at.stride.unit)
		explain_steps(array, runs_on, &at);
	at.offset %= element_size;
	at.is_open = false;
	visit_step(descent, NULL, array->target, at);
}

/* Whether nothing is left of the index but, in an array, a number of bytes of unknown scale. */
static bool is_explained(const struct cursor *at)
{
	return !at->stride.unit || (at->is_indexed && magnitude(at->stride.steps[0]) == 1);
}

static void visit_fields(struct descent *descent, struct shape *shape, struct cursor at)
{
	uint32_t first, end = dwi_fields_between(shape, at.offset, at.offset + 1, &first);
	bool is_union = shape->kind == DWT_TYPE_UNION;

	if (at.is_open && shape->open_end)
		first = is_union ? 0 : MIN(first, shape->field_count - 1);
	for (uint32_t i = first; i < end; i++) {
		const struct field *field = &shape->fields[i];
		struct cursor inner = at;

		inner.offset -= field->offset;
		inner.is_open &= is_union || i + 1 == shape->field_count;
		if (inner.offset < field->size || (inner.is_open && field->shape->open_end))
			visit_step(descent, field, field->shape, inner);
		/* The bit-fields of one byte are one place; a mask tells them apart later. */
		if (field->bit_size && inner.offset < field->size && !is_union)
			break;
	}
}

static void visit_variants(struct descent *descent, struct shape *shape, struct cursor at)
{
	const struct tag_witness *witness = descent->probe.witness;
	bool is_excluded[MAX_VARIANTS] = { false };

	witness->exclude(witness, shape, at.offset, is_excluded);
	at.is_open = false;
	for (uint32_t i = 0; i < shape->field_count; i++) {
		const struct field *field = &shape->fields[i];
		struct cursor inner = at;

		inner.offset -= field->offset;
		if (inner.offset < field->size && !is_excluded[i])
			visit_step(descent, field, field->shape, inner);
	}
}

static void visit(struct descent *descent, struct shape *shape, struct cursor at)
{
	enum fit fit;

	if (descent->budget == 0)
		return;
	descent->budget--;
	if (descent->part && at.offset == 0 && is_explained(&at) &&
	    dwi_shape_same(shape, descent->part)) {
		keep_place(descent, shape, at, FIT_EXACT);
		descent->budget = 0;
	} else if (shape->kind == DWT_TYPE_ARRAY) {
		visit_array(descent, shape, at);
	} else if (shape->has_variants && descent->probe.witness &&
		   shape->field_count <= MAX_VARIANTS) {
		visit_variants(descent, shape, at);
	} else if (dwi_shape_is_aggregate(shape) && !shape->is_declaration) {
		visit_fields(descent, shape, at);
	} else if (!descent->part && is_explained(&at)) {
		fit = fit_of_scalar(descent, shape, at);
		/* Single bytes at an unknown place are no part of any one scalar. */
		if (at.stride.unit && fit == FIT_PART)
			return;
		keep_place(descent, shape, at,
			   at.stride.unit || at.is_past_bound ? MIN(fit, FIT_BYTES) : fit);
	}
}

static void search_at(struct descent *descent, int64_t offset)
{
	if (descent->probe.wraps)
		offset = modulo(offset, descent->top->size);
	if (offset < 0 || (uint64_t)offset > MAX_OBJECT_SIZE ||
	    ((uint64_t)offset >= descent->top->size && !descent->top->open_end))
		return;
	descent->probe.offset = offset;
	visit(descent, descent->top,
	      (struct cursor){ .offset = offset,
			       .stride = descent->probe.stride,
			       .odd_steps = dwi_stride_count(descent->probe.stride),
			       .is_open = !descent->probe.wraps });
}

static bool are_same_path(const struct path *left, const struct path *right)
{
	return left->length == right->length &&
	       memcmp(left->steps, right->steps, left->length * sizeof(*left->steps)) == 0;
}

/* The better the fit, and the more steps that are just one element, the likelier a place is. */
static unsigned merit_of(const struct descent *descent)
{
	enum fit fit = MIN(descent->placement->fit, FIT_WIDE);

	return fit ? fit * (MAX_STRIDE_STEPS + 1) + MAX_STRIDE_STEPS - descent->odd_steps : 0;
}

/* The search for the likeliest start of an index. */
struct shifting {
	struct descent *descent;
	struct placement *best;
	unsigned merit, steps_taken; /* of the best */
	unsigned finest_reach;	     /* how many of the finest step may be taken */
	bool is_tied;
};

static void try_start(struct shifting *search, int64_t offset, unsigned steps_taken)
{
	struct descent *descent = search->descent;
	struct placement *other = descent->placement, *best = search->best;
	/* The object may have a neighbour. That is enough to raise doubt, and no more. */
	bool is_beyond = !descent->probe.wraps && !descent->top->open_end &&
			 offset >= (int64_t)descent->top->size;
	unsigned merit;

	dwi_clear_placement(other);
	search_at(descent, is_beyond ? modulo(offset, descent->top->size) : offset);
	merit = merit_of(descent);
	if (!merit || merit < search->merit || (other->fit < FIT_WIDE && descent->odd_steps))
		return;
	if (!is_beyond && (merit > search->merit || steps_taken < search->steps_taken)) {
		*best = *other;
		best->is_shifted = true;
		search->merit = merit;
		search->steps_taken = steps_taken;
		search->is_tied = false;
	} else if (best->count && (steps_taken == search->steps_taken || !search->steps_taken)) {
		search->is_tied |= !are_same_path(&best->places[0].path, &other->places[0].path);
	}
}

static void try_starts(struct shifting *search, unsigned index, int64_t offset,
		       unsigned steps_taken)
{
	struct stride stride = search->descent->probe.stride;
	unsigned count = dwi_stride_count(stride);

	if (index == count && steps_taken)
		try_start(search, offset, steps_taken);
	for (unsigned i = 0;
	     index < count && i <= (index + 1 == count ? search->finest_reach : MAX_SHIFT); i++)
		try_starts(search, index + 1, offset + (int64_t)i * stride.steps[index],
			   steps_taken + i);
}

/* Whether both the start and one step on are whole members, of which the code may pick one. */
static bool may_be_choice(struct descent *descent, int64_t start)
{
	struct stride stride = descent->probe.stride;
	unsigned last = dwi_stride_count(stride) - 1, members = 0;

	descent->probe.stride = dwi_stride_without(stride, last);
	for (int i = 0; i < 2; i++) {
		const struct path *path = &descent->placement->places[0].path;

		dwi_clear_placement(descent->placement);
		search_at(descent, start + (int64_t)i * stride.steps[last]);
		members += descent->placement->fit == FIT_EXACT && path->length &&
			   path->steps[path->length - 1];
	}
	descent->probe.stride = stride;
	return members == 2;
}

/*
 * b[i - 1], and a pointer that is stepped before it is used, start an element or two outside their
 * array, and so perhaps in another. This tries each such start, and keeps the likeliest place.
 * Where the index could as well walk the array that it starts in as another, there is none.
 */
static void search_nearby(struct descent *descent, int64_t start)
{
	struct shifting search = { descent, descent->placement, merit_of(descent),
				   0,	    MAX_SHIFT,		false };
	struct placement other;

	if (magnitude(start) > MAX_OBJECT_SIZE)
		return;
	/* An unrolled loop has b[i - 4] too: that is as likely as an a[i + 4] at the same place. */
	if (search.best->element_step)
		search.finest_reach = MAX(MAX_SHIFT, MIN(descent->head_start, MAX_UNROLLED_SHIFT));
	descent->placement = &other;
	try_starts(&search, 0, start, 0);
	if (search.is_tied ||
	    (search.steps_taken > 1 && !descent->part && may_be_choice(descent, start)))
		dwi_clear_placement(search.best);
	descent->placement = search.best;
}

/* A copy of unknown length ends with a move of its last bytes. */
static void search_before_end(struct descent *descent, int64_t offset)
{
	search_at(descent, wrap_add(offset, descent->probe.size));
	descent->placement->is_shifted = descent->placement->count > 0;
}

/* A copy of a whole object may start in its padding. */
static void search_after_padding(struct descent *descent, int64_t offset)
{
	struct placement *placement = descent->placement;
	uint32_t size = descent->probe.size;

	if (offset < 0 || (uint64_t)offset + size > descent->top->size)
		return;
	for (uint32_t skip = 1; skip < MIN(size, 8) && !placement->count; skip++) {
		descent->probe.size = size - skip;
		search_at(descent, offset + skip);
		for (unsigned i = 0; i < placement->count; i++)
			placement->places[i].offset -= skip;
	}
	placement->fit = MIN(placement->fit, FIT_LOOSE);
}

static void start_search(struct descent *descent, struct shape *shape, const struct probe *probe,
			 struct placement *placement)
{
	descent->top = shape;
	descent->part = NULL;
	descent->odd_steps = 0;
	descent->head_start = 0;
	descent->probe = *probe;
	descent->path.length = 0;
	descent->budget = VISIT_BUDGET;
	descent->placement = placement;
	dwi_clear_placement(placement);
	dwi_shape_load(shape);
}

void dwi_shape_locate(struct shape *shape, const struct probe *probe, struct placement *placement)
{
	struct descent descent;

	start_search(&descent, shape, probe, placement);
	search_at(&descent, probe->offset);
	if (probe->stride.unit &&
	    (placement->fit < FIT_PART || descent.odd_steps || descent.head_start))
		search_nearby(&descent, probe->offset);
	/* Neither the width nor the steps match, so this is a walk over some other array. */
	if (placement->has_odd_steps && probe->stride.unit > 1 &&
	    (placement->fit == FIT_PART ||
	     (placement->fit == FIT_WIDE && probe->size <= sizeof(uint64_t))))
		dwi_clear_placement(placement);
	if (!placement->count && !probe->stride.unit)
		search_after_padding(&descent, probe->offset);
	else if (!placement->count && probe->stride.unit == 1 && probe->size > MAX_SHIFT)
		search_before_end(&descent, probe->offset);
}

/* Joins ask the same of an indexed pointer in each round, and a miss is the dearest answer. */
static uint64_t *miss_slot(const struct shape *shape, const struct probe *probe,
			   const struct shape *part, uint64_t *key)
{
	const uint64_t words[] = {
		(uintptr_t)shape,
		(uintptr_t)part,
		probe->offset,
		(uint64_t)probe->size << 32 | probe->class << 1 | probe->wraps,
		(uint64_t)probe->stride.unit << 32 | (uint32_t)probe->stride.steps[0],
		(uint64_t)probe->stride.steps[1] << 32 | (uint32_t)probe->stride.steps[2]
	};
	struct type_table *table = table_of(shape);

	*key = dwi_hash_bytes(words, sizeof(words));
	return &table->misses[*key % ARRAY_SIZE(table->misses)];
}

/* The same as search_nearby(), where nothing was found at the start and the caller then stops. */
static void search_nearby_once(struct descent *descent, const struct probe *probe)
{
	uint64_t key, *slot = miss_slot(descent->top, probe, descent->part, &key);

	if (*slot == key && !probe->witness)
		return;
	search_nearby(descent, probe->offset);
	if (!descent->placement->count && !probe->witness)
		*slot = key;
}

bool dwi_shape_admits(struct shape *shape, const struct probe *probe)
{
	struct placement placement;
	struct descent descent;

	start_search(&descent, shape, probe, &placement);
	search_at(&descent, probe->offset);
	if (!placement.count)
		search_nearby_once(&descent, probe);
	return placement.count > 0;
}

bool dwi_shape_find_part(struct shape *outer, const struct probe *start, struct shape *part,
			 struct place *place)
{
	struct placement placement;
	struct descent descent;

	start_search(&descent, outer, start, &placement);
	descent.part = part;
	search_at(&descent, start->offset);
	if (!placement.count && start->stride.unit)
		search_nearby_once(&descent, start);
	if (placement.count && place)
		*place = placement.places[0];
	return placement.count > 0;
}

static bool has_array_for(const struct shape *shape, uint64_t step, unsigned *budget)
{
	if (*budget == 0 || (step >= shape->size && !shape->open_end))
		return false;
	--*budget;
	if (shape->kind == DWT_TYPE_ARRAY)
		return (shape->target->size > 1 && step % shape->target->size == 0) ||
		       has_array_for(shape->target, step, budget);
	for (uint32_t i = 0; i < shape->field_count; i++)
		if (has_array_for(shape->fields[i].shape, step, budget))
			return true;
	return false;
}

bool dwi_shape_has_array_for(struct shape *shape, int64_t step)
{
	unsigned budget = VISIT_BUDGET;

	dwi_shape_load(shape);
	return has_array_for(shape, magnitude(step), &budget);
}

void dwi_drop_discriminant(struct placement *placement)
{
	for (unsigned i = 0; i < placement->count && placement->count > 1; i++) {
		const struct path *path = &placement->places[i].path;
		const struct field *last = path->length ? path->steps[path->length - 1] : NULL;

		if (last && last->flags & DWT_MEMBER_ARTIFICIAL &&
		    last->shape->kind == DWT_TYPE_INTEGER)
			placement->places[i--] = placement->places[--placement->count];
	}
}
