/* RECORDING.jit: the GDB JIT images saved beside a recording. docs/jit.md has the layout. */
#ifndef DWT_FORMAT_JIT_ARCHIVE_H
#define DWT_FORMAT_JIT_ARCHIVE_H

#include <stdio.h>

#include "base/environment.h"

/* Tells one recording from another. */
struct recording_stamp {
	uint64_t size, hash;
};

struct saved_image {
	int32_t pid;
	uint32_t size;
	uint64_t since; /* it was not registered before this time */
	uint64_t seen;	/* it was registered at this time */
	uint64_t until; /* it was no longer registered at this time; else UINT64_MAX */
	const uint8_t *bytes;
};

/* Of a recording's bytes; it touches only their start and their end. */
struct recording_stamp dwi_recording_stamp(const void *bytes, size_t size);

/* The header, then `count` images. The stream keeps any error. */
void dwi_jit_archive_write_header(FILE *file, struct recording_stamp stamp, uint32_t count);
void dwi_jit_archive_write_image(FILE *file, const struct saved_image *image);

/* Visits the images. DWT_MISMATCH, before any, if they were saved for another recording. */
enum dwt_status dwi_jit_archive_walk(struct environment *env, const char *path, const void *bytes,
				     size_t size, struct recording_stamp stamp,
				     enum dwt_status (*visit)(void *data,
							      const struct saved_image *image),
				     void *data);

#endif
