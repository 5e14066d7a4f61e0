/* The procedure call standard, AAPCS64. */
#include "arch/aarch64/machine.h"

enum {
	MOST_HOMOGENEOUS = 4
};

static bool is_in_vector_registers(const struct abi_type *type)
{
	const struct abi_leaf *first = &type->leaves[0];

	return dwi_abi_is_homogeneous(type, MOST_HOMOGENEOUS) &&
	       (first->kind == LEAF_FLOAT || first->size == ABI_WORD || first->size == ABI_PAIR);
}

static bool is_by_address(const struct abi_type *type)
{
	return type->class == ARGUMENT_BY_ADDRESS || type->size > ABI_PAIR;
}

static struct abi_place place_result(struct abi_cursor *cursor, const struct abi_type *type)
{
	(void)cursor;
	/* Wherever the result goes, it takes none of the arguments' registers. */
	if (type->class == ARGUMENT_UNKNOWN || is_in_vector_registers(type))
		return dwi_abi_nowhere(PASSED_ELSEWHERE);
	if (is_by_address(type))
		return dwi_abi_place(PASSED_BY_ADDRESS, dwi_arch_aarch64.indirect_result, REG_NONE);
	return dwi_abi_place(PASSED_IN_WORDS, dwi_arch_aarch64.results[0],
			     type->size > ABI_WORD ? dwi_arch_aarch64.results[1] : REG_NONE);
}

static bool has_pair_leaf(const struct abi_type *type)
{
	for (unsigned i = 0; i < type->leaf_count; i++)
		if (type->leaves[i].size == ABI_PAIR)
			return true;
	return false;
}

static struct abi_place place_argument(struct abi_cursor *cursor, const struct abi_type *type)
{
	bool is_indirect = is_by_address(type);
	struct abi_place place = dwi_abi_nowhere(is_indirect ? PASSED_BY_ADDRESS : PASSED_IN_WORDS);
	unsigned words = is_indirect ? 1 : (type->size + ABI_WORD - 1) / ABI_WORD;

	if (type->class == ARGUMENT_UNKNOWN)
		return dwi_abi_nowhere(PASSED_UNKNOWN);
	if (is_in_vector_registers(type))
		return dwi_abi_nowhere(PASSED_ELSEWHERE);
	/* A pair starts at an even register, but not if only the struct's attribute aligns it. */
	if (words == ABI_MAX_WORDS && cursor->general % 2 && type->is_pair_aligned) {
		if (!has_pair_leaf(type))
			return dwi_abi_nowhere(PASSED_UNKNOWN);
		cursor->general++;
	}
	/* Once an argument does not fit, all later ones are on the stack too. */
	if (cursor->general + words > dwi_arch_aarch64.argument_count)
		return dwi_abi_nowhere(PASSED_UNKNOWN);
	for (unsigned i = 0; i < words; i++)
		place.registers[i] = dwi_arch_aarch64.arguments[cursor->general++];
	return place;
}

const struct abi dwi_a64_abi = {
	.place_result = place_result,
	.place_argument = place_argument,
	.sequence = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	.sequence_length = 16,
	.sequence_floats = 16,
	.task_register = 28,
	.closure_register = 26,
	.barrier_register = 25,
};
