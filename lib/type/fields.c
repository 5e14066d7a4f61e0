/* Reads an aggregate's members into fields, sorted for search by offset. */
#include <dwarf.h>
#include <string.h>

#include "type/conventions.h"
#include "type/shape.h"

struct reading {
	struct type_table *table;
	struct shape *owner;
	VEC(struct field) fields;
	uint32_t order;
	unsigned depth;
};

static void load_at_depth(struct type_table *table, struct shape *shape, unsigned depth);

/* False for a type that holds itself or nests too deeply, which only damaged DWARF has. */
static bool load_part(struct reading *reading, struct shape *shape)
{
	struct shape *element = dwi_shape_without_arrays(shape);

	if (!element || element->is_loading || reading->depth >= MAX_TYPE_DEPTH)
		return false;
	load_at_depth(reading->table, element, reading->depth + 1);
	/* A chain that is read from the inside out is never deep to read. */
	if (element->height == UINT8_MAX)
		return false;
	reading->owner->height = MAX(reading->owner->height, element->height + 1);
	return true;
}

static bool is_vtable_pointer(const struct dwt_die_member *member)
{
	return member->is_artificial && member->name && strncmp(member->name, "_vptr", 5) == 0;
}

static enum dwt_status read_member(void *data, const struct dwt_die_member *member)
{
	struct reading *reading = data;
	struct type_table *table = reading->table;
	Dwarf_Die die = member->die;
	struct field field = {
		.offset = member->is_virtual ? 0 : member->offset,
		.name = member->name,
		.vtable_offset = (int32_t)member->vtable_offset,
		.order = reading->order++,
		.bit_size = member->bit_size,
		.bit_offset = member->bit_offset,
		.flags = (member->is_base ? DWT_MEMBER_BASE : 0) |
			 (member->is_virtual ? DWT_MEMBER_VIRTUAL : 0) |
			 (member->is_artificial ? DWT_MEMBER_ARTIFICIAL : 0),
	};

	field.shape = is_vtable_pointer(member)
			      ? dwi_shape_vtable_pointer(table, reading->owner)
			      : dwi_shape_complete(table, dwi_shape_of_type_of(table, &die));
	if (!field.shape || field.offset > MAX_OBJECT_SIZE || !load_part(reading, field.shape))
		return DWT_OK;
	field.size =
		field.bit_size ? (field.bit_offset + field.bit_size + 7U) / 8 : field.shape->size;
	if (member->is_variant)
		reading->owner->kind = DWT_TYPE_UNION;
	if (member->is_artificial && !field.name && !member->is_base)
		field.name = "<discriminant>";
	return VEC_PUSH(&reading->fields, field) ? DWT_OK : DWT_NO_MEMORY;
}

static enum dwt_status read_stored_type(void *data, Dwarf_Die *child)
{
	struct reading *reading = data;
	struct field field = { 0 };

	if (dwarf_tag(child) != DW_TAG_template_type_parameter)
		return DWT_OK;
	field.shape =
		dwi_shape_complete(reading->table, dwi_shape_of_type_of(reading->table, child));
	if (field.shape && load_part(reading, field.shape) &&
	    field.shape->size == reading->owner->size) {
		field.size = field.shape->size;
		if (!VEC_PUSH(&reading->fields, field))
			return DWT_NO_MEMORY;
		reading->owner->is_raw_storage = true;
	}
	return DWT_STOP;
}

static int compare_fields(const void *left_item, const void *right_item)
{
	const struct field *left = left_item, *right = right_item;
	int order = COMPARE(left->flags & DWT_MEMBER_VIRTUAL, right->flags & DWT_MEMBER_VIRTUAL);

	if (!order)
		order = COMPARE(left->offset, right->offset);
	return order ? order : COMPARE(left->order, right->order);
}

static bool is_in_order(const struct field *fields, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (compare_fields(&fields[i - 1], &fields[i]) > 0)
			return false;
	return true;
}

/* A member whose type is defined nowhere is taken to last until the next one. */
static void measure_declared_field(const struct shape *shape, struct field *field)
{
	const struct field *next = field + 1, *end = shape->fields + shape->field_count;
	uint64_t limit = next < end ? next->offset : shape->size;

	field->size = limit > field->offset ? limit - field->offset : 0;
}

static void summarise_fields(struct shape *shape)
{
	uint64_t reach = 0;

	for (uint32_t i = 0; i < shape->field_count; i++) {
		struct field *field = &shape->fields[i];

		if (field->shape->is_declaration)
			measure_declared_field(shape, field);
		reach = MAX(reach, field->offset + field->size);
		field->reach = reach;
		shape->has_bit_fields |=
			field->bit_size || dwi_shape_without_arrays(field->shape)->has_bit_fields;
		if (shape->kind == DWT_TYPE_UNION || i + 1 == shape->field_count)
			shape->open_end = MAX(shape->open_end, field->shape->open_end);
	}
}

static void keep_fields(struct reading *reading)
{
	struct shape *shape = reading->owner;
	size_t count = reading->fields.count;

	shape->fields =
		count ? dwi_types_alloc(reading->table, count, sizeof(*shape->fields)) : NULL;
	if (!shape->fields)
		return;
	if (!is_in_order(reading->fields.items, count))
		VEC_SORT(&reading->fields, compare_fields);
	memcpy(shape->fields, reading->fields.items, count * sizeof(*shape->fields));
	shape->field_count = count;
	while (shape->field_count && shape->virtual_base_count < UINT16_MAX &&
	       shape->fields[shape->field_count - 1].flags & DWT_MEMBER_VIRTUAL) {
		shape->field_count--;
		shape->virtual_base_count++;
	}
	summarise_fields(shape);
}

static void load_at_depth(struct type_table *table, struct shape *shape, unsigned depth)
{
	struct reading reading = { .table = table, .owner = shape, .depth = depth };

	if (shape->is_loaded || shape->is_loading || shape->is_declaration ||
	    !dwi_shape_is_aggregate(shape))
		return;
	shape->is_loading = true;
	if (dwi_role_of(dwarf_diename(&shape->die)) == ROLE_RAW_STORAGE)
		dwi_types_check(table,
				dwt_die_walk_children(&shape->die, read_stored_type, &reading));
	/* The members read before any damage are still right. */
	if (!shape->is_raw_storage)
		dwi_types_check(table, dwt_die_walk_members(&shape->die, read_member, &reading));
	keep_fields(&reading);
	VEC_FREE(&reading.fields);
	shape->is_loading = false;
	shape->is_loaded = true;
}

void dwi_shape_load(struct type_table *table, struct shape *shape)
{
	if (!shape->is_loaded)
		load_at_depth(table, dwi_shape_without_arrays(shape), 0);
}
