/* Location expressions and lists, as pieces. */
#include "die/internal.h"

static bool read_register(const Dwarf_Op *op, unsigned *reg)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		*reg = op->atom - DW_OP_reg0;
	else if (op->atom == DW_OP_regx)
		*reg = op->number;
	else
		return false;
	return true;
}

/* The operand of DW_OP_addrx or DW_OP_constx is an index into .debug_addr. */
static bool read_indexed(Dwarf_Attribute *attribute, const Dwarf_Op *op, uint64_t *value)
{
	Dwarf_Attribute entry;

	if (dwarf_getlocation_attr(attribute, op, &entry) != 0)
		return false;
	if (dwarf_whatform(&entry) == DW_FORM_addr)
		return dwarf_formaddr(&entry, value) == 0;
	return dwarf_formudata(&entry, value) == 0;
}

static bool read_entry_register(Dwarf_Attribute *attribute, const Dwarf_Op *op, unsigned *reg)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	return dwarf_getlocation_attr(attribute, op, &inner) == 0 &&
	       dwarf_getlocation(&inner, &ops, &count) == 0 && count == 1 &&
	       read_register(ops, reg);
}

/* What the first operation pushes. */
static enum dwt_location_base read_base(Dwarf_Attribute *attribute, const Dwarf_Op *op,
					unsigned *reg, uint64_t *offset)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		*reg = op->atom - DW_OP_breg0;
		*offset = op->number;
		return DWT_BASE_REGISTER;
	}
	switch (op->atom) {
	case DW_OP_bregx:
		*reg = op->number;
		*offset = op->number2;
		return DWT_BASE_REGISTER;
	case DW_OP_fbreg:
		*offset = op->number;
		return DWT_BASE_FRAME;
	case DW_OP_call_frame_cfa:
		return DWT_BASE_CFA;
	case DW_OP_addr:
		*offset = op->number;
		return DWT_BASE_ADDRESS;
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return read_indexed(attribute, op, offset) ? DWT_BASE_ADDRESS : DWT_BASE_OTHER;
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return read_indexed(attribute, op, offset) ? DWT_BASE_CONSTANT : DWT_BASE_OTHER;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return read_entry_register(attribute, op, reg) ? DWT_BASE_ENTRY_VALUE
							       : DWT_BASE_OTHER;
	default:
		return dwi_op_constant(op, offset) ? DWT_BASE_CONSTANT : DWT_BASE_OTHER;
	}
}

/* Adds to *sum the constants that the next operations add; returns the first that is left. */
static const Dwarf_Op *fold_constants(const Dwarf_Op *op, const Dwarf_Op *end, uint64_t *sum)
{
	uint64_t value;

	while (op < end) {
		if (op->atom == DW_OP_plus_uconst) {
			*sum += op->number;
			op++;
		} else if (end - op >= 2 &&
			   (op[1].atom == DW_OP_plus || op[1].atom == DW_OP_minus) &&
			   dwi_op_constant(op, &value)) {
			*sum += op[1].atom == DW_OP_plus ? value : -value;
			op += 2;
		} else {
			break;
		}
	}
	return op;
}

struct location_walk {
	Dwarf_Die *die;
	Dwarf_Attribute attribute;
	Dwarf_Addr low, high;
	enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece);
	void *data;
};

static bool loads_pointer(struct location_walk *walk, const Dwarf_Op *op)
{
	return op->atom == DW_OP_deref ||
	       (op->atom == DW_OP_deref_size && op->number == dwi_die_address_size(walk->die));
}

/* Fills in what piece->ops say, if they have the form that a piece can hold. */
static void interpret(struct location_walk *walk, struct dwt_location_piece *piece)
{
	const Dwarf_Op *op = piece->ops, *end = op + piece->op_count;
	uint64_t offset = 0, indirect_offset = 0;
	enum dwt_location_base base;
	bool is_indirect = false;
	unsigned reg = 0;

	if (piece->op_count == 1 && read_register(op, &piece->reg)) {
		piece->base = DWT_BASE_REGISTER;
		piece->is_value = true;
		return;
	}
	piece->base = DWT_BASE_OTHER;
	piece->is_value = end[-1].atom == DW_OP_stack_value || op->atom == DW_OP_implicit_value;
	if (end[-1].atom == DW_OP_stack_value)
		end--;
	base = read_base(&walk->attribute, op++, &reg, &offset);
	if (op < end &&
	    (op->atom == DW_OP_form_tls_address || op->atom == DW_OP_GNU_push_tls_address) &&
	    (base == DWT_BASE_CONSTANT || base == DWT_BASE_ADDRESS)) {
		base = DWT_BASE_TLS;
		op++;
	}
	op = fold_constants(op, end, &offset);
	if (op < end && loads_pointer(walk, op)) {
		is_indirect = true;
		op = fold_constants(op + 1, end, &indirect_offset);
	}
	if (op != end || base == DWT_BASE_OTHER ||
	    (base == DWT_BASE_CONSTANT && (is_indirect || !piece->is_value)))
		return;
	piece->base = base;
	piece->reg = reg;
	piece->offset = offset;
	piece->is_indirect = is_indirect;
	piece->indirect_offset = indirect_offset;
}

static bool ends_piece(const Dwarf_Op *op)
{
	return op->atom == DW_OP_piece || op->atom == DW_OP_bit_piece;
}

static enum dwt_status visit_pieces(struct location_walk *walk, const Dwarf_Op *ops, size_t count)
{
	uint64_t bit_offset = 0;
	size_t start = 0;

	do {
		struct dwt_location_piece piece = {
			.struct_size = sizeof(piece),
			.low = walk->low,
			.high = walk->high,
			.bit_offset = bit_offset,
		};
		size_t end = start;

		while (end < count && !ends_piece(&ops[end]))
			end++;
		if (end > start) {
			piece.ops = &ops[start];
			piece.op_count = end - start;
			interpret(walk, &piece);
		}
		if (end < count) {
			piece.bit_size = ops[end].number * (ops[end].atom == DW_OP_piece ? 8 : 1);
			/* Bits from the middle of a register are not that register's value. */
			if (ops[end].atom == DW_OP_bit_piece && ops[end].number2 && piece.op_count)
				piece.base = DWT_BASE_OTHER;
		}
		/* Among several pieces, one without a size must not pass for the whole variable. */
		if (piece.bit_size || piece.op_count == count)
			TRY(walk->visit(walk->data, &piece));
		bit_offset += piece.bit_size;
		start = end + 1;
	} while (start < count);
	return DWT_OK;
}

/* libdw refuses an operation that it does not know, such as DW_OP_GNU_uninit in 0.188. */
static enum dwt_status visit_undecoded(struct location_walk *walk)
{
	struct dwt_location_piece piece = {
		.struct_size = sizeof(piece),
		.low = walk->low,
		.high = walk->high,
		.base = DWT_BASE_OTHER,
	};

	return walk->visit(walk->data, &piece);
}

static enum dwt_status visit_expression(struct location_walk *walk)
{
	Dwarf_Block block;
	Dwarf_Op *ops;
	size_t count;

	walk->high = UINT64_MAX;
	/* Go uses a form that libdw refuses from DWARF 4 on. Short blocks are alike in both. */
	if (walk->attribute.form == DW_FORM_block1 &&
	    dwarf_formblock(&walk->attribute, &block) == 0 && block.length <= INT8_MAX)
		walk->attribute.form = DW_FORM_exprloc;
	if (dwarf_getlocation(&walk->attribute, &ops, &count) == 0)
		return visit_pieces(walk, ops, count);
	return dwarf_formblock(&walk->attribute, &block) == 0 ? visit_undecoded(walk)
							      : DWT_MALFORMED;
}

static enum dwt_status visit_list(struct location_walk *walk)
{
	ptrdiff_t offset = 0, next;
	Dwarf_Addr base;
	Dwarf_Op *ops;
	size_t count;

	if (dwi_list_is_astray(&walk->attribute))
		return DWT_MALFORMED;
	while ((next = dwarf_getlocations(&walk->attribute, offset, &base, &walk->low, &walk->high,
					  &ops, &count)) != 0) {
		if (next > 0) {
			offset = next;
			TRY(visit_pieces(walk, ops, count));
		} else {
			TRY(dwi_skip_location_entry(&walk->attribute, &offset));
			TRY(visit_undecoded(walk));
		}
		walk->low = walk->high = 0;
	}
	return DWT_OK;
}

enum dwt_status
dwt_die_walk_locations(Dwarf_Die *die, unsigned attribute,
		       enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece),
		       void *data)
{
	struct location_walk walk = { .die = die, .visit = visit, .data = data };

	if (!dwarf_attr(die, attribute, &walk.attribute))
		return dwarf_tag(die) > 0 ? DWT_NOT_FOUND : DWT_MALFORMED;
	return dwi_attribute_is_list(&walk.attribute) ? visit_list(&walk) : visit_expression(&walk);
}

struct piece_filter {
	uint64_t pc;
	enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece);
	void *data;
	bool is_somewhere;
};

static enum dwt_status visit_if_current(void *data, const struct dwt_location_piece *piece)
{
	struct piece_filter *filter = data;

	if (filter->pc < piece->low || filter->pc >= piece->high || piece->base == DWT_BASE_NONE)
		return DWT_OK;
	filter->is_somewhere = true;
	return filter->visit(filter->data, piece);
}

enum dwt_status dwt_die_walk_location_at(
	Dwarf_Die *variable, uint64_t link_pc,
	enum dwt_status (*visit)(void *data, const struct dwt_location_piece *piece), void *data)
{
	struct piece_filter filter = { .pc = link_pc, .visit = visit, .data = data };
	struct dwt_location_piece constant = {
		.struct_size = sizeof(constant),
		.high = UINT64_MAX,
		.base = DWT_BASE_CONSTANT,
		.is_value = true,
	};
	enum dwt_status status;
	uint64_t value;

	if (dwarf_hasattr(variable, DW_AT_location)) {
		TRY(dwt_die_walk_locations(variable, DW_AT_location, visit_if_current, &filter));
		return filter.is_somewhere ? DWT_OK : DWT_NOT_FOUND;
	}
	status = dwi_die_inherit_number(variable, DW_AT_const_value, &value);
	if (status != DWT_OK)
		return status == DWT_UNSUPPORTED ? DWT_NOT_FOUND : status;
	constant.offset = value;
	return visit(data, &constant);
}

bool dwi_die_split_chain(Dwarf_Die *die, const struct dwt_location_piece *piece,
			 struct dwt_location_piece *head, int64_t *offset, bool *is_value)
{
	struct location_walk walk = { .die = die };
	const Dwarf_Op *end, *load;
	uint64_t sum = 0;

	if (piece->op_count < 3 || !dwarf_attr(die, DW_AT_location, &walk.attribute))
		return false;
	load = end = piece->ops + piece->op_count;
	*is_value = end[-1].atom == DW_OP_stack_value;
	while (--load > piece->ops && !loads_pointer(&walk, load))
		continue;
	if (load == piece->ops ||
	    fold_constants(load + 1, end - *is_value, &sum) != end - *is_value)
		return false;
	*head = *piece;
	head->op_count = (size_t)(load - piece->ops);
	*offset = (int64_t)sum;
	interpret(&walk, head);
	return head->base != DWT_BASE_OTHER && head->is_indirect;
}
