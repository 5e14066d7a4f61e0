/*
 * A kernel without its debug package. Its code is in a boot image or in kcore, and its names in
 * kallsyms; from those we make what a stripped vmlinux would be, so that nothing else need differ.
 */
#ifndef DWT_ELF_KERNEL_H
#define DWT_ELF_KERNEL_H

#include <limits.h>

#include "elf/image.h"
#include "format/kallsyms.h"

#define KERNEL_NAMES_REMEDY                                                                        \
	"it has no symbols, and no kallsyms of this build was found; put its System.map or a "     \
	"copy of /proc/kallsyms beside it, or record with `sudo dwtype record --kernel`"

/* Which kernel is meant. Either part may be unknown: NULL, or of size 0. */
struct kernel_identity {
	const char *release;
	struct build_id id;
};

/* The kallsyms of that kernel: as a recording kept them, else the running kernel's, else none. */
enum dwt_status dwi_read_kernel_names(struct environment *env, const struct kernel_identity *kernel,
				      struct kallsyms *names);

/*
 * If that kernel is running, copies its kallsyms to the build-ID cache, and its code and constants
 * too if we may read kcore. What cannot be kept is no error.
 */
void dwi_keep_running_kernel(struct environment *env, const struct kernel_identity *kernel);

/* Opens a kernel of that release for its BTF alone, so it need have no symbols. */
enum dwt_status dwi_image_open_kernel_types(struct environment *env, const char *release,
					    struct image **image);

#endif
