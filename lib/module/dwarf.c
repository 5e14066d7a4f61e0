/* Giving an image its DWARF, or the reason why it has none. */
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

#include "module/internal.h"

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
				file->path, dwfl_version(NULL));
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

static enum dwt_status begin_dwarf(struct environment *env, const struct elf_file *file,
				   Dwarf **dwarf)
{
	*dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	TRY(check_unpacked(env, file));
	return *dwarf ? DWT_OK : fail_damaged(env, file);
}

/* Left to itself, libdw would open whatever the link names: a FIFO, or another build's file. */
static enum dwt_status attach_alt(struct image *image, const struct elf_file *user)
{
	struct elf_section section;
	struct build_id id;
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(image->info.dwarf, &name, &bytes);

	/* Before 0.196, libdw would follow its references in the wrong file. */
	if (dwi_elf_find_section(user, ".debug_sup", &section))
		return FAIL(image->env, DWT_UNSUPPORTED,
			    "%s: its DWARF has a supplementary file (.debug_sup), which is not "
			    "supported; run dwz without --dwarf-5",
			    user->path);
	if (size <= 0)
		return size ? fail_damaged(image->env, user) : DWT_OK;
	id = dwi_build_id(bytes, size);
	TRY(dwi_search_alt(image->env, user, name, &id, &image->alt));
	TRY(begin_dwarf(image->env, &image->alt, &image->alt_dwarf));
	dwarf_setalt(image->info.dwarf, image->alt_dwarf);
	return DWT_OK;
}

/* DWARF of which no unit can be read is as good as none. The first usually settles it. */
static enum dwt_status check_some_unit(struct image *image, const struct elf_file *file)
{
	char first_problem[MESSAGE_CAPACITY] = "";
	enum dwt_status status;
	Dwarf_Die die, split;
	Dwarf_CU *cu = NULL;
	uint8_t type;

	while (dwarf_get_units(image->info.dwarf, cu, &cu, NULL, &type, &die, NULL) == 0) {
		if (type == DW_UT_compile || type == DW_UT_partial)
			return DWT_OK;
		if (type != DW_UT_skeleton)
			continue;
		status = dwi_open_split_unit(image, &die, &split);
		if (status != DWT_NOT_FOUND)
			return status;
		if (!*first_problem)
			memcpy(first_problem, image->env->error, sizeof(first_problem));
	}
	if (*first_problem)
		return FAIL(image->env, DWT_NOT_FOUND, "%s", first_problem);
	return fail_damaged(image->env, file);
}

static enum dwt_status load_dwarf(struct image *image, bool may_search)
{
	struct elf_file *file = &image->file;
	struct elf_section section;

	if (!dwi_elf_find_debug_info(file, &section)) {
		if (!may_search)
			return FAIL(image->env, DWT_NOT_FOUND,
				    "%s: no DWARF debug information; have the runtime emit it",
				    file->path);
		TRY(dwi_search_debug(image->env, file, &image->debug));
		file = &image->debug;
		if (image->info.is_relocatable)
			TRY(dwi_link_file(image, file, false));
	}
	TRY(dwi_check_debug_relocated(image, file));
	TRY(begin_dwarf(image->env, file, &image->info.dwarf));
	TRY(attach_alt(image, file));
	return check_some_unit(image, file);
}

enum dwt_status dwi_attach_dwarf(struct image *image, bool may_search)
{
	struct environment *env = image->env;
	char earlier_error[MESSAGE_CAPACITY];
	enum dwt_status status;

	memcpy(earlier_error, env->error, sizeof(earlier_error));
	status = load_dwarf(image, may_search);
	if (status == DWT_NO_MEMORY)
		return status;
	if (status != DWT_OK) {
		dwi_detach_dwarf(image);
		image->info.debug_problem = dwi_pool_string(&env->strings, env->error);
		if (!image->info.debug_problem)
			return FAIL_NO_MEMORY(env);
	}
	memcpy(env->error, earlier_error, sizeof(earlier_error));
	return DWT_OK;
}

void dwi_detach_dwarf(struct image *image)
{
	dwarf_end(image->info.dwarf);
	dwarf_end(image->alt_dwarf);
	dwi_elf_close(&image->alt);
	image->info.dwarf = NULL;
	image->alt_dwarf = NULL;
}
