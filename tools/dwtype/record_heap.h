/* record --allocations: the library that is preloaded, and the file of its notes. */
#ifndef DWT_TOOLS_RECORD_HEAP_H
#define DWT_TOOLS_RECORD_HEAP_H

#include "record_file.h"

/*
 * Starts the notes, and sets the variables for the programs that are started from now on. Gives
 * the notes' path, or NULL after a message.
 */
char *begin_heap_notes(const struct record_file *file);

/* Puts the notes beside the recording, or removes them if that is NULL. Frees the path, if any. */
void end_heap_notes(char *path, const char *recording);

#endif
