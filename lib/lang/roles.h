/* What languages' runtimes and the Linux kernel mean by certain names. DWARF does not say. */
#ifndef DWT_LANG_ROLES_H
#define DWT_LANG_ROLES_H

#include <stdbool.h>

enum role {
	ROLE_NONE,

	/* Functions. */
	ROLE_NEVER_RETURNS,
	ROLE_KEEPS_REGISTERS, /* a tracing hook that the compiler plants */
	ROLE_GIVES_BUFFER,    /* a write barrier, which changes only the register for its result */
	ROLE_GROWS_STACK,     /* after it, its caller starts again */
	ROLE_TLS_GET_ADDRESS,
	ROLE_COPIES,   /* writes through its first argument, reads through its second */
	ROLE_FILLS,    /* writes through its first argument */
	ROLE_COMPARES, /* reads through its first two arguments */
	ROLE_SCANS,    /* reads through its first argument */

	/* Variables. */
	ROLE_PER_CPU_BASE,
	ROLE_STACK_CANARY,

	/* Types. */
	ROLE_RAW_STORAGE, /* bytes that hold an object of its first template argument */
	ROLE_RAW_TAIL,	  /* its last member is such bytes */
	ROLE_RAW_POINTER, /* its pointer to bytes is one to its first template argument */
};

/* In the pattern, '#' stands for a digit, and a '*' at the end for anything. */
bool dwi_fits_pattern(const char *pattern, const char *name);

/* The role of a symbol, or of a type's unqualified name. name may be NULL. */
enum role dwi_role_of(const char *name);

/* Which argument of the function, from 1, starts a thread and is given the next one; else 0. */
unsigned dwi_thread_start_argument(const char *symbol);

/* Whether a function that copies or fills returns its first argument, as memcpy does. */
bool dwi_returns_destination(const char *symbol);

/* Whether the function's third argument says how many bytes it covers. It may be NULL. */
bool dwi_takes_byte_count(const char *symbol);

/*
 * Whether a symbol may be one of the C library's variants of memcpy and its like, such as
 * __memmove_avx_unaligned_erms, __GI_strlen or __pi_memcpy. It errs on the side of yes.
 */
bool dwi_may_be_memory_routine(const char *symbol);

/* Whether the symbol is one of libgcc's or libatomic's atomic operations. It may be NULL. */
bool dwi_is_atomic_helper(const char *symbol);

/* Whether it is that, or works on a lock, a condition or a semaphore that it is passed. */
bool dwi_is_lock_routine(const char *symbol);

/* Whether the function calls others on a stack of their own, though no unwind table says so. */
bool dwi_switches_stacks(const char *symbol);

/* The variable through which a runtime tells debuggers of the code that it makes. */
#define JIT_DESCRIPTOR_SYMBOL "__jit_debug_descriptor"

/* Whether the type is one of the C library's locks, whose members no program can move apart. */
bool dwi_is_lock_type(const char *name);

#endif
