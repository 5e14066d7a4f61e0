/* Which units may define a type of some name, where .debug_names can tell. */
#include "debuginfo/dwarf/units.h"

enum {
	/* Skimming this much takes as long as a step in an index, which mostly misses the cache. */
	BYTES_FOR_A_STEP = 64,
	FREE_STEPS = 4096,
};

struct defining_walk {
	struct dwarf_info *info;
	unit_visitor *visit;
	void *data;
};

static struct unit *unit_at(struct dwarf_info *info, uint64_t offset)
{
	return dwi_map_get(&info->units->type_index.units, offset);
}

static bool add_index(struct dwarf_info *info, const struct name_index *index)
{
	for (uint32_t i = 0; i < index->unit_count; i++) {
		struct unit *unit = unit_at(info, dwi_indexed_unit(index, i));

		if (unit)
			unit->is_in_name_index = true;
	}
	return VEC_PUSH(&info->units->type_index.parts, *index);
}

/* Without the section, the budget stays 0. False when out of memory. */
static bool open_indexes(struct dwarf_info *info)
{
	const struct elf_file *file = dwi_debug_file(info->image);
	struct type_index *types = &info->units->type_index;
	struct elf_section names, dies;
	struct name_index index;
	struct reader section;
	const Elf_Data *data;

	if (info->image->info.is_relocatable || !dwi_elf_find_debug_info(file, &dies) ||
	    !dwi_elf_find_section(file, ".debug_names", &names) ||
	    (names.header.sh_flags & SHF_COMPRESSED) || !(data = dwi_elf_section_data(&names)))
		return true;
	VEC_FOR_EACH(unit, &info->units->all) {
		Dwarf_Die *root = &(*unit)->outer;

		if (!dwi_map_put(&types->units, dwarf_dieoffset(root) - dwarf_cuoffset(root),
				 *unit))
			return false;
	}
	types->parts.count = 0;
	section =
		dwi_reader(data->d_buf, data->d_size, file->header.e_ident[EI_DATA] == ELFDATA2MSB);
	while (section.left)
		if (dwi_read_name_index(&section, &index) && !add_index(info, &index))
			return false;
	types->budget = dies.header.sh_size / BYTES_FOR_A_STEP + FREE_STEPS;
	return true;
}

static enum dwt_status visit_offset(void *data, uint64_t offset)
{
	const struct defining_walk *walk = data;
	struct unit *unit = unit_at(walk->info, offset);

	return unit ? walk->visit(walk->data, unit) : DWT_MALFORMED;
}

static enum dwt_status walk_indexes(struct defining_walk *walk, const char *name, size_t length)
{
	struct type_index *types = &walk->info->units->type_index;
	uint32_t hash;

	if (!types->budget || !dwi_name_index_hash(name, length, &hash))
		return DWT_UNSUPPORTED;
	VEC_FOR_EACH(index, &types->parts)
		TRY(dwi_walk_defining_units(index, hash, &types->budget, visit_offset, walk));
	return DWT_OK;
}

enum dwt_status dwi_walk_units_defining(struct dwarf_info *info, const char *name,
					unit_visitor *visit, void *data)
{
	struct type_index *types = &info->units->type_index;
	struct defining_walk walk = { info, visit, data };
	enum dwt_status status;

	if (!types->is_open && !open_indexes(info))
		return DWT_NO_MEMORY;
	types->is_open = true;
	status = walk_indexes(&walk, name, strlen(name));
	/* With -gsimple-template-names, the index has no arguments either. */
	if (status == DWT_OK && strchr(name, '<'))
		status = walk_indexes(&walk, name, strcspn(name, "<"));
	if (status == DWT_NO_MEMORY)
		return status;
	VEC_FOR_EACH(unit, &info->units->all)
		if (status != DWT_OK || !(*unit)->is_in_name_index)
			TRY(visit(data, *unit));
	types->has_visited_all |= status != DWT_OK;
	return DWT_OK;
}
