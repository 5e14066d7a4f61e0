/* One pass over a unit's DIEs, for the functions and variables that have an address. */
#include "debuginfo/dwarf/units.h"

struct unit_pass {
	struct dwarf_info *info;
	struct unit *unit;
	enum depth depth;
	bool has_methods; /* so that a type may hold code */
	struct map seen_sources;
	Dwarf_Die *die; /* whose ranges or locations are being visited */
};

static enum dwt_status add_code(void *data, uint64_t low, uint64_t high)
{
	const struct unit_pass *search = data;
	struct code_span code = { { low, high, 0 }, *search->die };

	if (!dwi_is_live_code(search->info->image, low, high))
		return DWT_OK;
	return VEC_PUSH(&search->unit->code, code) ? DWT_OK : DWT_NO_MEMORY;
}

static enum dwt_status add_variable(void *data, const struct dwt_location_piece *piece)
{
	const struct unit_pass *search = data;
	struct dwarf_info *info = search->info;
	uint64_t address = piece->offset;
	enum data_space space = piece->base == DWT_BASE_TLS ? SPACE_THREAD : SPACE_STATIC;
	struct fixed_variable variable = {
		.span = dwi_span(address, 1),
		.piece_offset = piece->bit_offset / 8,
		.piece_size = (piece->bit_size + 7) / 8,
		.die = *search->die,
	};

	if ((piece->base != DWT_BASE_ADDRESS && piece->base != DWT_BASE_TLS) || piece->is_value ||
	    piece->is_indirect)
		return DWT_OK;
	if (space == SPACE_STATIC && !dwi_find_region(info->image, address) &&
	    !dwi_range_holds(info->image->per_cpu, address) && !info->image->info.is_relocatable)
		return DWT_OK;
	return VEC_PUSH(&search->unit->variables[space].entries, variable) ? DWT_OK : DWT_NO_MEMORY;
}

/* Spares libdw from decoding, and keeping, the location of every local variable. */
static bool may_have_address(Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	uint8_t first;

	if (!dwarf_hasattr(variable, DW_AT_location) ||
	    dwarf_formblock(dwarf_attr(variable, DW_AT_location, &attribute), &block) != 0 ||
	    !block.length)
		return false;
	first = block.data[0];
	return first != DW_OP_fbreg && (first < DW_OP_lit0 || first > DW_OP_breg31);
}

static enum dwt_status note_source(struct unit_pass *search, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (!dwarf_hasattr(die, DW_AT_abstract_origin) ||
	    !dwarf_attr(die, DW_AT_abstract_origin, &attribute) ||
	    dwarf_whatform(&attribute) != DW_FORM_ref_addr ||
	    !dwarf_formref_die(&attribute, &origin) || origin.cu == die->cu ||
	    dwi_map_get(&search->seen_sources, (uintptr_t)origin.cu))
		return DWT_OK;
	if (!dwi_map_put(&search->seen_sources, (uintptr_t)origin.cu, origin.cu) ||
	    !VEC_PUSH(&search->unit->sources, origin))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

static enum dwt_status add_function(struct unit_pass *search, Dwarf_Die *die)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return DWT_OK;
	TRY(dwi_tolerate(search->info, dwt_die_walk_ranges(die, add_code, search)));
	return note_source(search, die);
}

static bool is_worth_entering(const struct unit_pass *search, int tag)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_common_block:
		return search->depth == ALL_SCOPES;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return search->depth == ALL_SCOPES && search->has_methods;
	default:
		return false;
	}
}

static enum dwt_status visit_die(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	struct unit_pass *search = data;
	int tag = dwarf_tag(die);

	if (is_worth_entering(search, tag))
		*next = DWT_SEARCH_BOTH;
	search->die = die;
	if (tag == DW_TAG_subprogram)
		return add_function(search, die);
	if (tag == DW_TAG_inlined_subroutine)
		return note_source(search, die);
	if (tag == DW_TAG_variable && may_have_address(die))
		return dwi_tolerate(search->info, dwt_die_walk_locations(die, DW_AT_location,
									 add_variable, search));
	return DWT_OK;
}

enum dwt_status dwi_search_unit(struct dwarf_info *info, struct unit *unit, enum depth depth)
{
	struct unit_pass search = { .info = info, .unit = unit, .depth = depth };
	enum dwt_status status;

	if (unit->depth >= depth)
		return DWT_OK;
	TRY(dwi_open_unit(info, unit));
	if (unit->is_missing)
		return DWT_OK;
	dwi_count_unit_read(info);
	unit->depth = UNSEARCHED;
	unit->code.count = unit->sources.count = 0;
	unit->variables[SPACE_STATIC].entries.count = 0;
	unit->variables[SPACE_THREAD].entries.count = 0;
	search.has_methods = dwi_dwarf_language(info, &unit->die)->has_classes;
	status = dwi_tolerate(info,
			      dwi_die_walk_tree(&unit->die, IMPORTS_SKIPPED, visit_die, &search));
	dwi_map_free(&search.seen_sources);
	if (status != DWT_OK || !SPANS_FINISH(&unit->code) ||
	    !SPANS_FINISH(&unit->variables[SPACE_STATIC].entries) ||
	    !SPANS_FINISH(&unit->variables[SPACE_THREAD].entries))
		return FAIL_NO_MEMORY(info->image->env);
	unit->depth = depth;
	return DWT_OK;
}
