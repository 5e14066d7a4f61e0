/* PowerPC's integer arithmetic. A row's kind is an enum op_kind, unless its handler says otherwise.
 */
#include "arch/ppc64/decode.h"

/* The sizes of the rows for logic. */
enum {
	NOT_OPERAND = 1,
	NOT_RESULT = 2,
};

static void nop(const struct decoding *at)
{
	at->out->is_padding = true;
}

static void trap(const struct decoding *at)
{
	at->out->control = CONTROL_TRAP;
}

/* In the next three, the size is by how many bits the immediate is shifted. */
static void add_immediate(const struct decoding *at)
{
	emit(at->out, OP_ADD, 8, ppc_rt(at), ppc_ra(at),
	     from_immediate((uint64_t)ppc_immediate(at) << at->pattern->size));
}

static void constant(const struct decoding *at)
{
	emit_constant(at->out, 8, ppc_rt(at), (uint64_t)ppc_immediate(at) << at->pattern->size);
}

static void logic_immediate(const struct decoding *at)
{
	emit(at->out, at->pattern->kind, 8, ppc_ra(at), ppc_rt(at),
	     from_immediate((uint64_t)bits_of(at->word, 15, 0) << at->pattern->size));
}

static void constant_or_address(const struct decoding *at)
{
	if (ppc_is_pc_relative(at))
		emit(at->out, OP_ADDRESS, 8, ppc_rt(at), REG_NONE,
		     from_immediate(at->out->address + ppc_immediate(at)));
	else
		constant(at);
}

static void multiply_immediate(const struct decoding *at)
{
	emit(at->out, OP_MULTIPLY, 8, ppc_rt(at), ppc_ra(at), from_immediate(ppc_immediate(at)));
}

static void negate(const struct decoding *at)
{
	emit(at->out, OP_MULTIPLY, 8, ppc_rt(at), ppc_ra(at), from_immediate(UINT64_MAX));
}

static void subtract_from_immediate(const struct decoding *at)
{
	negate(at);
	emit_step(at->out, ppc_rt(at), ppc_immediate(at));
}

static void arithmetic(const struct decoding *at)
{
	emit(at->out, at->pattern->kind, 8, ppc_rt(at), ppc_ra(at), from_register(ppc_rb(at)));
}

static void subtract(const struct decoding *at)
{
	emit(at->out, OP_ADD, 8, ppc_rt(at), ppc_rb(at), from_register(ppc_ra(at)))->scale = -1;
}

static void multiply_words(const struct decoding *at)
{
	emit_copy(at->out, 4, REG_TEMP0, ppc_ra(at))->flags = OP_SIGNED;
	emit_copy(at->out, 4, REG_TEMP1, ppc_rb(at))->flags = OP_SIGNED;
	emit(at->out, OP_MULTIPLY, 8, ppc_rt(at), REG_TEMP0, from_register(REG_TEMP1));
}

static void multiply_and_add(const struct decoding *at)
{
	emit(at->out, OP_MULTIPLY, 8, REG_TEMP0, ppc_ra(at), from_register(ppc_rb(at)));
	emit(at->out, OP_ADD, 8, ppc_rt(at), ppc_rc(at), from_register(REG_TEMP0));
}

static void choose(const struct decoding *at)
{
	emit(at->out, OP_SELECT, 8, ppc_rt(at), ppc_rb(at),
	     ppc_ra(at) ? from_register(ppc_ra(at)) : from_immediate(0));
}

static void logic(const struct decoding *at)
{
	uint8_t dst = ppc_ra(at), operand = ppc_rb(at);

	if (at->pattern->size & NOT_OPERAND) {
		emit(at->out, OP_XOR, 8, REG_TEMP0, operand, from_immediate(UINT64_MAX));
		operand = REG_TEMP0;
	}
	if (operand == ppc_rt(at) && at->pattern->kind != OP_XOR)
		emit_copy(at->out, 8, dst, operand);
	else
		emit(at->out, at->pattern->kind, 8, dst, ppc_rt(at), from_register(operand));
	if (at->pattern->size & NOT_RESULT)
		emit(at->out, OP_XOR, 8, dst, dst, from_immediate(UINT64_MAX));
}

static void extend(const struct decoding *at)
{
	emit_copy(at->out, at->pattern->size, ppc_ra(at), ppc_rt(at))->flags = OP_SIGNED;
}

/* The low `size` bytes of the source, with their sign. */
static uint8_t signed_source(const struct decoding *at)
{
	if (at->pattern->size == 8)
		return ppc_rt(at);
	emit_copy(at->out, at->pattern->size, REG_TEMP0, ppc_rt(at))->flags = OP_SIGNED;
	return REG_TEMP0;
}

static void shift_right_signed(const struct decoding *at)
{
	emit(at->out, OP_SHIFT_RIGHT, 8, ppc_ra(at), signed_source(at),
	     from_immediate(ppc_long_shift(at)))
		->flags = OP_SIGNED;
}

static void extend_and_shift(const struct decoding *at)
{
	emit(at->out, OP_MULTIPLY, 8, ppc_ra(at), signed_source(at),
	     from_immediate(UINT64_C(1) << ppc_long_shift(at)));
}

/* In the next two, the kind is the flags of the comparison. */
static void compare_with(const struct decoding *at, struct source operand)
{
	if (ppc_rt(at) < 4)
		emit_compare(at->out, at->pattern->size, ppc_ra(at), operand)->flags =
			at->pattern->kind;
	else
		dwi_ppc_opaque(at);
}

static void compare_immediate(const struct decoding *at)
{
	compare_with(at, from_immediate(at->pattern->kind == OP_SIGNED ? ppc_immediate(at)
								       : bits_of(at->word, 15, 0)));
}

static void compare(const struct decoding *at)
{
	compare_with(at, from_register(ppc_rb(at)));
}

/* A rotation to the left of `size` bytes, of which the bits from low up to high are kept. */
struct rotation {
	unsigned size, amount, low, high;
};

/* A mask whose ends are the wrong way round keeps all but the bits between them. */
static uint64_t mask_of(struct rotation rotation)
{
	uint64_t up_to_high = low_bits(rotation.high + 1), from_low = ~low_bits(rotation.low);

	return rotation.low <= rotation.high ? up_to_high & from_low : up_to_high | from_low;
}

/* Most are a shift or a mask, or move one run of bits. */
static void emit_rotation(struct instruction *out, struct rotation rotation, uint8_t dst,
			  uint8_t source)
{
	unsigned size = rotation.size, bits = 8 * size;
	bool wraps = rotation.low > rotation.high;
	struct source mask = from_immediate(mask_of(rotation) & low_bits(bits));
	struct bit_move move = { .size = size,
				 .length = rotation.high + 1 - rotation.low,
				 .from = (rotation.low + bits - rotation.amount) % bits,
				 .to = rotation.low };

	if (!wraps && move.from + move.length <= bits && (rotation.amount || !rotation.low)) {
		dwi_emit_bit_move(out, &move, dst, source);
		return;
	}
	if (rotation.amount) {
		emit(out, OP_SHIFT_RIGHT, size, REG_TEMP0, source,
		     from_immediate(bits - rotation.amount));
		emit(out, OP_MULTIPLY, size, REG_TEMP1, source,
		     from_immediate(UINT64_C(1) << rotation.amount));
		emit(out, OP_OR, size, REG_TEMP0, REG_TEMP0, from_register(REG_TEMP1));
		source = REG_TEMP0;
	}
	if (!wraps || size == 8) {
		emit(out, OP_AND, size, dst, source, mask);
		return;
	}
	/* A word's mask that wraps around lets a copy of the word into the upper half. */
	emit(out, OP_MULTIPLY, 8, REG_TEMP1, source, from_immediate(UINT64_C(1) << bits));
	emit(out, OP_AND, size, REG_TEMP0, source, mask);
	emit(out, OP_OR, 8, dst, REG_TEMP0, from_register(REG_TEMP1));
}

/* Its kind is OP_OR if the other bits of the destination stay. */
static void rotate(const struct decoding *at, struct rotation rotation)
{
	uint8_t dst = ppc_ra(at);

	if (at->pattern->kind != OP_OR) {
		emit_rotation(at->out, rotation, dst, ppc_rt(at));
		return;
	}
	/* That would take more operations than there is room for. */
	if (rotation.low > rotation.high) {
		dwi_ppc_opaque(at);
		at->out->reads |= REG_BIT(dst);
		return;
	}
	emit_rotation(at->out, rotation, REG_TEMP0, ppc_rt(at));
	emit(at->out, OP_AND, 8, dst, dst, from_immediate(~mask_of(rotation)));
	emit(at->out, OP_OR, 8, dst, dst, from_register(REG_TEMP0));
}

/* The architecture numbers bits from the top. */
static void rotate_word(const struct decoding *at)
{
	rotate(at,
	       (struct rotation){ 4, ppc_rb(at), 31 - bits_of(at->word, 5, 1), 31 - ppc_rc(at) });
}

static void rotate_clear_left(const struct decoding *at)
{
	rotate(at, (struct rotation){ 8, ppc_long_shift(at), 0, 63 - ppc_long_bound(at) });
}

static void rotate_clear_right(const struct decoding *at)
{
	rotate(at, (struct rotation){ 8, ppc_long_shift(at), 63 - ppc_long_bound(at), 63 });
}

static void rotate_clear_both(const struct decoding *at)
{
	rotate(at, (struct rotation){ 8, ppc_long_shift(at), ppc_long_shift(at),
				      63 - ppc_long_bound(at) });
}

/* In the next two, the size is the special register. */
static void move_from(const struct decoding *at)
{
	emit_copy(at->out, 8, ppc_rt(at), at->pattern->size);
}

static void move_to(const struct decoding *at)
{
	emit_copy(at->out, 8, at->pattern->size, ppc_rt(at));
}

static void set_conditions(const struct decoding *at)
{
	dwi_ppc_opaque(at);
	ppc_forget_flags(at);
}

#define WITHOUT_BASE(opcode) 0xfc1f0000, (uint32_t)(opcode) << 26
#define OF_WIDTH(opcode, is_wide) 0xfc200000, (uint32_t)(opcode) << 26 | (is_wide) << 21
#define LONG_ROTATION(opcode) 0xfc00001c, UINT32_C(30) << 26 | (opcode) << 2

const struct pattern dwi_ppc_immediate[] = {
	{ WITHOUT_BASE(14), "li %T,%i", constant, 0, 0 },
	{ PRIMARY(14), "addi %T,%A,%i", add_immediate, 0, 0 },
	{ WITHOUT_BASE(15), "lis %T,%i", constant, 0, 16 },
	{ PRIMARY(15), "addis %T,%A,%i", add_immediate, 0, 16 },
	{ UINT32_MAX, 0x60000000, "nop", nop, 0, 0 },
	/* The nop that ends a group of instructions. */
	{ UINT32_MAX, 0x60420000, "ori r2,r2,0", nop, 0, 0 },
	{ OF_WIDTH(11, 0), "cmpwi %c%A,%i", compare_immediate, OP_SIGNED, 4 },
	{ OF_WIDTH(11, 1), "cmpdi %c%A,%i", compare_immediate, OP_SIGNED, 8 },
	{ OF_WIDTH(10, 0), "cmplwi %c%A,%u", compare_immediate, 0, 4 },
	{ OF_WIDTH(10, 1), "cmpldi %c%A,%u", compare_immediate, 0, 8 },
	{ 0xfc00f81e, 0x78000000, "clrldi%. %D,%S,%N", rotate_clear_left, 0, 0 },
	{ LONG_ROTATION(0), "rldicl%. %D,%S,%g,%N", rotate_clear_left, 0, 0 },
	{ LONG_ROTATION(1), "rldicr%. %D,%S,%g,%N", rotate_clear_right, 0, 0 },
	{ LONG_ROTATION(2), "rldic%. %D,%S,%g,%N", rotate_clear_both, 0, 0 },
	{ LONG_ROTATION(3), "rldimi%. %D,%S,%g,%N", rotate_clear_both, OP_OR, 0 },
	{ LONG_ROTATION(4), ".long 0x%x%. # %D,%S,%B", PPC_OPAQUE },
	{ 0xfc00f83e, 0x5400003e, "clrlwi%. %D,%S,%n", rotate_word, 0, 0 },
	{ PRIMARY(21), "rlwinm%. %D,%S,%h,%n,%e", rotate_word, 0, 0 },
	{ PRIMARY(20), "rlwimi%. %D,%S,%h,%n,%e", rotate_word, OP_OR, 0 },
	{ PRIMARY(23), "rlwnm%. %D,%S,%B,%n,%e", PPC_OPAQUE },
	{ PRIMARY(28), "andi. %D,%S,%u", logic_immediate, OP_AND, 0 },
	{ PRIMARY(29), "andis. %D,%S,%u", logic_immediate, OP_AND, 16 },
	{ PRIMARY(24), "ori %D,%S,%u", logic_immediate, OP_OR, 0 },
	{ PRIMARY(25), "oris %D,%S,%u", logic_immediate, OP_OR, 16 },
	{ PRIMARY(26), "xori %D,%S,%u", logic_immediate, OP_XOR, 0 },
	{ PRIMARY(27), "xoris %D,%S,%u", logic_immediate, OP_XOR, 16 },
	{ PRIMARY(7), "mulli %T,%A,%i", multiply_immediate, 0, 0 },
	{ PRIMARY(8), "subfic %T,%A,%i", subtract_from_immediate, 0, 0 },
	{ PRIMARY(12), "addic %T,%A,%i", add_immediate, 0, 0 },
	{ PRIMARY(13), "addic. %T,%A,%i", add_immediate, 0, 0 },
	{ 0xfc0007fe, 0x00000200, "attn", trap, 0, 0 },
	/* Traps on a condition. */
	{ 0xf8000000, 0x08000000, ".long 0x%x # %A", PPC_OPAQUE },
	{ PPC_INVALID },
};

const struct pattern dwi_ppc_add_prefixed[] = {
	{ WITHOUT_BASE(14), "pl%r %T,%i", constant_or_address, 0, 0 },
	{ 0, 0, "paddi %T,%A,%i", add_immediate, 0, 0 },
};

#define MAY_OVERFLOW(opcode) 0x000003fe, (opcode) << 1
#define COMPARISON(opcode, is_wide) 0x002007fe, (opcode) << 1 | (is_wide) << 21
#define SPECIAL(opcode, number) 0x001ffffe, (opcode) << 1 | (number) << 16
#define LONG_SHIFT(opcode) 0x000007fc, (opcode) << 2

const struct pattern dwi_ppc_register[] = {
	{ EXTENDED(444), "or%. %D,%S,%B", logic, OP_OR, 0 },
	{ SPECIAL(339, 8), "mflr %T", move_from, 0, PPC_LR },
	{ SPECIAL(467, 8), "mtlr %S", move_to, 0, PPC_LR },
	{ MAY_OVERFLOW(266), "add%o%. %T,%A,%B", arithmetic, OP_ADD, 0 },
	{ MAY_OVERFLOW(40), "subf%o%. %T,%A,%B", subtract, 0, 0 },
	{ EXTENDED(986), "extsw%. %D,%S", extend, 0, 4 },
	{ COMPARISON(0, 0), "cmpw %c%A,%B", compare, OP_SIGNED, 4 },
	{ COMPARISON(0, 1), "cmpd %c%A,%B", compare, OP_SIGNED, 8 },
	{ COMPARISON(32, 0), "cmplw %c%A,%B", compare, 0, 4 },
	{ COMPARISON(32, 1), "cmpld %c%A,%B", compare, 0, 8 },
	{ SPECIAL(467, 9), "mtctr %S", move_to, 0, PPC_CTR },
	{ SPECIAL(339, 9), "mfctr %T", move_from, 0, PPC_CTR },
	{ 0x0000003e, 15 << 1, "isel %T,%a,%B,%n", choose, 0, 0 },
	{ MAY_OVERFLOW(104), "neg%o%. %T,%A", negate, 0, 0 },
	{ MAY_OVERFLOW(233), "mulld%o%. %T,%A,%B", arithmetic, OP_MULTIPLY, 0 },
	{ MAY_OVERFLOW(235), "mullw%o%. %T,%A,%B", multiply_words, 0, 0 },
	{ MAY_OVERFLOW(10), "addc%o%. %T,%A,%B", arithmetic, OP_ADD, 0 },
	{ MAY_OVERFLOW(8), "subfc%o%. %T,%A,%B", subtract, 0, 0 },
	{ EXTENDED(28), "and%. %D,%S,%B", logic, OP_AND, 0 },
	{ EXTENDED(60), "andc%. %D,%S,%B", logic, OP_AND, NOT_OPERAND },
	{ EXTENDED(476), "nand%. %D,%S,%B", logic, OP_AND, NOT_RESULT },
	{ EXTENDED(412), "orc%. %D,%S,%B", logic, OP_OR, NOT_OPERAND },
	{ EXTENDED(124), "nor%. %D,%S,%B", logic, OP_OR, NOT_RESULT },
	{ EXTENDED(316), "xor%. %D,%S,%B", logic, OP_XOR, 0 },
	{ EXTENDED(284), "eqv%. %D,%S,%B", logic, OP_XOR, NOT_RESULT },
	{ EXTENDED(954), "extsb%. %D,%S", extend, 0, 1 },
	{ EXTENDED(922), "extsh%. %D,%S", extend, 0, 2 },
	{ EXTENDED(824), "srawi%. %D,%S,%h", shift_right_signed, 0, 4 },
	{ LONG_SHIFT(413), "sradi%. %D,%S,%g", shift_right_signed, 0, 8 },
	{ LONG_SHIFT(445), "extswsli%. %D,%S,%g", extend_and_shift, 0, 4 },
	{ EXTENDED(24), "slw%. %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(27), "sld%. %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(536), "srw%. %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(539), "srd%. %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(792), "sraw%. %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(794), "srad%. %D,%S,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(138), "adde%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(136), "subfe%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(202), "addze%o%. %T,%A", PPC_OPAQUE },
	{ MAY_OVERFLOW(200), "subfze%o%. %T,%A", PPC_OPAQUE },
	{ MAY_OVERFLOW(234), "addme%o%. %T,%A", PPC_OPAQUE },
	{ MAY_OVERFLOW(232), "subfme%o%. %T,%A", PPC_OPAQUE },
	{ EXTENDED(75), "mulhw%. %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(11), "mulhwu%. %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(73), "mulhd%. %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(9), "mulhdu%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(491), "divw%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(459), "divwu%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(489), "divd%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(457), "divdu%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(427), "divwe%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(395), "divweu%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(425), "divde%o%. %T,%A,%B", PPC_OPAQUE },
	{ MAY_OVERFLOW(393), "divdeu%o%. %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(779), "modsw %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(267), "moduw %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(777), "modsd %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(265), "modud %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(74), "addg6s %T,%A,%B", PPC_OPAQUE },
	{ 0x000001fe, 170 << 1, ".long 0x%x # %T,%A,%B", PPC_OPAQUE },
	{ EXTENDED(26), "cntlzw%. %D,%S", PPC_OPAQUE },
	{ EXTENDED(58), "cntlzd%. %D,%S", PPC_OPAQUE },
	{ EXTENDED(538), "cnttzw%. %D,%S", PPC_OPAQUE },
	{ EXTENDED(570), "cnttzd%. %D,%S", PPC_OPAQUE },
	{ EXTENDED(122), "popcntb %D,%S", PPC_OPAQUE },
	{ EXTENDED(378), "popcntw %D,%S", PPC_OPAQUE },
	{ EXTENDED(506), "popcntd %D,%S", PPC_OPAQUE },
	{ EXTENDED(154), "prtyw %D,%S", PPC_OPAQUE },
	{ EXTENDED(186), "prtyd %D,%S", PPC_OPAQUE },
	{ EXTENDED(219), "brh %D,%S", PPC_OPAQUE },
	{ EXTENDED(155), "brw %D,%S", PPC_OPAQUE },
	{ EXTENDED(187), "brd %D,%S", PPC_OPAQUE },
	{ EXTENDED(282), "cdtbcd %D,%S", PPC_OPAQUE },
	{ EXTENDED(314), "cbcdtd %D,%S", PPC_OPAQUE },
	{ EXTENDED(508), "cmpb %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(252), "bpermd %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(220), "cfuged %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(156), "pdepd %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(188), "pextd %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(59), "cntlzdm %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(571), "cnttzdm %D,%S,%B", PPC_OPAQUE },
	{ EXTENDED(51), "mfvsrd %D,%X", PPC_OPAQUE },
	{ EXTENDED(115), "mfvsrwz %D,%X", PPC_OPAQUE },
	{ EXTENDED(307), "mfvsrld %D,%X", PPC_OPAQUE },
	{ EXTENDED(179), "mtvsrd %X,%A", PPC_OPAQUE },
	{ EXTENDED(211), "mtvsrwa %X,%A", PPC_OPAQUE },
	{ EXTENDED(243), "mtvsrwz %X,%A", PPC_OPAQUE },
	{ EXTENDED(403), "mtvsrws %X,%A", PPC_OPAQUE },
	{ EXTENDED(435), "mtvsrdd %X,%a,%B", PPC_OPAQUE },
	{ EXTENDED(6), "lvsl %V,%a,%B", PPC_OPAQUE },
	{ EXTENDED(38), "lvsr %V,%a,%B", PPC_OPAQUE },
	{ 0x001ff7fe, 19 << 1, "mfcr %T", PPC_OPAQUE },
	{ 0x03ffffff, 0x03e00008, "trap", trap, 0, 0 },
	/* mfocrf, mfspr, mftb, mfmsr, darn, setb, and the four of setbc. */
	{ EXTENDED(19), ".long 0x%x # %T", PPC_OPAQUE },
	{ 0x000007be, 339 << 1, ".long 0x%x # %T", PPC_OPAQUE },
	{ EXTENDED(83), ".long 0x%x # %T", PPC_OPAQUE },
	{ EXTENDED(755), ".long 0x%x # %T", PPC_OPAQUE },
	{ EXTENDED(128), ".long 0x%x # %T", PPC_OPAQUE },
	{ 0x0000073e, 384 << 1, ".long 0x%x # %T", PPC_OPAQUE },
	/* mtspr, mtmsr and mtmsrd. */
	{ EXTENDED(467), ".long 0x%x # %S", PPC_OPAQUE },
	{ 0x000007be, 146 << 1, ".long 0x%x # %S", PPC_OPAQUE },
	/* mtcrf, cmprb and cmpeqb, mcrxrx, and those of transactions. */
	{ EXTENDED(144), ".long 0x%x # %S", set_conditions, 0, 0 },
	{ 0x000007be, 192 << 1, ".long 0x%x # %A,%B", set_conditions, 0, 0 },
	{ EXTENDED(576), ".long 0x%x", set_conditions, 0, 0 },
	{ 0x0000043e, 526 << 1, ".long 0x%x", set_conditions, 0, 0 },
	/* tw and td; sync, eieio and wait; dcbst, dcbf and icbi, and icbt; xxmfacc and its like. */
	{ 0x0000077e, 4 << 1, ".long 0x%x # %A,%B", PPC_OPAQUE },
	{ 0x03e007fe, 598 << 1, "hwsync", PPC_OPAQUE },
	{ 0x03e007fe, 598 << 1 | 1 << 21, "lwsync", PPC_OPAQUE },
	{ 0x000005fe, 598 << 1, ".long 0x%x", PPC_OPAQUE },
	{ EXTENDED(30), ".long 0x%x", PPC_OPAQUE },
	{ EXTENDED(54), "dcbst %a,%B", PPC_OPAQUE },
	{ EXTENDED(86), ".long 0x%x # %a,%B", PPC_OPAQUE },
	{ EXTENDED(982), "icbi %a,%B", PPC_OPAQUE },
	{ EXTENDED(22), ".long 0x%x # %a,%B", PPC_OPAQUE },
	{ EXTENDED(177), ".long 0x%x", PPC_OPAQUE },
	{ PPC_INVALID },
};

/* Those that write a general register. The few that read one are not told apart. */
const struct pattern dwi_ppc_vector[] = {
	{ 0x0000003f, 51, "maddld %T,%A,%B,%C", multiply_and_add, 0, 0 },
	{ 0x0000003f, 48, "maddhd %T,%A,%B,%C", PPC_OPAQUE },
	{ 0x0000003f, 49, "maddhdu %T,%A,%B,%C", PPC_OPAQUE },
	/* vextublx and its like, vclzlsbb and vctzlsbb, vextractbm and its like, vcntmbb, vgnb. */
	{ 0x0000063f, 1549, ".long 0x%x # %T,%A", PPC_OPAQUE },
	{ 0x001e07ff, 1538, ".long 0x%x # %T", PPC_OPAQUE },
	{ 0x000807ff, 1602 | 8 << 16, ".long 0x%x # %T", PPC_OPAQUE },
	{ 0x000007ff, 1228, ".long 0x%x # %T", PPC_OPAQUE },
	/* vcmpuq and vcmpsq. */
	{ 0x000007bf, 257, ".long 0x%x", set_conditions, 0, 0 },
	{ 0, 0, ".long 0x%x", PPC_OPAQUE },
};
