/*
 * The passes over a function do not check for memory. Running out, or into a limit, unwinds to
 * whoever started the analysis, who frees all that it holds.
 */
#ifndef DWT_CODE_UNWIND_H
#define DWT_CODE_UNWIND_H

#include <setjmp.h>

#include "base/arena.h"
#include "base/util.h"
#include "base/vec.h"

struct unwind {
	jmp_buf target;
	enum dwt_status status;
};

static inline _Noreturn void dwi_unwind(struct unwind *unwind, enum dwt_status status)
{
	unwind->status = status;
	longjmp(unwind->target, 1);
}

static inline bool dwi_unwind_check(struct unwind *unwind, enum dwt_status status)
{
	if (status == DWT_NO_MEMORY)
		dwi_unwind(unwind, status);
	return status == DWT_OK;
}

static inline void *dwi_unwind_if_null(struct unwind *unwind, void *room)
{
	if (!room)
		dwi_unwind(unwind, DWT_NO_MEMORY);
	return room;
}

/* `owner` is the state of a layer: it has a pointer `unwind` and an `arena`. */
#define ABANDON(owner, status) dwi_unwind((owner)->unwind, status)

/* Whether a call gave DWT_OK; it unwinds if memory ran out. */
#define SUCCEEDS(owner, call) dwi_unwind_check((owner)->unwind, call)

#define ALLOCATE(owner, arena, count, item_size)                                                   \
	dwi_unwind_if_null((owner)->unwind, dwi_arena_alloc(arena, count, item_size))
#define NEW(owner, pointer, count)                                                                 \
	((pointer) = ALLOCATE(owner, &(owner)->arena, count, sizeof(*(pointer))))
#define PUSH(owner, vec, ...) (VEC_PUSH(vec, __VA_ARGS__) ? (void)0 : ABANDON(owner, DWT_NO_MEMORY))

#endif
