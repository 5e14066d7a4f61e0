/* Accesses inside the C library's memcpy and its like are charged to the caller's argument. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "arch/listing.h"
#include "resolve/tracee.h"
#include "support/support.h"

enum {
	RSP = 7,
	LINK_REGISTER = 30,
	OBJECT_MIDDLE = 300,
};

/* The fixture's functions, in the order in which they run. */
static const char *const callers[] = { "copy_and_count", "copy_last", "compare",
				       "clear",		 "measure",   "copy_or_clear" };

enum {
	CALLERS = ARRAY_SIZE(callers),
	COMPARING = 2,
	WITH_TWO_TAIL_CALLS = CALLERS - 1,
};

enum way_to_caller {
	BY_STACK_COPY,
	BY_FULL_CHAIN,
	BY_FRAME_POINTERS, /* which miss the caller of a routine without a frame */
	BY_NOTHING,
};

static void check_argument(const struct dwt_access *access, const char *caller, bool is_letter)
{
	if (access->reason != DWT_REASON_OK || strcmp(access->function, caller) != 0 ||
	    strcmp(dwt_type_name(access->type), is_letter ? "struct letter" : "struct mailbox") !=
		    0 ||
	    strncmp(access->member, is_letter ? "body" : "inbox", 4) != 0)
		cr_assert_fail("%s: got %s in %s, %s", caller, dwt_reason_name(access->reason),
			       access->function, access->member ? access->member : "no member");
}

static struct dwt_access resolve(struct dwt_context *context, const struct dwt_sample *sample)
{
	struct dwt_access access = { .struct_size = sizeof(access) };

	if (dwt_resolve_sample(context, sample, &access) != DWT_OK)
		cr_assert_fail("%s", dwt_context_error(context));
	return access;
}

/* A context that sees a copy of each mapped file, and so none of the system's debug files. */
static void hide_debug_files(struct tracee *tracee)
{
	const char *root = scratch_path("root");
	struct dwt_options options = { .struct_size = sizeof(options), .sysroot = root };
	char *lines = (char *)output_of("grep ' r-xp .* /' /proc/%d/maps", tracee->pid);

	require_tool("objcopy");
	dwt_context_destroy(tracee->context);
	cr_assert_eq(dwt_context_create(&options, &tracee->context), DWT_OK);
	for (char *line; (line = strsep(&lines, "\n")) && *line;) {
		struct dwt_mapping mapping = { .struct_size = sizeof(mapping),
					       .pid = tracee->pid,
					       .path = strchr(line, '/') };

		mapping.start = strtoull(line, &line, 16);
		mapping.size = strtoull(line + 1, &line, 16) - mapping.start;
		mapping.file_offset = strtoull(line + strlen(" r-xp"), NULL, 16);
		output_of("file='%s'; copy='%s'$file; mkdir -p \"${copy%%/*}\" && "
			  "objcopy -R .note.gnu.build-id -R .gnu_debuglink \"$file\" \"$copy\"",
			  mapping.path, root);
		cr_assert_eq(dwt_process_map(tracee->context, &mapping), DWT_OK);
	}
}

/* Samples each instruction that runs in the C library, and counts those charged to each caller. */
static void count_charges(const char *variant, enum way_to_caller way, bool is_stripped,
			  unsigned charges[CALLERS])
{
	const char *path = fixture_path("backtrack/copies.%s", variant);
	uint64_t entries[CALLERS], end = symbol_address(path, "_end"), stack[4];
	uint64_t letter = symbol_address(path, "the_letter") + OBJECT_MIDDLE;
	uint64_t box = symbol_address(path, "the_box") + OBJECT_MIDDLE;
	uint64_t into_main = 0, into_program = 0;
	struct tracee tracee;
	size_t current = 0;

	for (size_t i = 0; i < CALLERS; i++)
		entries[i] = symbol_address(path, callers[i]);
	start_tracee(path, &tracee);
	if (is_stripped)
		hide_debug_files(&tracee);
	for (bool was_in_program = true; step_tracee(&tracee);) {
		struct dwt_sample sample = sample_tracee(&tracee, DWT_SKID_ONE);
		bool is_in_program = tracee.ip - tracee.bias < end;

		for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
			stack[i] = peek_tracee(&tracee, tracee.registers[RSP] + 8 * i);
		for (size_t i = 0; i < CALLERS; i++)
			if (tracee.ip - tracee.bias == entries[i])
				current = i, into_main = stack[0];
		if (was_in_program)
			into_program = stack[0];
		was_in_program = is_in_program;

		/* Only the address says which of its arguments a comparison read. */
		uint64_t address = resolve(tracee.context, &sample).data_address - tracee.bias;

		sample.register_mask = 0;
		sample.stack = stack;
		sample.stack_size = way == BY_STACK_COPY ? sizeof(stack) : 0;
		sample.callers = way == BY_FULL_CHAIN ? &into_program : &into_main;
		sample.caller_count =
			!is_in_program && (way == BY_FULL_CHAIN || way == BY_FRAME_POINTERS);

		struct dwt_access access = resolve(tracee.context, &sample);

		if ((access.flags & DWT_ACCESS_IN_CALLEE) &&
		    (current != COMPARING || address < end)) {
			check_argument(&access, callers[current],
				       current == COMPARING
					       ? llabs((int64_t)(address - letter)) <
							 llabs((int64_t)(address - box))
					       : access.direction == DWT_DIRECTION_READ);
			charges[current]++;
		}
	}
	end_tracee(&tracee);
}

static void expect_charges(const char *variant, enum way_to_caller way, bool is_stripped)
{
	unsigned charges[CALLERS] = { 0 };

	count_charges(variant, way, is_stripped, charges);
	for (size_t i = 0; i < CALLERS; i++)
		cr_assert_eq(charges[i] > 0, way != BY_NOTHING && i != WITH_TWO_TAIL_CALLS,
			     "%s has %u", callers[i], charges[i]);
}

Test(caller, is_found_in_a_stack_copy)
{
	expect_charges("gcc-O2", BY_STACK_COPY, false);
}

Test(caller, is_found_from_a_stripped_library)
{
	expect_charges("clang-O2", BY_STACK_COPY, true);
}

Test(caller, is_found_in_a_call_chain)
{
	expect_charges("clang-O2", BY_FULL_CHAIN, false);
}

Test(caller, is_found_below_the_one_that_frame_pointers_give)
{
	expect_charges("gcc-O2", BY_FRAME_POINTERS, true);
}

Test(caller, is_not_guessed)
{
	expect_charges("gcc-O2", BY_NOTHING, true);
}

/* The address of the function's first instruction with one of the mnemonics. */
static uint64_t find_aarch64(const char *path, const char *function, const char *mnemonics)
{
	char *lines = (char *)output_of("aarch64-linux-gnu-objdump --disassemble=%s '%s'", function,
					path);
	struct listed listed;

	while (next_listed(&lines, &listed))
		if (is_among(listed.text, mnemonics))
			return listed.address;
	cr_assert_fail("%s has no %s", function, mnemonics);
	return 0;
}

Test(caller, is_found_in_the_link_register)
{
	const char *path = fixture_path("backtrack/copies.aarch64-O2-static");
	uint64_t registers[32] = { 0 };
	struct dwt_context *context;
	struct dwt_mapping mapping = { .struct_size = sizeof(mapping),
				       .start = symbol_address(path, "__ehdr_start"),
				       .size = 1 << 20,
				       .path = path };
	struct dwt_sample sample = { .struct_size = sizeof(sample),
				     .ip = find_aarch64(path, "__memcpy_generic", "stp"),
				     .registers = registers,
				     .register_mask = 1 << LINK_REGISTER };

	cr_assert_eq(dwt_context_create(NULL, &context), DWT_OK);
	cr_assert_eq(dwt_process_map(context, &mapping), DWT_OK);
	/* The return address is signed, as under pointer authentication. */
	registers[LINK_REGISTER] = (find_aarch64(path, "copy_and_count", "bl") + 4) | UINT64_C(0x2d)
											      << 48;

	struct dwt_access access = resolve(context, &sample);

	cr_assert(access.flags & DWT_ACCESS_IN_CALLEE);
	cr_assert_eq(access.direction, DWT_DIRECTION_WRITE);
	check_argument(&access, "copy_and_count", false);
	dwt_context_destroy(context);
}

Test(caller, of_an_atomic_helper_is_charged)
{
	const char *path = fixture_path("backtrack/atomics.aarch64-O2-static");
	uint64_t registers[32] = { 0 };
	struct dwt_context *context;
	struct dwt_mapping mapping = { .struct_size = sizeof(mapping),
				       .start = symbol_address(path, "__ehdr_start"),
				       .size = 1 << 20,
				       .path = path };
	struct dwt_sample sample = { .struct_size = sizeof(sample),
				     .ip = find_aarch64(path, "__aarch64_ldadd8_acq_rel",
							"ldaddal"),
				     .registers = registers,
				     .register_mask = 1 << LINK_REGISTER };
	struct dwt_access access;

	cr_assert_eq(dwt_context_create(NULL, &context), DWT_OK);
	cr_assert_eq(dwt_process_map(context, &mapping), DWT_OK);
	registers[LINK_REGISTER] = find_aarch64(path, "count_hit", "bl") + 4;
	access = resolve(context, &sample);
	cr_assert_eq(access.reason, DWT_REASON_OK, "%s", dwt_reason_name(access.reason));
	cr_assert_str_eq(dwt_type_name(access.type), "struct visits");
	cr_assert_str_eq(access.member, "hits");
	cr_assert_str_eq(access.function, "count_hit");
	dwt_context_destroy(context);
}
