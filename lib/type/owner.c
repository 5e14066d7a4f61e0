#include "type/owner.h"

#include <stdio.h>

#include "base/text.h"
#include "lang/names.h"
#include "type/interned.h"

enum {
	LONGEST_MEMBER_NAME = 32, /* that a library's nodes have */
};

struct owner_record {
	struct owner_key {
		const void *fields[5]; /* those before the name */
		/* 0 for a plain owner; else 1 plus its part, where no part stands for an array */
		uint64_t variant;
	} key;
	struct dwt_owner owner;
};

_Static_assert(sizeof(((struct owner_key *)0)->fields) == offsetof(struct dwt_owner, name),
	       "the key has all fields before the name");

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

static const char *name_of_variant(struct environment *env, const struct dwt_owner *variant)
{
	size_t length = strlen(variant->name);
	struct text name = { 0 };

	if (variant->part != DWT_PART_NONE || (length && variant->name[length - 1] == ']'))
		return variant->name;
	dwi_text_printf(&name, "%s[]", variant->name);
	return keep_name(env, &name);
}

static const struct dwt_owner *intern(struct environment *env, struct dwt_owner owner,
				      bool is_variant)
{
	struct owner_record draft = { .key.variant = is_variant ? 1 + owner.part : 0,
				      .owner = owner };
	struct owner_record *record;

	memcpy(draft.key.fields, &owner, sizeof(draft.key.fields));
	record = dwi_pool_find(&env->owners, &draft.key, sizeof(draft.key));
	if (record)
		return &record->owner;
	draft.owner.name = is_variant ? name_of_variant(env, &owner) : name_of(env, &owner);
	if (draft.owner.name)
		record = dwi_pool_add(&env->owners, &draft, sizeof(draft.key), sizeof(draft));
	return record ? &record->owner : NULL;
}

const struct dwt_owner *dwi_intern_owner(struct environment *env, struct dwt_owner fields)
{
	fields.part = DWT_PART_NONE;
	return intern(env, fields, false);
}

const struct dwt_owner *dwi_owner_variant(struct environment *env, const struct dwt_owner *plain,
					  enum dwt_part part)
{
	struct dwt_owner variant = *plain;

	variant.part = part;
	return intern(env, variant, true);
}

bool dwi_owner_is_variant(const struct dwt_owner *owner)
{
	const char *record = (const char *)owner - offsetof(struct owner_record, owner);

	return ((const struct owner_record *)record)->key.variant;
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

const struct dwt_owner *dwi_owner_of_lead(struct environment *env, struct lead lead,
					  const struct dwt_type *type, const char *member)
{
	enum dwt_part part = lead.owner->container ? part_of(lead, type, member) : DWT_PART_NONE;

	if (part == DWT_PART_NONE && !lead.is_array)
		return lead.owner;
	return dwi_owner_variant(env, lead.owner, part);
}
