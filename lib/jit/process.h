/* One process's JIT code, from its three sources. All addresses are run-time ones. */
#ifndef DWT_JIT_PROCESS_H
#define DWT_JIT_PROCESS_H

#include <dwtype/jit.h>

#include <limits.h>

#include "format/jit_archive.h"
#include "format/jitdump.h"
#include "jit/jit.h"
#include "jit/timeline.h"

/* An ELF file that was registered through the GDB JIT interface. */
struct jit_image {
	struct saved_image saved;
	uint64_t first_address;
	uint64_t identity;	   /* its key in `registered` */
	uint64_t last_update;	   /* the number of the last one that found it registered */
	struct dwt_module *module; /* NULL until it is sampled */
	bool is_unusable;
	uint8_t copy[]; /* its bytes, unless they lie in the archive */
};

/* A function that a jitdump or a perf map names. Its strings are the environment's. */
struct jit_function {
	uint64_t address, size;
	const char *name;
	struct dwt_module *module; /* NULL without machine code */
	const struct jitdump_line *lines;
	size_t line_count;
};

struct jit_dump {
	const char *path;
	const char *copy; /* read in place of the path; may be NULL */
	struct file_view view;
	struct jitdump contents;
	struct timeline timeline; /* of indexes into the contents' codes */
	size_t indexed;		  /* how many of them */
	struct map functions;	  /* by that index, once sampled */
	bool is_current;
};

struct jit_perf_map {
	const char *path;
	const char *copy; /* of a map that was in a container; may be NULL */
	struct pool functions;
	struct timeline timeline; /* of functions */
	size_t size;		  /* of the file when it was read */
	bool is_current;
};

struct jit_process {
	int32_t pid;

	/* From a fork to the next exec, it also has what its parent had at the fork. */
	int32_t parent_pid;
	uint64_t forked, inherits_until;

	VEC(struct jit_image *) images;
	struct timeline image_timeline;
	struct map registered; /* the images that the last update found */
	uint64_t update_count, update_time;

	VEC(struct jit_dump) dumps;
	struct jit_perf_map perf_map;
	struct arena arena;
};

struct jit_query {
	uint64_t address;
	uint64_t time; /* 0 is the present, or in a recording, not known */
};

/* jit.c */

/* Made if it is new; NULL, with the last error set, when out of memory. */
struct jit_process *dwi_jit_process(struct jit *jit, int32_t pid);

/* Whether the query's time can be compared with those of CLOCK_MONOTONIC. */
bool dwi_jit_is_monotonic(const struct jit *jit, struct jit_query query);

/*
 * The range at the query's address, or NULL. Without times that can be compared, an address that
 * was used more than once has none, and the placement gets that reason.
 */
enum dwt_status dwi_jit_find(struct jit *jit, struct timeline *timeline, struct jit_query query,
			     bool is_timed, const struct timeline_range **range,
			     struct module_placement *placement);

/* The pool's copy of a name that has no NUL; NULL when out of memory. */
const char *dwi_jit_string(struct pool *strings, const char *name, size_t length);

/* Turns a failure into a warning, unless it is for lack of memory. */
enum dwt_status dwi_jit_tolerate(struct environment *env, enum dwt_status status);

/* Each of these replaces the placement, and sets DWT_ACCESS_JIT, if it knows the address. */

enum dwt_status dwi_jit_place_in_images(struct jit *jit, struct jit_process *process,
					struct jit_query query, struct module_placement *placement);
enum dwt_status dwi_jit_place_in_dumps(struct jit *jit, struct jit_process *process,
				       struct jit_query query, struct module_placement *placement);
enum dwt_status dwi_jit_place_in_perf_map(struct jit *jit, struct jit_process *process,
					  struct jit_query query,
					  struct module_placement *placement);

/* images.c */

/* Adds an image, with a copy of its bytes if asked. One that is no ELF file covers nothing. */
enum dwt_status dwi_jit_add_image(struct jit *jit, struct jit_process *process,
				  const struct saved_image *saved, bool copies,
				  struct jit_image **image);

/* Frees the images that were removed at time 0, which no sample can see any more. */
void dwi_jit_forget_images(struct jit *jit, struct jit_process *process);

/* saved.c */

/* Adds the images that were saved beside the recording. Fails only for lack of memory. */
enum dwt_status dwi_jit_load_archive(struct jit *jit);

#endif
