#include "elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "elf/apk.h"
#include "elf/cache.h"
#include "elf/unpack.h"

enum {
	ALWAYS_RESIDENT = 8 << 20,
	RESIDENT_DIVISOR = 4, /* of the rest of a larger file, about this part is in memory */
};

static enum dwt_status fail_truncated(struct environment *env, const char *path)
{
	return FAIL(env, DWT_MALFORMED,
		    "%s: the ELF file is truncated or damaged; copy or build it again", path);
}

static enum dwt_status fail_unrecognised(struct environment *env, const char *path,
					 const void *start, size_t size)
{
	if (!size)
		return FAIL(env, DWT_MALFORMED, "%s: the file is empty; copy or build it again",
			    path);
	if (memcmp(start, ELFMAG, MIN(size, SELFMAG)) == 0)
		return fail_truncated(env, path);
	return FAIL(env, DWT_MALFORMED,
		    "%s: not an ELF file; give an executable, a shared library or an object file",
		    path);
}

static bool fits(uint64_t offset, uint64_t size, size_t file_size)
{
	return !size || (offset <= file_size && size <= file_size - offset);
}

/* libelf takes a file that ends before its section table for one without sections. */
static bool is_whole(struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	struct elf_section section = { 0 };
	GElf_Phdr segment;
	size_t size;

	if (!elf_rawfile(file->elf, &size) ||
	    !fits(header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize, size))
		return false;
	if (!header->e_shoff) {
		for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
			if (!fits(segment.p_offset, segment.p_filesz, size))
				return false;
		return true;
	}
	if (!fits(header->e_shoff, (uint64_t)MAX(header->e_shnum, 1) * header->e_shentsize, size) ||
	    elf_getshdrstrndx(file->elf, &file->section_names) != 0)
		return false;
	while (dwi_elf_next_section(file, &section))
		if (section.header.sh_type != SHT_NOBITS &&
		    !fits(section.header.sh_offset, section.header.sh_size, size))
			return false;
	return true;
}

static enum dwt_status read_headers(struct environment *env, struct elf_file *file,
				    const void *start, size_t start_size)
{
	const void *id;
	ssize_t id_size;

	if (elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
		return fail_unrecognised(env, file->path, start, start_size);
	if (!is_whole(file))
		return fail_truncated(env, file->path);
	id_size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_size > 0)
		file->build_id = dwi_build_id(id, id_size);
	return DWT_OK;
}

static enum dwt_status read_file(struct environment *env, struct elf_file *file, size_t size)
{
	uint8_t start[SELFMAG];
	ssize_t start_size = pread(file->fd, start, sizeof(start), 0);
	size_t unpacked_size;

	errno = 0;
	if (start_size == SELFMAG && dwi_is_packed(start)) {
		TRY(dwi_unpack(env, file->path, file->fd, size, &file->buffer, &unpacked_size));
		file->elf = elf_memory(file->buffer, unpacked_size);
	} else if (start_size == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0) {
		file->elf = elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	}
	if (errno == ENOMEM)
		return FAIL_NO_MEMORY(env);
	/*
	 * libelf uses the header in place only if it could map the file, and copies it otherwise.
	 */
	if (file->elf && start_size == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0) {
		const char *header = elf_getident(file->elf, NULL);

		file->is_mapped = header && header == elf_rawfile(file->elf, NULL);
	}
	return read_headers(env, file, start, MAX(start_size, 0));
}

static enum dwt_status begin(struct environment *env, const char *path, struct elf_file *file)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .path = dwi_pool_string(&env->strings, path) };
	file->name = file->path;
	return file->path ? DWT_OK : FAIL_NO_MEMORY(env);
}

enum dwt_status dwi_elf_adopt_memory(struct environment *env, const char *name, void *bytes,
				     size_t size, struct elf_file *file)
{
	enum dwt_status status = begin(env, name, file);

	file->buffer = bytes;
	if (status == DWT_OK) {
		file->elf = elf_memory(bytes, size);
		status = read_headers(env, file, bytes, size);
	}
	if (status != DWT_OK)
		dwi_elf_close(file);
	return status;
}

static enum dwt_status open_in_apk(struct environment *env, const char *path, struct elf_file *file)
{
	void *bytes;
	size_t size;

	TRY(dwi_apk_read(env, path, &bytes, &size));
	return dwi_elf_adopt_memory(env, path, bytes, size, file);
}

enum dwt_status dwi_elf_open(struct environment *env, const char *path, struct elf_file *file)
{
	enum dwt_status status;
	struct stat info;
	int fd;

	if (strstr(path, APK_SEPARATOR) && access(path, F_OK) != 0)
		return open_in_apk(env, path, file);
	TRY(dwi_open_regular(env, path, &fd, &info));
	status = begin(env, path, file);
	file->fd = fd;
	file->has_fd = true;
	file->stamp = dwi_key_of_file(&info);
	file->device = info.st_dev;
	file->inode = info.st_ino;
	if (status == DWT_OK)
		status = read_file(env, file, info.st_size);
	if (status != DWT_OK)
		dwi_elf_close(file);
	return status;
}

enum dwt_status dwi_elf_open_memory(struct environment *env, const char *name, const void *bytes,
				    size_t size, struct elf_file *file)
{
	void *copy;

	if (!size)
		return fail_unrecognised(env, name, bytes, size);
	copy = malloc(size);
	if (!copy)
		return FAIL_NO_MEMORY(env);
	return dwi_elf_adopt_memory(env, name, memcpy(copy, bytes, size), size, file);
}

enum dwt_status dwi_elf_open_own_vdso(struct environment *env, struct elf_file *file)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
		return FAIL(env, DWT_NOT_FOUND, "[vdso]: this process has none");
	return dwi_elf_open_memory(env, "[vdso]", header,
				   header->e_shoff + (size_t)header->e_shnum * header->e_shentsize,
				   file);
}

void dwi_elf_release_fd(struct elf_file *file)
{
	if (!file->has_fd)
		return;
	if (file->elf)
		elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->fd);
	file->has_fd = false;
}

void dwi_elf_close(struct elf_file *file)
{
	dwi_elf_release_shared(file);
	dwi_elf_release_fd(file);
	elf_end(file->elf);
	free(file->buffer);
	VEC_FOR_EACH(bytes, &file->unpacked)
		free(*bytes);
	VEC_FREE(&file->unpacked);
	*file = (struct elf_file){ 0 };
}

size_t dwi_elf_size(const struct elf_file *file)
{
	struct elf_section section = { 0 };
	size_t size = 0, unpacked = 0;
	const char *bytes = file->elf ? elf_rawfile(file->elf, &size) : NULL;

	if (file->shared)
		return dwi_elf_shared_size(file);
	while (bytes && dwi_elf_next_section(file, &section)) {
		const Elf_Data *data = elf_rawdata(section.scn, NULL);

		if (data && data->d_buf && (uintptr_t)data->d_buf - (uintptr_t)bytes >= size)
			unpacked += data->d_size;
	}
	if (file->is_mapped && size > ALWAYS_RESIDENT)
		size = ALWAYS_RESIDENT + (size - ALWAYS_RESIDENT) / RESIDENT_DIVISOR;
	return size + unpacked;
}

static bool is_merely_touched(struct environment *env, const struct elf_file *file)
{
	size_t size = 0, new_size = 0;
	struct elf_file again;
	bool is_alike;

	if (!file->build_id.size || dwi_elf_open(env, file->path, &again) != DWT_OK)
		return false;
	elf_rawfile(file->elf, &size);
	elf_rawfile(again.elf, &new_size);
	is_alike = size == new_size && dwi_is_same_id(&file->build_id, &again.build_id);
	dwi_elf_close(&again);
	return is_alike;
}

bool dwi_elf_is_overwritten(struct environment *env, struct elf_file *file)
{
	struct build_id stamp;
	struct stat info;

	if (!file->is_mapped || stat(file->path, &info) != 0 || info.st_dev != file->device ||
	    info.st_ino != file->inode)
		return false;
	stamp = dwi_key_of_file(&info);
	if (!dwi_is_same_id(&file->stamp, &stamp) && !is_merely_touched(env, file))
		return true;
	file->stamp = stamp;
	return false;
}

static bool describe_section(const struct elf_file *file, Elf_Scn *scn, struct elf_section *section)
{
	if (!scn || !gelf_getshdr(scn, &section->header))
		return false;
	section->scn = scn;
	section->name = elf_strptr(file->elf, file->section_names, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

bool dwi_elf_next_section(const struct elf_file *file, struct elf_section *section)
{
	return describe_section(file, elf_nextscn(file->elf, section->scn), section);
}

bool dwi_elf_section_at(const struct elf_file *file, size_t index, struct elf_section *section)
{
	return index && describe_section(file, elf_getscn(file->elf, index), section);
}

bool dwi_elf_find_section(const struct elf_file *file, const char *name,
			  struct elf_section *section)
{
	*section = (struct elf_section){ 0 };
	while (dwi_elf_next_section(file, section))
		if (strcmp(section->name, name) == 0)
			return true;
	return false;
}

Elf_Data *dwi_elf_section_data(const struct elf_section *section)
{
	Elf_Data *data = elf_getdata(section->scn, NULL);

	return data && data->d_buf && data->d_size ? data : NULL;
}

void dwi_elf_release_pages(const struct elf_file *file, const struct elf_section *section)
{
	uint64_t page = sysconf(_SC_PAGESIZE), offset = section->header.sh_offset;
	uint64_t start = (offset + page - 1) / page * page;
	uint64_t end = (offset + section->header.sh_size) / page * page;
	const Elf_Data *data = dwi_elf_section_data(section);
	char *bytes = elf_rawfile(file->elf, NULL);

	/* A section that was unpacked is elsewhere, and its header no longer describes the file. */
	if (file->is_mapped && data && data->d_buf == bytes + offset && start < end)
		madvise(bytes + start, end - start, MADV_DONTNEED);
}

bool dwi_elf_find_debug_info(const struct elf_file *file, struct elf_section *section)
{
	return (dwi_elf_find_section(file, ".debug_info", section) ||
		dwi_elf_find_section(file, ".zdebug_info", section)) &&
	       section->header.sh_type != SHT_NOBITS && section->header.sh_size;
}

bool dwi_elf_find_symbols(const struct elf_file *file, unsigned type, struct elf_symbols *symbols)
{
	struct elf_section section = { 0 }, names;

	*symbols = (struct elf_symbols){ 0 };
	while (dwi_elf_next_section(file, &section)) {
		if (section.header.sh_type == SHT_SYMTAB_SHNDX && type == SHT_SYMTAB)
			symbols->large_indexes = dwi_elf_section_data(&section);
		if (section.header.sh_type == type &&
		    dwi_elf_section_at(file, section.header.sh_link, &names)) {
			symbols->entries = dwi_elf_section_data(&section);
			symbols->names = dwi_elf_section_data(&names);
		}
	}
	/* With a NUL at its end, every name in the table is terminated. */
	if (!symbols->entries || !symbols->names ||
	    ((const char *)symbols->names->d_buf)[symbols->names->d_size - 1])
		return false;
	symbols->count = symbols->entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	return true;
}

bool dwi_elf_symbol_at(const struct elf_symbols *symbols, size_t index, struct elf_symbol *symbol)
{
	const GElf_Sym *entry = &symbol->entry;
	Elf32_Word large_index = 0;

	if (index >= symbols->count || !gelf_getsymshndx(symbols->entries, symbols->large_indexes,
							 (int)index, &symbol->entry, &large_index))
		return false;
	symbol->name = entry->st_name < symbols->names->d_size
			       ? (const char *)symbols->names->d_buf + entry->st_name
			       : "";
	if (entry->st_shndx == SHN_XINDEX)
		symbol->section = large_index;
	else
		symbol->section = entry->st_shndx < SHN_LORESERVE ? entry->st_shndx : 0;
	return true;
}

struct build_id_text dwi_build_id_text(const struct build_id *id)
{
	struct build_id_text text = { "" };

	for (size_t i = 0; i < MIN(id->size, sizeof(id->bytes)); i++)
		snprintf(text.digits + 2 * i, sizeof("ff"), "%02x", id->bytes[i]);
	return text;
}

struct build_id dwi_build_id(const void *bytes, size_t size)
{
	struct build_id id = { 0 };

	if (size && size <= sizeof(id.bytes)) {
		id.size = size;
		memcpy(id.bytes, bytes, size);
	}
	return id;
}

struct build_id dwi_unpadded_build_id(const struct build_id *id)
{
	size_t size = id->size;

	while (size && !id->bytes[size - 1])
		size--;
	return dwi_build_id(id->bytes, MIN(id->size, size <= 8 ? 8 : size <= 16 ? 16 : id->size));
}

bool dwi_build_id_matches(const struct build_id *expected, const struct build_id *actual)
{
	if (!actual->size ||
	    (expected->size != actual->size && expected->size != PERF_BUILD_ID_SIZE))
		return false;
	for (size_t i = 0; i < expected->size; i++)
		if (expected->bytes[i] != (i < actual->size ? actual->bytes[i] : 0))
			return false;
	return true;
}

const char *dwi_elfutils_version(void)
{
	return dwfl_version(NULL);
}
