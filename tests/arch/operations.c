/* The decoders' operations compute what the compiled C does, and stay sound on any bytes. */
#include <criterion/criterion.h>
#include <elf.h>
#include <string.h>

#include "../../testdata/arch/formulas.h"
#include "arch/evaluate.h"
#include "support/support.h"

#define DEFINE(name, formula)                                                                      \
	static uint64_t formula_##name(uint64_t a, uint64_t b, uint64_t c)                         \
	{                                                                                          \
		(void)b, (void)c;                                                                  \
		return formula;                                                                    \
	}
#define LIST(name, formula) { "formula_" #name, formula_##name },

FORMULAS(DEFINE)

static const struct {
	const char *name;
	uint64_t (*compute)(uint64_t a, uint64_t b, uint64_t c);
} formulas[] = { FORMULAS(LIST) };

static const struct loading as_linked = { .has_bias = true, .constant_limit = UINT64_MAX };
static const unsigned machines[] = { EM_X86_64, EM_AARCH64, EM_RISCV, EM_PPC64 };

static struct registers random_registers(uint64_t *seed)
{
	struct registers registers = { .known = UINT32_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(registers.values); i++)
		registers.values[i] = next_random(seed);
	return registers;
}

static bool read_constant(const void *file, uint64_t address, unsigned size, uint64_t *bits)
{
	struct reader reader = *(const struct reader *)file;

	dwi_read_bytes(&reader, address);
	*bits = dwi_read_uint(&reader, size);
	return !reader.failed;
}

/* The fixtures' code lies at the file offset that equals its address. */
static void run_formulas(unsigned machine, const char *variant)
{
	const struct arch *arch = dwi_arch_for_machine(machine);
	const char *path = fixture_path("arch/formulas.%s", variant);
	size_t size;
	const uint8_t *file = (const uint8_t *)read_file(path, &size);
	/* RISC-V loads a long constant. */
	const struct loading loading = { .has_bias = true,
					 .constant_limit = UINT64_MAX,
					 .read = read_constant,
					 .memory = &(struct reader){ .next = file, .left = size } };
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(formulas); i++) {
		uint64_t entry = symbol_address(path, formulas[i].name);

		for (unsigned round = 0; round < 200; round++) {
			struct registers registers = random_registers(&seed);
			const uint64_t *values = registers.values;
			uint64_t expected = formulas[i].compute(values[arch->arguments[0]],
								values[arch->arguments[1]],
								values[arch->arguments[2]]);
			struct instruction step = { 0 };

			for (uint64_t pc = entry; step.control == CONTROL_NEXT; pc += step.length) {
				if (!arch->decode(file + pc, size - pc, pc, &step))
					cr_assert_fail("%s: not decoded", formulas[i].name);
				dwi_execute(&step, &loading, &registers);
			}
			if (!(registers.known >> arch->results[0] & 1) ||
			    values[arch->results[0]] != expected)
				cr_assert_fail("%s differs in %s", formulas[i].name, variant);
		}
	}
}

Test(operations, compute_what_gcc_compiled)
{
	run_formulas(EM_X86_64, "gcc-O2");
}

Test(operations, compute_what_clang_compiled)
{
	run_formulas(EM_X86_64, "clang-O2");
}

Test(operations, compute_what_was_compiled_for_aarch64)
{
	run_formulas(EM_AARCH64, "aarch64-O2");
}

Test(operations, compute_what_was_compiled_for_riscv64)
{
	run_formulas(EM_RISCV, "riscv64-O2");
	run_formulas(EM_RISCV, "riscv64-O2-bitmanip");
}

Test(operations, compute_what_was_compiled_for_ppc64)
{
	run_formulas(EM_PPC64, "ppc64-O2");
	run_formulas(EM_PPC64, "ppc64-O2-power10");
}

static bool is_register(uint8_t reg)
{
	return reg < REG_COUNT;
}

static bool is_sound_operation(const struct instruction *instruction, const struct op *op)
{
	bool has_memory = op->kind == OP_LOAD || op->kind == OP_STORE;
	bool has_dst = op->kind != OP_STORE && op->kind != OP_COMPARE;
	bool needs_a = !has_memory && op->kind != OP_CONSTANT && op->kind != OP_ADDRESS &&
		       op->kind != OP_CLOBBER;

	if (has_memory ? op->memory >= instruction->memory_count || !op->size
		       : op->size > 8 || __builtin_popcount(op->size) != 1)
		return false;
	return (has_dst ? op->dst <= REG_TEMP1 : op->dst == REG_NONE) &&
	       (is_register(op->a) || (!needs_a && op->a == REG_NONE)) &&
	       (is_register(op->b) || op->b == REG_NONE) &&
	       (op->kind != OP_SHIFT_RIGHT || (uint64_t)op->imm < 64);
}

static bool is_sound(const struct instruction *instruction)
{
	if (instruction->op_count > MAX_OPS || instruction->memory_count > MAX_MEMORY_OPERANDS)
		return false;
	for (unsigned i = 0; i < instruction->op_count; i++)
		if (!is_sound_operation(instruction, &instruction->ops[i]))
			return false;
	for (unsigned i = 0; i < instruction->memory_count; i++) {
		const struct memory_operand *memory = &instruction->memory[i];

		if (!memory->size || !memory->direction || !memory->scale ||
		    (memory->base >= REG_VECTOR0 && memory->base != REG_NONE) ||
		    (memory->index >= REG_VECTOR0 && memory->index != REG_NONE))
			return false;
	}
	return true;
}

/* Undoing an instruction gives back the registers that it started from, or leaves them unknown. */
static bool is_undone(const struct instruction *instruction, uint64_t *seed)
{
	struct registers before = random_registers(seed), registers = before;
	struct comparison comparison;

	dwi_execute(instruction, &as_linked, &registers);
	if (!dwi_undo(instruction, &as_linked, &registers, &comparison))
		return false;
	for (unsigned reg = 0; reg < REG_VECTOR0; reg++)
		if (registers.known >> reg & 1 ? registers.values[reg] != before.values[reg]
					       : !(dwi_written_registers(instruction) >> reg & 1))
			return false;
	return true;
}

Test(operations, random_bytes_give_sound_and_reversible_instructions)
{
	uint64_t seed = 7;

	for (size_t i = 0; i < 400000; i++) {
		const struct arch *arch = dwi_arch_for_machine(machines[i % ARRAY_SIZE(machines)]);
		uint64_t words[2] = { next_random(&seed), next_random(&seed) };
		const uint8_t *bytes = (const uint8_t *)words;
		size_t size = 1 + next_random(&seed) % sizeof(words);
		struct instruction instruction;
		char text[24];
		bool is_decoded = arch->decode(bytes, size, words[1], &instruction);

		if (is_decoded != arch->format(bytes, size, words[1], text, sizeof(text)) ||
		    (is_decoded && !(text[0] && instruction.length <= size &&
				     is_sound(&instruction) && is_undone(&instruction, &seed))))
			cr_assert_fail("%s: %016llx", arch->name, (unsigned long long)words[0]);
	}
}

Test(operations, other_machines_have_no_decoder)
{
	cr_assert_null(dwi_arch_for_machine(EM_386));
	cr_assert_null(dwi_arch_for_machine(EM_S390));
}

Test(operations, pointers_lose_their_tags)
{
	const struct arch *arm = dwi_arch_for_machine(EM_AARCH64);
	const struct arch *x86 = dwi_arch_for_machine(EM_X86_64);

	cr_assert_eq(arm->strip_pointer(0x0b2dffffa0001230), 0x0000ffffa0001230);
	cr_assert_eq(arm->strip_pointer(0xf3ff800008001230), 0xffff800008001230);
	cr_assert_eq(x86->strip_pointer(0x3e007fffa0001230), 0x00007fffa0001230);
	cr_assert_eq(x86->strip_pointer(0xffff888000001230), 0xffff888000001230);
}
