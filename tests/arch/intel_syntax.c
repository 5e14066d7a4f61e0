#include "arch/intel_syntax.h"

#include <stdlib.h>
#include <string.h>

#include "arch/listing.h"
#include "base/util.h"

#define PREFIXES                                                                                   \
	"lock rep repz repnz notrack bnd data16 cs ds ss es fs gs addr32 rex* xacquire xrelease"

const char *intel_mnemonic(const char *text)
{
	while (is_among(text, PREFIXES) && strchr(text, ' '))
		text = strchr(text, ' ') + 1;
	return text;
}

uint8_t intel_register(const char *name, size_t length)
{
	static const char *const names[8] = {
		"rax eax ax al ah", "rdx edx dx dl dh", "rcx ecx cx cl ch", "rbx ebx bx bl bh",
		"rsi esi si sil",   "rdi edi di dil",	"rbp ebp bp bpl",   "rsp esp sp spl",
	};
	char word[8] = { 0 };

	memcpy(word, name, MIN(length, sizeof(word) - 1));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_among(word, names[i]))
			return i;
	return is_among(word, "r8* r9* r1*") ? strtoul(word + 1, NULL, 10) : REG_NONE;
}

/* From "[rax+rcx*4-0x8]", or from the number after "fs:". */
static struct memory_operand parse_address(const char *term, uint64_t next_address)
{
	struct memory_operand memory = { .base = REG_NONE, .index = REG_NONE, .scale = 1 };

	for (size_t length; *term && !strchr("],", *term); term += length) {
		bool is_negative = *term == '-';

		term += strchr("[+-", *term) != NULL;
		length = strcspn(term, "+-],");

		const char *star = memchr(term, '*', length);
		uint64_t number = strtoull(term, NULL, 16);

		if (star) {
			memory.index = intel_register(term, star - term);
			memory.scale = memory.index == REG_NONE ? 1 : star[1] - '0';
		} else if (!strncmp(term, "rip", 3)) {
			memory.displacement += (int64_t)next_address;
		} else if (term[0] == '0') {
			memory.displacement += (int64_t)(is_negative ? -number : number);
		} else {
			memory.base = intel_register(term, length);
		}
	}
	return memory;
}

struct memory_operand intel_address(const char *operand, uint64_t next_address)
{
	const char *mark = operand + strcspn(operand, "[:");
	struct memory_operand memory = parse_address(mark + (*mark == ':'), next_address);

	memory.segment = REG_NONE;
	if (*mark == ':' && strchr("fg", mark[-2]))
		memory.segment = mark[-2] == 'f' ? REG_THREAD : REG_PER_CPU;
	return memory;
}
