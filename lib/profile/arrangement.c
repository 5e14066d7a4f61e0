#include "profile/arrangement.h"

#include "profile/spot.h"
#include "type/interned.h"

enum {
	LARGEST_PACKING = 8, /* of "#pragma pack" that changes anything */
	MOST_MEMBERS_SEARCHED = 4096,
};

/* Whether something in the type is packed; DWARF then leaves open how tightly. */
static bool holds_packing(const struct dwt_type *type, unsigned *budget)
{
	type = dwi_innermost_element(type);
	for (size_t i = 0; i < dwt_type_member_count(type) && *budget; i++) {
		struct dwt_member member = dwi_member_at(type, i);

		--*budget;
		if (member.alignment > dwt_type_alignment(type) ||
		    holds_packing(member.type, budget))
			return true;
	}
	return false;
}

static bool has_own_alignment(const struct dwt_member *member)
{
	return member->alignment > dwt_type_alignment(dwi_innermost_element(member->type));
}

static uint64_t bit_field_start(const struct dwt_member *member, uint64_t bit)
{
	uint64_t unit = 8 * MAX(dwt_type_alignment(member->type), 1);

	return bit % unit + member->bit_size > 8 * dwt_type_size(member->type)
		       ? dwi_round_up(bit, unit)
		       : bit;
}

static bool needs_packing(const struct placed_member *field, uint64_t struct_size)
{
	const struct dwt_member *member = &field->member;

	if (struct_size % member->alignment)
		return true;
	if (member->bit_size)
		return bit_field_start(member, dwi_field_old_bit(field)) !=
		       dwi_field_old_bit(field);
	return member->offset % member->alignment != 0;
}

static void choose_alignment(const struct arrangement *arrangement, struct placed_member *field)
{
	const struct dwt_member *member = &field->member;
	const struct dwt_type *element = dwi_innermost_element(member->type);
	uint64_t multiples = dwt_type_size(element) | LARGEST_PACKING;
	unsigned budget = MOST_MEMBERS_SEARCHED;

	field->alignment = member->alignment;
	if (arrangement->is_packed) {
		if (!has_own_alignment(member))
			field->alignment = 1;
		return;
	}
	field->is_unsure = dwt_type_member_count(element) > 0;
	/* Take the most that it can be, since a declaration can raise an alignment. */
	if (holds_packing(element, &budget))
		field->alignment = MAX(field->alignment, multiples & -multiples);
}

enum dwt_status dwi_arrangement_init(struct arrangement *arrangement, const struct dwt_type *type,
				     struct arena *arena)
{
	*arrangement = (struct arrangement){ .type = type, .count = dwt_type_member_count(type) };
	arrangement->is_go = type->language && type->language->syntax == SYNTAX_GO;
	arrangement->fields =
		dwi_arena_alloc(arena, arrangement->count, sizeof(*arrangement->fields));
	if (!arrangement->fields)
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < arrangement->count; i++) {
		struct placed_member *field = &arrangement->fields[i];

		field->index = i;
		field->member = dwi_member_at(type, i);
		field->member.alignment = MAX(field->member.alignment, 1);
		arrangement->is_packed |= needs_packing(field, dwt_type_size(type));
	}
	for (size_t i = 0; i < arrangement->count; i++)
		choose_alignment(arrangement, &arrangement->fields[i]);
	return DWT_OK;
}

uint64_t dwi_arrangement_place(const struct arrangement *arrangement, struct placed_member *field,
			       uint64_t used_bits, uint64_t alignment)
{
	const struct dwt_member *member = &field->member;
	bool is_bits = member->bit_size != 0;
	uint64_t start = is_bits && !field->starts_run ? used_bits : dwi_round_up(used_bits, 8);
	/* An unsure alignment needs stating only if it moves the field. */
	bool must_state = has_own_alignment(member) ||
			  alignment > (is_bits ? 1 : field->alignment) ||
			  (field->is_unsure && start % (8 * field->alignment));

	field->stated = must_state ? MAX(field->alignment, alignment) : 0;
	if (field->stated || !is_bits)
		start = dwi_round_up(start, 8 * MAX(field->stated, field->alignment));
	field->bit = is_bits && !arrangement->is_packed ? bit_field_start(member, start) : start;
	return field->bit + dwi_field_bits(field);
}

uint64_t dwi_arrangement_close(struct arrangement *arrangement, uint64_t used_bits,
			       uint64_t alignment)
{
	uint64_t bytes = dwi_round_up(used_bits, 8) / 8, sure = 1, likely = 1;

	for (size_t i = 0; i < arrangement->count; i++) {
		const struct placed_member *field = &arrangement->fields[i];
		uint64_t own = MAX(field->alignment, field->stated);

		likely = MAX(likely, own);
		if (field->stated || !field->is_unsure)
			sure = MAX(sure, own);
	}
	alignment = MAX(MAX(alignment, likely), dwt_type_alignment(arrangement->type));
	arrangement->size = dwi_round_up(bytes, alignment);
	arrangement->stated = alignment > likely || arrangement->size != dwi_round_up(bytes, sure)
				      ? alignment
				      : 0;
	return alignment;
}
