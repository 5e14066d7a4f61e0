/* The RISC-V decoder against objdump: what objdump's text implies must be what we decode. */
#include <criterion/criterion.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/evaluate.h"
#include "arch/listing.h"
#include "support/support.h"

#define PREFIX "riscv64-linux-gnu-"
#define LOADS "lb lbu lh lhu lw lwu ld flh flw fld flq lr.* prefetch.r prefetch.w vl*"
#define STORES "sb sh sw sd fsh fsw fsd fsq sc.* cbo.zero " VECTOR_STORES
#define VECTOR_STORES                                                                              \
	"vse8* vse16* vse32* vse64* vsse* vssseg* vsux* vsox* vsm.v vs1r* vs2r* vs4r* vs8r*"
#define BRANCHES "beq* bne* blt* bge* bgt* ble*"
/* Other names for instructions, which we do without. */
#define ALIASES "bgez bgtz blez bltz sgtz sltz snez fmv.* fence* pause csr* fr* fs* rd* prefetch.i"

/* 0 for the zero register, and for what is no general register. */
static uint32_t bit_named(const char *name)
{
	static const char *const names[] = { "zero", "ra", "sp",  "gp",	 "tp", "t0", "t1", "t2",
					     "s0",   "s1", "a0",  "a1",	 "a2", "a3", "a4", "a5",
					     "a6",   "a7", "s2",  "s3",	 "s4", "s5", "s6", "s7",
					     "s8",   "s9", "s10", "s11", "t3", "t4", "t5", "t6" };
	size_t length = strcspn(name, ",)");

	for (unsigned i = 1; length < 4 && i < ARRAY_SIZE(names); i++)
		if (!strncmp(name, names[i], length) && !names[i][length])
			return UINT32_C(1) << i;
	return 0;
}

static unsigned expected_size(const char *text)
{
	const char *dot = strchr(text, '.');

	if (is_among(text, "prefetch* vlm.v vsm.v vlux* vlox* vsux* vsox*"))
		return 1;
	if (is_among(text, "cbo.zero"))
		return 64;
	if (text[0] == 'v') {
		while (*--dot != 'e' && dot > text)
			;
		return dot > text ? strtoul(dot + 1, NULL, 10) / 8 : 1;
	}
	return 1U << strcspn("bhwdq", (char[]){ dot ? dot[1] : text[1 + (text[0] == 'f')], 0 });
}

static const char *judge_memory(const char *text, const struct instruction *ours)
{
	const struct memory_operand *memory = &ours->memory[0];
	const char *open = strchr(text, '('), *number = open;
	unsigned direction =
		!open ? 0
		      : (is_among(text, LOADS " amo*") ? DWT_DIRECTION_READ : 0) |
				(is_among(text, STORES " amo*") ? DWT_DIRECTION_WRITE : 0);

	if (ours->memory_count != !!direction)
		return "number of memory operands";
	if (!direction)
		return NULL;
	while (!strchr(" ,", number[-1]))
		number--;
	if (memory->direction != direction || memory->size != expected_size(text) ||
	    !(memory->flags & MEMORY_ATOMIC) != !is_among(text, "amo* lr.* sc.*"))
		return "kind of access";
	if ((memory->base == REG_NONE ? 0 : UINT32_C(1) << memory->base) != bit_named(open + 1) ||
	    memory->index != REG_NONE || memory->displacement != strtoll(number, NULL, 10))
		return "address";
	return NULL;
}

static const char *judge_registers(const char *text, const struct instruction *ours)
{
	struct operand_list operands = split_operands(text);
	unsigned count = operands.count - is_among(text, BRANCHES " j jal");
	bool links_by_default = is_among(text, "jal jalr") && !strchr(text, ',');
	bool writes_first = !links_by_default &&
			    !is_among(text, BRANCHES " j jr sb sh sw sd cbo.*") &&
			    !(is_among(text, "fscsr fsrm fsflags") && count == 1);
	uint32_t read = 0, written = links_by_default ? bit_named("ra") : 0;

	for (unsigned i = 0; i < count; i++)
		*(!i && writes_first ? &written : &read) |= bit_named(operands.items[i]);
	if (is_among(text, "ecall ret"))
		return NULL;
	if (is_among(text, "jal jalr") && written == bit_named("t0"))
		written |= bit_named("sp");
	return dwi_written_registers(ours) != written ? "written registers"
	       : registers_read(ours) != read	      ? "read registers"
						      : NULL;
}

static const char *judge_control(const char *text, const struct instruction *ours)
{
	struct operand_list operands = split_operands(text);
	bool calls = !strchr(text, ',') || strstr(text, " t0,");
	enum control expected = is_among(text, "jal jalr") ? (calls ? CONTROL_CALL : CONTROL_JUMP)
				: is_among(text, "j jr")   ? CONTROL_JUMP
				: is_among(text, BRANCHES) ? CONTROL_BRANCH
				: is_among(text, "ret sret mret") ? CONTROL_RETURN
				: is_among(text, "ebreak unimp")  ? CONTROL_TRAP
								  : CONTROL_NEXT;

	if (ours->control != expected)
		return "control";
	if (is_among(text, BRANCHES " j jal") &&
	    ours->target != strtoull(operands.items[operands.count - 1], NULL, 16))
		return "target";
	return NULL;
}

/* Some versions of objdump leave the i off a form with an immediate. A rounding mode may follow. */
static bool is_same_text(const char *ours, const char *theirs)
{
	for (; *ours; ours++) {
		if (*ours == *theirs)
			theirs++;
		else if (*ours != 'i')
			return false;
	}
	return !*theirs || !strncmp(theirs, ",r", 2);
}

static const char *judge_text(const struct listed *listed, const struct instruction *decoded)
{
	const char *ours = text_of_listed(EM_RISCV, listed);

	if (ours[0] == '.')
		return is_among(listed->text, "f* v* csr* cbo.* rd* sfence* wfi") &&
				       (!decoded->memory_count || listed->text[0] == 'v')
			       ? NULL
			       : "no text";
	if (is_among(ours, "mv sext.w") && decoded->length == 2 && is_among(listed->text, "add*"))
		return strcmp(strrchr(listed->text, ','), ",0") ? "text" : NULL;
	return is_same_text(ours, listed->text) ||
			       (!decoded->memory_count && is_among(listed->text, ALIASES))
		       ? NULL
		       : format("text is %s", ours);
}

static const char *judge_riscv(const struct listed *listed, const struct instruction *ours)
{
	const char *problem;

	/* objdump shows only hints and reserved encodings in their compressed form. */
	if (is_among(listed->text, "c.*") || strstr(listed->text, ",unknown"))
		return NULL;
	problem = judge_memory(listed->text, ours);
	if (!problem)
		problem = judge_registers(listed->text, ours);
	if (!problem)
		problem = judge_control(listed->text, ours);
	return problem ? problem : judge_text(listed, ours);
}

Test(riscv64, all_of_libc_agrees_with_objdump)
{
	require_tool(PREFIX "objdump");
	compare_with_listing(EM_RISCV,
			     format(PREFIX "objdump -d '%s'",
				    libc_to_compare("riscv64-linux-gnu", "libc6-riscv64-cross")),
			     100000, false, judge_riscv);
}

/* Most of the bits that tell instructions apart are zero in valid ones. */
static uint32_t random_word(uint64_t *seed)
{
	uint32_t word = next_random(seed), sparse = next_random(seed);

	word &= sparse % 2 ? UINT32_MAX : sparse | 0x000fffff;
	return word % 32 >= 28 ? (word & ~0x10U) | 3 : word | 3;
}

Test(riscv64, all_compressed_and_random_instructions_agree_with_objdump)
{
	const char *source = scratch_path("words.s"), *object = scratch_path("words.o");
	uint64_t seed = 5;
	FILE *file;

	require_tool(PREFIX "as");
	cr_assert_not_null(file = fopen(source, "w"));
	for (unsigned half = 0; half <= UINT16_MAX; half++)
		fprintf(file, ".insn %#x\n", half % 4 == 3 ? random_word(&seed) : half);
	for (unsigned i = 0; i < 40000; i++)
		fprintf(file, ".insn %#x\n", random_word(&seed));
	cr_assert_eq(fclose(file), 0);
	output_of(PREFIX
		  "as -march=rv64gqcv_zba_zbb_zbs_zfh_zicbom_zicbop_zicboz '%s' -o '%s' && " PREFIX
		  "strip '%s'",
		  source, object, object);
	/* objdump takes any word that it does not know for the macro vmsge. */
	compare_with_listing(EM_RISCV, format(PREFIX "objdump -d '%s' | grep -v vmsge", object),
			     60000, false, judge_riscv);
}

/* Debian 12's objdump does not know these, but clang assembles them. */
Test(riscv64, newer_extensions_read_as_they_were_written)
{
	static const struct {
		const char *text;
		unsigned length;
	} forms[] = {
		{ "lbu a0,1(a1)", 2 },	      { "lhu s0,2(a5)", 2 },
		{ "lh a2,2(s1)", 2 },	      { "sb a3,3(a4)", 2 },
		{ "sh a4,2(a0)", 2 },	      { "zext.b a1,a1", 2 },
		{ "sext.b a2,a2", 2 },	      { "zext.h a3,a3", 2 },
		{ "sext.h a4,a4", 2 },	      { "zext.w a5,a5", 2 },
		{ "not s0,s0", 2 },	      { "mul s1,s1,a0", 2 },
		{ "czero.eqz a0,a1,a2", 4 },  { "czero.nez t0,t1,t2", 4 },
		{ "amoadd.b a0,a1,(a2)", 4 }, { "amoswap.h.aq a0,a1,(a2)", 4 },
		{ "amocas.d a0,a1,(a2)", 4 }, { "amocas.q a0,a2,(a4)", 4 },
	};
	const char *source = "", *object = scratch_path("forms.o");
	const uint8_t *bytes;
	size_t size, done = 0;

	require_tool("clang-19");
	require_tool(PREFIX "objcopy");
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		source = format("%s%s;", source, forms[i].text);
	output_of("echo '%s' | clang-19 --target=riscv64 -menable-experimental-extensions "
		  "-march=rv64gc_zba_zbb_zcb_zicond_zabha_zacas1p0 -c -xassembler - -o '%s' "
		  "&& " PREFIX "objcopy -O binary -j .text '%s'",
		  source, object, object);
	bytes = (const uint8_t *)read_file(object, &size);
	for (size_t i = 0; i < ARRAY_SIZE(forms); done += forms[i++].length) {
		char text[64];

		cr_assert_leq(done + forms[i].length, size);
		cr_assert(dwi_arch_for_machine(EM_RISCV)->format(bytes + done, forms[i].length, 0,
								 text, sizeof(text)));
		cr_expect_str_eq(text, forms[i].text);
	}
}
