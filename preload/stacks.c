/*
 * The stacks of allocating calls. Unwinding takes microseconds, so it is done once for each: we
 * remember where in the stack its return addresses lay, and later only look whether they still do.
 */
#include <string.h>
#include <unwind.h>

#include "notes.h"

enum {
	SETS = 256,
	WAYS = 8,
	WORDS_SEARCHED = 1024, /* in a frame, for its return address */
};

struct known_stack {
	uint64_t life; /* 0 if it is unused */
	struct call call;
	uint32_t number, count;
	uint64_t frames[HEAP_MAX_FRAMES];
	const uint64_t *places[HEAP_MAX_FRAMES];
};

static struct known_stack known[SETS][WAYS];
static uint64_t numbered_life;
static uint32_t next_number;

struct unwinding {
	struct known_stack *stack;
	const uint64_t *low; /* the start of the frame that was called */
	bool is_recognisable;
};

/* Machines differ in where they keep it, but it is in the frame of the function that was called. */
static const uint64_t *find_word(const uint64_t *low, const uint64_t *high, uint64_t word)
{
	for (int i = 0; high-- > low && i < WORDS_SEARCHED; i++)
		if (*high == word)
			return high;
	return NULL;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
	struct unwinding *unwinding = data;
	struct known_stack *stack = unwinding->stack;
	uint64_t address = _Unwind_GetIP(context);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers */
	const uint64_t *high = (const uint64_t *)_Unwind_GetCFA(context), *low = unwinding->low;

	unwinding->low = high;
	if (!address || (!stack->count && address != stack->call.return_address))
		return _URC_NO_REASON;
	/* A signal handler may run on a stack of its own. */
	if (stack->count && (high <= low || high - low > 1 << 20))
		return _URC_END_OF_STACK;
	stack->frames[stack->count] = address;
	stack->places[stack->count] = stack->count ? find_word(low, high, address) : NULL;
	unwinding->is_recognisable &= !stack->count || stack->places[stack->count];
	return ++stack->count == HEAP_MAX_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* From the inside out, so that each place is in a frame which has just been shown to be there. */
static bool is_current(const struct known_stack *stack, struct call call)
{
	if (stack->life != current_life() || stack->call.frame != call.frame ||
	    stack->call.return_address != call.return_address)
		return false;
	for (uint32_t i = 1; i < stack->count; i++)
		if (*stack->places[i] != stack->frames[i])
			return false;
	return true;
}

uint32_t number_stack(struct call call)
{
	uint64_t hash = (call.return_address ^ (uintptr_t)call.frame << 16) * 0x9e3779b97f4a7c15;
	struct known_stack *set = known[(hash >> 32) % SETS], stack;
	struct unwinding unwinding = { .stack = &stack, .is_recognisable = true };

	for (int way = 0; way < WAYS && set[way].life; way++)
		if (is_current(&set[way], call))
			return set[way].number;

	/* The unwinder may take the dynamic linker's lock, whose holder may be waiting for ours. */
	stack = (struct known_stack){ .call = call, .frames = { call.return_address } };
	unlock_notes();
	_Unwind_Backtrace(add_frame, &unwinding);
	lock_notes();
	if (numbered_life != current_life())
		next_number = 0;
	stack.life = numbered_life = current_life();
	stack.number = next_number++;
	stack.count += !stack.count;
	add_note((struct heap_note){ .kind = NOTE_STACK,
				     .stack = stack.number,
				     .size = stack.count },
		 stack.frames);
	if (unwinding.is_recognisable) {
		memmove(set + 1, set, (WAYS - 1) * sizeof(*set));
		*set = stack;
	}
	return stack.number;
}
