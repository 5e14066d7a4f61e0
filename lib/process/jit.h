/* Code made at run time: what the rest of this layer tells it and asks of it. */
#ifndef DWT_PROCESS_JIT_H
#define DWT_PROCESS_JIT_H

#include <dwtype/sample.h>

#include "base/pool.h"

struct placement;

/* A whole file, mapped for reading. A zeroed one is empty. */
struct file_view {
	void *bytes;
	size_t size;
};

/* A zeroed one is empty. */
struct jit {
	struct map processes;	  /* by pid */
	struct pool descriptors;  /* what each mapped file defines, once it has been searched */
	struct file_view archive; /* the images saved beside the recording */
	bool is_recorded;	  /* the samples come from a recording */
	bool has_images;
	bool has_tried_archive;
	bool has_told_of_unknown_code;
	bool has_told_of_clock;
};

/* Frees all but the modules, which go with the resolver. */
void dwi_jit_free(struct jit *jit);

/* Forgets the code of any earlier recording. What this one has is read on first need. */
void dwi_jit_start_recording(struct dwt_context *context);

/* Takes note of a mapped file if it is a jitdump. The path is one of the environment's strings. */
enum dwt_status dwi_jit_note_mapping(struct dwt_context *context, int32_t pid, const char *path);

enum dwt_status dwi_jit_note_fork(struct dwt_context *context, int32_t pid, uint64_t time,
				  int32_t parent_pid);
void dwi_jit_note_exec(struct dwt_context *context, int32_t pid, uint64_t time);
void dwi_jit_note_exit(struct dwt_context *context, int32_t pid);

/* Replaces the placement if JIT code is known at address. Fails only for lack of memory. */
enum dwt_status dwi_jit_place_code(struct dwt_context *context, const struct dwt_sample *sample,
				   uint64_t address, struct placement *placement);

/* The same for the globals of registered images. */
enum dwt_status dwi_jit_place_data(struct dwt_context *context, const struct dwt_sample *sample,
				   uint64_t address, struct placement *placement);

/* Adds what only the JIT compiler's files tell to an access in code with DWT_ACCESS_JIT. */
void dwi_jit_complete(const struct placement *code, uint64_t ip, struct dwt_access *access);

#endif
