/*
 * The analyses that the contexts of a store share. An analysis never changes once it is published,
 * so its users read it without a lock. It is freed when the last of them evicts it.
 */
#ifndef DWT_RESOLVE_SHARED_H
#define DWT_RESOLVE_SHARED_H

#include "resolve/module.h"

enum analysis_kind {
	ANALYSIS_FLOW,
	ANALYSIS_CALLS,
	ANALYSIS_KINDS,
};

struct shared_analysis {
	struct function function; /* without what only one context's debug information knows */
	/* Those of its kind. */
	struct function_flow flow;
	enum dwt_reason failure;
	struct function_calls calls;

	/* The rest is under the lock of its module. */
	enum analysis_kind kind;
	uint64_t scope; /* the identity of the libraries that it may depend on; 0 if on none */
	size_t users;
	bool is_published;
	struct address_range ranges[];
};

/* Makes the module one of its store's, if it has a store and an identity. False without memory. */
bool dwi_module_share(struct dwt_module *module);
void dwi_module_unshare(struct dwt_module *module);

/*
 * Takes the analysis of the function that holds link_pc, and waits for it if another thread is at
 * it. If there is none and `claimed` is given, *analysis is an unpublished one of that function,
 * for the caller to fill in and publish, or to release. Else, and without a store, it is NULL.
 */
enum dwt_status dwi_take_analysis(struct dwt_module *module, enum analysis_kind kind,
				  uint64_t link_pc, const struct function *claimed,
				  struct shared_analysis **analysis);

void dwi_publish_analysis(struct dwt_module *module, struct shared_analysis *analysis);

/* NULL is ignored. */
void dwi_release_analysis(struct dwt_module *module, struct shared_analysis *analysis);

/* For the environment's listener: keeps a warning for those who take this module's analyses. */
void dwi_share_warning(void *module, const char *message);

#endif
