/*
 * Whether C++ may copy a class bit by bit when it passes one. clang says so outright. With gcc it
 * follows from the destructor and the constructors that copy or move, as the Itanium ABI defines.
 */
#include "debuginfo/dwarf/info.h"
#include "die/internal.h"
#include "lang/names.h"

struct special_members {
	struct dwarf_info *info;
	struct shape *class;
	bool has_code;		/* one of them is written by the user */
	bool has_constructor;	/* one that copies or moves, and is not deleted */
	bool loses_constructor; /* the copy constructor is deleted, in words or by implication */
};

struct parameters {
	unsigned count; /* but for `this` */
	Dwarf_Die first;
	bool is_template;
};

static enum dwt_status count_parameter(void *data, Dwarf_Die *child)
{
	struct parameters *parameters = data;
	int tag = dwarf_tag(child);

	if (tag != DW_TAG_formal_parameter)
		parameters->is_template = true;
	else if (!dwarf_hasattr(child, DW_AT_artificial) && parameters->count++ == 0)
		parameters->first = *child;
	return DWT_OK;
}

/* The tag of the method's one parameter, if that is a reference to its own class; else 0. */
static int reference_taken(const struct special_members *members, Dwarf_Die *method)
{
	struct parameters parameters = { 0 };
	struct shape *referred;
	Dwarf_Die type;
	int tag;

	dwt_die_walk_children(method, count_parameter, &parameters);
	if (parameters.count != 1 || parameters.is_template ||
	    dwt_die_get_real_type(&parameters.first, &type) != DWT_OK)
		return 0;
	tag = dwarf_tag(&type);
	if (tag != DW_TAG_reference_type && tag != DW_TAG_rvalue_reference_type)
		return 0;
	referred = dwi_dwarf_shape_of_type(members->info, &type);
	return referred && dwi_shape_same(referred, members->class) ? tag : 0;
}

static enum dwt_status note_method(void *data, Dwarf_Die *child)
{
	struct special_members *members = data;
	const char *name = dwarf_tag(child) == DW_TAG_subprogram ? dwarf_diename(child) : NULL;
	uint64_t defaulted = 0;
	bool is_deleted;

	if (!name || dwarf_hasattr(child, DW_AT_artificial))
		return DWT_OK;
	dwi_die_get_number(child, DW_AT_defaulted, &defaulted);
	is_deleted = dwarf_hasattr(child, DW_AT_deleted);
	if (dwi_name_is_destructor(name)) {
		members->has_code = defaulted != DW_DEFAULTED_in_class && !is_deleted;
	} else if (dwi_name_is_assignment(name)) {
		members->loses_constructor |=
			reference_taken(members, child) == DW_TAG_rvalue_reference_type;
	} else if (dwi_name_is_constructor(name, members->class->name) &&
		   reference_taken(members, child)) {
		members->has_code = defaulted != DW_DEFAULTED_in_class && !is_deleted;
		members->has_constructor |= !is_deleted;
		members->loses_constructor |= is_deleted;
	}
	return members->has_code ? DWT_STOP : DWT_OK;
}

enum copying dwi_dwarf_read_copying(struct shape *aggregate)
{
	struct special_members members = { .info = info_of(&aggregate->entry), .class = aggregate };
	Dwarf_Die die = die_of(&aggregate->entry);
	uint64_t convention = 0;

	if (dwi_die_get_number(&die, DW_AT_calling_convention, &convention) == DWT_OK)
		return convention == DW_CC_pass_by_value ? COPYING_TRIVIAL : COPYING_BY_CODE;
	/* gcc leaves out only classes with a vtable; clang also those with some constructor. */
	if (aggregate->is_declaration)
		return dwi_dwarf_is_by_gcc(&die) ? COPYING_BY_CODE : COPYING_UNKNOWN;
	dwt_die_walk_children(&die, note_method, &members);
	return members.has_code || (members.loses_constructor && !members.has_constructor)
		       ? COPYING_BY_CODE
		       : COPYING_UNSTATED;
}
