/* Each made-up shape is its own source of types, which knows its name and members and no more. */
#include "type/made_up.h"

struct made_up {
	struct type_source source;
	struct shape shape;
	size_t member_count;
	struct member_draft members[];
};

static void read_members(struct shape *aggregate, struct layout_builder *builder)
{
	const struct made_up *made = aggregate->entry.key;

	for (size_t i = 0; i < made->member_count; i++)
		table_of(aggregate)->out_of_memory |= !dwi_layout_add(builder, &made->members[i]);
}

static void read_no_notes(struct shape *aggregate, struct member_notes *notes, size_t count)
{
	(void)aggregate, (void)notes, (void)count;
}

static struct shape *read_no_type(struct shape *shape)
{
	(void)shape;
	return NULL;
}

static const char *read_no_enumerator(struct shape *integer, uint64_t value)
{
	(void)integer, (void)value;
	return NULL;
}

static enum copying read_copying(struct shape *aggregate)
{
	(void)aggregate;
	return COPYING_TRIVIAL;
}

static uint64_t read_no_alignment(struct shape *shape)
{
	(void)shape;
	return 0;
}

static bool read_no_place(struct shape *shape, const char **file, int *line)
{
	(void)shape;
	*file = NULL;
	*line = 0;
	return false;
}

static bool records_atomic(struct shape *shape)
{
	return shape->is_made_up;
}

static const char *qualified_name(struct shape *shape)
{
	return dwi_types_string(table_of(shape), shape->typedef_name);
}

static bool spell_nothing(struct shape *shape, struct text *text)
{
	(void)shape, (void)text;
	return false;
}

/* None is a declaration, or a class with virtual functions. */
static const struct type_reader reader = {
	.read_members = read_members,
	.read_member_notes = read_no_notes,
	.read_pointee = read_no_type,
	.read_first_template_type = read_no_type,
	.read_enumerator = read_no_enumerator,
	.read_copying = read_copying,
	.read_alignment = read_no_alignment,
	.read_declared_at = read_no_place,
	.records_atomic = records_atomic,
	.qualified_name = qualified_name,
	.spell = spell_nothing,
};

static struct made_up *make_up(struct shape_maker maker, size_t member_count)
{
	struct made_up *made = dwi_types_alloc(
		maker.table, 1, sizeof(*made) + member_count * sizeof(made->members[0]));

	if (!made)
		return NULL;
	made->source = (struct type_source){ .reader = &reader, .table = maker.table };
	made->shape = (struct shape){ .entry = { .source = &made->source, .key = made },
				      .language = maker.language,
				      .is_made_up = true };
	made->member_count = member_count;
	return made;
}

struct shape *dwi_make_up_scalar(struct shape_maker maker, const char *name,
				 enum dwt_type_kind kind, uint64_t size)
{
	struct made_up *made = name && size <= MAX_OBJECT_SIZE ? make_up(maker, 0) : NULL;

	if (!made)
		return NULL;
	made->shape.typedef_name = name;
	made->shape.kind = kind;
	made->shape.size = size;
	return &made->shape;
}

struct shape *dwi_make_up_pointer(struct shape_maker maker, const char *name, struct shape *target)
{
	struct shape *pointer = dwi_make_up_scalar(maker, name, DWT_TYPE_POINTER, sizeof(uint64_t));

	if (pointer) {
		pointer->target = target;
		pointer->has_target = true;
	}
	return pointer;
}

struct shape *dwi_make_up_array(struct shape_maker maker, struct shape *element, uint64_t length)
{
	struct made_up *made = element ? make_up(maker, 0) : NULL;

	if (!made)
		return NULL;
	dwi_shape_make_array(&made->shape, element, &length, 1);
	return made->shape.kind == DWT_TYPE_ARRAY ? &made->shape : NULL;
}

struct shape *dwi_make_up_struct(struct shape_maker maker, const char *name, uint64_t size,
				 const struct member_draft *members, size_t count)
{
	struct made_up *made = name && size <= MAX_OBJECT_SIZE ? make_up(maker, count) : NULL;

	if (!made)
		return NULL;
	for (size_t i = 0; i < count; i++)
		made->members[i] = members[i];
	made->shape.name = made->shape.typedef_name = name;
	made->shape.kind = DWT_TYPE_STRUCT;
	made->shape.size = size;
	return &made->shape;
}
