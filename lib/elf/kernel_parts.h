/* What the files that implement elf/kernel.h share, with search.c and image.c. */
#ifndef DWT_ELF_KERNEL_PARTS_H
#define DWT_ELF_KERNEL_PARTS_H

#include "elf/elf_file.h"
#include "elf/kernel.h"

/* The name of the saved code in the build-ID cache. */
#define KEPT_KERNEL_NAME "kcore"

/* boot_image.c */

/* A kernel as its boot image holds it: an ELF file, or its memory from the first byte of code. */
struct booted_kernel {
	uint8_t *bytes; /* for the caller to free */
	size_t size;
	unsigned machine;   /* 0 for an ELF file */
	bool may_be_packed; /* set by the caller: any compressed file is to be taken for one */
};

/* DWT_NOT_FOUND, with the last error left alone, if the bytes are no boot image. */
enum dwt_status dwi_read_boot_image(struct environment *env, const char *path, const uint8_t *bytes,
				    size_t size, struct booted_kernel *kernel);

/* kernel_builder.c: each makes a file with symbols. DWT_MISMATCH if the names do not fit. */

struct kernel_draft {
	const char *path;
	const struct kallsyms *names;
	struct build_id id;	  /* for memory that does not hold the kernel's notes */
	struct image_section btf; /* likewise */
};

enum dwt_status dwi_kernel_from_elf(struct environment *env, const struct kernel_draft *draft,
				    const struct elf_file *stripped, struct elf_file *file);
enum dwt_status dwi_kernel_from_flat(struct environment *env, const struct kernel_draft *draft,
				     const struct booted_kernel *flat, struct elf_file *file);
/* fd is that of /proc/kcore, or of a copy such as perf makes. */
enum dwt_status dwi_kernel_from_core(struct environment *env, const struct kernel_draft *draft,
				     int fd, struct elf_file *file);

/* kernel.c */

/*
 * Opens any ELF file, a boot image, or a kcore. A kernel gets symbols if it has none and they can
 * be found. `kernel` says which is expected, and is NULL if the file may be anything.
 */
enum dwt_status dwi_open_with_names(struct environment *env, const char *path,
				    const struct kernel_identity *kernel, struct elf_file *file);

/* Whether that kernel runs here, or in the sysroot; *root then goes before /proc and /sys. */
bool dwi_is_running_kernel(struct environment *env, const struct kernel_identity *kernel,
			   const char **root);

#endif
