/* Where a run-time address lies. JIT code and mapped files give the same kind of answer. */
#ifndef DWT_JIT_PLACEMENT_H
#define DWT_JIT_PLACEMENT_H

#include <dwtype/module.h>

#include "base/util.h"

/* The module that holds a run-time address. */
struct module_placement {
	struct dwt_module *module; /* NULL if there is none, for this reason: */
	enum dwt_reason reason;
	uint64_t bias;	   /* run-time minus link-time address */
	const char *path;  /* of what is mapped there, usable or not; may be NULL */
	const char *alias; /* for its accesses to name, if the module was opened by another path */
	uint32_t flags;	   /* enum dwt_access_flags, for every access in it */
	const struct jit_function *jit_function; /* if a jitdump or perf map names the code */
};

/* One build is one module, and an access names it by the path that its own process mapped. */
static inline void dwi_name_by_alias(const struct module_placement *code, struct dwt_access *access)
{
	if (code->alias)
		access->module = code->alias;
}

/* Where a range ends, or the address space if that is sooner. */
static inline uint64_t dwi_range_end(uint64_t start, uint64_t size)
{
	return start + MIN(size, UINT64_MAX - start);
}

#endif
