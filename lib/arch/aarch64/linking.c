/* Relocations, the PLT and TLS on AArch64. */
#include <elf.h>

#include "arch/aarch64/machine.h"
#include "base/util.h"

enum {
	INSTRUCTION_SIZE = 4,
	THREAD_HEADER_SIZE = 16,
};

#define BTI_C UINT32_C(0xd503245f)
#define BR_X17 UINT32_C(0xd61f0220)

/* The fields of a rule, from `size` on. */
#define IMMEDIATE(shift, position, bits) 4, (shift), (position), (bits), 0, 0
#define LOW12(shift) IMMEDIATE(shift, 10, 12 - (shift))
#define BRANCH(position, bits) IMMEDIATE(2, position, bits)
#define MOVE_WIDE(group) IMMEDIATE(16 * (group), 5, 16)
/* adr and adrp keep the two lowest bits apart from the other 19. */
#define ADR(shift) 4, (shift), 5, 19, 29, 2

/* The commonest come first. */
static const struct relocation_rule rules[] = {
	{ R_AARCH64_ABS32, TO_SYMBOL, FROM_ZERO, WORD32 },
	{ R_AARCH64_ABS64, TO_SYMBOL, FROM_ZERO, WORD64 },
	{ R_AARCH64_PREL32, TO_SYMBOL, FROM_PLACE, WORD32 },
	{ R_AARCH64_PREL64, TO_SYMBOL, FROM_PLACE, WORD64 },
	{ R_AARCH64_CALL26, TO_SYMBOL, FROM_PLACE, BRANCH(0, 26) },
	{ R_AARCH64_JUMP26, TO_SYMBOL, FROM_PLACE, BRANCH(0, 26) },
	{ R_AARCH64_CONDBR19, TO_SYMBOL, FROM_PLACE, BRANCH(5, 19) },
	{ R_AARCH64_LD_PREL_LO19, TO_SYMBOL, FROM_PLACE, BRANCH(5, 19) },
	{ R_AARCH64_TSTBR14, TO_SYMBOL, FROM_PLACE, BRANCH(5, 14) },
	{ R_AARCH64_ADR_PREL_LO21, TO_SYMBOL, FROM_PLACE, ADR(0) },
	{ R_AARCH64_ADR_PREL_PG_HI21, TO_SYMBOL, FROM_PAGE, ADR(12) },
	{ R_AARCH64_ADR_PREL_PG_HI21_NC, TO_SYMBOL, FROM_PAGE, ADR(12) },
	{ R_AARCH64_ADD_ABS_LO12_NC, TO_SYMBOL, FROM_ZERO, LOW12(0) },
	{ R_AARCH64_LDST8_ABS_LO12_NC, TO_SYMBOL, FROM_ZERO, LOW12(0) },
	{ R_AARCH64_LDST16_ABS_LO12_NC, TO_SYMBOL, FROM_ZERO, LOW12(1) },
	{ R_AARCH64_LDST32_ABS_LO12_NC, TO_SYMBOL, FROM_ZERO, LOW12(2) },
	{ R_AARCH64_LDST64_ABS_LO12_NC, TO_SYMBOL, FROM_ZERO, LOW12(3) },
	{ R_AARCH64_LDST128_ABS_LO12_NC, TO_SYMBOL, FROM_ZERO, LOW12(4) },
	{ R_AARCH64_MOVW_UABS_G0, TO_SYMBOL, FROM_ZERO, MOVE_WIDE(0) },
	{ R_AARCH64_MOVW_UABS_G0_NC, TO_SYMBOL, FROM_ZERO, MOVE_WIDE(0) },
	{ R_AARCH64_MOVW_UABS_G1, TO_SYMBOL, FROM_ZERO, MOVE_WIDE(1) },
	{ R_AARCH64_MOVW_UABS_G1_NC, TO_SYMBOL, FROM_ZERO, MOVE_WIDE(1) },
	{ R_AARCH64_MOVW_UABS_G2, TO_SYMBOL, FROM_ZERO, MOVE_WIDE(2) },
	{ R_AARCH64_MOVW_UABS_G2_NC, TO_SYMBOL, FROM_ZERO, MOVE_WIDE(2) },
	{ R_AARCH64_MOVW_UABS_G3, TO_SYMBOL, FROM_ZERO, MOVE_WIDE(3) },
	{ R_AARCH64_ADR_GOT_PAGE, TO_GOT_ADDRESS, FROM_PAGE, ADR(12) },
	{ R_AARCH64_LD64_GOT_LO12_NC, TO_GOT_ADDRESS, FROM_ZERO, LOW12(3) },
	{ R_AARCH64_LD64_GOTPAGE_LO15, TO_GOT_ADDRESS, FROM_GOT, IMMEDIATE(3, 10, 12) },
	{ R_AARCH64_TLS_DTPREL, TO_SYMBOL, FROM_ZERO, WORD64 },
	{ R_AARCH64_TLSLE_ADD_TPREL_HI12, TO_THREAD_OFFSET, FROM_ZERO, IMMEDIATE(12, 10, 12) },
	{ R_AARCH64_TLSLE_ADD_TPREL_LO12, TO_THREAD_OFFSET, FROM_ZERO, LOW12(0) },
	{ R_AARCH64_TLSLE_ADD_TPREL_LO12_NC, TO_THREAD_OFFSET, FROM_ZERO, LOW12(0) },
	{ R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, TO_GOT_TLS_OFFSET, FROM_PAGE, ADR(12) },
	{ R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC, TO_GOT_TLS_OFFSET, FROM_ZERO, LOW12(3) },
	{ R_AARCH64_TLSGD_ADR_PAGE21, TO_GOT_TLS_INDEX, FROM_PAGE, ADR(12) },
	{ R_AARCH64_TLSGD_ADD_LO12_NC, TO_GOT_TLS_INDEX, FROM_ZERO, LOW12(0) },
	{ R_AARCH64_TLSDESC_ADR_PAGE21, TO_GOT_TLS_DESCRIPTOR, FROM_PAGE, ADR(12) },
	{ R_AARCH64_TLSDESC_LD64_LO12, TO_GOT_TLS_DESCRIPTOR, FROM_ZERO, LOW12(3) },
	{ R_AARCH64_TLSDESC_ADD_LO12, TO_GOT_TLS_DESCRIPTOR, FROM_ZERO, LOW12(0) },
};

static const struct load_rule load_rules[] = {
	{ R_AARCH64_RELATIVE, LOAD_ADD_BASE },
	{ R_AARCH64_IRELATIVE, LOAD_CALL_RESOLVER },
	{ R_AARCH64_ABS64, LOAD_BIND_SYMBOL },
	{ R_AARCH64_GLOB_DAT, LOAD_BIND_SYMBOL },
	{ R_AARCH64_JUMP_SLOT, LOAD_BIND_SYMBOL },
	{ R_AARCH64_TLS_TPREL, LOAD_BIND_TLS_OFFSET },
	{ R_AARCH64_TLS_DTPMOD, LOAD_BIND_TLS_MODULE },
	{ R_AARCH64_TLSDESC, LOAD_BIND_TLS_DESCRIPTOR },
};

/* An entry is `[bti c] adrp x16, page; ldr x17, [x16, offset]; ...; br x17`. */
static enum dwt_status walk_stubs(struct reader code, uint64_t address, stub_visitor *visit,
				  void *data)
{
	uint64_t start = address, slot = 0;
	uint32_t previous = 0;

	for (; code.left >= INSTRUCTION_SIZE; address += INSTRUCTION_SIZE) {
		uint32_t word = dwi_read_u32(&code);

		if ((word & 0x9f00001f) == 0x90000010) {
			uint64_t pages = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3);

			slot = (address & ~UINT64_C(0xfff)) +
			       (((pages ^ 0x100000) - 0x100000) << 12);
			start = address - (previous == BTI_C ? INSTRUCTION_SIZE : 0);
		} else if ((word & 0xffc003ff) == 0xf9400211) {
			slot += (word >> 10 & 0xfff) * sizeof(uint64_t);
		} else if (word == BR_X17) {
			TRY(visit(data, start, address + INSTRUCTION_SIZE - start, slot));
			start = address + INSTRUCTION_SIZE;
			slot = 0;
		}
		previous = word;
	}
	return DWT_OK;
}

/* The block follows a header at the thread pointer. */
static int64_t tls_start(uint64_t size, uint64_t alignment)
{
	(void)size;
	return (int64_t)dwi_round_up(THREAD_HEADER_SIZE, alignment);
}

const struct linking dwi_a64_linking = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.load_rules = load_rules,
	.load_rule_count = ARRAY_SIZE(load_rules),
	.has_addend_in_slot = true,
	.walk_stubs = walk_stubs,
	.tls_start = tls_start,
};
