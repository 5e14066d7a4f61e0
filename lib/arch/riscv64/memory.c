/* RISC-V's loads, stores and atomics. A row's size is that of the access. */
#include "arch/riscv64/decode.h"

enum {
	USUAL_BLOCK_SIZE = 64
};

static struct memory_operand *access_at(const struct decoding *at, int64_t offset, unsigned size,
					enum dwt_direction direction)
{
	return emit_memory(at->out, rv_source(rv_rs1(at)).reg, offset, size, direction);
}

static int64_t store_offset(const struct decoding *at)
{
	return sign_extend(bits_of(at->word, 31, 25) << 5 | rv_rd(at), 12);
}

/* Its kind is the flags of the load. */
static void load(const struct decoding *at)
{
	access_at(at, rv_immediate(at), at->pattern->size, DWT_DIRECTION_READ);
	emit_load(at->out, at->pattern->size, rv_destination(at), 0)->flags = at->pattern->kind;
}

static void store_second(const struct decoding *at, unsigned size)
{
	emit_store(at->out, size, emit_in_register(at->out, rv_source(rv_rs2(at)), REG_TEMP0), 0);
}

static void store(const struct decoding *at)
{
	access_at(at, store_offset(at), at->pattern->size, DWT_DIRECTION_WRITE);
	store_second(at, at->pattern->size);
}

/* From here on, a row's kind is a direction. */
static void move_float(const struct decoding *at)
{
	bool is_load = at->pattern->kind == DWT_DIRECTION_READ;

	access_at(at, is_load ? rv_immediate(at) : store_offset(at), at->pattern->size,
		  at->pattern->kind)
		->data_class = DATA_FLOAT;
	emit_opaque_access(at->out, 0);
}

/* Only the processor knows how many elements there are, or where the others lie. */
static void move_vector(const struct decoding *at)
{
	struct memory_operand *memory =
		access_at(at, 0, 1U << bits_of(at->word, 13, 12), at->pattern->kind);
	bool is_indexed = bits_of(at->word, 26, 26);

	memory->data_class = DATA_ANY;
	memory->flags = MEMORY_REPEATED | (is_indexed ? MEMORY_INEXACT : 0);
	/* With indexes, the width is theirs and not the data's. */
	if (is_indexed)
		memory->size = 1;
	dwi_rv_opaque(at);
	emit_opaque_access(at->out, 0);
}

void dwi_rv_prefetch(const struct decoding *at)
{
	struct memory_operand *memory = access_at(at, store_offset(at), 1, at->pattern->kind);

	memory->flags = MEMORY_PREFETCH;
	memory->data_class = DATA_ANY;
}

static void zero_block(const struct decoding *at)
{
	struct memory_operand *memory = access_at(at, 0, USUAL_BLOCK_SIZE, at->pattern->kind);

	memory->flags = MEMORY_REPEATED;
	memory->data_class = DATA_ANY;
	emit_opaque_access(at->out, 0);
}

/* Returns the size. */
static unsigned atomic_access(const struct decoding *at, enum dwt_direction direction)
{
	unsigned size = 1U << bits_of(at->word, 13, 12);

	access_at(at, 0, size, direction)->flags = MEMORY_ATOMIC;
	return size;
}

static void load_reserved(const struct decoding *at)
{
	emit_load(at->out, atomic_access(at, DWT_DIRECTION_READ), rv_destination(at), 0)->flags =
		OP_SIGNED;
}

static void store_conditional(const struct decoding *at)
{
	store_second(at, atomic_access(at, DWT_DIRECTION_WRITE));
	emit_clobber(at->out, rv_destination(at));
}

/* Its kind is the operation; OP_COPY for a swap. */
static void update(const struct decoding *at)
{
	unsigned size = atomic_access(at, DWT_DIRECTION_READ_WRITE);

	emit_load(at->out, size, REG_TEMP1, 0)->flags = OP_SIGNED;
	if (at->pattern->kind == OP_COPY) {
		store_second(at, size);
	} else {
		emit(at->out, at->pattern->kind, size, REG_TEMP0, REG_TEMP1, rv_source(rv_rs2(at)));
		emit_store(at->out, size, REG_TEMP0, 0);
	}
	if (rv_rd(at) != RV_ZERO)
		emit_copy(at->out, 8, rv_rd(at), REG_TEMP1);
}

static void swap_pair(const struct decoding *at)
{
	access_at(at, 0, 16, DWT_DIRECTION_READ_WRITE)->flags = MEMORY_ATOMIC;
	emit_opaque_access(at->out, 0);
	if (rv_rd(at) != RV_ZERO)
		at->out->clobbers = REG_BIT(rv_rd(at)) | REG_BIT(rv_rd(at) | 1);
}

const struct pattern dwi_rv_load[] = {
	{ FUNCT3(3), "ld %d,%m", load, 0, 8 },
	{ FUNCT3(2), "lw %d,%m", load, OP_SIGNED, 4 },
	{ FUNCT3(4), "lbu %d,%m", load, 0, 1 },
	{ FUNCT3(5), "lhu %d,%m", load, 0, 2 },
	{ FUNCT3(6), "lwu %d,%m", load, 0, 4 },
	{ FUNCT3(0), "lb %d,%m", load, OP_SIGNED, 1 },
	{ FUNCT3(1), "lh %d,%m", load, OP_SIGNED, 2 },
	{ RV_UNKNOWN },
};

const struct pattern dwi_rv_store[] = {
	{ FUNCT3(3), "sd %t,%m", store, 0, 8 },
	{ FUNCT3(2), "sw %t,%m", store, 0, 4 },
	{ FUNCT3(0), "sb %t,%m", store, 0, 1 },
	{ FUNCT3(1), "sh %t,%m", store, 0, 2 },
	{ RV_UNKNOWN },
};

const struct pattern dwi_rv_load_float[] = {
	{ FUNCT3(3), "fld %D,%m", move_float, DWT_DIRECTION_READ, 8 },
	{ FUNCT3(2), "flw %D,%m", move_float, DWT_DIRECTION_READ, 4 },
	{ FUNCT3(1), "flh %D,%m", move_float, DWT_DIRECTION_READ, 2 },
	{ FUNCT3(4), "flq %D,%m", move_float, DWT_DIRECTION_READ, 16 },
	{ 0xfff00000, 0x02000000, "vle%e.v %v,(%s)", move_vector, DWT_DIRECTION_READ, 0 },
	{ 0xfe000000, 0x0a000000, "vlse%e.v %v,(%s),%t", move_vector, DWT_DIRECTION_READ, 0 },
	{ 0xfe000000, 0x06000000, "vluxei%e.v %v,(%s),%w", move_vector, DWT_DIRECTION_READ, 0 },
	{ 0x0c000000, 0x08000000, ".insn 0x%x # (%s),%t", move_vector, DWT_DIRECTION_READ, 0 },
	{ 0, 0, ".insn 0x%x # (%s)", move_vector, DWT_DIRECTION_READ, 0 },
};

const struct pattern dwi_rv_store_float[] = {
	{ FUNCT3(3), "fsd %T,%m", move_float, DWT_DIRECTION_WRITE, 8 },
	{ FUNCT3(2), "fsw %T,%m", move_float, DWT_DIRECTION_WRITE, 4 },
	{ FUNCT3(1), "fsh %T,%m", move_float, DWT_DIRECTION_WRITE, 2 },
	{ FUNCT3(4), "fsq %T,%m", move_float, DWT_DIRECTION_WRITE, 16 },
	{ 0xfff00000, 0x02000000, "vse%e.v %v,(%s)", move_vector, DWT_DIRECTION_WRITE, 0 },
	{ 0xfe000000, 0x0a000000, "vsse%e.v %v,(%s),%t", move_vector, DWT_DIRECTION_WRITE, 0 },
	{ 0xfe000000, 0x06000000, "vsuxei%e.v %v,(%s),%w", move_vector, DWT_DIRECTION_WRITE, 0 },
	{ 0x0c000000, 0x08000000, ".insn 0x%x # (%s),%t", move_vector, DWT_DIRECTION_WRITE, 0 },
	{ 0, 0, ".insn 0x%x # (%s)", move_vector, DWT_DIRECTION_WRITE, 0 },
};

/* Of any width up to 8 bytes. */
#define ATOMIC(f5) 0xf8004000, (uint32_t)(f5) << 27

const struct pattern dwi_rv_atomic[] = {
	{ ATOMIC(0x02), "lr.%z%o %d,(%s)", load_reserved, 0, 0 },
	{ ATOMIC(0x03), "sc.%z%o %d,%t,(%s)", store_conditional, 0, 0 },
	{ ATOMIC(0x01), "amoswap.%z%o %d,%t,(%s)", update, OP_COPY, 0 },
	{ ATOMIC(0x00), "amoadd.%z%o %d,%t,(%s)", update, OP_ADD, 0 },
	{ ATOMIC(0x04), "amoxor.%z%o %d,%t,(%s)", update, OP_XOR, 0 },
	{ ATOMIC(0x08), "amoor.%z%o %d,%t,(%s)", update, OP_OR, 0 },
	{ ATOMIC(0x0c), "amoand.%z%o %d,%t,(%s)", update, OP_AND, 0 },
	{ ATOMIC(0x10), "amomin.%z%o %d,%t,(%s)", update, OP_SELECT, 0 },
	{ ATOMIC(0x14), "amomax.%z%o %d,%t,(%s)", update, OP_SELECT, 0 },
	{ ATOMIC(0x18), "amominu.%z%o %d,%t,(%s)", update, OP_SELECT, 0 },
	{ ATOMIC(0x1c), "amomaxu.%z%o %d,%t,(%s)", update, OP_SELECT, 0 },
	{ ATOMIC(0x05), "amocas.%z%o %d,%t,(%s)", update, OP_SELECT, 0 },
	{ 0xf8007000, 0x28004000, "amocas.q%o %d,%t,(%s)", swap_pair, 0, 0 },
	{ RV_UNKNOWN },
};

const struct pattern dwi_rv_ordering[] = {
	{ FUNCT3(0), "fence", RV_OPAQUE },
	{ FUNCT3(1), "fence.i", RV_OPAQUE },
	{ FUNCT12(4, 2), "cbo.zero (%s)", zero_block, DWT_DIRECTION_WRITE, 0 },
	{ 0, 0, ".insn 0x%x # %s", RV_OPAQUE },
};
