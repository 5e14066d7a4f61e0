/*
 * The file of an index. It is an ELF file that stands in for the indexed one: it has the same
 * segments, code, symbols and unwind data, no other data, and the index's tables as its last
 * section. docs/index.md has the layout.
 */
#ifndef DWT_ELF_INDEX_FILE_H
#define DWT_ELF_INDEX_FILE_H

#include "base/reader.h"
#include "elf/image.h"

#define INDEX_SUFFIX ".dwtype"
#define INDEX_SECTION ".dwtype_index"
#define INDEX_MAGIC "DWTINDEX"

enum {
	INDEX_VERSION = 1
};

struct elf_file;

/* Whether the file claims to be an index. */
bool dwi_is_index_file(const struct elf_file *file);

/* Checks the version and the checksum of such a file, and gives its tables. */
enum dwt_status dwi_check_index_file(struct environment *env, const struct elf_file *file,
				     struct reader *tables);

/*
 * Opens the index of that build in the index folders. One that cannot be used is named in a
 * warning and passed over. DWT_NOT_FOUND leaves the last error alone.
 */
enum dwt_status dwi_search_index(struct environment *env, const struct build_id *id,
				 struct elf_file *file);

/* index_write.c */

/* Fails, with the remedy, for an image of which no index can be made. */
enum dwt_status dwi_check_indexable(struct image *image);

/* Writes the image's index into the folder, whole or not at all. */
enum dwt_status dwi_write_index_file(struct image *image, struct reader tables, const char *folder);

#endif
