#include "module/relocation.h"

#include <elf.h>

#include "base/reader.h"

/* The fields: size, shift, position and bits. */
#define WORD32 4, 0, 0, 32
#define WORD64 8, 0, 0, 64
#define LOW12(shift) 4, (shift), 10, (12 - (shift))
#define BRANCH(position, bits) 4, 2, (position), (bits)
#define MOVE_WIDE(group) 4, (16 * (group)), 5, 16
/* adr and adrp keep the two lowest bits apart from the other 19. */
#define ADR_BITS 21
#define ADR(shift) 4, (shift), 5, ADR_BITS

/* The commonest come first. */
static const struct relocation_rule x86_64_rules[] = {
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

static const struct relocation_rule aarch64_rules[] = {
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
	{ R_AARCH64_LD64_GOTPAGE_LO15, TO_GOT_ADDRESS, FROM_GOT, 4, 3, 10, 12 },
	{ R_AARCH64_TLS_DTPREL, TO_SYMBOL, FROM_ZERO, WORD64 },
	{ R_AARCH64_TLSLE_ADD_TPREL_HI12, TO_THREAD_OFFSET, FROM_ZERO, 4, 12, 10, 12 },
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

static const struct relocation_rule *find_rule(const struct relocation_rule *rules, size_t count,
					       unsigned type)
{
	for (size_t i = 0; i < count; i++)
		if (rules[i].type == type)
			return &rules[i];
	return NULL;
}

const struct relocation_rule *dwi_relocation_rule(unsigned machine, unsigned type)
{
	if (machine == EM_X86_64)
		return find_rule(x86_64_rules, ARRAY_SIZE(x86_64_rules), type);
	if (machine == EM_AARCH64)
		return find_rule(aarch64_rules, ARRAY_SIZE(aarch64_rules), type);
	return NULL;
}

static uint64_t with_field(uint64_t word, unsigned position, unsigned bits, uint64_t value)
{
	uint64_t mask = UINT64_MAX >> (64 - bits) << position;

	return (word & ~mask) | (value << position & mask);
}

void dwi_relocation_store(const struct relocation_rule *rule, uint64_t value, uint8_t *place)
{
	struct reader reader = dwi_reader(place, rule->size, false);
	uint64_t word = dwi_read_uint(&reader, rule->size);

	value >>= rule->shift;
	if (rule->bits == ADR_BITS)
		word = with_field(with_field(word, 29, 2, value), rule->position, 19, value >> 2);
	else
		word = with_field(word, rule->position, rule->bits, value);
	for (size_t i = 0; i < rule->size; i++)
		place[i] = word >> 8 * i;
}
