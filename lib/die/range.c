/* The addresses of a DIE's code. */
#include <gelf.h>

#include "die/internal.h"

static bool has_section_at_zero(Dwarf_Die *die, uint64_t flag)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	Dwarf_Die root;
	Elf *elf;

	if (dwi_cu_get_skeleton(die->cu, &root) != DWT_OK)
		return false;
	elf = dwarf_getelf(dwarf_cu_getdwarf(root.cu));
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) && (header.sh_flags & flag) &&
		    header.sh_addr == 0)
			return true;
	return false;
}

/* Linkers move what they discard to address 0, or to the last address or two. */
bool dwi_die_is_discarded(Dwarf_Die *die, uint64_t address, uint64_t section_flag)
{
	if (address == 0)
		return !has_section_at_zero(die, section_flag);
	if ((uint32_t)address < UINT32_MAX - 1)
		return false;
	return address >= UINT64_MAX - 1 || dwi_die_address_size(die) == 4;
}

enum dwt_status
dwt_die_walk_ranges(Dwarf_Die *die,
		    enum dwt_status (*visit)(void *data, uint64_t low, uint64_t high), void *data)
{
	Dwarf_Addr base, low, high;
	Dwarf_Attribute ranges;
	ptrdiff_t next = 0;
	Dwarf_Die root;

	/* Given a split unit, libdw looks for the skeleton's range list in the split file. */
	if (dwarf_tag(die) == DW_TAG_compile_unit) {
		TRY(dwi_cu_get_skeleton(die->cu, &root));
		die = &root;
	}
	if (dwi_list_is_astray(dwarf_attr(die, DW_AT_ranges, &ranges)))
		return DWT_MALFORMED;
	while ((next = dwarf_ranges(die, next, &base, &low, &high)) > 0)
		if (low < high && !dwi_die_is_discarded(die, low, SHF_EXECINSTR))
			TRY(visit(data, low, high));
	return next < 0 ? DWT_MALFORMED : DWT_OK;
}

bool dwi_die_has_addresses(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static enum dwt_status stop_if_covering(void *data, uint64_t low, uint64_t high)
{
	const uint64_t *pc = data;

	return low <= *pc && *pc < high ? DWT_STOP : DWT_OK;
}

enum dwt_status dwi_die_covers(Dwarf_Die *die, uint64_t pc)
{
	return dwi_found_if_stopped(dwt_die_walk_ranges(die, stop_if_covering, &pc));
}

static enum dwt_status stop_at_first(void *data, uint64_t low, uint64_t high)
{
	(void)high;
	*(uint64_t *)data = low;
	return DWT_STOP;
}

static enum dwt_status keep_if_live(Dwarf_Die *die, uint64_t address, uint64_t *pc)
{
	if (dwi_die_is_discarded(die, address, SHF_EXECINSTR))
		return DWT_NOT_FOUND;
	*pc = address;
	return DWT_OK;
}

static enum dwt_status get_base_address(Dwarf_Die *die, uint64_t *pc)
{
	enum dwt_status status = dwi_found_if_stopped(dwt_die_walk_ranges(die, stop_at_first, pc));
	Dwarf_Addr low;

	/* A label, or an instance of which no code is left, has a low PC and no range. */
	if (status == DWT_NOT_FOUND && dwarf_lowpc(die, &low) == 0)
		return keep_if_live(die, low, pc);
	return status;
}

enum dwt_status dwt_die_entrypc(Dwarf_Die *die, uint64_t *link_pc)
{
	Dwarf_Attribute entry;
	Dwarf_Addr address;
	uint64_t offset;

	if (!dwarf_attr(die, DW_AT_entry_pc, &entry))
		return get_base_address(die, link_pc);
	if (dwi_attribute_number(&entry, &offset) == DWT_OK) {
		TRY(get_base_address(die, link_pc));
		*link_pc += offset;
		return DWT_OK;
	}
	if (dwarf_formaddr(&entry, &address) != 0)
		return DWT_MALFORMED;
	return keep_if_live(die, address, link_pc);
}
