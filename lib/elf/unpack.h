/* ELF files that are compressed as a whole, with gzip, bzip2, xz or zstd. */
#ifndef DWT_ELF_UNPACK_H
#define DWT_ELF_UNPACK_H

#include "base/environment.h"

/* Whether a file that starts with these four bytes is one. */
bool dwi_is_packed(const uint8_t start[4]);

/*
 * The caller frees *bytes. Past 2 GiB it is DWT_LIMIT_EXCEEDED, which is found out with little
 * memory. `path` is only for messages.
 */
enum dwt_status dwi_unpack(struct environment *env, const char *path, int fd, size_t packed_size,
			   void **bytes, size_t *size);

/* The same for the payload of a boot image, which need not be an ELF file. */
enum dwt_status dwi_unpack_kernel(struct environment *env, const char *path, const uint8_t *packed,
				  size_t packed_size, void **bytes, size_t *size);

#endif
