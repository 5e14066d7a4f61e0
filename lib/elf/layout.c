/* Where an image's sections and segments lie, in the file and in memory. */
#include "elf/internal.h"
#include "lang/kernel.h"

enum {
	SMALLEST_PAGE = 4096,
};

static bool find_segment(const struct image *image, unsigned type, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(image->file.elf, i, segment); i++)
		if (segment->p_type == type)
			return true;
	return false;
}

/* The kernel's .rodata is marked writable, for the sake of what it sets during boot. */
static bool is_constant_section(const struct elf_section *section, struct span relro)
{
	return !(section->header.sh_flags & SHF_WRITE) ||
	       dwi_starts_with(section->name, ".rodata") ||
	       dwi_starts_with(section->name, ".data.rel.ro") ||
	       (relro.low <= section->header.sh_addr && section->header.sh_addr < relro.high);
}

static bool is_got_section(const struct arch *arch, const char *name)
{
	return dwi_starts_with(name, ".got") || (arch && arch->linking->table_section &&
						 strcmp(name, arch->linking->table_section) == 0);
}

static bool add_section(struct image *image, const struct elf_section *section, struct span relro)
{
	const GElf_Shdr *header = &section->header;
	struct region region = {
		.span = dwi_span(header->sh_addr, header->sh_size),
		.is_code = header->sh_flags & SHF_EXECINSTR,
		.is_constant = is_constant_section(section, relro),
		.is_got = is_got_section(image->info.arch, section->name),
	};
	Elf_Data *data;

	if (image->info.is_kernel && strcmp(section->name, KERNEL_PER_CPU_SECTION) == 0) {
		image->per_cpu = (struct address_range){ region.span.low, region.span.high };
		if (dwi_has_zero_based_per_cpu(image))
			return true;
	}
	data = elf_rawdata(section->scn, NULL);
	if (data && data->d_size == header->sh_size)
		region.bytes = data->d_buf;
	return VEC_PUSH(&image->regions, region);
}

static bool add_sections(struct image *image)
{
	struct elf_section section = { 0 };
	struct span relro = { 0 };
	GElf_Phdr segment;

	if (find_segment(image, PT_GNU_RELRO, &segment))
		relro = dwi_span(segment.p_vaddr, segment.p_memsz);
	while (dwi_elf_next_section(&image->file, &section))
		if ((section.header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    section.header.sh_size && !add_section(image, &section, relro))
			return false;
	return true;
}

static bool add_segments(struct image *image)
{
	size_t size;
	const uint8_t *file = (const uint8_t *)elf_rawfile(image->file.elf, &size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->file.elf, i, &segment); i++) {
		struct region region = {
			.span = dwi_span(segment.p_vaddr, segment.p_filesz),
			.is_code = segment.p_flags & PF_X,
			.is_constant = !(segment.p_flags & PF_W),
		};
		struct region zeros = { .span = dwi_span(segment.p_vaddr, segment.p_memsz) };

		if (segment.p_type != PT_LOAD || segment.p_offset > size ||
		    segment.p_filesz > size - segment.p_offset)
			continue;
		region.bytes = file + segment.p_offset;
		zeros.span.low = region.span.high;
		if (!VEC_PUSH(&image->regions, region) ||
		    (zeros.span.low < zeros.span.high && !VEC_PUSH(&image->regions, zeros)))
			return false;
	}
	return true;
}

static void measure_extent(struct image *image)
{
	GElf_Phdr segment;

	if (!image->regions.count)
		return;
	image->extent.low = image->regions.items[0].span.low;
	image->extent.high = image->regions.items[image->regions.count - 1].span.reach;
	/* The headers are mapped too, but are in no section. */
	if (!image->info.is_kernel && find_segment(image, PT_LOAD, &segment))
		image->extent.low = MIN(image->extent.low, segment.p_vaddr);
}

enum dwt_status dwi_read_layout(struct image *image)
{
	GElf_Phdr tls;

	if (!add_sections(image) || (!image->regions.count && !add_segments(image)) ||
	    !SPANS_FINISH(&image->regions))
		return FAIL_NO_MEMORY(image->env);
	if (!image->extent.high)
		measure_extent(image);
	if (find_segment(image, PT_TLS, &tls)) {
		image->tls_size = tls.p_memsz;
		image->tls_alignment = tls.p_align;
	}
	return DWT_OK;
}

bool dwi_is_live_code(struct image *image, uint64_t low, uint64_t high)
{
	const struct region *first = dwi_find_region(image, low), *last;

	if (low >= high || !first || !first->is_code)
		return false;
	/* In a linked file address 0 holds the ELF header, even if the segment is executable. */
	if (low == 0 && !image->info.is_relocatable && !image->file.header.e_shoff)
		return false;
	last = high <= first->span.high ? first : dwi_find_region(image, high - 1);
	return last && last->is_code;
}

const uint8_t *dwi_image_bytes(struct image *image, uint64_t address, size_t *available)
{
	const struct region *region = dwi_find_region(image, address);

	*available = 0;
	if (!region || !region->bytes)
		return NULL;
	*available = region->span.high - address;
	return region->bytes + (address - region->span.low);
}

struct reader dwi_reader_at(struct image *image, uint64_t address)
{
	size_t available;
	const uint8_t *bytes = dwi_image_bytes(image, address, &available);

	return dwi_reader(bytes, available, image->file.header.e_ident[EI_DATA] == ELFDATA2MSB);
}

bool dwi_image_is_constant(struct image *image, uint64_t address)
{
	const struct region *region = dwi_find_region(image, address);

	if (!region || !region->is_constant)
		return false;
	return !image->info.is_kernel || region->is_code ||
	       (dwi_index_symbols(image) == DWT_OK &&
		!dwi_range_holds(image->set_at_boot, address));
}

struct address_range dwi_image_extent(const struct image *image)
{
	return image->extent;
}

enum dwt_status dwi_image_find_section(struct image *image, const char *name,
				       struct image_section *section)
{
	struct elf_section found;
	Elf_Data *data;

	if (!dwi_elf_find_section(&image->file, name, &found))
		return DWT_NOT_FOUND;
	data = elf_rawdata(found.scn, NULL);
	*section = (struct image_section){
		.address = found.header.sh_addr,
		.bytes = data && data->d_size == found.header.sh_size ? data->d_buf : NULL,
		.size = found.header.sh_size,
	};
	return DWT_OK;
}

int64_t dwi_image_tls_start(const struct image *image)
{
	const struct arch *arch = image->info.arch;

	return arch ? arch->linking->tls_start(image->tls_size, image->tls_alignment) : 0;
}

/*
 * How well a mapping fits a segment; 0 if not at all. Segments share pages of the file, with lld
 * and mold even code and data, so the offset alone does not tell which one was mapped.
 */
static unsigned rate_segment(const GElf_Phdr *segment, struct span mapped, bool is_executable)
{
	struct span content = dwi_span(segment->p_offset, segment->p_filesz);
	uint64_t first_page = content.low - content.low % SMALLEST_PAGE;
	uint64_t pages_end = dwi_round_up(content.high, SMALLEST_PAGE);

	if (segment->p_type != PT_LOAD || mapped.high <= content.low || content.high <= mapped.low)
		return 0;
	return 1 + (first_page <= mapped.low && mapped.high <= pages_end) +
	       2 * (is_executable == !!(segment->p_flags & PF_X));
}

static enum dwt_status find_segment_bias(struct image *image, uint64_t start, struct span mapped,
					 bool is_executable, uint64_t *bias)
{
	unsigned best_rating = 0;
	bool is_ambiguous = false;
	uint64_t best_bias = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->file.elf, i, &segment); i++) {
		unsigned rating = rate_segment(&segment, mapped, is_executable);
		uint64_t candidate = start - (segment.p_vaddr - segment.p_offset + mapped.low);

		if (rating > best_rating) {
			best_rating = rating;
			best_bias = candidate;
			is_ambiguous = false;
		} else if (rating == best_rating && candidate != best_bias) {
			is_ambiguous = true;
		}
	}
	if (!best_rating || is_ambiguous)
		return DWT_NOT_FOUND;
	*bias = best_bias;
	return DWT_OK;
}

enum dwt_status dwi_image_code_address(struct image *image, uint64_t file_offset, uint64_t *address)
{
	uint64_t bias;

	TRY(find_segment_bias(image, file_offset, dwi_span(file_offset, 1), true, &bias));
	*address = file_offset - bias;
	return DWT_OK;
}

enum dwt_status dwi_image_load_bias(struct image *image, uint64_t start, uint64_t size,
				    uint64_t file_offset, bool is_executable, uint64_t *bias)
{
	/* The mapping of a kernel or of one of its modules starts with its first code. */
	if (image->info.is_kernel) {
		*bias = start - image->extent.low;
		return DWT_OK;
	}
	if (image->info.is_fixed) {
		*bias = 0;
		return DWT_OK;
	}
	return find_segment_bias(image, start, dwi_span(file_offset, MAX(size, 1)), is_executable,
				 bias);
}
