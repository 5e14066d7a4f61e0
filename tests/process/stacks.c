/*
 * Unwinding against the truth. A fixture is single-stepped, and each call and return is noted;
 * addr2line says where those in the fixture itself are.
 */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "resolve/tracee.h"
#include "support/support.h"

enum {
	RSP = 7,
	PAGE = 4096,
	MAX_DEPTH = 64,
	PROGRAM_SIZE = 1 << 16,
	WHOLE_STACK = 16384,
};

/* The calls since the first mark, the latest last. */
struct shadow {
	uint64_t returns[MAX_DEPTH];
	size_t depth;
};

static struct tracee tracee;
static const char *program;

/* Such as "inlined:19 recursive:24 ". */
static const char *truth_at(uint64_t return_address)
{
	static struct map known;
	const char *text = dwi_map_get(&known, return_address);

	if (text)
		return text;
	text = output_of("addr2line -fips -e %s 0x%" PRIx64 " | sed -E 's/ \\(inlined by\\) //; "
			 "s/ at [^:]*(:[0-9]+).*/\\1/' | tr '\\n' ' '",
			 program, return_address - 1 - tracee.bias);
	cr_assert(dwi_map_put(&known, return_address, (void *)text));
	return text;
}

static void expect_call(const struct dwt_caller *caller, uint64_t return_address)
{
	char text[256] = "";

	if (return_address - tracee.bias >= PROGRAM_SIZE) {
		cr_assert(strstr(caller->module, "libc.so"), "%s", caller->module);
		return;
	}
	for (const struct dwt_position *at = caller->position; at; at = at->inlined_at)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s:%" PRIu32 " ",
			 at->function, at->line);
	cr_assert_str_eq(text, truth_at(return_address));
}

/* Whatever is given must be true. Returns whether it reaches the thread's first function. */
static bool judge_stack(const struct shadow *shadow, struct dwt_sample sample)
{
	struct dwt_access access = { .struct_size = sizeof(access) };
	const struct dwt_caller *caller;
	size_t depth = shadow->depth;

	cr_assert_eq(dwt_resolve_sample(tracee.context, &sample, &access), DWT_OK);
	cr_assert_eq(dwt_resolve_callers(tracee.context, &sample, &access), DWT_OK);
	/* What memcpy touches is described at its call, which a tail call leaves no trace of. */
	if (access.flags & DWT_ACCESS_IN_CALLEE)
		depth -= (shadow->returns[depth - 1] - access.link_pc) % PAGE < 8;
	cr_assert_not_null(access.callers);
	for (caller = access.callers; caller->next; caller = caller->next)
		if (depth)
			expect_call(caller, shadow->returns[--depth]);
	if (caller->position)
		cr_assert(!depth && strcmp(caller->position->function, "_start") == 0);
	return caller->position;
}

/* A call pushes an address just past itself, and a return goes there. */
static bool step(struct shadow *shadow)
{
	uint64_t ip = tracee.ip, sp = tracee.registers[RSP], top;

	if (!step_tracee(&tracee))
		return false;
	top = peek_tracee(&tracee, tracee.registers[RSP]);
	if (tracee.registers[RSP] == sp - 8 && top - ip - 2 < 7 && tracee.ip != top) {
		cr_assert_lt(shadow->depth, MAX_DEPTH);
		shadow->returns[shadow->depth++] = top;
	} else if (shadow->depth && tracee.ip == shadow->returns[shadow->depth - 1] &&
		   tracee.registers[RSP] == sp + 8) {
		shadow->depth--;
	}
	return true;
}

/* With an error, the last address is no return address. */
static struct dwt_sample with_chain(const struct shadow *shadow, uint64_t *chain, unsigned error)
{
	struct dwt_sample sample = sample_tracee(&tracee, DWT_SKID_ONE);

	for (size_t i = 0; i < shadow->depth; i++)
		chain[i] = shadow->returns[shadow->depth - 1 - i] -
			   (i + 1 == shadow->depth ? error : 0) * 6;
	sample.register_mask = 0;
	sample.callers = chain;
	sample.caller_count = shadow->depth;
	return sample;
}

static void step_through(const char *variant)
{
	struct shadow shadow = { 0 };
	size_t samples = 0, whole = 0;
	uint64_t chain[MAX_DEPTH];

	require_tool("addr2line");
	program = fixture_path("owners/calls.%s", variant);
	start_tracee(program, &tracee);
	for (; step(&shadow); samples++) {
		whole += judge_stack(&shadow,
				     sample_tracee_stack(&tracee, DWT_SKID_ONE, WHOLE_STACK));
		judge_stack(&shadow, sample_tracee_stack(&tracee, DWT_SKID_NONE, WHOLE_STACK));
		cr_assert_not(judge_stack(&shadow, sample_tracee_stack(&tracee, DWT_SKID_ONE, 64)));
		cr_assert_not(judge_stack(&shadow, with_chain(&shadow, chain, 0)));
		cr_assert_not(judge_stack(&shadow, with_chain(&shadow, chain, 1)));
	}
	end_tracee(&tracee);
	cr_expect(samples > 500 && 100 * whole >= 95 * samples, "%zu of %zu", whole, samples);
}

Test(stacks, without_frame_pointers)
{
	step_through("gcc-O2");
}

Test(stacks, with_frame_pointers)
{
	step_through("gcc-O2-framed");
}

Test(stacks, unoptimised)
{
	step_through("gcc-O0");
}

Test(stacks, by_clang)
{
	step_through("clang-O2");
}
