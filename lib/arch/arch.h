/*
 * All that dwtype knows of a machine. Each has a folder here, and no file outside lib/arch names
 * a machine or one of its registers.
 *
 * To add a machine:
 *
 *  1. Make the folder lib/arch/NAME. In machine.c, define its struct arch.
 *  2. Write the decoder, which turns bytes into the operations of instruction.h. What it does not
 *     model must clobber the registers that it writes. emit.h and pattern.h have the helpers.
 *  3. In abi.c, say where arguments and results go (abi.h).
 *  4. In linking.c, list the relocations of object files and of the dynamic linker, read the
 *     entries of the PLT, and place the TLS block (linking.h).
 *  5. Fill in what the Linux kernel patches, and perf's order of registers: see below.
 *  6. Add the struct to `machines` in arch.c, and the files to Makemodule.am.
 *  7. Test it: compare the decoder with objdump as tests/arch/riscv64.c does, and add a cross
 *     compiler to testdata/fixtures.mk, so that the other suites run on its code too.
 *  8. Give it a row in docs/support.md.
 *
 * The analysis takes pointers to have 8 bytes, lowest byte first.
 */
#ifndef DWT_ARCH_ARCH_H
#define DWT_ARCH_ARCH_H

#include "arch/abi.h"
#include "arch/instruction.h"
#include "arch/linking.h"

/* Some hardened builds replace indirect jumps and returns by jumps to small routines. */
enum thunk {
	THUNK_NONE,
	THUNK_INDIRECT, /* goes on to the address in a register */
	THUNK_RETURN,
};

/* What the Linux kernel does to its own code on this machine. */
struct kernel_patching {
	/* The size of an entry of __ex_table in older kernels, if it has since grown; else 0. */
	uint8_t old_fixup_size;
	/* Whether loading a module changes even the small constants in its instructions. */
	bool relocates_small_constants;
	/* Whether the thread register points to the current task. */
	bool thread_register_is_task;

	/*
	 * A test of a processor feature jumps out of its function, to code in this section that
	 * jumps back to one of two places. NULL if the machine has no such tests.
	 */
	const char *feature_section;
	/* Where the code at address jumps if it starts with a jump to such a test; else 0. */
	uint64_t (*read_jump)(struct reader code, uint64_t address);
	/* The two places that the test at address leads to; false if it is no test. */
	bool (*read_feature_test)(struct reader code, uint64_t address, uint64_t targets[2]);
};

/* How perf describes this machine's samples. */
struct perf_machine {
	const char *names[2]; /* in a recording's header */
	/* Our number for each register in perf's order, or REG_NONE. */
	const uint8_t *registers;
	uint8_t register_count;
	uint8_t pc; /* in perf's order */
	/* Whether a set of sampled registers looks like this machine's. */
	bool (*has_registers)(uint64_t mask);
	bool watchpoint_traps_early; /* before the access, not after it */
};

struct arch {
	const char *name;
	uint16_t machine; /* ELF e_machine */
	uint8_t instruction_alignment;
	uint16_t cache_line_size; /* 0 unless all its processors have the same */

	/* False if the bytes hold no instruction. Needs no state and allocates nothing. */
	bool (*decode)(const uint8_t *bytes, size_t size, uint64_t address,
		       struct instruction *out);
	/* Assembly text, cut to capacity; false if the bytes hold no instruction. */
	bool (*format)(const uint8_t *bytes, size_t size, uint64_t address, char *text,
		       size_t capacity);
	/* Our number for a DWARF register, or REG_NONE. */
	uint8_t (*register_from_dwarf)(uint64_t dwarf_number);
	/* A run-time pointer without its tag and authentication bits. */
	uint64_t (*strip_pointer)(uint64_t pointer);
	/* What sort of thunk a symbol is, and its register or REG_NONE. May be NULL. */
	enum thunk (*find_thunk)(const char *symbol, uint8_t *reg);
	/* Whether one OP_ADDRESS gives a symbol's address, and not only that of its page. */
	bool forms_whole_addresses;

	uint64_t general_registers; /* a REG_BIT() for each */
	uint8_t stack_pointer;
	uint8_t frame_pointer;
	/* The frame pointer does not point to its saved value, so only unwind data tells its use.
	 */
	bool has_unchained_frames;
	uint8_t link_register; /* REG_NONE where a call pushes the return address */
	/* General registers that hold these on entry to a function; each may be REG_NONE. */
	uint8_t thread_register; /* the thread pointer */
	uint8_t global_register; /* the address of the linking's global_symbol */
	uint8_t entry_register;	 /* the function's own address, if its code reads it */
	int8_t entry_sp_offset;	 /* the stack pointer minus the CFA, at a function's entry */
	uint8_t argument_count;	 /* integer and pointer arguments passed in registers */
	uint8_t arguments[8];
	uint8_t results[2];
	uint8_t indirect_result; /* points at room for a large result; may be arguments[0] */
	uint64_t callee_saved;	 /* includes the stack pointer */
	const struct abi *abi;

	/* Whether the first word at the thread pointer holds that pointer. */
	bool thread_points_to_itself;
	/* Where the stack protector's guard is, from the thread's or CPU's base; 0 if a symbol. */
	int16_t canary_offset;

	const struct linking *linking;
	struct kernel_patching kernel;
	struct perf_machine perf;
};

/* A strip_pointer for machines whose pointers have no tag. */
uint64_t dwi_untagged_pointer(uint64_t pointer);

/* The 64-bit, little-endian machine of that ELF e_machine; NULL if its code is not decoded. */
const struct arch *dwi_arch_for_machine(unsigned machine);

/* The machine that perf has this name for, or NULL. */
const struct arch *dwi_arch_for_perf_name(const char *name);

/* The machine whose sampled registers these seem to be, or NULL. */
const struct arch *dwi_arch_for_perf_registers(uint64_t mask);

/* The rest hold for any ELF e_machine, decoded or not. */

/* Its name for people, such as "s390"; NULL if it has none here. */
const char *dwi_machine_name(unsigned machine);

/* Whether the symbol only tells a disassembler where code and data lie, as "$x" does. */
bool dwi_is_mapping_symbol(unsigned machine, const char *name);

/* Where a function starts, given the value of its symbol. */
uint64_t dwi_function_address(unsigned machine, uint64_t symbol_value);

/* Whether this 32-bit machine aligns a 64-bit member to only 4 bytes. */
bool dwi_packs_wide_members(unsigned machine);

#endif
