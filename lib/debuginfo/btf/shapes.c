/* From BTF's types to shapes, and what lib/type asks about those. */
#include <dwarf.h>

#include "debuginfo/btf/info.h"
#include "type/build.h"

const struct language *dwi_btf_language(void)
{
	return dwi_language_of_dwarf(DW_LANG_C11);
}

static const struct btf_catalog *catalog_of(const struct shape *shape)
{
	return btf_of(&shape->entry)->catalog;
}

static uint8_t shape_kind(const struct btf_type *type)
{
	switch (dwi_btf_kind(type)) {
	case BTF_KIND_INT:
	case BTF_KIND_ENUM:
	case BTF_WIDE_ENUM:
		return DWT_TYPE_INTEGER;
	case BTF_FLOAT:
		return DWT_TYPE_FLOAT;
	case BTF_KIND_PTR:
		return DWT_TYPE_POINTER;
	case BTF_KIND_STRUCT:
		return DWT_TYPE_STRUCT;
	case BTF_KIND_UNION:
		return DWT_TYPE_UNION;
	case BTF_KIND_FWD:
		return BTF_INFO_KFLAG(type->info) ? DWT_TYPE_UNION : DWT_TYPE_STRUCT;
	case BTF_KIND_FUNC_PROTO:
		return SHAPE_FUNCTION;
	default:
		return DWT_TYPE_OTHER;
	}
}

static struct shape *shape_at_depth(struct btf_info *info, const struct btf_type *type,
				    unsigned depth);

static struct shape *create_shape(struct btf_info *info, const struct btf_type *type,
				  unsigned depth)
{
	const struct btf_array *array = (const void *)(type + 1);
	struct debug_entry entry = dwi_btf_entry(info, type);
	struct shape *shape = dwi_shape_create(&entry, dwi_btf_language()), *element;

	if (!shape)
		return NULL;
	if (dwi_btf_kind(type) == BTF_KIND_ARRAY) {
		element = shape_at_depth(info, dwi_btf_type(info->catalog, array->type), depth + 1);
		dwi_shape_make_array(shape, dwi_shape_complete(element),
				     &(uint64_t){ array->nelems }, 1);
		/* The kernel forbids an array of one element to run on, and has many bitmaps of
		 * one. */
		if (shape->open_end == END_ONE_ELEMENT)
			shape->open_end = END_CLOSED;
		return shape;
	}
	shape->kind = shape_kind(type);
	shape->is_declaration = dwi_btf_kind(type) == BTF_KIND_FWD;
	if (dwi_shape_is_aggregate(shape))
		shape->name = dwi_btf_name(info->catalog, type->name_off);
	if (shape->kind == DWT_TYPE_POINTER)
		shape->size = dwi_word_size(info->common.image);
	else if (shape->kind != DWT_TYPE_OTHER && shape->kind != SHAPE_FUNCTION &&
		 !shape->is_declaration)
		shape->size = type->size;
	return shape;
}

static struct shape *shape_at_depth(struct btf_info *info, const struct btf_type *type,
				    unsigned depth)
{
	const struct btf_type *alias, *peeled = dwi_btf_peel(info->catalog, type, &alias);
	struct shape *shape, *named;

	if (!peeled || depth > MAX_TYPE_DEPTH)
		return NULL;
	shape = dwi_shape_known(btf_types(info), peeled);
	if (!shape)
		shape = create_shape(info, peeled, depth);
	if (!shape || !alias || shape->name || !dwi_shape_is_aggregate(shape))
		return shape;
	named = dwi_shape_known(btf_types(info), alias);
	return named ? named
		     : dwi_shape_create_alias(shape, dwi_btf_name(info->catalog, alias->name_off),
					      alias);
}

struct shape *dwi_btf_shape(struct btf_info *info, const struct btf_type *type)
{
	return shape_at_depth(info, type, 0);
}

static struct shape *shape_of_id(const struct shape *user, uint32_t id)
{
	return dwi_btf_shape(btf_of(&user->entry), dwi_btf_type(catalog_of(user), id));
}

static const struct btf_member *members_of(const struct btf_type *aggregate)
{
	return (const void *)(aggregate + 1);
}

static uint32_t first_bit_of(const struct btf_type *aggregate, const struct btf_member *member)
{
	return BTF_INFO_KFLAG(aggregate->info) ? BTF_MEMBER_BIT_OFFSET(member->offset)
					       : member->offset;
}

static struct member_draft draft_member(struct shape *aggregate, const struct btf_member *member)
{
	const struct btf_type *record = record_of(&aggregate->entry);
	uint32_t first_bit = first_bit_of(record, member);

	return (struct member_draft){
		.name = dwi_btf_name(catalog_of(aggregate), member->name_off),
		.shape = shape_of_id(aggregate, member->type),
		.offset = first_bit / 8,
		.bit_offset = first_bit % 8,
		.bit_size =
			BTF_INFO_KFLAG(record->info) ? BTF_MEMBER_BITFIELD_SIZE(member->offset) : 0,
	};
}

static void read_members(struct shape *aggregate, struct layout_builder *builder)
{
	const struct btf_type *record = record_of(&aggregate->entry);

	for (unsigned i = 0; i < dwi_btf_count(record); i++) {
		struct member_draft draft = draft_member(aggregate, &members_of(record)[i]);

		table_of(aggregate)->out_of_memory |= !dwi_layout_add(builder, &draft);
	}
}

/* BTF has no alignments, but a gap of a word or more shows one: the least that explains it. */
static uint64_t alignment_after_gap(uint64_t end, uint64_t offset)
{
	uint64_t alignment = 2 * sizeof(uint64_t);

	if (offset < end + sizeof(uint64_t))
		return 0;
	while (alignment <= offset - end)
		alignment *= 2;
	return offset % alignment ? 0 : alignment;
}

static void read_member_notes(struct shape *aggregate, struct member_notes *notes, size_t count)
{
	const struct btf_type *record = record_of(&aggregate->entry);
	const struct btf_catalog *catalog = catalog_of(aggregate);
	uint64_t end = 0;

	for (size_t i = 0; i < MIN(count, dwi_btf_count(record)); i++) {
		const struct btf_member *member = &members_of(record)[i];
		struct member_draft draft = draft_member(aggregate, member);
		struct text text = { 0 };

		if (dwi_btf_spell(catalog, dwi_btf_type(catalog, member->type), draft.name, &text))
			notes[i].declaration = dwi_types_text(table_of(aggregate), &text);
		dwi_text_free(&text);
		notes[i].alignment = alignment_after_gap(end, draft.offset);
		end = draft.offset + (draft.shape ? draft.shape->size : 0);
	}
}

static struct shape *read_pointee(struct shape *pointer)
{
	return shape_of_id(pointer, record_of(&pointer->entry)->type);
}

static const char *read_enumerator(struct shape *integer, uint64_t value)
{
	const struct btf_type *record = record_of(&integer->entry);
	const struct btf_enum *items = (const void *)(record + 1);
	uint32_t mask = integer->size < 4 ? (1U << 8 * integer->size) - 1 : UINT32_MAX;

	for (unsigned i = 0; dwi_btf_kind(record) == BTF_KIND_ENUM && i < dwi_btf_count(record);
	     i++)
		if (!(((uint32_t)items[i].val ^ value) & mask))
			return dwi_btf_name(catalog_of(integer), items[i].name_off);
	return NULL;
}

static const char *qualified_name(struct shape *shape)
{
	return dwi_types_string(table_of(shape), dwi_btf_name(catalog_of(shape),
							      record_of(&shape->entry)->name_off));
}

static bool spell(struct shape *shape, struct text *text)
{
	return dwi_btf_spell(catalog_of(shape), record_of(&shape->entry), NULL, text);
}

/* The kernel's come first, so that its declarations mean the same through any module. */
static unsigned find_definitions(struct type_source *source, struct shape *declaration,
				 struct shape **definition)
{
	unsigned kind = declaration->kind == DWT_TYPE_UNION ? BTF_KIND_UNION : BTF_KIND_STRUCT;
	struct btf_info *info = (struct btf_info *)source;
	const struct btf_catalog *base = info->catalog->base;
	const struct btf_type *found = NULL;
	unsigned count = base ? dwi_btf_find(base, kind, declaration->name, &found) : 0;

	if (!count)
		count = dwi_btf_find(info->catalog, kind, declaration->name, &found);
	*definition = dwi_btf_shape(info, found);
	return count;
}

/* BTF says nothing of the next four. */

static struct shape *read_first_template_type(struct shape *aggregate)
{
	(void)aggregate;
	return NULL;
}

static uint64_t read_alignment(struct shape *shape)
{
	(void)shape;
	return 0;
}

static bool read_declared_at(struct shape *shape, const char **file, int *line)
{
	(void)shape;
	*file = NULL;
	*line = 0;
	return false;
}

static bool records_atomic(struct shape *shape)
{
	(void)shape;
	return false;
}

static void forget(struct type_source *source)
{
	dwi_debuginfo_forget((struct debuginfo *)source);
}

/* Only a class is asked how it is copied, or for its virtual functions. */
const struct type_reader dwi_btf_type_reader = {
	.read_members = read_members,
	.read_member_notes = read_member_notes,
	.read_pointee = read_pointee,
	.read_enumerator = read_enumerator,
	.read_first_template_type = read_first_template_type,
	.read_alignment = read_alignment,
	.read_declared_at = read_declared_at,
	.records_atomic = records_atomic,
	.qualified_name = qualified_name,
	.spell = spell,
	.find_definitions = find_definitions,
	.forget = forget,
};

static bool note_uses(struct btf_catalog *catalog, const struct btf_type *outer)
{
	const struct btf_type *inner;

	if (dwi_btf_kind(outer) == BTF_KIND_TYPEDEF) {
		inner = dwi_btf_type(catalog, outer->type);
		return !dwi_btf_is_aggregate(inner) || inner->name_off ||
		       VEC_PUSH(&catalog->uses, (struct btf_use){ (uintptr_t)inner, outer, 0 });
	}
	for (unsigned i = 0; dwi_btf_is_aggregate(outer) && i < dwi_btf_count(outer); i++) {
		const struct btf_member *member = &members_of(outer)[i];

		inner = dwi_btf_peel(catalog, dwi_btf_type(catalog, member->type), NULL);
		if (dwi_btf_is_aggregate(inner) &&
		    !VEC_PUSH(&catalog->uses, (struct btf_use){ (uintptr_t)inner, outer,
								first_bit_of(outer, member) / 8 }))
			return false;
	}
	return true;
}

static int compare_uses(const void *left_item, const void *right_item)
{
	const struct btf_use *left = left_item, *right = right_item;
	int order = COMPARE(left->inner, right->inner);

	order = order ? order : COMPARE(left->outer, right->outer);
	return order ? order : COMPARE(left->offset, right->offset);
}

static bool index_uses(struct btf_catalog *catalog)
{
	catalog->uses.count = 0;
	for (uint32_t id = catalog->first_id; id < catalog->end_id; id++)
		if (!note_uses(catalog, dwi_btf_type(catalog, id)))
			return false;
	VEC_SORT(&catalog->uses, compare_uses);
	return catalog->has_uses = true;
}

static size_t first_use(const struct btf_catalog *catalog, const struct btf_type *inner)
{
	return dwi_count_at_most(catalog->uses.items, catalog->uses.count, sizeof(struct btf_use),
				 (uintptr_t)inner - 1);
}

static bool is_use_of(const struct btf_catalog *catalog, size_t index, const struct btf_type *inner)
{
	return index < catalog->uses.count && catalog->uses.items[index].inner == (uintptr_t)inner;
}

/* A holder without a name of its own goes by its first typedef. */
static const struct btf_type *with_name(const struct btf_catalog *catalog,
					const struct btf_type *type)
{
	for (size_t i = first_use(catalog, type); !type->name_off && is_use_of(catalog, i, type);
	     i++)
		if (dwi_btf_kind(catalog->uses.items[i].outer) == BTF_KIND_TYPEDEF)
			return catalog->uses.items[i].outer;
	return type;
}

/* BTF has no units, so all of the kernel's types are candidates, and those of the module. */
size_t dwi_btf_find_holders(const struct debug_entry *near, struct shape *inner,
			    struct embedding *embeddings, size_t capacity)
{
	const struct btf_type *record = record_of(&inner->entry);
	struct btf_info *info = btf_of(near);
	size_t count = 0;

	if (near->source->reader != &dwi_btf_type_reader)
		info = btf_of(&inner->entry);
	for (struct btf_catalog *catalog = info->catalog; catalog; catalog = catalog->base) {
		if (!catalog->has_uses && !index_uses(catalog)) {
			btf_types(info)->out_of_memory = true;
			return 0;
		}
		for (size_t i = first_use(catalog, record); is_use_of(catalog, i, record); i++) {
			const struct btf_use *use = &catalog->uses.items[i];

			if (!dwi_btf_is_aggregate(use->outer))
				continue;
			if (count < capacity) {
				embeddings[count] = (struct embedding){
					dwi_btf_shape(info, with_name(catalog, use->outer)),
					use->offset
				};
				if (!embeddings[count].outer)
					return 0;
			}
			count++;
		}
	}
	return count;
}
