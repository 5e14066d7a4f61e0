/* Runs a decoded instruction forwards or backwards over the general registers that are known. */
#ifndef DWT_ARCH_EVALUATE_H
#define DWT_ARCH_EVALUATE_H

#include "arch/arch.h"

struct registers {
	uint64_t values[REG_VECTOR0];
	uint32_t known; /* bit N says that values[N] is */
};

/* How the code that ran differs from the code that was decoded, and what it ran on. */
struct loading {
	uint64_t bias;
	bool has_bias; /* it applies to every address that is formed from the PC */
	/* A constant further from zero may have been relocated, and is taken as unknown. */
	uint64_t constant_limit;
	/* What memory held once the instruction had run, if that is known. May be NULL. */
	bool (*read)(const void *memory, uint64_t address, unsigned size, uint64_t *bits);
	const void *memory;
};

/* The operands of an instruction's last OP_COMPARE. */
struct comparison {
	uint64_t left, right;
	bool is_known, is_signed;
};

/* The general registers that the instruction may change. */
uint32_t dwi_written_registers(const struct instruction *instruction);

/* From the registers before the instruction to those after it. */
struct comparison dwi_execute(const struct instruction *instruction, const struct loading *loading,
			      struct registers *registers);

/*
 * From the registers after the instruction to those before it, as far as it can be inverted.
 * False if it cannot have left these values; the registers are filled all the same.
 */
bool dwi_undo(const struct instruction *instruction, const struct loading *loading,
	      struct registers *registers, struct comparison *comparison);

/* Whether the comparison rules out that a branch on it was taken, or was not. */
bool dwi_contradicts_branch(const struct comparison *comparison, enum condition condition,
			    enum equality equality, bool was_taken);

/* The operand's run-time address, from the registers before its instruction, if they give it. */
bool dwi_effective_address(const struct memory_operand *memory, const struct loading *loading,
			   const struct registers *registers, uint64_t *address);

#endif
