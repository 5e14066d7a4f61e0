/* The procedure call standard, AAPCS64. */
#include "arch/aarch64/machine.h"

static struct abi_place place_result(struct abi_cursor *cursor, const struct abi_type *type)
{
	(void)cursor;
	if (type->class != ARGUMENT_LARGE && type->class != ARGUMENT_BY_ADDRESS)
		return dwi_abi_place_small_result(&dwi_arch_aarch64, type);
	return dwi_abi_place(PASSED_BY_ADDRESS, dwi_arch_aarch64.indirect_result, REG_NONE);
}

static struct abi_place place_argument(struct abi_cursor *cursor, const struct abi_type *type)
{
	return dwi_abi_place_common(&dwi_arch_aarch64, cursor, type);
}

const struct abi dwi_a64_abi = { place_result, place_argument };
