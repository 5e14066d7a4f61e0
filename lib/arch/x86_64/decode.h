/* What the files of the x86-64 decoder share. */
#ifndef DWT_ARCH_X86_64_DECODE_H
#define DWT_ARCH_X86_64_DECODE_H

#include <Zydis/Zydis.h>

#include "arch/emit.h"
#include "arch/x86_64/machine.h"

enum x86_operand_kind {
	X86_OTHER, /* a register that is not followed */
	X86_GENERAL,
	X86_HIGH_BYTE, /* ah, ch, dh or bh */
	X86_VECTOR,
	X86_MEMORY,
	X86_IMMEDIATE,
};

struct x86_operand {
	int64_t imm;
	uint16_t size;
	uint8_t kind;	/* enum x86_operand_kind */
	uint8_t reg;	/* REG_NONE unless it is a register that is followed */
	uint8_t memory; /* which memory operand it is */
};

struct x86_instruction {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand all[ZYDIS_MAX_OPERAND_COUNT];
	/* The visible operands, destination first, without a mask that selects everything. */
	struct x86_operand operands[ZYDIS_MAX_OPERAND_COUNT_VISIBLE];
	unsigned count;
	struct instruction *out;
};

/* Our number for any part of a general or vector register; else REG_NONE. */
uint8_t dwi_x86_register(ZydisRegister reg);

/* Fills operands and count, and gives the instruction its memory operands. */
void dwi_x86_collect_operands(struct x86_instruction *x86);

/* Each emits the operations of an instruction that it models; else nothing, and is false. */
bool dwi_x86_model_integer(const struct x86_instruction *x86);
bool dwi_x86_model_vector(const struct x86_instruction *x86);

/* Writes assembly text, cut to capacity. It may hide operands of decoded. */
bool dwi_x86_print(ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
		   uint64_t address, char *text, size_t capacity);

#endif
