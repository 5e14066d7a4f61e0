/* The registers of 64-bit RISC-V, and the table that gathers the rest. */
#include "arch/riscv64/machine.h"

#include <elf.h>

#include "base/util.h"

static uint8_t register_from_dwarf(uint64_t number)
{
	return number != RV_ZERO && number < 32 ? number : REG_NONE;
}

/* perf has the PC in the place of the zero register. */
static const uint8_t perf_registers[] = { REG_NONE, 1,	2,  3,	4,  5,	6,  7,	8,  9,	10,
					  11,	    12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					  22,	    23, 24, 25, 26, 27, 28, 29, 30, 31 };

static bool has_perf_registers(uint64_t mask)
{
	return mask == UINT32_MAX;
}

const struct arch dwi_arch_riscv64 = {
	.name = "riscv64",
	.machine = EM_RISCV,
	.instruction_alignment = 2,
	.decode = dwi_rv_decode,
	.format = dwi_rv_format,
	.register_from_dwarf = register_from_dwarf,
	.strip_pointer = dwi_untagged_pointer,
	.general_registers = UINT32_MAX & ~REG_BIT(RV_ZERO),
	.stack_pointer = RV_SP,
	.frame_pointer = RV_FP,
	.has_unchained_frames = true,
	.link_register = RV_RA,
	.thread_register = RV_TP,
	.global_register = RV_GP,
	.entry_register = REG_NONE,
	.kernel = { .thread_register_is_task = true, .relocates_small_constants = true },
	.argument_count = 8,
	.arguments = { 10, 11, 12, 13, 14, 15, 16, 17 },
	.results = { RV_A0, RV_A1 },
	.indirect_result = RV_A0,
	/* sp, gp, tp, s0, s1, and s2 to s11. */
	.callee_saved = UINT64_C(7) << RV_SP | UINT64_C(3) << RV_FP | UINT64_C(0x3ff) << 18,
	.abi = &dwi_rv_abi,
	.linking = &dwi_rv_linking,
	.perf = { .names = { "riscv64" },
		  .registers = perf_registers,
		  .register_count = ARRAY_SIZE(perf_registers),
		  .pc = 0,
		  .has_registers = has_perf_registers,
		  .watchpoint_traps_early = true },
};
