/* The handle behind the public API. */
#ifndef DWT_PROCESS_CONTEXT_H
#define DWT_PROCESS_CONTEXT_H

#include <dwtype/context.h>
#include <dwtype/sample.h>

#include "base/environment.h"
#include "format/perf.h"
#include "process/files.h"
#include "process/jit.h"
#include "process/space.h"
#include "resolve/module.h"

/* Where the kernel's image runs. */
struct kernel {
	struct region image; /* its file is NULL until a kernel is described */
	const char *symbol;  /* NULL if it runs where it was linked */
	uint64_t symbol_address;
};

/* What a recording tells about itself to those who look for the files that go with it. */
struct recording_origin {
	const char *path; /* of the file or directory; NULL for a file descriptor */
	bool has_clock;	  /* else times are on perf's own clock */
	int32_t clock;	  /* a clockid_t */
	struct perf_time_conversion time_conversion;
};

struct dwt_context {
	struct environment env;
	struct resolver *resolver;
	struct files files;
	struct spaces spaces;
	struct kernel kernel;
	struct known_answer
		*answers;   /* a cache; NULL until it is needed, and after a module goes */
	uint64_t last_bias; /* of the code that answers was last asked about */
	struct jit jit;
	struct recording_origin origin; /* of the last recording opened; else zero */
};

/* The module that holds a run-time address. */
struct placement {
	struct dwt_module *module; /* NULL if there is none, for this reason: */
	enum dwt_reason reason;
	uint64_t bias;	  /* run-time minus link-time address */
	const char *path; /* of what is mapped there, usable or not; may be NULL */
	uint32_t flags;	  /* enum dwt_access_flags, for every access in it */
	const struct jit_function *jit_function; /* if a jitdump or perf map names the code */
};

/* Finds the module whose code the sample's process ran at address. Fails only for lack of memory.
 */
enum dwt_status dwi_place_code(struct dwt_context *context, const struct dwt_sample *sample,
			       uint64_t address, struct placement *placement);

/* The same for the module whose globals span the address. It warns of nothing. */
enum dwt_status dwi_place_data(struct dwt_context *context, const struct dwt_sample *sample,
			       uint64_t address, struct placement *placement);

/* Whether a run-time address lies in the placed module, whose globals have known addresses. */
bool dwi_placement_spans(const struct placement *placement, uint64_t address);

/*
 * Completes an access with what its data address says: the global there, or that the address
 * cannot be right. `code` is where its instruction is.
 */
enum dwt_status dwi_apply_data_address(struct dwt_context *context, const struct dwt_sample *sample,
				       const struct placement *code, struct dwt_access *access);

/* On both architectures, the kernel has the upper half of the address space. */
static inline bool dwi_is_kernel_address(uint64_t address)
{
	return address >> 63;
}

#endif
