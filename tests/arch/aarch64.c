/* The AArch64 decoder against objdump: what objdump's text implies must be what we decode. */
#include <criterion/criterion.h>
#include <ctype.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/evaluate.h"
#include "arch/listing.h"
#include "support/support.h"

#define OBJDUMP "aarch64-linux-gnu-objdump"
#define UPDATES "ldadd* ldclr* ldeor* ldset* ldsm* ldum* swp*"
#define BLIND_UPDATES "stadd* stclr* steor* stset* stsm* stum*"
#define PAIRS "ldp ldpsw ldnp ldxp ldaxp stp stnp stxp stlxp stgp casp*"
#define TAGS "stg st2g stzg stz2g ldg stgm stzgm ldgm"
#define SPANS "cpyp* cpym* cpye* cpyf* setp* setm* sete* setg*"

enum {
	MAX_OPERANDS = 8,
	SP = 31,
};

/* The text, split at the commas outside brackets. */
struct assembly {
	const char *mnemonic;
	const char *operands[MAX_OPERANDS]; /* each runs on to the end of the text */
	unsigned count;
	const char *address; /* the first operand in square brackets */
	bool is_sve;
};

static struct assembly split(const char *text)
{
	struct assembly assembly = { .mnemonic = text,
				     .operands = { "", "", "", "", "", "", "", "" } };
	int depth = 0;

	for (const char *c = text; *c; c++) {
		depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
		if (*c != ' ' || depth || assembly.count == MAX_OPERANDS)
			continue;
		if (assembly.count && c[-1] != ',')
			continue;
		assembly.operands[assembly.count++] = c + 1;
		if (c[1] == '[' && !assembly.address)
			assembly.address = c + 1;
		assembly.is_sve |=
			strchr("zp", c[1 + (c[1] == '{')]) && isdigit(c[2 + (c[1] == '{')]);
		assembly.is_sve |= !strncmp(c + 1, "za[", 3) || !strncmp(c + 1, "pn", 2);
	}
	return assembly;
}

static bool is(const struct assembly *assembly, const char *mnemonics)
{
	return is_among(assembly->mnemonic, mnemonics);
}

/* REG_NONE for the zero register, and for what is no register. */
static uint8_t register_named(const char *name)
{
	if (!strncmp(name, "sp", 2) || !strncmp(name, "wsp", 3))
		return SP;
	if (!name[0] || !isdigit(name[1]) || !strchr("wxbhsdqvz", name[0]))
		return REG_NONE;
	return strtoul(name + 1, NULL, 10) + (strchr("wx", name[0]) ? 0 : REG_VECTOR0);
}

static uint64_t bit_named(const char *name)
{
	uint8_t reg = register_named(name);

	return reg < REG_TEMP0 ? REG_BIT(reg) : 0;
}

static unsigned size_of_letter(char letter)
{
	return letter == 'b'	      ? 1
	       : letter == 'h'	      ? 2
	       : strchr("ws", letter) ? 4
	       : letter == 'q'	      ? 16
				      : 8;
}

/* The registers of "{v1.4s, v2.4s}" or "{v1.4s-v3.4s}". */
static uint64_t list_bits(const char *list)
{
	uint64_t bits = 0;

	for (const char *c = list; *c != '}'; c++) {
		if (*c == '{' || *c == ' ')
			bits |= bit_named(c + 1);
		for (unsigned reg = register_named(list + 1);
		     *c == '-' && bit_named(c + 1) && !(bits & bit_named(c + 1));)
			bits |= REG_BIT(REG_VECTOR0 + ++reg % 32);
	}
	return bits;
}

static unsigned structure_size(const struct assembly *assembly)
{
	char *letter;
	unsigned lanes = strtoul(strchr(assembly->operands[0], '.') + 1, &letter, 10);

	if (!lanes || assembly->mnemonic[3] == 'r')
		lanes = 1;
	return __builtin_popcountll(list_bits(assembly->operands[0])) * lanes *
	       size_of_letter(*letter);
}

static unsigned expected_size(const struct assembly *assembly)
{
	size_t length = strcspn(assembly->mnemonic, " ");
	char last = assembly->mnemonic[length - 1];
	const char *data = assembly->operands[is(assembly, "stx* stlx*")];

	if (is(assembly, "prf*"))
		return 1;
	if (is(assembly, TAGS))
		return is(assembly, "stz2g") ? 32 : is(assembly, "stz*") ? 16 : 1;
	if (data[0] == '{')
		return structure_size(assembly);
	if (!strchr("bhw", last) || is(assembly, "ldrab"))
		last = data[0];
	return size_of_letter(last) * (is(assembly, PAIRS) ? 2 : 1);
}

static enum dwt_direction expected_direction(const struct assembly *assembly)
{
	if (is(assembly, UPDATES " " BLIND_UPDATES " cas*"))
		return DWT_DIRECTION_READ_WRITE;
	return is(assembly, "ld* prf*") ? DWT_DIRECTION_READ : DWT_DIRECTION_WRITE;
}

static uint64_t last_number(const struct assembly *assembly)
{
	return strtoull(strrchr(assembly->mnemonic, ' '), NULL, 16);
}

static const char *judge_address(const struct assembly *assembly,
				 const struct memory_operand *memory)
{
	const char *end = strchr(assembly->address, ']');
	const char *offset = assembly->address + strcspn(assembly->address, ",]");
	uint8_t index = offset < end ? register_named(offset + 2) : REG_NONE;
	const char *hash = memchr(offset, '#', end - offset);
	int64_t number = hash ? strtoll(hash + 1, NULL, 0) : 0;
	unsigned extension = index == REG_NONE || offset[2] != 'w' ? 0
			     : strstr(offset, "sxtw")		   ? MEMORY_INDEX_S32
								   : MEMORY_INDEX_U32;

	if (memory->index != index || (index != REG_NONE && memory->scale != 1 << number) ||
	    (memory->flags & (MEMORY_INDEX_S32 | MEMORY_INDEX_U32)) != extension)
		return "index";
	return memory->displacement != (hash == offset + 2 ? number : 0) ? "displacement" : NULL;
}

static const char *judge_memory(const struct assembly *assembly, const struct instruction *ours)
{
	const struct memory_operand *memory = &ours->memory[0];
	bool is_literal = !assembly->address && is(assembly, "ldr ldrsw prfm");
	bool zeroes = is(assembly, "dc") && strstr(assembly->operands[0], "zva,");
	unsigned count = (is_literal || zeroes || (assembly->address && !is(assembly, "adr"))) +
			 is(assembly, "cpyp* cpym* cpye* cpyf*");

	if (ours->memory_count != count)
		return "number of memory operands";
	if (!is_literal && !zeroes && (!assembly->address || !count))
		return NULL;
	if (memory->direction != expected_direction(assembly))
		return "direction";
	if (is_literal)
		return (uint64_t)memory->displacement != last_number(assembly) ? "literal"
		       : memory->size != expected_size(assembly)	       ? "size"
									       : NULL;

	uint8_t base = register_named(zeroes ? assembly->operands[1] : assembly->address + 1);

	if (memory->base != (base < REG_VECTOR0 ? base : REG_NONE))
		return "base";
	if (zeroes || (memory->flags & MEMORY_INEXACT))
		return zeroes || assembly->is_sve || is(assembly, SPANS) ? NULL : "inexact";
	if (assembly->is_sve ? memory->size != size_of_letter(strchr(assembly->mnemonic, ' ')[-1])
			     : memory->size != expected_size(assembly))
		return "size";
	return judge_address(assembly, memory);
}

static uint64_t expected_destinations(const struct assembly *assembly)
{
	const char *const *operands = assembly->operands;

	if (is(assembly, "bl blr*"))
		return REG_BIT(30);
	/* Older disassemblers know chkfeat only by its number. */
	if (!strcmp(assembly->mnemonic, "hint #0x28"))
		return REG_BIT(16);
	if (is(assembly, "svc hvc smc"))
		return is(assembly, "svc") ? 1 : (1 << 18) - 1;
	if (is(assembly, SPANS))
		return bit_named(operands[0] + 1) |
		       (operands[1][0] == '[' ? bit_named(operands[1] + 1) | bit_named(operands[2])
					      : bit_named(operands[1]));
	if (is(assembly, UPDATES))
		return bit_named(operands[1]);
	if (is(assembly, "stx* stlx*"))
		return bit_named(operands[0]);
	if (is(assembly,
	       "st* b b.* bc.* br braa* brab* cbz cbnz tbz tbnz ret cmp cmn cmpp tst ccm* "
	       "at fcmp fcmpe fccmp* msr rmif setf* prf* cterm* wfet wfit gcsss1 gcspushm"))
		return 0;
	if (operands[0][0] == '{')
		return list_bits(operands[0]);
	return bit_named(operands[0]) | (is(assembly, PAIRS) ? bit_named(operands[1]) : 0);
}

static const char *judge_writes(const struct assembly *assembly, const struct instruction *ours)
{
	uint64_t expected = expected_destinations(assembly), written = ours->clobbers;
	const char *after = assembly->address ? strchr(assembly->address, ']') + 1 : "";

	for (unsigned i = 0; i < ours->op_count; i++)
		written |= ours->ops[i].dst < REG_TEMP0 ? REG_BIT(ours->ops[i].dst) : 0;
	if (*after)
		expected |= bit_named(assembly->address + 1);
	/* A write to an upper half may be left out, and SVE may forget too many vectors. */
	if (assembly->is_sve || !assembly->count)
		written &= expected | UINT32_MAX;
	else if (assembly->address && strstr(assembly->operands[0], "}["))
		written |= expected & ~(uint64_t)UINT32_MAX;
	return written != expected ? "written registers" : NULL;
}

/* Runs a load or store that writes its base back, to see by how much. */
static const char *judge_writeback(const struct assembly *assembly, const struct instruction *ours)
{
	const struct loading loading = { .constant_limit = UINT64_MAX };
	struct registers registers = { .known = UINT32_MAX };
	const char *hash = assembly->address ? strchr(assembly->address, '#') : NULL;
	uint8_t base = ours->memory[0].base;

	if (!hash || !strchr(assembly->address, ']')[1] ||
	    (expected_destinations(assembly) & bit_named(assembly->address + 1)))
		return NULL;
	dwi_execute(ours, &loading, &registers);
	return (int64_t)registers.values[base] != strtoll(hash + 1, NULL, 0) ? "writeback" : NULL;
}

static const char *judge_control(const struct assembly *assembly, const struct instruction *ours)
{
	enum control expected = is(assembly, "b b.al b.nv bc.al bc.nv br braa* brab*")
					? CONTROL_JUMP
				: is(assembly, "b.* bc.* cbz cbnz tbz tbnz") ? CONTROL_BRANCH
				: is(assembly, "bl blr*")		     ? CONTROL_CALL
				: is(assembly, "ret* eret*")		     ? CONTROL_RETURN
				: is(assembly, "brk hlt udf")		     ? CONTROL_TRAP
									     : CONTROL_NEXT;

	if (ours->control != expected)
		return "control";
	if (is(assembly, "adr adrp") && !assembly->is_sve)
		return (uint64_t)ours->ops[0].imm != last_number(assembly) ? "address" : NULL;
	if (is(assembly, "b bl b.* bc.* cbz cbnz tbz tbnz"))
		return ours->target != last_number(assembly) ? "target" : NULL;
	return NULL;
}

/* Our text must be objdump's, but for the aliases and notations that we do without. */
static const char *judge_text(const struct listed *listed, const struct assembly *assembly)
{
	const char *ours = text_of_listed(EM_AARCH64, listed);

	if (!ours[0])
		return "no text";
	if (assembly->is_sve || is(assembly, SPANS " cinc cinv cneg bfc movz movn"))
		return NULL;
	if (!strncmp(ours, ".inst", 5))
		return assembly->address || is(assembly, "adr* b bl br blr b.* cb* tbz tbnz")
			       ? "no text"
			       : NULL;
	if (assembly->operands[0][0] == '{' && strchr(assembly->operands[0], '-'))
		return strcmp(strchr(ours, '}'), strchr(listed->text, '}')) ? "text" : NULL;
	return strcmp(ours, listed->text) ? format("text is %s", ours) : NULL;
}

static const char *judge_meaning(const struct listed *listed, const struct instruction *ours)
{
	struct assembly assembly = split(listed->text);
	const char *problem;

	/* Of extensions that no compiler uses yet, and that only newer disassemblers know. */
	if (is(&assembly, "rprfm addpt subpt"))
		return NULL;
	problem = judge_memory(&assembly, ours);
	if (!problem)
		problem = judge_writes(&assembly, ours);
	if (!problem)
		problem = judge_writeback(&assembly, ours);
	return problem ? problem : judge_control(&assembly, ours);
}

static const char *judge_meaning_and_text(const struct listed *listed,
					  const struct instruction *ours)
{
	struct assembly assembly = split(listed->text);
	const char *problem = judge_meaning(listed, ours);

	return problem ? problem : judge_text(listed, &assembly);
}

static void compare_file(const char *path, size_t least)
{
	require_tool(OBJDUMP);
	compare_with_listing(EM_AARCH64, format(OBJDUMP " -d '%s'", path), least, false,
			     judge_meaning_and_text);
}

Test(aarch64, rare_forms_agree_with_objdump)
{
	compare_file(fixture_path("arch/forms_aarch64.aarch64-O2"), 120);
}

Test(aarch64, all_of_libc_agrees_with_objdump)
{
	compare_file(libc_to_compare("aarch64-linux-gnu", "libc6-arm64-cross"), 100000);
}

Test(aarch64, random_words_agree_with_objdump)
{
	static uint32_t words[400000];
	const char *path = scratch_path("words");
	uint64_t seed = 64;

	require_tool(OBJDUMP);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = next_random(&seed);
	write_file(path, words, sizeof(words));
	compare_with_listing(EM_AARCH64, format(OBJDUMP " -D -b binary -m aarch64 '%s'", path),
			     ARRAY_SIZE(words) / 4, true, judge_meaning);
}
