/* The walk up a sample's stack, by its recorded callers or by unwinding its copy. */
#ifndef DWT_PROCESS_STACK_H
#define DWT_PROCESS_STACK_H

#include "elf/unwind.h"
#include "process/context.h"

struct stack_walk {
	struct dwt_context *context;
	const struct dwt_sample *sample;
	struct stack_copy stack;
	struct stack_frame frame;
	struct module_placement code; /* of the frame */
	size_t depth;
	size_t next_recorded;
};

/* code is where the sample's IP is. */
struct stack_walk dwi_start_walk(struct dwt_context *context, const struct dwt_sample *sample,
				 const struct module_placement *code);

/* Moves to the caller. DWT_STOP at the thread's first function, DWT_NOT_FOUND at a cut. */
enum dwt_status dwi_step_out(struct stack_walk *walk);

/*
 * Moves to the first call outside the access's function, and gives that function's module. What
 * memcpy or a lock routine touches is described at a call further up.
 */
enum dwt_status dwi_leave_access(struct stack_walk *walk, const struct dwt_access *access,
				 struct dwt_module **module);

/* callers.c: fills the fields of `place` that say where the walk's frame is. */
enum dwt_status dwi_describe_frame(const struct stack_walk *walk, struct dwt_access *place);

/* Takes the rest of the stack, if `status` says that the walk has reached a call. */
enum dwt_status dwi_keep_callers(struct stack_walk *walk, enum dwt_status status,
				 const struct dwt_caller **callers);

#endif
