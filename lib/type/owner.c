#include "type/owner.h"

#include <stdio.h>

#include "base/text.h"
#include "lang/names.h"
#include "type/interned.h"

enum {
	LONGEST_MEMBER_NAME = 32, /* that a library's nodes have */
};

struct owner_record {
	struct dwt_owner owner;
	/* Of a plain owner: the same for each part or, if it is no container, as an array. */
	const struct dwt_owner *variants[DWT_PART_HEADER + 1];
};

const char *dwt_part_name(enum dwt_part part)
{
	static const char *const names[] = { NULL,	"elements", "nodes",
					     "buckets", "counts",   "header" };

	return (size_t)part < ARRAY_SIZE(names) ? names[part] : NULL;
}

/* Takes the text. */
static const char *keep_name(struct environment *env, struct text *text)
{
	const char *name =
		text->failed ? NULL : dwi_pool_string(&env->strings, dwi_text_string(text));

	dwi_text_free(text);
	return name;
}

static const char *name_of(struct environment *env, const struct dwt_owner *owner)
{
	struct text text = { 0 };

	dwi_text_append(&text, owner->variable ? owner->variable
					       : dwi_name_without_keyword(owner->type->name));
	if (owner->member) {
		dwi_text_append(&text, ".");
		dwi_text_append(&text, owner->member);
	}
	return keep_name(env, &text);
}

const struct dwt_owner *dwi_intern_owner(struct environment *env, struct dwt_owner fields)
{
	struct owner_record *record = dwi_pool_intern(
		&env->owners, &fields, offsetof(struct dwt_owner, name), sizeof(*record));

	if (record && !record->owner.name)
		record->owner.name = name_of(env, &fields);
	return record && record->owner.name ? &record->owner : NULL;
}

/* Whether the path enters the element that a node or a block of counts holds. */
static bool is_in_payload(const struct dwt_type *type, const char *path)
{
	char name[LONGEST_MEMBER_NAME];

	/* Rust's inner nodes start with a leaf, and its counts are followed by the element. */
	if (path && dwi_starts_with(path, "data"))
		return type->library_role == LIBRARY_COUNTS ||
		       is_in_payload(type, strchr(path, '.'));
	if (!path)
		return false;
	path += *path == '.';
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(path, ".["), path);
	return dwi_is_payload_name(name);
}

/* What a table's own pointer leads to is its index, unless it is an element. */
static bool is_index(const struct dwt_type *container, const struct dwt_type *type)
{
	const char *element = dwi_template_arguments(container->name);

	if (container->library_role == LIBRARY_BYTE_TABLE)
		return !type->is_own && type->name[0] != '(';
	return container->library_role == LIBRARY_TABLE && type->kind == DWT_TYPE_POINTER &&
	       (strstr(type->name, "_node") || !element ||
		element[strcspn(element, ",") - 1] != '*');
}

static bool is_count(const char *member)
{
	const char *last = member ? strrchr(member, '.') : NULL;

	last = last ? last : member;
	return last && (strstr(last, "count") || strstr(last, "size") || strstr(last, "len") ||
			strstr(last, "cap") || strstr(last, "items"));
}

static enum dwt_part part_of(struct lead lead, const struct dwt_type *type, const char *member)
{
	if (type->library_role == LIBRARY_NODE || type->library_role == LIBRARY_COUNTS) {
		if (is_in_payload(type, member))
			return DWT_PART_ELEMENTS;
		return type->library_role == LIBRARY_NODE ? DWT_PART_NODES : DWT_PART_COUNTS;
	}
	if (lead.is_counts && type->kind == DWT_TYPE_INTEGER)
		return DWT_PART_COUNTS;
	if (lead.loads == 0)
		return is_count(member) ? DWT_PART_COUNTS : DWT_PART_HEADER;
	return lead.loads == 1 && is_index(lead.owner->container, type) ? DWT_PART_BUCKETS
									: DWT_PART_ELEMENTS;
}

static const struct dwt_owner *make_variant(struct environment *env, const struct dwt_owner *plain,
					    enum dwt_part part)
{
	struct dwt_owner *variant = dwi_arena_copy(&env->owners.arena, plain, sizeof(*plain));
	struct text name = { 0 };

	if (!variant)
		return NULL;
	variant->part = part;
	if (part == DWT_PART_NONE && plain->name[strlen(plain->name) - 1] != ']') {
		dwi_text_printf(&name, "%s[]", plain->name);
		variant->name = keep_name(env, &name);
	}
	return variant->name ? variant : NULL;
}

const struct dwt_owner *dwi_owner_of_lead(struct environment *env, struct lead lead,
					  const struct dwt_type *type, const char *member)
{
	struct owner_record *record = (struct owner_record *)lead.owner;
	enum dwt_part part = lead.owner->container ? part_of(lead, type, member) : DWT_PART_NONE;

	if (part == DWT_PART_NONE && !lead.is_array)
		return lead.owner;
	if (!record->variants[part])
		record->variants[part] = make_variant(env, lead.owner, part);
	return record->variants[part];
}
