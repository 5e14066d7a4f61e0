#include "profile/spot.h"

#include "type/interned.h"

struct spot dwi_spot(const struct dwt_access *access, const struct member_path *path)
{
	return (struct spot){ { access->offset, access->bit_offset, access->bit_size },
			      path->steps,
			      path->length };
}

static uint32_t take_step(struct spot *spot)
{
	spot->step_count--;
	return *spot->steps++;
}

static bool is_at_array(const struct spot *spot)
{
	return spot->step_count && *spot->steps == STEP_ELEMENT;
}

bool dwi_spot_enter_member(struct spot *spot, const struct dwt_type *type, size_t *index)
{
	if (spot->step_count && !is_at_array(spot))
		*index = take_step(spot);
	else if (!dwi_member_holding(type, spot->start, index))
		return false;
	spot->start.offset -= dwi_member_at(type, *index).offset;
	return true;
}

const struct dwt_type *dwi_spot_enter_element(struct spot *spot, const struct dwt_type *type)
{
	const struct dwt_type *element = dwi_innermost_element(type);

	if (element != type && dwt_type_size(element))
		spot->start.offset %= dwt_type_size(element);
	while (is_at_array(spot))
		take_step(spot);
	return element;
}

bool dwi_spot_enter_wrapped(struct spot *spot, const struct dwt_type *type,
			    const struct dwt_type *wanted)
{
	size_t index;

	if (type != wanted && !(type->library_role && wanted->is_own))
		return false;
	for (unsigned depth = 0; type != wanted; depth++) {
		if (depth == DEEPEST_NESTING || type->is_own || !type->member_count ||
		    !dwi_spot_enter_member(spot, type, &index))
			return false;
		type = dwi_spot_enter_element(spot, type->members[index].type);
	}
	return true;
}

struct extent dwi_member_extent(const struct dwt_access *access, const struct member_path *path)
{
	struct spot spot = dwi_spot(access, path);
	const struct dwt_type *type = access->type;
	struct extent extent = { .size = dwt_type_size(type) };
	size_t index;

	while (spot.step_count) {
		if (is_at_array(&spot)) {
			type = dwi_spot_enter_element(&spot, type);
			extent.size = dwt_type_size(type);
		} else if (dwi_spot_enter_member(&spot, type, &index)) {
			struct dwt_member member = dwi_member_at(type, index);

			type = member.type;
			extent = (struct extent){ extent.offset + member.offset, member.size,
						  member.bit_offset, member.bit_size };
		}
	}
	if (path->is_whole)
		return extent;
	return (struct extent){ extent.offset + spot.start.offset, access->size, access->bit_offset,
				access->bit_size };
}
