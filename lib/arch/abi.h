/* Where a machine's calling convention puts arguments and results. */
#ifndef DWT_ARCH_ABI_H
#define DWT_ARCH_ABI_H

#include "arch/instruction.h"

enum {
	ABI_WORD = 8,
	ABI_MAX_WORDS = 2, /* general registers that one value can take */
};

/* What a convention needs to know of a type. */
enum argument_class {
	ARGUMENT_UNKNOWN,
	ARGUMENT_INTEGER, /* a pointer too; one word at most */
	ARGUMENT_FLOAT,
	ARGUMENT_WORDS,	     /* a small aggregate whose words all start with integers */
	ARGUMENT_MIXED,	     /* any other small aggregate */
	ARGUMENT_LARGE,	     /* an aggregate of more than ABI_MAX_WORDS */
	ARGUMENT_BY_ADDRESS, /* the language forbids copying it bit by bit */
};

struct abi_type {
	enum argument_class class;
	uint64_t size;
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
	unsigned general;
};

struct abi {
	struct abi_place (*place_result)(struct abi_cursor *cursor, const struct abi_type *type);
	struct abi_place (*place_argument)(struct abi_cursor *cursor, const struct abi_type *type);
};

struct arch;

static inline struct abi_place dwi_abi_place(enum passing passing, uint8_t first, uint8_t second)
{
	return (struct abi_place){ passing, { first, second } };
}

/* Places what all conventions treat alike, and leaves the rest PASSED_UNKNOWN. */
struct abi_place dwi_abi_place_common(const struct arch *arch, struct abi_cursor *cursor,
				      const struct abi_type *type);

/* The same for a result that does not go through memory. */
struct abi_place dwi_abi_place_small_result(const struct arch *arch, const struct abi_type *type);

#endif
