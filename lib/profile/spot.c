#include "profile/spot.h"

#include <string.h>

#include "base/util.h"

/* How many members of a struct may start between the one that holds a byte and that byte. */
enum {
	LOOK_BACK = 16
};

struct dwt_member dwi_member_at(const struct dwt_type *type, size_t index)
{
	struct dwt_member member = { .struct_size = sizeof(member) };

	(void)dwt_type_member(type, index, &member);
	return member;
}

const struct dwt_type *dwi_innermost_element(const struct dwt_type *type)
{
	while (dwt_type_element(type))
		type = dwt_type_element(type);
	return type;
}

static bool ends_name(char c)
{
	return c == '\0' || c == '.' || c == '[' || c == '|';
}

struct spot dwi_spot(uint64_t offset, uint32_t bit_offset, uint32_t bit_size, const char *path)
{
	size_t shared;

	path = path ? path : "";
	shared = strcspn(path, "|");
	for (const char *bar = strchr(path, '|'); bar; bar = strchr(bar + 1, '|')) {
		size_t agreed = 0;

		for (size_t i = 0; i <= shared; i++) {
			if (ends_name(path[i]) && ends_name(bar[i + 1]))
				agreed = i;
			if (path[i] != bar[i + 1])
				break;
		}
		shared = agreed;
	}
	return (struct spot){ offset, bit_offset, bit_size, path, path + shared };
}

/* The path after its next name and any "Base::" before it, if that is name; else NULL. */
static const char *path_after(const struct spot *spot, const char *name)
{
	const char *start = spot->path + (spot->path < spot->path_end && *spot->path == '.');
	size_t length = strlen(name);
	int depth = 0;

	for (const char *c = start; c < spot->path_end && (depth || !ends_name(*c)); c++) {
		depth += (*c == '<') - (*c == '>');
		if (*c == ':' && !depth)
			start = c + 1;
	}
	if (length > (size_t)(spot->path_end - start) || memcmp(start, name, length) != 0)
		return NULL;
	return ends_name(start[length]) ? start + length : NULL;
}

/* Whether the path goes on with this member or, if it has no name, with one of its own. */
static bool is_on_path(const struct spot *spot, const struct dwt_member *member, unsigned *budget)
{
	if (member->name)
		return path_after(spot, member->name) != NULL;
	for (size_t i = 0; i < dwt_type_member_count(member->type) && *budget; i++) {
		struct dwt_member inner = dwi_member_at(member->type, i);

		--*budget;
		if (is_on_path(spot, &inner, budget))
			return true;
	}
	return false;
}

static bool is_named_by(const struct spot *spot, const struct dwt_member *member)
{
	/* Nameless members can repeat a type at each level, so depth alone bounds nothing. */
	unsigned budget = 1024;

	return is_on_path(spot, member, &budget);
}

static bool holds(const struct dwt_member *member, const struct spot *spot, bool is_last)
{
	uint64_t inside = spot->offset - member->offset;

	if (member->offset > spot->offset || (member->flags & DWT_MEMBER_VIRTUAL))
		return false;
	if (member->bit_size && spot->bit_size)
		return inside == 0 && member->bit_offset == spot->bit_offset;
	if (inside < member->size)
		return true;
	/* An array at the end may run on past its declared length. */
	return is_last && (dwt_type_element(member->type) || dwt_type_member_count(member->type)) &&
	       is_named_by(spot, member);
}

static size_t count_members_up_to(const struct dwt_type *type, uint64_t offset)
{
	size_t low = 0, high = dwt_type_member_count(type);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (dwi_member_at(type, middle).offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool choose_member(const struct spot *spot, const struct dwt_type *type, size_t *index)
{
	bool is_union = dwt_type_kind(type) == DWT_TYPE_UNION;
	size_t end = count_members_up_to(type, spot->offset);
	size_t first = is_union || end < LOOK_BACK ? 0 : end - LOOK_BACK;
	size_t holders = 0, latest = end;

	for (size_t i = end; i-- > first;) {
		struct dwt_member member = dwi_member_at(type, i);

		if (!holds(&member, spot, is_union || i + 1 == dwt_type_member_count(type)))
			continue;
		/* In a struct, a member in the tail padding of a base comes before that base. */
		if (is_named_by(spot, &member)) {
			*index = i;
			return true;
		}
		if (!holders++ || member.bit_size)
			latest = i;
	}
	*index = is_union && holders > 1 ? end : latest;
	return *index != end;
}

bool dwi_spot_enter_member(struct spot *spot, const struct dwt_type *type, size_t *index)
{
	struct dwt_member member;
	const char *rest;

	if (!choose_member(spot, type, index))
		return false;
	member = dwi_member_at(type, *index);
	spot->offset -= member.offset;
	rest = member.name ? path_after(spot, member.name) : NULL;
	if (rest)
		spot->path = rest;
	return true;
}

static bool path_has_index(const struct spot *spot)
{
	return spot->path < spot->path_end && *spot->path == '[';
}

const struct dwt_type *dwi_spot_enter_element(struct spot *spot, const struct dwt_type *type)
{
	const struct dwt_type *element = dwi_innermost_element(type);

	if (element != type && dwt_type_size(element))
		spot->offset %= dwt_type_size(element);
	while (element != type && path_has_index(spot)) {
		const char *bracket = memchr(spot->path, ']', spot->path_end - spot->path);

		spot->path = bracket ? bracket + 1 : spot->path_end;
	}
	return element;
}

struct extent dwi_member_extent(const struct dwt_access *access)
{
	struct spot spot =
		dwi_spot(access->offset, access->bit_offset, access->bit_size, access->member);
	const struct dwt_type *type = access->type;
	struct extent extent = { .size = dwt_type_size(type) };
	bool is_whole = access->member ? *spot.path_end == '\0' : !dwt_type_member_count(type);
	size_t index;

	for (unsigned depth = 0; depth < DEEPEST_NESTING && spot.path < spot.path_end; depth++) {
		struct dwt_member member;

		if (!dwi_spot_enter_member(&spot, type, &index))
			break;
		member = dwi_member_at(type, index);
		type = member.type;
		extent = (struct extent){ extent.offset + member.offset, member.size,
					  member.bit_offset, member.bit_size };
		if (path_has_index(&spot)) {
			type = dwi_spot_enter_element(&spot, type);
			extent.size = dwt_type_size(type);
		}
	}
	if (is_whole && spot.path == spot.path_end)
		return extent;
	return (struct extent){ extent.offset + spot.offset, access->size, access->bit_offset,
				access->bit_size };
}
