/* The parts that make up the struct arch of little-endian 64-bit PowerPC. */
#ifndef DWT_ARCH_PPC64_MACHINE_H
#define DWT_ARCH_PPC64_MACHINE_H

#include "arch/arch.h"

enum {
	PPC_SP = 1,
	PPC_TOC,
	PPC_R3,
	PPC_ENTRY = 12,
	PPC_TP,
	PPC_FP = 31,
	/* Floats and vectors are not followed, and these two have their numbers. */
	PPC_LR = REG_VECTOR0,
	PPC_CTR,
};

extern const struct arch dwi_arch_ppc64;
extern const struct abi dwi_ppc_abi;
extern const struct linking dwi_ppc_linking;

/* Each is the member of that name in struct arch. */
bool dwi_ppc_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out);
bool dwi_ppc_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
		    size_t capacity);

#endif
