/* The x86-64 decoder against objdump's Intel syntax, which spells out each operand's size. */
#include <criterion/criterion.h>
#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "arch/evaluate.h"
#include "arch/intel_syntax.h"
#include "arch/listing.h"
#include "support/support.h"

#define ONLY_READ                                                                                  \
	"cmp cmps test bt push call jmp div idiv mul ucomi* comi* vucomi* vcomi* ptest "           \
	"vptest pcmpistr* pcmpestr* vpcmpistr* scas ldmxcsr vldmxcsr prefetch* clflush* fld* "     \
	"fild xlat "                                                                               \
	"fadd fsub* fmul fdiv* fcom* fiadd fisub* fimul fidiv* fxrstor* xrstor* "                  \
	"wrpkru incssp* verw"
#define ONLY_WRITE                                                                                 \
	"mov* vmov* kmov* set* stos pop pextr* vpextr* vextract* extractps fst* fnst* "            \
	"fist* stmxcsr vstmxcsr fxsave* vpmov*"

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
	struct memory_operand expected = intel_address(operand, ours->address + ours->length);
	unsigned size = size_named(operand);
	enum dwt_direction direction = !is_first || !writes_first_operand(text) ? DWT_DIRECTION_READ
				       : is_among(text, ONLY_WRITE) ? DWT_DIRECTION_WRITE
								    : DWT_DIRECTION_READ_WRITE;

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
		uint8_t reg = intel_register(operand, length);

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
	const char *text = intel_mnemonic(listed->text);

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
	compare_with_listing(EM_X86_64, format(INTEL_OBJDUMP " '%s'", path), least, false,
			     judge_x86);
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

static const char *judge_text(const struct listed *listed, const struct instruction *instruction)
{
	const char *theirs = listed->text;
	char ours[256];

	if (!is_among(theirs,
		      "mov movb movw movl movq movz* movsb* movsw* movslq movabs lea add* sub* "
		      "cmp cmpb cmpl cmpq test* neg* div* push pop clt* cqto cwtl j* set* "
		      "cmov* call nopl nopw"))
		return NULL;
	if (!dwi_arch_for_machine(EM_X86_64)->format(listed->bytes, listed->length, listed->address,
						     ours, sizeof(ours)))
		return "no text";
	if (instruction->target && instruction->target_register == REG_NONE)
		theirs = format("%.*s %#" PRIx64, (int)strcspn(theirs, " "), theirs,
				instruction->target);
	/* We keep a constant's sign, and leave out a displacement of 0. */
	if (strstr(ours, "$-") || strstr(theirs, "0x0("))
		return strncmp(ours, theirs, strcspn(theirs, " ") + 1) ? format("text is %s", ours)
								       : NULL;
	return strcmp(ours, theirs) ? format("text is %s", ours) : NULL;
}

Test(x86, common_instructions_read_as_objdump_prints_them)
{
	require_tool("gcc");
	require_tool("objdump");
	compare_with_listing(EM_X86_64,
			     "objdump -dw -j .text $(gcc -print-file-name=libc.so.6) | head -40000",
			     30000, false, judge_text);
}
