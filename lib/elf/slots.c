/* What the dynamic linker writes into an image, and what the static linker left in its GOT. */
#include "elf/internal.h"

enum {
	SECTION_TYPE_RELR = 19, /* SHT_RELR, which older headers lack */
	EXECUTABLE_TLS_MODULE = 1,
};

struct relocation {
	struct span span;
	uint64_t addend;
	uint32_t symbol;
	enum load_action action;
};

struct slot_index {
	VEC(struct relocation) relocations;
	struct elf_symbols symbols;
};

static bool add_explicit(struct image *image, Elf_Data *data)
{
	const struct arch *arch = image->info.arch;
	GElf_Rela entry;

	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		struct relocation relocation = {
			.span = dwi_span(entry.r_offset, 1),
			.addend = entry.r_addend,
			.symbol = GELF_R_SYM(entry.r_info),
			.action = arch ? dwi_load_action(arch->linking, GELF_R_TYPE(entry.r_info))
				       : LOAD_IGNORED,
		};

		if (!VEC_PUSH(&image->slots->relocations, relocation))
			return false;
	}
	return true;
}

static bool add_in_place(struct image *image, uint64_t address)
{
	struct relocation relocation = { .span = dwi_span(address, 1),
					 .action = LOAD_ADD_BASE_IN_PLACE };

	return VEC_PUSH(&image->slots->relocations, relocation);
}

/* An even entry is an address; an odd one is a bitmap of the words that follow it. */
static bool add_packed(struct image *image, const GElf_Shdr *header)
{
	struct reader section = dwi_reader_at(image, header->sh_addr);
	struct reader reader = dwi_read_part(&section, header->sh_size);
	size_t word_size = dwi_word_size(image);
	uint64_t next = 0;

	while (reader.left >= word_size) {
		uint64_t entry = dwi_read_uint(&reader, word_size);

		if (entry % 2 == 0) {
			if (!add_in_place(image, entry))
				return false;
			next = entry + word_size;
			continue;
		}
		for (size_t bit = 1; bit < 8 * word_size; bit++, next += word_size)
			if ((entry >> bit & 1) && !add_in_place(image, next))
				return false;
	}
	return true;
}

static bool add_relocations(struct image *image)
{
	struct elf_section section = { 0 };

	dwi_elf_find_symbols(&image->file, SHT_DYNSYM, &image->slots->symbols);
	while (dwi_elf_next_section(&image->file, &section)) {
		if (!(section.header.sh_flags & SHF_ALLOC))
			continue;
		if (section.header.sh_type == SHT_RELA &&
		    !add_explicit(image, dwi_elf_section_data(&section)))
			return false;
		if (section.header.sh_type == SECTION_TYPE_RELR &&
		    !add_packed(image, &section.header))
			return false;
	}
	return SPANS_FINISH(&image->slots->relocations);
}

static enum dwt_status index_slots(struct image *image)
{
	if (image->slots)
		return DWT_OK;
	image->slots = calloc(1, sizeof(*image->slots));
	if (image->slots && add_relocations(image))
		return DWT_OK;
	dwi_free_slots(image);
	return FAIL_NO_MEMORY(image->env);
}

void dwi_free_slots(struct image *image)
{
	if (image->slots)
		VEC_FREE(&image->slots->relocations);
	free(image->slots);
	image->slots = NULL;
}

static uint64_t word_at(struct image *image, uint64_t address)
{
	struct reader reader = dwi_reader_at(image, address);

	return dwi_read_uint(&reader, dwi_word_size(image));
}

/* The offset that the linker has put in the second word of a pair for __tls_get_addr. */
static uint64_t offset_in_index(struct image *image, uint64_t address)
{
	const struct arch *arch = image->info.arch;

	return word_at(image, address + dwi_word_size(image)) +
	       (arch ? arch->linking->tls_bias : 0);
}

/* The resolver picks the target at run time, so only its name is known. */
static enum dwt_status describe_indirect(struct image *image, uint64_t resolver, struct slot *slot)
{
	const struct symbol_entry *symbol;

	TRY(dwi_index_symbols(image));
	symbol = dwi_best_symbol(&image->symbols->spaces[SPACE_STATIC], resolver);
	if (!symbol || !symbol->is_indirect || symbol->span.low != resolver)
		return DWT_NOT_FOUND;
	*slot = (struct slot){ .is_got = slot->is_got, .symbol = symbol->name };
	return DWT_OK;
}

static enum dwt_status bind_symbol(struct image *image, uint32_t index, struct slot *slot)
{
	struct elf_symbol symbol;

	if (!index)
		return DWT_OK;
	if (!dwi_elf_symbol_at(&image->slots->symbols, index, &symbol))
		return DWT_NOT_FOUND;
	slot->symbol = symbol.name[0] ? symbol.name : NULL;
	slot->is_defined = symbol.entry.st_shndx != SHN_UNDEF &&
			   GELF_ST_TYPE(symbol.entry.st_info) != STT_GNU_IFUNC;
	if (slot->is_defined)
		slot->target += symbol.entry.st_value;
	return slot->is_defined || slot->symbol ? DWT_OK : DWT_NOT_FOUND;
}

static enum dwt_status describe_relocated(struct image *image, const struct relocation *relocation,
					  struct slot *slot)
{
	slot->target = relocation->addend;
	switch (relocation->action) {
	case LOAD_IGNORED:
		return DWT_NOT_FOUND;
	case LOAD_ADD_BASE_IN_PLACE:
		slot->target = word_at(image, relocation->span.low);
		return DWT_OK;
	case LOAD_CALL_RESOLVER:
		return describe_indirect(image, relocation->addend, slot);
	case LOAD_BIND_TLS_OFFSET:
		slot->kind = SLOT_TLS_OFFSET;
		break;
	case LOAD_BIND_TLS_MODULE:
		slot->kind = SLOT_TLS_INDEX;
		if (!relocation->symbol)
			slot->target = offset_in_index(image, relocation->span.low);
		break;
	case LOAD_BIND_TLS_DESCRIPTOR:
		slot->kind = SLOT_TLS_DESCRIPTOR;
		break;
	case LOAD_ADD_BASE:
	case LOAD_BIND_SYMBOL:
		break;
	}
	return bind_symbol(image, relocation->symbol, slot);
}

/* Nothing says what kind of word the linker filled in, but the kinds have different ranges. */
static enum dwt_status describe_filled(struct image *image, uint64_t address, struct slot *slot)
{
	uint64_t word = word_at(image, address);
	uint64_t tls_offset = word - (uint64_t)dwi_image_tls_start(image);

	if (image->info.is_fixed && dwi_find_region(image, word)) {
		slot->target = word;
	} else if (word == EXECUTABLE_TLS_MODULE && image->tls_size) {
		slot->kind = SLOT_TLS_INDEX;
		slot->target = offset_in_index(image, address);
	} else if (tls_offset < image->tls_size) {
		slot->kind = SLOT_TLS_OFFSET;
		slot->target = tls_offset;
	} else {
		return DWT_NOT_FOUND;
	}
	return DWT_OK;
}

enum dwt_status dwi_image_find_slot(struct image *image, uint64_t address, struct slot *slot)
{
	const struct relocation *relocation;
	const struct region *region;

	if (image->info.is_relocatable)
		return dwi_find_linked_slot(image, address, slot);
	region = dwi_find_region(image, address);
	if (!region || image->is_code_alone)
		return DWT_NOT_FOUND;
	TRY(index_slots(image));
	*slot = (struct slot){ .kind = SLOT_ADDRESS, .is_got = region->is_got, .is_defined = true };
	relocation = SPANS_FIND(&image->slots->relocations, address);
	if (relocation)
		return describe_relocated(image, relocation, slot);
	return region->is_got ? describe_filled(image, address, slot) : DWT_NOT_FOUND;
}
