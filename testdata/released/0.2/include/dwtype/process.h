/*
 * Telling a context what is mapped where. All addresses are run-time ones.
 *
 * Times are nanoseconds on the clock of the samples. Changes may be told in any order, and a
 * sample sees those up to its own time, so it may be resolved later. A change of time 0 follows
 * all that its process has had: a profiler without a clock leaves every time 0, and its samples
 * see the latest state. Threads need no call: they share the mappings of their pid.
 */
#ifndef DWTYPE_PROCESS_H
#define DWTYPE_PROCESS_H

#include <dwtype/context.h>

DWT_BEGIN_DECLS

/* The pid under which kernel modules are mapped. */
#define DWT_KERNEL_PID (-1)

enum dwt_mapping_flags {
	DWT_MAPPING_DATA = 1 << 0,   /* not executable */
	DWT_MAPPING_SHARED = 1 << 1, /* since 0.2: MAP_SHARED, of the object at device and inode */
	DWT_MAPPING_FD = 1 << 2,     /* since 0.2: fd is set */
};

struct dwt_mapping {
	size_t struct_size;
	int32_t pid;
	uint32_t flags; /* enum dwt_mapping_flags */
	uint64_t time;
	uint64_t start;
	uint64_t size;
	uint64_t file_offset;
	/* As in /proc/PID/maps; NULL for anonymous memory. A kernel module's is its .ko file. */
	const char *path;
	/* If given, a file with another build ID is never used. It can do without a path. */
	const void *build_id;
	size_t build_id_size;

	/* Since 0.2. */
	uint64_t device, inode; /* if given, another file is used only if it has the build ID */
	/* The folder that the process has as "/", for the file and its debug files; or NULL. */
	const char *root;
	/* The file itself, in place of what is at path: its bytes, or open. Neither is kept. */
	const void *image;
	size_t image_size;
	int fd;
};

/*
 * Adds a mapping in place of whatever it overlaps. A file of code is looked for at once, through
 * /proc if it is deleted or in a container, and is held open for as long as it is mapped. It is
 * read on the first sample in it; a problem with it becomes that sample's reason, and one warning.
 * Executable mappings suffice for globals and .bss too; the others tell a plausible data address
 * from an impossible one.
 */
DWT_API enum dwt_status dwt_process_map(struct dwt_context *context,
					const struct dwt_mapping *mapping);

/*
 * Adds all that a running process has mapped, from /proc, as of that time. Call it again after
 * the process loads or unloads a library. DWT_NOT_FOUND if there is no such process.
 */
DWT_API enum dwt_status dwt_process_map_live(struct dwt_context *context, int32_t pid,
					     uint64_t time);

/*
 * For a program that drives perf: opens the files that a running process has code from, their debug
 * files within its root, and its perf map, so that dwt_recording_keep_files() can have them after
 * the process or the files are gone. Call it whenever the process may have mapped more. Each file
 * takes a descriptor until then. DWT_NOT_FOUND if there is no such process.
 */
DWT_API enum dwt_status dwt_process_hold_files(struct dwt_context *context, int32_t pid);

/* Removes a range, which may be part of a mapping or span several. */
DWT_API enum dwt_status dwt_process_unmap(struct dwt_context *context, int32_t pid, uint64_t time,
					  uint64_t start, uint64_t size);

/* Starts pid with a copy of its parent's mappings, in place of any earlier process of that pid. */
DWT_API enum dwt_status dwt_process_fork(struct dwt_context *context, int32_t pid, uint64_t time,
					 int32_t parent_pid);

/* Removes all of the process's mappings, as execve() does. */
DWT_API enum dwt_status dwt_process_exec(struct dwt_context *context, int32_t pid, uint64_t time);

/* Frees all that is known of the process, its past included: resolve its samples first. */
DWT_API void dwt_process_exit(struct dwt_context *context, int32_t pid);

/* Where the kernel runs. Its image is the vmlinux option, or is found by build ID or release. */
struct dwt_kernel {
	size_t struct_size;
	const char *release; /* as `uname -r` prints it; may be NULL */
	/* A symbol such as "_text" and its address in /proc/kallsyms give the KASLR slide. */
	const char *symbol; /* NULL if the kernel runs where it was linked */
	uint64_t symbol_address;
	/* If given, an image with another build ID is never used. */
	const void *build_id;
	size_t build_id_size;
};

/* Describes the kernel of the samples that have DWT_SAMPLE_KERNEL and lie in no kernel module. */
DWT_API enum dwt_status dwt_process_map_kernel(struct dwt_context *context,
					       const struct dwt_kernel *kernel);

DWT_END_DECLS

#endif
