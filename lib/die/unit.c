/* Units: compile, type, partial and split. */
#include <gelf.h>

#include "die/internal.h"

static uint8_t type_of_unit(Dwarf_CU *cu)
{
	uint8_t type = 0;

	dwarf_cu_info(cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	return type;
}

static enum dwt_status get_root(Dwarf_CU *cu, Dwarf_Die *root)
{
	return dwarf_cu_die(cu, root, NULL, NULL, NULL, NULL, NULL, NULL) ? DWT_OK : DWT_MALFORMED;
}

enum dwt_status dwt_cu_get_split(Dwarf_Die *unit, Dwarf_Die *split)
{
	Dwarf_Die die = *unit;

	/* Asking for the second DIE makes libdw open the split file. */
	if (type_of_unit(unit->cu) == DW_UT_skeleton &&
	    (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &die, NULL, NULL, NULL) != 0 || !die.addr))
		return DWT_IO_ERROR;
	*split = die;
	return DWT_OK;
}

enum dwt_status dwi_cu_get_skeleton(Dwarf_CU *cu, Dwarf_Die *root)
{
	Dwarf_Attribute inherited;

	TRY(get_root(cu, root));
	/* libdw leads back to a skeleton only by way of an attribute that is inherited from it. */
	if (type_of_unit(cu) == DW_UT_split_compile &&
	    dwarf_attr_integrate(root, DW_AT_stmt_list, &inherited))
		return get_root(inherited.cu, root);
	return DWT_OK;
}

/* Visits the units that are in this very file. */
static enum dwt_status walk_file(Dwarf *dwarf,
				 enum dwt_status (*visit)(void *data, Dwarf_Die *unit), void *data)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;
	int result;

	while ((result = dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL)) == 0) {
		/* libdw clears the DIE of a unit whose version or type it does not know. */
		if (unit.addr)
			TRY(dwarf_tag(&unit) > 0 ? visit(data, &unit) : DWT_MALFORMED);
	}
	if (result > 0)
		return DWT_OK;
	/* A file with call frames or lines alone has no first unit, which libdw calls an error. */
	return !cu && dwarf_nextcu(dwarf, 0, &(Dwarf_Off){ 0 }, NULL, NULL, NULL, NULL) > 0
		       ? DWT_OK
		       : DWT_MALFORMED;
}

struct unit_walk {
	enum dwt_status (*visit)(void *data, Dwarf_Die *unit);
	void *data;
	Dwarf *last_split_file; /* all skeletons share a package, whose types are visited once */
};

static enum dwt_status visit_if_type_unit(void *data, Dwarf_Die *unit)
{
	struct unit_walk *walk = data;

	return dwarf_tag(unit) == DW_TAG_type_unit ? walk->visit(walk->data, unit) : DWT_OK;
}

static enum dwt_status visit_through_skeleton(void *data, Dwarf_Die *unit)
{
	struct unit_walk *walk = data;
	Dwarf_Die split;
	Dwarf *file;

	if (dwt_cu_get_split(unit, &split) != DWT_OK || split.cu == unit->cu)
		return walk->visit(walk->data, unit);
	file = dwarf_cu_getdwarf(split.cu);
	TRY(walk->visit(walk->data, &split));
	if (file == walk->last_split_file)
		return DWT_OK;
	walk->last_split_file = file;
	return walk_file(file, visit_if_type_unit, walk);
}

enum dwt_status dwt_cu_walk(Dwarf *dwarf, enum dwt_status (*visit)(void *data, Dwarf_Die *unit),
			    void *data)
{
	return walk_file(dwarf, visit_through_skeleton,
			 &(struct unit_walk){ .visit = visit, .data = data });
}

struct unit_search {
	uint64_t pc;
	Dwarf_Die unit;
};

static enum dwt_status stop_at_covering_unit(void *data, Dwarf_Die *unit)
{
	struct unit_search *search = data;
	enum dwt_status status = dwi_die_covers(unit, search->pc);

	search->unit = *unit;
	return status == DWT_OK ? DWT_STOP : dwi_optional(status);
}

enum dwt_status dwt_cu_find_by_pc(Dwarf *dwarf, uint64_t link_pc, Dwarf_Die *unit)
{
	struct unit_search search = { .pc = link_pc };

	TRY(dwi_found_if_stopped(walk_file(dwarf, stop_at_covering_unit, &search)));
	return dwt_cu_get_split(&search.unit, unit);
}

bool dwt_die_same_file(Dwarf_Die *left, Dwarf_Die *right)
{
	return dwarf_cu_getdwarf(left->cu) == dwarf_cu_getdwarf(right->cu);
}

int dwi_die_language(Dwarf_Die *die)
{
	Dwarf_Die root;

	return get_root(die->cu, &root) == DWT_OK ? dwarf_srclang(&root) : -1;
}

unsigned dwi_die_address_size(Dwarf_Die *die)
{
	uint8_t size = 0;

	dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, NULL, &size, NULL);
	return size;
}

bool dwi_die_is_big_endian(Dwarf_Die *die)
{
	const char *ident = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), NULL);

	return ident && ident[EI_DATA] == ELFDATA2MSB;
}

/*
 * libdw has already decompressed the section in place. Like libdw, this prefers .debug_line to
 * .debug_line.dwo, and that to .gnu.debuglto_.debug_line: the shortest name.
 */
enum dwt_status dwi_die_read_section(Dwarf_Die *die, const char *wanted, struct reader *reader)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(die->cu));
	size_t length = strlen(wanted), shortest = SIZE_MAX, names;
	Elf_Scn *section = NULL, *best = NULL;
	GElf_Shdr header;
	Elf_Data *data;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return DWT_MALFORMED;
	while (shortest > length + strlen(".z") && (section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);
		const char *stem = name ? strstr(name, wanted) : NULL;

		if (stem && (!stem[length] || stem[length] == '.') && strlen(name) < shortest) {
			shortest = strlen(name);
			best = section;
		}
	}
	data = best ? elf_getdata(best, NULL) : NULL;
	if (!data || !data->d_buf)
		return DWT_MALFORMED;
	*reader = dwi_reader(data->d_buf, data->d_size, dwi_die_is_big_endian(die));
	return DWT_OK;
}
