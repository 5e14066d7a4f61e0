#include "arch/arch.h"

static uint8_t take_register(const struct arch *arch, struct abi_cursor *cursor)
{
	return cursor->general < arch->argument_count ? arch->arguments[cursor->general++]
						      : REG_NONE;
}

struct abi_place dwi_abi_place_common(const struct arch *arch, struct abi_cursor *cursor,
				      const struct abi_type *type)
{
	struct abi_place place = dwi_abi_place(PASSED_IN_WORDS, REG_NONE, REG_NONE);

	switch (type->class) {
	case ARGUMENT_FLOAT:
		return dwi_abi_place(PASSED_ELSEWHERE, REG_NONE, REG_NONE);
	case ARGUMENT_INTEGER:
		return dwi_abi_place(PASSED_IN_WORDS, take_register(arch, cursor), REG_NONE);
	case ARGUMENT_BY_ADDRESS:
		return dwi_abi_place(PASSED_BY_ADDRESS, take_register(arch, cursor), REG_NONE);
	case ARGUMENT_WORDS:
		if (cursor->general + (type->size > ABI_WORD) >= arch->argument_count)
			break;
		for (uint64_t word = 0; word * ABI_WORD < type->size; word++)
			place.registers[word] = take_register(arch, cursor);
		return place;
	default:
		break;
	}
	return dwi_abi_place(PASSED_UNKNOWN, REG_NONE, REG_NONE);
}

struct abi_place dwi_abi_place_small_result(const struct arch *arch, const struct abi_type *type)
{
	if (type->class != ARGUMENT_INTEGER && type->class != ARGUMENT_WORDS)
		return dwi_abi_place(PASSED_ELSEWHERE, REG_NONE, REG_NONE);
	return dwi_abi_place(PASSED_IN_WORDS, arch->results[0], arch->results[1]);
}
