/* Builds an aggregate's fields, sorted for search by offset. */
#include <string.h>

#include "lang/names.h"
#include "lang/roles.h"
#include "type/build.h"

struct layout_builder {
	struct shape *owner;
	VEC(struct field) fields;
	uint32_t order;
	unsigned depth;
};

static void load_at_depth(struct shape *shape, unsigned depth);

/* False for a type that holds itself or nests too deeply, which only a damaged file has. */
static bool load_part(struct layout_builder *builder, struct shape *shape)
{
	struct shape *element = dwi_shape_without_arrays(shape);

	if (!element || element->is_loading || builder->depth >= MAX_TYPE_DEPTH)
		return false;
	load_at_depth(element, builder->depth + 1);
	/* A chain that is read from the inside out is never deep to read. */
	if (element->height == UINT8_MAX)
		return false;
	builder->owner->height = MAX(builder->owner->height, element->height + 1);
	return true;
}

bool dwi_layout_add(struct layout_builder *builder, const struct member_draft *member)
{
	struct field field = {
		.offset = member->flags & DWT_MEMBER_VIRTUAL ? 0 : member->offset,
		.name = member->name,
		.shape = member->is_vtable_pointer ? dwi_shape_vtable_pointer(builder->owner)
						   : dwi_shape_complete(member->shape),
		.vtable_offset = member->vtable_offset,
		.order = builder->order++,
		.bit_size = member->bit_size,
		.bit_offset = member->bit_offset,
		.flags = member->flags,
		.is_variant = member->is_variant,
		.has_tag = member->has_tag,
		.tag = member->tag,
	};

	if (!field.shape || field.offset > MAX_OBJECT_SIZE || !load_part(builder, field.shape))
		return true;
	field.size =
		field.bit_size ? (field.bit_offset + field.bit_size + 7U) / 8 : field.shape->size;
	if (member->is_variant) {
		builder->owner->kind = DWT_TYPE_UNION;
		builder->owner->has_variants = true;
	}
	if (!field.name && field.flags == DWT_MEMBER_ARTIFICIAL)
		field.name = DISCRIMINANT_NAME;
	return VEC_PUSH(&builder->fields, field);
}

/* The type that a container keeps in so many raw bytes; NULL if it does not fill them. */
static struct shape *stored_type(struct layout_builder *builder, uint64_t size)
{
	struct shape *owner = builder->owner;
	struct shape *stored =
		dwi_shape_complete(reader_of(owner)->read_first_template_type(owner));

	return stored && load_part(builder, stored) && stored->size == size ? stored : NULL;
}

/* A container's raw bytes are shown as the object that it keeps in them. */
static void add_stored_type(struct layout_builder *builder)
{
	struct shape *owner = builder->owner, *stored = stored_type(builder, owner->size);

	if (!stored)
		return;
	owner->is_raw_storage =
		VEC_PUSH(&builder->fields, (struct field){ .shape = stored, .size = stored->size });
	table_of(owner)->out_of_memory |= !owner->is_raw_storage;
}

static void retype_last_member(struct layout_builder *builder)
{
	struct field *last = &builder->fields.items[builder->fields.count - 1];
	struct shape *stored = stored_type(builder, last->size);

	if (stored)
		last->shape = stored;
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

static void keep_fields(struct layout_builder *builder)
{
	struct shape *shape = builder->owner;
	size_t count = builder->fields.count;

	shape->fields =
		count ? dwi_types_alloc(table_of(shape), count, sizeof(*shape->fields)) : NULL;
	if (!shape->fields)
		return;
	if (!is_in_order(builder->fields.items, count))
		VEC_SORT(&builder->fields, compare_fields);
	memcpy(shape->fields, builder->fields.items, count * sizeof(*shape->fields));
	shape->field_count = count;
	while (shape->field_count && shape->virtual_base_count < UINT16_MAX &&
	       shape->fields[shape->field_count - 1].flags & DWT_MEMBER_VIRTUAL) {
		shape->field_count--;
		shape->virtual_base_count++;
	}
	summarise_fields(shape);
}

static void load_at_depth(struct shape *shape, unsigned depth)
{
	struct layout_builder builder = { .owner = shape, .depth = depth };
	enum role role;

	if (shape->is_loaded || shape->is_loading || shape->is_declaration ||
	    !dwi_shape_is_aggregate(shape))
		return;
	shape->is_loading = true;
	role = dwi_role_of(shape->name);
	if (role == ROLE_RAW_STORAGE)
		add_stored_type(&builder);
	if (!shape->is_raw_storage)
		reader_of(shape)->read_members(shape, &builder);
	if (role == ROLE_RAW_TAIL && builder.fields.count)
		retype_last_member(&builder);
	keep_fields(&builder);
	VEC_FREE(&builder.fields);
	shape->is_loading = false;
	shape->is_loaded = true;
}

void dwi_shape_load(struct shape *shape)
{
	if (!shape->is_loaded)
		load_at_depth(dwi_shape_without_arrays(shape), 0);
}
