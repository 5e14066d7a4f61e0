/* The registers of 64-bit PowerPC, and the table that gathers the rest. */
#include "arch/ppc64/machine.h"

#include <elf.h>

#include "arch/emit.h"
#include "base/util.h"

enum {
	DWARF_LR = 65,
	PERF_PC = 32,
};

static uint8_t register_from_dwarf(uint64_t number)
{
	return number < 32 ? number : number == DWARF_LR ? PPC_LR : REG_NONE;
}

/* After r31 come the PC, the machine's state, r3 as a system call found it, CTR and LR. */
static const uint8_t perf_registers[] = { 0,	    1,	      2,	3,	  4,	 5,  6,	 7,
					  8,	    9,	      10,	11,	  12,	 13, 14, 15,
					  16,	    17,	      18,	19,	  20,	 21, 22, 23,
					  24,	    25,	      26,	27,	  28,	 29, 30, 31,
					  REG_NONE, REG_NONE, REG_NONE, REG_NONE, PPC_LR };

/* How many more follow depends on the processor. */
static bool has_perf_registers(uint64_t mask)
{
	return !(~mask & low_bits(ARRAY_SIZE(perf_registers)));
}

const struct arch dwi_arch_ppc64 = {
	.name = "ppc64le",
	.machine = EM_PPC64,
	.instruction_alignment = 4,
	.cache_line_size = 128,
	.decode = dwi_ppc_decode,
	.format = dwi_ppc_format,
	.register_from_dwarf = register_from_dwarf,
	.strip_pointer = dwi_untagged_pointer,
	.general_registers = UINT32_MAX,
	.stack_pointer = PPC_SP,
	.frame_pointer = PPC_FP,
	.has_unchained_frames = true,
	.link_register = PPC_LR,
	.thread_register = PPC_TP,
	.global_register = PPC_TOC,
	.entry_register = PPC_ENTRY,
	.argument_count = 8,
	.arguments = { 3, 4, 5, 6, 7, 8, 9, 10 },
	.results = { 3, 4 },
	.indirect_result = PPC_R3,
	/* r1, r2, and r13 to r31. */
	.callee_saved = UINT64_C(3) << PPC_SP | UINT64_C(0x7ffff) << PPC_TP,
	.abi = &dwi_ppc_abi,
	.canary_offset = -0x7010,
	.linking = &dwi_ppc_linking,
	.kernel = { .relocates_small_constants = true },
	.perf = { .names = { "ppc64le" },
		  .registers = perf_registers,
		  .register_count = ARRAY_SIZE(perf_registers),
		  .pc = PERF_PC,
		  .has_registers = has_perf_registers },
};
