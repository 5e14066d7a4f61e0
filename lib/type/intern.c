/* Interned types: one lasting object for all shapes of the same qualified name and layout. */
#include <inttypes.h>
#include <string.h>

#include "base/commons.h"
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
	if (shape->kind == DWT_TYPE_ARRAY && shape->language->syntax == SYNTAX_GO) {
		dwi_text_printf(text, "[%" PRIu64 "]",
				shape->size ? shape->size / shape->target->size : 0);
		append_name(text, shape->target);
	} else if (shape->kind == DWT_TYPE_ARRAY) {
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
static uint64_t identity_of_scalar(uint64_t size, uint8_t shape_kind)
{
	return (size << 8 | shape_kind) << 1 | 1;
}

static uint64_t identity_of_part(struct shape *shape)
{
	if (dwi_shape_is_aggregate(dwi_shape_without_arrays(shape)))
		return (uintptr_t)dwi_shape_intern(shape);
	return identity_of_scalar(shape->size, shape->kind);
}

static bool is_aggregate(const struct dwt_type *type)
{
	return type->shape_kind == DWT_TYPE_STRUCT || type->shape_kind == DWT_TYPE_UNION;
}

static uint64_t identity_of_type(const struct dwt_type *type)
{
	const struct dwt_type *innermost = type;

	while (innermost->element)
		innermost = innermost->element;
	return is_aggregate(innermost) ? (uintptr_t)type
				       : identity_of_scalar(type->size, type->shape_kind);
}

static size_t all_fields(const struct shape *shape)
{
	return (size_t)shape->field_count + shape->virtual_base_count;
}

/* Virtual bases read offset 0, so they are a type's first members and a shape's last fields. */
static const struct field *field_of_member(const struct shape *shape, size_t index)
{
	return &shape->fields[index < shape->virtual_base_count
				      ? shape->field_count + index
				      : index - shape->virtual_base_count];
}

static void begin_key(struct text *key, const struct dwt_type *outline)
{
	dwi_text_truncate(key, 0);
	append_word(key, (uintptr_t)outline->name);
	append_word(key, outline->size << 8 | outline->shape_kind);
	append_word(key, (uintptr_t)outline->element);
}

/* Each compiler has its own name for a vtable pointer. */
static const char *name_in_key(const struct dwt_member *member)
{
	return member->name && !(member->flags & DWT_MEMBER_ARTIFICIAL &&
				 dwi_name_is_vtable_pointer(member->name))
		       ? member->name
		       : "";
}

static void append_member(struct text *key, const struct dwt_member *member, uint64_t identity)
{
	append_word(key, member->offset << 8 | member->bit_offset);
	append_word(key, identity ^ (uint64_t)member->bit_size << 48);
	dwi_text_append(key, name_in_key(member));
	dwi_text_append_bytes(key, "", 1);
}

/* A record of the pool is its key, padded, and then the type. */
static const struct dwt_type *find_by_key(struct type_table *table)
{
	struct commons *commons = table->env->commons;
	struct text *key = &table->key;
	const char *record;

	table->types.shared = commons ? &commons->types : NULL;
	while (key->chars.count % sizeof(uint64_t) && !key->failed)
		dwi_text_append_bytes(key, "", 1);
	record = key->failed ? NULL
			     : dwi_pool_find(&table->types, key->chars.items, key->chars.count);
	return record ? (const struct dwt_type *)(record + key->chars.count) : NULL;
}

static struct dwt_member place_of(const struct field *field)
{
	return (struct dwt_member){ .name = field->name,
				    .offset = field->offset,
				    .size = field->size,
				    .bit_offset = field->bit_offset,
				    .bit_size = field->bit_size,
				    .flags = field->flags };
}

/* Every part must be interned already, as they share table->key. */
static const struct dwt_type *find_by_shape(struct shape *shape, const struct dwt_type *outline)
{
	struct type_table *table = table_of(shape);

	begin_key(&table->key, outline);
	for (size_t i = 0; i < all_fields(shape); i++) {
		const struct field *field = field_of_member(shape, i);
		struct dwt_member member = place_of(field);

		append_member(&table->key, &member, identity_of_part(field->shape));
	}
	return find_by_key(table);
}

/* FNV-1a. Users store these hashes, so what follows must stay as docs/daemon.md describes it. */
static uint64_t hash_byte(uint64_t hash, uint8_t byte)
{
	return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
	for (int shift = 0; shift < 64; shift += 8)
		hash = hash_byte(hash, number >> shift);
	return hash;
}

static uint64_t hash_string(uint64_t hash, const char *string)
{
	for (; *string; string++)
		hash = hash_byte(hash, *string);
	return hash_byte(hash, 0);
}

/* Of what the key has, without its pointers. */
static uint64_t hash_of_type(const struct dwt_type *type)
{
	uint64_t hash = hash_string(UINT64_C(0xcbf29ce484222325), type->name);

	hash = hash_number(hash_number(hash, type->kind), type->size);
	if (type->element)
		hash = hash_number(hash, type->element->hash);
	for (size_t i = 0; i < type->member_count; i++) {
		const struct dwt_member *member = &type->members[i];
		const struct dwt_type *part = member->type;

		hash = hash_string(hash, name_in_key(member));
		hash = hash_number(hash, member->offset * 8 + member->bit_offset);
		hash = hash_number(hash, member->bit_size);
		hash = identity_of_type(part) == (uintptr_t)part
			       ? hash_number(hash, part->hash)
			       : hash_number(hash_number(hash, part->kind), part->size);
	}
	return hash;
}

static void classify(struct dwt_type *type)
{
	type->kind = type->shape_kind <= DWT_TYPE_UNION ? type->shape_kind : DWT_TYPE_OTHER;
	if (type->language && type->language->library_role && type->plain_name)
		type->library_role = type->language->library_role(type->plain_name);
	else
		type->library_role = is_aggregate(type) ? dwi_library_role(type->name) : 0;
	type->is_own &= !type->library_role;
	type->holds_container =
		dwi_type_is_container(type) || (type->element && type->element->holds_container);
	type->height = type->element ? type->element->height + 1 : 0;
	for (size_t i = 0; i < type->member_count; i++) {
		type->holds_container |= type->members[i].type->holds_container;
		type->height = MAX(type->height, type->members[i].type->height + 1);
	}
}

const struct dwt_type *dwi_intern_type(struct type_table *table, const struct dwt_type *draft)
{
	struct text *key = &table->key;
	struct dwt_type type = *draft;
	const struct dwt_type *known;
	const char *record = NULL;
	size_t key_size;

	begin_key(key, draft);
	for (size_t i = 0; i < draft->member_count; i++)
		append_member(key, &draft->members[i], identity_of_type(draft->members[i].type));
	known = find_by_key(table);
	if (known)
		return known;
	classify(&type);
	type.hash = hash_of_type(&type);
	if (type.member_count)
		type.members = dwi_pool_copy(&table->types, draft->members,
					     type.member_count * sizeof(*type.members));
	type.id = table->env->commons ? ++table->env->commons->type_count : ++table->type_count;
	key_size = key->chars.count;
	dwi_text_append_bytes(key, (const char *)&type, sizeof(type));
	if (!key->failed && (type.members || !type.member_count))
		record = dwi_pool_add(&table->types, key->chars.items, key_size, key->chars.count);
	if (!record)
		dwi_text_free(key);
	return record ? (const struct dwt_type *)(record + key_size) : NULL;
}

static void describe_member(const struct field *field, const struct member_notes *notes,
			    struct dwt_member *member)
{
	*member = place_of(field);
	member->name = dwi_types_string(table_of(field->shape), field->name);
	member->type = dwi_shape_intern(field->shape);
	if (!member->type)
		return;
	member->declaration = notes->declaration ? notes->declaration : member->type->name;
	member->alignment = MAX(member->type->alignment, notes->alignment);
}

static void describe_members(struct shape *shape, struct dwt_type *type)
{
	struct type_table *table = table_of(shape);
	size_t count = all_fields(shape), declared = 0;
	struct dwt_member *members = calloc(count, sizeof(*members));
	struct member_notes *notes;

	for (size_t i = 0; i < count; i++)
		declared = MAX(declared, shape->fields[i].order + 1);
	notes = dwi_types_alloc(table, declared, sizeof(*notes));
	type->members = members;
	if (!members || !notes) {
		table->out_of_memory = true;
		return;
	}
	if (!shape->is_raw_storage)
		reader_of(shape)->read_member_notes(shape, notes, declared);
	for (size_t i = 0; i < count; i++) {
		const struct field *field = field_of_member(shape, i);

		describe_member(field, &notes[field->order], &members[i]);
	}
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

static void note_origin(struct shape *shape, struct dwt_type *type)
{
	const char *file = NULL;
	int line;

	type->language = shape->language;
	type->is_foreign = reader_of(shape)->read_declared_at(shape, &file, &line) && file &&
			   dwi_path_is_foreign(file);
	type->is_foreign |= shape->is_made_up || (shape->language->is_standard &&
						  shape->language->is_standard(type->name));
	type->may_hide_atomic =
		shape->language->syntax != SYNTAX_GO && !reader_of(shape)->records_atomic(shape);
}

/* Adds to the outline what only the first of the equal shapes is asked. */
static const struct dwt_type *describe(struct shape *shape, struct dwt_type type)
{
	struct type_table *table = table_of(shape);
	const struct dwt_type *interned = NULL;

	type.plain_name = dwi_types_string(table, shape->name);
	type.is_own = dwi_shape_is_aggregate(shape) && (shape->name || shape->typedef_name);
	type.is_declaration = shape->is_declaration;
	type.has_variants = shape->has_variants;
	if (all_fields(shape))
		describe_members(shape, &type);
	if (!table->out_of_memory) {
		if (shape->kind == DWT_TYPE_STRUCT)
			note_origin(shape, &type);
		type.alignment = alignment_of(shape, &type);
		interned = dwi_intern_type(table, &type);
	}
	free((void *)type.members);
	table->out_of_memory |= !interned;
	return interned;
}

const struct dwt_type *dwi_shape_intern(struct shape *shape)
{
	struct type_table *table = table_of(shape);
	struct text spelling = { 0 };
	struct dwt_type outline;

	if (shape->interned)
		return shape->interned;
	dwi_shape_load(shape);
	outline = (struct dwt_type){ .size = shape->size, .shape_kind = shape->kind };
	if (shape->kind == DWT_TYPE_ARRAY)
		outline.element = dwi_shape_intern(shape->target);
	for (size_t i = 0; i < all_fields(shape); i++)
		identity_of_part(shape->fields[i].shape);
	append_name(&spelling, shape);
	outline.name = dwi_types_text(table, &spelling);
	if (table->out_of_memory)
		return NULL;
	shape->interned = find_by_shape(shape, &outline);
	if (!shape->interned)
		shape->interned = describe(shape, outline);
	return shape->interned;
}

uint32_t dwt_type_id(const struct dwt_type *type)
{
	return type->id;
}

uint64_t dwt_type_hash(const struct dwt_type *type)
{
	return type->hash;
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
