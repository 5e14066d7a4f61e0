/* The registers of x86-64, and the table that gathers the rest. */
#include "arch/x86_64/machine.h"

#include <elf.h>

#include "arch/emit.h"
#include "base/util.h"

static uint8_t register_from_dwarf(uint64_t number)
{
	if (number < 16)
		return number;
	if (number >= 17 && number <= 32)
		return REG_VECTOR0 + number - 17;
	if (number >= 67 && number <= 82)
		return REG_VECTOR0 + 16 + number - 67;
	return number == 58 ? REG_THREAD : number == 59 ? REG_PER_CPU : REG_NONE;
}

/* Linear address masking lets a user pointer carry a tag in bits 57 to 62. */
static uint64_t strip_pointer(uint64_t pointer)
{
	return pointer >> 63 ? pointer : pointer & low_bits(57);
}

enum {
	PERF_IP = 8,
	DWARF_IP = 16,
	PERF_SEGMENT_REGISTERS = 0xf << 12, /* which the kernel refuses to sample */
};

static const uint8_t perf_registers[] = {
	X86_RAX, X86_RBX, X86_RCX, X86_RDX, X86_RSI, X86_RDI, X86_RBP, X86_RSP, DWARF_IP,
	/* The flags and the segment registers come before r8 to r15. */
	REG_NONE, REG_NONE, REG_NONE, REG_NONE, REG_NONE, REG_NONE, REG_NONE, 8, 9, 10, 11, 12, 13,
	14, 15
};

static bool has_perf_registers(uint64_t mask)
{
	return (mask & REG_BIT(PERF_IP)) && !(mask & PERF_SEGMENT_REGISTERS) &&
	       !(mask >> ARRAY_SIZE(perf_registers));
}

const struct arch dwi_arch_x86 = {
	.name = "x86-64",
	.machine = EM_X86_64,
	.instruction_alignment = 1,
	.decode = dwi_x86_decode,
	.format = dwi_x86_format,
	.register_from_dwarf = register_from_dwarf,
	.strip_pointer = strip_pointer,
	.find_thunk = dwi_x86_find_thunk,
	.forms_whole_addresses = true,
	.general_registers = UINT16_MAX,
	.stack_pointer = X86_RSP,
	.frame_pointer = X86_RBP,
	.link_register = REG_NONE,
	.thread_register = REG_NONE,
	.global_register = REG_NONE,
	.entry_register = REG_NONE,
	.entry_sp_offset = -8,
	.argument_count = 6,
	.arguments = { X86_RDI, X86_RSI, X86_RDX, X86_RCX, 8, 9 },
	.results = { X86_RAX, X86_RDX },
	.indirect_result = X86_RDI,
	.callee_saved = REG_BIT(X86_RBX) | REG_BIT(X86_RBP) | REG_BIT(X86_RSP) | REG_BIT(12) |
			REG_BIT(13) | REG_BIT(14) | REG_BIT(15),
	.abi = &dwi_x86_abi,
	.thread_points_to_itself = true,
	.canary_offset = 0x28,
	.linking = &dwi_x86_linking,
	.kernel = { .feature_section = ".altinstr_aux",
		    .read_jump = dwi_x86_read_jump,
		    .read_feature_test = dwi_x86_read_feature_test },
	.perf = { .names = { "x86_64", "amd64" },
		  .registers = perf_registers,
		  .register_count = ARRAY_SIZE(perf_registers),
		  .pc = PERF_IP,
		  .has_registers = has_perf_registers },
};
