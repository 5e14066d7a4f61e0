/* dwtype resolve --pid: run-time addresses of a live process. */
#ifndef DWT_TOOLS_LIVE_H
#define DWT_TOOLS_LIVE_H

#include "listing.h"

/* All the listing's arguments are addresses. Makes its context, and returns the exit status. */
int resolve_in_process(struct listing *listing, int32_t pid);

#endif
