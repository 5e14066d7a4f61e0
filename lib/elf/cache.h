/* Filling perf's build-ID cache, which search.c reads. */
#ifndef DWT_ELF_CACHE_H
#define DWT_ELF_CACHE_H

#include <limits.h>
#include <sys/stat.h>

#include "elf/image.h"

/* A file's place in the cache. */
struct cache_entry {
	struct build_id key;
	bool is_build_id; /* else the key is made up, and only dwtype can find the file */
	const char *name; /* such as "elf" or "debug"; no slash */
};

/* A key for a file without a build ID, from its device, inode, size and time. */
struct build_id dwi_key_of_file(const struct stat *info);

/* False if there is no cache. */
bool dwi_cache_path(const struct environment *env, const struct cache_entry *entry,
		    char path[PATH_MAX]);

/* Puts the open file there, unless it is already. A link is quick, but follows later changes. */
enum dwt_status dwi_cache_store(struct environment *env, const struct cache_entry *entry, int fd,
				bool may_link);

struct elf_file;

/* The same for a file that is only in memory. */
enum dwt_status dwi_cache_store_elf(struct environment *env, const struct cache_entry *entry,
				    const struct elf_file *file);

/* The same for the running kernel's vdso; `entry` gets its place. */
enum dwt_status dwi_cache_store_vdso(struct environment *env, struct cache_entry *entry);

/* What an ELF file says of itself, and of the files that hold its debug information. */
struct elf_outline {
	struct build_id id, shared_id;
	const char *debug_link;	 /* a file name, or NULL */
	const char *shared_path; /* of dwz's file, or NULL */
	bool has_dwarf;
};

bool dwi_has_elf_magic(int fd);

/* False if it is no ELF file. The strings are the environment's. */
bool dwi_outline_elf(struct environment *env, int fd, struct elf_outline *outline);

#endif
