/* The System V calling convention. */
#include "arch/x86_64/machine.h"

static struct abi_place place_result(struct abi_cursor *cursor, const struct abi_type *type)
{
	if (type->class != ARGUMENT_LARGE && type->class != ARGUMENT_BY_ADDRESS)
		return dwi_abi_place_small_result(&dwi_arch_x86, type);
	cursor->general++;
	return dwi_abi_place(PASSED_BY_ADDRESS, X86_RDI, X86_RAX);
}

static struct abi_place place_argument(struct abi_cursor *cursor, const struct abi_type *type)
{
	if (type->class == ARGUMENT_LARGE)
		return dwi_abi_place(PASSED_ELSEWHERE, REG_NONE, REG_NONE);
	return dwi_abi_place_common(&dwi_arch_x86, cursor, type);
}

const struct abi dwi_x86_abi = { place_result, place_argument };
