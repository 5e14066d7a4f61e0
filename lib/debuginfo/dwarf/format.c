/* DWARF as a debug format: the table, and the answers that need no index. */
#include "debuginfo/dwarf/info.h"
#include "die/internal.h"

const char *dwi_dwarf_producer(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL)
		       ? dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute))
		       : NULL;
}

bool dwi_dwarf_is_by_gcc(Dwarf_Die *die)
{
	const char *producer = dwi_dwarf_producer(die);

	/* Type units and dwz's partial units name no producer; neither holds code. */
	return !producer || dwi_starts_with(producer, "GNU ");
}

static bool is_result(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	bool flag = false;

	dwarf_formflag(dwarf_attr_integrate(parameter, DW_AT_variable_parameter, &attribute),
		       &flag);
	return flag;
}

static bool has_trait(const struct debug_entry *entry, enum trait trait)
{
	Dwarf_Die die = die_of(entry);
	uint64_t convention;

	switch (trait) {
	case TRAIT_FUNCTION:
		return dwarf_tag(&die) == DW_TAG_subprogram;
	case TRAIT_INLINED:
		return dwarf_tag(&die) == DW_TAG_inlined_subroutine;
	case TRAIT_TYPED:
		return dwarf_hasattr_integrate(&die, DW_AT_type);
	case TRAIT_LOCATED:
		return dwarf_hasattr(&die, DW_AT_location);
	case TRAIT_ARTIFICIAL:
		return dwarf_hasattr_integrate(&die, DW_AT_artificial);
	case TRAIT_PACK:
		return dwarf_tag(&die) == DW_TAG_GNU_formal_parameter_pack;
	case TRAIT_NEVER_RETURNS:
		return dwarf_hasattr_integrate(&die, DW_AT_noreturn);
	case TRAIT_EXTERNAL:
		return dwarf_hasattr_integrate(&die, DW_AT_external);
	case TRAIT_OWN_CONVENTION:
		return dwi_die_inherit_number(&die, DW_AT_calling_convention, &convention) ==
			       DWT_OK &&
		       convention != DW_CC_normal;
	case TRAIT_RESULT:
		return is_result(&die);
	case TRAIT_MAY_BE_REWRITTEN:
		return !dwi_dwarf_is_by_gcc(&die);
	}
	return false;
}

static const char *name_of(const struct debug_entry *entry)
{
	return dwarf_diename(DIE(entry));
}

static const struct language *language_of(const struct debug_entry *entry)
{
	return dwi_dwarf_language(info_of(entry), DIE(entry));
}

static struct shape *type_of(const struct debug_entry *entry)
{
	return dwi_dwarf_shape_of_type(info_of(entry), DIE(entry));
}

static struct shape *function_shape(const struct debug_entry *function)
{
	return dwi_dwarf_shape(info_of(function), DIE(function));
}

static bool entry_address(const struct debug_entry *function, uint64_t *address)
{
	return has_trait(function, TRAIT_FUNCTION) &&
	       dwt_die_entrypc(DIE(function), address) == DWT_OK;
}

struct entry_walk {
	struct dwarf_info *info;
	entry_visitor *visit;
	void *data;
};

static enum dwt_status visit_parameter(void *data, Dwarf_Die *child)
{
	const struct entry_walk *walk = data;
	int tag = dwarf_tag(child);
	struct debug_entry entry = entry_of(walk->info, child);

	if (tag != DW_TAG_formal_parameter && tag != DW_TAG_GNU_formal_parameter_pack)
		return DWT_OK;
	return walk->visit(walk->data, &entry);
}

static enum dwt_status walk_parameters(const struct debug_entry *function, entry_visitor *visit,
				       void *data)
{
	return dwt_die_walk_children(DIE(function), visit_parameter,
				     &(struct entry_walk){ info_of(function), visit, data });
}

static enum dwt_status
walk_ranges(const struct debug_entry *scope,
	    enum dwt_status (*visit)(void *data, uint64_t low, uint64_t high), void *data)
{
	return dwt_die_walk_ranges(DIE(scope), visit, data);
}

static enum dwt_status visit_variable(void *data, Dwarf_Die *child)
{
	const struct entry_walk *walk = data;
	struct debug_entry entry = entry_of(walk->info, child);

	return dwarf_tag(child) == DW_TAG_variable ? walk->visit(walk->data, &entry) : DWT_OK;
}

static enum dwt_status walk_variables(const struct debug_entry *scope, entry_visitor *visit,
				      void *data)
{
	return dwt_die_walk_children(DIE(scope), visit_variable,
				     &(struct entry_walk){ info_of(scope), visit, data });
}

struct position_walk {
	const struct debug_entry *entry;
	const struct arch *arch;
	position_visitor *visit;
	void *data;
};

static enum dwt_status visit_piece(void *data, const struct dwt_location_piece *piece)
{
	const struct position_walk *walk = data;
	struct position position = {
		.piece_offset = piece->bit_offset / 8,
		.piece_size = piece->bit_size / 8,
		.reg = REG_NONE,
		.is_value = piece->is_value,
	};
	struct dwt_location_piece head;

	position.is_chained = piece->base == DWT_BASE_OTHER &&
			      dwi_die_split_chain(DIE(walk->entry), piece, &head,
						  &position.chained_offset, &position.is_value);
	if (position.is_chained)
		piece = &head;
	position.offset = piece->offset;
	position.indirect_offset = piece->indirect_offset;
	position.is_indirect = piece->is_indirect;
	if (piece->bit_offset % 8 || piece->bit_size % 8)
		return DWT_OK;
	if (piece->base == DWT_BASE_REGISTER || piece->base == DWT_BASE_ENTRY_VALUE) {
		position.base = piece->base == DWT_BASE_REGISTER ? BASE_REGISTER : BASE_ENTRY_VALUE;
		position.reg = walk->arch->register_from_dwarf(piece->reg);
		if (position.reg == REG_NONE)
			return DWT_OK;
	} else if (piece->base == DWT_BASE_FRAME || piece->base == DWT_BASE_CFA) {
		position.base = piece->base == DWT_BASE_FRAME ? BASE_FRAME : BASE_CFA;
	} else {
		return DWT_OK;
	}
	return walk->visit(walk->data, (struct address_range){ piece->low, piece->high },
			   &position);
}

static enum dwt_status walk_positions(const struct debug_entry *entry, position_visitor *visit,
				      void *data)
{
	struct position_walk walk = { entry, info_of(entry)->image->info.arch, visit, data };
	Dwarf_Die die = die_of(entry);

	if (language_of(entry)->has_loose_locations && dwarf_tag(&die) != DW_TAG_subprogram)
		return dwi_dwarf_walk_mended_pieces(info_of(entry), &die, visit_piece, &walk);
	return dwt_die_walk_locations(
		&die, dwarf_tag(&die) == DW_TAG_subprogram ? DW_AT_frame_base : DW_AT_location,
		visit_piece, &walk);
}

const struct debug_format dwi_dwarf_format = {
	.open = dwi_dwarf_open,
	.close = dwi_dwarf_close,
	.find_function = dwi_dwarf_find_function,
	.adopt_function = dwi_dwarf_adopt_function,
	.list_functions = dwi_dwarf_list_functions,
	.list_unit = dwi_dwarf_list_unit,
	.find_line = dwi_dwarf_find_line,
	.is_inside_statement = dwi_dwarf_is_inside_statement,
	.find_call_line = dwi_dwarf_find_call_line,
	.find_global = dwi_dwarf_find_global,
	.find_declaration = dwi_dwarf_find_declaration,
	.find_runtime_type = dwi_dwarf_find_runtime_type,
	.dictionary_index = dwi_dwarf_dictionary_index,
	.has = has_trait,
	.name = name_of,
	.function_name = dwi_dwarf_function_name,
	.language = language_of,
	.type = type_of,
	.function_shape = function_shape,
	.origin = dwi_dwarf_origin,
	.entry_address = entry_address,
	.walk_parameters = walk_parameters,
	.walk_variables = walk_variables,
	.walk_ranges = walk_ranges,
	.walk_positions = walk_positions,
	.read_body = dwi_dwarf_read_body,
	.find_holders = dwi_dwarf_find_holders,
};
