/* What libdw does not do for a list: check where it starts, and step over one entry. */
#include <string.h>

#include "base/reader.h"
#include "die/internal.h"

struct list_format {
	Dwarf_Die root;
	Dwarf_Half version;
	uint8_t unit_type, address_size, offset_size;
};

bool dwi_attribute_is_list(Dwarf_Attribute *attribute)
{
	unsigned form = dwarf_whatform(attribute);

	return form == DW_FORM_sec_offset || form == DW_FORM_loclistx || form == DW_FORM_data4 ||
	       form == DW_FORM_data8;
}

static enum dwt_status get_list_start(Dwarf_Attribute *list, struct list_format *format,
				      struct reader section, uint64_t *start)
{
	Dwarf_Word base =
		format->offset_size == 4 ? 12 : 20; /* a split unit's follows the header */
	bool is_ranges = dwarf_whatform(list) == DW_FORM_rnglistx;
	Dwarf_Attribute stated;

	if (dwarf_formudata(list, start) != 0)
		return DWT_MALFORMED;
	if (dwarf_whatform(list) != DW_FORM_loclistx && !is_ranges)
		return DWT_OK;
	if (dwarf_attr(&format->root, is_ranges ? DW_AT_rnglists_base : DW_AT_loclists_base,
		       &stated) &&
	    dwarf_formudata(&stated, &base) != 0)
		return DWT_MALFORMED;
	dwi_read_bytes(&section, base + *start * format->offset_size);
	*start = base + dwi_read_uint(&section, format->offset_size);
	return section.failed ? DWT_MALFORMED : DWT_OK;
}

/*
 * The fields of each kind of entry: an (a)ddress, a (u)leb128 or a (w)ord of four bytes, then an
 * expression whose length is a (U)leb128 or a (H)alf word. NULL ends the list.
 */
static const char *fields_of_entry(const struct list_format *format, struct reader *reader)
{
	static const char *const standard[] = {
		[DW_LLE_base_addressx] = "u",	 [DW_LLE_startx_endx] = "uuU",
		[DW_LLE_startx_length] = "uuU",	 [DW_LLE_offset_pair] = "uuU",
		[DW_LLE_default_location] = "U", [DW_LLE_base_address] = "a",
		[DW_LLE_start_end] = "aaU",	 [DW_LLE_start_length] = "auU",
	};
	static const char *const gnu_split[] = {
		[DW_LLE_GNU_base_address_selection_entry] = "u",
		[DW_LLE_GNU_start_end_entry] = "uuH",
		[DW_LLE_GNU_start_length_entry] = "uwH",
	};
	uint8_t kind;

	if (format->version < 5 && format->unit_type != DW_UT_split_compile)
		return dwi_read_int(reader, format->address_size) == -1 ? "a" : "aH";
	kind = dwi_read_u8(reader);
	if (format->version < 5)
		return kind < ARRAY_SIZE(gnu_split) ? gnu_split[kind] : NULL;
	return kind < ARRAY_SIZE(standard) ? standard[kind] : NULL;
}

/* Steps over changes of the base address, and then over one entry with an expression. */
static enum dwt_status skip_entry(const struct list_format *format, struct reader *reader)
{
	const char *field;

	while (!reader->failed && (field = fields_of_entry(format, reader))) {
		for (; *field; field++) {
			if (*field == 'U' || *field == 'H') {
				dwi_read_bytes(reader, *field == 'U'
							       ? dwi_read_leb128(reader, false)
							       : dwi_read_u16(reader));
				return reader->failed ? DWT_MALFORMED : DWT_OK;
			}
			if (*field == 'u')
				dwi_read_leb128(reader, false);
			else
				dwi_read_bytes(reader, *field == 'a' ? format->address_size : 4);
		}
	}
	return DWT_MALFORMED;
}

static bool read_format(Dwarf_CU *cu, struct list_format *format)
{
	return dwarf_cu_info(cu, &format->version, &format->unit_type, &format->root, NULL, NULL,
			     &format->address_size, &format->offset_size) == 0;
}

bool dwi_list_is_astray(Dwarf_Attribute *list)
{
	unsigned form = dwarf_whatform(list);
	struct list_format format;
	struct reader section;
	uint64_t start;

	/* libdw does notice a 32-bit offset, which cannot wrap around. */
	return (form == DW_FORM_loclistx || form == DW_FORM_rnglistx) &&
	       read_format(list->cu, &format) && format.offset_size == 8 &&
	       dwi_die_read_section(&format.root,
				    form == DW_FORM_loclistx ? "debug_loclists" : "debug_rnglists",
				    &section) == DWT_OK &&
	       get_list_start(list, &format, section, &start) == DWT_OK && start > section.left;
}

enum dwt_status dwi_skip_location_entry(Dwarf_Attribute *list, ptrdiff_t *offset)
{
	struct list_format format;
	struct reader reader;
	uint64_t start = *offset;
	size_t size;

	if (!read_format(list->cu, &format))
		return DWT_MALFORMED;
	TRY(dwi_die_read_section(&format.root, format.version >= 5 ? "debug_loclists" : "debug_loc",
				 &reader));
	size = reader.left;
	if (start == 0)
		TRY(get_list_start(list, &format, reader, &start));
	dwi_read_bytes(&reader, start);
	TRY(skip_entry(&format, &reader));
	*offset = size - reader.left;
	return DWT_OK;
}
