/* Relocations, the linker's stubs and TLS on PowerPC. A table of contents (TOC) extends the GOT. */
#include <elf.h>
#include <string.h>

#include "arch/ppc64/machine.h"
#include "base/util.h"

/* Power10's, which elf.h lacks. */
enum {
	RELOCATION_REL24_NOTOC = 116,
	RELOCATION_PCREL34 = 132,
	RELOCATION_GOT_PCREL34,
	RELOCATION_TPREL34 = 146,
	RELOCATION_DTPREL34,
	RELOCATION_GOT_TLSGD_PCREL34,
	RELOCATION_GOT_TLSLD_PCREL34,
	RELOCATION_GOT_TPREL_PCREL34,
};

/* The fields of a rule, from `size` on. */
#define UPPER 2, 16, 0, 16, 0, 0
#define LOWER 2, 0, 0, 16, 0, 0
#define LOWER_ALIGNED 2, 2, 2, 14, 0, 0
#define BRANCH(bits) 4, 2, 2, (bits), 0, 0
#define PREFIXED 8, 0, 0, 18, 32, 16

/* The commonest come first. */
static const struct relocation_rule rules[] = {
	{ R_PPC64_ADDR32, TO_SYMBOL, FROM_ZERO, WORD32 },
	{ R_PPC64_ADDR64, TO_SYMBOL, FROM_ZERO, WORD64 },
	{ R_PPC64_REL32, TO_SYMBOL, FROM_PLACE, WORD32 },
	{ R_PPC64_REL64, TO_SYMBOL, FROM_PLACE, WORD64 },
	{ R_PPC64_REL24, TO_SYMBOL, FROM_PLACE, BRANCH(24) },
	{ R_PPC64_REL14, TO_SYMBOL, FROM_PLACE, BRANCH(14) },
	{ R_PPC64_REL16_HA, TO_SYMBOL, FROM_PLACE, UPPER },
	{ R_PPC64_REL16_LO, TO_SYMBOL, FROM_PLACE, LOWER },
	{ R_PPC64_TOC16_HA, TO_SYMBOL, FROM_GOT, UPPER },
	{ R_PPC64_TOC16_LO, TO_SYMBOL, FROM_GOT, LOWER },
	{ R_PPC64_TOC16_LO_DS, TO_SYMBOL, FROM_GOT, LOWER_ALIGNED },
	{ R_PPC64_TOC16, TO_SYMBOL, FROM_GOT, LOWER },
	{ R_PPC64_TOC16_DS, TO_SYMBOL, FROM_GOT, LOWER_ALIGNED },
	{ R_PPC64_ADDR16_HA, TO_SYMBOL, FROM_ZERO, UPPER },
	{ R_PPC64_ADDR16_LO, TO_SYMBOL, FROM_ZERO, LOWER },
	{ R_PPC64_ADDR16_LO_DS, TO_SYMBOL, FROM_ZERO, LOWER_ALIGNED },
	{ R_PPC64_GOT16_HA, TO_GOT_ADDRESS, FROM_GOT, UPPER },
	{ R_PPC64_GOT16_LO_DS, TO_GOT_ADDRESS, FROM_GOT, LOWER_ALIGNED },
	{ R_PPC64_GOT16_DS, TO_GOT_ADDRESS, FROM_GOT, LOWER_ALIGNED },
	{ R_PPC64_PLT16_HA, TO_GOT_ADDRESS, FROM_GOT, UPPER },
	{ R_PPC64_PLT16_LO_DS, TO_GOT_ADDRESS, FROM_GOT, LOWER_ALIGNED },
	{ R_PPC64_DTPREL64, TO_BLOCK_OFFSET, FROM_ZERO, WORD64 },
	{ R_PPC64_DTPREL16_HA, TO_BLOCK_OFFSET, FROM_ZERO, UPPER },
	{ R_PPC64_DTPREL16_LO, TO_BLOCK_OFFSET, FROM_ZERO, LOWER },
	{ R_PPC64_DTPREL16_LO_DS, TO_BLOCK_OFFSET, FROM_ZERO, LOWER_ALIGNED },
	{ R_PPC64_TPREL16_HA, TO_THREAD_OFFSET, FROM_ZERO, UPPER },
	{ R_PPC64_TPREL16_LO, TO_THREAD_OFFSET, FROM_ZERO, LOWER },
	{ R_PPC64_TPREL16_LO_DS, TO_THREAD_OFFSET, FROM_ZERO, LOWER_ALIGNED },
	{ R_PPC64_GOT_TPREL16_HA, TO_GOT_TLS_OFFSET, FROM_GOT, UPPER },
	{ R_PPC64_GOT_TPREL16_LO_DS, TO_GOT_TLS_OFFSET, FROM_GOT, LOWER_ALIGNED },
	{ R_PPC64_GOT_TLSGD16_HA, TO_GOT_TLS_INDEX, FROM_GOT, UPPER },
	{ R_PPC64_GOT_TLSGD16_LO, TO_GOT_TLS_INDEX, FROM_GOT, LOWER },
	{ R_PPC64_GOT_TLSLD16_HA, TO_GOT_TLS_BLOCK, FROM_GOT, UPPER },
	{ R_PPC64_GOT_TLSLD16_LO, TO_GOT_TLS_BLOCK, FROM_GOT, LOWER },
	{ RELOCATION_REL24_NOTOC, TO_SYMBOL, FROM_PLACE, BRANCH(24) },
	{ RELOCATION_PCREL34, TO_SYMBOL, FROM_PLACE, PREFIXED },
	{ RELOCATION_GOT_PCREL34, TO_GOT_ADDRESS, FROM_PLACE, PREFIXED },
	{ RELOCATION_TPREL34, TO_THREAD_OFFSET, FROM_ZERO, PREFIXED },
	{ RELOCATION_DTPREL34, TO_BLOCK_OFFSET, FROM_ZERO, PREFIXED },
	{ RELOCATION_GOT_TLSGD_PCREL34, TO_GOT_TLS_INDEX, FROM_PLACE, PREFIXED },
	{ RELOCATION_GOT_TLSLD_PCREL34, TO_GOT_TLS_BLOCK, FROM_PLACE, PREFIXED },
	{ RELOCATION_GOT_TPREL_PCREL34, TO_GOT_TLS_OFFSET, FROM_PLACE, PREFIXED },
};

static const struct load_rule load_rules[] = {
	{ R_PPC64_RELATIVE, LOAD_ADD_BASE },	    { R_PPC64_IRELATIVE, LOAD_CALL_RESOLVER },
	{ R_PPC64_ADDR64, LOAD_BIND_SYMBOL },	    { R_PPC64_GLOB_DAT, LOAD_BIND_SYMBOL },
	{ R_PPC64_JMP_SLOT, LOAD_BIND_SYMBOL },	    { R_PPC64_TPREL64, LOAD_BIND_TLS_OFFSET },
	{ R_PPC64_DTPMOD64, LOAD_BIND_TLS_MODULE },
};

/* The lower half is signed, so the upper one is rounded to the nearest. */
static void store(const struct relocation_rule *rule, uint64_t value, uint8_t *place, size_t room)
{
	(void)room;
	dwi_relocation_store(rule, rule->shift == 16 ? value + 0x8000 : value, place);
}

/* Stubs lie among the functions, and what they load depends on their caller's TOC. */
static const char *stub_target(const char *symbol)
{
	/* GNU's linkers put the number of a group of stubs first. */
	static const char *const marks[] = { ".plt_call.",   ".plt_branch.", ".long_branch.",
					     "__plt_pcrel_", "__plt_",	     "__long_branch_",
					     "__toc_save_",  "__gep_setup_" };
	const char *rest = symbol + strspn(symbol, "0123456789abcdef");

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (dwi_starts_with(marks[i][0] == '.' ? rest : symbol, marks[i]))
			return rest + strlen(marks[i]);
	return NULL;
}

/* The thread pointer lies well into the block, so that signed offsets reach further. */
static int64_t tls_start(uint64_t size, uint64_t alignment)
{
	(void)size, (void)alignment;
	return -0x7000;
}

const struct linking dwi_ppc_linking = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.load_rules = load_rules,
	.load_rule_count = ARRAY_SIZE(load_rules),
	.store = store,
	.has_addend_in_slot = true,
	.global_symbol = ".TOC.",
	.table_section = ".toc",
	.stub_target = stub_target,
	.local_entry_offset = 8,
	.tls_start = tls_start,
	.tls_bias = 0x8000,
};
