#include "arch/evaluate.h"

#include "arch/emit.h"

enum {
	/* Operations leave out changes to a pointer's tag and signature, which lie above these. */
	COMPARED_BITS = 48,
};

struct register_value {
	uint64_t bits;
	bool is_known;
};

static const struct register_value unknown;

struct machine {
	struct registers *registers;
	struct register_value temporaries[2];
};

/* What an operation read. */
struct inputs {
	struct register_value a, b;
};

static struct register_value known(uint64_t bits)
{
	return (struct register_value){ bits, true };
}

static struct register_value general(const struct registers *registers, uint8_t reg)
{
	return reg < REG_VECTOR0 && (registers->known & REG_BIT(reg))
		       ? known(registers->values[reg])
		       : unknown;
}

static bool is_temporary(uint8_t reg)
{
	return reg == REG_TEMP0 || reg == REG_TEMP1;
}

static struct register_value get(const struct machine *machine, uint8_t reg)
{
	return is_temporary(reg) ? machine->temporaries[reg - REG_TEMP0]
				 : general(machine->registers, reg);
}

static void set(struct machine *machine, uint8_t reg, struct register_value value)
{
	struct registers *registers = machine->registers;

	if (is_temporary(reg)) {
		machine->temporaries[reg - REG_TEMP0] = value;
	} else if (reg < REG_VECTOR0) {
		registers->values[reg] = value.bits;
		registers->known = (registers->known & ~REG_BIT(reg)) | (uint32_t)value.is_known
										<< reg;
	}
}

static struct register_value constant(int64_t imm, const struct loading *loading)
{
	uint64_t magnitude = imm < 0 ? -(uint64_t)imm : (uint64_t)imm;

	return magnitude <= loading->constant_limit ? known(imm) : unknown;
}

static struct register_value formed_address(int64_t link_address, const struct loading *loading)
{
	return loading->has_bias ? known(link_address + loading->bias) : unknown;
}

static uint64_t extended(const struct op *op, uint64_t bits)
{
	return op->flags & OP_SIGNED ? (uint64_t)sign_extend(bits, 8 * op->size)
				     : bits & low_bits(8 * op->size);
}

static uint64_t shifted_right(const struct op *op, uint64_t bits)
{
	uint64_t whole = extended(op, bits);

	return op->flags & OP_SIGNED ? (uint64_t)sign_extend(whole >> op->imm, 64 - op->imm)
				     : whole >> op->imm;
}

/* The result of an operation on a and b, before it is cut to size. */
static struct register_value combine(const struct op *op, uint64_t a, uint64_t b)
{
	switch (op->kind) {
	case OP_ADD:
		return known(op->b == REG_NONE ? a + b : a + b * op->scale + op->imm);
	case OP_MULTIPLY:
		return known(a * b);
	case OP_SHIFT_RIGHT:
		return known(shifted_right(op, a));
	case OP_AND:
		return known(a & b);
	case OP_OR:
		return known(a | b);
	case OP_XOR:
		return known(a ^ b);
	default:
		return unknown;
	}
}

static struct register_value compute(const struct op *op, struct inputs in,
				     const struct loading *loading)
{
	struct register_value result = unknown;

	if (op->flags & OP_PARTIAL)
		return unknown;
	if (op->kind == OP_COPY)
		return in.a.is_known ? known(extended(op, in.a.bits)) : unknown;
	if (op->kind == OP_CONSTANT)
		result = in.b;
	else if (op->kind == OP_ADDRESS)
		result = formed_address(op->imm, loading);
	else if (in.a.is_known && in.b.is_known)
		result = combine(op, in.a.bits, in.b.bits);
	result.bits = op->kind == OP_SHIFT_RIGHT ? result.bits & low_bits(8 * op->size)
						 : extended(op, result.bits);
	return result;
}

static bool steps_either_way(const struct instruction *instruction)
{
	return instruction->memory_count && (instruction->memory[0].flags & MEMORY_STRING);
}

uint32_t dwi_written_registers(const struct instruction *instruction)
{
	uint64_t written = instruction->clobbers;

	for (unsigned i = 0; i < instruction->op_count; i++)
		written |= register_bit(instruction->ops[i].dst);
	return written;
}

/* What a load reads, or a store leaves, given the registers before its instruction. */
static struct register_value in_memory(const struct instruction *instruction, const struct op *op,
				       const struct loading *loading,
				       const struct registers *before)
{
	const struct memory_operand *memory = &instruction->memory[op->memory];
	uint64_t address, bits;

	if (!loading->read || op->size > sizeof(bits) || (op->flags & OP_PARTIAL) ||
	    (op->kind == OP_LOAD && (memory->direction & DWT_DIRECTION_WRITE)) ||
	    !dwi_effective_address(memory, loading, before, &address) ||
	    !loading->read(loading->memory, address + op->imm, op->size, &bits))
		return unknown;
	return known(extended(op, bits));
}

static struct comparison run(const struct instruction *instruction, const struct loading *loading,
			     struct registers *registers, struct inputs *inputs)
{
	struct machine machine = { .registers = registers };
	struct comparison comparison = { 0 };
	struct register_value loaded[MAX_OPS];

	for (unsigned i = 0; i < instruction->op_count; i++)
		loaded[i] =
			instruction->ops[i].kind == OP_LOAD
				? in_memory(instruction, &instruction->ops[i], loading, registers)
				: unknown;
	for (unsigned i = 0; i < instruction->op_count; i++) {
		const struct op *op = &instruction->ops[i];
		struct register_value imm = constant(op->imm, loading);
		struct inputs in = { get(&machine, op->a), op->b == REG_NONE || !imm.is_known
								   ? imm
								   : get(&machine, op->b) };

		inputs[i] = in;
		if (op->kind == OP_COMPARE)
			comparison = (struct comparison){ extended(op, in.a.bits),
							  extended(op, in.b.bits),
							  in.a.is_known && in.b.is_known &&
								  op->a != op->b,
							  op->flags & OP_SIGNED };
		set(&machine, op->dst, op->kind == OP_LOAD ? loaded[i] : compute(op, in, loading));
	}
	registers->known &= steps_either_way(instruction) ? ~dwi_written_registers(instruction)
							  : ~(uint32_t)instruction->clobbers;
	return comparison;
}

struct comparison dwi_execute(const struct instruction *instruction, const struct loading *loading,
			      struct registers *registers)
{
	struct inputs inputs[MAX_OPS];

	return run(instruction, loading, registers, inputs);
}

static void learn(struct machine *machine, uint8_t reg, uint64_t bits)
{
	if (!get(machine, reg).is_known)
		set(machine, reg, known(bits));
}

/* Works out one input of a whole-register operation from its result and its other input. */
static void invert(struct machine *machine, const struct op *op, struct inputs in, uint64_t result)
{
	if (op->kind == OP_COPY) {
		learn(machine, op->a, result);
	} else if (op->kind == OP_ADD && in.b.is_known) {
		learn(machine, op->a, result - combine(op, 0, in.b.bits).bits);
	} else if (op->kind == OP_ADD && in.a.is_known && !op->imm &&
		   (op->scale == 1 || op->scale == -1)) {
		learn(machine, op->b, (result - in.a.bits) * op->scale);
	} else if (op->kind == OP_XOR && (in.a.is_known || in.b.is_known)) {
		learn(machine, in.b.is_known ? op->a : op->b,
		      result ^ (in.b.is_known ? in.b.bits : in.a.bits));
	} else if (op->kind == OP_MULTIPLY && in.b.is_known && in.b.bits == UINT64_MAX) {
		learn(machine, op->a, -result);
	}
}

static bool agree(const struct registers *a, const struct registers *b)
{
	for (uint32_t both = a->known & b->known; both; both &= both - 1) {
		unsigned reg = __builtin_ctz(both);

		if ((a->values[reg] ^ b->values[reg]) & low_bits(COMPARED_BITS))
			return false;
	}
	return true;
}

bool dwi_undo(const struct instruction *instruction, const struct loading *loading,
	      struct registers *registers, struct comparison *comparison)
{
	const struct registers after = *registers;
	struct registers replay = after;
	struct machine machine = { .registers = registers };
	struct inputs inputs[MAX_OPS];
	uint32_t written = dwi_written_registers(instruction);

	/* First the inputs that follow from the registers which the instruction leaves alone. */
	replay.known &= ~written;
	run(instruction, loading, &replay, inputs);

	registers->known &=
		steps_either_way(instruction) ? ~written : ~(uint32_t)instruction->clobbers;
	for (unsigned i = instruction->op_count; i-- > 0;) {
		const struct op *op = &instruction->ops[i];
		struct register_value result = get(&machine, op->dst);

		set(&machine, op->dst, unknown);
		if (result.is_known && op->size == 8)
			invert(&machine, op, inputs[i], result.bits);
	}
	if (instruction->op_count == 1 && instruction->ops->kind == OP_STORE &&
	    instruction->ops->size == 8 && instruction->ops->a != REG_NONE) {
		struct register_value stored =
			in_memory(instruction, instruction->ops, loading, registers);

		if (stored.is_known)
			learn(&machine, instruction->ops->a, stored.bits);
	}
	replay = *registers;
	*comparison = run(instruction, loading, &replay, inputs);
	return agree(&replay, &after);
}

bool dwi_contradicts_branch(const struct comparison *comparison, enum condition condition,
			    enum equality equality, bool was_taken)
{
	uint64_t left = comparison->left, right = comparison->right;

	if (!comparison->is_known)
		return false;
	if (equality != EQUALITY_OTHER)
		return was_taken != ((left == right) == (equality == EQUALITY_EQUAL));
	switch (comparison->is_signed ? CONDITION_OTHER : condition) {
	case CONDITION_ABOVE:
		return was_taken != (left > right);
	case CONDITION_ABOVE_OR_EQUAL:
		return was_taken != (left >= right);
	case CONDITION_BELOW:
		return was_taken != (left < right);
	case CONDITION_BELOW_OR_EQUAL:
		return was_taken != (left <= right);
	default:
		return false;
	}
}

bool dwi_effective_address(const struct memory_operand *memory, const struct loading *loading,
			   const struct registers *registers, uint64_t *address)
{
	struct register_value base =
		memory->base == REG_NONE ? known(0) : general(registers, memory->base);
	struct register_value index =
		memory->index == REG_NONE ? known(0) : general(registers, memory->index);
	struct register_value displacement = memory->flags & MEMORY_PC_RELATIVE
						     ? formed_address(memory->displacement, loading)
						     : constant(memory->displacement, loading);

	if (memory->segment != REG_NONE || (memory->flags & MEMORY_INEXACT) || !base.is_known ||
	    !index.is_known || !displacement.is_known)
		return false;
	if (memory->flags & MEMORY_INDEX_U32)
		index.bits &= UINT32_MAX;
	if (memory->flags & MEMORY_INDEX_S32)
		index.bits = sign_extend(index.bits, 32);
	*address = base.bits + index.bits * memory->scale + displacement.bits;
	if (memory->flags & MEMORY_ADDRESS_32)
		*address &= UINT32_MAX;
	return true;
}
