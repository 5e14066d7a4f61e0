#include "arch/arch.h"

#include <elf.h>

#include "arch/aarch64.h"
#include "arch/x86.h"

const struct arch *dwi_arch_for_machine(unsigned machine)
{
	switch (machine) {
	case EM_X86_64:
		return &dwi_arch_x86;
	case EM_AARCH64:
		return &dwi_arch_aarch64;
	default:
		return NULL;
	}
}
