/* Reading RECORDING.allocations: each block with its lifetime and its stack. */
#ifndef DWT_FORMAT_HEAP_NOTES_H
#define DWT_FORMAT_HEAP_NOTES_H

#include "base/environment.h"
#include "base/vec.h"
#include "format/heap_layout.h"

/* A process from a fork or an exec on. */
struct noted_life {
	uint64_t pid, since;
	uint64_t parent_pid, parent_since; /* 0 after an exec */
	VEC(uint32_t) stacks;		   /* indexes in the notes, by their number here */
	struct map live;	 /* while reading: by address, 1 + the index of its block */
	VEC(uint32_t) live_maps; /* likewise, the indexes of mappings */
	struct map freed;	 /* by address, the time when an inherited block was freed */
};

struct noted_stack {
	uint64_t time;
	uint32_t life, count;
	uint64_t frames[HEAP_MAX_FRAMES];
};

struct noted_block {
	uint64_t start, size;
	uint64_t birth, death; /* UINT64_MAX if it lasts */
	uint32_t life, stack;
	uint8_t shift;
	bool is_map;
	bool is_remainder; /* of a mapping that was unmapped in part, so no allocation of its own */
};

/* A zeroed one is empty. */
struct heap_notes {
	struct heap_header header;
	VEC(struct noted_life) lives;
	VEC(struct noted_stack) stacks;
	VEC(struct noted_block) blocks;
	bool is_cut_short; /* or damaged: what came before that is kept */
};

/* Reads only the header. path is for messages. */
enum dwt_status dwi_heap_header_read(struct environment *env, const char *path, const void *bytes,
				     size_t size, struct heap_header *header);

/* Free the notes even if this fails. */
enum dwt_status dwi_heap_notes_read(struct environment *env, const char *path, const void *bytes,
				    size_t size, struct heap_notes *notes);

/* When the life freed the inherited block at that address; UINT64_MAX if it did not. */
uint64_t dwi_heap_time_of_free(const struct noted_life *life, uint64_t address);

void dwi_heap_notes_free(struct heap_notes *notes);

#endif
