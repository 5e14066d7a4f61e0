/* What an ELF file tells at a glance, for files that may never be opened as an image. */
#ifndef DWT_ELF_HEADERS_H
#define DWT_ELF_HEADERS_H

#include "elf/elf_file.h"

/*
 * Visits the memory that an ELF file in memory occupies: its sections or, if none has an address,
 * its segments. Bytes that are no ELF file occupy none. False as soon as the visitor is.
 */
bool dwi_elf_walk_occupied(const void *bytes, size_t size,
			   bool (*visit)(void *data, uint64_t address, uint64_t size), void *data);

/* The link-time address of a variable that the file defines. */
bool dwi_elf_find_variable(const struct elf_file *file, const char *name, uint64_t *address);

/* Where the first executable segment is, in the file and at link time. */
bool dwi_elf_find_code(const struct elf_file *file, uint64_t *offset, uint64_t *address);

#endif
