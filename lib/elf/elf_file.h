/* One ELF file, checked to be whole: an image's own, its debug file, or a dwz file. */
#ifndef DWT_ELF_ELF_FILE_H
#define DWT_ELF_ELF_FILE_H

#include <gelf.h>

#include "base/reader.h"
#include "elf/image.h"

enum {
	PERF_BUILD_ID_SIZE = 20
};

/* A zeroed one is closed. */
struct elf_file {
	Elf *elf;
	const char *path; /* in the environment's strings */
	const char *name; /* likewise: the same or, for a copy, the path of the original */
	GElf_Ehdr header;
	struct build_id build_id;
	struct build_id stamp; /* dwi_key_of_file() when it was opened; none if from memory */
	uint64_t device, inode;
	size_t section_names;	    /* the index of their string table */
	void *buffer;		    /* the file's bytes, if we allocated them */
	struct reader index_tables; /* empty unless it is an index that has been checked */
	VEC(void *) unpacked;	    /* the content of sections that were compressed */
	struct shared_file *shared; /* the copy that its DWARF is read from, in these: */
	struct commons *commons;
	int fd;
	bool has_fd;
	bool is_mapped; /* its bytes are a mapping of the file */
};

struct elf_section {
	Elf_Scn *scn;
	GElf_Shdr header;
	const char *name; /* never NULL */
};

/* Opens a regular file, which may be compressed or in an APK. Its bytes are a private copy. */
enum dwt_status dwi_elf_open(struct environment *env, const char *path, struct elf_file *file);

enum dwt_status dwi_elf_open_memory(struct environment *env, const char *name, const void *bytes,
				    size_t size, struct elf_file *file);

/* The same for bytes from malloc(), which it takes over even on failure. */
enum dwt_status dwi_elf_adopt_memory(struct environment *env, const char *name, void *bytes,
				     size_t size, struct elf_file *file);

enum dwt_status dwi_elf_open_own_vdso(struct environment *env, struct elf_file *file);

/* Gives up the descriptor, which libdw needs only at first, to learn the file's directory. */
void dwi_elf_release_fd(struct elf_file *file);

void dwi_elf_close(struct elf_file *file);

/* About how much memory its bytes take: the file's, and those of unpacked sections. */
size_t dwi_elf_size(const struct elf_file *file);

/* Whether its path leads to the same inode, with other content than when it was opened. */
bool dwi_elf_is_overwritten(struct environment *env, struct elf_file *file);

/* Steps to the next section; start with a zeroed one. False after the last. */
bool dwi_elf_next_section(const struct elf_file *file, struct elf_section *section);

bool dwi_elf_section_at(const struct elf_file *file, size_t index, struct elf_section *section);
bool dwi_elf_find_section(const struct elf_file *file, const char *name,
			  struct elf_section *section);

/* The section's content, or NULL if the file holds none. */
Elf_Data *dwi_elf_section_data(const struct elf_section *section);

/* Returns the section's pages to the system, if they can be read again. It must be unchanged. */
void dwi_elf_release_pages(const struct elf_file *file, const struct elf_section *section);

/*
 * Unpacks the DWARF sections that zlib compressed, on up to options.jobs threads, after which they
 * look to libelf's users as if they never were. A damaged one is left as it is.
 */
enum dwt_status dwi_elf_unpack_dwarf(struct environment *env, struct elf_file *file);

/* shared_file.c */

/*
 * Readies the file's DWARF for a handle of libdw's to be made on dwi_elf_dwarf_file(), until it is
 * unlocked. That is a copy which the contexts of a store share, or else the file itself.
 */
enum dwt_status dwi_elf_lock_dwarf(struct environment *env, struct elf_file *file);
void dwi_elf_unlock_dwarf(struct elf_file *file);
struct elf_file *dwi_elf_dwarf_file(struct elf_file *file);

/* As dwi_elf_size() and dwi_elf_close(), for the shared copy alone. */
size_t dwi_elf_shared_size(const struct elf_file *file);
void dwi_elf_release_shared(struct elf_file *file);

/* The section with the file's DIEs, if it has one with content. */
bool dwi_elf_find_debug_info(const struct elf_file *file, struct elf_section *section);

/* Whether it is a vmlinux or a kernel module. */
bool dwi_elf_is_kernel(const struct elf_file *file);

/* A symbol table. */
struct elf_symbols {
	Elf_Data *entries, *large_indexes, *names;
	size_t count;
};

struct elf_symbol {
	GElf_Sym entry;
	const char *name; /* never NULL */
	size_t section;	  /* its index; 0 if undefined, absolute or common */
};

/* The table of that type, SHT_SYMTAB or SHT_DYNSYM; false, and an empty one, if there is none. */
bool dwi_elf_find_symbols(const struct elf_file *file, unsigned type, struct elf_symbols *symbols);

bool dwi_elf_symbol_at(const struct elf_symbols *symbols, size_t index, struct elf_symbol *symbol);

/* Of the installed elfutils, such as "0.188". */
const char *dwi_elfutils_version(void);

/* In lower-case hexadecimal. */
struct build_id_text {
	char digits[2 * sizeof(((struct build_id *)0)->bytes) + 1];
};

struct build_id_text dwi_build_id_text(const struct build_id *id);

/* An ID too long to be real gives an unknown one. */
struct build_id dwi_build_id(const void *bytes, size_t size);

/* The ID without the zeros that older perf pads a shorter one with. */
struct build_id dwi_unpadded_build_id(const struct build_id *id);

static inline bool dwi_is_same_id(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

/* Whether `actual` is `expected`, which perf may have padded with zeros, or cut, to 20 bytes. */
bool dwi_build_id_matches(const struct build_id *expected, const struct build_id *actual);

#endif
