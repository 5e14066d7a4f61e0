/* The direct members of a struct, class or union, and their places. */
#include "die/internal.h"

/* The attributes that place a member; an absent one has code 0. One pass reads them all. */
struct member_attributes {
	Dwarf_Attribute name, location, bit_size, data_bit_offset, bit_offset, byte_size;
	bool is_static, is_artificial, is_virtual;
};

static bool is_set(Dwarf_Attribute *flag)
{
	bool value;

	return dwarf_formflag(flag, &value) == 0 && value;
}

static int keep_attribute(Dwarf_Attribute *attribute, void *data)
{
	struct member_attributes *kept = data;
	uint64_t virtuality;

	switch (attribute->code) {
	case DW_AT_name:
		kept->name = *attribute;
		break;
	case DW_AT_data_member_location:
		kept->location = *attribute;
		break;
	case DW_AT_bit_size:
		kept->bit_size = *attribute;
		break;
	case DW_AT_data_bit_offset:
		kept->data_bit_offset = *attribute;
		break;
	case DW_AT_bit_offset:
		kept->bit_offset = *attribute;
		break;
	case DW_AT_byte_size:
		kept->byte_size = *attribute;
		break;
	case DW_AT_declaration:
	case DW_AT_external:
		kept->is_static |= is_set(attribute);
		break;
	case DW_AT_artificial:
		kept->is_artificial = is_set(attribute);
		break;
	case DW_AT_virtuality:
		kept->is_virtual = dwi_attribute_number(attribute, &virtuality) == DWT_OK &&
				   virtuality != DW_VIRTUALITY_none;
		break;
	default:
		break;
	}
	return DWARF_CB_OK;
}

/* A constant, or an expression that adds one. A virtual base's is this + *(*this - constant). */
static enum dwt_status read_location(Dwarf_Attribute *location, struct dwt_die_member *member)
{
	Dwarf_Attribute constant = *location;
	enum dwt_status status;
	uint64_t value;
	Dwarf_Op *ops;
	size_t count;

	/* Under its own name, libdw takes a 4-byte offset before DWARF 4 for a location list. */
	constant.code = DW_AT_byte_size;
	status = dwi_attribute_number(&constant, &member->offset);
	if (status != DWT_UNSUPPORTED)
		return status;
	if (dwarf_getlocation(location, &ops, &count) != 0)
		return DWT_MALFORMED;
	if (count == 1 && ops[0].atom == DW_OP_plus_uconst) {
		member->offset = ops[0].number;
		return DWT_OK;
	}
	if (count == 2 && dwi_op_constant(&ops[0], &value) && ops[1].atom == DW_OP_plus) {
		member->offset = value;
		return DWT_OK;
	}
	if (count == 6 && ops[0].atom == DW_OP_dup && ops[1].atom == DW_OP_deref &&
	    dwi_op_constant(&ops[2], &value) && ops[3].atom == DW_OP_minus &&
	    ops[4].atom == DW_OP_deref && ops[5].atom == DW_OP_plus)
		member->vtable_offset = -value;
	return member->is_virtual ? DWT_OK : DWT_UNSUPPORTED;
}

/*
 * The older encoding counts from the most significant bit of a storage unit at the member's
 * location. The count is negative where a packed field sticks out of its unit.
 */
static enum dwt_status read_old_bit_offset(struct member_attributes *kept,
					   struct dwt_die_member *member, uint64_t *first_bit)
{
	uint64_t from_top, unit_size;
	Dwarf_Die type;

	TRY(dwi_attribute_number(&kept->bit_offset, &from_top));
	if (dwi_die_is_big_endian(&member->die)) {
		*first_bit = from_top;
		return DWT_OK;
	}
	if (kept->byte_size.code) {
		TRY(dwi_attribute_number(&kept->byte_size, &unit_size));
	} else {
		TRY(dwt_die_get_type(&member->die, &type));
		TRY(dwt_die_get_type_size(&type, &unit_size));
	}
	*first_bit = unit_size * 8 - from_top - member->bit_size;
	return DWT_OK;
}

static enum dwt_status read_bits(struct member_attributes *kept, struct dwt_die_member *member)
{
	uint64_t size = 0, first_bit = 0;

	if (kept->bit_size.code)
		TRY(dwi_attribute_number(&kept->bit_size, &size));
	if (size > UINT32_MAX)
		return DWT_MALFORMED;
	member->bit_size = size;
	if (kept->data_bit_offset.code)
		TRY(dwi_attribute_number(&kept->data_bit_offset, &first_bit));
	else if (kept->bit_offset.code)
		TRY(read_old_bit_offset(kept, member, &first_bit));
	member->offset += (int64_t)first_bit >> 3;
	member->bit_offset = first_bit & 7;
	return member->offset > INT64_MAX ? DWT_MALFORMED : DWT_OK;
}

/* DWT_NOT_FOUND for a DIE that takes no room in an object. */
static enum dwt_status read_member(Dwarf_Die *die, struct dwt_die_member *member)
{
	struct member_attributes kept;
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_member && tag != DW_TAG_inheritance)
		return DWT_NOT_FOUND;
	kept = (struct member_attributes){ 0 };
	if (dwarf_getattrs(die, keep_attribute, &kept, 0) != 1)
		return DWT_MALFORMED;
	if (kept.is_static)
		return DWT_NOT_FOUND;
	*member = (struct dwt_die_member){
		.struct_size = sizeof(*member),
		.die = *die,
		.name = kept.name.code ? dwarf_formstring(&kept.name) : NULL,
		.is_base = tag == DW_TAG_inheritance,
		.is_virtual = kept.is_virtual,
		.is_artificial = kept.is_artificial,
	};
	if (kept.name.code && !member->name)
		return DWT_MALFORMED;
	if (kept.location.code)
		TRY(read_location(&kept.location, member));
	return read_bits(&kept, member);
}

struct member_walk {
	enum dwt_status (*visit)(void *data, const struct dwt_die_member *member);
	void *data;
	int parent_tag; /* DW_TAG_variant_part, DW_TAG_variant, or 0 for the aggregate */
	unsigned depth;
	Dwarf_Die *parent;
};

static void read_discriminant_value(Dwarf_Die *variant, struct dwt_die_member *member)
{
	Dwarf_Attribute value;

	member->has_discriminant_value = dwarf_attr(variant, DW_AT_discr_value, &value) &&
					 dwarf_formudata(&value, &member->discriminant_value) == 0;
}

static enum dwt_status visit_member(void *data, Dwarf_Die *child)
{
	struct member_walk *walk = data;
	struct dwt_die_member member;
	int tag = dwarf_tag(child);
	enum dwt_status status;

	if (tag == DW_TAG_variant_part || tag == DW_TAG_variant) {
		struct member_walk inner = { walk->visit, walk->data, tag, walk->depth + 1, child };

		/*
		 * Rust nests a part and its variants, no more; Ada seldom goes a few levels deeper.
		 */
		if (inner.depth > 16)
			return DWT_LIMIT_EXCEEDED;
		return dwt_die_walk_children(child, visit_member, &inner);
	}
	status = read_member(child, &member);
	if (status != DWT_OK)
		return status == DWT_UNSUPPORTED ? DWT_OK : dwi_optional(status);
	member.is_variant = walk->depth > 1;
	member.is_artificial |= walk->parent_tag == DW_TAG_variant_part;
	if (member.is_variant)
		read_discriminant_value(walk->parent, &member);
	return walk->visit(walk->data, &member);
}

enum dwt_status dwt_die_walk_members(Dwarf_Die *aggregate,
				     enum dwt_status (*visit)(void *data,
							      const struct dwt_die_member *member),
				     void *data)
{
	Dwarf_Die peeled;

	TRY(dwt_die_peel_type(aggregate, &peeled));
	if (!dwi_tag_is_aggregate(dwarf_tag(&peeled)))
		return DWT_NOT_FOUND;
	return dwt_die_walk_children(&peeled, visit_member,
				     &(struct member_walk){ .visit = visit, .data = data });
}

enum dwt_status dwt_die_get_data_member_location(Dwarf_Die *member, uint64_t *offset)
{
	struct dwt_die_member place;

	TRY(read_member(member, &place));
	if (place.is_virtual)
		return DWT_UNSUPPORTED;
	*offset = place.offset;
	return DWT_OK;
}
