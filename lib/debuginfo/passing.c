#include "debuginfo/passing.h"

enum {
	MAX_PARTS_EXAMINED = 256
};

/* C++ passes by reference what it cannot copy bit by bit. */
static enum copying copying_of(struct shape *shape, unsigned *budget)
{
	enum copying copying;

	shape = dwi_shape_without_arrays(shape);
	if (shape->is_vtable_pointer)
		return COPYING_BY_CODE;
	if (!dwi_shape_is_aggregate(shape) || !shape->language->has_classes)
		return COPYING_TRIVIAL;
	if (*budget == 0)
		return COPYING_UNKNOWN;
	--*budget;
	copying = reader_of(shape)->read_copying(shape);
	if (copying != COPYING_UNSTATED)
		return copying;
	dwi_shape_load(shape);
	copying = shape->virtual_base_count ? COPYING_BY_CODE : COPYING_TRIVIAL;
	for (uint32_t i = 0; i < shape->field_count && copying != COPYING_BY_CODE; i++) {
		enum copying part = copying_of(shape->fields[i].shape, budget);

		copying = part == COPYING_TRIVIAL ? copying : part;
	}
	return copying;
}

struct flattening {
	struct abi_type *type;
	unsigned budget;
};

static bool add_leaf(struct abi_type *type, enum leaf_kind kind, uint64_t offset, uint64_t size,
		     uint64_t alignment)
{
	if (!size || offset + size > type->size || type->leaf_count == ABI_MAX_LEAVES)
		return false;
	type->leaves[type->leaf_count++] =
		(struct abi_leaf){ offset, size, kind, offset % alignment != 0 };
	return true;
}

static bool flatten(struct flattening *walk, struct shape *shape, uint64_t offset);

static bool flatten_array(struct flattening *walk, struct shape *array, uint64_t offset)
{
	struct shape *element = dwi_shape_without_arrays(array);

	/* Compilers disagree on a struct that ends in an array without a length. */
	if (!array->size || !array->target->size)
		return false;
	if (array->is_vector)
		return add_leaf(walk->type, LEAF_VECTOR, offset, array->size, array->size);
	walk->type->has_array |= array->size > array->target->size;
	if (element->kind == DWT_TYPE_INTEGER && array->target == element)
		return add_leaf(walk->type, LEAF_INTEGER, offset, array->size, element->size);
	for (uint64_t done = 0; done < array->size; done += array->target->size)
		if (!flatten(walk, array->target, offset + done))
			return false;
	return true;
}

static bool flatten_fields(struct flattening *walk, struct shape *shape, uint64_t offset)
{
	dwi_shape_load(shape);
	walk->type->has_union |= shape->kind == DWT_TYPE_UNION;
	for (uint32_t i = 0; i < shape->field_count; i++) {
		const struct field *field = &shape->fields[i];
		uint64_t start = offset + field->offset;

		if (field->bit_size ? !add_leaf(walk->type, LEAF_INTEGER, start, field->size, 1)
				    : !flatten(walk, field->shape, start))
			return false;
	}
	return true;
}

/* False if the leaves cannot all be listed. */
static bool flatten(struct flattening *walk, struct shape *shape, uint64_t offset)
{
	uint64_t size = shape->size, half = size / 2;

	if (walk->budget == 0 || shape->is_declaration)
		return false;
	walk->budget--;
	if (shape->kind == DWT_TYPE_ARRAY)
		return flatten_array(walk, shape, offset);
	if (dwi_shape_is_aggregate(shape))
		return flatten_fields(walk, shape, offset);
	if (shape->is_complex)
		return add_leaf(walk->type, LEAF_FLOAT, offset, half, half) &&
		       add_leaf(walk->type, LEAF_FLOAT, offset + half, half, half);
	return add_leaf(walk->type, shape->kind == DWT_TYPE_FLOAT ? LEAF_FLOAT : LEAF_INTEGER,
			offset, size,
			shape->kind == DWT_TYPE_OTHER ? MIN(size, (uint64_t)ABI_WORD) : size);
}

void dwi_describe_for_abi(struct shape *shape, struct abi_type *type)
{
	struct flattening walk = { type, MAX_PARTS_EXAMINED };
	unsigned budget = MAX_PARTS_EXAMINED;
	enum copying copying = copying_of(shape, &budget);
	const struct dwt_type *interned;

	type->size = shape->size;
	type->leaf_count = 0;
	type->has_array = type->has_union = type->is_pair_aligned = false;
	type->class = copying == COPYING_BY_CODE ? ARGUMENT_BY_ADDRESS : ARGUMENT_UNKNOWN;
	if (copying != COPYING_TRIVIAL || shape->is_declaration)
		return;
	if (shape->size > ABI_MAX_SIZE || !flatten(&walk, shape, 0)) {
		type->class = shape->size > ABI_PAIR ? ARGUMENT_LARGE : ARGUMENT_UNKNOWN;
		type->leaf_count = 0;
		return;
	}
	type->class = dwi_shape_is_aggregate(shape) ? ARGUMENT_AGGREGATE : ARGUMENT_SCALAR;
	interned = shape->size == ABI_PAIR ? dwi_shape_intern(shape) : NULL;
	type->is_pair_aligned = interned && dwt_type_alignment(interned) >= ABI_PAIR;
}
