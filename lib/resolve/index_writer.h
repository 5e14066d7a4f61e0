/* Making the index of a module. */
#ifndef DWT_RESOLVE_INDEX_WRITER_H
#define DWT_RESOLVE_INDEX_WRITER_H

#include "resolve/module.h"

/*
 * Analyses all of the module, and writes its index into the folder. Each of the helpers is the same
 * module in another context of its store, and gets a thread.
 */
enum dwt_status dwi_write_index(struct dwt_module *module, struct dwt_module *const *helpers,
				size_t helper_count, const char *folder);

#endif
