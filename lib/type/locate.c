#include "type/locate.h"

/* Unions within unions multiply the places to try; real types need a few hundred visits. */
enum {
	VISIT_BUDGET = 4096
};

/* A position on the way down from the object to a scalar. */
struct cursor {
	uint64_t offset;  /* in the current shape */
	uint64_t stride;  /* what no array has explained yet */
	uint64_t skipped; /* bytes of whole elements that an unknown index makes meaningless */
	bool is_open;	  /* nothing follows the current shape, so its last array may run on */
	bool is_indexed;
	bool is_past_bound; /* beyond the one element that its array declares */
};

struct descent {
	struct shape *top;
	struct shape *part; /* if a part is sought, and not a scalar */
	struct probe probe;
	struct path path;
	unsigned budget;
	struct placement *placement;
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

static void visit_array(struct descent *descent, struct shape *array, struct cursor at)
{
	uint64_t element_size = array->target->size;
	bool runs_on = at.is_open && array->open_end;

	if (element_size == 0 || (at.offset >= array->size && !runs_on))
		return;
	at.is_past_bound |=
		at.offset >= array->size && array->open_end == END_ONE_ELEMENT && !at.stride;
	if (at.stride && (runs_on || at.stride < array->size)) {
		at.is_indexed = true;
		at.skipped += at.offset - at.offset % element_size;
		if (at.stride % element_size == 0)
			at.stride = 0;
	}
	at.offset %= element_size;
	at.is_open = false;
	visit_step(descent, NULL, array->target, at);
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

static void visit(struct descent *descent, struct shape *shape, struct cursor at)
{
	enum fit fit;

	if (descent->budget == 0)
		return;
	descent->budget--;
	if (descent->part && at.offset == 0 && (!at.stride || at.is_indexed) &&
	    dwi_shape_same(shape, descent->part)) {
		keep_place(descent, shape, at, FIT_EXACT);
		descent->budget = 0;
	} else if (shape->kind == DWT_TYPE_ARRAY) {
		visit_array(descent, shape, at);
	} else if (dwi_shape_is_aggregate(shape) && !shape->is_declaration) {
		visit_fields(descent, shape, at);
	} else if (!descent->part && (!at.stride || at.is_indexed)) {
		fit = fit_of_scalar(descent, shape, at);
		keep_place(descent, shape, at,
			   at.stride || at.is_past_bound ? MIN(fit, FIT_BYTES) : fit);
	}
}

static void search_at(struct descent *descent, int64_t offset)
{
	if (offset < 0 || (uint64_t)offset > MAX_OBJECT_SIZE ||
	    ((uint64_t)offset >= descent->top->size && !descent->top->open_end))
		return;
	descent->probe.offset = offset;
	visit(descent, descent->top,
	      (struct cursor){
		      .offset = offset, .stride = descent->probe.stride, .is_open = true });
}

/*
 * a[i - 1], and a pointer that is stepped before it is used, start an element or two before
 * their array; a walk from its end starts one after it.
 */
static void search_nearby(struct descent *descent, int64_t offset)
{
	static const int elements[] = { 1, 2, -1 };
	struct placement *placement = descent->placement;

	if (descent->probe.stride > MAX_OBJECT_SIZE || offset > (int64_t)MAX_OBJECT_SIZE ||
	    offset < -(int64_t)MAX_OBJECT_SIZE)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(elements) && !placement->count; i++)
		search_at(descent, offset + elements[i] * (int64_t)descent->probe.stride);
	/* A copy of unknown length ends with a move of its last bytes. */
	if (!placement->count && descent->probe.stride == 1)
		search_at(descent, offset + descent->probe.size);
	placement->is_shifted = placement->count > 0;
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
	descent->probe = *probe;
	descent->path.length = 0;
	descent->budget = VISIT_BUDGET;
	descent->placement = placement;
	placement->fit = FIT_NONE;
	placement->count = 0;
	placement->is_indexed = placement->is_shifted = placement->is_neighbour = false;
	dwi_shape_load(shape);
}

void dwi_shape_locate(struct shape *shape, const struct probe *probe, struct placement *placement)
{
	struct descent descent;

	start_search(&descent, shape, probe, placement);
	search_at(&descent, probe->offset);
	if (placement->count)
		return;
	if (probe->stride)
		search_nearby(&descent, probe->offset);
	else
		search_after_padding(&descent, probe->offset);
}

bool dwi_shape_find_part(struct shape *outer, int64_t offset, uint64_t stride, struct shape *part,
			 struct place *place)
{
	struct placement placement;
	struct descent descent;

	start_search(&descent, outer, &(struct probe){ .stride = stride }, &placement);
	descent.part = part;
	search_at(&descent, offset);
	if (!placement.count && stride)
		search_nearby(&descent, offset);
	if (placement.count && place)
		*place = placement.places[0];
	return placement.count > 0;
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

struct shape *dwi_pointee_at(struct shape *object, uint64_t offset)
{
	struct probe probe = { .offset = (int64_t)offset, .size = sizeof(uint64_t) };
	struct placement placement;

	if (!object || !dwi_shape_is_aggregate(object))
		return offset == 0 ? dwi_shape_pointee(object) : NULL;
	dwi_shape_locate(object, &probe, &placement);
	dwi_drop_discriminant(&placement);
	if (placement.count != 1 || placement.fit != FIT_EXACT)
		return NULL;
	return dwi_shape_pointee(placement.places[0].leaf);
}
