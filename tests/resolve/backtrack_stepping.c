/*
 * Backtracking against the truth. A fixture is single-stepped; objdump's text and the registers
 * before each instruction give the addresses that it accesses.
 */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "arch/intel_syntax.h"
#include "arch/listing.h"
#include "resolve/tracee.h"
#include "support/support.h"

enum {
	CODE_LIMIT = 1 << 16,
	STACK_SIZE = 512,
	RBP = 6,
	RSP = 7,
};

struct executed {
	uint64_t link_pc;
	uint64_t address; /* of the first memory operand */
	bool has_access;
	bool is_explicit; /* not implied by a push, pop, call or return */
};

struct score {
	size_t accesses, named, addressed;
	size_t needless; /* samples after no access that were given one */
};

struct trace {
	struct tracee tracee;
	struct dwt_module *module;
	struct listed *listing;			     /* by link-time address */
	struct executed recent[DWT_BACKTRACK_LIMIT]; /* the latest first */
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

/* The last access among the `limit` latest instructions. */
static const struct executed *last_access(const struct trace *trace, unsigned limit)
{
	for (unsigned i = 0; i < limit; i++)
		if (trace->recent[i].has_access)
			return &trace->recent[i];
	return NULL;
}

static void judge_sample(const struct trace *trace, enum dwt_skid skid, struct score *score)
{
	const struct executed *truth =
		last_access(trace, skid == DWT_SKID_ONE ? 1 : DWT_BACKTRACK_LIMIT);
	struct dwt_sample sample = sample_tracee_stack(&trace->tracee, skid, STACK_SIZE);
	struct dwt_access access = { .struct_size = sizeof(access) };

	if (dwt_module_backtrack(trace->module, trace->tracee.bias, &sample, &access) != DWT_OK)
		cr_assert_fail("%s", dwt_context_error(trace->tracee.context));

	bool has_address = access.flags & DWT_ACCESS_HAS_ADDRESS;
	bool is_right = truth && access.direction && access.link_pc == truth->link_pc;

	if (has_address && !(is_right && access.data_address == truth->address))
		cr_assert_fail("a wrong address for the sample at 0x%" PRIx64 ", skid %d",
			       sample.ip - trace->tracee.bias, skid);
	if (access.likely_address && is_right && access.likely_address != truth->address)
		cr_assert_fail("a wrong likely address at 0x%" PRIx64,
			       sample.ip - trace->tracee.bias);
	/* Without a flag of doubt, only an interrupted string operation may be another one. */
	if (access.direction && !is_right && !access.backtrack)
		cr_assert_fail("a wrong instruction for the sample at 0x%" PRIx64 ", skid %d",
			       sample.ip - trace->tracee.bias, skid);
	score->needless += access.direction && !is_right;
	if (truth && truth->is_explicit) {
		score->accesses++;
		score->named += is_right;
		score->addressed += has_address;
	}
}

static void report(const char *variant, const char *skid, const struct score *score,
		   unsigned least_named, unsigned least_addressed)
{
	cr_log_info(
		"%s, %s: of %zu accesses, %.1f%% named and %.1f%% with their address; %zu other "
		"samples were given an access",
		variant, skid, score->accesses, 100.0 * score->named / score->accesses,
		100.0 * score->addressed / score->accesses, score->needless);
	cr_assert_gt(score->accesses, 3000);
	cr_assert_geq(100 * score->named, least_named * score->accesses);
	cr_assert_geq(100 * score->addressed, least_addressed * score->accesses);
}

static void step_through(const char *variant, unsigned least_addressed)
{
	static struct listed listing[CODE_LIMIT];
	const char *path = fixture_path("backtrack/workload.%s", variant);
	struct trace trace = { .listing = listing };
	struct score one = { 0 }, many = { 0 };
	struct listed listed;

	require_tool("objdump");
	for (char *lines = (char *)output_of(INTEL_OBJDUMP " '%s'", path);
	     next_listed(&lines, 1, &listed);)
		listing[listed.address % CODE_LIMIT] = listed;
	start_tracee(path, &trace.tracee);
	cr_assert_eq(dwt_module_open(trace.tracee.context, path, &trace.module), DWT_OK);
	for (struct executed next = predict(&trace); step_tracee(&trace.tracee);
	     next = predict(&trace)) {
		memmove(&trace.recent[1], &trace.recent[0], sizeof(trace.recent) - sizeof(next));
		trace.recent[0] = next;
		judge_sample(&trace, DWT_SKID_ONE, &one);
		judge_sample(&trace, DWT_SKID_MANY, &many);
	}
	end_tracee(&trace.tracee);
	report(variant, "next instruction", &one, 95, least_addressed);
	report(variant, "any later one", &many, 85, 50);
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
