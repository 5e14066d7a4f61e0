/* PowerPC: the top level, branches, and floating-point and vector arithmetic. */
#include "arch/ppc64/decode.h"

#include <inttypes.h>

#include "base/reader.h"

enum {
	OPCODE_PREFIX = 1,
	/* The options of a conditional branch. */
	IF_SET = 0x08,
	KEEPS_COUNT = 0x04,
	IGNORES_CONDITION = 0x10,
};

void dwi_ppc_opaque(const struct decoding *at)
{
	for (const char *next = at->pattern->syntax; (next = strchr(next, '%'));) {
		char letter = *++next;

		if (letter == 'T' || letter == 'D')
			emit_clobber(at->out, letter == 'T' ? ppc_rt(at) : ppc_ra(at));
		else if (letter == 'S' || letter == 'A')
			at->out->reads |= REG_BIT(letter == 'S' ? ppc_rt(at) : ppc_ra(at));
		else if (letter == 'B' || letter == 'C')
			at->out->reads |= REG_BIT(letter == 'B' ? ppc_rb(at) : ppc_rc(at));
		else if (letter == 'a')
			at->out->reads |= register_bit(ppc_base(at));
		else if (letter == 'c' && ppc_rt(at) < 4)
			ppc_forget_flags(at);
	}
}

static void leave(const struct decoding *at, enum control control)
{
	at->out->control = control;
	if (at->word & 1) {
		at->out->control = CONTROL_CALL;
		at->out->clobbers |= REG_BIT(PPC_LR);
	}
}

static void set_target(const struct decoding *at, unsigned bits)
{
	at->out->target = (at->word & 2 ? 0 : at->out->address) + sign_extend(at->word & ~3U, bits);
}

static void jump(const struct decoding *at)
{
	set_target(at, 26);
	leave(at, CONTROL_JUMP);
}

/* Its kind is the control that it has if it is always taken. */
static void leave_on_condition(const struct decoding *at)
{
	static const uint8_t conditions[2][2] = { { CONDITION_ABOVE_OR_EQUAL, CONDITION_BELOW },
						  { CONDITION_BELOW_OR_EQUAL, CONDITION_ABOVE } };
	unsigned options = ppc_rt(at) & (IGNORES_CONDITION | KEEPS_COUNT), bit = ppc_ra(at);
	bool if_set = ppc_rt(at) & IF_SET;

	if (options == KEEPS_COUNT && bit < 2)
		at->out->condition = conditions[bit][if_set];
	else if (options == KEEPS_COUNT && bit == 2)
		at->out->equality = if_set ? EQUALITY_EQUAL : EQUALITY_DIFFERENT;
	else if (!(options & KEEPS_COUNT))
		at->out->clobbers = REG_BIT(PPC_CTR);
	leave(at,
	      options == (IGNORES_CONDITION | KEEPS_COUNT) ? at->pattern->kind : CONTROL_BRANCH);
}

static void branch(const struct decoding *at)
{
	set_target(at, 16);
	leave_on_condition(at);
}

/* A call of the next instruction only finds out where the code is. */
static void read_pc(const struct decoding *at)
{
	at->out->target = at->out->address + 4;
	emit(at->out, OP_ADDRESS, 8, PPC_LR, REG_NONE, from_immediate(at->out->target));
}

/* Its size is the register. */
static void branch_to_register(const struct decoding *at)
{
	at->out->target_register = at->pattern->size;
	leave_on_condition(at);
	if (at->out->clobbers & REG_BIT(at->pattern->size)) {
		emit_copy(at->out, 8, REG_TEMP0, at->pattern->size);
		at->out->target_register = REG_TEMP0;
	}
}

static void add_to_pc(const struct decoding *at)
{
	uint64_t upper = (at->word & 0xffc1) | ppc_ra(at) << 1;

	emit(at->out, OP_ADDRESS, 8, ppc_rt(at), REG_NONE,
	     from_immediate(at->out->address + 4 + sign_extend(upper << 16, 32)));
}

static void system_call(const struct decoding *at)
{
	at->out->reads = REG_BIT(0) | low_bits(6) << PPC_R3;
	at->out->clobbers = REG_BIT(0) | low_bits(10) << PPC_R3 | REG_BIT(PPC_CTR);
	ppc_forget_flags(at);
}

static void stop(const struct decoding *at)
{
	at->out->control = at->pattern->kind;
}

/* One that may set the field of the condition register that it names first. */
static void set_condition(const struct decoding *at)
{
	if (ppc_rt(at) < 4)
		ppc_forget_flags(at);
}

/* A branch on one bit of the condition register, and one that is always taken. */
#define ON_BIT 0x02800000, 0x00800000
#define ON_BIT_TO(opcode) 0x028007fe, 0x00800000 | (opcode) << 1
#define ALWAYS_TO(opcode) 0x028007fe, 0x02800000 | (opcode) << 1

static const struct pattern jumps[] = { { 0, 0, "b%l %p", jump, 0, 0 } };

static const struct pattern branches[] = {
	{ ON_BIT, "b%k%l %b%p", branch, CONTROL_JUMP, 0 },
	{ 0x02c00000, 0x02000000, "bdnz%l %p", branch, CONTROL_JUMP, 0 },
	{ 0x02c00000, 0x02400000, "bdz%l %p", branch, CONTROL_JUMP, 0 },
	{ 0x0280ffff, 0x02800005, "bcl 20,31,%p", read_pc, 0, 0 },
	{ 0, 0, ".long 0x%x # %p", branch, CONTROL_JUMP, 0 },
};

static const struct pattern register_branches[] = {
	{ ALWAYS_TO(16), "blr%l", branch_to_register, CONTROL_RETURN, PPC_LR },
	{ ALWAYS_TO(528), "bctr%l", branch_to_register, CONTROL_JUMP, PPC_CTR },
	{ 0x029c07fe, 0x00800020, "b%klr%l", branch_to_register, CONTROL_RETURN, PPC_LR },
	{ ON_BIT_TO(16), "b%klr%l cr%f", branch_to_register, CONTROL_RETURN, PPC_LR },
	{ EXTENDED(16), ".long 0x%x", branch_to_register, CONTROL_RETURN, PPC_LR },
	{ EXTENDED(528), ".long 0x%x", branch_to_register, CONTROL_JUMP, PPC_CTR },
	{ EXTENDED(150), "isync", PPC_OPAQUE },
	{ 0x0000003e, 2 << 1, ".long 0x%x # %T", add_to_pc, 0, 0 },
	/* The returns from interrupts and system calls. */
	{ 0x0000003e, 18 << 1, ".long 0x%x", stop, CONTROL_RETURN, 0 },
	{ EXTENDED(560), NULL, NULL, 0, 0 },
	{ 0, 0, ".long 0x%x", set_condition, 0, 0 },
};

static const struct pattern system_calls[] = {
	{ 3, 2, "sc", system_call, 0, 0 },
	{ 3, 1, "scv 0", system_call, 0, 0 },
	{ PPC_INVALID },
};

/* Opcode 59 has the single-precision ones, and 63 the others. */
#define ARITHMETIC(opcode) 0x0000003e, (opcode) << 1

static const struct pattern floats[] = {
	{ 0x100007fe, 0x10000000 | 72 << 1, "fmr%, %F,%H", PPC_OPAQUE },
	{ 0x138007fe, 0x10000000, "fcmpu cr0,%G,%H", set_condition, 0, 0 },
	{ 0x100007fe, 0x10000000, "fcmpu %c%G,%H", PPC_OPAQUE },
	{ ARITHMETIC(21), "fadd%s%, %F,%G,%H", PPC_OPAQUE },
	{ ARITHMETIC(20), "fsub%s%, %F,%G,%H", PPC_OPAQUE },
	{ ARITHMETIC(25), "fmul%s%, %F,%G,%K", PPC_OPAQUE },
	{ ARITHMETIC(18), "fdiv%s%, %F,%G,%H", PPC_OPAQUE },
	{ ARITHMETIC(29), "fmadd%s%, %F,%G,%K,%H", PPC_OPAQUE },
	{ 0, 0, ".long 0x%x", set_condition, 0, 0 },
};

/* Only xsxexpdp and xsxsigdp write a general register, and only xsiexpdp reads any. */
static const struct pattern scalar_vectors[] = {
	{ 0x001e07fc, 347 << 2, ".long 0x%x # %T", PPC_OPAQUE },
	{ EXTENDED(918), ".long 0x%x # %A,%B", PPC_OPAQUE },
	{ 0, 0, ".long 0x%x", set_condition, 0, 0 },
};

/* By primary opcode. */
static const struct pattern *find_unprefixed(uint32_t word)
{
	static const struct pattern *const tables[64] = {
		[4] = dwi_ppc_vector,
		[6] = dwi_ppc_displaced,
		[16] = branches,
		[17] = system_calls,
		[18] = jumps,
		[19] = register_branches,
		[31] = dwi_ppc_register,
		[59] = floats,
		[60] = scalar_vectors,
		[63] = floats,
	};
	unsigned opcode = word >> 26;
	const struct pattern *row = find_pattern(tables[opcode] ? tables[opcode]
						 : opcode < 32	? dwi_ppc_immediate
								: dwi_ppc_displaced,
						 word);

	return !row->handle && opcode == 31 ? find_pattern(dwi_ppc_indexed, word) : row;
}

/* Prefixes of two types have to do with memory. The others are for vectors alone. */
static const struct pattern *find_prefixed(uint32_t prefix, uint32_t word)
{
	static const struct pattern vectors_alone = { 0, 0, ".long 0x%x", PPC_OPAQUE };

	if (bits_of(prefix, 24, 24))
		return &vectors_alone;
	if (!bits_of(prefix, 25, 25))
		return find_pattern(dwi_ppc_eight_byte, word);
	return find_pattern(word >> 26 == 14 ? dwi_ppc_add_prefixed : dwi_ppc_modified, word);
}

/* A mnemonic that ends in a dot compares its result with zero. */
static void record_result(const struct decoding *at)
{
	const char *dot = strchr(at->pattern->syntax + 1, '.');
	struct instruction *out = at->out;

	if (!dot || (dot[-1] == '%' && !(at->word & 1)))
		return;
	if (out->op_count && out->ops[out->op_count - 1].dst < REG_VECTOR0)
		emit_compare(out, 8, out->ops[out->op_count - 1].dst, from_immediate(0))->flags =
			OP_SIGNED;
	else
		ppc_forget_flags(at);
}

static bool decode(struct decoding *at, const uint8_t *bytes, size_t size, uint64_t address)
{
	struct reader reader = dwi_reader(bytes, size, false);

	at->word = dwi_read_u32(&reader);
	if (at->word >> 26 == OPCODE_PREFIX) {
		at->prefix = at->word;
		at->word = dwi_read_u32(&reader);
	}
	at->pattern = at->prefix ? find_prefixed(at->prefix, at->word) : find_unprefixed(at->word);
	if (reader.failed || !at->pattern->handle)
		return false;
	begin_instruction(at->out, address, at->prefix ? 8 : 4);
	at->pattern->handle(at);
	record_result(at);
	return true;
}

bool dwi_ppc_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out)
{
	return decode(&(struct decoding){ .out = out }, bytes, size, address);
}

/* False if the letter is no register's. */
static bool print_register(const struct decoding *at, char letter, struct assembly_line *line)
{
	static const char letters[] = "TSDAaBCFGHKVXYZP", fields[] = "0011123012300000";
	static const uint8_t top_bits[] = { 0, 3, 26 };
	const char *found = strchr(letters, letter);
	unsigned low = found ? 21 - 5 * (fields[found - letters] - '0') : 0;
	unsigned number = bits_of(at->word, low + 4, low);

	if (!found)
		return false;
	if (letter == 'P')
		dwi_line_print(line, "vs%u", number % 2 ? number + 31 : number);
	else if (letter >= 'X' && letter <= 'Z')
		dwi_line_print(line, "vs%u",
			       number + 32 * (at->word >> top_bits[letter - 'X'] & 1));
	else if (letter == 'a' && !number)
		dwi_line_print(line, "0");
	else
		dwi_line_print(line, "%c%u",
			       letter == 'V'		? 'v'
			       : strchr("FGHK", letter) ? 'f'
							: 'r',
			       number);
	return true;
}

/* NULL if the letter is no suffix's. */
static const char *suffix_of(const struct decoding *at, char letter)
{
	static const char *const conditions[2][4] = { { "ge", "le", "ne", "ns" },
						      { "lt", "gt", "eq", "so" } };

	switch (letter) {
	case '.':
	case ',':
		return at->word & 1 ? "." : "";
	case 'o':
		return bits_of(at->word, 10, 10) ? "o" : "";
	case 'l':
		return at->word & 1 ? "l" : "";
	case 's':
		return bits_of(at->word, 28, 28) ? "" : "s";
	case 'r':
		return ppc_is_pc_relative(at) ? "a" : "i";
	case 'k':
		return conditions[!!(ppc_rt(at) & IF_SET)][ppc_ra(at) % 4];
	default:
		return NULL;
	}
}

static int64_t number_of(const struct decoding *at, char letter)
{
	switch (letter) {
	case 'i':
		return ppc_immediate(at);
	case 'u':
		return bits_of(at->word, 15, 0);
	case 'f':
		return ppc_ra(at) / 4;
	case 'h':
		return ppc_rb(at);
	case 'g':
		return ppc_long_shift(at);
	case 'n':
		return ppc_rc(at);
	case 'e':
		return bits_of(at->word, 5, 1);
	default:
		return ppc_long_bound(at);
	}
}

static void print_memory(const struct decoding *at, struct assembly_line *line)
{
	if (ppc_is_pc_relative(at)) {
		dwi_line_print(line, "%" PRId64, ppc_immediate(at));
		return;
	}
	dwi_line_print(line, "%" PRId64 "(", at->out->memory[0].displacement);
	print_register(at, 'a', line);
	dwi_line_print(line, ")");
}

static void print_field(const struct decoding *at, char letter, struct assembly_line *line)
{
	unsigned condition_field = (letter == 'c' ? ppc_rt(at) : ppc_ra(at)) / 4;

	if (letter == 'c' || letter == 'b') {
		if (condition_field)
			dwi_line_print(line, "cr%u,", condition_field);
	} else if (letter == 'm') {
		print_memory(at, line);
	} else if (letter == 'p') {
		dwi_line_print(line, "0x%" PRIx64, at->out->target);
	} else if (letter == 'x') {
		dwi_line_print(line, "%08" PRIx32, at->word);
	} else if (suffix_of(at, letter)) {
		dwi_line_print(line, "%s", suffix_of(at, letter));
	} else if (!print_register(at, letter, line)) {
		dwi_line_print(line, "%" PRId64, number_of(at, letter));
	}
}

bool dwi_ppc_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
		    size_t capacity)
{
	static const struct pattern move = { .syntax = "mr%. %D,%S" };
	struct instruction instruction;
	struct decoding at = { .out = &instruction };

	if (!decode(&at, bytes, size, address))
		return false;
	/* No mask can tell that the two sources of an `or` are one. */
	if ((at.word & 0xfc0007fe) == 0x7c000378 && !at.prefix && ppc_rt(&at) == ppc_rb(&at))
		at.pattern = &move;
	print_syntax(&at, print_field, &(struct assembly_line){ text, 0, capacity });
	return true;
}
