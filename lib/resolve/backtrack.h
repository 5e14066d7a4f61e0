/* From a sample in one module to the access that caused it. */
#ifndef DWT_RESOLVE_BACKTRACK_H
#define DWT_RESOLVE_BACKTRACK_H

#include <dwtype/backtrack.h>

#include "resolve/module.h"

/*
 * Fills all of access, which is of our size, for a sample of any skid: the instruction, its data,
 * the backtrack code, and the data address without its tag, as sampled or else recomputed. It
 * honours min_evidence, and does not look the data address up. Allocates only on a function's
 * first touch.
 */
enum dwt_status dwi_backtrack_sample(struct dwt_module *module, uint64_t load_bias,
				     const struct dwt_sample *sample, struct dwt_access *access);

/* In a batch: starts to load what the samples that come soon, and later, will need. */
void dwi_prefetch_answers(const struct resolver *resolver, const struct dwt_sample *near,
			  const struct dwt_sample *far);

/* Whether the sample has any way to tell who called its function. */
bool dwi_may_know_caller(const struct dwt_module *module, const struct dwt_sample *sample);

/* An access made inside what may be memcpy or its like, and where that routine returns to. */
struct routine_access {
	uint64_t return_address; /* run-time */
	bool may_skip_a_frame;	 /* it comes from a call chain, which can miss a leaf's caller */
	int8_t likely_argument;	 /* 0 or 1 if the pointer is in that argument's register; else -1 */
};

/*
 * Given the access that dwi_backtrack_sample() made of the sample: DWT_OK if it may belong to a
 * caller's argument, else DWT_NOT_FOUND, at once if the sample has no way to give a caller.
 */
enum dwt_status dwi_find_routine_caller(struct dwt_module *module, uint64_t load_bias,
					const struct dwt_sample *sample,
					const struct dwt_access *access,
					struct routine_access *routine);

/*
 * Given the module that holds routine->return_address: makes access describe the call's argument,
 * with DWT_ACCESS_IN_CALLEE. Where that is not possible it is DWT_NOT_FOUND, and access is
 * untouched.
 */
enum dwt_status dwi_charge_routine_caller(struct dwt_module *module, uint64_t load_bias,
					  const struct routine_access *routine,
					  struct dwt_access *access);

#endif
