/*
 * Code made at run time. A jitdump file is found from its mapping, and /tmp/perf-PID.map by its
 * name, with no call from here. The GDB JIT interface lives in the process's memory, so it has to
 * be read while the process runs. All addresses are run-time ones.
 */
#ifndef DWTYPE_JIT_H
#define DWTYPE_JIT_H

#include <dwtype/context.h>

DWT_BEGIN_DECLS

/* How the entries of the GDB JIT interface are laid out. */
enum dwt_jit_layout {
	DWT_JIT_LAYOUT_64 = 0,
	DWT_JIT_LAYOUT_32_PACKED, /* i386: the 64-bit size follows the pointers at once */
	DWT_JIT_LAYOUT_32_PADDED, /* ARM, MIPS: it is aligned to 8 bytes */
};

/* Only pid is needed. Nothing here is kept after the call. */
struct dwt_jit_source {
	size_t struct_size;
	int32_t pid;
	enum dwt_jit_layout layout; /* for runtime_descriptor; a search needs none */
	/* Where __jit_debug_descriptor is; 0 searches the files that the context has mapped. */
	uint64_t runtime_descriptor;
	/* Search only files whose base name starts with one of these; ends with NULL. */
	const char *const *libraries;
	/* Fills all of buffer, or returns false. NULL reads the live process, through /proc. */
	bool (*read)(void *data, uint64_t runtime_address, void *buffer, size_t size);
	void *read_data;
};

/*
 * Brings the context up to date with the process's JIT code, as of `time` on the samples' clock.
 *
 * Each ELF image that is newly registered becomes a module of the process, for samples since the
 * last update; one that was removed serves no later sample, and with time 0 is freed. What the
 * process has added to its jitdump and perf map is picked up too.
 *
 * image_count, which may be NULL, is how many images are registered now. DWT_NOT_FOUND if the
 * process has no descriptor; all else is then still done. A huge list is DWT_LIMIT_EXCEEDED. A
 * cyclic or torn one is DWT_MALFORMED: the images before the damage are added, and none removed.
 */
DWT_API enum dwt_status dwt_jit_update(struct dwt_context *context,
				       const struct dwt_jit_source *source, uint64_t time,
				       size_t *image_count);

/*
 * Writes all the context's images beside a finished recording, to RECORDING.jit, where
 * dwt_recording_open() finds them. Updates must have been timed by CLOCK_MONOTONIC. The file is
 * replaced atomically, or removed if there are no images.
 */
DWT_API enum dwt_status dwt_jit_save(struct dwt_context *context, const char *recording_path);

/*
 * Like dwt_module_resolve(), for a run-time address in any code of a process: in a mapped file,
 * or made at run time. Time 0 is the present.
 */
DWT_API enum dwt_status dwt_process_resolve(struct dwt_context *context, int32_t pid, uint64_t time,
					    uint64_t runtime_pc, struct dwt_access *accesses,
					    size_t capacity, size_t *count);

DWT_END_DECLS

#endif
