/*
 * AArch64 floating point, SIMD and SVE: their accesses, and what they do to general registers and
 * to the low 8 bytes of vector ones.
 */
#include "arch/aarch64/decode.h"

static uint8_t vector(unsigned number)
{
	return REG_VECTOR0 + number % 32;
}

/* Rt and the registers after it. */
static uint64_t vector_list(const struct a64 *a64, unsigned count)
{
	uint64_t list = 0;

	for (unsigned i = 0; i < count; i++)
		list |= REG_BIT(vector(rd(a64) + i));
	return list;
}

static struct memory_operand *emit_vector_memory(struct a64 *a64, uint8_t base, unsigned size,
						 bool is_load)
{
	struct memory_operand *memory = emit_memory(
		a64->out, base, 0, size, is_load ? DWT_DIRECTION_READ : DWT_DIRECTION_WRITE);

	memory->data_class = DATA_ANY;
	return memory;
}

static void transfer_opaquely(struct a64 *a64, unsigned count, bool is_load)
{
	emit_opaque_access(a64->out, 0);
	*(is_load ? &a64->out->clobbers : &a64->out->reads) |= vector_list(a64, count);
}

static void print_list(struct a64 *a64, unsigned count, const char *arrangement)
{
	for (unsigned i = 0; i < count; i++)
		SAY(a64, "%sv%u.%s", i ? ", " : " {", (rd(a64) + i) % 32, arrangement);
	SAY(a64, "}");
}

static const char *arrangement(const struct a64 *a64)
{
	static const char *const names[8] = { "8b", "16b", "4h", "8h", "2s", "4s", "1d", "2d" };

	return names[2 * field(a64, 11, 10) + flag(a64, 30)];
}

static bool finish_structure(struct a64 *a64)
{
	unsigned size = a64->out->memory[0].size;

	SAY(a64, ", [%s]", dwi_a64_name_or_sp(rn(a64), 8));
	if (!flag(a64, 23))
		return rm(a64) == 0;
	if (rm(a64) == 31) {
		emit_step(a64->out, rn(a64), size);
		SAY(a64, ", #%u", size);
	} else {
		emit(a64->out, OP_ADD, 8, rn(a64), rn(a64), from_register(rm(a64)));
		SAY(a64, ", %s", dwi_a64_name(rm(a64), 8));
	}
	return true;
}

bool dwi_a64_structures(struct a64 *a64)
{
	static const uint8_t counts[16] = {
		[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2
	};
	unsigned opcode = field(a64, 15, 12), count = counts[opcode], size = 8U << flag(a64, 30);
	bool is_load = flag(a64, 22), is_interleaved = opcode % 4 == 0;

	if (!count)
		return false;
	emit_vector_memory(a64, rn(a64), count * size, is_load);
	if (is_interleaved)
		transfer_opaquely(a64, count, is_load);
	for (unsigned i = 0; i < count && !is_interleaved; i++)
		(is_load ? emit_load : emit_store)(a64->out, size, vector(rd(a64) + i), 0)->imm =
			i * size;
	SAY(a64, "%s%u", is_load ? "ld" : "st", is_interleaved ? count : 1);
	print_list(a64, count, arrangement(a64));
	return finish_structure(a64);
}

bool dwi_a64_one_structure(struct a64 *a64)
{
	static const char *const elements[4] = { "b", "h", "s", "d" };
	unsigned count = 2 * flag(a64, 13) + flag(a64, 21) + 1, scale = field(a64, 15, 14);
	bool is_load = flag(a64, 22), replicates = scale == 3;

	if (replicates)
		scale = field(a64, 11, 10);
	else if (scale == 2 && flag(a64, 10))
		scale = 3;

	unsigned byte = replicates ? 0 : (8 * flag(a64, 30) + field(a64, 12, 10)) >> scale << scale;

	if (replicates && !is_load)
		return false;
	emit_vector_memory(a64, rn(a64), count << scale, is_load);
	if (count == 1 && scale == 3 && !byte)
		(is_load ? emit_load : emit_store)(a64->out, 8, vector(rd(a64)), 0);
	else if (is_load && byte >= 8)
		emit_opaque_access(a64->out, 0);
	else
		transfer_opaquely(a64, count, is_load);
	SAY(a64, "%s%u%s", is_load ? "ld" : "st", count, replicates ? "r" : "");
	print_list(a64, count, replicates ? arrangement(a64) : elements[scale]);
	if (!replicates)
		SAY(a64, "[%u]", byte >> scale);
	return finish_structure(a64);
}

/* Which of the fields name sources is not worked out: all may. */
static bool only_read(struct a64 *a64)
{
	a64->out->reads |= REG_BIT(vector(rn(a64))) | REG_BIT(vector(rm(a64))) |
			   REG_BIT(vector(ra(a64))) | REG_BIT(vector(rd(a64)));
	return true;
}

static bool write_vector(struct a64 *a64)
{
	a64->out->clobbers = REG_BIT(vector(rd(a64)));
	return only_read(a64);
}

static bool vector_from_general(struct a64 *a64)
{
	a64->out->reads |= general_bit(rn(a64));
	a64->out->clobbers = REG_BIT(vector(rd(a64)));
	return true;
}

static bool general_from_vector(struct a64 *a64)
{
	a64->out->reads = REG_BIT(vector(rn(a64)));
	a64->out->clobbers = general_bit(rd(a64));
	return true;
}

static bool convert(struct a64 *a64)
{
	unsigned opcode = field(a64, 18, 16);

	return opcode == 2 || opcode == 3 || opcode == 7 ? vector_from_general(a64)
							 : general_from_vector(a64);
}

/* fmov between a general register and an s or d one. */
static bool move_across(struct a64 *a64)
{
	unsigned size = width(a64);
	char letter = size == 8 ? 'd' : 's';

	if (flag(a64, 16)) {
		emit_move(a64->out, size, vector(rd(a64)), as_source(rn(a64)));
		SAY(a64, "fmov %c%u, %s", letter, rd(a64), dwi_a64_name(rn(a64), size));
	} else {
		emit_copy(a64->out, size, as_destination(rd(a64)), vector(rn(a64)));
		SAY(a64, "fmov %s, %c%u", dwi_a64_name(rd(a64), size), letter, rn(a64));
	}
	return true;
}

static bool move_float(struct a64 *a64)
{
	char letter = flag(a64, 22) ? 'd' : 's';

	emit_copy(a64->out, flag(a64, 22) ? 8 : 4, vector(rd(a64)), vector(rn(a64)));
	SAY(a64, "fmov %c%u, %c%u", letter, rd(a64), letter, rn(a64));
	return true;
}

/* orr, which is a move when its sources are one. */
static bool move_vector(struct a64 *a64)
{
	const char *bytes = flag(a64, 30) ? "16b" : "8b";

	if (rn(a64) != rm(a64))
		return write_vector(a64);
	emit_copy(a64->out, 8, vector(rd(a64)), vector(rn(a64)));
	SAY(a64, "mov v%u.%s, v%u.%s", rd(a64), bytes, rn(a64), bytes);
	return true;
}

static bool zero_vector(struct a64 *a64)
{
	emit_constant(a64->out, 8, vector(rd(a64)), 0);
	return true;
}

static bool low_from_general(struct a64 *a64)
{
	emit_move(a64->out, 8, vector(rd(a64)), as_source(rn(a64)));
	return true;
}

static bool low_from_vector(struct a64 *a64)
{
	emit_copy(a64->out, 8, vector(rd(a64)), vector(rn(a64)));
	return true;
}

static bool general_from_low(struct a64 *a64)
{
	emit_copy(a64->out, flag(a64, 30) ? 8 : 4, as_destination(rd(a64)), vector(rn(a64)));
	return true;
}

/* A write to the upper half, which leaves the low 8 bytes as they are. */
static bool keep_low(struct a64 *a64, uint64_t sources)
{
	a64->out->reads = sources;
	emit_copy(a64->out, 8, vector(rd(a64)), vector(rd(a64)));
	return true;
}

static bool high_from_general(struct a64 *a64)
{
	return keep_low(a64, general_bit(rn(a64)));
}

static bool high_from_vector(struct a64 *a64)
{
	return keep_low(a64, REG_BIT(vector(rn(a64))));
}

const struct encoding dwi_a64_simd[] = {
	{ 0xfffefc00, 0x9e660000, move_across },
	{ 0xfffefc00, 0x1e260000, move_across },
	{ 0xfffffc00, 0x9eaf0000, high_from_general }, /* fmov v.d[1], x */
	{ 0x5f20fc00, 0x1e200000, convert },	       /* to or from an integer */
	{ 0x5f200000, 0x1e000000, convert },	       /* to or from fixed point */
	{ 0x5f203c00, 0x1e202000, only_read },	       /* fcmp */
	{ 0x5f200c00, 0x1e200400, only_read },	       /* fccmp */
	{ 0xffbffc00, 0x1e204000, move_float },
	{ 0xbfe0fc00, 0x0ea01c00, move_vector },
	{ 0xbfff9fe0, 0x0f000400, zero_vector },	 /* movi v.4s, #0 */
	{ 0x9fffffe0, 0x0f00e400, zero_vector },	 /* movi v.16b or v.2d, #0 */
	{ 0xffeffc00, 0x4e080c00, low_from_general },	 /* dup v.2d, x */
	{ 0xfffffc00, 0x4e081c00, low_from_general },	 /* ins v.d[0], x */
	{ 0xfffffc00, 0x4e181c00, high_from_general },	 /* ins v.d[1], x */
	{ 0xeffffc00, 0x4e080400, low_from_vector },	 /* dup d or v.2d, v.d[0] */
	{ 0xffff8400, 0x6e180400, high_from_vector },	 /* ins v.d[1], v.d[i] */
	{ 0xfffffc00, 0x4e083c00, general_from_low },	 /* umov x, v.d[0] */
	{ 0xfffffc00, 0x0e043c00, general_from_low },	 /* umov w, v.s[0] */
	{ 0xbfe0ec00, 0x0e000c00, vector_from_general }, /* dup, ins */
	{ 0xbfe0ec00, 0x0e002c00, general_from_vector }, /* smov, umov */
	{ 0, 0, write_vector },
};

/* The vector length is not known, so the size is an element's and a multiple of it is inexact. */
static bool sve_contiguous(struct a64 *a64, unsigned scale, bool is_load, bool has_index)
{
	struct memory_operand *memory = emit_vector_memory(a64, rn(a64), 1U << scale, is_load);
	int64_t multiple = signed_field(a64, 19, 16);

	memory->flags = MEMORY_REPEATED;
	transfer_opaquely(a64, 1, is_load);
	SAY(a64, "%s%c {z%u}, p%u%s, [%s", is_load ? "ld1" : "st1", "bhwd"[scale], rd(a64),
	    field(a64, 12, 10), is_load ? "/z" : "", dwi_a64_name_or_sp(rn(a64), 8));
	if (has_index && rm(a64) != 31) {
		memory->index = rm(a64);
		memory->scale = memory->size;
		SAY(a64, ", %s", dwi_a64_name(rm(a64), 8));
		if (scale)
			SAY(a64, ", lsl #%u", scale);
	} else if (!has_index && multiple) {
		memory->flags |= MEMORY_INEXACT;
		SAY(a64, ", #%d, mul vl", (int)multiple);
	}
	SAY(a64, "]");
	return true;
}

static bool sve_load(struct a64 *a64)
{
	unsigned high = field(a64, 24, 23), low = field(a64, 22, 21);

	/* The signed loads have their sizes inverted. */
	return sve_contiguous(a64, low >= high ? high : 3 - high, true, !flag(a64, 15));
}

static bool sve_store(struct a64 *a64)
{
	return sve_contiguous(a64, field(a64, 24, 23), false, !flag(a64, 15));
}

static void emit_sve_memory(struct a64 *a64, uint8_t base, bool is_load)
{
	emit_vector_memory(a64, base, 1, is_load)->flags = MEMORY_REPEATED | MEMORY_INEXACT;
	a64->out->reads = general_bit(rm(a64));
}

/* Structures of up to four registers, and the other forms in the contiguous loads' group. */
static bool sve_other_load(struct a64 *a64)
{
	emit_sve_memory(a64, rn(a64), true);
	/* Each extension has its own way to say how many vectors. */
	transfer_opaquely(a64, 4, true);
	return true;
}

static bool sve_gather(struct a64 *a64)
{
	emit_sve_memory(a64, flag(a64, 15) && !flag(a64, 22) ? REG_NONE : rn(a64), true);
	transfer_opaquely(a64, 1, true);
	return true;
}

static bool sve_other_store(struct a64 *a64)
{
	unsigned form = field(a64, 15, 13);

	emit_sve_memory(a64, form == 1 || (form == 5 && flag(a64, 22)) ? REG_NONE : rn(a64), false);
	transfer_opaquely(a64, 4, false);
	return true;
}

static bool sve_prefetch(struct a64 *a64)
{
	emit_sve_memory(a64, rn(a64), true);
	a64->out->memory[0].flags |= MEMORY_PREFETCH;
	return true;
}

/* addvl and addpl, whose register 31 is sp. */
static bool sve_add_length(struct a64 *a64)
{
	a64->out->reads = REG_BIT(rm(a64));
	a64->out->clobbers = REG_BIT(rd(a64));
	return true;
}

static bool sve_write_general(struct a64 *a64)
{
	a64->out->reads = general_bit(rd(a64)) | REG_BIT(vector(rn(a64)));
	a64->out->clobbers = general_bit(rd(a64));
	return true;
}

static bool sve_read_generals(struct a64 *a64)
{
	a64->out->reads = general_bit(rn(a64)) | general_bit(rm(a64));
	return true;
}

static bool sve_write_vector(struct a64 *a64)
{
	return sve_read_generals(a64) && write_vector(a64);
}

/* The C library saves and restores SME's matrix a row at a time. */
bool dwi_a64_matrix_row(struct a64 *a64)
{
	emit_sve_memory(a64, rn(a64), !flag(a64, 21));
	emit_opaque_access(a64->out, 0);
	return true;
}

const struct encoding dwi_a64_sve[] = {
	{ 0xfe00e000, 0xa4004000, sve_load },
	{ 0xfe10e000, 0xa400a000, sve_load },
	{ 0xfe000000, 0xa4000000, sve_other_load },
	{ 0xffc08000, 0x85c00000, sve_prefetch },
	{ 0xfe60e000, 0x8400c000, sve_prefetch },
	{ 0xbe000000, 0x84000000, sve_gather },
	{ 0xffc0e000, 0xe5804000, sve_other_store }, /* str z */
	{ 0xfe00e000, 0xe4004000, sve_store },
	{ 0xfe10e000, 0xe400e000, sve_store },
	{ 0xfe000000, 0xe4000000, sve_other_store },
	{ 0xffa0f000, 0x04205000, sve_add_length },
	{ 0xfffff000, 0x04bf5000, sve_write_general }, /* rdvl */
	{ 0xff20e000, 0x0420e000, sve_write_general }, /* cnt, inc and dec of an element count */
	{ 0xff3fc000, 0x25208000, sve_write_general }, /* cntp */
	{ 0xff38f800, 0x25288800, sve_write_general }, /* incp, decp */
	{ 0xff3ee000, 0x0520a000, sve_write_general }, /* lasta, lastb */
	{ 0xff3ee000, 0x0530a000, sve_write_general }, /* clasta, clastb */
	{ 0xff20c000, 0x25200000, sve_read_generals }, /* while, cterm */
	{ 0xff000000, 0x24000000, only_read },	       /* comparisons */
	{ 0xff200000, 0x25000000, only_read },	       /* comparisons, predicate logic */
	{ 0, 0, sve_write_vector },
};
