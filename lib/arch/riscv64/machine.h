/* The parts that make up the struct arch of 64-bit RISC-V. */
#ifndef DWT_ARCH_RISCV64_MACHINE_H
#define DWT_ARCH_RISCV64_MACHINE_H

#include "arch/arch.h"

enum {
	RV_ZERO,
	RV_RA,
	RV_SP,
	RV_GP,
	RV_TP,
	RV_T0,
	RV_FP = 8,
	RV_A0 = 10,
	RV_A1,
	RV_T3 = 28,
};

extern const struct arch dwi_arch_riscv64;
extern const struct abi dwi_rv_abi;
extern const struct linking dwi_rv_linking;

/* Each is the member of that name in struct arch. */
bool dwi_rv_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out);
bool dwi_rv_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
		   size_t capacity);

#endif
