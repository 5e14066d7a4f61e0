/* x86-64 assembly text: Zydis's AT&T syntax, with the spellings that objdump's readers know. */
#include <stdio.h>
#include <string.h>

#include "arch/x86_64/decode.h"
#include "base/util.h"

enum {
	LONGEST_TEXT = 256,
	LONGEST_MNEMONIC = 32,
};

/* clang-format off */
#define CONDITION(ZYDIS, ours) \
	{ ZYDIS_MNEMONIC_J##ZYDIS, "j" ours }, \
	{ ZYDIS_MNEMONIC_SET##ZYDIS, "set" ours }, \
	{ ZYDIS_MNEMONIC_CMOV##ZYDIS, "cmov" ours }

static const struct {
	ZydisMnemonic mnemonic;
	const char *name;
} renamed[] = {
	CONDITION(Z, "e"), CONDITION(NZ, "ne"), CONDITION(NB, "ae"),
	CONDITION(NBE, "a"), CONDITION(NL, "ge"), CONDITION(NLE, "g"),
	{ ZYDIS_MNEMONIC_CBW, "cbtw" }, { ZYDIS_MNEMONIC_CWDE, "cwtl" },
	{ ZYDIS_MNEMONIC_CDQE, "cltq" }, { ZYDIS_MNEMONIC_CWD, "cwtd" },
	{ ZYDIS_MNEMONIC_CDQ, "cltd" }, { ZYDIS_MNEMONIC_CQO, "cqto" },
};
/* clang-format on */

static char size_letter(const ZydisDecodedOperand *operand)
{
	return "bwlq"[(operand->size > 8) + (operand->size > 16) + (operand->size > 32)];
}

/* Whether only a suffix can tell the size of an integer instruction's memory operand. */
static bool needs_suffix(const ZydisDecodedInstruction *decoded,
			 const ZydisDecodedOperand *operands)
{
	ZydisInstructionCategory category = decoded->meta.category;

	if (decoded->operand_count_visible == 0 || operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY)
		return false;
	if (category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE)
		return decoded->operand_count_visible == 2;
	if (decoded->operand_count_visible > 1 && operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;
	return category == ZYDIS_CATEGORY_DATAXFER || category == ZYDIS_CATEGORY_BINARY ||
	       category == ZYDIS_CATEGORY_LOGICAL || category == ZYDIS_CATEGORY_BITBYTE ||
	       category == ZYDIS_CATEGORY_WIDENOP;
}

static void spell(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
		  char spelling[LONGEST_MNEMONIC])
{
	const char *name = ZydisMnemonicGetString(decoded->mnemonic);
	char suffix[3] = "";

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (renamed[i].mnemonic == decoded->mnemonic)
			name = renamed[i].name;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_MOVZX ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_MOVSX ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
		name = decoded->mnemonic == ZYDIS_MNEMONIC_MOVZX ? "movz" : "movs";
		suffix[0] = size_letter(&operands[1]);
		suffix[1] = size_letter(&operands[0]);
	} else if (decoded->mnemonic == ZYDIS_MNEMONIC_MOV && decoded->raw.imm[0].size == 64) {
		name = "movabs";
	} else if (needs_suffix(decoded, operands)) {
		suffix[0] = size_letter(&operands[0]);
	}
	snprintf(spelling, LONGEST_MNEMONIC, "%s%s", name, suffix);
}

static void start_formatter(ZydisFormatter *formatter)
{
	static const struct {
		ZydisFormatterProperty name;
		int value;
	} properties[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};

	ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
		ZydisFormatterSetProperty(formatter, properties[i].name, properties[i].value);
}

static void close_up_commas(char *text)
{
	char *end = text;

	for (const char *next = text; *next; next++)
		if (*next != ' ' || end == text || end[-1] != ',')
			*end++ = *next;
	*end = '\0';
}

bool dwi_x86_print(ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
		   uint64_t address, char *text, size_t capacity)
{
	char whole[LONGEST_TEXT], spelling[LONGEST_MNEMONIC];
	const char *mnemonic, *rest;
	ZydisFormatter formatter;
	bool is_indirect;

	/* A long nop encodes a register that means nothing. */
	if (decoded->meta.category == ZYDIS_CATEGORY_WIDENOP)
		decoded->operand_count_visible = MIN(decoded->operand_count_visible, 1);
	start_formatter(&formatter);
	if (ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, decoded, operands,
							decoded->operand_count_visible, whole,
							sizeof(whole), address, NULL)))
		return false;
	close_up_commas(whole);
	mnemonic = strstr(whole, ZydisMnemonicGetString(decoded->mnemonic));
	if (!mnemonic)
		return false;
	spell(decoded, operands, spelling);
	rest = mnemonic + strcspn(mnemonic, " ");
	rest += strspn(rest, " *");
	is_indirect = (decoded->mnemonic == ZYDIS_MNEMONIC_CALL ||
		       decoded->mnemonic == ZYDIS_MNEMONIC_JMP) &&
		      operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
	snprintf(text, capacity, "%.*s%s%s%s", (int)(mnemonic - whole), whole, spelling,
		 is_indirect ? " *"
		 : *rest     ? " "
			     : "",
		 rest);
	return true;
}
