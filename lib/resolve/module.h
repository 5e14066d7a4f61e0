/* An image with the analysed functions that are cached for it: from instruction to access. */
#ifndef DWT_RESOLVE_MODULE_H
#define DWT_RESOLVE_MODULE_H

#include <dwtype/module.h>

#include "arch/arch.h"
#include "base/environment.h"
#include "infer/flow.h"

/* The modules of one context, and the types that they share. */
struct resolver;

enum dwt_status dwi_resolver_create(struct environment *env, struct resolver **resolver);

/* Frees the resolver with its modules. NULL is ignored. */
void dwi_resolver_destroy(struct resolver *resolver);

/* Makes a module of the image. It owns the image from here on, even if this fails. */
enum dwt_status dwi_resolver_add(struct resolver *resolver, struct image *image,
				 struct dwt_module **module);

/* Frees the module and its image. */
void dwi_resolver_drop(struct resolver *resolver, struct dwt_module *module);

/* Lets the libraries beside the module be opened, should it lack a definition. */
void dwi_module_want_libraries(struct dwt_module *module);

struct image *dwi_module_image(const struct dwt_module *module);
struct debuginfo *dwi_module_debuginfo(const struct dwt_module *module);

/* NULL if the module's architecture is not decoded. */
const struct arch *dwi_module_arch(const struct dwt_module *module);

/*
 * An instruction of an analysed function. It is valid until another function of any module is
 * analysed, since that may empty the cache.
 */
struct site {
	const struct function_flow *flow;
	const struct flow_step *step; /* NULL if there is no instruction, for this reason: */
	enum dwt_reason reason;
};

/* Finds the instruction that starts at link_pc. Allocates only on a function's first touch. */
enum dwt_status dwi_module_find_site(struct dwt_module *module, uint64_t link_pc,
				     struct site *site);

/* Decodes an instruction of an analysed function, or recalls it. Allocates nothing. */
bool dwi_decode_step(const struct dwt_module *module, const struct flow_step *step,
		     struct instruction *instruction);

/*
 * Fills all of access, but for the fields that only samples have, from the site's memory operand
 * of that index; if it has none, with a reason and what is known. Applies min_evidence.
 */
void dwi_site_describe(const struct dwt_module *module, const struct site *site, uint64_t link_pc,
		       unsigned operand, struct dwt_access *access);

/*
 * The same for what a call site passes to memcpy or its like: the argument that the callee reads
 * or writes. False if the site is no such call, or has no argument of that direction.
 */
bool dwi_site_describe_argument(const struct dwt_module *module, const struct site *site,
				enum dwt_direction direction, struct dwt_access *access);

/*
 * The global variable at a link-time data address, accessed with that size, which may be 0. Sets
 * reason, evidence, element and the fields that describe the data, and leaves the others. If no
 * typed variable is there, it is DWT_NOT_FOUND and access is untouched. Answers are cached.
 */
enum dwt_status dwi_module_describe_data(struct dwt_module *module, uint64_t link_address,
					 uint32_t size, struct dwt_access *access);

#endif
