/*
 * The ELFv2 calling convention. Arguments are laid out in a row of words, of which the first eight
 * are in registers. One that goes in floating-point or vector registers still takes its words.
 */
#include "arch/ppc64/machine.h"

enum {
	MOST_HOMOGENEOUS = 8
};

static bool is_in_float_registers(const struct abi_type *type)
{
	return dwi_abi_is_homogeneous(type, MOST_HOMOGENEOUS) &&
	       (type->leaves[0].kind == LEAF_FLOAT || type->leaves[0].size == ABI_PAIR);
}

static struct abi_place place_result(struct abi_cursor *cursor, const struct abi_type *type)
{
	bool is_floating = is_in_float_registers(type);

	/* A long double takes one register or two, and DWARF does not say which. */
	if (type->class == ARGUMENT_UNKNOWN ||
	    (is_floating && type->size > MOST_HOMOGENEOUS * ABI_WORD))
		return dwi_abi_nowhere(PASSED_UNKNOWN);
	if (is_floating)
		return dwi_abi_nowhere(PASSED_ELSEWHERE);
	if (type->class == ARGUMENT_BY_ADDRESS || type->size > ABI_PAIR) {
		cursor->general++;
		return dwi_abi_place(PASSED_BY_ADDRESS, PPC_R3, REG_NONE);
	}
	return dwi_abi_place(PASSED_IN_WORDS, PPC_R3,
			     type->size > ABI_WORD ? PPC_R3 + 1 : REG_NONE);
}

static uint64_t count_words(const struct abi_type *type)
{
	if (type->class == ARGUMENT_BY_ADDRESS)
		return 1;
	/* Each half of a complex number starts a word. */
	if (type->class == ARGUMENT_SCALAR && type->leaf_count > 1 && type->size <= ABI_WORD)
		return type->leaf_count;
	return (type->size + ABI_WORD - 1) / ABI_WORD;
}

/* Some values that are aligned to a pair start at an even word, and compilers differ on which. */
static bool may_skip_a_word(const struct abi_cursor *cursor, const struct abi_type *type)
{
	return cursor->general % 2 && type->class != ARGUMENT_BY_ADDRESS &&
	       (type->is_pair_aligned || (type->size > ABI_PAIR && type->size % ABI_PAIR == 0));
}

static struct abi_place place_argument(struct abi_cursor *cursor, const struct abi_type *type)
{
	unsigned first = cursor->general, limit = dwi_arch_ppc64.argument_count;
	uint64_t words = count_words(type);

	if (type->class == ARGUMENT_UNKNOWN || may_skip_a_word(cursor, type) || first >= limit ||
	    words > limit)
		return dwi_abi_nowhere(PASSED_UNKNOWN);
	cursor->general += words;
	if (!words || is_in_float_registers(type))
		return dwi_abi_nowhere(PASSED_ELSEWHERE);
	return dwi_abi_place(
		type->class == ARGUMENT_BY_ADDRESS ? PASSED_BY_ADDRESS : PASSED_IN_WORDS,
		PPC_R3 + first, words > 1 && first + 1 < limit ? PPC_R3 + first + 1 : REG_NONE);
}

const struct abi dwi_ppc_abi = {
	.place_result = place_result,
	.place_argument = place_argument,
};
