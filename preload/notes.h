/*
 * Writing notes from inside the program. Nothing here allocates, keeps a descriptor or changes
 * errno, and whatever fails only stops the noting.
 */
#ifndef DWT_PRELOAD_NOTES_H
#define DWT_PRELOAD_NOTES_H

#include <stdbool.h>
#include <stddef.h>

#include "format/heap_layout.h"

/* The call of an allocator: where it returns to, and how deep the stack is. */
struct call {
	uintptr_t return_address;
	const char *frame;
};

#define THIS_CALL                                                                                  \
	((struct call){ (uintptr_t)__builtin_return_address(0), __builtin_frame_address(0) })

/* notes.c. False if this process is to note nothing. */
bool begin_notes(void);
void report_trouble(enum heap_trouble trouble);

/* All below are called between these two. */
void lock_notes(void);
void unlock_notes(void);

/* Sets the time. `frames` are those of a stack, else NULL. */
void add_note(struct heap_note note, const uint64_t *frames);

/* Changes at a fork, where the numbers of stacks start again. */
uint64_t current_life(void);

/* Zeroed memory that the program's mmap does not see; NULL if there is none. */
void *map_memory(size_t size);

/*
 * stacks.c: the number of the call's stack, which is noted if it is new. It may unlock for a while.
 */
uint32_t number_stack(struct call call);

#endif
