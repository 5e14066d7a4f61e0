/* The .info section, in which Sun's compilers comment on source lines. */
#ifndef DWT_FORMAT_INFO_H
#define DWT_FORMAT_INFO_H

#include "base/environment.h"

struct info_entry {
	const char *file; /* in the section's bytes */
	uint32_t type;	  /* the top byte is the phase */
	uint32_t message; /* the top byte is the phase */
	uint32_t line;
	uint16_t column;
	uint16_t block_phase;
	int32_t argument; /* of a copy-in or copy-out entry; else 0 */
};

/* Visits the entries of all blocks in order. Bytes in another format are passed over. */
enum dwt_status dwi_info_walk(struct environment *env, const char *path, const void *bytes,
			      size_t size,
			      enum dwt_status (*visit)(void *data, const struct info_entry *entry),
			      void *data);

#endif
