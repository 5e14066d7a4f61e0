/*
 * Backtracking against the truth, on other machines. qemu logs the registers before each
 * instruction of a fixture, and with objdump's text they give the addresses that it accesses.
 */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "arch/evaluate.h"
#include "arch/listing.h"
#include "elf/unwind.h"
#include "resolve/module.h"
#include "resolve/stepping.h"
#include "support/accesses.h"
#include "support/support.h"

enum {
	CODE_LIMIT = 1 << 13,
	WORD_DIGITS = 16,
};

struct emulated_machine {
	const char *toolchain, *qemu, *objdump;
	const char *pc_mark, *register_mark; /* in the log */
	/* False if the instruction accesses no memory. */
	bool (*find_address)(const char *text, const uint64_t *registers, uint64_t *address);
};

/* Of an operand such as "r3" or "x3". A 0 or a zero register has no number after its letter. */
static uint64_t value_of(const char *name, const uint64_t *registers)
{
	if (!strncmp(name, "sp", 2))
		return registers[31];
	return name[0] && strchr("rxw", name[0]) && name[1] != 'z'
		       ? registers[strtoul(name + 1, NULL, 10)]
		       : 0;
}

static bool find_aarch64_address(const char *text, const uint64_t *registers, uint64_t *address)
{
	const char *open = strstr(text, " ["), *rest, *hash;
	uint64_t index, number;

	if (!open)
		return false;
	*address = value_of(open + 2, registers);
	rest = open + strcspn(open, ",]");
	if (*rest == ']')
		return true;
	hash = strchr(rest, '#');
	number = hash ? strtoll(hash + 1, NULL, 0) : 0;
	index = value_of(rest + 2, registers);
	if (rest[2] == 'w')
		index = strstr(rest, "sxtw") ? (uint64_t)(int32_t)index : (uint32_t)index;
	*address += hash == rest + 2 ? number : index << number;
	return true;
}

/* As in "ld r3,8(r4)". */
static bool find_displaced_address(const char *text, const uint64_t *registers, uint64_t *address)
{
	const char *open = strchr(text, '(');

	if (!open || text[0] == 'j')
		return false;
	*address = value_of(open + 1, registers) + strtoll(strrchr(text, ',') + 1, NULL, 10);
	return true;
}

static bool find_ppc64_address(const char *text, const uint64_t *registers, uint64_t *address)
{
	struct operand_list operands = split_operands(text);

	if (find_displaced_address(text, registers, address))
		return true;
	*address = value_of(operands.items[1], registers) + value_of(operands.items[2], registers);
	return is_among(text, "l* st*") && !is_among(text, "li lis lwsync lvs*");
}

static const struct emulated_machine aarch64 = {
	"aarch64", "qemu-aarch64", "aarch64-linux-gnu-objdump", "PC=", "X00=", find_aarch64_address
};
static const struct emulated_machine riscv64 = {
	"riscv64", "qemu-riscv64", "riscv64-linux-gnu-objdump -M numeric",
	" pc ",	   "x0/zero",	   find_displaced_address
};
static const struct emulated_machine ppc64 = {
	"ppc64", "qemu-ppc64le", "powerpc64le-linux-gnu-objdump",
	"NIP ",	 "GPR00",	 find_ppc64_address
};

static uint64_t next_word(const char **log)
{
	size_t length;

	while ((length = strspn(*log, "0123456789abcdef")) != WORD_DIGITS && **log)
		*log += length + 1;
	*log += length;
	return strtoull(*log - length, NULL, 16);
}

/* The sanitizers' strstr measures all of a long text each time. */
static bool skip_past(const char **log, const char *mark)
{
	size_t length = strlen(mark);

	while (**log && (**log != *mark || strncmp(*log, mark, length) != 0))
		++*log;
	if (!**log)
		return false;
	*log += length;
	return true;
}

static bool read_state(const struct emulated_machine *machine, const char **log, uint64_t *pc,
		       struct registers *registers)
{
	if (!skip_past(log, machine->pc_mark))
		return false;
	*pc = next_word(log);
	skip_past(log, machine->register_mark);
	for (size_t i = 0; i < ARRAY_SIZE(registers->values); i++)
		registers->values[i] = next_word(log);
	registers->known = UINT32_MAX;
	return true;
}

/* The decoder's operations must leave the registers as the emulator does. */
static void check_operations(const struct arch *arch, const struct listed *listed,
			     struct registers registers, const struct registers *after)
{
	const struct loading loading = { .has_bias = true, .constant_limit = UINT64_MAX };
	struct instruction instruction;

	if (!arch->decode(listed->bytes, listed->length, listed->address, &instruction))
		cr_assert_fail("%s: not decoded", listed->text);
	dwi_execute(&instruction, &loading, &registers);
	for (unsigned i = 0; instruction.control == CONTROL_NEXT && i < REG_VECTOR0; i++)
		if ((registers.known >> i & 1) && registers.values[i] != after->values[i])
			cr_assert_fail("%s: register %u differs", listed->text, i);
}

/* Lists the fixture's own code by address, and returns qemu's log of it. */
static const char *emulate(const struct emulated_machine *machine, const char *path,
			   struct listed *listing)
{
	char *lines = (char *)output_of("%s -d -j workload '%s'", machine->objdump, path);
	unsigned long long first = 0, last = 0;
	struct listed listed;

	while (next_listed(&lines, &listed)) {
		listing[listed.address % CODE_LIMIT] = listed;
		first = first ? first : listed.address;
		last = listed.address;
	}
	cr_assert_lt(last - first, CODE_LIMIT);
	output_of("QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 %s -d cpu,nochain -dfilter "
		  "%#llx..%#llx -D '%s' '%s'",
		  machine->qemu, first, last, scratch_path("log"), path);
	return read_file(scratch_path("log"), &(size_t){ 0 });
}

static void step_through(const struct emulated_machine *machine)
{
	static struct listed listing[CODE_LIMIT];
	const char *path = fixture_path("backtrack/workload.%s-O2-static", machine->toolchain);
	struct stepping stepping = { 0 };
	struct registers before, after;
	struct dwt_sample sample = { .struct_size = sizeof(sample),
				     .registers = after.values,
				     .register_mask = UINT32_MAX };
	const char *log;
	uint64_t pc = 0;

	require_tool(machine->qemu);
	log = emulate(machine, path, listing);
	stepping.context = create_context(NULL);
	stepping.module = open_module(stepping.context, path);
	cr_assert(read_state(machine, &log, &pc, &before));
	for (; read_state(machine, &log, &sample.ip, &after); pc = sample.ip, before = after) {
		const struct listed *listed = &listing[pc % CODE_LIMIT];
		struct executed executed = { .link_pc = pc };

		executed.has_access = executed.is_explicit =
			machine->find_address(listed->text, before.values, &executed.address);
		check_operations(dwi_module_arch(stepping.module), listed, before, &after);
		judge_step(&stepping, executed, sample);
	}
	dwt_context_destroy(stepping.context);
	check_scores(&stepping, machine->toolchain, 88, 77);
}

Test(backtrack_emulated, aarch64)
{
	step_through(&aarch64);
}

Test(backtrack_emulated, riscv64)
{
	step_through(&riscv64);
}

Test(backtrack_emulated, ppc64)
{
	step_through(&ppc64);
}

static void unwind_fault(const struct emulated_machine *machine)
{
	const char *path = fixture_path("backtrack/faulting.%s-O2-static", machine->toolchain);
	struct stack_frame frame = { .is_interrupted = true,
				     .known = REG_BIT(FRAME_REGISTERS) - 1 };
	uint64_t returns[3], words[256];
	struct stack_copy stack = { .bytes = (const uint8_t *)words };
	struct dwt_context *context;
	struct dwt_module *module;
	char *next;

	require_tool(machine->qemu);
	next = (char *)output_of("%s '%s'", machine->qemu, path);
	for (size_t i = 0; i < ARRAY_SIZE(returns); i++)
		returns[i] = strtoull(next, &next, 16);
	frame.pc = strtoull(next, &next, 16);
	for (size_t i = 0; i < FRAME_REGISTERS; i++)
		frame.values[i] = strtoull(next, &next, 16);
	for (; stack.size < sizeof(words); stack.size += sizeof(*words))
		words[stack.size / sizeof(*words)] = strtoull(next, &next, 16);
	context = create_context(NULL);
	module = open_module(context, path);
	stack.address = frame.values[dwi_module_arch(module)->stack_pointer];
	for (size_t i = 0; i < ARRAY_SIZE(returns); i++) {
		cr_assert_eq(dwi_image_unwind(dwi_module_image(module), 0, &stack, &frame), DWT_OK,
			     "%s: frame %zu", path, i);
		cr_assert_eq(frame.pc, returns[i], "%s: frame %zu", path, i);
	}
	dwt_context_destroy(context);
}

Test(backtrack_emulated, stacks_unwind_to_the_true_callers)
{
	unwind_fault(&aarch64);
	unwind_fault(&riscv64);
	unwind_fault(&ppc64);
}
