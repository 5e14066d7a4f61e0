/* The handle behind the public API. */
#ifndef DWT_PROCESS_CONTEXT_H
#define DWT_PROCESS_CONTEXT_H

#include <dwtype/context.h>

#include "base/environment.h"
#include "process/files.h"
#include "process/space.h"
#include "resolve/module.h"

/* Where the kernel's image runs. */
struct kernel {
	struct region image; /* its file is NULL until a kernel is described */
	const char *symbol;  /* NULL if it runs where it was linked */
	uint64_t symbol_address;
};

struct dwt_context {
	struct environment env;
	struct resolver *resolver;
	struct files files;
	struct spaces spaces;
	struct kernel kernel;
};

/* The module that holds a run-time address. */
struct placement {
	struct dwt_module *module; /* NULL if there is none, for this reason: */
	enum dwt_reason reason;
	uint64_t bias;	  /* run-time minus link-time address */
	const char *path; /* of what is mapped there, usable or not; may be NULL */
	uint32_t flags;	  /* enum dwt_access_flags, for every access in it */
};

/* What a recording tells about itself to those who look for the files that go with it. */
struct recording_origin {
	const char *path; /* of the file or directory; NULL for a file descriptor */
	bool has_clock;	  /* else times are on perf's own clock */
	int32_t clock;	  /* a clockid_t */
};

#endif
