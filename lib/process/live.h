/* What /proc says of a running process's mappings, and how to get at their files. */
#ifndef DWT_PROCESS_LIVE_H
#define DWT_PROCESS_LIVE_H

#include <dwtype/process.h>

#include <limits.h>

#include "base/environment.h"

struct live_mapping {
	struct dwt_mapping mapping;
	uint64_t device, inode;
	int root; /* the process's own, opened; -1 if it cannot be */
};

typedef enum dwt_status live_mapping_visitor(void *data, const struct live_mapping *live);

/* `begin`, which may be NULL, is called first, once the process is known to be readable. */
enum dwt_status dwi_walk_live_mappings(struct environment *env, int32_t pid,
				       enum dwt_status (*begin)(void *data),
				       live_mapping_visitor *visit, void *data);

/*
 * Opens the very file that is mapped, though it be deleted or in a container; -1 if it is out of
 * reach. `route` gets a path through /proc that leads to it, or is empty if its own path does.
 */
int dwi_open_live_file(const struct live_mapping *live, char route[PATH_MAX]);

#endif
