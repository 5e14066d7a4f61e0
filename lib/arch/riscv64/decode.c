/* RISC-V: the top level, branches, and what is not modelled. Floats and vectors are not followed.
 */
#include "arch/riscv64/decode.h"

#include <inttypes.h>

#include "base/reader.h"

void dwi_rv_opaque(const struct decoding *at)
{
	const char *syntax = at->pattern->syntax;

	if (strstr(syntax, "%s"))
		at->out->reads |= rv_register_bit(rv_rs1(at));
	if (strstr(syntax, "%t"))
		at->out->reads |= rv_register_bit(rv_rs2(at));
	if (strstr(syntax, "%d") && rv_rd(at) != RV_ZERO)
		emit_clobber(at->out, rv_rd(at));
}

/* Vendors have loads that step their base, or fill two registers. */
void dwi_rv_unknown(const struct decoding *at)
{
	at->out->reads = at->out->clobbers = rv_register_bit(rv_rd(at)) |
					     rv_register_bit(rv_rs1(at)) |
					     rv_register_bit(rv_rs2(at));
}

/* lui and auipc. */
static void upper(const struct decoding *at)
{
	uint64_t value = sign_extend(at->word & 0xfffff000, 32);

	if (at->pattern->kind == OP_ADDRESS)
		value += at->out->address;
	emit(at->out, at->pattern->kind, 8, rv_destination(at), REG_NONE, from_immediate(value));
}

/* Its kind is an enum condition, and its size an enum equality. */
static void branch(const struct decoding *at)
{
	uint32_t word = at->word;
	uint64_t offset = bits_of(word, 31, 31) << 12 | bits_of(word, 7, 7) << 11 |
			  bits_of(word, 30, 25) << 5 | bits_of(word, 11, 8) << 1;

	emit_compare(at->out, 8, rv_first(at), rv_source(rv_rs2(at)));
	at->out->control = CONTROL_BRANCH;
	at->out->condition = at->pattern->kind;
	at->out->equality = at->pattern->size;
	at->out->target = at->out->address + sign_extend(offset, 13);
}

/* Routines that are called through t0 save registers for their caller, and move its stack. */
static void set_link(const struct decoding *at)
{
	at->out->control = at->pattern->kind;
	at->out->clobbers = rv_register_bit(rv_rd(at));
	if (rv_rd(at) == RV_T0) {
		at->out->control = CONTROL_CALL;
		at->out->clobbers |= REG_BIT(RV_SP);
	}
}

static void jump(const struct decoding *at)
{
	uint32_t word = at->word;
	uint64_t offset = bits_of(word, 31, 31) << 20 | bits_of(word, 19, 12) << 12 |
			  bits_of(word, 20, 20) << 11 | bits_of(word, 30, 21) << 1;

	at->out->target = at->out->address + sign_extend(offset, 21);
	set_link(at);
}

static void jump_to_register(const struct decoding *at)
{
	emit(at->out, OP_ADD, 8, REG_TEMP0, rv_first(at), from_immediate(rv_immediate(at)));
	at->out->target_register = REG_TEMP0;
	set_link(at);
}

static void system_call(const struct decoding *at)
{
	at->out->reads = low_bits(8) << RV_A0;
	at->out->clobbers = REG_BIT(RV_A0) | REG_BIT(RV_A1);
}

static void stop(const struct decoding *at)
{
	at->out->control = at->pattern->kind;
}

static const struct pattern load_upper[] = { { 0, 0, "lui %d,%u", upper, OP_CONSTANT, 0 } };
static const struct pattern add_upper[] = { { 0, 0, "auipc %d,%u", upper, OP_ADDRESS, 0 } };

static const struct pattern branches[] = {
	{ 0x01f07000, 0x0000, "beqz %s,%p", branch, CONDITION_OTHER, EQUALITY_EQUAL },
	{ 0x01f07000, 0x1000, "bnez %s,%p", branch, CONDITION_OTHER, EQUALITY_DIFFERENT },
	{ FUNCT3(0), "beq %s,%t,%p", branch, CONDITION_OTHER, EQUALITY_EQUAL },
	{ FUNCT3(1), "bne %s,%t,%p", branch, CONDITION_OTHER, EQUALITY_DIFFERENT },
	{ FUNCT3(4), "blt %s,%t,%p", branch, CONDITION_OTHER, EQUALITY_OTHER },
	{ FUNCT3(5), "bge %s,%t,%p", branch, CONDITION_OTHER, EQUALITY_OTHER },
	{ FUNCT3(6), "bltu %s,%t,%p", branch, CONDITION_BELOW, EQUALITY_OTHER },
	{ FUNCT3(7), "bgeu %s,%t,%p", branch, CONDITION_ABOVE_OR_EQUAL, EQUALITY_OTHER },
	{ RV_UNKNOWN },
};

static const struct pattern jumps[] = {
	{ 0x00000f80, 0, "j %p", jump, CONTROL_JUMP, 0 },
	{ 0x00000f80, RV_RA << 7, "jal %p", jump, CONTROL_CALL, 0 },
	{ 0, 0, "jal %d,%p", jump, CONTROL_JUMP, 0 },
};

static const struct pattern register_jumps[] = {
	{ 0xffffff80, RV_RA << 15, "ret", jump_to_register, CONTROL_RETURN, 0 },
	{ 0xfff07f80, 0, "jr %s", jump_to_register, CONTROL_JUMP, 0 },
	{ 0x00007f80, 0, "jr %i(%s)", jump_to_register, CONTROL_JUMP, 0 },
	{ 0xfff07f80, RV_RA << 7, "jalr %s", jump_to_register, CONTROL_CALL, 0 },
	{ 0x00007f80, RV_RA << 7, "jalr %i(%s)", jump_to_register, CONTROL_CALL, 0 },
	{ 0xfff07000, 0, "jalr %d,%s", jump_to_register, CONTROL_JUMP, 0 },
	{ FUNCT3(0), "jalr %d,%i(%s)", jump_to_register, CONTROL_JUMP, 0 },
	{ RV_UNKNOWN },
};

static const struct pattern privileged[] = {
	{ 0xffffff80, 0x00000000, "ecall", system_call, 0, 0 },
	{ 0xffffff80, 0x00100000, "ebreak", stop, CONTROL_TRAP, 0 },
	{ 0xffffff80, 0xc0001000, "unimp", stop, CONTROL_TRAP, 0 },
	{ 0xffffff80, 0x10200000, "sret", stop, CONTROL_RETURN, 0 },
	{ 0xffffff80, 0x30200000, "mret", stop, CONTROL_RETURN, 0 },
	{ 0x00007f80, 0, ".insn 0x%x", RV_OPAQUE },
	{ FUNCT3(1), "csrrw %d,%c,%s", RV_OPAQUE },
	{ FUNCT3(2), "csrrs %d,%c,%s", RV_OPAQUE },
	{ FUNCT3(3), "csrrc %d,%c,%s", RV_OPAQUE },
	{ 0, 0, ".insn 0x%x # %d", RV_OPAQUE },
};

static const struct pattern fused[] = {
	{ 0x7f, RV_MADD, "fmadd.%f %D,%S,%T,%R", RV_OPAQUE },
	{ 0x7f, RV_MSUB, "fmsub.%f %D,%S,%T,%R", RV_OPAQUE },
	{ 0x7f, RV_NMSUB, "fnmsub.%f %D,%S,%T,%R", RV_OPAQUE },
	{ 0, 0, "fnmadd.%f %D,%S,%T,%R", RV_OPAQUE },
};

#define FUNCT5(f5) 0xf8000000, (uint32_t)(f5) << 27
#define FUNCT5_3(f5, f3) 0xf8007000, (uint32_t)(f5) << 27 | (f3) << 12

static const struct pattern floats[] = {
	{ FUNCT5(0x00), "fadd.%f %D,%S,%T", RV_OPAQUE },
	{ FUNCT5(0x01), "fsub.%f %D,%S,%T", RV_OPAQUE },
	{ FUNCT5(0x02), "fmul.%f %D,%S,%T", RV_OPAQUE },
	{ FUNCT5(0x03), "fdiv.%f %D,%S,%T", RV_OPAQUE },
	{ FUNCT5_3(0x04, 0), "fsgnj.%f %D,%S,%T", RV_OPAQUE },
	{ FUNCT5_3(0x14, 0), "fle.%f %d,%S,%T", RV_OPAQUE },
	{ FUNCT5_3(0x14, 1), "flt.%f %d,%S,%T", RV_OPAQUE },
	{ FUNCT5_3(0x14, 2), "feq.%f %d,%S,%T", RV_OPAQUE },
	/* Other comparisons; conversions and moves to a general register, and from one. */
	{ FUNCT5(0x14), ".insn 0x%x # %d", RV_OPAQUE },
	{ 0xd8000000, 0xc0000000, ".insn 0x%x # %d", RV_OPAQUE },
	{ 0xd8000000, 0xd0000000, ".insn 0x%x # %s", RV_OPAQUE },
	{ 0, 0, ".insn 0x%x", RV_OPAQUE },
};

/* vsetivli, vsetvli and vsetvl; those that give a scalar; those that take one. */
static const struct pattern vectors[] = {
	{ 0xc0007000, 0xc0007000, ".insn 0x%x # %d", RV_OPAQUE },
	{ 0x80007000, 0x00007000, ".insn 0x%x # %d,%s", RV_OPAQUE },
	{ FUNCT3(7), "vsetvl %d,%s,%t", RV_OPAQUE },
	{ FUNCT6(0x10, 2), ".insn 0x%x # %d", RV_OPAQUE },
	{ 0x00005000, 0x00004000, ".insn 0x%x # %s", RV_OPAQUE },
	{ 0, 0, ".insn 0x%x", RV_OPAQUE },
};

static const struct pattern *table_for(uint32_t word)
{
	static const struct pattern unknown[] = { { RV_UNKNOWN } };
	static const struct pattern *const tables[128] = {
		[RV_LOAD] = dwi_rv_load,
		[RV_LOAD_FP] = dwi_rv_load_float,
		[RV_MISC_MEM] = dwi_rv_ordering,
		[RV_OP_IMM] = dwi_rv_immediate,
		[RV_AUIPC] = add_upper,
		[RV_OP_IMM_32] = dwi_rv_immediate_32,
		[RV_STORE] = dwi_rv_store,
		[RV_STORE_FP] = dwi_rv_store_float,
		[RV_AMO] = dwi_rv_atomic,
		[RV_OP] = dwi_rv_register,
		[RV_LUI] = load_upper,
		[RV_OP_32] = dwi_rv_register_32,
		[RV_MADD] = fused,
		[RV_MSUB] = fused,
		[RV_NMSUB] = fused,
		[RV_NMADD] = fused,
		[RV_OP_FP] = floats,
		[RV_OP_V] = vectors,
		[RV_BRANCH] = branches,
		[RV_JALR] = register_jumps,
		[RV_JAL] = jumps,
		[RV_SYSTEM] = privileged,
	};

	return tables[word % 128] ? tables[word % 128] : unknown;
}

static bool decode(struct decoding *at, const uint8_t *bytes, size_t size, uint64_t address)
{
	struct reader reader = dwi_reader(bytes, size, false);
	uint32_t half = dwi_read_uint(&reader, 2);
	bool is_compressed = half % 4 != 3;

	at->word = is_compressed ? dwi_rv_expand(half) : half | dwi_read_uint(&reader, 2) << 16;
	/* Five low ones start a longer instruction, of which none is defined. */
	if (reader.failed || !at->word || at->word % 32 == 31)
		return false;
	at->pattern = find_pattern(table_for(at->word), at->word);
	begin_instruction(at->out, address, is_compressed ? 2 : 4);
	at->pattern->handle(at);
	return true;
}

bool dwi_rv_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out)
{
	return decode(&(struct decoding){ .out = out }, bytes, size, address);
}

static const char *general_name(unsigned number)
{
	static const char names[32][5] = { "zero", "ra", "sp",	"gp",  "tp", "t0", "t1", "t2",
					   "s0",   "s1", "a0",	"a1",  "a2", "a3", "a4", "a5",
					   "a6",   "a7", "s2",	"s3",  "s4", "s5", "s6", "s7",
					   "s8",   "s9", "s10", "s11", "t3", "t4", "t5", "t6" };

	return names[number];
}

static const char *float_name(unsigned number)
{
	static const char names[32][5] = { "ft0", "ft1", "ft2",	 "ft3", "ft4", "ft5",  "ft6",
					   "ft7", "fs0", "fs1",	 "fa0", "fa1", "fa2",  "fa3",
					   "fa4", "fa5", "fa6",	 "fa7", "fs2", "fs3",  "fs4",
					   "fs5", "fs6", "fs7",	 "fs8", "fs9", "fs10", "fs11",
					   "ft8", "ft9", "ft10", "ft11" };

	return names[number];
}

/* Of a register, or a suffix. */
static const char *name_of_field(const struct decoding *at, char letter)
{
	static const char *const orderings[] = { "", ".rl", ".aq", ".aqrl" };
	static const char *const formats[] = { "s", "d", "h", "q" };
	static const char *const widths[] = { "b", "h", "w", "d" };

	switch (letter) {
	case 'd':
		return general_name(rv_rd(at));
	case 's':
		return general_name(rv_rs1(at));
	case 't':
		return general_name(rv_rs2(at));
	case 'D':
		return float_name(rv_rd(at));
	case 'S':
		return float_name(rv_rs1(at));
	case 'T':
		return float_name(rv_rs2(at));
	case 'R':
		return float_name(bits_of(at->word, 31, 27));
	case 'f':
		return formats[bits_of(at->word, 26, 25)];
	case 'z':
		return widths[bits_of(at->word, 13, 12)];
	default:
		return orderings[bits_of(at->word, 26, 25)];
	}
}

static void print_field(const struct decoding *at, char letter, struct assembly_line *line)
{
	switch (letter) {
	case 'i':
		dwi_line_print(line, "%" PRId64, rv_immediate(at));
		break;
	case 'u':
		dwi_line_print(line, "0x%x", bits_of(at->word, 31, 12));
		break;
	case 'h':
		dwi_line_print(line, "0x%x", bits_of(at->word, 25, 20));
		break;
	case 'c':
		dwi_line_print(line, "0x%x", bits_of(at->word, 31, 20));
		break;
	case 'm':
		dwi_line_print(line, "%" PRId64 "(%s)", at->out->memory[0].displacement,
			       general_name(rv_rs1(at)));
		break;
	case 'p':
		dwi_line_print(line, "0x%" PRIx64, at->out->target);
		break;
	case 'v':
	case 'w':
		dwi_line_print(line, "v%u", letter == 'v' ? rv_rd(at) : rv_rs2(at));
		break;
	case 'e':
		dwi_line_print(line, "%u", 8U << bits_of(at->word, 13, 12));
		break;
	case 'x':
		dwi_line_print(line, "%08" PRIx32, at->word);
		break;
	default:
		dwi_line_print(line, "%s", name_of_field(at, letter));
	}
}

bool dwi_rv_format(const uint8_t *bytes, size_t size, uint64_t address, char *text, size_t capacity)
{
	struct instruction instruction;
	struct decoding at = { .out = &instruction };

	if (!decode(&at, bytes, size, address))
		return false;
	print_syntax(&at, print_field, &(struct assembly_line){ text, 0, capacity });
	return true;
}
