#include "arch/arch.h"

#include <elf.h>
#include <string.h>

#include "arch/aarch64/machine.h"
#include "arch/ppc64/machine.h"
#include "arch/riscv64/machine.h"
#include "arch/x86_64/machine.h"
#include "base/util.h"

static const struct arch *const machines[] = { &dwi_arch_x86, &dwi_arch_aarch64, &dwi_arch_riscv64,
					       &dwi_arch_ppc64 };

uint64_t dwi_untagged_pointer(uint64_t pointer)
{
	return pointer;
}

const struct arch *dwi_arch_for_machine(unsigned machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i]->machine == machine)
			return machines[i];
	return NULL;
}

const struct arch *dwi_arch_for_perf_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		for (size_t j = 0; j < ARRAY_SIZE(machines[i]->perf.names); j++)
			if (machines[i]->perf.names[j] && !strcmp(machines[i]->perf.names[j], name))
				return machines[i];
	return NULL;
}

const struct arch *dwi_arch_for_perf_registers(uint64_t mask)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i]->perf.has_registers(mask))
			return machines[i];
	return NULL;
}

const char *dwi_machine_name(unsigned machine)
{
	enum {
		LOONGARCH = 258 /* newer than some systems' elf.h */
	};
	static const struct {
		uint16_t machine;
		const char *name;
	} names[] = {
		{ EM_386, "x86" },	    { EM_X86_64, "x86-64" },  { EM_ARM, "Arm" },
		{ EM_AARCH64, "AArch64" },  { EM_RISCV, "RISC-V" },   { EM_PPC, "PowerPC" },
		{ EM_PPC64, "PowerPC" },    { EM_S390, "s390" },      { EM_MIPS, "MIPS" },
		{ LOONGARCH, "LoongArch" }, { EM_SPARC, "SPARC" },    { EM_SPARCV9, "SPARC" },
		{ EM_ALPHA, "Alpha" },	    { EM_PARISC, "PA-RISC" }, { EM_IA_64, "Itanium" },
		{ EM_68K, "m68k" },	    { EM_SH, "SuperH" },      { EM_XTENSA, "Xtensa" },
		{ EM_BPF, "BPF" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].machine == machine)
			return names[i].name;
	return NULL;
}

bool dwi_is_mapping_symbol(unsigned machine, const char *name)
{
	return name[0] == '$' && machine != EM_X86_64;
}

uint64_t dwi_function_address(unsigned machine, uint64_t symbol_value)
{
	/* On 32-bit Arm the lowest bit marks Thumb code. */
	return machine == EM_ARM ? symbol_value & ~UINT64_C(1) : symbol_value;
}

bool dwi_packs_wide_members(unsigned machine)
{
	return machine == EM_386;
}
