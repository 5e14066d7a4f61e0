/* .debug_names (DWARF 5, section 6.1.1), as far as it tells which units define a type. */
#ifndef DWT_DIE_NAME_INDEX_H
#define DWT_DIE_NAME_INDEX_H

#include "base/reader.h"
#include "base/util.h"

/* The section has one for each object file, unless the linker has merged them. */
struct name_index {
	uint32_t unit_count, bucket_count, name_count;
	uint8_t offset_size;
	struct reader units, buckets, hashes, entry_offsets, abbreviations, entries;
};

/* Steps over one index. False if it is damaged, or is not known to list every type. */
bool dwi_read_name_index(struct reader *section, struct name_index *index);

/* Where the unit starts in .debug_info. */
uint64_t dwi_indexed_unit(const struct name_index *index, uint32_t number);

/* The hash of the first `length` bytes of the name. False if it has other than ASCII in them. */
bool dwi_name_index_hash(const char *name, size_t length, uint32_t *hash);

/*
 * Visits the offset of each unit that defines a struct, class or union whose name has that hash.
 * Each step takes from *budget; with none left it is DWT_LIMIT_EXCEEDED.
 */
enum dwt_status dwi_walk_defining_units(const struct name_index *index, uint32_t hash,
					uint64_t *budget,
					enum dwt_status (*visit)(void *data, uint64_t offset),
					void *data);

#endif
