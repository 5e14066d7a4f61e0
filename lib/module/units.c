/* The list of units and their address ranges. .debug_aranges may be absent or partial, so it is not
 * used. */
#include "module/units.h"

#include <dwarf.h>
#include <dwtype/die.h>

enum {
	UNITS_KEPT_RESIDENT = 512
};

struct span_collector {
	struct image *image;
	struct unit *unit;
};

enum dwt_status dwi_tolerate(struct image *image, enum dwt_status status)
{
	if (status == DWT_NO_MEMORY)
		return FAIL_NO_MEMORY(image->env);
	if (status != DWT_OK && status != DWT_NOT_FOUND)
		dwi_warn(image->env,
			 "%s: part of its DWARF is damaged and is left out; copy or build it again",
			 dwi_dwarf_file(image)->path);
	return DWT_OK;
}

void dwi_count_unit_read(struct image *image)
{
	const struct elf_file *file = dwi_dwarf_file(image);
	struct elf_section section;

	/* The DIEs of a relocatable file were changed in place. */
	if (++image->units->read_count % UNITS_KEPT_RESIDENT == 0 && !image->info.is_relocatable &&
	    dwi_elf_find_debug_info(file, &section))
		dwi_elf_release_pages(file, &section);
}

static struct unit *new_unit(struct image *image, const Dwarf_Die *die)
{
	struct unit *unit = IMAGE_NEW(image, struct unit);

	if (unit)
		unit->outer = *die;
	return unit;
}

static bool list_units(struct image *image)
{
	struct unit_index *index = image->units;
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;
	int result;

	if (!image->info.dwarf)
		return true;
	while (!(result = dwarf_get_units(image->info.dwarf, cu, &cu, NULL, &type, &die, NULL))) {
		struct unit *unit;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = new_unit(image, &die);
		if (!unit || !VEC_PUSH(&index->all, unit) ||
		    !dwi_map_put(&index->by_cu, (uintptr_t)cu, unit))
			return false;
		unit->number = index->all.count;
		unit->is_skeleton = type == DW_UT_skeleton;
	}
	if (result < 0)
		dwi_tolerate(image, DWT_MALFORMED);
	return true;
}

enum dwt_status dwi_index_units(struct image *image)
{
	if (image->units)
		return DWT_OK;
	image->units = calloc(1, sizeof(*image->units));
	if (image->units && list_units(image))
		return DWT_OK;
	dwi_free_units(image);
	return FAIL_NO_MEMORY(image->env);
}

enum dwt_status dwi_open_unit(struct image *image, struct unit *unit)
{
	struct environment *env = image->env;
	char earlier_error[MESSAGE_CAPACITY];
	enum dwt_status status;
	Dwarf_Die split;

	if (unit->die.cu || unit->is_missing)
		return DWT_OK;
	if (!unit->is_skeleton) {
		unit->die = unit->outer;
		return DWT_OK;
	}
	memcpy(earlier_error, env->error, sizeof(earlier_error));
	status = dwi_open_split_unit(image, &unit->outer, &split);
	if (status == DWT_NO_MEMORY)
		return status;
	unit->is_missing = status != DWT_OK;
	if (unit->is_missing)
		dwi_warn(env, "%s", env->error);
	memcpy(env->error, earlier_error, sizeof(earlier_error));
	if (unit->is_missing)
		return DWT_OK;
	if (!dwi_map_put(&image->units->by_cu, (uintptr_t)split.cu, unit))
		return FAIL_NO_MEMORY(env);
	unit->die = split;
	return DWT_OK;
}

enum dwt_status dwi_unit_of(struct image *image, Dwarf_Die *die, struct unit **unit)
{
	Dwarf_Die top;

	TRY(dwi_index_units(image));
	*unit = dwi_map_get(&image->units->by_cu, (uintptr_t)die->cu);
	if (*unit)
		return DWT_OK;
	/* A partial unit, perhaps of the dwz file. */
	if (!dwarf_diecu(die, &top, NULL, NULL))
		return DWT_NOT_FOUND;
	*unit = new_unit(image, &top);
	if (!*unit || !VEC_PUSH(&image->units->others, *unit) ||
	    !dwi_map_put(&image->units->by_cu, (uintptr_t)die->cu, *unit))
		return FAIL_NO_MEMORY(image->env);
	return DWT_OK;
}

static enum dwt_status add_span(void *data, uint64_t low, uint64_t high)
{
	const struct span_collector *collector = data;
	struct unit_span span = { { low, high, 0 }, collector->unit };

	if (!dwi_is_live_code(collector->image, low, high))
		return DWT_OK;
	return VEC_PUSH(&collector->image->units->spans, span) ? DWT_OK : DWT_NO_MEMORY;
}

/* DWARF 2 cannot describe a unit whose code is in several places; only its functions tell. */
static bool may_hide_code(struct unit *unit)
{
	Dwarf_Half version;

	return dwarf_cu_info(unit->outer.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) == 0 &&
	       version <= 2 && !dwarf_hasattr(&unit->outer, DW_AT_ranges);
}

static enum dwt_status add_unit_spans(struct image *image, struct unit *unit)
{
	struct span_collector collector = { image, unit };

	TRY(dwi_tolerate(image, dwt_die_walk_ranges(&unit->outer, add_span, &collector)));
	dwi_count_unit_read(image);
	if (!may_hide_code(unit))
		return DWT_OK;
	TRY(dwi_search_unit(image, unit, ALL_SCOPES));
	VEC_FOR_EACH(code, &unit->code)
		TRY(dwi_tolerate(image, add_span(&collector, code->span.low, code->span.high)));
	return DWT_OK;
}

enum dwt_status dwi_index_unit_spans(struct image *image)
{
	struct unit_index *index;

	TRY(dwi_index_units(image));
	index = image->units;
	if (index->has_spans)
		return DWT_OK;
	index->spans.count = 0;
	VEC_FOR_EACH(unit, &index->all)
		TRY(add_unit_spans(image, *unit));
	if (!SPANS_FINISH(&index->spans))
		return FAIL_NO_MEMORY(image->env);
	index->has_spans = true;
	return DWT_OK;
}

enum dwt_status dwi_image_walk_units(struct image *image,
				     enum dwt_status (*visit)(void *data, Dwarf_Die *unit),
				     void *data)
{
	TRY(dwi_index_units(image));
	VEC_FOR_EACH(unit, &image->units->all) {
		Dwarf_Die die;

		TRY(dwi_open_unit(image, *unit));
		die = (*unit)->die;
		if (!(*unit)->is_missing)
			TRY(visit(data, &die));
		dwi_count_unit_read(image);
	}
	return DWT_OK;
}

static void free_unit(struct unit *unit)
{
	VEC_FREE(&unit->code);
	VEC_FREE(&unit->variables[SPACE_STATIC].entries);
	VEC_FREE(&unit->variables[SPACE_THREAD].entries);
	VEC_FREE(&unit->sources);
	dwi_map_free(&unit->names);
	dwi_free_lines(unit);
}

void dwi_free_units(struct image *image)
{
	struct unit_index *index = image->units;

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
	dwi_map_free(&index->by_cu);
	dwi_map_free(&index->definitions);
	free(index);
	image->units = NULL;
}
