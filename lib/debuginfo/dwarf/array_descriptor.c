/*
 * What has the type of an allocatable, pointer or assumed-shape array is a descriptor, and the
 * elements are elsewhere. DWARF has only formulas that read it. If those fit the layout that the
 * language's row gives, it becomes a struct with a pointer to the elements.
 */
#include "debuginfo/dwarf/info.h"
#include "type/made_up.h"

struct dimension_walk {
	const struct array_descriptor *layout;
	uint64_t rank; /* 0 if that is known only at run time */
	bool is_as_expected;
};

/* Whether the formula has `operation` with that operand, straight after the descriptor's address.
 */
static bool reads_with(Dwarf_Die *die, unsigned name, uint8_t operation, uint64_t operand)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	return dwarf_attr(die, name, &attribute) &&
	       dwarf_getlocation(&attribute, &ops, &count) == 0 && count > 1 &&
	       ops[0].atom == DW_OP_push_object_address && ops[1].atom == operation &&
	       (operation == DW_OP_deref || ops[1].number == operand);
}

static enum dwt_status check_dimension(void *data, Dwarf_Die *die)
{
	struct dimension_walk *walk = data;
	uint64_t start = walk->layout->head_size + walk->rank * walk->layout->dimension_size;

	if (dwarf_tag(die) != DW_TAG_subrange_type)
		return DWT_OK;
	walk->is_as_expected &= reads_with(die, DW_AT_byte_stride, DW_OP_plus_uconst, start);
	return ++walk->rank > MAX_DIMENSIONS ? DWT_LIMIT_EXCEEDED : DWT_OK;
}

static size_t draft_numbers(struct shape_maker maker, const struct descriptor_field *fields,
			    struct member_draft *drafts)
{
	size_t count = 0;

	for (; count < MAX_DESCRIPTOR_FIELDS && fields[count].name; count++) {
		struct text name = { 0 };

		dwi_text_printf(&name, "integer(kind=%u)", fields[count].size);
		drafts[count] = (struct member_draft){
			.name = fields[count].name,
			.offset = fields[count].offset,
			.shape = dwi_make_up_scalar(maker, dwi_types_text(maker.table, &name),
						    DWT_TYPE_INTEGER, fields[count].size),
		};
	}
	return count;
}

/* Such as "descriptor of m::cell(:,:)". The element may be the struct that holds this, half read.
 */
static const char *name_for(struct shape_maker maker, struct shape *element, uint64_t rank)
{
	struct text name = { 0 };

	dwi_text_append(&name, maker.language->array_descriptor->name_prefix);
	if (element->is_made_up || !reader_of(element)->spell(element, &name))
		dwi_text_append(&name, "<unknown>");
	dwi_text_append(&name, rank ? "(:" : "(..");
	for (uint64_t i = 1; i < rank; i++)
		dwi_text_append(&name, ",:");
	dwi_text_append(&name, ")");
	return dwi_types_text(maker.table, &name);
}

static struct shape *make_up_descriptor(struct shape_maker maker, struct shape *element,
					uint64_t rank)
{
	const struct array_descriptor *layout = maker.language->array_descriptor;
	struct member_draft drafts[MAX_DESCRIPTOR_FIELDS + 2];
	size_t count = draft_numbers(maker, layout->dimension, drafts);
	struct shape *dimension =
		dwi_make_up_struct(maker, "__dimension", layout->dimension_size, drafts, count);

	drafts[0] = (struct member_draft){
		.name = layout->data,
		.shape = dwi_make_up_pointer(maker, "type(c_ptr)",
					     dwi_make_up_array(maker, element, 0)),
	};
	count = 1 + draft_numbers(maker, layout->head, drafts + 1);
	drafts[count++] =
		(struct member_draft){ .name = layout->dimensions,
				       .offset = layout->head_size,
				       .shape = dwi_make_up_array(maker, dimension, rank) };
	/* One dimension is not the start of more, as [1] may be in C. */
	if (rank && drafts[count - 1].shape)
		drafts[count - 1].shape->open_end = END_CLOSED;
	return dwi_make_up_struct(maker, name_for(maker, element, rank),
				  layout->head_size + rank * layout->dimension_size, drafts, count);
}

struct shape *dwi_dwarf_array_descriptor(struct dwarf_info *info, Dwarf_Die *array,
					 struct shape *element)
{
	struct shape_maker maker = { types_of(info), dwi_dwarf_language(info, array) };
	struct dimension_walk walk = { maker.language->array_descriptor, 0, true };

	if (!element || !walk.layout || !reads_with(array, DW_AT_data_location, DW_OP_deref, 0) ||
	    dwt_die_walk_children(array, check_dimension, &walk) != DWT_OK ||
	    !walk.is_as_expected ||
	    (!walk.rank &&
	     !reads_with(array, DW_AT_rank, DW_OP_plus_uconst, walk.layout->rank_offset)))
		return NULL;
	return make_up_descriptor(maker, element, walk.rank);
}
