/*
 * Links an ET_REL file in its private copy, so that it reads like any other image. libdwfl
 * relocates only DWARF; we also need the code, with an address for each undefined symbol.
 *
 * The layout: code from 0, as objdump shows .text and in the order in which the kernel loads a
 * module; room for each undefined symbol, within reach of any direct call; data; a GOT.
 */
#include "elf/internal.h"
#include "lang/kernel.h"

enum {
	PAGE = 4096,
	GOT_SLOT_SIZE = 16,
	GAP_AFTER_CODE = 0x1230000, /* so that no small or round constant is an address of data */
	ALL_IMPORTS_ROOM = 0x6000000,
	LARGEST_IMPORT_ROOM = 0x10000,
	SMALLEST_IMPORT_ROOM = 64,
};

enum section_group {
	RESIDENT_CODE,
	INIT_CODE,
	DATA,
	THREAD_DATA,
	NOT_PLACED,
};

struct linked_object {
	struct pool imports; /* struct import */
	uint64_t import_room;
	uint64_t code_start, data_start, got_start;
	struct pool slot_numbers; /* struct slot_number */
	VEC(struct slot) slots;
	bool has_unrelocated_debug;
};

struct import {
	uint64_t name_hash; /* the key */
	uint64_t address;
};

struct slot_number {
	uint64_t symbol, referent, addend; /* the key */
	size_t number;			   /* from 1 */
};

struct labelled_value {
	uint64_t place; /* the key */
	uint64_t value;
};

/* One section of relocations. */
struct job {
	struct image *image;
	const struct elf_file *file;
	struct elf_symbols symbols;
	struct elf_section target;
	Elf_Data *content;
	/* Runs of relocations share their symbol. */
	size_t symbol_index;
	struct elf_symbol symbol;
	uint64_t symbol_address;
	struct pool labelled; /* struct labelled_value */
	bool has_labelled;
};

static enum section_group group_of(const struct image *image, const struct elf_section *section)
{
	uint64_t flags = section->header.sh_flags;

	if (!(flags & SHF_ALLOC))
		return NOT_PLACED;
	if (flags & SHF_TLS)
		return THREAD_DATA;
	if (!(flags & SHF_EXECINSTR))
		return DATA;
	return image->info.is_kernel && dwi_starts_with(section->name, KERNEL_INIT_PREFIX)
		       ? INIT_CODE
		       : RESIDENT_CODE;
}

/* Returns the address after the last section. */
static uint64_t place_sections(struct image *image, const struct elf_file *file,
			       enum section_group group, bool is_loaded, uint64_t address)
{
	struct elf_section section = { 0 };

	while (dwi_elf_next_section(file, &section)) {
		GElf_Shdr *header = &section.header;

		if (group_of(image, &section) != group ||
		    (is_loaded && header->sh_addr && group != THREAD_DATA))
			continue;
		if (group == THREAD_DATA)
			image->tls_alignment = MAX(image->tls_alignment, header->sh_addralign);
		header->sh_addr = dwi_round_up(address, header->sh_addralign);
		address = header->sh_addr + header->sh_size;
		gelf_update_shdr(section.scn, header);
	}
	return address;
}

/* What a JIT has loaded; it leaves the address of any other section 0. */
static struct address_range measure_loaded(const struct image *image, const struct elf_file *file)
{
	struct address_range extent = { 0 };
	struct elf_section section = { 0 };

	while (dwi_elf_next_section(file, &section)) {
		struct span span = dwi_span(section.header.sh_addr, section.header.sh_size);

		if (group_of(image, &section) > DATA || !span.low)
			continue;
		extent.low = extent.high ? MIN(extent.low, span.low) : span.low;
		extent.high = MAX(extent.high, span.high);
	}
	return extent;
}

static bool is_import(const struct elf_symbol *symbol)
{
	return !symbol->section && symbol->entry.st_shndx != SHN_ABS && symbol->name[0];
}

static bool place_imports(struct linked_object *link, const struct elf_file *file, uint64_t address)
{
	struct elf_symbols symbols;
	struct elf_symbol symbol;
	size_t count = 0;

	dwi_elf_find_symbols(file, SHT_SYMTAB, &symbols);
	for (size_t i = 1; dwi_elf_symbol_at(&symbols, i, &symbol); i++)
		count += is_import(&symbol);
	link->import_room = LARGEST_IMPORT_ROOM;
	while (link->import_room > SMALLEST_IMPORT_ROOM &&
	       2 * link->import_room * count > ALL_IMPORTS_ROOM)
		link->import_room /= 2;
	for (size_t i = 1; dwi_elf_symbol_at(&symbols, i, &symbol); i++) {
		uint64_t hash = is_import(&symbol) ? dwi_hash_name(symbol.name) : 0;
		struct import *import;

		if (!hash)
			continue;
		import = dwi_pool_intern(&link->imports, &hash, sizeof(hash), sizeof(*import));
		if (!import)
			return false;
		import->address = address;
		/* The gap keeps `array - 8` from landing in the symbol before. */
		address += dwi_round_up(symbol.entry.st_size, link->import_room) +
			   2 * link->import_room;
	}
	link->data_start = address;
	return true;
}

/* A debug file has the same allocated sections, and so gets the same addresses. */
static bool lay_out(struct image *image, const struct elf_file *file, bool is_loaded)
{
	struct linked_object *link = image->link;
	bool is_first = file == &image->file;
	uint64_t address;

	if (is_loaded) {
		image->extent = measure_loaded(image, file);
		link->code_start = dwi_round_up(image->extent.high, PAGE);
	}
	address = place_sections(image, file, RESIDENT_CODE, is_loaded, link->code_start);
	if (is_first && image->info.is_kernel)
		image->extent = (struct address_range){ 0, address };
	address = place_sections(image, file, INIT_CODE, is_loaded, address);
	if (is_first && !place_imports(link, file, dwi_round_up(address, PAGE) + GAP_AFTER_CODE))
		return false;
	address = place_sections(image, file, DATA, is_loaded, link->data_start);
	image->tls_size = place_sections(image, file, THREAD_DATA, is_loaded, 0);
	if (is_first)
		link->got_start = dwi_round_up(address, PAGE) + PAGE;
	return true;
}

uint64_t dwi_symbol_address(const struct image *image, const struct elf_file *file,
			    const struct elf_symbol *symbol)
{
	const struct import *import;
	GElf_Shdr section;
	uint64_t hash;

	if (!image->link)
		return symbol->entry.st_value;
	if (symbol->section && gelf_getshdr(elf_getscn(file->elf, symbol->section), &section))
		return section.sh_addr + symbol->entry.st_value;
	if (!is_import(symbol))
		return symbol->entry.st_value;
	if (strcmp(symbol->name, "_GLOBAL_OFFSET_TABLE_") == 0 ||
	    dwi_is_global_symbol(image, symbol->name))
		return image->link->got_start;
	hash = dwi_hash_name(symbol->name);
	import = dwi_pool_find(&image->link->imports, &hash, sizeof(hash));
	return import ? import->address : UINT64_MAX;
}

uint64_t dwi_import_room(const struct image *image)
{
	return image->link ? image->link->import_room : 1;
}

/* The address of the GOT slot for the job's symbol; 0 when out of memory. */
static uint64_t make_slot(const struct job *job, enum referent referent, uint64_t addend)
{
	struct linked_object *link = job->image->link;
	struct slot_number key = { job->symbol_index, referent, addend, 0 }, *known;
	bool is_defined = job->symbol.entry.st_shndx != SHN_UNDEF;
	struct slot slot = {
		.kind = (enum slot_kind)referent,
		.is_got = true,
		.is_defined = is_defined,
		.symbol = job->symbol.name[0] ? job->symbol.name : NULL,
		.target = addend + (is_defined ? job->symbol_address : 0),
	};

	if (referent == TO_GOT_TLS_BLOCK)
		slot = (struct slot){ .kind = SLOT_TLS_INDEX,
				      .is_got = true,
				      .is_defined = true,
				      .target = job->image->info.arch->linking->tls_bias };
	known = dwi_pool_intern(&link->slot_numbers, &key, offsetof(struct slot_number, number),
				sizeof(key));
	if (!known || (!known->number && !VEC_PUSH(&link->slots, slot)))
		return 0;
	if (!known->number)
		known->number = link->slots.count;
	return link->got_start + (known->number - 1) * GOT_SLOT_SIZE;
}

/* False when out of memory. */
static bool find_referent(const struct job *job, enum referent referent, uint64_t addend,
			  uint64_t *address)
{
	const struct linking *linking = job->image->info.arch->linking;
	uint64_t inner_addend = linking->has_addend_in_slot ? addend : 0;

	if (referent == TO_SYMBOL) {
		*address = job->symbol_address + addend;
	} else if (referent == TO_THREAD_OFFSET) {
		*address = job->symbol_address + addend + dwi_image_tls_start(job->image);
	} else if (referent == TO_BLOCK_OFFSET) {
		*address = job->symbol_address + addend - linking->tls_bias;
	} else if (referent == TO_LABELLED_VALUE) {
		const struct labelled_value *labelled =
			dwi_pool_find(&job->labelled, &job->symbol_address, sizeof(uint64_t));

		*address = labelled ? labelled->value + addend : 0;
	} else if (referent == TO_GOT) {
		*address = job->image->link->got_start + addend;
	} else {
		*address = make_slot(job, referent, inner_addend);
		if (!*address)
			return false;
		*address += addend - inner_addend;
	}
	return true;
}

static uint64_t from_baseline(const struct job *job, const struct relocation_rule *rule,
			      uint64_t value, uint64_t place, const uint8_t *field)
{
	switch (rule->baseline) {
	case FROM_PLACE:
	case FROM_LABELLED_PLACE:
		return value - place;
	case FROM_PAGE:
		return value - value % PAGE - (place - place % PAGE);
	case FROM_GOT:
		return value - job->image->link->got_start;
	case ADDED_TO_FIELD:
		return dwi_relocation_word(rule, field) + value;
	case TAKEN_FROM_FIELD:
		return dwi_relocation_word(rule, field) - value;
	default:
		return value;
	}
}

static bool note_labelled(struct job *job, uint64_t place, uint64_t value)
{
	struct labelled_value *labelled =
		dwi_pool_intern(&job->labelled, &place, sizeof(place), sizeof(*labelled));

	if (labelled)
		labelled->value = value;
	job->has_labelled = true;
	return labelled;
}

/* Those that take a labelled value wait for the second pass, as the label may come later. */
static bool apply(struct job *job, const GElf_Rela *entry, bool is_second_pass)
{
	const struct linking *linking = job->image->info.arch->linking;
	const struct relocation_rule *rule =
		dwi_relocation_rule(linking, GELF_R_TYPE(entry->r_info));
	uint64_t place = job->target.header.sh_addr + entry->r_offset, value;
	size_t index = GELF_R_SYM(entry->r_info);
	uint8_t *field;

	if (!rule || (rule->referent == TO_LABELLED_VALUE) != is_second_pass ||
	    rule->size > job->content->d_size ||
	    entry->r_offset > job->content->d_size - rule->size)
		return true;
	if (index != job->symbol_index) {
		if (!dwi_elf_symbol_at(&job->symbols, index, &job->symbol))
			return true;
		job->symbol_index = index;
		job->symbol_address = dwi_symbol_address(job->image, job->file, &job->symbol);
	}
	if (!find_referent(job, rule->referent, entry->r_addend, &value))
		return false;
	field = (uint8_t *)job->content->d_buf + entry->r_offset;
	value = from_baseline(job, rule, value, place, field);
	if (linking->store)
		linking->store(rule, value, field, job->content->d_size - entry->r_offset);
	else
		dwi_relocation_store(rule, value, field);
	return rule->baseline != FROM_LABELLED_PLACE || note_labelled(job, place, value);
}

static bool can_relocate(const struct image *image, const struct elf_file *file,
			 const struct elf_section *relocations)
{
	return relocations->header.sh_type == SHT_RELA &&
	       file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       file->header.e_ident[EI_DATA] == ELFDATA2LSB && image->info.arch &&
	       file->header.e_machine == image->info.machine;
}

/* Only plain content is changed, never a table that libelf or we have already checked. */
static Elf_Data *open_content(const struct linking *linking, const struct elf_section *target)
{
	unsigned type = target->header.sh_type;

	if (type != SHT_PROGBITS && (!type || type != linking->unwind_section_type))
		return NULL;
	if ((target->header.sh_flags & SHF_COMPRESSED) && elf_compress(target->scn, 0, 0) < 0)
		return NULL;
	if (dwi_starts_with(target->name, ".zdebug") && elf_compress_gnu(target->scn, 0, 0) < 0)
		return NULL;
	return dwi_elf_section_data(target);
}

static bool relocate_section(struct job *job, const struct elf_section *relocations)
{
	Elf_Data *entries = dwi_elf_section_data(relocations);
	GElf_Rela entry;

	if (!entries || !dwi_elf_section_at(job->file, relocations->header.sh_info, &job->target))
		return true;
	if (!can_relocate(job->image, job->file, relocations)) {
		if (strstr(job->target.name, "debug_"))
			job->image->link->has_unrelocated_debug = true;
		return true;
	}
	job->has_labelled = false;
	job->content = open_content(job->image->info.arch->linking, &job->target);
	for (int i = 0; job->content && gelf_getrela(entries, i, &entry); i++)
		if (!apply(job, &entry, false))
			return false;
	for (int i = 0; job->has_labelled && gelf_getrela(entries, i, &entry); i++)
		if (!apply(job, &entry, true))
			return false;
	return true;
}

enum dwt_status dwi_link_file(struct image *image, struct elf_file *file, bool is_loaded)
{
	struct job job = { .image = image, .file = file, .symbol_index = SIZE_MAX };
	struct elf_section section = { 0 };
	bool has_memory = true;

	if (!image->link)
		image->link = calloc(1, sizeof(*image->link));
	if (!image->link || !lay_out(image, file, is_loaded))
		return FAIL_NO_MEMORY(image->env);
	dwi_elf_find_symbols(file, SHT_SYMTAB, &job.symbols);
	while (has_memory && dwi_elf_next_section(file, &section))
		if (section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL)
			has_memory = relocate_section(&job, &section);
	dwi_pool_free(&job.labelled);
	return has_memory ? DWT_OK : FAIL_NO_MEMORY(image->env);
}

enum dwt_status dwi_check_debug_relocated(struct image *image, const struct elf_file *file)
{
	if (!image->link || !image->link->has_unrelocated_debug)
		return DWT_OK;
	return FAIL(image->env, DWT_UNSUPPORTED,
		    "%s: an object file for a machine that is not supported, whose DWARF cannot be "
		    "relocated; link it first",
		    file->path);
}

enum dwt_status dwi_find_linked_slot(struct image *image, uint64_t address, struct slot *slot)
{
	const struct linked_object *link = image->link;
	const struct region *region = dwi_find_region(image, address);
	uint64_t offset = address - link->got_start;

	/* The compiler's own table of addresses has been relocated like any data. */
	if (region && region->is_got) {
		struct reader word = dwi_reader_at(image, address);

		*slot = (struct slot){ .is_got = true,
				       .is_defined = true,
				       .target = dwi_read_u64(&word) };
		return slot->target < link->got_start ? DWT_OK : DWT_NOT_FOUND;
	}
	if (offset % GOT_SLOT_SIZE || offset / GOT_SLOT_SIZE >= link->slots.count)
		return DWT_NOT_FOUND;
	*slot = link->slots.items[offset / GOT_SLOT_SIZE];
	return DWT_OK;
}

void dwi_free_link(struct image *image)
{
	if (!image->link)
		return;
	dwi_pool_free(&image->link->imports);
	dwi_pool_free(&image->link->slot_numbers);
	VEC_FREE(&image->link->slots);
	free(image->link);
}
