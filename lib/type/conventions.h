/* What languages' runtimes and the Linux kernel mean by certain names. DWARF does not say. */
#ifndef DWT_TYPE_CONVENTIONS_H
#define DWT_TYPE_CONVENTIONS_H

enum role {
	ROLE_NONE,

	/* Functions. */
	ROLE_NEVER_RETURNS,
	ROLE_KEEPS_REGISTERS, /* a tracing hook that the compiler plants */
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
};

/* The role of a symbol, or of a type's unqualified name. name may be NULL. */
enum role dwi_role_of(const char *name);

/* A variable of the type that the AArch64 kernel keeps a pointer to in sp_el0. */
#define KERNEL_FIRST_TASK "init_task"

#endif
