/* Code that stands in for other code: retpoline thunks, and the kernel's feature tests. */
#include <string.h>

#include "arch/x86_64/machine.h"
#include "base/util.h"

enum {
	OPCODE_JMP = 0xe9,
	OPCODE_TESTB = 0xf6,
	OPCODE_JNZ = 0x850f,
	MODRM_WITH_SIB = 0x04,
};

/* The register that ends the name of a thunk. */
static uint8_t register_of_thunk(const char *symbol)
{
	static const char *const registers[] = {
		"_rax", "_rdx", "_rcx", "_rbx", "_rsi", "_rdi", "_rbp", "_rsp",
		"_r8",	"_r9",	"_r10", "_r11", "_r12", "_r13", "_r14", "_r15",
	};
	const char *suffix = strrchr(symbol, '_');

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (strcmp(suffix, registers[i]) == 0)
			return i;
	/* The kernel's array of thunks shares its address with the first one. */
	return strcmp(suffix, "_array") == 0 ? X86_RAX : REG_NONE;
}

enum thunk dwi_x86_find_thunk(const char *symbol, uint8_t *reg)
{
	*reg = REG_NONE;
	/* A running kernel has swapped __x86_return_thunk for the one that its processor needs. */
	if (strstr(symbol, "_return_thunk"))
		return THUNK_RETURN;
	if (!dwi_starts_with(symbol, "__x86_indirect_thunk_") &&
	    !dwi_starts_with(symbol, "__x86_indirect_its_thunk_") &&
	    !dwi_starts_with(symbol, "__llvm_retpoline_"))
		return THUNK_NONE;
	*reg = register_of_thunk(symbol);
	return THUNK_INDIRECT;
}

/* Reads the displacement that ends a jump. The reader began at start, which lies at address. */
static uint64_t read_target(struct reader *code, const uint8_t *start, uint64_t address)
{
	uint64_t displacement = dwi_read_int(code, sizeof(int32_t));

	return code->failed ? 0 : address + (code->next - start) + displacement;
}

uint64_t dwi_x86_read_jump(struct reader code, uint64_t address)
{
	const uint8_t *start = code.next;

	return dwi_read_u8(&code) == OPCODE_JMP ? read_target(&code, start, address) : 0;
}

/* static_cpu_has() is `testb $bit, flags; jnz yes; jmp no`. */
bool dwi_x86_read_feature_test(struct reader code, uint64_t address, uint64_t targets[2])
{
	const uint8_t *start = code.next;

	if (dwi_read_u8(&code) != OPCODE_TESTB)
		return false;
	if (dwi_read_u8(&code) == MODRM_WITH_SIB)
		dwi_read_u8(&code);
	dwi_read_bytes(&code, sizeof(int32_t) + sizeof(uint8_t));
	if (dwi_read_u16(&code) != OPCODE_JNZ)
		return false;
	targets[0] = read_target(&code, start, address);
	if (dwi_read_u8(&code) != OPCODE_JMP)
		return false;
	targets[1] = read_target(&code, start, address);
	return !code.failed;
}
