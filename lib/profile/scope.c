/*
 * Whether two touches are within one object or of neighbours. Addresses decide: a touch less its
 * offset is where its object starts, and a heap block bounds the objects in it.
 */
#include <string.h>

#include "profile/sharing.h"

bool dwi_describe_touch(const struct touch *touch, struct member_path *path, struct extent *extent)
{
	struct dwt_access access = {
		.type = touch->actor.type,
		.member = touch->actor.member,
		.offset = touch->offset,
		.size = touch->size,
		.bit_offset = touch->bit_offset,
		.bit_size = touch->bit_size,
	};

	*path = (struct member_path){ 0 };
	*extent = (struct extent){ .size = touch->size };
	if (access.type && !dwi_path_of_access(&access, path))
		return false;
	if (access.type)
		*extent = dwi_member_extent(&access, path);
	return true;
}

static uint64_t start_of(const struct touch *touch)
{
	return touch->place - touch->offset;
}

static bool holds(const struct touch *outer, const struct touch *inner)
{
	return outer->actor.member &&
	       inner->place - start_of(outer) < dwt_type_size(outer->actor.type);
}

static bool is_element(const struct touch *touch)
{
	const struct dwt_owner *owner = touch->actor.owner;

	return touch->has_element || touch->is_indexed ||
	       (owner && (owner->part == DWT_PART_ELEMENTS || strchr(owner->name, '[')));
}

/* Whether both paths enter one array, as "slot[].in" and "slot[].out" do. */
static bool enter_same_array(const char *a, const char *b)
{
	const char *bracket = strchr(a, '[');

	return bracket && strncmp(a, b, (size_t)(bracket - a) + 1) == 0;
}

/* A member's extent counts each index as 0, so two elements seem to be of objects that lie apart.
 */
static enum dwt_status scope_in_array(const struct touch *a, const struct touch *b,
				      enum dwt_sharing_scope *scope)
{
	struct extent first, second;
	struct member_path path;

	if (!dwi_describe_touch(a, &path, &first) || !dwi_describe_touch(b, &path, &second))
		return DWT_NO_MEMORY;
	*scope = a->actor.member != b->actor.member &&
				 dwi_distance(a->place - first.offset, b->place - second.offset) <
					 MAX(first.size, second.size)
			 ? DWT_SCOPE_OBJECT
			 : DWT_SCOPE_ELEMENTS;
	return DWT_OK;
}

/* A pointer to a scalar may point at a member as well as at an element. */
static enum dwt_sharing_scope scope_of_scalars(const struct touch *a, const struct touch *b)
{
	if (a->actor.type == b->actor.type && is_element(a) && is_element(b))
		return DWT_SCOPE_ELEMENTS;
	return a->block || a->actor.variable ? DWT_SCOPE_OBJECT : DWT_SCOPE_UNKNOWN;
}

/* Of touches that are not both of members of one type. */
static enum dwt_sharing_scope scope_of_unlike(const struct touch *a, const struct touch *b)
{
	if (holds(a, b) || holds(b, a))
		return DWT_SCOPE_OBJECT;
	if (!a->actor.type || !b->actor.type)
		return DWT_SCOPE_UNKNOWN;
	if (!a->actor.member && !b->actor.member)
		return scope_of_scalars(a, b);
	return a->block ? DWT_SCOPE_OBJECT : DWT_SCOPE_OBJECTS;
}

enum dwt_status dwi_scope_of(const struct touch *a, const struct touch *b,
			     enum dwt_sharing_scope *scope)
{
	const struct actor_key *first = &a->actor, *second = &b->actor;
	bool is_one_type = first->type && first->type == second->type;

	if (a->block && b->block && a->block != b->block)
		*scope = first->allocation == second->allocation || (is_one_type && first->member)
				 ? DWT_SCOPE_ELEMENTS
				 : DWT_SCOPE_OBJECTS;
	else if (first->variable && second->variable && first->variable != second->variable)
		*scope = DWT_SCOPE_OBJECTS;
	else if (!is_one_type || !first->member || !second->member)
		*scope = scope_of_unlike(a, b);
	else if (dwi_distance(start_of(a), start_of(b)) >= dwt_type_size(first->type))
		*scope = DWT_SCOPE_ELEMENTS;
	else if (enter_same_array(first->member, second->member))
		return scope_in_array(a, b, scope);
	else
		*scope = DWT_SCOPE_OBJECT;
	return DWT_OK;
}
