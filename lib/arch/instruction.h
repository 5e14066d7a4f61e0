/* Machine code as a few neutral operations, which every decoder gives. */
#ifndef DWT_ARCH_INSTRUCTION_H
#define DWT_ARCH_INSTRUCTION_H

#include <dwtype/access.h>

/* General registers keep their DWARF numbers, 0 to 31. A zero register is a constant instead. */
enum {
	REG_VECTOR0 = 32, /* 32 of any other kind; operations see only their low 8 bytes */
	REG_TEMP0 = 64,	  /* dead between instructions */
	REG_TEMP1,
	REG_THREAD,  /* the base of %fs; tpidr_el0 */
	REG_PER_CPU, /* the base of %gs; tpidr_el1 and tpidr_el2 */
	REG_TASK,    /* sp_el0, where the AArch64 kernel keeps `current` */
	REG_COUNT,
	REG_NONE = 0xff,
};

#define REG_BIT(reg) (UINT64_C(1) << (reg))

/*
 * Each operation is exact: it computes in 64 bits, keeps the low `size` bytes and zero-extends
 * them, or with OP_SIGNED extends the sign of a sum or product. A write that leaves part of the
 * register as it was has OP_PARTIAL. Where an operation reads `operand`, that is register b, or imm
 * if b is REG_NONE.
 */
enum op_kind {
	OP_CONSTANT, /* dst = imm */
	OP_ADDRESS,  /* dst = imm, a link-time address formed from the PC */
	OP_COPY,     /* dst = the low `size` bytes of a, extended as OP_SIGNED says */
	OP_ADD,	     /* dst = a + b * scale + imm; b may be REG_NONE; scale is -1 to subtract */
	OP_MULTIPLY, /* dst = a * operand; also a left shift by a constant, and negation */
	OP_MULTIPLY_HIGH, /* dst = the upper half of the unsigned a * operand */
	OP_SHIFT_RIGHT,	  /* dst = the low `size` bytes of a >> imm; arithmetic with OP_SIGNED */
	OP_AND,		  /* dst = a & operand */
	OP_OR,		  /* dst = a | operand */
	OP_XOR,		  /* dst = a ^ operand */
	OP_SELECT,	  /* dst = a or operand, on some condition */
	OP_LOAD,    /* dst = `size` bytes at memory[memory] + imm, extended as OP_SIGNED says */
	OP_STORE,   /* `size` bytes at memory[memory] + imm = a; unknown data if a is REG_NONE */
	OP_COMPARE, /* sets the flags from the low `size` bytes of a and of operand; no dst */
	OP_CLOBBER, /* dst = something unknown */
};

enum op_flags {
	OP_SIGNED = 1 << 0,
	OP_PARTIAL = 1 << 1, /* only the low `size` bytes of dst are as the operation says */
};

struct op {
	int64_t imm;
	int32_t scale;
	uint8_t kind;	/* enum op_kind */
	uint8_t flags;	/* enum op_flags */
	uint8_t size;	/* 1, 2, 4 or 8; more only in a load or store of a vector register */
	uint8_t memory; /* which memory operand a load or store goes through */
	uint8_t dst, a, b;
};

enum data_class {
	DATA_INTEGER, /* through a general register, or as an immediate */
	DATA_FLOAT,   /* scalar floating point, or packed floating-point arithmetic */
	DATA_ANY,     /* a vector move or packed integer work: it says nothing about the type */
};

enum memory_flags {
	MEMORY_STACK = 1 << 0,	     /* implied by push, pop, call, ret or leave */
	MEMORY_ATOMIC = 1 << 1,	     /* locked, exclusive or atomic */
	MEMORY_PC_RELATIVE = 1 << 2, /* displacement is the link-time address; no base */
	MEMORY_REPEATED = 1 << 3,    /* a rep string operation, or a length known at run time */
	MEMORY_INEXACT = 1 << 4,     /* adds an offset that is not described, as a gather does */
	MEMORY_PREFETCH = 1 << 5,    /* a hint: size is 1 */
	MEMORY_ADDRESS_32 = 1 << 6,  /* the sum is cut to 32 bits */
	MEMORY_INDEX_U32 = 1 << 7,   /* the index is its low half, zero-extended */
	MEMORY_INDEX_S32 = 1 << 8,   /* the index is its low half, sign-extended */
	MEMORY_STRING =
		1 << 9, /* ops step its base upwards; x86's direction flag can reverse that */
};

/* segment + base + index * scale + displacement, from the registers before the instruction. */
struct memory_operand {
	int64_t displacement;
	uint16_t size;
	uint16_t flags; /* enum memory_flags */
	uint8_t segment, base,
		index; /* each may be REG_NONE; segment is REG_THREAD or REG_PER_CPU */
	uint8_t scale;
	uint8_t direction;  /* enum dwt_direction */
	uint8_t data_class; /* enum data_class */
};

enum control {
	CONTROL_NEXT,
	CONTROL_JUMP,
	CONTROL_BRANCH, /* to target, or on; one to the link register is a return */
	CONTROL_CALL,	/* its operations leave the stack pointer as it is after the return */
	CONTROL_RETURN,
	CONTROL_TRAP, /* ud2, int3, hlt, brk, udf */
};

/* When a branch is taken, after an OP_COMPARE of a with operand that is not OP_SIGNED. */
enum condition {
	CONDITION_OTHER,
	CONDITION_ABOVE,
	CONDITION_ABOVE_OR_EQUAL,
	CONDITION_BELOW,
	CONDITION_BELOW_OR_EQUAL,
};

/* The same for tests of equality. A register compared with itself leaves the flags unknown. */
enum equality {
	EQUALITY_OTHER,
	EQUALITY_EQUAL,
	EQUALITY_DIFFERENT,
};

enum {
	MAX_OPS = 8,
	MAX_MEMORY_OPERANDS = 2,
};

/*
 * In order: memory addresses are formed, ops run one after another, then `clobbers` takes effect.
 * A read-modify-write is a load into a temporary, arithmetic and a store, on one operand. A
 * register pair is one operand, with two loads or stores. lea and nop have no memory operand.
 */
struct instruction {
	uint64_t address;
	uint64_t target;   /* of a direct jump, branch or call */
	uint64_t reads;	   /* registers that it uses in ways which ops and memory do not show */
	uint64_t clobbers; /* registers that it changes in ways which ops do not show */
	uint8_t length;
	uint8_t control;	 /* enum control */
	uint8_t condition;	 /* enum condition */
	uint8_t equality;	 /* enum equality */
	uint8_t target_register; /* holds an indirect target after ops; REG_NONE if direct */
	bool is_padding;	 /* a nop of any length, or what a linker puts in its place */
	uint8_t memory_count;
	uint8_t op_count;
	struct memory_operand memory[MAX_MEMORY_OPERANDS]; /* explicit operands first */
	struct op ops[MAX_OPS];
};

#endif
