/* Chains of types, and sizes. */
#include "die/internal.h"

/* Replaces a stub by the definition in its type unit. */
static enum dwt_status see_through_stub(Dwarf_Die *type)
{
	Dwarf_Attribute signature;

	if (!dwarf_hasattr(type, DW_AT_signature))
		return DWT_OK;
	if (!dwarf_attr(type, DW_AT_signature, &signature))
		return DWT_MALFORMED;
	return dwi_die_follow(&signature, type);
}

enum dwt_status dwt_die_get_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute reference;
	Dwarf_Die target;

	TRY(dwi_die_inherit(die, DW_AT_type, &reference));
	TRY(dwi_die_follow(&reference, &target));
	TRY(see_through_stub(&target));
	*type = target;
	return DWT_OK;
}

static bool is_qualifier(int tag)
{
	switch (tag) {
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
	case DW_TAG_shared_type:
	case DW_TAG_immutable_type:
	case DW_TAG_packed_type:
		return true;
	default:
		return false;
	}
}

bool dwi_tag_is_alias(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_template_alias || is_qualifier(tag);
}

static enum dwt_status peel(Dwarf_Die type, bool typedefs_too, Dwarf_Die *peeled)
{
	for (unsigned links = 0; links < DIE_MAX_LINKS; links++) {
		int tag = dwarf_tag(&type);

		if (tag <= 0)
			return DWT_MALFORMED;
		if (!(typedefs_too ? dwi_tag_is_alias(tag) : is_qualifier(tag))) {
			*peeled = type;
			return DWT_OK;
		}
		TRY(dwt_die_get_type(&type, &type));
	}
	return DWT_MALFORMED;
}

enum dwt_status dwt_die_get_unqualified_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Die first;

	TRY(dwt_die_get_type(die, &first));
	return peel(first, false, type);
}

enum dwt_status dwt_die_get_real_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Die first;

	TRY(dwt_die_get_type(die, &first));
	return peel(first, true, type);
}

enum dwt_status dwt_die_peel_type(Dwarf_Die *type, Dwarf_Die *peeled)
{
	Dwarf_Die first = *type;

	TRY(see_through_stub(&first));
	return peel(first, true, peeled);
}

enum dwt_status dwt_die_get_pointer_type(Dwarf_Die *type, Dwarf_Die *pointer)
{
	Dwarf_Die peeled;

	TRY(dwt_die_peel_type(type, &peeled));
	if (!dwi_tag_is_pointer(dwarf_tag(&peeled)) && dwarf_tag(&peeled) != DW_TAG_array_type)
		return DWT_NOT_FOUND;
	*pointer = peeled;
	return DWT_OK;
}

bool dwt_die_is_signed_type(Dwarf_Die *type)
{
	Dwarf_Die peeled;
	uint64_t encoding;

	if (dwt_die_peel_type(type, &peeled) != DWT_OK)
		return false;
	if (dwarf_tag(&peeled) == DW_TAG_enumeration_type &&
	    dwi_optional(dwt_die_get_real_type(&peeled, &peeled)) != DWT_OK)
		return false;
	if (dwi_die_get_number(&peeled, DW_AT_encoding, &encoding) != DWT_OK)
		return false;
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ||
	       encoding == DW_ATE_signed_fixed;
}

enum dwt_status dwt_die_get_type_die(Dwarf *dwarf, uint64_t offset, int tag, bool is_from_alt,
				     Dwarf_Die *type)
{
	Dwarf *file = is_from_alt ? dwarf_getalt(dwarf) : dwarf;
	Dwarf_Die die;

	if (!file || !dwarf_offdie(file, offset, &die) || dwarf_tag(&die) != tag)
		return DWT_NOT_FOUND;
	*type = die;
	return DWT_OK;
}

/* The number of elements, or 0 where that is not a constant. */
static uint64_t length_of_dimension(Dwarf_Die *subrange)
{
	uint64_t count, lower, upper;

	if (dwi_die_get_number(subrange, DW_AT_count, &count) != DWT_OK) {
		enum dwt_status status = dwi_die_get_number(subrange, DW_AT_lower_bound, &lower);
		Dwarf_Sword usual = 0;

		if (status == DWT_NOT_FOUND)
			lower = dwarf_default_lower_bound(dwi_die_language(subrange), &usual) == 0
					? usual
					: 0;
		else if (status != DWT_OK)
			return 0;
		if (dwi_die_get_number(subrange, DW_AT_upper_bound, &upper) != DWT_OK)
			return 0;
		count = upper - lower + 1;
		/* g++ gives an empty array the upper bound (size_t)-1. */
		if (upper == UINT32_MAX && dwi_die_address_size(subrange) == 4)
			return 0;
	}
	return count > INT64_MAX ? 0 : count;
}

struct dimensions {
	uint64_t *bounds;
	size_t capacity, count;
	uint64_t elements; /* in all, saturating */
};

static enum dwt_status add_dimension(void *data, Dwarf_Die *child)
{
	struct dimensions *dimensions = data;
	int tag = dwarf_tag(child);
	uint64_t length;

	if (tag != DW_TAG_subrange_type && tag != DW_TAG_enumeration_type)
		return DWT_OK;
	length = length_of_dimension(child);
	if (dimensions->count < dimensions->capacity)
		dimensions->bounds[dimensions->count] = length;
	dimensions->count++;
	if (__builtin_mul_overflow(dimensions->elements, length, &dimensions->elements))
		dimensions->elements = UINT64_MAX;
	return dimensions->count > DIE_MAX_DIMENSIONS ? DWT_LIMIT_EXCEEDED : DWT_OK;
}

static enum dwt_status read_dimensions(Dwarf_Die *array, struct dimensions *dimensions)
{
	dimensions->elements = 1;
	TRY(dwt_die_walk_children(array, add_dimension, dimensions));
	if (dimensions->count == 0) {
		if (dimensions->capacity)
			dimensions->bounds[0] = 0;
		dimensions->count = 1;
		dimensions->elements = 0;
	}
	return DWT_OK;
}

enum dwt_status dwt_die_get_array_bounds(Dwarf_Die *array, uint64_t *bounds, size_t capacity,
					 size_t *count)
{
	struct dimensions dimensions = { .bounds = bounds, .capacity = capacity };
	Dwarf_Die peeled;

	TRY(dwt_die_peel_type(array, &peeled));
	if (dwarf_tag(&peeled) != DW_TAG_array_type)
		return DWT_NOT_FOUND;
	TRY(read_dimensions(&peeled, &dimensions));
	*count = dimensions.count;
	return DWT_OK;
}

/* The size of a type that states none and has no elements, by the Itanium C++ ABI. */
static enum dwt_status get_implied_size(Dwarf_Die *type, uint64_t *size)
{
	int tag = dwarf_tag(type);
	Dwarf_Die target;

	*size = dwi_die_address_size(type);
	if (tag == DW_TAG_ptr_to_member_type) {
		TRY(dwt_die_get_real_type(type, &target));
		if (dwarf_tag(&target) == DW_TAG_subroutine_type)
			*size *= 2;
		return DWT_OK;
	}
	if (tag == DW_TAG_unspecified_type && dwt_die_compare_name(type, "decltype(nullptr)"))
		return DWT_OK;
	return dwi_tag_is_pointer(tag) ? DWT_OK : DWT_NOT_FOUND;
}

static enum dwt_status multiply(uint64_t left, uint64_t right, uint64_t *product)
{
	uint64_t result;

	if (__builtin_mul_overflow(left, right, &result) || result > INT64_MAX)
		return DWT_MALFORMED;
	*product = result;
	return DWT_OK;
}

enum dwt_status dwt_die_get_type_size(Dwarf_Die *type, uint64_t *size)
{
	uint64_t elements = 1, each;
	Dwarf_Die die;

	TRY(dwt_die_peel_type(type, &die));
	for (unsigned links = 0; links < DIE_MAX_DEPTH; links++) {
		enum dwt_status status = dwi_die_get_number(&die, DW_AT_byte_size, &each);
		int tag = dwarf_tag(&die);

		/* BOLT 19 turns the size of gcc's pointers into 0. */
		if (status == DWT_OK && (each || !dwi_tag_is_pointer(tag)))
			return multiply(elements, each, size);
		if (status == DWT_MALFORMED)
			return status;
		if (tag == DW_TAG_array_type) {
			struct dimensions dimensions = { 0 };

			TRY(read_dimensions(&die, &dimensions));
			TRY(multiply(elements, dimensions.elements, &elements));
			if (elements == 0)
				return multiply(0, 0, size);
		} else if (tag != DW_TAG_enumeration_type && tag != DW_TAG_subrange_type) {
			TRY(get_implied_size(&die, &each));
			return multiply(elements, each, size);
		}
		TRY(dwt_die_get_real_type(&die, &die));
	}
	return DWT_MALFORMED;
}
