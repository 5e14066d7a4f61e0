/* The LP64D calling convention. */
#include "arch/riscv64/machine.h"

enum {
	FLOAT_REGISTERS = 8
};

/* How many floating-point registers a value takes if enough are free: it has one or two leaves. */
static unsigned count_floats(const struct abi_type *type)
{
	const struct abi_leaf *leaves = type->leaves;
	unsigned count = 0;

	if (type->class == ARGUMENT_BY_ADDRESS || type->has_union || type->leaf_count > 2)
		return 0;
	for (unsigned i = 0; i < type->leaf_count; i++) {
		/* An array of integers is listed as one leaf. */
		if (leaves[i].size > ABI_WORD || leaves[i].kind == LEAF_VECTOR ||
		    (leaves[i].kind == LEAF_INTEGER && type->has_array))
			return 0;
		count += leaves[i].kind == LEAF_FLOAT;
	}
	return count;
}

static uint8_t take_general(struct abi_cursor *cursor)
{
	return cursor->general < dwi_arch_riscv64.argument_count
		       ? dwi_arch_riscv64.arguments[cursor->general++]
		       : REG_NONE;
}

/* Compilers disagree on whether a pointer beside a float is an integer, and on empty classes. */
static bool is_disputed(const struct abi_type *type, unsigned floats)
{
	return (type->class == ARGUMENT_AGGREGATE && type->size && !type->leaf_count) ||
	       (floats == 1 && type->leaf_count == 2 &&
		type->leaves[type->leaves[0].kind == LEAF_FLOAT].size == ABI_WORD);
}

static struct abi_place place_argument(struct abi_cursor *cursor, const struct abi_type *type)
{
	struct abi_place place = dwi_abi_nowhere(PASSED_IN_WORDS);
	unsigned floats = count_floats(type);

	if (type->class == ARGUMENT_UNKNOWN || is_disputed(type, floats))
		return dwi_abi_nowhere(PASSED_UNKNOWN);
	if (floats && cursor->floating + floats <= FLOAT_REGISTERS) {
		cursor->floating += floats;
		if (floats < type->leaf_count)
			take_general(cursor);
		return dwi_abi_nowhere(PASSED_ELSEWHERE);
	}
	if (type->class == ARGUMENT_BY_ADDRESS || type->size > ABI_PAIR)
		return dwi_abi_place(PASSED_BY_ADDRESS, take_general(cursor), REG_NONE);
	for (uint64_t word = 0; word * ABI_WORD < type->size; word++)
		place.registers[word] = take_general(cursor);
	return place;
}

/* A result goes where a first argument would, and takes a register only for its address. */
static struct abi_place place_result(struct abi_cursor *cursor, const struct abi_type *type)
{
	struct abi_place place = place_argument(&(struct abi_cursor){ 0 }, type);

	if (place.passing == PASSED_UNKNOWN && type->class != ARGUMENT_UNKNOWN &&
	    type->size <= ABI_PAIR)
		return dwi_abi_nowhere(PASSED_ELSEWHERE);
	cursor->general += place.passing == PASSED_BY_ADDRESS;
	return place;
}

const struct abi dwi_rv_abi = {
	.place_result = place_result,
	.place_argument = place_argument,
};
