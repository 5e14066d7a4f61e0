/* Split DWARF. libdw opens the files itself; we look at them first, and explain a failure. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "debuginfo/dwarf/info.h"

#define FIRST_ELFUTILS_WITH_DWP "0.191"

/* The paths that libdw tries. */
enum split_place {
	IN_PACKAGE,
	BESIDE_FILE,
	WHERE_COMPILED,
	PLACE_COUNT,
};

struct places {
	char paths[PLACE_COUNT][PATH_MAX];
	bool exists[PLACE_COUNT];
};

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* A path too long to be opened comes out empty. */
static void join(const char *directory, const char *name, char path[PATH_MAX])
{
	bool is_absolute = name[0] == '/';

	if (snprintf(path, PATH_MAX, "%s%s%s", is_absolute ? "" : directory, is_absolute ? "" : "/",
		     name) >= PATH_MAX)
		path[0] = '\0';
}

static void list_places(const char *file, Dwarf_Die *skeleton, const char *name,
			struct places *places)
{
	const char *compiled_in = string_attribute(skeleton, DW_AT_comp_dir);
	char directory[PATH_MAX], compile_directory[PATH_MAX];

	if (realpath(file, directory)) {
		if (snprintf(places->paths[IN_PACKAGE], PATH_MAX, "%s.dwp", directory) >= PATH_MAX)
			places->paths[IN_PACKAGE][0] = '\0';
		*strrchr(directory, '/') = '\0';
	} else {
		directory[0] = '\0';
	}
	join(directory, name, places->paths[BESIDE_FILE]);
	join(directory, compiled_in ? compiled_in : ".", compile_directory);
	join(compile_directory, name, places->paths[WHERE_COMPILED]);
}

static enum dwt_status explain(struct environment *env, const char *file, const char *name,
			       const struct places *places)
{
	const char *version = dwi_elfutils_version();

	if (places->exists[IN_PACKAGE] && strverscmp(version, FIRST_ELFUTILS_WITH_DWP) < 0)
		return FAIL(
			env, DWT_NOT_FOUND,
			"%s: its DWARF is in the package %s, which the installed elfutils %s is "
			"too old to read; use elfutils " FIRST_ELFUTILS_WITH_DWP
			" or later, or keep the .dwo files",
			file, places->paths[IN_PACKAGE], version);
	for (size_t i = PLACE_COUNT; i--;)
		if (places->exists[i])
			return FAIL(env, DWT_NOT_FOUND,
				    "%s: its split DWARF file %s is damaged or of another build; "
				    "build both again",
				    file, places->paths[i]);
	return FAIL(env, DWT_NOT_FOUND,
		    "%s: its split DWARF file %s was not found; put it back, or build without "
		    "-gsplit-dwarf",
		    file, places->paths[WHERE_COMPILED][0] ? places->paths[WHERE_COMPILED] : name);
}

enum dwt_status dwi_open_split_unit(struct image *image, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
	const char *file = dwi_debug_file(image)->path;
	struct places places = { 0 };
	const char *name = NULL;
	Dwarf_Attribute attribute;
	struct stat info;
	enum split_place place;

	if (dwarf_attr(skeleton, DW_AT_dwo_name, &attribute) ||
	    dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute))
		name = dwarf_formstring(&attribute);
	if (!name)
		return FAIL(image->env, DWT_NOT_FOUND,
			    "%s: a unit does not name its split DWARF file; build it again", file);
	list_places(file, skeleton, name, &places);
	for (size_t i = 0; i < PLACE_COUNT; i++) {
		places.exists[i] = stat(places.paths[i], &info) == 0;
		if (places.exists[i] && !S_ISREG(info.st_mode))
			return FAIL(image->env, DWT_NOT_FOUND,
				    "%s: its split DWARF file %s is not a regular file; build it "
				    "again",
				    file, places.paths[i]);
	}
	place = places.exists[BESIDE_FILE] ? BESIDE_FILE : WHERE_COMPILED;
	if (places.exists[place] &&
	    dwi_link_scattered_dwo(image, &attribute, places.paths[place]) == DWT_NO_MEMORY)
		return DWT_NO_MEMORY;
	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL) == 0 && unit->cu)
		return DWT_OK;
	return explain(image->env, file, name, &places);
}
