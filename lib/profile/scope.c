/*
 * Whether two touches are within one object or of neighbours. Addresses decide: a touch less its
 * offset is where its object starts, and a heap block bounds the objects in it.
 */
#include <string.h>

#include "lang/roles.h"
#include "profile/sharing.h"

/* Widens a touch within a lock to the whole lock, since that is one thing to the program. */
static void find_lock(const struct dwt_access *access, struct actor *actor, struct touch *touch)
{
	struct spot spot = dwi_spot(access, &actor->path);
	const struct dwt_type *type = access->type;
	size_t index;

	for (unsigned depth = 0; depth < DEEPEST_NESTING; depth++) {
		type = dwi_spot_enter_element(&spot, type);
		actor->is_in_lock = dwi_is_lock_type(dwt_type_name(type));
		if (actor->is_in_lock || !dwi_spot_enter_member(&spot, type, &index))
			break;
		type = dwi_member_at(type, index).type;
	}
	if (!actor->is_in_lock)
		return;
	touch->place -= spot.start.offset;
	touch->size = (uint32_t)dwt_type_size(type);
}

static bool describe(struct touch *touch, struct actor *actor)
{
	struct dwt_access access = {
		.type = touch->actor.type,
		.member = touch->actor.member,
		.offset = touch->offset,
		.size = touch->size,
		.bit_offset = touch->bit_offset,
		.bit_size = touch->bit_size,
	};

	*actor = (struct actor){ .extent = { .size = touch->size } };
	if (!access.type)
		return true;
	if (!dwi_path_of_access(&access, &actor->path))
		return false;
	actor->extent = dwi_member_extent(&access, &actor->path);
	find_lock(&access, actor, touch);
	return true;
}

bool dwi_describe_touch(struct touch touch, struct actor *actor)
{
	return describe(&touch, actor);
}

static bool overlap(const struct touch *a, const struct touch *b)
{
	return a->place - b->place < b->size || b->place - a->place < a->size;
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

/*
 * A member's extent counts each index as 0, so two elements seem to be of objects that lie apart.
 */
static bool is_one_element(const struct touch *a, const struct touch *b,
			   const struct actor actors[2])
{
	const struct extent *first = &actors[0].extent, *second = &actors[1].extent;

	return a->actor.member != b->actor.member &&
	       dwi_distance(a->place - first->offset, b->place - second->offset) <
		       MAX(first->size, second->size);
}

static enum dwt_sharing_scope scope_of(const struct touch *a, const struct touch *b,
				       const struct actor actors[2])
{
	const struct actor_key *first = &a->actor, *second = &b->actor;
	bool is_one_type = first->type && first->type == second->type;

	if (a->block && b->block && a->block != b->block)
		return first->allocation == second->allocation || (is_one_type && first->member)
			       ? DWT_SCOPE_ELEMENTS
			       : DWT_SCOPE_OBJECTS;
	if (first->variable && second->variable && first->variable != second->variable)
		return DWT_SCOPE_OBJECTS;
	if (!is_one_type || !first->member || !second->member)
		return scope_of_unlike(a, b);
	if (dwi_distance(start_of(a), start_of(b)) >= dwt_type_size(first->type))
		return DWT_SCOPE_ELEMENTS;
	return enter_same_array(first->member, second->member) && !is_one_element(a, b, actors)
		       ? DWT_SCOPE_ELEMENTS
		       : DWT_SCOPE_OBJECT;
}

enum dwt_status dwi_relate_touches(const struct touch *a, const struct touch *b,
				   struct link_key *key)
{
	struct touch whole[2] = { *a, *b };
	struct actor actors[2];

	*key = (struct link_key){ .kind = DWT_SHARING_TRUE, .scope = DWT_SCOPE_OBJECT };
	if (overlap(a, b))
		return DWT_OK;
	if (!describe(&whole[0], &actors[0]) || !describe(&whole[1], &actors[1]))
		return DWT_NO_MEMORY;
	if (!overlap(&whole[0], &whole[1]))
		*key = (struct link_key){ .kind = DWT_SHARING_FALSE,
					  .scope = scope_of(a, b, actors) };
	return DWT_OK;
}
