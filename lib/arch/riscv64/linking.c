/* Relocations, the PLT and TLS on RISC-V. */
#include <elf.h>

#include "arch/riscv64/decode.h"
#include "base/util.h"

/* Newer than some systems' elf.h. */
enum {
	RELOCATION_PLT32 = 59,
	RELOCATION_SET_ULEB128,
	RELOCATION_SUB_ULEB128,
};

enum {
	STUB_SIZE = 16
};

/* The fields of a rule, from `size` on. */
#define LOW_BITS(size, bits) (size), 0, 0, (bits), 0, 0
#define UPPER 4, 12, 12, 20, 0, 0
#define LOWER_I 4, 0, 20, 12, 0, 0
#define LOWER_S 4, 0, 25, 7, 7, 5
#define SCATTERED(size) LOW_BITS(size, 0)

/* The linker may shorten code, so even a distance within a section is a pair of relocations. */
static const struct relocation_rule rules[] = {
	{ R_RISCV_32, TO_SYMBOL, FROM_ZERO, WORD32 },
	{ R_RISCV_64, TO_SYMBOL, FROM_ZERO, WORD64 },
	{ R_RISCV_ADD8, TO_SYMBOL, ADDED_TO_FIELD, LOW_BITS(1, 8) },
	{ R_RISCV_ADD16, TO_SYMBOL, ADDED_TO_FIELD, LOW_BITS(2, 16) },
	{ R_RISCV_ADD32, TO_SYMBOL, ADDED_TO_FIELD, WORD32 },
	{ R_RISCV_ADD64, TO_SYMBOL, ADDED_TO_FIELD, WORD64 },
	{ R_RISCV_SUB6, TO_SYMBOL, TAKEN_FROM_FIELD, LOW_BITS(1, 6) },
	{ R_RISCV_SUB8, TO_SYMBOL, TAKEN_FROM_FIELD, LOW_BITS(1, 8) },
	{ R_RISCV_SUB16, TO_SYMBOL, TAKEN_FROM_FIELD, LOW_BITS(2, 16) },
	{ R_RISCV_SUB32, TO_SYMBOL, TAKEN_FROM_FIELD, WORD32 },
	{ R_RISCV_SUB64, TO_SYMBOL, TAKEN_FROM_FIELD, WORD64 },
	{ R_RISCV_SET6, TO_SYMBOL, FROM_ZERO, LOW_BITS(1, 6) },
	{ R_RISCV_SET8, TO_SYMBOL, FROM_ZERO, LOW_BITS(1, 8) },
	{ R_RISCV_SET16, TO_SYMBOL, FROM_ZERO, LOW_BITS(2, 16) },
	{ R_RISCV_SET32, TO_SYMBOL, FROM_ZERO, WORD32 },
	{ RELOCATION_SET_ULEB128, TO_SYMBOL, FROM_ZERO, SCATTERED(1) },
	{ RELOCATION_SUB_ULEB128, TO_SYMBOL, FROM_ZERO, SCATTERED(1) },
	{ R_RISCV_32_PCREL, TO_SYMBOL, FROM_PLACE, WORD32 },
	{ RELOCATION_PLT32, TO_SYMBOL, FROM_PLACE, WORD32 },
	{ R_RISCV_BRANCH, TO_SYMBOL, FROM_PLACE, SCATTERED(4) },
	{ R_RISCV_JAL, TO_SYMBOL, FROM_PLACE, SCATTERED(4) },
	{ R_RISCV_RVC_BRANCH, TO_SYMBOL, FROM_PLACE, SCATTERED(2) },
	{ R_RISCV_RVC_JUMP, TO_SYMBOL, FROM_PLACE, SCATTERED(2) },
	{ R_RISCV_CALL, TO_SYMBOL, FROM_PLACE, SCATTERED(8) },
	{ R_RISCV_CALL_PLT, TO_SYMBOL, FROM_PLACE, SCATTERED(8) },
	{ R_RISCV_PCREL_HI20, TO_SYMBOL, FROM_LABELLED_PLACE, UPPER },
	{ R_RISCV_GOT_HI20, TO_GOT_ADDRESS, FROM_LABELLED_PLACE, UPPER },
	{ R_RISCV_TLS_GOT_HI20, TO_GOT_TLS_OFFSET, FROM_LABELLED_PLACE, UPPER },
	{ R_RISCV_TLS_GD_HI20, TO_GOT_TLS_INDEX, FROM_LABELLED_PLACE, UPPER },
	{ R_RISCV_PCREL_LO12_I, TO_LABELLED_VALUE, FROM_ZERO, LOWER_I },
	{ R_RISCV_PCREL_LO12_S, TO_LABELLED_VALUE, FROM_ZERO, LOWER_S },
	{ R_RISCV_HI20, TO_SYMBOL, FROM_ZERO, UPPER },
	{ R_RISCV_LO12_I, TO_SYMBOL, FROM_ZERO, LOWER_I },
	{ R_RISCV_LO12_S, TO_SYMBOL, FROM_ZERO, LOWER_S },
	{ R_RISCV_TPREL_HI20, TO_THREAD_OFFSET, FROM_ZERO, UPPER },
	{ R_RISCV_TPREL_LO12_I, TO_THREAD_OFFSET, FROM_ZERO, LOWER_I },
	{ R_RISCV_TPREL_LO12_S, TO_THREAD_OFFSET, FROM_ZERO, LOWER_S },
	{ R_RISCV_TLS_DTPREL64, TO_BLOCK_OFFSET, FROM_ZERO, WORD64 },
};

static const struct load_rule load_rules[] = {
	{ R_RISCV_RELATIVE, LOAD_ADD_BASE },
	{ R_RISCV_IRELATIVE, LOAD_CALL_RESOLVER },
	{ R_RISCV_64, LOAD_BIND_SYMBOL },
	{ R_RISCV_JUMP_SLOT, LOAD_BIND_SYMBOL },
	{ R_RISCV_TLS_TPREL64, LOAD_BIND_TLS_OFFSET },
	{ R_RISCV_TLS_DTPMOD64, LOAD_BIND_TLS_MODULE },
};

/* Stores the value in these runs of bits, from the lowest on: a position and a length each. */
static void scatter(uint64_t value, const uint8_t *runs, uint8_t size, uint8_t *place)
{
	for (; runs[1]; value >>= runs[1], runs += 2)
		dwi_relocation_store(&(struct relocation_rule){ .size = size,
								.position = runs[0],
								.bits = runs[1] },
				     value, place);
}

/* The number keeps its length, and wraps around within it. */
static void change_uleb128(uint64_t value, bool subtracts, uint8_t *place, size_t room)
{
	unsigned borrow = 0;

	for (size_t i = 0; i < room && (!i || place[i - 1] & 0x80); i++, value >>= 7) {
		unsigned digit = subtracts ? (place[i] & 0x7f) - (value & 0x7f) - borrow : value;

		borrow = digit > 0x7f;
		place[i] = (place[i] & 0x80) | (digit & 0x7f);
	}
}

static void store(const struct relocation_rule *rule, uint64_t value, uint8_t *place, size_t room)
{
	static const uint8_t branch[] = { 8, 4, 25, 6, 7, 1, 31, 1, 0, 0 };
	static const uint8_t jump[] = { 21, 10, 20, 1, 12, 8, 31, 1, 0, 0 };
	static const uint8_t short_branch[] = { 3, 2, 10, 2, 2, 1, 5, 2, 12, 1, 0, 0 };
	static const uint8_t short_jump[] = {
		3, 3, 11, 1, 2, 1, 7, 1, 6, 1, 9, 2, 8, 1, 12, 1, 0, 0
	};
	static const uint8_t call[] = { 52, 12, 12, 20, 0, 0 };
	/* The lower part is signed, so the upper one is rounded to the nearest. */
	uint64_t upper = (value + 0x800) & ~low_bits(12);

	if (rule->bits)
		dwi_relocation_store(rule, rule->shift ? upper : value, place);
	else if (rule->size == 1)
		change_uleb128(value, rule->type == RELOCATION_SUB_ULEB128, place, room);
	else if (rule->size == 2)
		scatter(value / 2, rule->type == R_RISCV_RVC_JUMP ? short_jump : short_branch, 2,
			place);
	else if (rule->size == 4)
		scatter(value / 2, rule->type == R_RISCV_JAL ? jump : branch, 4, place);
	else
		scatter(upper | (value & low_bits(12)), call, 8, place);
}

/* An entry is `auipc t3, upper; ld t3, lower(t3); jalr t1, t3; nop`. The header fills two. */
static enum dwt_status walk_stubs(struct reader code, uint64_t address, stub_visitor *visit,
				  void *data)
{
	for (; code.left >= STUB_SIZE; address += STUB_SIZE) {
		struct reader stub = dwi_read_part(&code, STUB_SIZE);
		uint32_t upper = dwi_read_u32(&stub), lower = dwi_read_u32(&stub);
		uint64_t slot = address + sign_extend(upper & 0xfffff000, 32) +
				sign_extend(lower >> 20, 12);

		TRY(visit(data, address, STUB_SIZE,
			  bits_of(upper, 11, 0) == (RV_T3 << 7 | RV_AUIPC) ? slot : 0));
	}
	return DWT_OK;
}

/* The thread pointer points at the block. */
static int64_t tls_start(uint64_t size, uint64_t alignment)
{
	(void)size, (void)alignment;
	return 0;
}

const struct linking dwi_rv_linking = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.load_rules = load_rules,
	.load_rule_count = ARRAY_SIZE(load_rules),
	.store = store,
	.global_symbol = "__global_pointer$",
	.walk_stubs = walk_stubs,
	.tls_start = tls_start,
	.tls_bias = 0x800,
};
