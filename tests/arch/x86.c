/* The x86-64 decoder against objdump's Intel syntax, which spells out each operand's size. */
#include <criterion/criterion.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "arch/evaluate.h"
#include "arch/listing.h"
#include "support/support.h"

#define PREFIXES                                                                                   \
	"lock rep repz repnz notrack bnd data16 cs ds ss es fs gs addr32 rex* xacquire xrelease"
#define ONLY_READ                                                                                  \
	"cmp cmps test bt push call jmp div idiv mul ucomi* comi* vucomi* vcomi* ptest "           \
	"vptest pcmpistr* pcmpestr* vpcmpistr* scas ldmxcsr vldmxcsr prefetch* clflush* fld* "     \
	"fild "                                                                                    \
	"fadd fsub* fmul fdiv* fcom* fiadd fisub* fimul fidiv* fxrstor* xrstor* "                  \
	"wrpkru incssp* verw"
#define ONLY_WRITE                                                                                 \
	"mov* vmov* kmov* set* stos pop pextr* vpextr* vextract* extractps fst* fnst* "            \
	"fist* stmxcsr vstmxcsr fxsave* vpmov*"

/* By DWARF number; a name's other sizes follow it. */
static uint8_t register_named(const char *name, size_t length)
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
			memory.index = register_named(term, star - term);
			memory.scale = memory.index == REG_NONE ? 1 : star[1] - '0';
		} else if (!strncmp(term, "rip", 3)) {
			memory.displacement += (int64_t)next_address;
		} else if (term[0] == '0') {
			memory.displacement += (int64_t)(is_negative ? -number : number);
		} else {
			memory.base = register_named(term, length);
		}
	}
	return memory;
}

/* 0 if the operand does not say. */
static unsigned size_named(const char *operand)
{
	static const struct {
		const char *name;
		unsigned size;
	} sizes[] = { { "BYTE", 1 },	 { "WORD", 2 },	    { "DWORD", 4 },
		      { "QWORD", 8 },	 { "TBYTE", 10 },   { "OWORD", 16 },
		      { "XMMWORD", 16 }, { "YMMWORD", 32 }, { "ZMMWORD", 64 } };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (is_among(operand, sizes[i].name))
			return sizes[i].size;
	return 0;
}

static bool writes_first_operand(const char *text)
{
	return !is_among(text, ONLY_READ) && !(is_among(text, "imul") && !strchr(text, ','));
}

static const char *judge_operand(const char *text, const char *operand, bool is_first,
				 const struct instruction *ours,
				 const struct memory_operand *memory)
{
	const char *mark = operand + strcspn(operand, "[:");
	struct memory_operand expected =
		parse_address(mark + (*mark == ':'), ours->address + ours->length);
	unsigned size = size_named(operand);
	enum dwt_direction direction = !is_first || !writes_first_operand(text) ? DWT_DIRECTION_READ
				       : is_among(text, ONLY_WRITE) ? DWT_DIRECTION_WRITE
								    : DWT_DIRECTION_READ_WRITE;

	expected.segment = *mark != ':'	     ? REG_NONE
			   : mark[-2] == 'f' ? REG_THREAD
			   : mark[-2] == 'g' ? REG_PER_CPU
					     : REG_NONE;
	if (memory->base != expected.base || memory->index != expected.index ||
	    memory->scale != expected.scale || memory->segment != expected.segment ||
	    memory->displacement != expected.displacement)
		return "address";
	if (size && memory->size != size && !(memory->flags & MEMORY_PREFETCH))
		return "size";
	return memory->direction != direction && !is_among(text, "xsave*") ? "direction" : NULL;
}

static const char *judge_operands(const char *text, const struct instruction *ours)
{
	const char *operands = text + strcspn(text, " ");
	uint32_t written = dwi_written_registers(ours);
	unsigned found = 0;

	for (const char *operand = operands; *operand; operand += strcspn(operand, ",")) {
		bool is_first = operand++ == operands;
		size_t length = strcspn(operand, ",");
		uint8_t reg = register_named(operand, length);

		if (is_first && reg != REG_NONE && writes_first_operand(text) &&
		    !(written >> reg & 1))
			return "written register";
		if (is_first && reg != REG_NONE && is_among(text, "cmp test bt") && written)
			return "needlessly written register";
		if (strcspn(operand, "[:") >= length || is_among(text, "lea"))
			continue;
		if (found == ours->memory_count)
			return "missing memory operand";

		const char *problem =
			judge_operand(text, operand, is_first, ours, &ours->memory[found++]);

		if (problem)
			return problem;
	}
	found += is_among(text, "push* pop popf* call ret leave");
	return found != ours->memory_count ? "number of memory operands" : NULL;
}

static const char *judge_x86(const struct listed *listed, const struct instruction *ours)
{
	const char *text = listed->text;

	while (is_among(text, PREFIXES) && strchr(text, ' '))
		text = strchr(text, ' ') + 1;
	if (is_among(text, "nop") || !strcmp(text, "xchg ax,ax"))
		return ours->is_padding && !ours->memory_count ? NULL : "padding";

	enum control control = is_among(text, "jmp")		    ? CONTROL_JUMP
			       : is_among(text, "j* loop* xbegin")  ? CONTROL_BRANCH
			       : is_among(text, "call")		    ? CONTROL_CALL
			       : is_among(text, "ret")		    ? CONTROL_RETURN
			       : is_among(text, "ud2 ud1 int3 hlt") ? CONTROL_TRAP
								    : CONTROL_NEXT;

	if (ours->control != control)
		return "control";
	if (control == CONTROL_TRAP)
		return NULL;
	if (control != CONTROL_NEXT && ours->target_register == REG_NONE &&
	    ours->target != strtoull(strchr(text, ' '), NULL, 16))
		return "target";
	return judge_operands(text, ours);
}

static void compare_file(const char *path, size_t least)
{
	require_tool("objdump");
	compare_with_listing(EM_X86_64, format("objdump -d -M intel --insn-width=16 '%s'", path),
			     least, false, judge_x86);
}

Test(x86, rare_forms_agree_with_objdump)
{
	compare_file(fixture_path("arch/forms_x86.gcc-O2"), 70);
}

/* DWTYPE_X86_FILE names another file to compare. */
Test(x86, all_of_libc_agrees_with_objdump)
{
	const char *path = getenv("DWTYPE_X86_FILE");

	require_tool("gcc");
	compare_file(path ? path : output_of("gcc -print-file-name=libc.so.6 | tr -d '\\n'"),
		     100000);
}
