#include "type/shape.h"

#include <dwarf.h>
#include <string.h>

enum {
	MAX_DIMENSIONS = 16,
	MAX_TYPEDEFS = 64,
};

bool dwi_is_aggregate_tag(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_floating_point(Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Word encoding = 0;

	dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &attribute), &encoding);
	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
}

static uint8_t kind_of(Dwarf_Die *type)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_base_type:
		return is_floating_point(type) ? DWT_TYPE_FLOAT : DWT_TYPE_INTEGER;
	case DW_TAG_enumeration_type:
		return DWT_TYPE_INTEGER;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return DWT_TYPE_POINTER;
	case DW_TAG_array_type:
		return DWT_TYPE_ARRAY;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return DWT_TYPE_STRUCT;
	case DW_TAG_union_type:
		return DWT_TYPE_UNION;
	case DW_TAG_subroutine_type:
	case DW_TAG_subprogram:
		return SHAPE_FUNCTION;
	default:
		return DWT_TYPE_OTHER;
	}
}

/* The typedef nearest to `peeled` on the way from `type`, else one declared right after it. */
static const char *find_typedef_name(Dwarf_Die *type, Dwarf_Die *peeled)
{
	Dwarf_Die die = *type, named;
	const char *name = NULL;

	for (int i = 0; i < MAX_TYPEDEFS && die.addr != peeled->addr; i++) {
		if (dwarf_tag(&die) == DW_TAG_typedef)
			name = dwarf_diename(&die);
		if (dwt_die_get_type(&die, &die) != DWT_OK)
			break;
	}
	if (!name && dwarf_siblingof(peeled, &die) == 0 && dwarf_tag(&die) == DW_TAG_typedef &&
	    dwt_die_get_type(&die, &named) == DWT_OK && named.addr == peeled->addr)
		name = dwarf_diename(&die);
	return name;
}

static struct shape *shape_at_depth(struct type_table *table, Dwarf_Die *type, unsigned depth);

static unsigned dimensions_of(const struct shape *shape)
{
	return shape->kind == DWT_TYPE_ARRAY ? shape->height : 0;
}

/* Makes `array` the outermost dimension, with a shape of its own for each further one. */
static void read_array(struct type_table *table, struct shape *array, unsigned depth)
{
	uint64_t bounds[MAX_DIMENSIONS];
	struct shape *element = NULL;
	size_t count = 0;
	Dwarf_Die type;

	/* Until it is read, so that an array of itself ends here. */
	array->kind = DWT_TYPE_OTHER;
	if (dwt_die_get_type(&array->die, &type) == DWT_OK)
		element = dwi_shape_complete(table, shape_at_depth(table, &type, depth + 1));
	if (dwi_shape_without_arrays(element) == array ||
	    dwt_die_get_array_bounds(&array->die, bounds, MAX_DIMENSIONS, &count) != DWT_OK)
		return;
	while (element && count > 0 && count <= MAX_DIMENSIONS) {
		struct shape *level =
			count == 1 ? array : dwi_types_alloc(table, 1, sizeof(*level));
		uint64_t length = bounds[--count], size;

		if (!level || __builtin_mul_overflow(length, element->size, &size) ||
		    size > MAX_OBJECT_SIZE || dimensions_of(element) >= MAX_DIMENSIONS)
			return;
		level->height = dimensions_of(element) + 1;
		level->die = array->die;
		level->kind = DWT_TYPE_ARRAY;
		level->target = element;
		level->size = size;
		level->open_end = length == 0	? END_FLEXIBLE
				  : length == 1 ? END_ONE_ELEMENT
						: END_CLOSED;
		element = level;
	}
}

static struct shape *create_shape(struct type_table *table, Dwarf_Die *type, unsigned depth)
{
	struct shape *shape = dwi_types_alloc(table, 1, sizeof(*shape));

	if (!shape || !dwi_map_put(&table->shapes, (uintptr_t)type->addr, shape)) {
		table->out_of_memory = true;
		return NULL;
	}
	shape->die = *type;
	shape->kind = kind_of(type);
	if (shape->kind == DWT_TYPE_ARRAY)
		read_array(table, shape, depth);
	else if (dwi_shape_is_aggregate(shape) && dwarf_hasattr(type, DW_AT_declaration))
		shape->is_declaration = true;
	else if (shape->kind != SHAPE_FUNCTION &&
		 (dwt_die_get_type_size(type, &shape->size) != DWT_OK ||
		  shape->size > MAX_OBJECT_SIZE))
		shape->size = 0;
	return shape;
}

static struct shape *shape_at_depth(struct type_table *table, Dwarf_Die *type, unsigned depth)
{
	struct shape *shape = dwi_map_get(&table->shapes, (uintptr_t)type->addr);
	Dwarf_Die peeled;

	if (shape)
		return shape;
	if (depth > MAX_TYPE_DEPTH || dwt_die_peel_type(type, &peeled) != DWT_OK)
		return NULL;
	shape = dwi_map_get(&table->shapes, (uintptr_t)peeled.addr);
	if (!shape)
		shape = create_shape(table, &peeled, depth);
	if (!shape)
		return NULL;
	if (dwi_shape_is_aggregate(shape) && !shape->typedef_name && !shape->interned &&
	    !dwarf_diename(&peeled))
		shape->typedef_name = find_typedef_name(type, &peeled);
	if (peeled.addr != type->addr && !dwi_map_put(&table->shapes, (uintptr_t)type->addr, shape))
		table->out_of_memory = true;
	return shape;
}

struct shape *dwi_shape_of(struct type_table *table, Dwarf_Die *type)
{
	return shape_at_depth(table, type, 0);
}

struct shape *dwi_shape_of_type_of(struct type_table *table, Dwarf_Die *die)
{
	Dwarf_Die type;

	return dwt_die_get_type(die, &type) == DWT_OK ? dwi_shape_of(table, &type) : NULL;
}

struct shape *dwi_shape_pointee(struct type_table *table, struct shape *pointer)
{
	if (!pointer || pointer->kind != DWT_TYPE_POINTER)
		return NULL;
	if (!pointer->has_target) {
		pointer->has_target = true;
		pointer->target = dwi_shape_of_type_of(table, &pointer->die);
	}
	return pointer->target;
}

struct shape *dwi_shape_complete(struct type_table *table, struct shape *shape)
{
	Dwarf_Die definition;

	if (!shape || !shape->is_declaration)
		return shape;
	if (!shape->has_target) {
		shape->has_target = true;
		if (dwi_types_find_definition(table, &shape->die, &definition))
			shape->target = dwi_shape_of(table, &definition);
	}
	return shape->target ? shape->target : shape;
}

struct shape *dwi_shape_without_arrays(struct shape *shape)
{
	while (shape && shape->kind == DWT_TYPE_ARRAY)
		shape = shape->target;
	return shape;
}

bool dwi_shape_same(struct type_table *table, struct shape *left, struct shape *right)
{
	const char *left_name, *right_name;

	if (left == right)
		return true;
	if (dwi_shape_is_aggregate(left) != dwi_shape_is_aggregate(right))
		return false;
	if (!left->is_declaration && !right->is_declaration) {
		if (left->size != right->size)
			return false;
		if (left->interned && right->interned)
			return left->interned == right->interned;
	}
	if (dwi_shape_is_aggregate(left)) {
		/* Interning reads every member, so rule out most pairs by name. */
		left_name = dwarf_diename(&left->die);
		right_name = dwarf_diename(&right->die);
		if (!left_name != !right_name || (left_name && strcmp(left_name, right_name) != 0))
			return false;
		if (left->is_declaration || right->is_declaration)
			return dwi_types_qualified_name(table, &left->die) ==
			       dwi_types_qualified_name(table, &right->die);
	} else if (left->kind != right->kind) {
		return false;
	}
	return dwi_shape_intern(table, left) == dwi_shape_intern(table, right);
}
