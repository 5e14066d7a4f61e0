/*
 * Backtracking against the truth. A fixture is single-stepped; objdump's text and the registers
 * before each instruction give the addresses that it accesses.
 */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "arch/intel_syntax.h"
#include "arch/listing.h"
#include "resolve/stepping.h"
#include "resolve/tracee.h"
#include "support/support.h"

enum {
	CODE_LIMIT = 1 << 16,
	STACK_SIZE = 512,
	RBP = 6,
	RSP = 7,
};

struct trace {
	struct tracee tracee;
	struct listed *listing; /* by link-time address */
};

static uint64_t value_of(const struct tracee *tracee, uint8_t reg)
{
	return reg == REG_NONE	   ? 0
	       : reg == REG_THREAD ? tracee->thread_pointer
				   : tracee->registers[reg];
}

static struct executed predict(const struct trace *trace)
{
	const struct tracee *tracee = &trace->tracee;
	struct executed next = { .link_pc = tracee->ip - tracee->bias };

	/* The C library's code is not followed. */
	if (next.link_pc >= CODE_LIMIT)
		return next;

	const struct listed *listed = &trace->listing[next.link_pc];
	const char *text = intel_mnemonic(listed->text);

	next.is_explicit = strpbrk(text, "[:") && !is_among(text, "lea nop");
	next.has_access = next.is_explicit || is_among(text, "push call pop ret leave");
	if (next.is_explicit) {
		struct memory_operand memory = intel_address(text, tracee->ip + listed->length);

		next.address = value_of(tracee, memory.segment) + value_of(tracee, memory.base) +
			       value_of(tracee, memory.index) * memory.scale + memory.displacement;
	} else {
		next.address = tracee->registers[is_among(text, "leave") ? RBP : RSP] -
			       (is_among(text, "push call") ? 8 : 0);
	}
	return next;
}

static void step_through(const char *variant, unsigned least_addressed)
{
	static struct listed listing[CODE_LIMIT];
	const char *path = fixture_path("backtrack/workload.%s", variant);
	struct trace trace = { .listing = listing };
	struct stepping stepping;
	struct listed listed;

	require_tool("objdump");
	for (char *lines = (char *)output_of(INTEL_OBJDUMP " '%s'", path);
	     next_listed(&lines, &listed);)
		listing[listed.address % CODE_LIMIT] = listed;
	start_tracee(path, &trace.tracee);
	stepping = (struct stepping){ .context = trace.tracee.context, .bias = trace.tracee.bias };
	cr_assert_eq(dwt_module_open(stepping.context, path, &stepping.module), DWT_OK);
	for (struct executed next = predict(&trace); step_tracee(&trace.tracee);
	     next = predict(&trace))
		judge_step(&stepping, next,
			   sample_tracee_stack(&trace.tracee, DWT_SKID_ONE, STACK_SIZE));
	end_tracee(&trace.tracee);
	check_scores(&stepping, variant, least_addressed, 85);
}

Test(backtrack_stepping, gcc_unoptimised)
{
	step_through("gcc-O0", 78);
}

Test(backtrack_stepping, gcc_optimised)
{
	step_through("gcc-O2", 88);
}

Test(backtrack_stepping, clang_unoptimised)
{
	step_through("clang-O0", 78);
}

Test(backtrack_stepping, clang_optimised)
{
	step_through("clang-O2", 88);
}
