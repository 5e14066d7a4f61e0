/* Interned types: one lasting object for all shapes of the same qualified name and layout. */
#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "base/sized.h"
#include "type/shape.h"

struct dwt_type {
	const char *name;
	const struct dwt_type *element;
	const struct dwt_member *members;
	size_t member_count;
	uint64_t size;
	uint64_t alignment;
	uint32_t id; /* 0 until the type is whole */
	enum dwt_type_kind kind;
};

static void append_unnamed(struct text *text, struct shape *shape)
{
	const char *file = NULL, *slash;
	int line = 0;

	dwi_text_append(text, shape->kind == DWT_TYPE_UNION ? "union <unnamed" : "struct <unnamed");
	if (dwt_die_get_decl_file(&shape->die, &file) == DWT_OK &&
	    dwarf_decl_line(&shape->die, &line) == 0) {
		slash = strrchr(file, '/');
		dwi_text_printf(text, " at %s:%d", slash ? slash + 1 : file, line);
	}
	dwi_text_append(text, ">");
}

static void append_name(struct type_table *table, struct text *text, struct shape *shape)
{
	if (shape->kind == DWT_TYPE_ARRAY) {
		append_name(table, text, dwi_shape_without_arrays(shape));
		for (; shape->kind == DWT_TYPE_ARRAY; shape = shape->target)
			if (shape->size)
				dwi_text_printf(text, "[%" PRIu64 "]",
						shape->size / shape->target->size);
			else
				dwi_text_append(text, "[]");
	} else if (shape->kind == SHAPE_VTABLE) {
		dwi_text_append(text, "vtable for ");
		append_name(table, text, shape->target);
	} else if (shape->kind == DWT_TYPE_POINTER &&
		   dwi_is_aggregate_tag(dwarf_tag(&shape->die))) {
		dwi_text_append(text, "vtable pointer");
	} else if (shape->typedef_name) {
		dwi_text_append(text, shape->typedef_name);
	} else if (dwi_shape_is_aggregate(shape) && !dwarf_diename(&shape->die)) {
		append_unnamed(text, shape);
	} else if (!dwi_types_spell(table, &shape->die, NULL, text)) {
		dwi_text_append(text, "<unknown>");
	}
}

static void append_word(struct text *key, uint64_t word)
{
	dwi_text_append_bytes(key, (const char *)&word, sizeof(word));
}

/* A scalar counts by kind and size alone, which saves spelling each pointer in each unit. */
static uint64_t identity_of_part(struct type_table *table, struct shape *shape)
{
	if (dwi_shape_is_aggregate(dwi_shape_without_arrays(shape)))
		return (uintptr_t)dwi_shape_intern(table, shape);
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
		append_word(key, identity_of_part(table, field->shape) ^ (uint64_t)field->bit_size
										 << 48);
		/* Each compiler has its own name for a vtable pointer. */
		if (field->name && !(field->flags & DWT_MEMBER_ARTIFICIAL &&
				     strncmp(field->name, "_vptr", 5) == 0))
			dwi_text_append(key, field->name);
		dwi_text_append_bytes(key, "", 1);
	}
	while (key->chars.count % sizeof(uint64_t) && !key->failed)
		dwi_text_append_bytes(key, "", 1);
}

static uint64_t declared_alignment(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word alignment = 0;

	dwarf_formudata(dwarf_attr(die, DW_AT_alignment, &attribute), &alignment);
	return alignment <= MAX_OBJECT_SIZE ? alignment : 0;
}

/* An alignment may be declared on the member, or on a typedef that its type goes through. */
static uint64_t declared_member_alignment(Dwarf_Die *member)
{
	uint64_t alignment = declared_alignment(member);
	Dwarf_Die die = *member;

	for (int i = 0; i < MAX_TYPE_DEPTH && dwt_die_get_type(&die, &die) == DWT_OK &&
			dwarf_tag(&die) != DW_TAG_pointer_type;
	     i++)
		alignment = MAX(alignment, declared_alignment(&die));
	return alignment;
}

struct member_dies {
	Dwarf_Die *dies;
	size_t count, capacity;
};

static enum dwt_status collect_member_die(void *data, const struct dwt_die_member *member)
{
	struct member_dies *list = data;

	if (list->count == list->capacity)
		return DWT_STOP;
	list->dies[list->count++] = member->die;
	return DWT_OK;
}

static const char *spell_declaration(struct type_table *table, Dwarf_Die *die,
				     const struct dwt_member *member)
{
	struct text spelling = { 0 };
	Dwarf_Die type;

	if (die && dwt_die_get_type(die, &type) == DWT_OK &&
	    dwi_types_spell(table, &type, member->name, &spelling))
		return dwi_types_text(table, &spelling);
	dwi_text_free(&spelling);
	return member->type->name;
}

static void describe_member(struct type_table *table, const struct field *field, Dwarf_Die *die,
			    struct dwt_member *member)
{
	*member = (struct dwt_member){
		.name = dwi_types_string(table, field->name),
		.type = dwi_shape_intern(table, field->shape),
		.offset = field->offset,
		.size = field->size,
		.bit_offset = field->bit_offset,
		.bit_size = field->bit_size,
		.flags = field->flags,
	};
	if (!member->type)
		return;
	member->declaration = spell_declaration(table, die, member);
	member->alignment = MAX(member->type->alignment, die ? declared_member_alignment(die) : 0);
}

static void describe_members(struct type_table *table, struct shape *shape, struct dwt_type *type)
{
	size_t count = all_fields(shape), first_virtual = shape->field_count;
	struct dwt_member *members = dwi_arena_alloc(&table->types.arena, count, sizeof(*members));
	struct member_dies list = { 0 };

	for (size_t i = 0; i < count && !shape->is_raw_storage; i++)
		list.capacity = MAX(list.capacity, shape->fields[i].order + 1);
	list.dies = dwi_types_alloc(table, list.capacity, sizeof(*list.dies));
	if (!members || !list.dies) {
		table->out_of_memory = true;
		return;
	}
	dwt_die_walk_members(&shape->die, collect_member_die, &list);
	/* Virtual bases read offset 0, so they come first. */
	for (size_t i = 0; i < count; i++) {
		const struct field *field = &shape->fields[(first_virtual + i) % count];

		describe_member(table, field,
				field->order < list.count ? &list.dies[field->order] : NULL,
				&members[i]);
	}
	type->members = members;
	type->member_count = count;
}

/* The largest power of two that divides size, up to limit. */
static uint64_t natural_alignment(uint64_t size, uint64_t limit)
{
	return size ? MIN(size & -size, limit) : 1;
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
	enum {
		LARGEST_SCALAR = 16,
		LARGEST_VECTOR = 64
	};
	Dwarf_Attribute attribute;
	Dwarf_Word encoding = 0;

	if (type->element)
		return dwarf_hasattr(&shape->die, DW_AT_GNU_vector)
			       ? natural_alignment(type->size, LARGEST_VECTOR)
			       : type->element->alignment;
	if (dwi_shape_is_aggregate(shape))
		return declared_alignment(&shape->die) ? declared_alignment(&shape->die)
						       : alignment_of_members(type);
	dwarf_formudata(dwarf_attr(&shape->die, DW_AT_encoding, &attribute), &encoding);
	if (encoding == DW_ATE_complex_float || dwarf_tag(&shape->die) == DW_TAG_ptr_to_member_type)
		return natural_alignment(MAX(type->size / 2, MIN(type->size, encoding ? 4 : 8)),
					 LARGEST_SCALAR);
	return natural_alignment(type->size, LARGEST_SCALAR);
}

static void describe(struct type_table *table, struct shape *shape, const char *name,
		     struct dwt_type *type)
{
	*type = (struct dwt_type){
		.name = name,
		.element = shape->kind == DWT_TYPE_ARRAY ? shape->target->interned : NULL,
		.size = shape->size,
		.kind = shape->kind <= DWT_TYPE_UNION ? shape->kind : DWT_TYPE_OTHER,
	};
	if (all_fields(shape))
		describe_members(table, shape, type);
	if (table->out_of_memory)
		return;
	type->alignment = alignment_of(shape, type);
	type->id = ++table->type_count;
}

const struct dwt_type *dwi_shape_intern(struct type_table *table, struct shape *shape)
{
	struct text spelling = { 0 };
	struct dwt_type *type;
	const char *name;
	size_t key_size;
	char *record;

	if (shape->interned)
		return shape->interned;
	dwi_shape_load(table, shape);
	if (shape->kind == DWT_TYPE_ARRAY)
		dwi_shape_intern(table, shape->target);
	for (size_t i = 0; i < all_fields(shape); i++)
		identity_of_part(table, shape->fields[i].shape);
	append_name(table, &spelling, shape);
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
