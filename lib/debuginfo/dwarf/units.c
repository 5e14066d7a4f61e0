/* The units and their address ranges. .debug_aranges may be absent or partial, so it is unused. */
#include "debuginfo/dwarf/units.h"

enum {
	UNITS_KEPT_RESIDENT = 512
};

struct span_collector {
	struct dwarf_info *info;
	struct unit *unit;
};

enum dwt_status dwi_tolerate(struct dwarf_info *info, enum dwt_status status)
{
	if (status == DWT_NO_MEMORY)
		return FAIL_NO_MEMORY(info->image->env);
	if (status != DWT_OK && status != DWT_NOT_FOUND)
		dwi_warn(info->image->env,
			 "%s: part of its DWARF is damaged and is left out; copy or build it again",
			 dwi_debug_file(info->image)->path);
	return DWT_OK;
}

void dwi_count_unit_read(struct dwarf_info *info)
{
	const struct elf_file *file = dwi_elf_dwarf_file(dwi_debug_file(info->image));
	struct elf_section section;

	/* The DIEs of a relocatable file were changed in place. */
	if (++info->units->read_count % UNITS_KEPT_RESIDENT == 0 &&
	    !info->image->info.is_relocatable && dwi_elf_find_debug_info(file, &section))
		dwi_elf_release_pages(file, &section);
}

static struct unit *new_unit(struct dwarf_info *info, const Dwarf_Die *die)
{
	struct unit *unit = dwi_arena_alloc(&info->common.arena, 1, sizeof(*unit));

	if (unit)
		unit->outer = *die;
	return unit;
}

static bool list_units(struct dwarf_info *info)
{
	struct unit_index *index = info->units;
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;
	int result;

	while (!(result = dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &die, NULL))) {
		struct unit *unit;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = new_unit(info, &die);
		if (!unit || !VEC_PUSH(&index->all, unit) ||
		    !dwi_map_put(&index->by_cu, (uintptr_t)cu, unit))
			return false;
		unit->number = index->all.count;
		unit->is_skeleton = type == DW_UT_skeleton;
	}
	if (result < 0)
		dwi_tolerate(info, DWT_MALFORMED);
	return true;
}

enum dwt_status dwi_index_units(struct dwarf_info *info)
{
	if (info->units)
		return DWT_OK;
	info->units = calloc(1, sizeof(*info->units));
	if (info->units && list_units(info))
		return DWT_OK;
	dwi_free_units(info);
	return FAIL_NO_MEMORY(info->image->env);
}

static enum dwt_status open_split(struct dwarf_info *info, struct unit *unit)
{
	struct environment *env = info->image->env;
	const char *problem = NULL;
	struct saved_error earlier;
	Dwarf_Die split = { 0 };

	dwi_save_error(env, &earlier);
	TRY(dwi_keep_as_problem(env, dwi_open_split_unit(info->image, &unit->outer, &split),
				&earlier, &problem));
	unit->is_missing = problem;
	if (problem) {
		dwi_warn(env, "%s", problem);
		return DWT_OK;
	}
	if (!dwi_map_put(&info->units->by_cu, (uintptr_t)split.cu, unit))
		return FAIL_NO_MEMORY(env);
	unit->die = split;
	return DWT_OK;
}

enum dwt_status dwi_open_unit(struct dwarf_info *info, struct unit *unit)
{
	if (unit->die.cu || unit->is_missing)
		return DWT_OK;
	if (unit->is_skeleton)
		return open_split(info, unit);
	unit->die = unit->outer;
	return DWT_OK;
}

enum dwt_status dwi_unit_of(struct dwarf_info *info, Dwarf_Die *die, struct unit **unit)
{
	Dwarf_Die top;

	TRY(dwi_index_units(info));
	*unit = dwi_map_get(&info->units->by_cu, (uintptr_t)die->cu);
	if (*unit)
		return DWT_OK;
	/* A partial unit, perhaps of the dwz file. */
	if (!dwarf_diecu(die, &top, NULL, NULL))
		return DWT_NOT_FOUND;
	*unit = new_unit(info, &top);
	if (!*unit || !VEC_PUSH(&info->units->others, *unit) ||
	    !dwi_map_put(&info->units->by_cu, (uintptr_t)die->cu, *unit))
		return FAIL_NO_MEMORY(info->image->env);
	return DWT_OK;
}

static enum dwt_status add_span(void *data, uint64_t low, uint64_t high)
{
	const struct span_collector *collector = data;
	struct unit_span span = { { low, high, 0 }, collector->unit };

	if (!dwi_is_live_code(collector->info->image, low, high))
		return DWT_OK;
	return VEC_PUSH(&collector->info->units->spans, span) ? DWT_OK : DWT_NO_MEMORY;
}

/* DWARF 2 cannot describe a unit whose code is in several places; only its functions tell. */
static bool may_hide_code(struct unit *unit)
{
	Dwarf_Half version;

	return dwarf_cu_info(unit->outer.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) == 0 &&
	       version <= 2 && !dwarf_hasattr(&unit->outer, DW_AT_ranges);
}

static enum dwt_status add_unit_spans(struct dwarf_info *info, struct unit *unit)
{
	struct span_collector collector = { info, unit };

	TRY(dwi_tolerate(info, dwt_die_walk_ranges(&unit->outer, add_span, &collector)));
	dwi_count_unit_read(info);
	if (!may_hide_code(unit))
		return DWT_OK;
	TRY(dwi_search_unit(info, unit, ALL_SCOPES));
	VEC_FOR_EACH(code, &unit->code)
		TRY(dwi_tolerate(info, add_span(&collector, code->span.low, code->span.high)));
	return DWT_OK;
}

enum dwt_status dwi_index_unit_spans(struct dwarf_info *info)
{
	struct unit_index *index;

	TRY(dwi_index_units(info));
	index = info->units;
	if (index->has_spans)
		return DWT_OK;
	index->spans.count = 0;
	VEC_FOR_EACH(unit, &index->all)
		TRY(add_unit_spans(info, *unit));
	if (!SPANS_FINISH(&index->spans))
		return FAIL_NO_MEMORY(info->image->env);
	index->has_spans = true;
	return DWT_OK;
}

enum dwt_status dwi_dwarf_walk_units(struct dwarf_info *info,
				     enum dwt_status (*visit)(void *data, Dwarf_Die *unit),
				     void *data)
{
	TRY(dwi_index_units(info));
	VEC_FOR_EACH(unit, &info->units->all) {
		Dwarf_Die die;

		TRY(dwi_open_unit(info, *unit));
		die = (*unit)->die;
		if (!(*unit)->is_missing)
			TRY(visit(data, &die));
		dwi_count_unit_read(info);
	}
	return DWT_OK;
}

static void free_unit(struct unit *unit)
{
	VEC_FREE(&unit->code);
	VEC_FREE(&unit->variables[SPACE_STATIC].entries);
	VEC_FREE(&unit->variables[SPACE_THREAD].entries);
	VEC_FREE(&unit->sources);
	dwi_free_name_tables(unit->names);
	dwi_free_lines(unit);
}

void dwi_free_units(struct dwarf_info *info)
{
	struct unit_index *index = info->units;

	if (!index)
		return;
	VEC_FOR_EACH(unit, &index->all)
		free_unit(*unit);
	VEC_FOR_EACH(unit, &index->others)
		free_unit(*unit);
	VEC_FREE(&index->all);
	VEC_FREE(&index->others);
	VEC_FREE(&index->spans);
	VEC_FREE(&index->variables[SPACE_STATIC].entries);
	VEC_FREE(&index->variables[SPACE_THREAD].entries);
	VEC_FREE(&index->type_index.parts);
	dwi_map_free(&index->type_index.units);
	dwi_map_free(&index->by_cu);
	dwi_free_name_tables(index->definitions);
	free(index);
	info->units = NULL;
}
