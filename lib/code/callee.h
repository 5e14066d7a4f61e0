/* What is known of the functions that a function calls. */
#ifndef DWT_CODE_CALLEE_H
#define DWT_CODE_CALLEE_H

#include "code/code.h"
#include "lang/roles.h"

struct callee {
	const struct signature *signature; /* may be NULL */
	const char *symbol;		   /* may be NULL */
	enum role role;
	enum thunk thunk;
	uint8_t thunk_register;
	bool is_local; /* called directly, so the compiler may know which registers it keeps */
};

/* What a direct call, or a jump out of the function, leads to. */
struct callee dwi_find_callee(struct code *code, const struct instruction *instruction);

/* The same for a call through the GOT slot at that address. */
struct callee dwi_find_callee_in_slot(struct code *code, const struct instruction *instruction,
				      uint64_t slot_address);

#endif
