/* One pass over a unit's DIEs, for the functions and variables that have an address. */
#include "debuginfo/dwarf/units.h"

struct unit_pass {
	struct dwarf_info *info;
	struct unit *unit;
	struct map seen_sources;
	enum search_depth depth;
	bool has_methods;
	Dwarf_Die die; /* whose ranges or locations are being visited */
};

static enum dwt_status add_code(void *data, uint64_t low, uint64_t high)
{
	const struct unit_pass *search = data;
	struct code_span code = { { low, high, 0 }, search->die };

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
		.die = search->die,
	};

	if (space == SPACE_STATIC && !dwi_find_region(info->image, address) &&
	    !dwi_range_holds(info->image->per_cpu, address) && !info->image->info.is_relocatable)
		return DWT_OK;
	return VEC_PUSH(&search->unit->variables[space].entries, variable) ? DWT_OK : DWT_NO_MEMORY;
}

static enum dwt_status note_source(struct unit_pass *search, const struct raw_die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (!dwi_raw_attr(die, DW_AT_abstract_origin, &attribute) ||
	    dwarf_whatform(&attribute) != DW_FORM_ref_addr ||
	    !dwarf_formref_die(&attribute, &origin) || origin.cu == die->unit->cu ||
	    dwi_map_get(&search->seen_sources, (uintptr_t)origin.cu))
		return DWT_OK;
	if (!dwi_map_put(&search->seen_sources, (uintptr_t)origin.cu, origin.cu) ||
	    !VEC_PUSH(&search->unit->sources, origin))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

/* Most functions of a C++ unit are copies that the linker has discarded. */
static bool may_have_live_code(const struct unit_pass *search, const struct raw_die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr low;

	return dwi_raw_has(die, DW_AT_ranges) ||
	       dwarf_formaddr(dwi_raw_attr(die, DW_AT_low_pc, &attribute), &low) != 0 ||
	       dwi_is_live_code(search->info->image, low, low + 1);
}

static enum dwt_status add_function(struct unit_pass *search, const struct raw_die *die)
{
	if (!dwi_raw_has(die, DW_AT_low_pc) && !dwi_raw_has(die, DW_AT_ranges))
		return DWT_OK;
	search->die = dwi_raw_to_libdw(die);
	if (may_have_live_code(search, die))
		TRY(dwi_tolerate(search->info,
				 dwt_die_walk_ranges(&search->die, add_code, search)));
	return note_source(search, die);
}

static enum dwt_status add_if_fixed(struct unit_pass *search, const struct raw_die *die)
{
	Dwarf_Attribute location;

	if (!dwi_location_may_be_fixed(dwi_raw_attr(die, DW_AT_location, &location)))
		return DWT_OK;
	search->die = dwi_raw_to_libdw(die);
	return dwi_tolerate(search->info,
			    dwi_die_walk_fixed_pieces(&search->die, add_variable, search));
}

static enum dwt_status visit_die(void *data, struct raw_die *die)
{
	struct unit_pass *search = data;
	int tag = dwi_raw_tag(die);

	if (tag == DW_TAG_variable)
		return add_if_fixed(search, die);
	if (tag == DW_TAG_subprogram)
		TRY(add_function(search, die));
	else if (tag == DW_TAG_inlined_subroutine)
		TRY(note_source(search, die));
	if (die->abbreviation->has_children &&
	    dwi_tag_is_searched(tag, search->depth, search->has_methods))
		return dwi_skim_children(die, visit_die, search);
	return DWT_OK;
}

enum dwt_status dwi_search_unit(struct dwarf_info *info, struct unit *unit, enum search_depth depth)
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
	search.has_methods = !dwi_die_is_c(&unit->die);
	status = dwi_tolerate(info,
			      dwi_skim_unit(&info->skimmer, &unit->die, NULL, visit_die, &search));
	dwi_map_free(&search.seen_sources);
	if (status != DWT_OK || !SPANS_FINISH(&unit->code) ||
	    !SPANS_FINISH(&unit->variables[SPACE_STATIC].entries) ||
	    !SPANS_FINISH(&unit->variables[SPACE_THREAD].entries))
		return FAIL_NO_MEMORY(info->image->env);
	unit->depth = depth;
	return DWT_OK;
}
