/* The parts that make up AArch64's struct arch. */
#ifndef DWT_ARCH_AARCH64_MACHINE_H
#define DWT_ARCH_AARCH64_MACHINE_H

#include "arch/arch.h"

enum {
	A64_FP = 29,
	A64_LR = 30,
	A64_SP = 31, /* in an encoding, also the zero register */
};

extern const struct arch dwi_arch_aarch64;
extern const struct abi dwi_a64_abi;
extern const struct linking dwi_a64_linking;

/* Each is the member of that name in struct arch. */
bool dwi_a64_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out);
bool dwi_a64_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
		    size_t capacity);

#endif
