/* How the decoders build an instruction. None emits more than MAX_OPS operations. */
#ifndef DWT_ARCH_EMIT_H
#define DWT_ARCH_EMIT_H

#include <string.h>

#include "arch/arch.h"

/* A register, or the immediate if reg is REG_NONE. */
struct source {
	int64_t imm;
	uint8_t reg;
};

static inline struct source from_register(uint8_t reg)
{
	return (struct source){ .reg = reg };
}

static inline struct source from_immediate(uint64_t imm)
{
	return (struct source){ .imm = (int64_t)imm, .reg = REG_NONE };
}

/* A mask of 0 to 64 bits. */
static inline uint64_t low_bits(unsigned count)
{
	return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* The low 1 to 64 bits of value, as a signed number. */
static inline int64_t sign_extend(uint64_t value, unsigned count)
{
	uint64_t sign = UINT64_C(1) << (count - 1);

	return (int64_t)(((value & low_bits(count)) ^ sign) - sign);
}

/* The register's bit in `reads` or `clobbers`; 0 for one that has none. */
static inline uint64_t register_bit(uint8_t reg)
{
	return reg < REG_TEMP0 ? REG_BIT(reg) : 0;
}

static inline void begin_instruction(struct instruction *out, uint64_t address, uint8_t length)
{
	memset(out, 0, offsetof(struct instruction, memory));
	out->address = address;
	out->length = length;
	out->target_register = REG_NONE;
}

static inline struct memory_operand *emit_memory(struct instruction *out, uint8_t base,
						 int64_t displacement, unsigned size,
						 enum dwt_direction direction)
{
	struct memory_operand *memory = &out->memory[out->memory_count++];

	*memory = (struct memory_operand){ .displacement = displacement,
					   .size = size,
					   .segment = REG_NONE,
					   .base = base,
					   .index = REG_NONE,
					   .scale = 1,
					   .direction = direction };
	return memory;
}

static inline struct op *emit(struct instruction *out, enum op_kind kind, unsigned size,
			      uint8_t dst, uint8_t a, struct source operand)
{
	struct op *op = &out->ops[out->op_count++];

	*op = (struct op){ .imm = operand.imm,
			   .scale = 1,
			   .kind = kind,
			   .size = size,
			   .dst = dst,
			   .a = a,
			   .b = operand.reg };
	return op;
}

static inline struct op *emit_constant(struct instruction *out, unsigned size, uint8_t dst,
				       uint64_t value)
{
	return emit(out, OP_CONSTANT, size, dst, REG_NONE,
		    from_immediate(value & low_bits(8 * size)));
}

static inline struct op *emit_copy(struct instruction *out, unsigned size, uint8_t dst, uint8_t a)
{
	return emit(out, OP_COPY, size, dst, a, from_immediate(0));
}

static inline struct op *emit_move(struct instruction *out, unsigned size, uint8_t dst,
				   struct source source)
{
	return source.reg == REG_NONE ? emit_constant(out, size, dst, source.imm)
				      : emit_copy(out, size, dst, source.reg);
}

/* A register that holds the value: the temporary, if there is no other. */
static inline uint8_t emit_in_register(struct instruction *out, struct source source,
				       uint8_t temporary)
{
	if (source.reg != REG_NONE)
		return source.reg;
	emit_constant(out, 8, temporary, source.imm);
	return temporary;
}

static inline void emit_clobber(struct instruction *out, uint8_t dst)
{
	emit(out, OP_CLOBBER, 8, dst, REG_NONE, from_immediate(0));
}

static inline void emit_step(struct instruction *out, uint8_t reg, int64_t amount)
{
	emit(out, OP_ADD, 8, reg, reg, from_immediate(amount));
}

static inline struct op *emit_load(struct instruction *out, unsigned size, uint8_t dst,
				   unsigned memory)
{
	struct op *op = emit(out, OP_LOAD, size, dst, REG_NONE, from_immediate(0));

	op->memory = memory;
	return op;
}

static inline struct op *emit_store(struct instruction *out, unsigned size, uint8_t a,
				    unsigned memory)
{
	struct op *op = emit(out, OP_STORE, size, REG_NONE, a, from_immediate(0));

	op->memory = memory;
	return op;
}

static inline struct op *emit_compare(struct instruction *out, unsigned size, uint8_t a,
				      struct source operand)
{
	operand.imm &= (int64_t)low_bits(8 * size);
	return emit(out, OP_COMPARE, size, REG_NONE, a, operand);
}

/* Says that every bit of the register matters, and that the flags are unknown. */
static inline void emit_use(struct instruction *out, unsigned size, uint8_t reg)
{
	emit_compare(out, size, reg, from_register(reg));
}

/* The load and the store of a memory operand whose data is not followed. */
static inline void emit_opaque_access(struct instruction *out, unsigned memory)
{
	const struct memory_operand *operand = &out->memory[memory];
	unsigned size = operand->size < 64 ? operand->size : 64;

	if (operand->flags & MEMORY_PREFETCH)
		return;
	if (operand->direction & DWT_DIRECTION_READ) {
		unsigned loaded = size >= 8 ? 8 : size >= 4 ? 4 : size >= 2 ? 2 : 1;

		emit_load(out, loaded, REG_TEMP0, memory);
		emit_use(out, loaded, REG_TEMP0);
	}
	if (operand->direction & DWT_DIRECTION_WRITE)
		emit_store(out, size, REG_NONE, memory);
}

/* `length` bits move from position `from` to position `to`. */
struct bit_move {
	unsigned size, length, from, to;
	bool is_signed;
};

/* dst = the field, extended, at its new position. It uses REG_TEMP0. */
void dwi_emit_bit_move(struct instruction *out, const struct bit_move *move, uint8_t dst,
		       uint8_t source);

#endif
