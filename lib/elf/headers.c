#include "elf/headers.h"

static bool walk_occupied(Elf *elf, bool (*visit)(void *data, uint64_t address, uint64_t size),
			  void *data)
{
	bool has_sections = false;
	GElf_Shdr header;
	GElf_Phdr segment;

	/* LLVM's JITLink leaves at address 0 the sections whose place it does not tell. */
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !header.sh_addr || !header.sh_size ||
		    (header.sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC)
			continue;
		has_sections = true;
		if (!visit(data, header.sh_addr, header.sh_size))
			return false;
	}
	for (int i = 0; !has_sections && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_vaddr && segment.p_memsz &&
		    !visit(data, segment.p_vaddr, segment.p_memsz))
			return false;
	return true;
}

bool dwi_elf_walk_occupied(const void *bytes, size_t size,
			   bool (*visit)(void *data, uint64_t address, uint64_t size), void *data)
{
	bool is_done;
	Elf *elf;

	elf_version(EV_CURRENT);
	/* libelf does not write to the bytes when only headers are read. */
	elf = elf_memory((char *)bytes, size);
	is_done = walk_occupied(elf, visit, data);
	elf_end(elf);
	return is_done;
}

static bool find_symbol(const struct elf_file *file, unsigned table, const char *name,
			uint64_t *address)
{
	struct elf_symbols symbols;
	struct elf_symbol symbol;

	dwi_elf_find_symbols(file, table, &symbols);
	for (size_t i = 0; i < symbols.count; i++) {
		/* The cheap tests first: a compiler's library has very many functions. */
		if (dwi_elf_symbol_at(&symbols, i, &symbol) && symbol.section &&
		    GELF_ST_TYPE(symbol.entry.st_info) != STT_FUNC &&
		    strcmp(symbol.name, name) == 0) {
			*address = symbol.entry.st_value;
			return true;
		}
	}
	return false;
}

bool dwi_elf_find_variable(const struct elf_file *file, const char *name, uint64_t *address)
{
	return find_symbol(file, SHT_DYNSYM, name, address) ||
	       find_symbol(file, SHT_SYMTAB, name, address);
}

bool dwi_elf_find_code(const struct elf_file *file, uint64_t *offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
			*offset = segment.p_offset;
			*address = segment.p_vaddr;
			return true;
		}
	}
	return false;
}
