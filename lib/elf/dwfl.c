#include "elf/dwfl.h"

#include <elfutils/libdwfl.h>

#include "elf/elf_file.h"

struct dwfl_import {
	struct environment *env;
	const struct dwfl_visitor *visitor;
	struct dwfl_part whole; /* the module that is being visited */
	enum dwt_status status;
};

static enum dwt_status map_part(const struct dwfl_import *import, uint64_t start, uint64_t size,
				uint64_t file_offset, uint64_t bias)
{
	struct dwfl_part part = import->whole;

	part.start = start;
	part.size = size;
	part.file_offset = file_offset;
	part.bias = bias;
	part.has_bias = true;
	return import->visitor->map(import->visitor->data, &part);
}

static enum dwt_status map_segments(const struct dwfl_import *import, Elf *elf, uint64_t bias)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			TRY(map_part(import, bias + segment.p_vaddr, segment.p_memsz,
				     segment.p_offset, bias));
	return DWT_OK;
}

/* The name of a section of code; NULL for any other. */
static const char *code_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || !(header->sh_flags & SHF_EXECINSTR) ||
	    elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	return elf_strptr(elf, names, header->sh_name);
}

/*
 * libdwfl places an object file's sections otherwise than we do, so each has a bias of its own.
 * They are matched by name, which finds only the first of that name.
 */
static enum dwt_status map_sections(const struct dwfl_import *import, Elf *elf, uint64_t bias,
				    struct image *image, struct pool *seen)
{
	struct image_section ours;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = code_name(elf, section, &header);

		if (!name || dwi_pool_find(seen, name, strlen(name) + 1))
			continue;
		if (!dwi_pool_string(seen, name))
			return FAIL_NO_MEMORY(import->env);
		/* Address 0 is that of a section which the kernel has unloaded. */
		if (bias + header.sh_addr && dwi_image_find_section(image, name, &ours) == DWT_OK)
			TRY(map_part(import, bias + header.sh_addr, header.sh_size,
				     header.sh_offset, bias + header.sh_addr - ours.address));
	}
	return DWT_OK;
}

static enum dwt_status map_object(const struct dwfl_import *import, Dwfl_Module *module, Elf *elf,
				  uint64_t bias)
{
	struct pool seen = { 0 };
	struct image *ours;
	enum dwt_status status =
		import->visitor->open_object(import->visitor->data, import->whole.path, &ours);

	if (status == DWT_NO_MEMORY)
		return status;
	/* Asking for the relocations makes libdwfl write each section's address in its header. */
	if (status != DWT_OK || dwfl_module_relocations(module) < 0) {
		dwi_warn(import->env,
			 "%s: this object file of the Dwfl cannot be read, and is left out",
			 import->whole.path);
		return DWT_OK;
	}
	status = map_sections(import, elf, bias, ours, &seen);
	dwi_pool_free(&seen);
	return status;
}

static int import_module(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr start,
			 void *data)
{
	struct dwfl_import *import = data;
	const unsigned char *id = NULL;
	Dwarf_Addr bias, end, id_address;
	Elf *elf = dwfl_module_getelf(module, &bias);
	int id_size = dwfl_module_build_id(module, &id, &id_address);
	const char *path;
	GElf_Ehdr header;

	(void)user_data;
	dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, &path, NULL);
	import->whole.start = start;
	import->whole.size = end - start;
	import->whole.path = path ? path : name;
	import->whole.build_id = dwi_build_id(id, MAX(id_size, 0));
	/* What libdwfl cannot read is mapped whole, so that its samples get a reason. */
	if (!elf || !gelf_getehdr(elf, &header))
		import->status = import->visitor->map(import->visitor->data, &import->whole);
	else if (header.e_type == ET_REL)
		import->status = map_object(import, module, elf, bias);
	else
		import->status = map_segments(import, elf, bias);
	return import->status == DWT_OK ? DWARF_CB_OK : DWARF_CB_ABORT;
}

enum dwt_status dwi_dwfl_walk(struct environment *env, struct Dwfl *dwfl,
			      const struct dwfl_visitor *visitor)
{
	struct dwfl_import import = { .env = env, .visitor = visitor };

	dwfl_getmodules(dwfl, import_module, &import, 0);
	return import.status;
}
