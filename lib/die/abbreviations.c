#include "die/abbreviations.h"

#include <dwarf.h>

enum {
	MAX_ATTRIBUTES = 1024 /* compilers give a DIE some twenty at most */
};

static uint8_t size_of_form(const struct form_sizes *sizes, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return sizes->address;
	case DW_FORM_ref_addr:
		return sizes->reference;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return sizes->offset;
	default:
		return SIZE_VARIES;
	}
}

void dwi_list_form_sizes(struct form_sizes *sizes)
{
	for (unsigned form = 0; form < COMMON_FORMS; form++)
		sizes->by_form[form] = size_of_form(sizes, form);
}

void dwi_skip_value(const struct form_sizes *sizes, uint64_t form, struct reader *reader)
{
	if (form == DW_FORM_indirect)
		form = dwi_read_leb128(reader, false);
	switch (form) {
	case DW_FORM_string:
		dwi_read_string(reader);
		break;
	case DW_FORM_exprloc:
	case DW_FORM_block:
		dwi_read_bytes(reader, dwi_read_leb128(reader, false));
		break;
	case DW_FORM_block1:
		dwi_read_bytes(reader, dwi_read_u8(reader));
		break;
	case DW_FORM_block2:
		dwi_read_bytes(reader, dwi_read_u16(reader));
		break;
	case DW_FORM_block4:
		dwi_read_bytes(reader, dwi_read_u32(reader));
		break;
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		dwi_read_leb128(reader, false);
		break;
	default:
		if (size_of_form(sizes, form) == SIZE_VARIES || form == DW_FORM_implicit_const)
			reader->failed = true;
		else
			dwi_read_bytes(reader, size_of_form(sizes, form));
	}
}

/* False at the end of the list. */
static inline bool read_attribute(struct reader *reader, struct attribute_form *attribute)
{
	uint64_t name = dwi_read_leb128(reader, false);
	uint64_t form = dwi_read_leb128(reader, false);

	attribute->name = MIN(name, UINT16_MAX);
	attribute->form = MIN(form, UINT16_MAX);
	if (form == DW_FORM_implicit_const)
		dwi_read_leb128(reader, true);
	return name || form;
}

const uint8_t *dwi_implicit_value(const struct abbreviation *abbreviation, uint32_t index)
{
	struct reader reader = abbreviation->declaration;
	struct attribute_form earlier;

	while (index--)
		read_attribute(&reader, &earlier);
	dwi_read_leb128(&reader, false);
	dwi_read_leb128(&reader, false);
	return reader.next;
}

static void add_attribute(struct abbreviation *abbreviation, const struct attribute_form *attribute)
{
	unsigned bit = attribute->name < QUICK_NAMES ? attribute->name : 0;

	abbreviation->names[bit / 64] |= UINT64_C(1) << bit % 64;
	if (abbreviation->fixed_count != abbreviation->count++ || attribute->size == SIZE_VARIES)
		return;
	if (attribute->name == DW_AT_sibling && attribute->form == DW_FORM_ref4)
		abbreviation->sibling_offset = (int32_t)abbreviation->fixed_size;
	abbreviation->fixed_count++;
	abbreviation->fixed_size += attribute->size;
}

/* Reads what follows the code. */
static enum dwt_status read_abbreviation(const struct form_sizes *sizes, struct reader *reader,
					 struct arena *arena, struct abbreviation **abbreviation)
{
	uint64_t tag = dwi_read_leb128(reader, false);
	struct abbreviation head = { .tag = (int)MIN(tag, INT32_MAX), .sibling_offset = -1 };
	struct attribute_form attributes[MAX_ATTRIBUTES + 1], *next = attributes;

	head.has_children = dwi_read_u8(reader) == DW_CHILDREN_yes;
	head.declaration = *reader;
	for (; read_attribute(reader, next); next++) {
		if (head.count == MAX_ATTRIBUTES)
			return DWT_MALFORMED;
		next->size = next->form < COMMON_FORMS ? sizes->by_form[next->form]
						       : size_of_form(sizes, next->form);
		add_attribute(&head, next);
	}
	if (reader->failed || !tag)
		return DWT_MALFORMED;
	*abbreviation = dwi_arena_alloc(arena, 1, sizeof(head) + head.count * sizeof(*attributes));
	if (!*abbreviation)
		return DWT_NO_MEMORY;
	**abbreviation = head;
	memcpy((*abbreviation)->attributes, attributes, head.count * sizeof(*attributes));
	return DWT_OK;
}

static const struct abbreviation *known(const struct abbreviation_table *table, uint64_t code)
{
	return code < ONE_BYTE_CODES ? table->by_small_code[code]
				     : dwi_map_get(&table->by_code, code);
}

static enum dwt_status read_next(struct abbreviation_table *table, struct arena *arena)
{
	struct reader reader = table->unread;
	uint64_t code = dwi_read_leb128(&reader, false);
	struct abbreviation *abbreviation;

	if (!code || known(table, code))
		return DWT_MALFORMED;
	TRY(read_abbreviation(&table->sizes, &reader, arena, &abbreviation));
	if (code < ONE_BYTE_CODES)
		table->by_small_code[code] = abbreviation;
	else if (!dwi_map_put(&table->by_code, code, abbreviation))
		return DWT_NO_MEMORY;
	table->unread = reader;
	return DWT_OK;
}

enum dwt_status dwi_find_abbreviation(struct abbreviation_table *table, struct arena *arena,
				      uint64_t code, const struct abbreviation **abbreviation)
{
	while (!(*abbreviation = known(table, code)))
		TRY(read_next(table, arena));
	return DWT_OK;
}
