/* AArch64 by mask tables: the top level, branches and system instructions. */
#include "arch/aarch64/decode.h"

#include <inttypes.h>

#include "base/reader.h"

#define TEN_NAMES(p) p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9"
#define NAMES(p) TEN_NAMES(p), TEN_NAMES(p "1"), TEN_NAMES(p "2"), p "30", p "zr"

const char *dwi_a64_name(unsigned number, unsigned size)
{
	static const char names[2][32][4] = { { NAMES("w") }, { NAMES("x") } };

	return names[size == 8][number % 32];
}

const char *dwi_a64_name_or_sp(unsigned number, unsigned size)
{
	return number != A64_SP ? dwi_a64_name(number, size) : size == 8 ? "sp" : "wsp";
}

const char *dwi_a64_condition_name(unsigned condition)
{
	static const char names[16][3] = { "eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc",
					   "hi", "ls", "ge", "lt", "gt", "le", "al", "nv" };

	return names[condition];
}

const char *dwi_a64_extend_name(unsigned option)
{
	static const char names[8][5] = { "uxtb", "uxth", "uxtw", "uxtx",
					  "sxtb", "sxth", "sxtw", "sxtx" };

	return names[option];
}

static bool branch_to(struct a64 *a64, enum control control, int64_t words)
{
	a64->out->control = control;
	a64->out->target = a64->out->address + (uint64_t)words * 4;
	SAY(a64, " 0x%" PRIx64, a64->out->target);
	return true;
}

static bool branch(struct a64 *a64)
{
	bool links = flag(a64, 31);

	SAY(a64, links ? "bl" : "b");
	if (links)
		a64->out->clobbers = REG_BIT(A64_LR);
	return branch_to(a64, links ? CONTROL_CALL : CONTROL_JUMP, signed_field(a64, 25, 0));
}

static bool branch_on_flags(struct a64 *a64)
{
	static const uint8_t conditions[16] = { [2] = CONDITION_ABOVE_OR_EQUAL,
						[3] = CONDITION_BELOW,
						[8] = CONDITION_ABOVE,
						[9] = CONDITION_BELOW_OR_EQUAL };
	unsigned code = field(a64, 3, 0);

	a64->out->condition = conditions[code];
	if (code < 2)
		a64->out->equality = code ? EQUALITY_DIFFERENT : EQUALITY_EQUAL;
	SAY(a64, "%s.%s", flag(a64, 4) ? "bc" : "b", dwi_a64_condition_name(code));
	return branch_to(a64, code >= 14 ? CONTROL_JUMP : CONTROL_BRANCH, signed_field(a64, 23, 5));
}

/* cbz, cbnz, tbz and tbnz. */
static bool branch_on_register(struct a64 *a64)
{
	bool tests_bit = flag(a64, 25);
	unsigned size = width(a64), bit = field(a64, 23, 19) + 32 * flag(a64, 31);
	uint8_t tested = emit_in_register(a64->out, as_source(rd(a64)), REG_TEMP0);

	SAY(a64, "%cb%sz %s,", tests_bit ? 't' : 'c', flag(a64, 24) ? "n" : "",
	    dwi_a64_name(rd(a64), size));
	if (tests_bit) {
		SAY(a64, " #%u,", bit);
		emit(a64->out, OP_AND, size, REG_TEMP0, tested, from_immediate(UINT64_C(1) << bit));
		tested = REG_TEMP0;
	}
	emit_compare(a64->out, size, tested, from_immediate(0));
	a64->out->equality = flag(a64, 24) ? EQUALITY_DIFFERENT : EQUALITY_EQUAL;
	return branch_to(a64, CONTROL_BRANCH, signed_field(a64, tests_bit ? 18 : 23, 5));
}

static bool branch_to_register(struct a64 *a64)
{
	static const char *const names[8] = { "br", "blr", "ret", NULL, "eret" };
	struct instruction *out = a64->out;
	unsigned kind = field(a64, 23, 21), target = rn(a64);
	bool authenticates = flag(a64, 11), has_modifier = flag(a64, 24);

	if (!names[kind])
		return false;
	SAY(a64, "%s%s", names[kind], !authenticates ? "" : flag(a64, 10) ? "ab" : "aa");
	if (kind < 2) {
		SAY(a64, "%s %s", authenticates && !has_modifier ? "z" : "",
		    dwi_a64_name(target, 8));
		if (has_modifier)
			SAY(a64, ", %s", dwi_a64_name_or_sp(rd(a64), 8));
	} else if (authenticates) {
		target = A64_LR;
	} else if (kind == 2 && target != A64_LR) {
		SAY(a64, " %s", dwi_a64_name(target, 8));
	}
	out->control = kind == 0 ? CONTROL_JUMP : kind == 1 ? CONTROL_CALL : CONTROL_RETURN;
	out->target_register = emit_in_register(a64->out, as_source(target), REG_TEMP0);
	if (out->control == CONTROL_CALL) {
		out->clobbers = REG_BIT(A64_LR);
		if (target == A64_LR) {
			emit_copy(out, 8, REG_TEMP0, A64_LR);
			out->target_register = REG_TEMP0;
		}
	}
	return true;
}

/* svc, hvc and smc. */
static bool system_call(struct a64 *a64)
{
	static const char *const names[4] = { NULL, "svc", "hvc", "smc" };
	unsigned level = field(a64, 1, 0);

	if (!level)
		return false;
	a64->out->reads = low_bits(9);
	a64->out->clobbers = low_bits(level == 1 ? 1 : 18);
	SAY(a64, "%s #0x%x", names[level], field(a64, 20, 5));
	return true;
}

static bool trap(struct a64 *a64)
{
	a64->out->control = CONTROL_TRAP;
	if (flag(a64, 31))
		SAY(a64, "%s #0x%x", flag(a64, 21) ? "brk" : "hlt", field(a64, 20, 5));
	else
		SAY(a64, "udf #%u", field(a64, 15, 0));
	return true;
}

/* Those that sign or authenticate a pointer are taken to keep it. */
static bool hint(struct a64 *a64)
{
	static const char *const names[] = {
		[0] = "nop",	  [1] = "yield",    [2] = "wfe",      [3] = "wfi",
		[7] = "xpaclri",  [25] = "paciasp", [27] = "pacibsp", [29] = "autiasp",
		[31] = "autibsp", [32] = "bti",	    [34] = "bti c",   [36] = "bti j",
		[38] = "bti jc",
	};
	unsigned number = field(a64, 11, 5);

	a64->out->is_padding = number == 0;
	/* chkfeat */
	if (number == 40)
		a64->out->clobbers = general_bit(16);
	if (number < ARRAY_SIZE(names) && names[number])
		SAY(a64, "%s", names[number]);
	return true;
}

static bool read_system_register(struct a64 *a64)
{
	static const struct {
		uint16_t number;
		uint8_t reg;
		const char *name;
	} bases[] = {
		{ 0x5e82, REG_THREAD, "tpidr_el0" },
		{ 0x4684, REG_PER_CPU, "tpidr_el1" },
		{ 0x6682, REG_PER_CPU, "tpidr_el2" },
		{ 0x4208, REG_TASK, "sp_el0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		if (flag(a64, 20) && field(a64, 19, 5) == bases[i].number) {
			emit_copy(a64->out, 8, as_destination(rd(a64)), bases[i].reg);
			SAY(a64, "mrs %s, %s", dwi_a64_name(rd(a64), 8), bases[i].name);
			return true;
		}
	}
	a64->out->clobbers = general_bit(rd(a64));
	return true;
}

/* The block is 64 bytes on most processors, but only the processor knows. */
static bool zero_block(struct a64 *a64)
{
	if (rd(a64) != 31) {
		struct memory_operand *memory =
			emit_memory(a64->out, rd(a64), 0, 64, DWT_DIRECTION_WRITE);

		memory->flags = MEMORY_REPEATED;
		memory->data_class = DATA_ANY;
		emit_opaque_access(a64->out, 0);
	}
	SAY(a64, "dc %s, %s", flag(a64, 7) ? "gzva" : "zva", dwi_a64_name(rd(a64), 8));
	return true;
}

static bool other_system(struct a64 *a64)
{
	a64->out->reads = general_bit(rd(a64));
	return true;
}

static const struct encoding control[] = {
	{ 0x7c000000, 0x14000000, branch },
	{ 0xff000000, 0x54000000, branch_on_flags },
	{ 0x7c000000, 0x34000000, branch_on_register },
	{ 0xfe1ff000, 0xd61f0000, branch_to_register },
	{ 0xfffff01f, 0xd503201f, hint },
	{ 0xffe00000, 0xd5200000, read_system_register },
	{ 0xffffffe0, 0xd50b7420, zero_block },
	{ 0xffffffe0, 0xd50b7480, zero_block },
	{ 0xffe00000, 0xd5000000, other_system },
	{ 0xffe0001c, 0xd4000000, system_call },
	{ 0xffe0001f, 0xd4200000, trap },
	{ 0xffe0001f, 0xd4400000, trap },
	{ 0xffff0000, 0x00000000, trap },
	{ 0xffdf9c10, 0xe1000000, dwi_a64_matrix_row },
	{ 0, 0, NULL },
};

static bool handle(struct a64 *a64, const uint8_t *bytes, size_t size, uint64_t address)
{
	/* By bits 28 to 25. */
	static const struct encoding *const groups[16] = {
		control,	   control,	      dwi_a64_sve,    control,
		dwi_a64_memory,	   dwi_a64_register,  dwi_a64_memory, dwi_a64_simd,
		dwi_a64_immediate, dwi_a64_immediate, control,	      control,
		dwi_a64_memory,	   dwi_a64_register,  dwi_a64_memory, dwi_a64_simd,
	};
	struct reader reader = dwi_reader(bytes, size, false);

	a64->word = dwi_read_u32(&reader);
	if (reader.failed)
		return false;

	const struct encoding *row = groups[field(a64, 28, 25)];

	while ((a64->word & row->mask) != row->value)
		row++;
	begin_instruction(a64->out, address, 4);
	return row->handle && row->handle(a64);
}

bool dwi_a64_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out)
{
	struct a64 a64 = { .out = out };

	return handle(&a64, bytes, size, address);
}

bool dwi_a64_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
		    size_t capacity)
{
	struct instruction instruction;
	struct a64 a64 = { .out = &instruction, .line = { text, 0, capacity } };

	if (!handle(&a64, bytes, size, address))
		return false;
	if (!a64.line.length)
		SAY(&a64, ".inst 0x%08" PRIx32, a64.word);
	return true;
}
