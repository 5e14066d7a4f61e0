/* What the code of a module relies on in its layouts, whether that code has samples or not. */
#ifndef DWT_RESOLVE_RELIANCES_H
#define DWT_RESOLVE_RELIANCES_H

#include "infer/reliance.h"
#include "resolve/module.h"

/*
 * Searches the whole module, or in a large one the unit that holds link_pc, once. The result lasts
 * as long as the module. *found is NULL if the unit is not known, or is too large itself.
 */
enum dwt_status dwi_module_find_reliances(struct dwt_module *module, uint64_t link_pc,
					  const struct reliances **found);

struct index_tables;

/* Writes those of a module that is searched whole, and nothing for a large one. */
enum dwt_status dwi_store_reliances(struct dwt_module *module, struct index_tables *index);

void dwi_module_free_reliances(struct dwt_module *module);

#endif
