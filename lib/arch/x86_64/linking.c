/* Relocations, the PLT and TLS on x86-64. */
#include <elf.h>
#include <string.h>

#include "arch/x86_64/machine.h"
#include "base/util.h"

enum {
	ENTRY_SIZE = 16,
	SHORT_ENTRY_SIZE = 8,
	JUMP_SIZE = 6,
};

/* The commonest come first. */
static const struct relocation_rule rules[] = {
	{ R_X86_64_32, TO_SYMBOL, FROM_ZERO, WORD32 },
	{ R_X86_64_64, TO_SYMBOL, FROM_ZERO, WORD64 },
	{ R_X86_64_PC32, TO_SYMBOL, FROM_PLACE, WORD32 },
	{ R_X86_64_PLT32, TO_SYMBOL, FROM_PLACE, WORD32 },
	{ R_X86_64_32S, TO_SYMBOL, FROM_ZERO, WORD32 },
	{ R_X86_64_PC64, TO_SYMBOL, FROM_PLACE, WORD64 },
	{ R_X86_64_GOTPCREL, TO_GOT_ADDRESS, FROM_PLACE, WORD32 },
	{ R_X86_64_GOTPCRELX, TO_GOT_ADDRESS, FROM_PLACE, WORD32 },
	{ R_X86_64_REX_GOTPCRELX, TO_GOT_ADDRESS, FROM_PLACE, WORD32 },
	{ R_X86_64_GOT64, TO_GOT_ADDRESS, FROM_GOT, WORD64 },
	{ R_X86_64_GOTOFF64, TO_SYMBOL, FROM_GOT, WORD64 },
	{ R_X86_64_PLTOFF64, TO_SYMBOL, FROM_GOT, WORD64 },
	{ R_X86_64_GOTPC32, TO_GOT, FROM_PLACE, WORD32 },
	{ R_X86_64_GOTPC64, TO_GOT, FROM_PLACE, WORD64 },
	{ R_X86_64_DTPOFF32, TO_SYMBOL, FROM_ZERO, WORD32 },
	{ R_X86_64_DTPOFF64, TO_SYMBOL, FROM_ZERO, WORD64 },
	{ R_X86_64_TPOFF32, TO_THREAD_OFFSET, FROM_ZERO, WORD32 },
	{ R_X86_64_TPOFF64, TO_THREAD_OFFSET, FROM_ZERO, WORD64 },
	{ R_X86_64_GOTTPOFF, TO_GOT_TLS_OFFSET, FROM_PLACE, WORD32 },
	{ R_X86_64_TLSGD, TO_GOT_TLS_INDEX, FROM_PLACE, WORD32 },
	{ R_X86_64_TLSLD, TO_GOT_TLS_BLOCK, FROM_PLACE, WORD32 },
	{ R_X86_64_GOTPC32_TLSDESC, TO_GOT_TLS_DESCRIPTOR, FROM_PLACE, WORD32 },
};

static const struct load_rule load_rules[] = {
	{ R_X86_64_RELATIVE, LOAD_ADD_BASE },	     { R_X86_64_IRELATIVE, LOAD_CALL_RESOLVER },
	{ R_X86_64_64, LOAD_BIND_SYMBOL },	     { R_X86_64_GLOB_DAT, LOAD_BIND_SYMBOL },
	{ R_X86_64_JUMP_SLOT, LOAD_BIND_SYMBOL },    { R_X86_64_TPOFF64, LOAD_BIND_TLS_OFFSET },
	{ R_X86_64_DTPMOD64, LOAD_BIND_TLS_MODULE }, { R_X86_64_TLSDESC, LOAD_BIND_TLS_DESCRIPTOR },
};

static bool skip_bytes(struct reader *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return code->left >= size && memcmp(code->next, bytes, size) == 0 &&
	       dwi_read_bytes(code, size);
}

/* The slot of `[endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip)`, or 0. */
static uint64_t decode_jump(struct reader code, uint64_t address)
{
	const uint8_t *start = code.next;
	int64_t displacement;

	skip_bytes(&code, "\xf3\x0f\x1e\xfa");
	if (skip_bytes(&code, "\x41\xbb"))
		dwi_read_u32(&code);
	skip_bytes(&code, "\xf2");
	if (!skip_bytes(&code, "\xff\x25"))
		return 0;
	displacement = dwi_read_int(&code, sizeof(int32_t));
	return code.failed ? 0 : address + (code.next - start) + displacement;
}

/* An entry that only jumps is padded with a two-byte nop. */
static size_t entry_size(struct reader code)
{
	bool is_short = skip_bytes(&code, "\xff\x25") && dwi_read_bytes(&code, sizeof(int32_t)) &&
			skip_bytes(&code, "\x66\x90");

	return is_short ? SHORT_ENTRY_SIZE : ENTRY_SIZE;
}

static enum dwt_status walk_stubs(struct reader code, uint64_t address, stub_visitor *visit,
				  void *data)
{
	while (code.left >= JUMP_SIZE) {
		size_t size = MIN(entry_size(code), code.left);

		TRY(visit(data, address, size, decode_jump(dwi_read_part(&code, size), address)));
		address += size;
	}
	return DWT_OK;
}

/* The block ends at the thread pointer. */
static int64_t tls_start(uint64_t size, uint64_t alignment)
{
	return (int64_t)-dwi_round_up(size, alignment);
}

const struct linking dwi_x86_linking = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.load_rules = load_rules,
	.load_rule_count = ARRAY_SIZE(load_rules),
	.unwind_section_type = SHT_X86_64_UNWIND,
	.walk_stubs = walk_stubs,
	.tls_start = tls_start,
};
