/* Where a machine's calling convention puts arguments and results. */
#ifndef DWT_ARCH_ABI_H
#define DWT_ARCH_ABI_H

#include "arch/instruction.h"

enum {
	ABI_WORD = 8,
	ABI_MAX_WORDS = 2, /* general registers that one value can take */
	ABI_PAIR = ABI_MAX_WORDS * ABI_WORD,
	ABI_MAX_SIZE = 128, /* no convention passes a larger value in registers */
	ABI_MAX_LEAVES = 32,
};

enum leaf_kind {
	LEAF_INTEGER, /* a pointer or bit-field too */
	LEAF_FLOAT,   /* each half of a complex number is one */
	LEAF_VECTOR,
};

/* A scalar within a value. Those of a union overlap. */
struct abi_leaf {
	uint8_t offset, size;
	uint8_t kind; /* enum leaf_kind */
	bool is_misaligned;
};

enum argument_class {
	ARGUMENT_UNKNOWN,
	ARGUMENT_SCALAR,
	ARGUMENT_AGGREGATE,
	ARGUMENT_LARGE,	     /* an aggregate that is too large to have its leaves listed */
	ARGUMENT_BY_ADDRESS, /* the language forbids copying it bit by bit */
};

/* What a convention needs to know of a type. */
struct abi_type {
	enum argument_class class;
	uint64_t size;
	bool is_pair_aligned; /* it has ABI_PAIR bytes, and as much alignment */
	bool has_union;
	bool has_array; /* of several elements */
	unsigned leaf_count;
	struct abi_leaf leaves[ABI_MAX_LEAVES];
};

enum passing {
	PASSED_UNKNOWN,	   /* and so are the places of all later arguments */
	PASSED_ELSEWHERE,  /* on the stack, or in floating-point registers */
	PASSED_IN_WORDS,   /* registers[N] holds word N of the value */
	PASSED_BY_ADDRESS, /* registers[0] points to the value on entry, registers[1] on return */
};

/* A register that is not used is REG_NONE. */
struct abi_place {
	enum passing passing;
	uint8_t registers[ABI_MAX_WORDS];
};

/* The registers that a call has taken so far. Start with zeros, and place the result first. */
struct abi_cursor {
	unsigned general, floating;
};

struct abi {
	struct abi_place (*place_result)(struct abi_cursor *cursor, const struct abi_type *type);
	struct abi_place (*place_argument)(struct abi_cursor *cursor, const struct abi_type *type);

	/*
	 * The general registers in the order in which Go takes them, and its count of the others.
	 */
	uint8_t sequence[16];
	uint8_t sequence_length, sequence_floats;
	/*
	 * Where Go keeps the goroutine, a closure's variables, and the buffer that a write barrier
	 * returns. Go is refused on a machine that leaves the first of these 0.
	 */
	uint8_t task_register, closure_register, barrier_register;
};

static inline struct abi_place dwi_abi_place(enum passing passing, uint8_t first, uint8_t second)
{
	return (struct abi_place){ passing, { first, second } };
}

static inline struct abi_place dwi_abi_nowhere(enum passing passing)
{
	return dwi_abi_place(passing, REG_NONE, REG_NONE);
}

/* Whether the value is up to `most` numbers or vectors of one kind and size, with no padding. */
bool dwi_abi_is_homogeneous(const struct abi_type *type, unsigned most);

/* Takes a register of the sequence for each leaf. False, and takes none, if they do not fit. */
bool dwi_abi_take_sequence(const struct abi *abi, struct abi_cursor *cursor,
			   const struct abi_type *type);

#endif
