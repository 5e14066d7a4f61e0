/* Opening the DWARF of an image, or saying why that fails. */
#include <elfutils/libdwelf.h>

#include "debuginfo/dwarf/units.h"

enum {
	COMPRESSED_WITH_ZSTD = 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
};

/* libdw passes over a section that it cannot unpack, and then finds no DWARF or half of it. */
static enum dwt_status check_unpacked(struct environment *env, const struct elf_file *file)
{
	static const char *const needed[] = { ".debug_info", ".debug_abbrev",	".debug_str",
					      ".debug_line", ".debug_loclists", ".debug_loc" };
	struct elf_section section;
	GElf_Chdr packing;

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		if (!dwi_elf_find_section(file, needed[i], &section) ||
		    !(section.header.sh_flags & SHF_COMPRESSED))
			continue;
		if (gelf_getchdr(section.scn, &packing) && packing.ch_type == COMPRESSED_WITH_ZSTD)
			return FAIL(
				env, DWT_UNSUPPORTED,
				"%s: its DWARF is compressed with zstd, which the installed "
				"elfutils %s cannot read; use elfutils 0.189 or later built with "
				"zstd, or run objcopy --decompress-debug-sections",
				file->path, dwi_elfutils_version());
		return FAIL(env, DWT_MALFORMED,
			    "%s: its compressed section %s is damaged; copy or build it again",
			    file->path, section.name);
	}
	return DWT_OK;
}

static enum dwt_status fail_damaged(struct environment *env, const struct elf_file *file)
{
	return FAIL(env, DWT_MALFORMED, "%s: its DWARF is damaged (%s); copy or build it again",
		    file->path, dwarf_errmsg(-1));
}

static bool has_split_unit(Dwarf *dwarf)
{
	Dwarf_CU *cu = NULL;
	uint8_t type;

	while (dwarf_get_units(dwarf, cu, &cu, NULL, &type, NULL, NULL) == 0)
		if (type == DW_UT_skeleton)
			return true;
	return false;
}

static enum dwt_status begin_dwarf(struct environment *env, struct elf_file *file, Dwarf **dwarf)
{
	struct elf_file *read;
	enum dwt_status status;

	TRY(dwi_elf_lock_dwarf(env, file));
	read = dwi_elf_dwarf_file(file);
	*dwarf = dwarf_begin_elf(read->elf, DWARF_C_READ, NULL);
	status = check_unpacked(env, read);
	if (status == DWT_OK && !*dwarf)
		status = fail_damaged(env, file);
	/* Each handle to come needs the descriptor, to learn where split units may lie. */
	if (status == DWT_OK && read != file && read->has_fd && !has_split_unit(*dwarf))
		dwi_elf_release_fd(read);
	dwi_elf_unlock_dwarf(file);
	return status;
}

/* Left to itself, libdw would open whatever the link names: a FIFO, or another build's file. */
static enum dwt_status attach_alt(struct dwarf_info *info, const struct elf_file *user)
{
	struct elf_section section;
	struct build_id id;
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &bytes);

	/* Before 0.196, libdw would follow its references in the wrong file. */
	if (dwi_elf_find_section(user, ".debug_sup", &section))
		return FAIL(info->image->env, DWT_UNSUPPORTED,
			    "%s: its DWARF has a supplementary file (.debug_sup), which is not "
			    "supported; run dwz without --dwarf-5",
			    user->path);
	if (size <= 0)
		return size ? fail_damaged(info->image->env, user) : DWT_OK;
	id = dwi_build_id(bytes, size);
	TRY(dwi_search_alt(info->image->env, user, name, &id, &info->alt));
	TRY(begin_dwarf(info->image->env, &info->alt, &info->alt_dwarf));
	dwarf_setalt(info->dwarf, info->alt_dwarf);
	return DWT_OK;
}

/* DWARF of which no unit can be read is as good as none. The first usually settles it. */
static enum dwt_status check_some_unit(struct dwarf_info *info, const struct elf_file *file)
{
	char first_problem[MESSAGE_CAPACITY] = "";
	enum dwt_status status;
	Dwarf_Die die, split;
	Dwarf_CU *cu = NULL;
	uint8_t type;

	while (dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &die, NULL) == 0) {
		if (type == DW_UT_compile || type == DW_UT_partial)
			return DWT_OK;
		if (type != DW_UT_skeleton)
			continue;
		status = dwi_open_split_unit(info->image, &die, &split);
		if (status != DWT_NOT_FOUND)
			return status;
		if (!*first_problem)
			memcpy(first_problem, info->image->env->error, sizeof(first_problem));
	}
	if (*first_problem)
		return FAIL(info->image->env, DWT_NOT_FOUND, "%s", first_problem);
	return fail_damaged(info->image->env, file);
}

static enum dwt_status load_dwarf(struct dwarf_info *info)
{
	struct elf_file *file = dwi_debug_file(info->image);

	TRY(begin_dwarf(info->image->env, file, &info->dwarf));
	TRY(attach_alt(info, file));
	dwi_elf_release_fd(&info->alt);
	return check_some_unit(info, file);
}

enum dwt_status dwi_dwarf_open(struct image *image, struct debuginfo **debuginfo)
{
	struct dwarf_info *info;
	enum dwt_status status;

	if (image->info.debug_problem)
		return FAIL(image->env, DWT_NOT_FOUND, "%s", image->info.debug_problem);
	info = calloc(1, sizeof(*info));
	if (!info)
		return FAIL_NO_MEMORY(image->env);
	info->common = (struct debuginfo){ .types.reader = &dwi_dwarf_type_reader,
					   .format = &dwi_dwarf_format,
					   .image = image };
	info->image = image;
	status = load_dwarf(info);
	if (status != DWT_OK) {
		dwi_debuginfo_close(&info->common);
		return status;
	}
	image->dwarf = info->dwarf;
	*debuginfo = &info->common;
	return DWT_OK;
}

void dwi_dwarf_close(struct debuginfo *debuginfo)
{
	struct dwarf_info *info = (struct dwarf_info *)debuginfo;

	info->image->dwarf = NULL;
	dwi_free_definitions(info);
	dwi_free_units(info);
	dwi_skimmer_free(&info->skimmer);
	dwi_map_free(&info->runtime_types);
	dwarf_end(info->dwarf);
	dwarf_end(info->alt_dwarf);
	dwi_elf_close(&info->alt);
}
