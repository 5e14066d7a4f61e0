#include "type/wrappers.h"

#include "lang/names.h"
#include "type/interned.h"

enum {
	MAX_WRAPPER_MEMBERS = 8, /* empty ones included */
	MAX_TYPES_SEARCHED = 256,
};

bool dwi_type_is_empty(const struct dwt_type *type, unsigned *budget)
{
	if (type->kind != DWT_TYPE_STRUCT || type->size > 1 || *budget == 0)
		return false;
	--*budget;
	for (size_t i = 0; i < type->member_count; i++)
		if (!dwi_type_is_empty(type->members[i].type, budget))
			return false;
	return true;
}

bool dwi_type_wraps(const struct dwt_type *type, size_t *index)
{
	unsigned budget = MAX_TYPES_SEARCHED, holders = 0;

	if (type->member_count > MAX_WRAPPER_MEMBERS)
		return false;
	for (size_t i = 0; i < type->member_count; i++) {
		if (!dwi_type_is_empty(type->members[i].type, &budget)) {
			holders++;
			*index = i;
		}
	}
	return holders == 1 && !(type->members[*index].flags & DWT_MEMBER_VIRTUAL);
}

/* An unnamed struct or union is a library's if that holds it. */
static bool is_opaque(const struct dwt_type *type, bool is_in_library, unsigned *budget)
{
	size_t index;

	type = dwi_innermost_element(type);
	if (!type->member_count || dwi_type_is_container(type))
		return true;
	if (*budget == 0)
		return false;
	--*budget;
	is_in_library = type->library_role || (is_in_library && !type->is_own);
	if (dwi_type_wraps(type, &index))
		return is_opaque(type->members[index].type, is_in_library, budget);
	for (size_t i = 0; is_in_library && i < type->member_count; i++) {
		const struct dwt_member *member = &type->members[i];

		if ((member->name && !dwi_name_is_reserved(member->name)) ||
		    !is_opaque(member->type, true, budget))
			return false;
	}
	return is_in_library;
}

bool dwi_type_is_opaque(const struct dwt_type *type)
{
	unsigned budget = MAX_TYPES_SEARCHED;

	return is_opaque(type, false, &budget);
}

void dwi_spell_for_people(struct path_spelling *spelling, const struct dwt_type *type,
			  const uint32_t *steps, uint32_t count)
{
	bool is_in_library = false, is_in_container = false;
	size_t only;

	for (uint32_t i = 0; i < count; i++) {
		const struct dwt_member *member =
			steps[i] == STEP_ELEMENT ? NULL : &type->members[steps[i]];
		bool has_name = spelling->text.chars.count > spelling->start;

		is_in_library = !type->is_own && (is_in_library || type->library_role);
		is_in_container = !type->is_own && (is_in_container || dwi_type_is_container(type));
		if (!member && !is_in_container)
			dwi_spell_element(spelling);
		else if (member && has_name &&
			 (is_in_container || dwi_type_wraps(type, &only) ||
			  (is_in_library && member->name && dwi_name_is_reserved(member->name))))
			spelling->base = NULL;
		else if (member)
			dwi_spell_member(spelling, member->name, member->flags,
					 member->type->library_role ? NULL
								    : member->type->plain_name);
		type = member ? member->type : type->element;
	}
}
