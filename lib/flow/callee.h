/* What is known of the functions that a function calls, and of itself. */
#ifndef DWT_FLOW_CALLEE_H
#define DWT_FLOW_CALLEE_H

#include "flow/analysis.h"
#include "type/conventions.h"

/* A register that points `offset` bytes into an object when a function is entered. */
struct parameter {
	struct shape *pointee;
	const char *name; /* libdw's */
	int64_t offset;
};

enum {
	/* The ABI's argument registers, then the one for a large result. */
	MAX_PARAMETERS = 9,
	RESULT_COUNT = 2,
};

struct signature {
	struct parameter parameters[MAX_PARAMETERS];
	struct shape *results[RESULT_COUNT]; /* what each result register points to */
	uint8_t result_count;		     /* how many of those registers it may change */
	bool never_returns;
};

struct callee {
	const struct signature *signature; /* may be NULL */
	const char *symbol;		   /* may be NULL */
	enum role role;
	enum thunk thunk;
	uint8_t thunk_register;
	bool is_local; /* called directly, so the compiler may know which registers it keeps */
};

/* The register of a signature's parameter, or REG_NONE if the ABI has no such one. */
uint8_t dwi_parameter_register(const struct arch *arch, unsigned index);

/* The signature of a function's DIE or of a function type. It lasts as long as the shapes. */
const struct signature *dwi_signature_of(struct analysis *a, Dwarf_Die *function);

/* The context's copy of the qualified name of a function or inlined instance. */
const char *dwi_function_name(struct analysis *a, Dwarf_Die *function);

/* What the pointer at that offset of a variable points to; NULL if no one pointer is there. */
struct shape *dwi_pointee_at(struct analysis *a, struct shape *variable, uint64_t offset);

/* What a direct call, or a jump out of the function, leads to. */
struct callee dwi_find_callee(struct analysis *a, const struct instruction *instruction);

/* The same for a call through the GOT slot at that address. */
struct callee dwi_find_callee_in_slot(struct analysis *a, const struct instruction *instruction,
				      uint64_t slot_address);

/* The variable or function behind a symbol, as this unit declares it or some module defines it. */
bool dwi_find_declaration(struct analysis *a, const char *symbol, Dwarf_Die *die);

#endif
