/* AArch64 exclusive, ordered and atomic accesses, and the memory copy and set instructions. */
#include "arch/aarch64/decode.h"

static unsigned scale_of(const struct a64 *a64)
{
	return field(a64, 31, 30);
}

static void emit_atomic(struct a64 *a64, unsigned size, enum dwt_direction direction)
{
	emit_memory(a64->out, rn(a64), 0, size, direction)->flags = MEMORY_ATOMIC;
}

static bool print_address(struct a64 *a64)
{
	SAY(a64, " [%s]", dwi_a64_name_or_sp(rn(a64), 8));
	return true;
}

/* A load or store of Rt, and of Rt2 after it if count is 2. */
static bool transfer(struct a64 *a64, bool is_load, unsigned count)
{
	unsigned size = 1U << scale_of(a64);

	emit_atomic(a64, count * size, is_load ? DWT_DIRECTION_READ : DWT_DIRECTION_WRITE);
	for (unsigned i = 0; i < count; i++) {
		unsigned number = i ? ra(a64) : rd(a64);

		if (is_load)
			emit_load(a64->out, size, as_destination(number), 0)->imm = i * size;
		else
			store_general(a64, number, size, i * size);
		SAY(a64, " %s,", dwi_a64_name(number, size));
	}
	return print_address(a64);
}

static void print_swap_mnemonic(struct a64 *a64, const char *name, const char *suffix)
{
	SAY(a64, "%s%s%s%s", name, flag(a64, 22) ? "a" : "", flag(a64, 15) ? "l" : "", suffix);
}

static bool compare_and_swap(struct a64 *a64)
{
	unsigned size = 1U << scale_of(a64);
	struct instruction *out = a64->out;

	emit_atomic(a64, size, DWT_DIRECTION_READ_WRITE);
	emit_load(out, size, REG_TEMP1, 0);
	emit(out, OP_SELECT, size, REG_TEMP0, REG_TEMP1, as_source(rd(a64)));
	emit_store(out, size, REG_TEMP0, 0);
	emit_copy(out, size, as_destination(rm(a64)), REG_TEMP1);
	out->reads = general_bit(rm(a64));
	print_swap_mnemonic(a64, "cas", size_suffix(scale_of(a64)));
	SAY(a64, " %s, %s,", dwi_a64_name(rm(a64), size), dwi_a64_name(rd(a64), size));
	return print_address(a64);
}

static bool compare_and_swap_pair(struct a64 *a64)
{
	unsigned size = 4U << scale_of(a64), old = rm(a64), new = rd(a64);
	struct instruction *out = a64->out;

	if (old % 2 || new % 2)
		return false;
	emit_atomic(a64, 2 * size, DWT_DIRECTION_READ_WRITE);
	emit_load(out, size, old, 0);
	emit_load(out, size, as_destination(old + 1), 0)->imm = size;
	emit_store(out, 2 * size, REG_NONE, 0);
	out->reads =
		general_bit(old) | general_bit(old + 1) | general_bit(new) | general_bit(new + 1);
	print_swap_mnemonic(a64, "casp", "");
	SAY(a64, " %s, %s, %s, %s,", dwi_a64_name(old, size), dwi_a64_name(old + 1, size),
	    dwi_a64_name(new, size), dwi_a64_name(new + 1, size));
	return print_address(a64);
}

bool dwi_a64_exclusive(struct a64 *a64)
{
	static const char *const ordered[4] = { "stllr", "stlr", "ldlar", "ldar" };
	static const char *const exclusive[4] = { "stx", "stlx", "ldx", "ldax" };
	bool is_load = flag(a64, 22), is_pair = flag(a64, 21);
	unsigned variant = 2 * is_load + flag(a64, 15), scale = scale_of(a64);

	if (flag(a64, 23)) {
		if (is_pair)
			return compare_and_swap(a64);
		SAY(a64, "%s%s", ordered[variant], size_suffix(scale));
		return transfer(a64, is_load, 1);
	}
	if (is_pair && scale < 2)
		return compare_and_swap_pair(a64);
	SAY(a64, "%s%c%s", exclusive[variant], is_pair ? 'p' : 'r', size_suffix(scale));
	if (!is_load) {
		a64->out->clobbers = general_bit(rm(a64));
		SAY(a64, " %s,", dwi_a64_name(rm(a64), 4));
	}
	return transfer(a64, is_load, 1 + is_pair);
}

enum atomic_opcode {
	ATOMIC_ADD,
	ATOMIC_CLEAR,
	ATOMIC_XOR,
	ATOMIC_SET,
	/* Between them, the maxima and minima. */
	ATOMIC_SWAP = 8,
	ATOMIC_LOAD = 12,
};

static void print_atomic(struct a64 *a64, enum atomic_opcode opcode)
{
	static const char *const names[] = { "add",  "clr",  "eor",  "set", "smax",
					     "smin", "umax", "umin", "swp" };
	unsigned size = 1U << scale_of(a64);
	bool discards = opcode != ATOMIC_SWAP && rd(a64) == 31 && !flag(a64, 23);

	SAY(a64, "%s%s%s%s%s %s,",
	    opcode == ATOMIC_SWAP ? ""
	    : discards		  ? "st"
				  : "ld",
	    names[opcode], flag(a64, 23) ? "a" : "", flag(a64, 22) ? "l" : "",
	    size_suffix(scale_of(a64)), dwi_a64_name(rm(a64), size));
	if (!discards)
		SAY(a64, " %s,", dwi_a64_name(rd(a64), size));
}

/* The read-modify-write instructions of the large system extensions, and ldapr. */
bool dwi_a64_atomic(struct a64 *a64)
{
	static const uint8_t kinds[4] = { OP_ADD, OP_AND, OP_XOR, OP_OR };
	enum atomic_opcode opcode = field(a64, 15, 12);
	unsigned size = 1U << scale_of(a64);
	struct source operand = as_source(rm(a64));
	struct instruction *out = a64->out;

	if (opcode == ATOMIC_LOAD) {
		SAY(a64, "ldapr%s", size_suffix(scale_of(a64)));
		return transfer(a64, true, 1);
	}
	if (opcode > ATOMIC_SWAP)
		return false;
	emit_atomic(a64, size, DWT_DIRECTION_READ_WRITE);
	emit_load(out, size, REG_TEMP1, 0);
	if (opcode == ATOMIC_CLEAR) {
		emit(out, OP_XOR, size, REG_TEMP0, emit_in_register(a64->out, operand, REG_TEMP0),
		     from_immediate(low_bits(8 * size)));
		operand = from_register(REG_TEMP0);
	}
	if (opcode == ATOMIC_SWAP) {
		store_general(a64, rm(a64), size, 0);
	} else {
		emit(out, opcode <= ATOMIC_SET ? kinds[opcode] : OP_SELECT, size, REG_TEMP0,
		     REG_TEMP1, operand);
		emit_store(out, size, REG_TEMP0, 0);
	}
	if (rd(a64) != 31)
		emit_copy(out, size, rd(a64), REG_TEMP1);
	if (a64->line.text)
		print_atomic(a64, opcode);
	return print_address(a64);
}

/* How far the registers have come, and whether they hold a start or an end, is up to the core. */
static void emit_span(struct a64 *a64, uint8_t base, enum dwt_direction direction)
{
	struct memory_operand *memory = emit_memory(a64->out, base, 0, 1, direction);

	memory->flags = MEMORY_REPEATED | MEMORY_INEXACT;
	memory->data_class = DATA_ANY;
	emit_opaque_access(a64->out, a64->out->memory_count - 1);
	a64->out->clobbers |= REG_BIT(base);
}

bool dwi_a64_copy_or_set(struct a64 *a64)
{
	bool is_set = field(a64, 23, 22) == 3;
	unsigned stage = is_set ? field(a64, 15, 14) : field(a64, 23, 22);
	const char *to = dwi_a64_name(rd(a64), 8), *from = dwi_a64_name(rm(a64), 8);
	const char *count = dwi_a64_name(rn(a64), 8);

	if (stage == 3 || rd(a64) == 31 || rn(a64) == 31 || (!is_set && rm(a64) == 31))
		return false;
	emit_span(a64, rd(a64), DWT_DIRECTION_WRITE);
	a64->out->reads = REG_BIT(rn(a64)) | general_bit(rm(a64));
	a64->out->clobbers |= REG_BIT(rn(a64));
	if (is_set) {
		SAY(a64, "set%s%c [%s]!, %s!, %s", flag(a64, 26) ? "g" : "", "pme"[stage], to,
		    count, from);
		return true;
	}
	emit_span(a64, rm(a64), DWT_DIRECTION_READ);
	SAY(a64, "cpy%s%c [%s]!, [%s]!, %s!", flag(a64, 26) ? "" : "f", "pme"[stage], to, from,
	    count);
	return true;
}
