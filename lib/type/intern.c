/* Interned types: one lasting object for all shapes of the same qualified name and layout. */
#include <inttypes.h>
#include <string.h>

#include "base/sized.h"
#include "lang/names.h"
#include "type/interned.h"
#include "type/shape.h"

static void append_unnamed(struct text *text, struct shape *shape)
{
	const char *file = NULL;
	int line = 0;

	dwi_text_append(text, shape->kind == DWT_TYPE_UNION ? "union <unnamed" : "struct <unnamed");
	if (reader_of(shape)->read_declared_at(shape, &file, &line)) {
		dwi_text_printf(text, " at %s:%d", dwi_base_name(file), line);
	}
	dwi_text_append(text, ">");
}

static void append_name(struct text *text, struct shape *shape)
{
	if (shape->kind == DWT_TYPE_ARRAY) {
		append_name(text, dwi_shape_without_arrays(shape));
		for (; shape->kind == DWT_TYPE_ARRAY; shape = shape->target)
			if (shape->size)
				dwi_text_printf(text, "[%" PRIu64 "]",
						shape->size / shape->target->size);
			else
				dwi_text_append(text, "[]");
	} else if (shape->kind == SHAPE_VTABLE) {
		dwi_text_append(text, "vtable for ");
		append_name(text, shape->target);
	} else if (shape->is_vtable_pointer) {
		dwi_text_append(text, "vtable pointer");
	} else if (shape->typedef_name) {
		dwi_text_append(text, shape->typedef_name);
	} else if (dwi_shape_is_aggregate(shape) && !shape->name) {
		append_unnamed(text, shape);
	} else if (!reader_of(shape)->spell(shape, text)) {
		dwi_text_append(text, "<unknown>");
	}
}

static void append_word(struct text *key, uint64_t word)
{
	dwi_text_append_bytes(key, (const char *)&word, sizeof(word));
}

/* A scalar counts by kind and size alone, which saves spelling each pointer in each unit. */
static uint64_t identity_of_part(struct shape *shape)
{
	if (dwi_shape_is_aggregate(dwi_shape_without_arrays(shape)))
		return (uintptr_t)dwi_shape_intern(shape);
	return (shape->size << 8 | shape->kind) << 1 | 1;
}

static size_t all_fields(const struct shape *shape)
{
	return (size_t)shape->field_count + shape->virtual_base_count;
}

/* Every part must be interned already, as they share table->key. */
static void build_key(struct type_table *table, struct shape *shape, const char *name)
{
	struct text *key = &table->key;

	dwi_text_truncate(key, 0);
	append_word(key, (uintptr_t)name);
	append_word(key, shape->size << 8 | shape->kind);
	if (shape->kind == DWT_TYPE_ARRAY)
		append_word(key, (uintptr_t)shape->target->interned);
	for (size_t i = 0; i < all_fields(shape); i++) {
		const struct field *field = &shape->fields[i];

		append_word(key, field->offset << 8 | field->bit_offset);
		append_word(key, identity_of_part(field->shape) ^ (uint64_t)field->bit_size << 48);
		/* Each compiler has its own name for a vtable pointer. */
		if (field->name && !(field->flags & DWT_MEMBER_ARTIFICIAL &&
				     dwi_name_is_vtable_pointer(field->name)))
			dwi_text_append(key, field->name);
		dwi_text_append_bytes(key, "", 1);
	}
	while (key->chars.count % sizeof(uint64_t) && !key->failed)
		dwi_text_append_bytes(key, "", 1);
}

static void describe_member(const struct field *field, const struct member_notes *notes,
			    struct dwt_member *member)
{
	*member = (struct dwt_member){
		.name = dwi_types_string(table_of(field->shape), field->name),
		.type = dwi_shape_intern(field->shape),
		.offset = field->offset,
		.size = field->size,
		.bit_offset = field->bit_offset,
		.bit_size = field->bit_size,
		.flags = field->flags,
	};
	if (!member->type)
		return;
	member->declaration = notes->declaration ? notes->declaration : member->type->name;
	member->alignment = MAX(member->type->alignment, notes->alignment);
}

static void describe_members(struct shape *shape, struct dwt_type *type)
{
	struct type_table *table = table_of(shape);
	size_t count = all_fields(shape), first_virtual = shape->field_count, declared = 0;
	struct dwt_member *members = dwi_arena_alloc(&table->types.arena, count, sizeof(*members));
	struct member_notes *notes;

	for (size_t i = 0; i < count; i++)
		declared = MAX(declared, shape->fields[i].order + 1);
	notes = dwi_types_alloc(table, declared, sizeof(*notes));
	if (!members || !notes) {
		table->out_of_memory = true;
		return;
	}
	if (!shape->is_raw_storage)
		reader_of(shape)->read_member_notes(shape, notes, declared);
	/* Virtual bases read offset 0, so they come first. */
	for (size_t i = 0; i < count; i++) {
		const struct field *field = &shape->fields[(first_virtual + i) % count];

		describe_member(field, &notes[field->order], &members[i]);
	}
	type->members = members;
	type->member_count = count;
}

static bool is_misplaced(const struct dwt_member *member)
{
	uint64_t unit_bits = member->type->size * 8;

	if (!member->bit_size || !unit_bits)
		return member->offset % member->alignment != 0;
	return (member->offset * 8 + member->bit_offset) % unit_bits + member->bit_size > unit_bits;
}

static uint64_t alignment_of_members(const struct dwt_type *type)
{
	uint64_t alignment = 1;

	for (size_t i = 0; i < type->member_count; i++) {
		if (is_misplaced(&type->members[i]))
			return 1;
		alignment = MAX(alignment, type->members[i].alignment);
	}
	return type->size % alignment ? 1 : alignment;
}

static uint64_t alignment_of(struct shape *shape, const struct dwt_type *type)
{
	bool is_made_up = shape->is_vtable_pointer || shape->kind == SHAPE_VTABLE;
	uint64_t stated = is_made_up ? 0 : reader_of(shape)->read_alignment(shape);

	if (stated)
		return stated;
	if (type->element)
		return type->element->alignment;
	return dwi_shape_is_aggregate(shape) ? alignment_of_members(type)
					     : dwi_natural_alignment(type->size, LARGEST_SCALAR);
}

static void classify(const struct shape *shape, struct dwt_type *type)
{
	if (dwi_shape_is_aggregate(shape)) {
		type->library_role = dwi_library_role(type->name);
		type->is_own = !type->library_role && (shape->name || shape->typedef_name);
	}
	type->holds_container =
		dwi_type_is_container(type) || (type->element && type->element->holds_container);
	for (size_t i = 0; i < type->member_count; i++)
		type->holds_container |= type->members[i].type->holds_container;
}

static void note_origin(struct shape *shape, struct dwt_type *type)
{
	const char *file = NULL;
	int line;

	type->language = shape->language;
	type->is_foreign = reader_of(shape)->read_declared_at(shape, &file, &line) && file &&
			   dwi_path_is_foreign(file);
	type->may_hide_atomic = !reader_of(shape)->records_atomic(shape);
}

static void describe(struct type_table *table, struct shape *shape, const char *name,
		     struct dwt_type *type)
{
	*type = (struct dwt_type){
		.name = name,
		.plain_name = dwi_types_string(table, shape->name),
		.element = shape->kind == DWT_TYPE_ARRAY ? shape->target->interned : NULL,
		.size = shape->size,
		.kind = shape->kind <= DWT_TYPE_UNION ? shape->kind : DWT_TYPE_OTHER,
	};
	if (all_fields(shape))
		describe_members(shape, type);
	if (table->out_of_memory)
		return;
	classify(shape, type);
	if (shape->kind == DWT_TYPE_STRUCT)
		note_origin(shape, type);
	type->alignment = alignment_of(shape, type);
	type->id = ++table->type_count;
}

const struct dwt_type *dwi_shape_intern(struct shape *shape)
{
	struct type_table *table = table_of(shape);
	struct text spelling = { 0 };
	struct dwt_type *type;
	const char *name;
	size_t key_size;
	char *record;

	if (shape->interned)
		return shape->interned;
	dwi_shape_load(shape);
	if (shape->kind == DWT_TYPE_ARRAY)
		dwi_shape_intern(shape->target);
	for (size_t i = 0; i < all_fields(shape); i++)
		identity_of_part(shape->fields[i].shape);
	append_name(&spelling, shape);
	name = dwi_types_text(table, &spelling);
	if (table->out_of_memory)
		return NULL;

	build_key(table, shape, name);
	key_size = table->key.chars.count;
	record = table->key.failed ? NULL
				   : dwi_pool_intern(&table->types, table->key.chars.items,
						     key_size, key_size + sizeof(*type));
	if (!record) {
		table->out_of_memory = true;
		return NULL;
	}
	type = (struct dwt_type *)(record + key_size);
	if (!type->id)
		describe(table, shape, name, type);
	shape->interned = type->id ? type : NULL;
	return shape->interned;
}

uint32_t dwt_type_id(const struct dwt_type *type)
{
	return type->id;
}

const char *dwt_type_name(const struct dwt_type *type)
{
	return type->name;
}

enum dwt_type_kind dwt_type_kind(const struct dwt_type *type)
{
	return type->kind;
}

uint64_t dwt_type_size(const struct dwt_type *type)
{
	return type->size;
}

uint64_t dwt_type_alignment(const struct dwt_type *type)
{
	return type->alignment;
}

const struct dwt_type *dwt_type_element(const struct dwt_type *type)
{
	return type->element;
}

size_t dwt_type_member_count(const struct dwt_type *type)
{
	return type->member_count;
}

enum dwt_status dwt_type_member(const struct dwt_type *type, size_t index,
				struct dwt_member *member)
{
	if (index >= type->member_count)
		return DWT_NOT_FOUND;
	return SIZED_WRITE(&type->members[index], member);
}
