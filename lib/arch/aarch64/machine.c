/* The registers of AArch64, and the table that gathers the rest. */
#include "arch/aarch64/machine.h"

#include <elf.h>

#include "arch/emit.h"
#include "base/util.h"

static uint8_t register_from_dwarf(uint64_t number)
{
	if (number < 32)
		return number;
	/* The SVE registers, from 96, extend the SIMD ones. */
	if (number >= 64 && number < 128)
		return REG_VECTOR0 + number % 32;
	return number == 36 ? REG_THREAD : number == 37 || number == 38 ? REG_PER_CPU : REG_NONE;
}

/* Bit 55 tells kernel from user. Addresses are taken to have 48 bits, Linux's default. */
static uint64_t strip_pointer(uint64_t pointer)
{
	return (pointer >> 55) & 1 ? pointer | ~low_bits(48) : pointer & low_bits(48);
}

/* perf numbers x0 to x30 and sp as DWARF does. The PC follows them. */
static const uint8_t perf_registers[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					  11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					  22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };

static bool has_perf_registers(uint64_t mask)
{
	return mask == low_bits(ARRAY_SIZE(perf_registers) + 1);
}

const struct arch dwi_arch_aarch64 = {
	.name = "aarch64",
	.machine = EM_AARCH64,
	.instruction_alignment = 4,
	.decode = dwi_a64_decode,
	.format = dwi_a64_format,
	.register_from_dwarf = register_from_dwarf,
	.strip_pointer = strip_pointer,
	.general_registers = UINT32_MAX,
	.stack_pointer = A64_SP,
	.frame_pointer = A64_FP,
	.link_register = A64_LR,
	.thread_register = REG_NONE,
	.global_register = REG_NONE,
	.entry_register = REG_NONE,
	.entry_sp_offset = 0,
	.argument_count = 8,
	.arguments = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.results = { 0, 1 },
	.indirect_result = 8,
	/* x19 to x29, sp, and the low halves of v8 to v15. */
	.callee_saved =
		UINT64_C(0x7ff) << 19 | REG_BIT(A64_SP) | UINT64_C(0xff) << (REG_VECTOR0 + 8),
	.abi = &dwi_a64_abi,
	.linking = &dwi_a64_linking,
	/* An entry of __ex_table got its third field in Linux 5.16. */
	.kernel = { .old_fixup_size = 8, .relocates_small_constants = true },
	.perf = { .names = { "aarch64", "arm64" },
		  .registers = perf_registers,
		  .register_count = ARRAY_SIZE(perf_registers),
		  .pc = ARRAY_SIZE(perf_registers),
		  .has_registers = has_perf_registers,
		  .watchpoint_traps_early = true },
};
