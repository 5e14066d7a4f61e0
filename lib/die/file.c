/* A unit's table of source files, and the attributes that index it. */
#include <string.h>

#include "die/internal.h"

/* A split compile unit indexes its skeleton's table; the one in its own file is for type units. */
static enum dwt_status get_files(Dwarf_CU *cu, Dwarf_Files **files, size_t *count)
{
	Dwarf_Die root;

	TRY(dwi_cu_get_skeleton(cu, &root));
	if (dwarf_getsrcfiles(&root, files, count) == 0)
		return DWT_OK;
	return dwarf_hasattr(&root, DW_AT_stmt_list) ? DWT_MALFORMED : DWT_NOT_FOUND;
}

/* Entry 0 is a file since DWARF 5. In an older table, libdw fills it with this. */
static bool is_placeholder(size_t index, const char *path)
{
	return index == 0 && strcmp(path, "???") == 0;
}

/* The index counts in the unit that holds the attribute, which need not be the DIE's own. */
static enum dwt_status get_indexed_file(Dwarf_Die *die, unsigned name, const char **file)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	const char *path;
	uint64_t index;
	size_t count;

	TRY(dwi_die_inherit(die, name, &attribute));
	TRY(dwi_attribute_number(&attribute, &index));
	TRY(get_files(attribute.cu, &files, &count));
	path = dwarf_filesrc(files, index, NULL, NULL);
	if (!path)
		return DWT_MALFORMED;
	if (is_placeholder(index, path))
		return DWT_NOT_FOUND;
	*file = path;
	return DWT_OK;
}

enum dwt_status dwt_die_get_decl_file(Dwarf_Die *die, const char **file)
{
	return get_indexed_file(die, DW_AT_decl_file, file);
}

enum dwt_status dwt_die_get_call_file(Dwarf_Die *instance, const char **file)
{
	return get_indexed_file(instance, DW_AT_call_file, file);
}

enum dwt_status dwt_die_get_call_lineno(Dwarf_Die *instance, uint32_t *line)
{
	uint64_t number;

	TRY(dwi_die_get_number(instance, DW_AT_call_line, &number));
	if (number > UINT32_MAX)
		return DWT_MALFORMED;
	*line = number;
	return DWT_OK;
}

const char *dwt_cu_get_comp_dir(Dwarf_Die *unit)
{
	Dwarf_Attribute directory;
	Dwarf_Die root;

	if (dwi_cu_get_skeleton(unit->cu, &root) != DWT_OK)
		return NULL;
	return dwarf_formstring(dwarf_attr(&root, DW_AT_comp_dir, &directory));
}

static bool ends_with_components(const char *path, const char *tail)
{
	size_t length = strlen(path), tail_length = strlen(tail);

	if (tail_length == 0 || tail_length > length ||
	    strcmp(path + length - tail_length, tail) != 0)
		return false;
	return tail_length == length || tail[0] == '/' || path[length - tail_length - 1] == '/';
}

enum dwt_status dwt_cu_find_realpath(Dwarf_Die *unit, const char *name, const char **path)
{
	Dwarf_Files *files;
	size_t count;

	TRY(get_files(unit->cu, &files, &count));
	for (size_t i = 0; i < count; i++) {
		const char *file = dwarf_filesrc(files, i, NULL, NULL);

		if (file && !is_placeholder(i, file) &&
		    (ends_with_components(file, name) || ends_with_components(name, file))) {
			*path = file;
			return DWT_OK;
		}
	}
	return DWT_NOT_FOUND;
}
