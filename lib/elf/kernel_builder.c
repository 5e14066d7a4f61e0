/* Makes a vmlinux in memory from a kernel's bytes and its kallsyms. */
#include <unistd.h>

#include "elf/kernel_parts.h"
#include "lang/kernel.h"

enum {
	MAX_BUILT_BYTES = 256 << 20,
	MAX_BUILT_SECTIONS = 1024,
	MAX_CORE_SEGMENTS = 1 << 14,
	ALIGNMENT = 8,
};

/* Once `status` is a failure, adding to it does nothing. */
struct kernel_builder {
	struct environment *env;
	const struct kernel_draft *draft;
	enum dwt_status status;
	VEC(uint8_t) bytes;
	VEC(Elf64_Shdr) sections; /* without the null one */
	VEC(char) strings;
	uint64_t slide; /* the addresses of the names, less those of the sections */
};

static bool succeeds(struct kernel_builder *builder, bool has_memory)
{
	if (!has_memory)
		builder->status = FAIL_NO_MEMORY(builder->env);
	return has_memory;
}

static void refuse_names(struct kernel_builder *builder)
{
	if (builder->status == DWT_OK)
		builder->status = FAIL(builder->env, DWT_MISMATCH, "%s: " KERNEL_NAMES_REMEDY,
				       builder->draft->path);
}

/* Zeroed room at the end of the file, until the next is asked for; NULL on failure. */
static void *add_room(struct kernel_builder *builder, uint64_t size)
{
	size_t start = builder->bytes.count, end = start + dwi_round_up(size, ALIGNMENT);

	if (builder->status == DWT_OK && (size > MAX_BUILT_BYTES || end > MAX_BUILT_BYTES ||
					  builder->sections.count > MAX_BUILT_SECTIONS))
		builder->status =
			FAIL(builder->env, DWT_LIMIT_EXCEEDED,
			     "%s: a kernel of over 256 MiB or 1,024 sections; give a vmlinux",
			     builder->draft->path);
	if (builder->status != DWT_OK || !succeeds(builder, VEC_RESERVE(&builder->bytes, end)))
		return NULL;
	builder->bytes.count = end;
	return memset(builder->bytes.items + start, 0, end - start);
}

static uint32_t add_string(struct kernel_builder *builder, const char *string)
{
	size_t start = builder->strings.count, size = strlen(string) + 1;

	if (builder->status != DWT_OK ||
	    !succeeds(builder, VEC_RESERVE(&builder->strings, start + size)))
		return 0;
	memcpy(builder->strings.items + start, string, size);
	builder->strings.count += size;
	return start;
}

/* Gives the room for its bytes, which are copied if they are given. */
static void *add_section(struct kernel_builder *builder, const char *name, Elf64_Shdr header,
			 const void *bytes)
{
	void *room;

	header.sh_name = add_string(builder, name);
	header.sh_offset = builder->bytes.count;
	room = add_room(builder, header.sh_type == SHT_NOBITS ? 0 : header.sh_size);
	if (!room || !succeeds(builder, VEC_PUSH(&builder->sections, header)))
		return NULL;
	return bytes ? memcpy(room, bytes, header.sh_size) : room;
}

static struct kernel_builder start_building(struct environment *env,
					    const struct kernel_draft *draft)
{
	struct kernel_builder builder = { .env = env, .draft = draft };

	add_string(&builder, "");
	add_room(&builder, sizeof(Elf64_Ehdr));
	return builder;
}

/* Counted from 1; 0 if there is none. */
static size_t section_holding(const struct kernel_builder *builder, uint64_t address)
{
	for (size_t i = 0; i < builder->sections.count; i++)
		if ((builder->sections.items[i].sh_flags & SHF_ALLOC) &&
		    address - builder->sections.items[i].sh_addr <
			    builder->sections.items[i].sh_size)
			return i + 1;
	return 0;
}

/* kallsyms has no sizes, so a symbol lasts until the next one, within its section. */
static Elf64_Sym make_symbol(struct kernel_builder *builder, const struct listed_symbol *listed,
			     uint64_t next, unsigned binding)
{
	/* Per-CPU variables that are linked at 0 stay there. */
	uint64_t address = listed->address - (listed->address >> 63 ? builder->slide : 0);
	size_t index = section_holding(builder, address);
	Elf64_Sym symbol = { .st_name = add_string(builder, listed->name),
			     .st_info = ELF64_ST_INFO(binding, STT_NOTYPE),
			     .st_shndx = MAX(index, 1),
			     .st_value = address };
	const Elf64_Shdr *section = index ? &builder->sections.items[index - 1] : NULL;

	if (!section || (!(section->sh_flags & SHF_EXECINSTR) && dwi_kernel_is_label(listed->name)))
		return symbol;
	symbol.st_info =
		ELF64_ST_INFO(binding, section->sh_flags & SHF_EXECINSTR ? STT_FUNC : STT_OBJECT);
	symbol.st_size = MIN(next - listed->address, section->sh_addr + section->sh_size - address);
	return symbol;
}

static void add_symbols_bound(struct kernel_builder *builder, unsigned binding)
{
	const struct kallsyms *names = builder->draft->names;

	VEC_FOR_EACH(listed, &names->symbols) {
		const struct listed_symbol *next;
		Elf64_Sym *symbol;

		if (listed->module || (listed->kind >= 'a') != (binding == STB_LOCAL))
			continue;
		symbol = add_room(builder, sizeof(*symbol));
		if (!symbol)
			return;
		next = dwi_kallsyms_before(names, listed->address) + 1;
		*symbol = make_symbol(builder, listed,
				      next < names->symbols.items + names->symbols.count
					      ? next->address
					      : UINT64_MAX,
				      binding);
	}
}

/* One table of strings serves the symbols and the sections. */
static void add_tables(struct kernel_builder *builder)
{
	Elf64_Shdr table = { .sh_name = add_string(builder, ".symtab"),
			     .sh_type = SHT_SYMTAB,
			     .sh_offset = builder->bytes.count,
			     .sh_link = builder->sections.count + 2,
			     .sh_addralign = ALIGNMENT,
			     .sh_entsize = sizeof(Elf64_Sym) };
	Elf64_Shdr strings = { .sh_name = add_string(builder, ".strtab"), .sh_type = SHT_STRTAB };
	void *room;

	add_room(builder, sizeof(Elf64_Sym));
	add_symbols_bound(builder, STB_LOCAL);
	table.sh_info = (builder->bytes.count - table.sh_offset) / sizeof(Elf64_Sym);
	add_symbols_bound(builder, STB_GLOBAL);
	table.sh_size = builder->bytes.count - table.sh_offset;
	strings.sh_offset = builder->bytes.count;
	strings.sh_size = builder->strings.count;
	room = add_room(builder, strings.sh_size);
	if (room && succeeds(builder, VEC_PUSH(&builder->sections, table) &&
					      VEC_PUSH(&builder->sections, strings)))
		memcpy(room, builder->strings.items, strings.sh_size);
}

static enum dwt_status finish(struct kernel_builder *builder, unsigned machine,
			      struct elf_file *file)
{
	Elf64_Ehdr header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					   ELFDATA2LSB, EV_CURRENT },
			      .e_type = ET_EXEC,
			      .e_machine = machine,
			      .e_version = EV_CURRENT,
			      .e_ehsize = sizeof(header),
			      .e_shentsize = sizeof(Elf64_Shdr) };
	Elf64_Shdr *sections;

	if (!dwi_arch_for_machine(machine) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		builder->status =
			FAIL(builder->env, DWT_UNSUPPORTED,
			     "%s: a kernel for this machine cannot be read; give a vmlinux",
			     builder->draft->path);
	add_tables(builder);
	header.e_shoff = builder->bytes.count;
	header.e_shstrndx = builder->sections.count;
	header.e_shnum = builder->sections.count + 1;
	sections = add_room(builder, header.e_shnum * sizeof(*sections));
	if (sections) {
		memcpy(sections + 1, builder->sections.items,
		       header.e_shstrndx * sizeof(*sections));
		memcpy(builder->bytes.items, &header, sizeof(header));
	}
	VEC_FREE(&builder->sections);
	VEC_FREE(&builder->strings);
	if (sections)
		return dwi_elf_adopt_memory(builder->env, builder->draft->path,
					    builder->bytes.items, builder->bytes.count, file);
	VEC_FREE(&builder->bytes);
	return builder->status;
}

/* Empty unless both symbols are there. */
static struct address_range range_between(const struct kernel_builder *builder, const char *start,
					  const char *end)
{
	const struct listed_symbol *low = dwi_kallsyms_find(builder->draft->names, start);
	const struct listed_symbol *high = dwi_kallsyms_find(builder->draft->names, end);

	if (!low || !high || high->address < low->address)
		return (struct address_range){ 0 };
	return (struct address_range){ low->address, high->address };
}

/* Names carry no build ID, but those of another build put the ends of sections elsewhere. */
static void check_bounds(struct kernel_builder *builder, const struct elf_file *stripped,
			 const char *name, const char *start, const char *end)
{
	struct address_range range = range_between(builder, start, end);
	struct elf_section section;

	if (range.high && dwi_elf_find_section(stripped, name, &section) &&
	    (range.low - builder->slide != section.header.sh_addr ||
	     range.high - range.low != section.header.sh_size))
		refuse_names(builder);
}

enum dwt_status dwi_kernel_from_elf(struct environment *env, const struct kernel_draft *draft,
				    const struct elf_file *stripped, struct elf_file *file)
{
	const struct listed_symbol *first = dwi_kallsyms_find(draft->names, KERNEL_CODE_START);
	struct kernel_builder builder = start_building(env, draft);
	struct elf_section section;

	if (!first)
		first = dwi_kallsyms_find(draft->names, KERNEL_FIRST_SYMBOL);
	if (first && dwi_elf_find_section(stripped, ".text", &section))
		builder.slide = first->address - section.header.sh_addr;
	else
		refuse_names(&builder);
	check_bounds(&builder, stripped, KERNEL_BTF);
	check_bounds(&builder, stripped, KERNEL_FIXUPS);
	for (section = (struct elf_section){ 0 }; dwi_elf_next_section(stripped, &section);) {
		const GElf_Shdr *old = &section.header;
		const Elf_Data *data = elf_rawdata(section.scn, NULL);
		bool has_bytes = data && data->d_buf && data->d_size == old->sh_size;

		if ((old->sh_flags & SHF_ALLOC) || strcmp(section.name, KERNEL_BTF_SECTION) == 0)
			add_section(
				&builder, section.name,
				(Elf64_Shdr){ .sh_type = !has_bytes		    ? SHT_NOBITS
							 : old->sh_type == SHT_NOTE ? SHT_NOTE
										    : SHT_PROGBITS,
					      .sh_flags = old->sh_flags &
							  (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR),
					      .sh_addr = old->sh_addr,
					      .sh_size = old->sh_size },
				has_bytes ? data->d_buf : NULL);
	}
	return finish(&builder, stripped->header.e_machine, file);
}

/* A kernel's memory: segments of bytes, or of a file. */
struct kernel_memory {
	const Elf64_Phdr *segments;
	size_t count;
	const uint8_t *bytes; /* NULL for a file */
	int fd;
};

/* Copies what the memory has of the range, unless `room` is NULL, and counts those bytes. */
static uint64_t copy_memory(const struct kernel_memory *memory, struct address_range range,
			    uint8_t *room)
{
	uint64_t total = 0;

	for (size_t i = 0; i < memory->count && total < range.high - range.low; i++) {
		const Elf64_Phdr *segment = &memory->segments[i];
		struct span span = dwi_span(segment->p_vaddr, segment->p_filesz);
		uint64_t low = MAX(span.low, range.low), high = MIN(span.high, range.high);
		uint64_t offset = segment->p_offset + (low - span.low);

		if (segment->p_type != PT_LOAD || low >= high)
			continue;
		if (room && memory->bytes)
			memcpy(room + (low - range.low), memory->bytes + offset, high - low);
		else if (room && pread(memory->fd, room + (low - range.low), high - low,
				       (off_t)offset) != (ssize_t)(high - low))
			return 0;
		total += high - low;
	}
	return total;
}

static Elf64_Shdr header_for(unsigned type, uint64_t flags, struct address_range range)
{
	return (Elf64_Shdr){ .sh_type = type,
			     .sh_flags = flags,
			     .sh_addr = flags & SHF_ALLOC ? range.low : 0,
			     .sh_size = range.high - range.low };
}

/* False if the memory does not hold it. perf's copy of kcore has only the code. */
static bool add_memory(struct kernel_builder *builder, const struct kernel_memory *memory,
		       const char *name, Elf64_Shdr header, struct address_range range)
{
	uint8_t *room;

	if (copy_memory(memory, range, NULL) <= header.sh_size / 2)
		return false;
	room = add_section(builder, name, header, NULL);
	if (room && !copy_memory(memory, range, room))
		builder->status =
			FAIL(builder->env, DWT_IO_ERROR,
			     "%s: the kernel's memory cannot be read, or is cut short; give "
			     "its vmlinuz",
			     builder->draft->path);
	return true;
}

static void add_notes(struct kernel_builder *builder, const struct kernel_memory *memory)
{
	struct address_range range = range_between(builder, KERNEL_NOTES_BOUNDS);
	const struct build_id *id = &builder->draft->id;
	struct {
		Elf64_Nhdr header;
		char owner[sizeof(ELF_NOTE_GNU)];
		uint8_t id[sizeof(id->bytes)];
	} note = { { sizeof(ELF_NOTE_GNU), id->size, NT_GNU_BUILD_ID }, ELF_NOTE_GNU, { 0 } };

	if (add_memory(builder, memory, ".notes", header_for(SHT_NOTE, 0, range), range))
		return;
	memcpy(note.id, id->bytes, id->size);
	add_section(builder, ".notes", (Elf64_Shdr){ .sh_type = SHT_NOTE, .sh_size = sizeof(note) },
		    &note);
}

static void add_btf(struct kernel_builder *builder, const struct kernel_memory *memory,
		    const char *name, const char *start, const char *end)
{
	struct address_range range = range_between(builder, start, end);
	const struct image_section *spare = &builder->draft->btf;

	if (!add_memory(builder, memory, name, header_for(SHT_PROGBITS, 0, range), range) &&
	    spare->size)
		add_section(builder, name,
			    (Elf64_Shdr){ .sh_type = SHT_PROGBITS, .sh_size = spare->size },
			    spare->bytes);
}

/* A kallsyms of functions alone does not say where the constants end; BTF is the last of them. */
static struct address_range find_constants(const struct kernel_builder *builder)
{
	struct address_range range =
		range_between(builder, KERNEL_CONSTANTS_START, KERNEL_CONSTANTS_END);

	return range.high ? range : range_between(builder, KERNEL_CONSTANTS_START, KERNEL_BTF_END);
}

/* Variables get their addresses and never their bytes, which may be anyone's secrets. */
static enum dwt_status build_from_memory(struct environment *env, const struct kernel_draft *draft,
					 const struct kernel_memory *memory, unsigned machine,
					 struct elf_file *file)
{
	struct kernel_builder builder = start_building(env, draft);
	struct address_range code = range_between(&builder, KERNEL_FIRST_SYMBOL, KERNEL_CODE_END);
	struct address_range constants = find_constants(&builder);
	struct address_range data = range_between(&builder, KERNEL_DATA_BOUNDS);
	struct address_range per_cpu = range_between(&builder, KERNEL_PER_CPU_BOUNDS);

	if (!add_memory(&builder, memory, ".text",
			header_for(SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, code), code))
		refuse_names(&builder);
	if (!add_memory(&builder, memory, ".rodata", header_for(SHT_PROGBITS, SHF_ALLOC, constants),
			constants))
		add_section(&builder, ".rodata", header_for(SHT_NOBITS, SHF_ALLOC, constants),
			    NULL);
	add_section(&builder, KERNEL_PER_CPU_SECTION,
		    header_for(SHT_NOBITS, SHF_ALLOC | SHF_WRITE, per_cpu), NULL);
	add_section(&builder, ".data", header_for(SHT_NOBITS, SHF_ALLOC | SHF_WRITE, data), NULL);
	add_section(&builder, KERNEL_BOOT_CODE_SECTION, (Elf64_Shdr){ .sh_type = SHT_NOBITS },
		    NULL);
	add_notes(&builder, memory);
	add_btf(&builder, memory, KERNEL_BTF);
	return finish(&builder, machine, file);
}

enum dwt_status dwi_kernel_from_flat(struct environment *env, const struct kernel_draft *draft,
				     const struct booted_kernel *flat, struct elf_file *file)
{
	const struct listed_symbol *first = dwi_kallsyms_find(draft->names, KERNEL_FIRST_SYMBOL);
	const Elf64_Phdr whole = { .p_type = PT_LOAD,
				   .p_vaddr = first ? first->address : 0,
				   .p_filesz = flat->size };
	struct kernel_draft unproven = { .path = draft->path, .names = draft->names };

	/* Only the right names lead to the notes, and so to a build ID. */
	TRY(build_from_memory(env, &unproven, &(struct kernel_memory){ &whole, 1, flat->bytes, -1 },
			      flat->machine, file));
	if (file->build_id.size)
		return DWT_OK;
	dwi_elf_close(file);
	return FAIL(env, DWT_MISMATCH, "%s: " KERNEL_NAMES_REMEDY, draft->path);
}

/* /proc/kcore cannot be mapped, and seems to have terabytes. */
enum dwt_status dwi_kernel_from_core(struct environment *env, const struct kernel_draft *draft,
				     int fd, struct elf_file *file)
{
	struct kernel_memory memory = { .fd = fd };
	Elf64_Ehdr header = { 0 };
	enum dwt_status status;
	Elf64_Phdr *segments;
	ssize_t size;

	if (pread(fd, &header, sizeof(header), 0) < 0 || header.e_phentsize != sizeof(*segments))
		header.e_phnum = 0;
	segments = calloc(MIN(header.e_phnum, MAX_CORE_SEGMENTS) + 1, sizeof(*segments));
	if (!segments)
		return FAIL_NO_MEMORY(env);
	size = pread(fd, segments, MIN(header.e_phnum, MAX_CORE_SEGMENTS) * sizeof(*segments),
		     (off_t)header.e_phoff);
	memory.segments = segments;
	memory.count = MAX(size, 0) / sizeof(*segments);
	status = build_from_memory(env, draft, &memory, header.e_machine, file);
	free(segments);
	return status;
}
