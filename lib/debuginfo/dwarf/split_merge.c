/*
 * gcc puts each type unit of a .dwo in a section of its own, all of one name, and libdw reads only
 * the first. So such a file is copied in memory with those sections joined. libdw cannot be handed
 * a split file, only be told its path by the skeleton, so that path is changed for the moment.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "debuginfo/dwarf/info.h"

static const char *const unit_sections[] = { ".debug_info.dwo", ".debug_types.dwo" };

static size_t count_sections(const struct elf_file *file, const char *name)
{
	struct elf_section section = { 0 };
	size_t count = 0;

	while (dwi_elf_next_section(file, &section))
		count += strcmp(section.name, name) == 0;
	return count;
}

static bool append(int fd, const void *bytes, size_t size)
{
	return write(fd, bytes, size) == (ssize_t)size;
}

static bool put_header(int fd, const struct elf_file *file, const struct elf_section *section)
{
	off_t offset = file->header.e_shoff + elf_ndxscn(section->scn) * sizeof(Elf64_Shdr);

	return pwrite(fd, &section->header, sizeof(Elf64_Shdr), offset) == sizeof(Elf64_Shdr);
}

/* The first section of the name gets the content of all, and the others lose the name. */
static bool join_sections(int fd, const struct elf_file *file, const char *name)
{
	struct elf_section first, section = { 0 };

	if (!dwi_elf_find_section(file, name, &first))
		return true;
	first.header.sh_offset = lseek(fd, 0, SEEK_CUR);
	first.header.sh_size = 0;
	first.header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	while (dwi_elf_next_section(file, &section)) {
		Elf_Data *data;

		if (strcmp(section.name, name) != 0)
			continue;
		if ((section.header.sh_flags & SHF_COMPRESSED) &&
		    elf_compress(section.scn, 0, 0) < 0)
			return false;
		data = dwi_elf_section_data(&section);
		section.header.sh_name = 0;
		if (!data || !append(fd, data->d_buf, data->d_size) ||
		    !put_header(fd, file, &section))
			return false;
		first.header.sh_size += data->d_size;
	}
	return put_header(fd, file, &first);
}

/* The descriptor of the copy; -1 if none is needed, or none can be made. */
static int copy_joined(const struct elf_file *file)
{
	const int host_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ELFDATA2MSB : ELFDATA2LSB;
	size_t size;
	const char *bytes = elf_rawfile(file->elf, &size);
	int fd;

	if (file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    file->header.e_ident[EI_DATA] != host_order ||
	    (count_sections(file, unit_sections[0]) < 2 &&
	     count_sections(file, unit_sections[1]) < 2))
		return -1;
	fd = memfd_create("dwo", MFD_CLOEXEC);
	if (fd >= 0 && !(append(fd, bytes, size) && join_sections(fd, file, unit_sections[0]) &&
			 join_sections(fd, file, unit_sections[1]))) {
		close(fd);
		return -1;
	}
	return fd;
}

/* The name becomes the first string of .debug_str, in our private copy of the file. */
static void link_through(struct image *image, Dwarf_Attribute *name, int fd)
{
	char path[sizeof("/proc/self/fd/2147483647")], old_strings[sizeof(path)];
	size_t size = snprintf(path, sizeof(path), "/proc/self/fd/%d", fd) + 1;
	uint8_t offset_size, old_offset[sizeof(uint64_t)];
	struct elf_section section;
	Elf_Data *strings;
	Dwarf_Die unit;

	if (!dwi_elf_find_section(dwi_elf_dwarf_file(dwi_debug_file(image)), ".debug_str",
				  &section) ||
	    !(strings = dwi_elf_section_data(&section)) || strings->d_size < size ||
	    dwarf_cu_info(name->cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size) != 0)
		return;
	memcpy(old_strings, strings->d_buf, size);
	memcpy(old_offset, name->valp, offset_size);
	memcpy(strings->d_buf, path, size);
	memset(name->valp, 0, offset_size);
	dwarf_cu_info(name->cu, NULL, NULL, NULL, &unit, NULL, NULL, NULL);
	memcpy(name->valp, old_offset, offset_size);
	memcpy(strings->d_buf, old_strings, size);
}

enum dwt_status dwi_link_scattered_dwo(struct image *image, Dwarf_Attribute *name, const char *path)
{
	struct elf_file file;
	int fd;

	if (dwarf_whatform(name) != DW_FORM_strp || !dwarf_formstring(name))
		return DWT_OK;
	TRY(dwi_elf_open(image->env, path, &file));
	fd = copy_joined(&file);
	dwi_elf_close(&file);
	if (fd >= 0) {
		link_through(image, name, fd);
		close(fd);
	}
	return DWT_OK;
}
