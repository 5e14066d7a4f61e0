/* Writes the file of an index: the sections that resolving still reads, then the tables. */
#include <libdeflate.h>
#include <limits.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/index_file.h"
#include "elf/internal.h"

enum {
	SECTION_ALIGNMENT = 8,
	ADDED_SECTIONS = 5,
};

struct written_section {
	Elf64_Shdr header;
	const void *bytes; /* NULL if the file holds none */
};

/* Sections keep their numbers, which symbols and relocations refer to. */
struct index_draft {
	const struct elf_file *file;
	VEC(struct written_section) sections;
	struct text names;
	struct reader tables;
};

enum dwt_status dwi_check_indexable(struct image *image)
{
	const GElf_Ehdr *header = &image->file.header;
	const char *path = image->info.path;

	if (image->file.index_tables.left)
		return FAIL(image->env, DWT_INVALID_ARGUMENT,
			    "%s: it is read from an index; give a file with debug information",
			    path);
	if (!image->info.build_id.size)
		return FAIL(image->env, DWT_UNSUPPORTED,
			    "%s: it has no build ID to name an index by; link it with --build-id",
			    path);
	if (!image->info.arch || header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_ident[EI_DATA] != ELFDATA2LSB || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		return FAIL(image->env, DWT_UNSUPPORTED,
			    "%s: its code is for a machine that is not supported", path);
	if (!header->e_shnum || header->e_shnum >= SHN_LORESERVE - ADDED_SECTIONS)
		return FAIL(image->env, DWT_UNSUPPORTED,
			    "%s: it has no sections, or over 65,000; index it as it was linked",
			    path);
	return DWT_OK;
}

static bool is_debug_section(const struct elf_section *section)
{
	return dwi_starts_with(section->name, ".debug") ||
	       dwi_starts_with(section->name, ".zdebug");
}

/* The program's own data matters only to the analysis, which is done. */
static bool is_read_at_run_time(const struct elf_section *section)
{
	static const char *const prefixes[] = { ".eh_frame", ".got", ".plt" };
	const GElf_Shdr *header = &section->header;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (dwi_starts_with(section->name, prefixes[i]))
			return true;
	return (header->sh_flags & SHF_EXECINSTR) ||
	       (header->sh_type != SHT_PROGBITS && header->sh_type != SHT_GNU_HASH &&
		header->sh_type != SHT_HASH);
}

static bool is_needed(const struct elf_file *file, const struct elf_section *section)
{
	const GElf_Shdr *header = &section->header;
	bool is_linked = file->header.e_type != ET_REL;
	struct elf_section target;

	if (header->sh_flags & SHF_ALLOC)
		return !is_linked || is_read_at_run_time(section);
	if (header->sh_type == SHT_RELA)
		return !is_linked && dwi_elf_section_at(file, header->sh_info, &target) &&
		       (target.header.sh_flags & SHF_ALLOC);
	return !is_debug_section(section) &&
	       (header->sh_type != SHT_PROGBITS || strcmp(section->name, COMMENTARY_SECTION) == 0);
}

static bool add_section(struct index_draft *draft, const char *name, Elf64_Shdr header,
			const void *bytes)
{
	header.sh_name = draft->names.chars.count;
	dwi_text_append_bytes(&draft->names, name, strlen(name) + 1);
	return !draft->names.failed &&
	       VEC_PUSH(&draft->sections, (struct written_section){ header, bytes });
}

static bool copy_section(struct index_draft *draft, const struct elf_section *section)
{
	const Elf_Data *data = dwi_elf_section_data(section);
	Elf64_Shdr header = section->header;

	if (header.sh_type != SHT_NOBITS)
		header.sh_size = data ? data->d_size : 0;
	return add_section(draft, section->name, header, data ? data->d_buf : NULL);
}

static bool add_own_sections(struct index_draft *draft)
{
	struct elf_section section = { 0 };
	bool is_added = add_section(draft, "", (Elf64_Shdr){ 0 }, NULL);

	while (is_added && dwi_elf_next_section(draft->file, &section)) {
		if (is_needed(draft->file, &section)) {
			is_added = copy_section(draft, &section);
		} else if (section.header.sh_flags & SHF_ALLOC) {
			section.header.sh_type = SHT_NOBITS;
			is_added = add_section(draft, section.name, section.header, NULL);
		} else {
			is_added = add_section(draft, "", (Elf64_Shdr){ 0 }, NULL);
		}
	}
	return is_added;
}

/* A stripped file's symbols are in its debug file. They take the place of any that it has. */
static bool add_detached_symbols(struct index_draft *draft, const struct elf_file *debug)
{
	struct elf_section symbols = { 0 }, names;

	while (dwi_elf_next_section(debug, &symbols)) {
		if (symbols.header.sh_type != SHT_SYMTAB ||
		    !dwi_elf_section_at(debug, symbols.header.sh_link, &names))
			continue;
		VEC_FOR_EACH(section, &draft->sections)
			if (section->header.sh_type == SHT_SYMTAB)
				*section = (struct written_section){ 0 };
		symbols.header.sh_link = draft->sections.count + 1;
		return copy_section(draft, &symbols) && copy_section(draft, &names);
	}
	return true;
}

static bool draft_sections(struct index_draft *draft, struct image *image)
{
	bool is_linked = !image->info.is_relocatable;
	struct written_section *names;
	struct elf_section frames;

	if (!add_own_sections(draft) ||
	    (is_linked && image->debug.elf && !add_detached_symbols(draft, &image->debug)))
		return false;
	/* The kernel's stacks come unwound. */
	if (is_linked && !image->info.is_kernel &&
	    dwi_elf_find_section(dwi_elf_dwarf_file(dwi_debug_file(image)), ".debug_frame",
				 &frames) &&
	    !copy_section(draft, &frames))
		return false;
	if (!add_section(draft, ".shstrtab", (Elf64_Shdr){ .sh_type = SHT_STRTAB }, NULL) ||
	    !add_section(draft, INDEX_SECTION, (Elf64_Shdr){ .sh_type = SHT_PROGBITS }, NULL))
		return false;
	names = &draft->sections.items[draft->sections.count - 2];
	names->bytes = draft->names.chars.items;
	names->header.sh_size = draft->names.chars.count;
	names[1].header.sh_size = strlen(INDEX_MAGIC) + 2 * sizeof(uint32_t) + draft->tables.left;
	return true;
}

static Elf64_Ehdr lay_out(struct index_draft *draft)
{
	Elf64_Ehdr header = draft->file->header;
	uint64_t offset = sizeof(header) + header.e_phnum * sizeof(Elf64_Phdr);

	header.e_phoff = header.e_phnum ? sizeof(header) : 0;
	header.e_shoff = offset;
	header.e_shnum = draft->sections.count;
	header.e_shstrndx = header.e_shnum - 2;
	offset += header.e_shnum * sizeof(Elf64_Shdr);
	VEC_FOR_EACH(section, &draft->sections) {
		offset = dwi_round_up(offset, SECTION_ALIGNMENT);
		section->header.sh_offset = section->header.sh_type == SHT_NULL ? 0 : offset;
		offset += section->bytes ? section->header.sh_size : 0;
	}
	return header;
}

struct checked_output {
	FILE *file;
	uint64_t size;
	uint32_t checksum;
};

static void put(struct checked_output *out, const void *bytes, size_t size)
{
	if (!size)
		return;
	fwrite(bytes, 1, size, out->file);
	out->size += size;
	out->checksum = libdeflate_crc32(out->checksum, bytes, size);
}

static void write_draft(void *data, FILE *file)
{
	static const char padding[SECTION_ALIGNMENT];
	struct index_draft *draft = data;
	struct checked_output out = { .file = file };
	Elf64_Ehdr header = lay_out(draft);

	put(&out, &header, sizeof(header));
	for (int i = 0; i < header.e_phnum; i++) {
		GElf_Phdr segment = { 0 };

		gelf_getphdr(draft->file->elf, i, &segment);
		put(&out, &segment, sizeof(segment));
	}
	VEC_FOR_EACH(section, &draft->sections)
		put(&out, &section->header, sizeof(section->header));
	VEC_FOR_EACH(section, &draft->sections) {
		put(&out, padding, dwi_round_up(out.size, SECTION_ALIGNMENT) - out.size);
		put(&out, section->bytes, section->bytes ? section->header.sh_size : 0);
	}
	put(&out, INDEX_MAGIC, strlen(INDEX_MAGIC));
	put(&out, &(uint32_t){ INDEX_VERSION }, sizeof(uint32_t));
	put(&out, draft->tables.next, draft->tables.left);
	put(&out, &(uint32_t){ out.checksum }, sizeof(uint32_t));
}

static enum dwt_status open_unlinked(struct image *image, struct elf_file *file)
{
	TRY(dwi_elf_open(image->env, image->file.path, file));
	if (dwi_build_id_matches(&image->info.build_id, &file->build_id))
		return DWT_OK;
	dwi_elf_close(file);
	return FAIL(image->env, DWT_MISMATCH, "%s: it changed while it was indexed; try again",
		    image->file.path);
}

enum dwt_status dwi_write_index_file(struct image *image, struct reader tables, const char *folder)
{
	struct index_draft draft = { .file = &image->file, .tables = tables };
	struct elf_file unlinked = { 0 };
	enum dwt_status status;
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/%s" INDEX_SUFFIX, folder,
		     dwi_build_id_text(&image->info.build_id).digits) >= PATH_MAX)
		return FAIL(image->env, DWT_IO_ERROR, "%s: the path is too long; shorten it",
			    folder);
	/* Our copy of an object file has been relocated, and the index will be too. */
	if (image->info.is_relocatable) {
		TRY(open_unlinked(image, &unlinked));
		draft.file = &unlinked;
	}
	status = draft_sections(&draft, image)
			 ? dwi_replace_file(image->env, path, 0666, write_draft, &draft)
			 : FAIL_NO_MEMORY(image->env);
	VEC_FREE(&draft.sections);
	dwi_text_free(&draft.names);
	dwi_elf_close(&unlinked);
	return status;
}
