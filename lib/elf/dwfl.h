/* The modules of a caller's Dwfl, in our own terms. */
#ifndef DWT_ELF_DWFL_H
#define DWT_ELF_DWFL_H

#include "elf/image.h"

struct Dwfl;

/* Code that is mapped at run time. */
struct dwfl_part {
	const char *path;
	struct build_id build_id;
	uint64_t start, size, file_offset;
	uint64_t bias; /* run-time minus link-time address */
	bool has_bias; /* false for a module that libdwfl cannot read, which is then one part */
};

struct dwfl_visitor {
	enum dwt_status (*map)(void *data, const struct dwfl_part *part);
	/* Our image of an object file, whose sections we place otherwise than libdwfl does. */
	enum dwt_status (*open_object)(void *data, const char *path, struct image **image);
	void *data;
};

/*
 * Visits the code of each module. An object file that cannot be read is left out, with a warning.
 */
enum dwt_status dwi_dwfl_walk(struct environment *env, struct Dwfl *dwfl,
			      const struct dwfl_visitor *visitor);

#endif
