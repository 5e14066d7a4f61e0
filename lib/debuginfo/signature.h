/* Which registers carry pointers into and out of a function, and to what. */
#ifndef DWT_DEBUGINFO_SIGNATURE_H
#define DWT_DEBUGINFO_SIGNATURE_H

#include "arch/arch.h"
#include "type/shape.h"

/* A register that points `offset` bytes into an object when a function is entered. */
struct parameter {
	struct shape *pointee;
	const char *name; /* lasts as long as the module */
	int64_t offset;
};

enum {
	/* The ABI's argument registers, then the one for a large result. */
	MAX_PARAMETERS = 9,
	RESULT_COUNT = 2, /* registers, in a machine's ABI */
	MAX_RESULTS = 8,  /* that are followed, under CONVENTION_SEQUENCE */
};

/* Generic code shares one body among types, and each call passes a dictionary of descriptors. */
struct generic_result {
	uint16_t index; /* of the result's own type in that, from 1; else 0 */
	uint8_t offset; /* of the register's part in the result */
};

struct signature {
	struct parameter parameters[MAX_PARAMETERS];
	struct shape *results[MAX_RESULTS]; /* what each result register points to */
	struct generic_result generic_results[MAX_RESULTS];
	uint8_t result_count;	/* how many of those registers it may change */
	uint8_t convention;	/* enum convention */
	bool is_result_certain; /* false if the compiler may have dropped a result that is unused */
	bool has_results_in_frame;
	bool is_generic; /* its name has template arguments */
	bool never_returns;
};

/* The register of a signature's parameter, or REG_NONE if the ABI has no such one. */
static inline uint8_t dwi_parameter_register(const struct arch *arch, enum convention convention,
					     unsigned index)
{
	if (convention == CONVENTION_SEQUENCE)
		return index < arch->abi->sequence_length ? arch->abi->sequence[index] : REG_NONE;
	if (index < arch->argument_count)
		return arch->arguments[index];
	if (index == MAX_PARAMETERS - 1 && arch->indirect_result != arch->arguments[0])
		return arch->indirect_result;
	return REG_NONE;
}

/*
 * The signature of a function or of a function type. It lasts as long as the shapes. Out of memory,
 * it is one that says nothing.
 */
const struct signature *dwi_signature_of(const struct debug_entry *function);

/*
 * Under CONVENTION_SEQUENCE, gives the next result its registers; shape may be NULL. False if the
 * places of further results are not known.
 */
bool dwi_add_result(struct signature *signature, const struct arch *arch, struct abi_cursor *cursor,
		    struct shape *shape, uint16_t dictionary_index);

#endif
