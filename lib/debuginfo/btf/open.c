/* Opening the BTF of a kernel or of a module, and finding the kernel's for a module. */
#include <stdio.h>

#include "debuginfo/btf/info.h"
#include "elf/kernel.h"
#include "lang/kernel.h"

static bool find_btf(struct image *image, struct image_section *section)
{
	return image->info.is_kernel &&
	       dwi_image_find_section(image, KERNEL_BTF_SECTION, section) == DWT_OK &&
	       section->bytes && section->size;
}

/* A module's BTF on its way to being read with one kernel's after another. */
struct base_search {
	struct image *module;
	struct image_section section;
	struct btf_catalog **catalog;
	enum dwt_status status;
};

static bool goes_on(const struct base_search *search)
{
	return search->status == DWT_NOT_FOUND || search->status == DWT_MISMATCH ||
	       search->status == DWT_MALFORMED;
}

static void try_base(struct base_search *search, struct btf_catalog *base)
{
	if (goes_on(search))
		search->status = dwi_btf_read(search->module->env, search->module->info.path,
					      search->section, base, search->catalog);
}

static void try_base_in(struct base_search *search, struct image *kernel)
{
	struct image_section section;
	struct btf_catalog *base;

	if (!goes_on(search) || kernel->info.is_relocatable || !find_btf(kernel, &section))
		return;
	search->status = dwi_btf_read(kernel->env, kernel->info.path, section, NULL, &base);
	if (search->status != DWT_OK)
		return;
	search->status = DWT_NOT_FOUND;
	try_base(search, base);
	dwi_btf_release(base);
}

/* The kernel's takes some megabytes, so all modules share one copy. */
static void try_open_bases(struct base_search *search, const struct type_table *types)
{
	VEC_FOR_EACH(source, &types->sources) {
		const struct btf_info *other = (const struct btf_info *)*source;

		if ((*source)->reader != &dwi_btf_type_reader)
			continue;
		if (other->catalog->base)
			try_base(search, other->catalog->base);
		else if (!other->common.image->info.is_relocatable)
			try_base(search, other->catalog);
	}
	VEC_FOR_EACH(source, &types->sources)
		if ((*source)->reader != &dwi_btf_type_reader)
			try_base_in(search, ((struct debuginfo *)*source)->image);
}

/* The first word of what the module says that it was built for. */
static void read_release(struct image *module, char *release, size_t capacity)
{
	struct image_section section = { 0 };
	struct reader notes;
	const char *note;

	*release = '\0';
	dwi_image_find_section(module, KERNEL_MODULE_NOTES_SECTION, &section);
	notes = dwi_reader(section.bytes, section.bytes ? section.size : 0, false);
	while ((note = dwi_read_string(&notes)))
		if (dwi_starts_with(note, KERNEL_RELEASE_NOTE))
			snprintf(release, capacity, "%s", note + strlen(KERNEL_RELEASE_NOTE));
	release[strcspn(release, " ")] = '\0';
}

static void try_installed_base(struct base_search *search)
{
	struct environment *env = search->module->env;
	struct image *kernel;
	enum dwt_status status;
	char release[128];

	if (!goes_on(search))
		return;
	read_release(search->module, release, sizeof(release));
	status = dwi_image_open_kernel_types(env, release, &kernel);
	if (status == DWT_NO_MEMORY)
		search->status = status;
	if (status != DWT_OK)
		return;
	try_base_in(search, kernel);
	dwi_image_close(kernel);
}

static enum dwt_status read_split(struct image *module, struct image_section section,
				  struct btf_catalog **catalog)
{
	struct base_search search = { module, section, catalog, DWT_NOT_FOUND };

	try_open_bases(&search, module->neighbours);
	try_installed_base(&search);
	if (!goes_on(&search))
		return search.status;
	return FAIL(module->env, DWT_MISMATCH,
		    "%s: it has no DWARF, and its BTF %s; name the vmlinux or vmlinuz that it was "
		    "built for with --vmlinux",
		    module->info.path,
		    search.status == DWT_NOT_FOUND ? "needs that of its kernel, which was not found"
						   : "does not fit that of the kernel");
}

/* A boot image has no .comment, but has its compiler's name in the banner that it prints. */
static bool is_by_clang(struct image *image)
{
	static const char mark[] = "clang version";
	struct image_section section;

	return (dwi_image_find_section(image, ".comment", &section) == DWT_OK ||
		dwi_image_find_section(image, ".rodata", &section) == DWT_OK) &&
	       section.bytes && memmem(section.bytes, section.size, mark, strlen(mark));
}

enum dwt_status dwi_btf_open(struct image *image, struct debuginfo **debuginfo)
{
	struct environment *env = image->env;
	struct image_section section;
	struct btf_catalog *catalog;
	struct btf_info *info;

	if (!find_btf(image, &section))
		return DWT_NOT_FOUND;
	TRY(dwi_index_symbols(image));
	if (!image->symbols->is_complete)
		return FAIL(env, DWT_UNSUPPORTED, "%s: " KERNEL_NAMES_REMEDY, image->info.path);
	TRY(image->info.is_relocatable && dwi_btf_is_split(section)
		    ? read_split(image, section, &catalog)
		    : dwi_btf_read(env, image->info.path, section, NULL, &catalog));
	info = calloc(1, sizeof(*info));
	if (!info) {
		dwi_btf_release(catalog);
		return FAIL_NO_MEMORY(env);
	}
	info->common = (struct debuginfo){ .types.reader = &dwi_btf_type_reader,
					   .format = &dwi_btf_format,
					   .image = image };
	info->catalog = catalog;
	info->is_by_clang = is_by_clang(image);
	*debuginfo = &info->common;
	dwi_warn(env, "kernel code without DWARF gets its types from BTF, which lacks lines, local "
		      "variables and most globals; the kernel's debug package gives more answers");
	return DWT_OK;
}

void dwi_btf_close(struct debuginfo *debuginfo)
{
	struct btf_info *info = (struct btf_info *)debuginfo;

	dwi_btf_release(info->catalog);
	dwi_map_free(&info->cold_parts);
}
