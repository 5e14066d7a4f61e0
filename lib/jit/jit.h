/* Code made at run time: what the address spaces tell it and ask of it. */
#ifndef DWT_JIT_JIT_H
#define DWT_JIT_JIT_H

#include <dwtype/jit.h>
#include <dwtype/sample.h>

#include <limits.h>

#include "base/pool.h"
#include "format/beside.h"
#include "format/perf.h"
#include "jit/placement.h"
#include "resolve/module.h"

/* What a recording tells about itself to those who look for the files that go with it. */
struct recording_origin {
	const char *path; /* of the file or directory; NULL for a file descriptor */
	bool is_fresh;	/* it was made here since the last boot, so its processes may be running */
	bool has_clock; /* else times are on perf's own clock */
	int32_t clock;	/* a clockid_t */
	struct perf_time_conversion time_conversion;
};

/* With env and resolver set, and the rest zero, it is empty. */
struct jit {
	struct environment *env;
	struct resolver *resolver;
	struct recording_origin origin; /* of the last recording opened; else zero */
	struct map processes;		/* by pid */
	struct file_view archive;	/* the images saved beside the recording */
	bool is_recorded;		/* the samples come from a recording */
	bool has_images;
	bool has_tried_archive;
	bool has_told_of_unknown_code;
	bool has_told_of_clock;
};

/* Frees all but the modules, which go with the resolver. */
void dwi_jit_free(struct jit *jit);

/* Forgets the code of any earlier recording. What this one has is read on first need. */
void dwi_jit_start_recording(struct jit *jit, struct recording_origin origin);

/*
 * Drops all modules and names, which are read again on need, and moves its paths to the strings
 * that are to replace the environment's. False, with nothing done, when out of memory.
 */
bool dwi_jit_renew(struct jit *jit, struct pool *strings);

bool dwi_is_jitdump_path(const char *path);

/*
 * Takes note of a mapped file if it is a jitdump. `copy`, unless NULL, is read in its place. Both
 * are the environment's strings, as is the copy of a perf map.
 */
enum dwt_status dwi_jit_note_mapping(struct jit *jit, int32_t pid, const char *path,
				     const char *copy);
enum dwt_status dwi_jit_note_perf_map(struct jit *jit, int32_t pid, const char *copy);

/*
 * Opens the perf map of a running process, in its own root and by its own pid; -1 if it has none.
 */
int dwi_open_live_perf_map(int32_t pid);

enum dwt_status dwi_jit_note_fork(struct jit *jit, int32_t pid, uint64_t time, int32_t parent_pid);
void dwi_jit_note_exec(struct jit *jit, int32_t pid, uint64_t time);
void dwi_jit_note_exit(struct jit *jit, int32_t pid);

/* Replaces the placement if JIT code is known at address. Fails only for lack of memory. */
enum dwt_status dwi_jit_place_code(struct jit *jit, const struct dwt_sample *sample,
				   uint64_t address, struct module_placement *placement);

/* The same, without a warning if none is. */
enum dwt_status dwi_jit_try_code(struct jit *jit, const struct dwt_sample *sample, uint64_t address,
				 struct module_placement *placement);

/* The same for the globals of registered images. */
enum dwt_status dwi_jit_place_data(struct jit *jit, const struct dwt_sample *sample,
				   uint64_t address, struct module_placement *placement);

/* Adds what only the JIT compiler's files tell to an access in code with DWT_ACCESS_JIT. */
void dwi_jit_complete(const struct module_placement *code, uint64_t ip, struct dwt_access *access);

/* The path under the sysroot. */
const char *dwi_jit_rooted(const struct environment *env, const char *path, char buffer[PATH_MAX]);

typedef enum dwt_status jit_descriptor_visitor(void *data, uint64_t address,
					       enum dwt_jit_layout layout);

/* Visits each place where the source's process may have __jit_debug_descriptor. */
struct jit_descriptor_search {
	enum dwt_status (*walk)(void *data, const struct dwt_jit_source *source,
				jit_descriptor_visitor *visit, void *visit_data);
	void *data;
};

/* As dwt_jit_update(), for a source of our size. The search serves one that has no descriptor. */
enum dwt_status dwi_jit_update(struct jit *jit, const struct dwt_jit_source *source,
			       struct jit_descriptor_search search, uint64_t time,
			       size_t *image_count);

/* As dwt_jit_save(). */
enum dwt_status dwi_jit_save(struct jit *jit, const char *recording_path);

#endif
