/* AArch64 loads and stores of one register or a pair. */
#include "arch/aarch64/decode.h"

#include <inttypes.h>

/* As pairs, tags and 9-bit offsets encode it, but for their unprivileged or unscaled forms. */
enum addressing {
	INDEX_POST = 1,
	INDEX_NONE,
	INDEX_PRE,
};

/* What is moved, whatever the addressing. */
struct transfer {
	unsigned scale;		/* each register takes 1 << scale bytes of memory */
	unsigned register_size; /* of a general register */
	bool is_load, is_signed, is_vector, is_prefetch, is_pair;
};

/* From the size and opc fields of the single-register forms. */
static bool read_transfer(const struct a64 *a64, struct transfer *transfer)
{
	unsigned scale = field(a64, 31, 30), opcode = field(a64, 23, 22);

	*transfer = (struct transfer){ .scale = scale, .is_vector = flag(a64, 26) };
	if (transfer->is_vector) {
		transfer->is_load = opcode & 1;
		transfer->scale += opcode >= 2 ? 4 : 0;
		return transfer->scale <= 4;
	}
	transfer->is_load = opcode != 0;
	transfer->is_prefetch = scale == 3 && opcode == 2;
	transfer->is_signed = opcode >= 2 && !transfer->is_prefetch;
	transfer->register_size = scale == 3 || opcode == 2 ? 8 : 4;
	return opcode != 3 || scale < 2;
}

static void print_register(struct a64 *a64, const struct transfer *transfer, unsigned number)
{
	static const char *const hints[4] = { "pld", "pli", "pst" };

	if (transfer->is_vector)
		SAY(a64, " %c%u,", "bhsdq"[transfer->scale], number);
	else if (!transfer->is_prefetch)
		SAY(a64, " %s,", dwi_a64_name(number, transfer->register_size));
	else if (hints[number / 8] && number % 8 < 6)
		SAY(a64, " %sl%u%s,", hints[number / 8], number % 8 / 2 + 1,
		    number % 2 ? "strm" : "keep");
	else
		SAY(a64, " #0x%02x,", number);
}

/* The mnemonic, whose middle is `form`, and the registers. */
static void print_transfer(struct a64 *a64, const struct transfer *transfer, const char *form)
{
	if (!a64->line.text)
		return;
	if (transfer->is_prefetch)
		SAY(a64, "%s", form[0] == 'u' ? "prfum" : "prfm");
	else
		SAY(a64, "%s%s", transfer->is_load ? "ld" : "st", form);
	if (transfer->is_signed)
		SAY(a64, "s%c", "bhw"[transfer->scale]);
	else if (!transfer->is_vector)
		SAY(a64, "%s", size_suffix(transfer->scale));
	print_register(a64, transfer, rd(a64));
	if (transfer->is_pair)
		print_register(a64, transfer, ra(a64));
}

static void move_register(struct a64 *a64, const struct transfer *transfer, unsigned number,
			  int64_t offset)
{
	unsigned size = 1U << transfer->scale;
	uint8_t reg = transfer->is_vector ? REG_VECTOR0 + number : as_destination(number);

	if (transfer->is_load) {
		struct op *load = emit_load(a64->out, size, reg, 0);

		load->imm = offset;
		load->flags = transfer->is_signed ? OP_SIGNED : 0;
		if (transfer->is_signed && transfer->register_size == 4)
			emit_copy(a64->out, 4, reg, reg);
	} else if (transfer->is_vector) {
		emit_store(a64->out, size, reg, 0)->imm = offset;
	} else {
		store_general(a64, number, size, offset);
	}
}

static struct memory_operand *emit_transfer(struct a64 *a64, const struct transfer *transfer,
					    uint8_t base, int64_t displacement)
{
	unsigned size = 1U << transfer->scale;
	struct memory_operand *memory =
		emit_memory(a64->out, base, displacement, size << transfer->is_pair,
			    transfer->is_load ? DWT_DIRECTION_READ : DWT_DIRECTION_WRITE);

	if (transfer->is_prefetch) {
		memory->size = 1;
		memory->flags = MEMORY_PREFETCH;
		memory->data_class = DATA_ANY;
		return memory;
	}
	if (transfer->is_vector)
		memory->data_class = size == 1 || size == 16 ? DATA_ANY : DATA_FLOAT;
	move_register(a64, transfer, rd(a64), 0);
	if (transfer->is_pair)
		move_register(a64, transfer, ra(a64), size);
	return memory;
}

/* Writes the base back, if the indexing says so, and prints the address. */
static void finish_indexing(struct a64 *a64, enum addressing indexing, int64_t offset)
{
	const char *base = dwi_a64_name_or_sp(rn(a64), 8);

	if (indexing != INDEX_NONE)
		emit_step(a64->out, rn(a64), offset);
	if (indexing == INDEX_POST)
		SAY(a64, " [%s], #%" PRId64, base, offset);
	else if (offset || indexing == INDEX_PRE)
		SAY(a64, " [%s, #%" PRId64 "]%s", base, offset, indexing == INDEX_PRE ? "!" : "");
	else
		SAY(a64, " [%s]", base);
}

static bool transfer_at_offset(struct a64 *a64, const struct transfer *transfer, const char *form,
			       enum addressing indexing, int64_t offset)
{
	print_transfer(a64, transfer, form);
	emit_transfer(a64, transfer, rn(a64), indexing == INDEX_POST ? 0 : offset);
	finish_indexing(a64, indexing, offset);
	return true;
}

static bool scaled_offset(struct a64 *a64)
{
	struct transfer transfer;

	return read_transfer(a64, &transfer) &&
	       transfer_at_offset(a64, &transfer, "r", INDEX_NONE,
				  (int64_t)field(a64, 21, 10) << transfer.scale);
}

static bool short_offset(struct a64 *a64)
{
	static const char *const forms[4] = { "ur", "r", "tr", "r" };
	unsigned mode = field(a64, 11, 10);
	struct transfer transfer;

	return read_transfer(a64, &transfer) && !(transfer.is_prefetch && mode) &&
	       transfer_at_offset(a64, &transfer, forms[mode], mode ? mode : INDEX_NONE,
				  signed_field(a64, 20, 12));
}

/* ldapur and stlur. */
static bool ordered_offset(struct a64 *a64)
{
	struct transfer transfer;

	if (!read_transfer(a64, &transfer) || transfer.is_prefetch)
		return false;
	transfer_at_offset(a64, &transfer, transfer.is_load ? "apur" : "lur", INDEX_NONE,
			   signed_field(a64, 20, 12));
	a64->out->memory[0].flags |= MEMORY_ATOMIC;
	return true;
}

/* ldraa and ldrab. */
static bool authenticated_load(struct a64 *a64)
{
	struct transfer transfer = { .scale = 3, .register_size = 8, .is_load = true };

	return transfer_at_offset(a64, &transfer, flag(a64, 23) ? "rab" : "raa",
				  flag(a64, 11) ? INDEX_PRE : INDEX_NONE,
				  8 * sign_extend(flag(a64, 22) << 9 | field(a64, 20, 12), 10));
}

static bool register_offset(struct a64 *a64)
{
	unsigned option = field(a64, 15, 13);
	bool is_scaled = flag(a64, 12), is_wide = option & 1;
	struct transfer transfer;

	if (!read_transfer(a64, &transfer) || !(option & 2))
		return false;

	struct memory_operand *memory = emit_transfer(a64, &transfer, rn(a64), 0);

	if (rm(a64) != 31) {
		memory->index = rm(a64);
		memory->scale = is_scaled ? 1 << transfer.scale : 1;
		if (!is_wide)
			memory->flags |= option & 4 ? MEMORY_INDEX_S32 : MEMORY_INDEX_U32;
	}
	print_transfer(a64, &transfer, "r");
	SAY(a64, " [%s, %s", dwi_a64_name_or_sp(rn(a64), 8),
	    dwi_a64_name(rm(a64), is_wide ? 8 : 4));
	if (option != 3 || is_scaled)
		SAY(a64, ", %s", option == 3 ? "lsl" : dwi_a64_extend_name(option));
	if (is_scaled)
		SAY(a64, " #%u", transfer.scale);
	SAY(a64, "]");
	return true;
}

static bool literal(struct a64 *a64)
{
	unsigned opcode = field(a64, 31, 30);
	uint64_t address = a64->out->address + 4 * (uint64_t)signed_field(a64, 23, 5);
	struct transfer transfer = { .scale = 2 + opcode, .is_load = true, .is_vector = true };

	if (!flag(a64, 26))
		transfer = (struct transfer){ .scale = 2 + opcode % 2,
					      .register_size = opcode ? 8 : 4,
					      .is_load = true,
					      .is_signed = opcode == 2,
					      .is_prefetch = opcode == 3 };
	if (transfer.scale > 4)
		return false;
	emit_transfer(a64, &transfer, REG_NONE, (int64_t)address)->flags |= MEMORY_PC_RELATIVE;
	print_transfer(a64, &transfer, "r");
	SAY(a64, " 0x%" PRIx64, address);
	return true;
}

static bool pair(struct a64 *a64)
{
	unsigned opcode = field(a64, 31, 30), mode = field(a64, 24, 23);
	struct transfer transfer = { .is_load = flag(a64, 22),
				     .is_vector = flag(a64, 26),
				     .is_pair = true };
	bool is_special = opcode == 1 && !transfer.is_vector;
	bool stores_tag = is_special && !transfer.is_load;

	if (opcode == 3 || (is_special && !mode))
		return false;
	transfer.scale = 2 + (transfer.is_vector ? opcode : opcode == 2 || stores_tag);
	transfer.register_size = opcode ? 8 : 4;
	transfer.is_signed = is_special && transfer.is_load;
	return transfer_at_offset(a64, &transfer,
				  stores_tag ? "gp"
				  : mode     ? "p"
					     : "np",
				  mode ? mode : INDEX_NONE,
				  signed_field(a64, 21, 15) * (1 << (transfer.scale + stores_tag)));
}

/* An access to the tags alone leaves the data as it is, and so counts as a hint. */
static bool tags(struct a64 *a64)
{
	static const char *const names[8] = { "stg",   "stzg", "st2g", "stz2g",
					      "stzgm", "ldg",  "stgm", "ldgm" };
	unsigned opcode = field(a64, 23, 22), mode = field(a64, 11, 10);
	bool is_load = !mode && opcode % 2, zeroes = mode ? opcode % 2 : opcode == 0;
	int64_t offset = 16 * signed_field(a64, 20, 12);
	struct memory_operand *memory =
		emit_memory(a64->out, rn(a64), mode == INDEX_POST ? 0 : offset,
			    !zeroes	  ? 1
			    : opcode == 3 ? 32
					  : 16,
			    is_load ? DWT_DIRECTION_READ : DWT_DIRECTION_WRITE);

	memory->data_class = DATA_ANY;
	memory->flags = !zeroes ? MEMORY_PREFETCH : mode ? 0 : MEMORY_REPEATED;
	emit_opaque_access(a64->out, 0);
	if (is_load)
		a64->out->clobbers = general_bit(rd(a64));
	SAY(a64, "%s %s,", names[4 * !mode + opcode],
	    mode ? dwi_a64_name_or_sp(rd(a64), 8) : dwi_a64_name(rd(a64), 8));
	finish_indexing(a64, mode ? mode : INDEX_NONE, offset);
	return true;
}

const struct encoding dwi_a64_memory[] = {
	{ 0x3b000000, 0x39000000, scaled_offset },
	{ 0x3a000000, 0x28000000, pair },
	{ 0x3b200000, 0x38000000, short_offset },
	{ 0x3b200c00, 0x38200800, register_offset },
	{ 0x3b000000, 0x18000000, literal },
	{ 0x3f000000, 0x08000000, dwi_a64_exclusive },
	{ 0x3f200c00, 0x38200000, dwi_a64_atomic },
	{ 0x3f200c00, 0x19000000, ordered_offset },
	{ 0xff200400, 0xf8200400, authenticated_load },
	{ 0xbf200000, 0x0c000000, dwi_a64_structures },
	{ 0xbf000000, 0x0d000000, dwi_a64_one_structure },
	{ 0xff200000, 0xd9200000, tags },
	{ 0xfb200c00, 0x19000400, dwi_a64_copy_or_set },
	{ 0, 0, NULL },
};
