/* Where a run-time address lies. JIT code and mapped files give the same kind of answer. */
#ifndef DWT_JIT_PLACEMENT_H
#define DWT_JIT_PLACEMENT_H

#include <dwtype/module.h>

#include "base/util.h"

/* The module that holds a run-time address. */
struct module_placement {
	struct dwt_module *module; /* NULL if there is none, for this reason: */
	enum dwt_reason reason;
	uint64_t bias;	  /* run-time minus link-time address */
	const char *path; /* of what is mapped there, usable or not; may be NULL */
	uint32_t flags;	  /* enum dwt_access_flags, for every access in it */
	const struct jit_function *jit_function; /* if a jitdump or perf map names the code */
};

/* Where a range ends, or the address space if that is sooner. */
static inline uint64_t dwi_range_end(uint64_t start, uint64_t size)
{
	return start + MIN(size, UINT64_MAX - start);
}

#endif
