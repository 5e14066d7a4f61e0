/* The PowerPC decoder against objdump: what objdump's text implies must be what we decode. */
#include <criterion/criterion.h>
#include <ctype.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "arch/evaluate.h"
#include "arch/listing.h"
#include "support/support.h"

#define OBJDUMP "powerpc64le-linux-gnu-objdump"
#define LISTING OBJDUMP " --insn-width=8 -M power10"
#define NO_ACCESS "li lis lwsync lvsl lvsr lxvkq lnia pla pli stop"
#define UPDATES "lwat ldat stwat stdat"
#define NO_BRANCH "bcd* bpermd brd brh brw"
/* Those whose first operand is a general register that they read. */
#define READ_FIRST "st* pst* cmp* mt* tw* td* dcb* icb* tabort* treclaim. hash*"
/* Other names for instructions, and hints, which we do without. */
#define ALIASES                                                                                    \
	"not not. sldi* srdi* slwi* srwi* clrr* rot* isel* mf* mt* dcbt* dcbzl sc scv bc bc+ bc- " \
	"bcl bcl+ bcl- xnop yield mdoio "                                                          \
	"mdoom miso exser"

static uint32_t bit_named(const char *name)
{
	return name[0] == 'r' && isdigit(name[1]) ? UINT32_C(1) << strtoul(name + 1, NULL, 10) : 0;
}

static uint32_t bit_of(uint8_t reg)
{
	return reg == REG_NONE ? 0 : UINT32_C(1) << reg;
}

static unsigned expected_direction(const char *text)
{
	if (is_among(text, NO_ACCESS))
		return 0;
	return (is_among(text, "l* pl* dcbt* hashchk " UPDATES) ? DWT_DIRECTION_READ : 0) |
	       (is_among(text, "st* pst* dcbz* hashst " UPDATES) ? DWT_DIRECTION_WRITE : 0);
}

static unsigned expected_size(const char *text)
{
	static const struct {
		const char *data;
		unsigned size;
	} sizes[] = {
		{ "b* veb* xsib* xvrb* xvl*", 1 },
		{ "h* veh* xsih* xvrh*", 2 },
		{ "w* fs* fiw* vew* xsiw* xssp* xvws* xvrw*", 4 },
		{ "d* fd* xsd* xvds* xvrd*", 8 },
		{ "xvp*", 32 },
	};

	if (is_among(text, "dcb* hash*"))
		return text[0] == 'h' ? 8 : text[3] == 'z' ? 128 : 1;
	text += text[0] == 'p';
	text += text[0] == 'l' ? 1 : 2;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (is_among(text, sizes[i].data))
			return sizes[i].size;
	return 16;
}

static const char *judge_address(const struct listed *listed, const struct memory_operand *memory)
{
	struct operand_list operands = split_operands(listed->text);
	const char *const *address = operands.items + !is_among(listed->text, "dcb*");
	uint32_t base = bit_named(address[0]), index = bit_named(address[1]);
	uint64_t displacement = strtoll(address[0], NULL, 10);

	if (is_among(listed->text, "lxvl* stxvl*"))
		index = 0;
	if (listed->text[0] == 'p' && !strchr(listed->text, '('))
		displacement += listed->address;
	if (bit_of(memory->base) != (base ? base : index) ||
	    bit_of(memory->index) != (base ? index : 0))
		return "base or index";
	return (uint64_t)memory->displacement != displacement ? "displacement" : NULL;
}

static const char *judge_memory(const struct listed *listed, const struct instruction *ours)
{
	const struct memory_operand *memory = &ours->memory[0];
	const char *text = listed->text;

	if (ours->memory_count != !!expected_direction(text))
		return "number of memory operands";
	if (!ours->memory_count)
		return NULL;
	if (memory->direction != expected_direction(text) || memory->size != expected_size(text) ||
	    !(memory->flags & MEMORY_ATOMIC) !=
		    !(strstr(text, "arx ") || strstr(text, "cx. ") || is_among(text, UPDATES)))
		return "kind of access";
	return judge_address(listed, memory);
}

static const char *judge_registers(const char *text, const struct instruction *ours)
{
	struct operand_list operands = split_operands(text);
	uint32_t first = bit_named(operands.items[0]), read = 0, written = 0;

	for (unsigned i = 1; i < operands.count; i++)
		read |= bit_named(operands.items[i]);
	if (is_among(text, "lq lqarx plq stq stqcx. pstq"))
		first |= first << 1;
	*(is_among(text, READ_FIRST) && !is_among(text, "cmpb") ? &read : &written) |= first;
	if (ours->memory_count && (strstr(text, "u ") || strstr(text, "ux ")))
		written |= bit_of(ours->memory[0].base);
	/* These leave the register as the analysis takes it to be. */
	if (!strcmp(text, "ld r2,24(r1)") || !strcmp(text, "ori r2,r2,0"))
		return dwi_written_registers(ours) ? "written registers" : NULL;
	if (!operands.count || is_among(text, "sc scv"))
		return NULL;
	if (dwi_written_registers(ours) != written)
		return "written registers";
	return !is_among(text, "v* mtvsr* t* hash*") && (read & ~registers_read(ours))
		       ? "read registers"
		       : NULL;
}

/* Whatever may change cr0 must say so, or an earlier comparison would be taken for the branch's. */
static const char *judge_flags(const char *text, const struct instruction *ours)
{
	const char *first = split_operands(text).items[0];
	bool compares = false,
	     is_other_field = strstr(first, "cr") == first + (first[0] == '4' ? 2 : 0) &&
			      strncmp(first, "cr0", 3) != 0;
	bool must = first[0] && first[-2] == '.' && !is_among(text, "v* f* x* d* bcd* mffs* mtfs*");

	for (unsigned i = 0; i < ours->op_count; i++)
		compares |= ours->ops[i].kind == OP_COMPARE;
	must |= !is_other_field && !is_among(text, "cmpb") &&
		is_among(
			text,
			"cmp* fcmp* ft* cr* mcr* mtcr* xscmpu* xscmpo* xstst* xstd* vcmpuq vcmpsq");
	return must && !compares ? "flags" : NULL;
}

static const char *judge_control(const char *text, const struct instruction *ours)
{
	struct operand_list operands = split_operands(text);
	size_t length = strcspn(text, " +-");
	bool is_branch = text[0] == 'b' && !is_among(text, NO_BRANCH),
	     is_absolute = text[length - 1] == 'a';
	bool is_direct = is_branch && !strstr(text, "lr") && !strstr(text, "ctr");
	enum control expected = !is_branch ? (is_among(text, "trap attn")	  ? CONTROL_TRAP
					      : is_among(text, "rf* hrfid urfid") ? CONTROL_RETURN
										  : CONTROL_NEXT)
				: text[length - 1 - is_absolute] == 'l' ? CONTROL_CALL
				: is_among(text, "b ba bctr")		? CONTROL_JUMP
				: is_among(text, "blr")			? CONTROL_RETURN
									: CONTROL_BRANCH;

	/* objdump has no names for the odder options, with which it may be taken always. */
	if (ours->control != expected && !is_among(text, "bc bc+ bc- bca* bcl* bcctr*"))
		return "control";
	return is_direct && !is_absolute &&
			       ours->target !=
				       strtoull(operands.items[operands.count - 1], NULL, 16)
		       ? "target"
		       : NULL;
}

static const char *judge_ppc(const struct listed *listed, const struct instruction *ours)
{
	const char *problem = judge_memory(listed, ours);

	if (!problem)
		problem = judge_registers(listed->text, ours);
	if (!problem)
		problem = judge_flags(listed->text, ours);
	return problem ? problem : judge_control(listed->text, ours);
}

static const char *judge_with_text(const struct listed *listed, const struct instruction *decoded)
{
	const char *problem = judge_ppc(listed, decoded), *ours = text_of_listed(EM_PPC64, listed);
	const char *text = listed->text;
	size_t length = strcspn(ours, " ");

	/* Nor do we mark a branch as absolute, or round the first register of a pair. */
	if (problem || is_among(text, ALIASES " plq pstq") ||
	    (text[0] == 'b' && listed->bytes[0] & 2) || (ours[0] == '.' && !decoded->memory_count))
		return problem;
	/* We leave out the hints of branches and of reservations. */
	if (!strncmp(ours, text, length)) {
		text += length + strspn(text + length, "+-");
		if (!strcmp(ours + length, text) || !strcmp(format("%s,1", ours + length), text))
			return NULL;
	}
	return format("text is %s", ours);
}

Test(ppc64, all_of_libc_agrees_with_objdump)
{
	require_tool(OBJDUMP);
	compare_with_listing(EM_PPC64,
			     format(LISTING " -d '%s'", libc_to_compare("powerpc64le-linux-gnu",
									"libc6-ppc64el-cross")),
			     100000, false, judge_with_text);
}

Test(ppc64, random_words_agree_with_objdump)
{
	static const uint8_t crowded[] = { 1, 4, 19, 31, 31, 31, 60, 63 };
	static uint32_t words[200000];
	const char *path = scratch_path("words");
	uint64_t seed = 31;

	require_tool(OBJDUMP);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		uint32_t word = next_random(&seed),
			 opcode = i % 2 ? word >> 26 : crowded[word >> 29];

		/* Many have a field of registers that must be zero, and a prefix has reserved bits.
		 */
		word &= opcode == 1 ? 0x0213ffff
				    : ~(UINT32_C(31) << (11 + 5 * (next_random(&seed) % 4)));
		words[i] = opcode << 26 | (word & 0x03ffffff);
	}
	write_file(path, words, sizeof(words));
	compare_with_listing(EM_PPC64,
			     format(LISTING " -D -b binary -m powerpc:common64 -EL '%s'", path),
			     ARRAY_SIZE(words) / 4, true, judge_with_text);
}
