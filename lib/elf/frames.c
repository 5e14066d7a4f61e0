/* Call-frame information: the CFA at an address, and the FDEs, which libdw keeps to itself. */
#include <dwarf.h>

#include "die/frame.h"
#include "elf/internal.h"

enum {
	ENCODING_FORMAT_MASK = 0x0f,
	ENCODING_BASE_MASK = 0x70,
};

/* How the FDEs of one CIE are written. */
struct fde_format {
	Dwarf_Off cie;
	uint8_t address_encoding, lsda_encoding;
};

struct eh_frame {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
};

enum dwt_status dwi_open_frames(struct image *image)
{
	struct elf_section section = { 0 };

	if (image->frames)
		return DWT_OK;
	image->frames = calloc(1, sizeof(*image->frames));
	if (!image->frames)
		return FAIL_NO_MEMORY(image->env);
	if (image->file.elf)
		image->frames->eh_frame = dwarf_getcfi_elf(image->file.elf);
	while (dwi_elf_next_section(&image->file, &section))
		if (dwi_starts_with(section.name, ".gcc_except_table"))
			image->frames->has_exception_tables = true;
	if (image->file.index_tables.left)
		image->frames->own_dwarf = dwarf_begin_elf(image->file.elf, DWARF_C_READ, NULL);
	return DWT_OK;
}

Dwarf_CFI *dwi_debug_frame(const struct image *image)
{
	return dwarf_getcfi(image->dwarf ? image->dwarf : image->frames->own_dwarf);
}

void dwi_free_frames(struct image *image)
{
	if (!image->frames)
		return;
	dwi_forget_frame_rules(image->frames);
	if (image->frames->eh_frame)
		dwarf_cfi_end(image->frames->eh_frame);
	dwarf_end(image->frames->own_dwarf);
	VEC_FREE(&image->frames->entries);
	free(image->frames);
	image->frames = NULL;
}

static bool read_row(struct frame_index *frames, Dwarf_CFI *cfi, uint64_t pc)
{
	uint64_t end = pc;
	bool is_read = dwi_cfi_get_rule(cfi, pc, &frames->row_register, &frames->row_offset,
					&end) == DWT_OK;

	frames->row = (struct address_range){ pc, is_read ? end : pc };
	return is_read;
}

enum dwt_status dwi_image_find_cfa(struct image *image, uint64_t pc, unsigned *dwarf_register,
				   int64_t *offset)
{
	struct frame_index *frames;

	if (image->is_code_alone)
		return DWT_NOT_FOUND;
	TRY(dwi_open_frames(image));
	frames = image->frames;
	if (!dwi_range_holds(frames->row, pc) && !read_row(frames, frames->eh_frame, pc) &&
	    !read_row(frames, dwi_debug_frame(image), pc))
		return DWT_NOT_FOUND;
	*dwarf_register = frames->row_register;
	*offset = frames->row_offset;
	return DWT_OK;
}

static uint64_t read_number(const struct image *image, struct reader *reader, uint8_t encoding)
{
	bool is_signed = encoding & DW_EH_PE_signed;
	size_t size = dwi_word_size(image);

	switch (encoding & ENCODING_FORMAT_MASK & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		break;
	case DW_EH_PE_uleb128:
		return dwi_read_leb128(reader, is_signed);
	case DW_EH_PE_udata2:
		size = sizeof(uint16_t);
		break;
	case DW_EH_PE_udata4:
		size = sizeof(uint32_t);
		break;
	case DW_EH_PE_udata8:
		size = sizeof(uint64_t);
		break;
	default:
		reader->failed = true;
	}
	return is_signed ? (uint64_t)dwi_read_int(reader, size) : dwi_read_uint(reader, size);
}

uint64_t dwi_read_encoded(const struct image *image, struct reader *reader, uint8_t encoding,
			  uint64_t address)
{
	uint64_t value;

	if (encoding == DW_EH_PE_omit)
		return 0;
	value = read_number(image, reader, encoding);
	if ((encoding & ENCODING_BASE_MASK) == DW_EH_PE_pcrel)
		return value ? address + value : 0;
	if (encoding & ENCODING_BASE_MASK)
		reader->failed = true;
	return value;
}

static bool read_format(const struct image *image, const struct eh_frame *section, Dwarf_Off offset,
			struct fde_format *format)
{
	Dwarf_CFI_Entry entry;
	struct reader data;
	Dwarf_Off next;

	if (dwarf_next_cfi(section->ident, section->data, true, offset, &next, &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return false;
	*format = (struct fde_format){ offset, DW_EH_PE_absptr, DW_EH_PE_omit };
	if (entry.cie.augmentation[0] != 'z')
		return true;
	data = dwi_reader(entry.cie.augmentation_data, entry.cie.augmentation_data_size, false);
	for (const char *letter = entry.cie.augmentation; *letter; letter++) {
		if (*letter == 'R')
			format->address_encoding = dwi_read_u8(&data);
		else if (*letter == 'L')
			format->lsda_encoding = dwi_read_u8(&data);
		else if (*letter == 'P')
			read_number(image, &data, dwi_read_u8(&data));
	}
	return true;
}

static uint64_t read_pointer(const struct image *image, const struct eh_frame *section,
			     struct reader *reader, uint8_t encoding)
{
	uint64_t offset = reader->next - (const uint8_t *)section->data->d_buf;

	return dwi_read_encoded(image, reader, encoding, section->address + offset);
}

static bool add_entry(struct image *image, const struct eh_frame *section, const Dwarf_FDE *fde,
		      const struct fde_format *format)
{
	struct reader reader = dwi_reader(fde->start, fde->end - fde->start,
					  section->ident[EI_DATA] == ELFDATA2MSB);
	uint64_t low = read_pointer(image, section, &reader, format->address_encoding);
	struct frame_entry entry = {
		.span = dwi_span(low, read_number(image, &reader, format->address_encoding)),
	};

	if (format->lsda_encoding != DW_EH_PE_omit && dwi_read_leb128(&reader, false))
		entry.lsda = read_pointer(image, section, &reader, format->lsda_encoding);
	return reader.failed || !dwi_is_live_code(image, entry.span.low, entry.span.high) ||
	       VEC_PUSH(&image->frames->entries, entry);
}

static bool add_entries(struct image *image)
{
	struct eh_frame section = { .ident = image->file.header.e_ident };
	struct fde_format format = { .cie = DW_CIE_ID_64 };
	struct elf_section found;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!dwi_elf_find_section(&image->file, ".eh_frame", &found) ||
	    !(section.data = dwi_elf_section_data(&found)))
		return true;
	section.address = found.header.sh_addr;
	for (Dwarf_Off offset = 0;
	     dwarf_next_cfi(section.ident, section.data, true, offset, &next, &entry) == 0 &&
	     next > offset;
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry) ||
		    (entry.fde.CIE_pointer != format.cie &&
		     !read_format(image, &section, entry.fde.CIE_pointer, &format)))
			continue;
		if (!add_entry(image, &section, &entry.fde, &format))
			return false;
	}
	return SPANS_FINISH(&image->frames->entries);
}

enum dwt_status dwi_index_frames(struct image *image)
{
	TRY(dwi_open_frames(image));
	if (!image->frames->has_entries && !add_entries(image)) {
		VEC_FREE(&image->frames->entries);
		return FAIL_NO_MEMORY(image->env);
	}
	image->frames->has_entries = true;
	return DWT_OK;
}
