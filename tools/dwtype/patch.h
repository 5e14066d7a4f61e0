/* advise --format=patch: collects the advice, and has dwtype-patch turn it into a diff. */
#ifndef DWT_TOOLS_PATCH_H
#define DWT_TOOLS_PATCH_H

#include "cli.h"

struct source_patch;

/* Returns NULL after a message. */
struct source_patch *start_patch(void);

/* Learns from each sample where the sources are, and when they were built. */
void note_patch_source(struct source_patch *patch, const struct dwt_access *access);

/* Does nothing unless the verdict is a change. The first advice for a type stands. */
void add_to_patch(struct source_patch *patch, const struct dwt_advice *advice);

/* To standard output. Returns false after a message. */
bool write_patch(struct source_patch *patch);

/* patch may be NULL. */
void free_patch(struct source_patch *patch);

#endif
