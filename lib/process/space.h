/* Address spaces over time. All addresses are run-time ones. */
#ifndef DWT_PROCESS_SPACE_H
#define DWT_PROCESS_SPACE_H

#include "base/map.h"
#include "jit/placement.h"
#include "process/files.h"

/* A mapping as it was made, or the part of it that is left. */
struct mapped_region {
	uint64_t start, end;
	uint64_t file_offset; /* of start */
	uint64_t since;
	uint64_t shared_object;	  /* 0 if the mapping is private */
	struct mapped_file *file; /* NULL for anonymous memory */
	uint64_t bias;		  /* run-time minus link-time address, once has_bias is set */
	uint32_t checked_opening; /* of its file, for which the process's libraries were checked */
	bool has_bias;
	bool fits_no_segment; /* of its file, so there is no bias to have */
	bool is_executable;
	bool is_stack;
	bool is_checked_for_move; /* whether it is a program's code, moved to other memory */
};

struct spaces {
	struct map by_pid;
	size_t region_count; /* in all, to hold to a limit */
	size_t change_count; /* likewise */
	uint64_t last_serial;
	VEC(int32_t) unsettled; /* the pids that have changes which are not yet in their place */
	bool has_shared;	/* some region has been of shared memory */
};

/* Puts the region in place of what it overlaps, from its own time on. */
enum dwt_status dwi_space_map(struct dwt_context *context, int32_t pid,
			      const struct mapped_region *region);

/* Puts changes that came late in their place. All look-ups below need that to have been done. */
enum dwt_status dwi_spaces_settle(struct dwt_context *context);

/* Frees what only a sample or a change before that time could need. */
enum dwt_status dwi_spaces_forget(struct dwt_context *context, uint64_t time);

/* What pid had mapped at address at that time, or NULL. Time 0 is the present. */
struct mapped_region *dwi_space_find(const struct spaces *spaces, int32_t pid, uint64_t time,
				     uint64_t address);

/*
 * The executable mappings of files that may hold a global at address: the nearest one below it,
 * and the one above if its file has enough before the code. Either may be NULL.
 */
void dwi_space_find_code_near(const struct spaces *spaces, int32_t pid, uint64_t time,
			      uint64_t address, struct mapped_region *near[2]);

/*
 * False if the address lies beyond all that pid had mapped, and data mappings are known. Gaps
 * prove nothing: nobody is told of mremap(), nor of what a live process maps later.
 */
bool dwi_space_may_hold(const struct spaces *spaces, int32_t pid, uint64_t time, uint64_t address);

/* The time of its last fork or exec; 0 if none is known. */
uint64_t dwi_space_started(const struct spaces *spaces, int32_t pid);

/* All that pid has mapped now, and how many those are. Regions found earlier may move. */
const struct mapped_region *dwi_space_regions(struct spaces *spaces, int32_t pid, size_t *count);

typedef enum dwt_status mapped_file_visitor(void *data, struct mapped_file *file);

/* Visits the files whose code pid has had last, in its life of that time. */
enum dwt_status dwi_space_walk_code(const struct spaces *spaces, int32_t pid, uint64_t time,
				    mapped_file_visitor *visit, void *data);

/* The same for each life of any process with a file for which stop_at_sought gives DWT_STOP. */
enum dwt_status dwi_spaces_walk_code_beside(const struct spaces *spaces,
					    mapped_file_visitor *stop_at_sought,
					    mapped_file_visitor *visit, void *data);

void dwi_spaces_free(struct spaces *spaces);

#endif
