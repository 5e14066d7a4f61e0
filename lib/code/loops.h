/* A function's loops, and how the address of each access moves from one round to the next. */
#ifndef DWT_CODE_LOOPS_H
#define DWT_CODE_LOOPS_H

#include "code/code.h"

enum motion_kind {
	MOTION_NONE,	  /* it is a fixed place in the image or the frame */
	MOTION_GIVEN,	  /* no loop here changes it, but it may differ from call to call */
	MOTION_STEADY,	  /* by the same number of bytes in each round */
	MOTION_CHASED,	  /* to where the last object points */
	MOTION_SCATTERED, /* in any other way */
};

struct motion {
	enum motion_kind kind;
	uint32_t loop;	 /* the innermost that changes it */
	uint32_t source; /* the value that changes: accesses to one object share it */
	uint32_t link;	 /* if chased, the step that loads the next pointer */
	int64_t stride;	 /* if steady */
	int64_t offset;	 /* the constant part of the address */
};

/* A loop is known by its header block. Block 0 stands for the function outside all loops. */
struct loop_block {
	uint32_t loop;		 /* the innermost that holds it */
	uint32_t outer;		 /* of a header: the loop around its own */
	uint32_t dominator;	 /* the immediate one */
	uint32_t only_successor; /* or 0 */
	bool runs_each_round;	 /* or, outside all loops, in each call that returns */
};

struct loop_step {
	uint32_t block;
	uint64_t callee; /* the target of a direct call, or 0 */
	struct motion motions[MAX_MEMORY_OPERANDS];
};

struct function_loops {
	const struct loop_step *steps; /* by rising address, as in the function's flow */
	size_t step_count;
	const struct loop_block *blocks;
	size_t block_count;
};

/* The arrays go into the arena. A function of too many blocks is DWT_LIMIT_EXCEEDED. */
enum dwt_status dwi_find_loops(const struct code_sources *sources, const struct function *function,
			       struct arena *arena, struct function_loops *loops);

#endif
