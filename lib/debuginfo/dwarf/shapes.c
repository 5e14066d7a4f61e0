/* From the DIE of a type to its shape. */
#include "debuginfo/dwarf/info.h"
#include "die/internal.h"
#include "type/build.h"

enum {
	MAX_TYPEDEFS = 64,
	MAX_SIBLINGS_SEARCHED = 8,
};

const struct language *dwi_dwarf_language(struct dwarf_info *info, Dwarf_Die *die)
{
	if (info->last_unit != die->cu)
		info->last_language = dwi_language_of_dwarf(dwi_die_language(die));
	info->last_unit = die->cu;
	return info->last_language;
}

static Dwarf_Word encoding_of(Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Word encoding = 0;

	dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &attribute), &encoding);
	return encoding;
}

static bool is_floating_point(Dwarf_Die *type)
{
	Dwarf_Word encoding = encoding_of(type);

	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
	       encoding == DW_ATE_decimal_float;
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

/* The name of a typedef that is declared with an unnamed type, and that gcc puts soon after it. */
static const char *find_sibling_typedef(Dwarf_Die *type)
{
	Dwarf_Die die = *type, named;

	for (int i = 0; i < MAX_SIBLINGS_SEARCHED && dwarf_siblingof(&die, &die) == 0; i++)
		if (dwarf_tag(&die) == DW_TAG_typedef && dwt_die_get_type(&die, &named) == DWT_OK &&
		    named.addr == type->addr)
			return dwarf_diename(&die);
	return NULL;
}

/* The typedef nearest to `peeled` on the way from `type`; false if there is none. */
static bool find_last_typedef(Dwarf_Die *type, Dwarf_Die *peeled, Dwarf_Die *found)
{
	Dwarf_Die die = *type;

	found->addr = NULL;
	for (int i = 0; i < MAX_TYPEDEFS && die.addr != peeled->addr; i++) {
		if (dwarf_tag(&die) == DW_TAG_typedef)
			*found = die;
		if (dwt_die_get_type(&die, &die) != DWT_OK)
			break;
	}
	return found->addr;
}

/* Each typedef of an unnamed type gets a shape, so that no name depends on who asked first. */
static struct shape *named_by_typedef(struct dwarf_info *info, struct shape *unnamed,
				      Dwarf_Die *type, Dwarf_Die *peeled)
{
	struct shape *named;
	Dwarf_Die alias;

	if (!find_last_typedef(type, peeled, &alias))
		return unnamed;
	named = dwi_shape_known(types_of(info), alias.addr);
	return named ? named : dwi_shape_create_alias(unnamed, dwarf_diename(&alias), alias.addr);
}

static struct shape *shape_at_depth(struct dwarf_info *info, Dwarf_Die *type, unsigned depth);

/* The first index of a Fortran array is the one that steps from an element to the next. */
static void order_bounds(Dwarf_Die *array, uint64_t *bounds, size_t count)
{
	uint64_t ordering;

	if (dwi_die_get_number(array, DW_AT_ordering, &ordering) != DWT_OK ||
	    ordering != DW_ORD_col_major)
		return;
	for (size_t i = 0; i < count / 2; i++) {
		uint64_t bound = bounds[i];

		bounds[i] = bounds[count - 1 - i];
		bounds[count - 1 - i] = bound;
	}
}

/* Returns the array, or the descriptor that takes its place. */
static struct shape *read_array(struct dwarf_info *info, struct shape *array, Dwarf_Die *die,
				unsigned depth)
{
	uint64_t bounds[MAX_DIMENSIONS];
	struct shape *element = NULL, *descriptor;
	size_t count = 0;
	Dwarf_Die type;

	if (dwt_die_get_type(die, &type) == DWT_OK)
		element = dwi_shape_complete(shape_at_depth(info, &type, depth + 1));
	if (dwarf_hasattr(die, DW_AT_data_location)) {
		descriptor = dwi_dwarf_array_descriptor(info, die, element);
		if (descriptor)
			dwi_shape_add_key(types_of(info), descriptor, die->addr);
		return descriptor ? descriptor : array;
	}
	if (dwt_die_get_array_bounds(die, bounds, MAX_DIMENSIONS, &count) == DWT_OK &&
	    count <= MAX_DIMENSIONS) {
		order_bounds(die, bounds, count);
		dwi_shape_make_array(array, element, bounds, count);
	}
	array->is_vector = dwarf_hasattr(die, DW_AT_GNU_vector);
	return array;
}

static struct shape *create_shape(struct dwarf_info *info, Dwarf_Die *type, unsigned depth)
{
	uint8_t kind = kind_of(type);
	struct debug_entry entry = entry_of(info, type);
	struct shape *shape = dwi_shape_create(&entry, dwi_dwarf_language(info, type));

	if (!shape)
		return NULL;
	if (kind == DWT_TYPE_ARRAY)
		return read_array(info, shape, type, depth);
	/* Where a function is a value, that is a pointer. */
	if (dwarf_tag(type) == DW_TAG_subroutine_type && shape->language->runtime) {
		shape->kind = DWT_TYPE_POINTER;
		shape->size = sizeof(uint64_t);
		shape->typedef_name = dwarf_diename(type);
		return shape;
	}
	shape->kind = kind;
	if (dwi_shape_is_aggregate(shape) || kind == SHAPE_FUNCTION)
		shape->name = dwi_dwarf_own_name(info, type);
	if (dwi_shape_is_aggregate(shape) && !shape->name)
		shape->typedef_name = find_sibling_typedef(type);
	if (dwarf_tag(type) == DW_TAG_string_type && !dwarf_diename(type))
		shape->typedef_name = "character";
	shape->is_complex = kind == DWT_TYPE_FLOAT && encoding_of(type) == DW_ATE_complex_float;
	if (dwi_shape_is_aggregate(shape) && dwarf_hasattr(type, DW_AT_declaration))
		shape->is_declaration = true;
	else if (kind != SHAPE_FUNCTION && (dwt_die_get_type_size(type, &shape->size) != DWT_OK ||
					    shape->size > MAX_OBJECT_SIZE))
		shape->size = 0;
	return shape;
}

static struct shape *shape_at_depth(struct dwarf_info *info, Dwarf_Die *type, unsigned depth)
{
	struct shape *shape = dwi_shape_known(types_of(info), type->addr);
	Dwarf_Die peeled;

	if (shape)
		return shape;
	if (depth > MAX_TYPE_DEPTH || dwt_die_peel_type(type, &peeled) != DWT_OK)
		return NULL;
	shape = dwi_shape_known(types_of(info), peeled.addr);
	if (!shape)
		shape = create_shape(info, &peeled, depth);
	if (!shape)
		return NULL;
	if (shape->language->runtime)
		shape = dwi_dwarf_named_by_kind(shape, type);
	else if (dwi_shape_is_aggregate(shape) && !shape->name && !shape->typedef_name)
		shape = named_by_typedef(info, shape, type, &peeled);
	if (shape && peeled.addr != type->addr)
		dwi_shape_add_key(types_of(info), shape, type->addr);
	return shape;
}

struct shape *dwi_dwarf_shape(struct dwarf_info *info, Dwarf_Die *type)
{
	return shape_at_depth(info, type, 0);
}

struct shape *dwi_dwarf_shape_of_type(struct dwarf_info *info, Dwarf_Die *die)
{
	Dwarf_Die type;

	return dwt_die_get_type(die, &type) == DWT_OK ? dwi_dwarf_shape(info, &type) : NULL;
}
