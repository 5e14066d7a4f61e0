/* The values that an index stores once: strings, lists of them, types, positions and owners. */
#include "debuginfo/entry.h"
#include "debuginfo/index/coder.h"
#include "type/interned.h"
#include "type/locate.h"

enum {
	/* Of values within values. It also ends a value that refers to itself. */
	MAX_VALUE_DEPTH = MAX_SCOPE_DEPTH + 8,
};

/* Codes the content of a value. When reading, it gives the context's copy, or NULL. */
typedef const void *value_coder(struct coder *coder, const void *value);

static struct environment *environment_of(const struct coder *coder)
{
	return coder->index->types->env;
}

static enum dwt_status code_content(struct coder *coder, value_coder *code, const void **value)
{
	struct index_tables *index = coder->index;

	if (!dwi_expect(coder, index->depth < MAX_VALUE_DEPTH))
		return coder->status;
	index->depth++;
	*value = code(coder, *value);
	index->depth--;
	if (coder->status == DWT_OK && !*value)
		coder->status = DWT_NO_MEMORY;
	return coder->status;
}

static const void *read_value(struct coder *user, enum index_table table, value_coder *code)
{
	struct map *known = &user->index->values[table];
	uint64_t number = dwi_code_number(user, 0, UINT32_MAX);
	const void *value = dwi_map_get(known, number);
	struct coder coder;

	if (value || !number)
		return value;
	coder = dwi_begin_numbered(user->index, table, number);
	code_content(&coder, code, &value);
	user->status = dwi_end_record(&coder, table);
	if (user->status == DWT_OK && !dwi_map_put(known, number, (void *)value))
		user->status = DWT_NO_MEMORY;
	return user->status == DWT_OK ? value : NULL;
}

static void write_value(struct coder *user, enum index_table table, value_coder *code,
			const void *value)
{
	struct map *known = &user->index->values[table];
	uintptr_t number = (uintptr_t)dwi_map_get(known, (uintptr_t)value);

	if (value && !number && user->status == DWT_OK) {
		struct coder coder = dwi_begin_record(user->index, table, 0);

		/* What it refers to is numbered first. */
		code_content(&coder, code, &value);
		coder.key = number = known->count + 1;
		user->status = dwi_end_record(&coder, table);
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the map's values are only numbers. */
		if (!dwi_map_put(known, (uintptr_t)value, (void *)number))
			user->status = DWT_NO_MEMORY;
	}
	dwi_code_number(user, number, UINT32_MAX);
}

static const void *code_value(struct coder *user, enum index_table table, value_coder *code,
			      const void *value)
{
	if (dwi_is_reading(user))
		return read_value(user, table, code);
	write_value(user, table, code, value);
	return value;
}

static const void *code_characters(struct coder *coder, const void *string)
{
	if (dwi_is_reading(coder))
		return dwi_pool_string(&environment_of(coder)->strings,
				       dwi_text_string(&coder->bytes));
	dwi_text_append(&coder->bytes, string);
	return string;
}

const char *dwi_code_string(struct coder *coder, const char *string)
{
	return code_value(coder, TABLE_STRINGS, code_characters, string);
}

const char *dwi_code_word(struct coder *coder, const char *name)
{
	const char *copy = name ? dwi_pool_string(&environment_of(coder)->strings, name) : NULL;

	if (name && !copy)
		coder->status = DWT_NO_MEMORY;
	return dwi_code_string(coder, copy);
}

static const void *code_strings(struct coder *coder, const void *list)
{
	const char *const *written = list;
	const char *strings[MAX_COVERED_MEMBERS + 1];
	size_t count = 0;

	do
		strings[count] = dwi_code_string(coder, written ? written[count] : NULL);
	while (strings[count++] && dwi_expect(coder, count < ARRAY_SIZE(strings)));
	if (!dwi_expect(coder, strings[0]))
		return list;
	return dwi_pool_intern(&environment_of(coder)->strings, strings, count * sizeof(*strings),
			       count * sizeof(*strings));
}

const char *const *dwi_code_list(struct coder *coder, const char *const *strings)
{
	return code_value(coder, TABLE_LISTS, code_strings, strings);
}

static const void *code_place(struct coder *coder, const void *written)
{
	struct dwt_position position = { 0 };

	if (written)
		position = *(const struct dwt_position *)written;
	CODE(string, coder, position.function);
	CODE(string, coder, position.file);
	CODE(position, coder, position.inlined_at);
	CODE_UP_TO(UINT32_MAX, coder, position.line);
	return written || coder->status != DWT_OK
		       ? written
		       : dwi_intern_position(environment_of(coder), position);
}

const struct dwt_position *dwi_code_position(struct coder *coder,
					     const struct dwt_position *position)
{
	return code_value(coder, TABLE_POSITIONS, code_place, position);
}

static const void *code_holder(struct coder *coder, const void *written)
{
	struct dwt_owner owner = { 0 };
	const struct dwt_owner *plain;
	bool is_variant = written && dwi_owner_is_variant(written);

	if (written)
		owner = *(const struct dwt_owner *)written;
	CODE(type, coder, owner.type);
	CODE(string, coder, owner.member);
	CODE(string, coder, owner.variable);
	CODE(string, coder, owner.function);
	CODE(type, coder, owner.container);
	CODE_UP_TO(DWT_PART_HEADER, coder, owner.part);
	CODE_UP_TO(true, coder, is_variant);
	if (!dwi_expect(coder, owner.type || owner.variable) || written)
		return written;
	plain = dwi_intern_owner(environment_of(coder), owner);
	return plain && is_variant ? dwi_owner_variant(environment_of(coder), plain, owner.part)
				   : plain;
}

const struct dwt_owner *dwi_code_owner(struct coder *coder, const struct dwt_owner *owner)
{
	return code_value(coder, TABLE_OWNERS, code_holder, owner);
}

static struct dwt_member code_member(struct coder *coder, struct dwt_member member,
				     uint64_t last_end)
{
	CODE(string, coder, member.name);
	CODE(type, coder, member.type);
	CODE(string, coder, member.declaration);
	CODE_NEAR(last_end, coder, member.offset);
	CODE_UP_TO(MAX_OBJECT_SIZE, coder, member.size);
	CODE_UP_TO(UINT64_MAX, coder, member.alignment);
	CODE_UP_TO(UINT8_MAX, coder, member.bit_offset);
	CODE_UP_TO(UINT16_MAX, coder, member.bit_size);
	CODE_UP_TO(UINT8_MAX, coder, member.flags);
	dwi_expect(coder, member.type && member.declaration && member.alignment &&
				  member.offset <= MAX_OBJECT_SIZE);
	return member;
}

static void code_members(struct coder *coder, struct arena *arena, struct dwt_type *type)
{
	struct dwt_member *members;
	uint64_t end = 0;

	CODE(count, coder, type->member_count);
	type->members = members =
		dwi_code_array(coder, arena, type->members, type->member_count, sizeof(*members));
	for (size_t i = 0; i < type->member_count && coder->status == DWT_OK; i++) {
		struct dwt_member member = code_member(coder, members[i], end);

		end = member.offset + member.size;
		if (dwi_is_reading(coder))
			members[i] = member;
	}
}

static void code_traits(struct coder *coder, struct dwt_type *type)
{
	const char *language = dwi_code_word(coder, type->language ? type->language->name : NULL);

	type->language = language ? dwi_language_named(language) : NULL;
	CODE_UP_TO(true, coder, type->is_declaration);
	CODE_UP_TO(true, coder, type->has_variants);
	CODE_UP_TO(true, coder, type->is_foreign);
	CODE_UP_TO(true, coder, type->may_hide_atomic);
	CODE_UP_TO(true, coder, type->is_own);
}

static bool is_sound(const struct dwt_type *type)
{
	bool is_struct = type->shape_kind == DWT_TYPE_STRUCT;

	for (size_t i = 0; i < type->member_count; i++)
		if (type->members[i].type->height >= MAX_VALUE_DEPTH)
			return false;
	if (type->element && type->element->height >= MAX_VALUE_DEPTH)
		return false;
	return type->name && type->alignment &&
	       (type->shape_kind == DWT_TYPE_ARRAY) == (type->element != NULL) &&
	       (is_struct ? type->language != NULL
			  : type->shape_kind == DWT_TYPE_UNION || !type->member_count);
}

static const void *code_layout(struct coder *coder, const void *written)
{
	const struct dwt_type *result = written;
	struct dwt_type type = { 0 };
	struct arena arena = { 0 };

	if (written)
		type = *result;
	CODE_UP_TO(SHAPE_VTABLE, coder, type.shape_kind);
	CODE(string, coder, type.name);
	CODE(string, coder, type.plain_name);
	CODE(type, coder, type.element);
	CODE_UP_TO(MAX_OBJECT_SIZE, coder, type.size);
	CODE_UP_TO(UINT64_MAX, coder, type.alignment);
	code_traits(coder, &type);
	code_members(coder, &arena, &type);
	if (!written && coder->status == DWT_OK && dwi_expect(coder, is_sound(&type)))
		result = dwi_intern_type(coder->index->types, &type);
	dwi_arena_free(&arena);
	return result;
}

const struct dwt_type *dwi_code_type(struct coder *coder, const struct dwt_type *type)
{
	return code_value(coder, TABLE_TYPES, code_layout, type);
}
