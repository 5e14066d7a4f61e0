/* Copies between our public structs and a caller's, which may be older or newer than ours. */
#ifndef DWT_BASE_SIZED_H
#define DWT_BASE_SIZED_H

#include <dwtype/status.h>

/*
 * Reads an input struct of their_size bytes; fields that it lacks become zero. It is
 * DWT_INVALID_ARGUMENT if the size is unset, or if a field that we lack is set.
 */
enum dwt_status dwi_sized_read(const void *theirs, size_t their_size, void *ours, size_t our_size);

/*
 * Fills an output struct of their_size bytes, and sets its struct_size to that; fields that we
 * lack become zero. It is DWT_INVALID_ARGUMENT if the size is unset.
 */
enum dwt_status dwi_sized_write(const void *ours, size_t our_size, void *theirs, size_t their_size);

#define SIZED_READ(theirs, ours)                                                                   \
	dwi_sized_read(theirs, (theirs)->struct_size, ours, sizeof(*(ours)))
#define SIZED_WRITE(ours, theirs)                                                                  \
	dwi_sized_write(ours, sizeof(*(ours)), theirs, (theirs)->struct_size)

#endif
