/* The x86-64 instructions that move and combine general registers. */
#include "arch/x86_64/decode.h"

#include "base/util.h"

static bool is_writable(const struct x86_operand *operand)
{
	return operand->kind == X86_GENERAL || operand->kind == X86_MEMORY;
}

static bool has_integer_operands(const struct x86_instruction *x86)
{
	for (unsigned i = 0; i < x86->count; i++)
		if (x86->operands[i].kind == X86_OTHER || x86->operands[i].kind == X86_VECTOR)
			return false;
	return true;
}

static bool is_same_register(const struct x86_operand *a, const struct x86_operand *b)
{
	return a->kind == b->kind && a->reg != REG_NONE && a->reg == b->reg;
}

/* The operand's value, brought into the temporary unless it is a register or an immediate. */
static struct source fetch(struct instruction *out, const struct x86_operand *operand,
			   uint8_t temporary)
{
	switch (operand->kind) {
	case X86_IMMEDIATE:
		return from_immediate(operand->imm);
	case X86_MEMORY:
		emit_load(out, operand->size, temporary, operand->memory);
		return from_register(temporary);
	case X86_HIGH_BYTE:
		emit(out, OP_SHIFT_RIGHT, 2, temporary, operand->reg, from_immediate(8));
		return from_register(temporary);
	default:
		return from_register(operand->reg);
	}
}

/* Completes the last operation, whose result belongs in a general register or in memory. */
static void deliver(struct instruction *out, const struct x86_operand *destination)
{
	struct op *op = &out->ops[out->op_count - 1];

	if (destination->kind == X86_MEMORY) {
		op->dst = REG_TEMP0;
		emit_store(out, destination->size, REG_TEMP0, destination->memory);
		return;
	}
	op->dst = destination->reg;
	if (destination->size < 4)
		op->flags |= OP_PARTIAL;
}

static void assign(struct instruction *out, const struct x86_operand *destination,
		   struct source value)
{
	if (destination->kind == X86_MEMORY && value.reg != REG_NONE) {
		emit_store(out, destination->size, value.reg, destination->memory);
		return;
	}
	emit_move(out, destination->size, REG_NONE, value);
	deliver(out, destination);
}

/* destination = destination OP operand. Returns the operation. */
static struct op *update(struct instruction *out, enum op_kind kind,
			 const struct x86_operand *destination, struct source operand)
{
	uint8_t old = fetch(out, destination, REG_TEMP0).reg;
	struct op *op = emit(out, kind, destination->size, REG_NONE, old, operand);

	deliver(out, destination);
	return op;
}

static bool model_move(struct instruction *out, const struct x86_operand *destination,
		       const struct x86_operand *source, bool is_signed)
{
	if (!is_writable(destination))
		return false;
	if (source->kind == X86_IMMEDIATE ||
	    (source->size >= destination->size && source->kind != X86_MEMORY)) {
		assign(out, destination, fetch(out, source, REG_TEMP0));
		return true;
	}

	bool is_extended = source->size < destination->size;
	uint8_t wide = is_extended && destination->size < 4 ? REG_TEMP0 : destination->reg;
	struct op *op =
		source->kind == X86_MEMORY
			? emit_load(out, MIN(source->size, destination->size), wide, source->memory)
			: emit_copy(out, source->size, wide, fetch(out, source, REG_TEMP0).reg);

	if (!is_extended) {
		deliver(out, destination);
		return true;
	}
	if (is_signed)
		op->flags |= OP_SIGNED;
	if (destination->size < (is_signed ? 8 : 4))
		assign(out, destination, from_register(wide));
	return true;
}

static bool model_lea(const struct x86_instruction *x86)
{
	const ZydisDecodedOperandMem *mem = &x86->all[1].mem;
	struct instruction *out = x86->out;
	uint8_t dst = x86->operands[0].reg, base = dwi_x86_register(mem->base);
	struct source rest = { .imm = mem->disp.value, .reg = dwi_x86_register(mem->index) };
	unsigned size = MIN(x86->operands[0].size, x86->decoded.address_width / 8);

	if (size < 4)
		return false;
	if (mem->base == ZYDIS_REGISTER_RIP || mem->base == ZYDIS_REGISTER_EIP) {
		emit(out, OP_ADDRESS, size, dst, REG_NONE,
		     from_immediate(out->address + out->length + rest.imm));
	} else if (base != REG_NONE) {
		emit(out, OP_ADD, size, dst, base, rest)->scale = MAX(mem->scale, 1);
	} else if (rest.reg == REG_NONE) {
		emit_constant(out, size, dst, rest.imm);
	} else {
		emit(out, OP_MULTIPLY, size, dst, rest.reg, from_immediate(mem->scale));
		if (rest.imm)
			emit(out, OP_ADD, size, dst, dst, from_immediate(rest.imm));
	}
	return true;
}

static bool model_subtract(struct instruction *out, const struct x86_operand *destination,
			   const struct x86_operand *source)
{
	if (is_same_register(destination, source)) {
		assign(out, destination, from_immediate(0));
	} else if (source->kind != X86_IMMEDIATE) {
		update(out, OP_ADD, destination, fetch(out, source, REG_TEMP1))->scale = -1;
	} else {
		/* Unoptimised code checks the bound of a jump table with sub. */
		if (destination->kind == X86_GENERAL && destination->reg != X86_RSP)
			emit_compare(out, destination->size, destination->reg,
				     from_immediate(source->imm));
		update(out, OP_ADD, destination, from_immediate(-(uint64_t)source->imm));
	}
	return true;
}

static bool model_logic(struct instruction *out, enum op_kind kind,
			const struct x86_operand *destination, const struct x86_operand *source)
{
	if (destination->kind == X86_HIGH_BYTE) {
		uint64_t mask = ((uint64_t)source->imm & 0xff) << 8;

		if (source->kind != X86_IMMEDIATE)
			return false;
		emit(out, kind, 8, destination->reg, destination->reg,
		     from_immediate(kind == OP_AND ? mask | ~UINT64_C(0xff00) : mask));
	} else if (kind == OP_XOR && is_same_register(destination, source)) {
		assign(out, destination, from_immediate(0));
	} else {
		struct source operand = fetch(out, source, REG_TEMP1);

		operand.imm &= (int64_t)low_bits(8 * destination->size);
		update(out, kind, destination, operand);
	}
	return true;
}

static bool model_test(struct instruction *out, const struct x86_operand *left,
		       const struct x86_operand *right)
{
	uint8_t tested = fetch(out, left, REG_TEMP0).reg;

	if (!is_same_register(left, right)) {
		struct source mask = fetch(out, right, REG_TEMP1);

		mask.imm &= (int64_t)low_bits(8 * left->size);
		emit(out, OP_AND, left->size, REG_TEMP0, tested, mask);
		tested = REG_TEMP0;
	}
	emit_compare(out, left->size, tested, from_immediate(0));
	return true;
}

static bool model_compare(struct instruction *out, const struct x86_operand *left,
			  const struct x86_operand *right)
{
	uint8_t compared = fetch(out, left, REG_TEMP0).reg;

	emit_compare(out, left->size, compared, fetch(out, right, REG_TEMP1));
	return true;
}

static bool model_shift(const struct x86_instruction *x86)
{
	const struct x86_operand *destination = &x86->operands[0], *count = &x86->operands[1];
	unsigned bits = count->imm & (destination->size == 8 ? 63 : 31);

	if (count->kind != X86_IMMEDIATE)
		return false;
	if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_SHL)
		update(x86->out, OP_MULTIPLY, destination, from_immediate(UINT64_C(1) << bits));
	else
		update(x86->out, OP_SHIFT_RIGHT, destination, from_immediate(bits))->flags |=
			x86->decoded.mnemonic == ZYDIS_MNEMONIC_SAR ? OP_SIGNED : 0;
	return true;
}

static bool model_bit_test(const struct x86_instruction *x86)
{
	const struct x86_operand *word = &x86->operands[0], *bit = &x86->operands[1];
	ZydisMnemonic mnemonic = x86->decoded.mnemonic;
	struct instruction *out = x86->out;
	uint64_t mask = UINT64_C(1) << (bit->imm & (8 * word->size - 1));

	if (bit->kind != X86_IMMEDIATE)
		return false;
	if (mnemonic == ZYDIS_MNEMONIC_BT) {
		emit(out, OP_AND, word->size, REG_TEMP0, fetch(out, word, REG_TEMP0).reg,
		     from_immediate(mask));
		emit_use(out, word->size, REG_TEMP0);
	} else if (mnemonic == ZYDIS_MNEMONIC_BTR) {
		update(out, OP_AND, word, from_immediate(~mask & low_bits(8 * word->size)));
	} else {
		update(out, mnemonic == ZYDIS_MNEMONIC_BTS ? OP_OR : OP_XOR, word,
		       from_immediate(mask));
	}
	return true;
}

static bool model_multiply(const struct x86_instruction *x86)
{
	const struct x86_operand *operands = x86->operands;
	struct instruction *out = x86->out;

	if (x86->count < 2)
		return false;
	struct source factor = fetch(out, &operands[1], REG_TEMP1);

	if (x86->count == 2) {
		update(out, OP_MULTIPLY, &operands[0], factor);
	} else {
		emit(out, OP_MULTIPLY, operands[0].size, REG_NONE, factor.reg,
		     from_immediate(operands[2].imm));
		deliver(out, &operands[0]);
	}
	return true;
}

/* xchg, xadd and cmpxchg. */
static bool model_exchange(const struct x86_instruction *x86)
{
	const struct x86_operand *place = &x86->operands[0], *other = &x86->operands[1];
	struct instruction *out = x86->out;
	struct source old = from_register(REG_TEMP1);

	if (other->kind != X86_GENERAL || is_same_register(place, other))
		return false;
	if (place->kind == X86_MEMORY)
		emit_load(out, place->size, old.reg, place->memory);
	else if (x86->decoded.mnemonic != ZYDIS_MNEMONIC_CMPXCHG)
		emit_copy(out, place->size, old.reg, place->reg);
	else
		return false;

	if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_XCHG) {
		assign(out, place, from_register(other->reg));
	} else if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_XADD) {
		emit(out, OP_ADD, place->size, REG_NONE, old.reg, from_register(other->reg));
		deliver(out, place);
	} else {
		emit_compare(out, place->size, X86_RAX, old);
		emit(out, OP_SELECT, place->size, REG_NONE, other->reg, old);
		deliver(out, place);
		emit_copy(out, place->size, X86_RAX, old.reg)->flags =
			place->size < 8 ? OP_PARTIAL : 0;
		return true;
	}
	assign(out, other, old);
	return true;
}

/* movs and stos. The operations show the first element, and where the pointers end. */
static bool model_string_store(const struct x86_instruction *x86)
{
	struct instruction *out = x86->out;
	const struct memory_operand *first = &out->memory[0];
	bool is_move = out->memory_count == 2;

	if (!out->memory_count || first->direction != DWT_DIRECTION_WRITE ||
	    (first->flags & MEMORY_ADDRESS_32))
		return false;
	if (is_move)
		emit_load(out, first->size, REG_TEMP0, 1);
	emit_store(out, first->size, is_move ? REG_TEMP0 : X86_RAX, 0);
	for (unsigned i = 0; i < out->memory_count; i++) {
		uint8_t pointer = out->memory[i].base;

		if (first->flags & MEMORY_REPEATED)
			emit(out, OP_ADD, 8, pointer, pointer, from_register(X86_RCX))->scale =
				first->size;
		else
			emit_step(out, pointer, first->size);
	}
	if (first->flags & MEMORY_REPEATED)
		emit_constant(out, 8, X86_RCX, 0);
	return true;
}

/* The instructions that change their first operand, a general register or memory. */
static bool model_update(const struct x86_instruction *x86)
{
	const struct x86_operand *first = &x86->operands[0], *second = &x86->operands[1];
	struct instruction *out = x86->out;

	switch (x86->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
		update(out, OP_ADD, first, fetch(out, second, REG_TEMP1));
		return true;
	case ZYDIS_MNEMONIC_SUB:
		return model_subtract(out, first, second);
	case ZYDIS_MNEMONIC_INC:
		update(out, OP_ADD, first, from_immediate(1));
		return true;
	case ZYDIS_MNEMONIC_DEC:
		update(out, OP_ADD, first, from_immediate(-1));
		return true;
	case ZYDIS_MNEMONIC_NEG:
		update(out, OP_MULTIPLY, first, from_immediate(-1));
		return true;
	case ZYDIS_MNEMONIC_NOT:
		update(out, OP_XOR, first, from_immediate(low_bits(8 * first->size)));
		return true;
	case ZYDIS_MNEMONIC_IMUL:
		return model_multiply(x86);
	case ZYDIS_MNEMONIC_SHL:
	case ZYDIS_MNEMONIC_SHR:
	case ZYDIS_MNEMONIC_SAR:
		return model_shift(x86);
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		return model_bit_test(x86);
	case ZYDIS_MNEMONIC_XCHG:
	case ZYDIS_MNEMONIC_XADD:
	case ZYDIS_MNEMONIC_CMPXCHG:
		return model_exchange(x86);
	case ZYDIS_MNEMONIC_RDFSBASE:
		emit_copy(out, first->size, first->reg, REG_THREAD);
		return true;
	case ZYDIS_MNEMONIC_RDGSBASE:
		emit_copy(out, first->size, first->reg, REG_PER_CPU);
		return true;
	default:
		if (x86->decoded.meta.category != ZYDIS_CATEGORY_CMOV)
			return false;
		update(out, OP_SELECT, first, fetch(out, second, REG_TEMP1));
		return true;
	}
}

static bool model_widen_accumulator(struct instruction *out, unsigned size)
{
	struct x86_operand narrow = { .kind = X86_GENERAL, .reg = X86_RAX, .size = size / 2 };
	struct x86_operand wide = { .kind = X86_GENERAL, .reg = X86_RAX, .size = size };

	return model_move(out, &wide, &narrow, true);
}

bool dwi_x86_model_integer(const struct x86_instruction *x86)
{
	const struct x86_operand *first = &x86->operands[0], *second = &x86->operands[1];
	struct instruction *out = x86->out;

	if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_LEA)
		return model_lea(x86);
	if (!has_integer_operands(x86))
		return false;
	switch (x86->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVNTI:
		return model_move(out, first, second, false);
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
		return model_move(out, first, second, true);
	case ZYDIS_MNEMONIC_CBW:
	case ZYDIS_MNEMONIC_CWDE:
	case ZYDIS_MNEMONIC_CDQE:
		return model_widen_accumulator(out, x86->decoded.operand_width / 8);
	case ZYDIS_MNEMONIC_AND:
		return model_logic(out, OP_AND, first, second);
	case ZYDIS_MNEMONIC_OR:
		return model_logic(out, OP_OR, first, second);
	case ZYDIS_MNEMONIC_XOR:
		return model_logic(out, OP_XOR, first, second);
	case ZYDIS_MNEMONIC_TEST:
		return model_test(out, first, second);
	case ZYDIS_MNEMONIC_CMP:
		return model_compare(out, first, second);
	default:
		if (x86->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP)
			return model_string_store(x86);
		return x86->count && is_writable(first) && model_update(x86);
	}
}
