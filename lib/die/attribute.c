/* Attributes, with absence told apart from damage. */
#include "die/internal.h"

enum dwt_status dwi_die_follow(Dwarf_Attribute *reference, Dwarf_Die *target)
{
	Dwarf_Die die;

	if (!dwarf_formref_die(reference, &die) || dwarf_tag(&die) <= 0)
		return DWT_MALFORMED;
	*target = die;
	return DWT_OK;
}

enum dwt_status dwi_die_get_origin(Dwarf_Die *die, Dwarf_Die *origin)
{
	Dwarf_Attribute link;

	if (dwarf_attr(die, DW_AT_abstract_origin, &link) ||
	    dwarf_attr(die, DW_AT_specification, &link))
		return dwi_die_follow(&link, origin);
	return dwarf_tag(die) > 0 ? DWT_NOT_FOUND : DWT_MALFORMED;
}

enum dwt_status dwi_die_inherit(Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute)
{
	Dwarf_Die origin;

	for (unsigned links = 0; links < DIE_MAX_LINKS; links++) {
		if (dwarf_attr(die, name, attribute))
			return DWT_OK;
		TRY(dwi_die_get_origin(die, &origin));
		die = &origin;
	}
	return DWT_MALFORMED;
}

enum dwt_status dwi_attribute_number(Dwarf_Attribute *attribute, uint64_t *value)
{
	Dwarf_Word number;

	switch (dwarf_whatform(attribute)) {
	case DW_FORM_data1:
	case DW_FORM_data2:
	case DW_FORM_data4:
	case DW_FORM_data8:
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_implicit_const:
		break;
	default:
		return DWT_UNSUPPORTED;
	}
	if (dwarf_formudata(attribute, &number) != 0)
		return DWT_MALFORMED;
	*value = number;
	return DWT_OK;
}

enum dwt_status dwi_die_inherit_number(Dwarf_Die *die, unsigned name, uint64_t *value)
{
	Dwarf_Attribute attribute;

	TRY(dwi_die_inherit(die, name, &attribute));
	return dwi_attribute_number(&attribute, value);
}

enum dwt_status dwi_die_get_number(Dwarf_Die *die, unsigned name, uint64_t *value)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, name, &attribute))
		return DWT_NOT_FOUND;
	return dwi_attribute_number(&attribute, value);
}

bool dwi_die_has_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool is_set;

	return dwarf_attr(die, name, &attribute) && dwarf_formflag(&attribute, &is_set) == 0 &&
	       is_set;
}

bool dwi_op_constant(const Dwarf_Op *op, uint64_t *value)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else
		return false;
	return true;
}
