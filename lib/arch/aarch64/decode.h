/*
 * What the files of the AArch64 decoder share. One function handles each class of encodings, and
 * gives both its operations and its text.
 */
#ifndef DWT_ARCH_AARCH64_DECODE_H
#define DWT_ARCH_AARCH64_DECODE_H

#include "arch/aarch64/machine.h"
#include "arch/emit.h"
#include "arch/line.h"

struct a64 {
	uint32_t word;
	struct instruction *out;
	struct assembly_line line; /* its text is NULL unless it is wanted */
};

/* The first row whose bits match handles the word; it is false for a reserved encoding. */
struct encoding {
	uint32_t mask, value;
	bool (*handle)(struct a64 *a64);
};

/* Each table ends with a row that matches every word, and may have no handler. */
extern const struct encoding dwi_a64_immediate[];
extern const struct encoding dwi_a64_register[];
extern const struct encoding dwi_a64_memory[];
extern const struct encoding dwi_a64_simd[];
extern const struct encoding dwi_a64_sve[];
bool dwi_a64_matrix_row(struct a64 *a64);

/* The classes of dwi_a64_memory that are handled in other files. */
bool dwi_a64_exclusive(struct a64 *a64);
bool dwi_a64_atomic(struct a64 *a64);
bool dwi_a64_copy_or_set(struct a64 *a64);
bool dwi_a64_structures(struct a64 *a64);
bool dwi_a64_one_structure(struct a64 *a64);

/* Appends to the text; costs one test when no text is wanted. */
#define SAY(a64, ...) ((a64)->line.text ? dwi_line_print(&(a64)->line, __VA_ARGS__) : (void)0)

/* The name of a general register of 8 bytes, or fewer. Number 31 is the zero register, or sp. */
const char *dwi_a64_name(unsigned number, unsigned size);
const char *dwi_a64_name_or_sp(unsigned number, unsigned size);
const char *dwi_a64_condition_name(unsigned condition);

static inline unsigned field(const struct a64 *a64, unsigned high, unsigned low)
{
	return (a64->word >> low) & low_bits(high - low + 1);
}

static inline int64_t signed_field(const struct a64 *a64, unsigned high, unsigned low)
{
	return sign_extend(a64->word >> low, high - low + 1);
}

static inline bool flag(const struct a64 *a64, unsigned bit)
{
	return (a64->word >> bit) & 1;
}

/* The register fields. Loads and stores call Rd "Rt", Rm "Rs" and Ra "Rt2". */
static inline unsigned rd(const struct a64 *a64)
{
	return field(a64, 4, 0);
}

static inline unsigned rn(const struct a64 *a64)
{
	return field(a64, 9, 5);
}

static inline unsigned ra(const struct a64 *a64)
{
	return field(a64, 14, 10);
}

static inline unsigned rm(const struct a64 *a64)
{
	return field(a64, 20, 16);
}

/* Of an integer instruction, in bytes. */
static inline unsigned width(const struct a64 *a64)
{
	return flag(a64, 31) ? 8 : 4;
}

/* In what follows, number 31 is the zero register. */
static inline uint64_t general_bit(unsigned number)
{
	return number == 31 ? 0 : REG_BIT(number);
}

static inline struct source as_source(unsigned number)
{
	return number == 31 ? from_immediate(0) : from_register(number);
}

static inline uint8_t as_destination(unsigned number)
{
	return number == 31 ? REG_TEMP1 : number;
}

/* Stores a general register at an offset in the first memory operand. */
static inline void store_general(struct a64 *a64, unsigned number, unsigned size, int64_t offset)
{
	uint8_t data = emit_in_register(a64->out, as_source(number), REG_TEMP0);

	emit_store(a64->out, size, data, 0)->imm = offset;
}

/* "b", "h" or nothing: the end of a mnemonic that accesses 1 << scale bytes. */
static inline const char *size_suffix(unsigned scale)
{
	return scale == 0 ? "b" : scale == 1 ? "h" : "";
}

/* The name of a register extension, such as "sxtw". */
const char *dwi_a64_extend_name(unsigned option);

#endif
