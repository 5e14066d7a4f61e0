/* The System V calling convention. */
#include "arch/x86_64/machine.h"
#include "base/util.h"

enum {
	FLOAT_ARGUMENTS = 8
};

/* What travels in one word of a value. Where leaves share a word, the later class wins. */
enum word_class {
	WORD_EMPTY,
	WORD_FLOAT,
	WORD_INTEGER,
};

struct classes {
	enum {
		IN_DOUBT,
		IN_MEMORY,
		IN_FLOATS, /* or for long double on the x87 stack; in no general register anyway */
		IN_WORDS,
	} where;
	enum word_class words[ABI_MAX_WORDS];
};

/* Types cannot tell long double from _Float128, nor whether AVX was enabled. */
static bool has_wide_float(const struct abi_type *type)
{
	for (unsigned i = 0; i < type->leaf_count; i++)
		if (type->leaves[i].kind != LEAF_INTEGER && type->leaves[i].size > ABI_WORD)
			return true;
	return false;
}

static struct classes classify_words(const struct abi_type *type)
{
	struct classes classes = { IN_WORDS, { WORD_EMPTY, WORD_EMPTY } };

	for (unsigned i = 0; i < type->leaf_count; i++) {
		const struct abi_leaf *leaf = &type->leaves[i];
		enum word_class class = leaf->kind == LEAF_INTEGER ? WORD_INTEGER : WORD_FLOAT;

		if (leaf->is_misaligned)
			classes.where = IN_MEMORY;
		for (unsigned word = leaf->offset / ABI_WORD;
		     word * ABI_WORD < leaf->offset + leaf->size; word++)
			classes.words[word] = MAX(classes.words[word], class);
	}
	/*
	 * A word without members may hold an unnamed bit-field, which no debug information shows.
	 */
	if (classes.where == IN_WORDS && type->size > 1 &&
	    (!classes.words[0] ||
	     (type->size > ABI_WORD && !classes.words[1] && !type->is_pair_aligned)))
		classes.where = IN_DOUBT;
	return classes;
}

static struct classes classify(const struct abi_type *type)
{
	if (type->class == ARGUMENT_UNKNOWN)
		return (struct classes){ .where = IN_DOUBT };
	if (has_wide_float(type) && type->size == ABI_PAIR)
		return (struct classes){ .where = type->leaf_count == 1 ? IN_FLOATS : IN_DOUBT };
	if (type->size > ABI_PAIR)
		return (struct classes){ .where = IN_MEMORY };
	return classify_words(type);
}

static struct abi_place place_result(struct abi_cursor *cursor, const struct abi_type *type)
{
	struct abi_place place = dwi_abi_nowhere(PASSED_IN_WORDS);
	struct classes classes = classify(type);
	bool is_wide_number =
		type->size > ABI_PAIR && has_wide_float(type) &&
		(type->class == ARGUMENT_SCALAR || type->leaves[0].size == type->size);

	if (type->class != ARGUMENT_BY_ADDRESS && (classes.where == IN_DOUBT || is_wide_number))
		return dwi_abi_nowhere(PASSED_UNKNOWN);
	if (type->class == ARGUMENT_BY_ADDRESS || classes.where == IN_MEMORY) {
		cursor->general++;
		return dwi_abi_place(PASSED_BY_ADDRESS, X86_RDI, X86_RAX);
	}
	for (unsigned i = 0, taken = 0; i < ABI_MAX_WORDS; i++)
		if (classes.words[i] == WORD_INTEGER)
			place.registers[i] = dwi_arch_x86.results[taken++];
	return place;
}

static unsigned count_words(const struct classes *classes, enum word_class class)
{
	return (classes->words[0] == class) + (classes->words[1] == class);
}

static struct abi_place place_words(struct abi_cursor *cursor, const struct abi_type *type,
				    const struct classes *classes)
{
	unsigned integers = count_words(classes, WORD_INTEGER);
	unsigned floats = count_words(classes, WORD_FLOAT);
	struct abi_place place = dwi_abi_nowhere(PASSED_IN_WORDS);

	/* Before version 18, clang split a 128-bit integer between a register and the stack. */
	if (cursor->general + integers > dwi_arch_x86.argument_count)
		return dwi_abi_nowhere(type->class == ARGUMENT_SCALAR ? PASSED_UNKNOWN
								      : PASSED_ELSEWHERE);
	/* Our count of floating-point registers may be too high: see has_wide_float(). */
	if (floats && cursor->floating + floats > FLOAT_ARGUMENTS && integers)
		return dwi_abi_nowhere(PASSED_UNKNOWN);
	cursor->floating += floats;
	for (unsigned i = 0; i < ABI_MAX_WORDS; i++)
		if (classes->words[i] == WORD_INTEGER)
			place.registers[i] = dwi_arch_x86.arguments[cursor->general++];
	return place;
}

static struct abi_place place_argument(struct abi_cursor *cursor, const struct abi_type *type)
{
	struct classes classes = classify(type);

	if (type->class == ARGUMENT_BY_ADDRESS)
		return cursor->general < dwi_arch_x86.argument_count
			       ? dwi_abi_place(PASSED_BY_ADDRESS,
					       dwi_arch_x86.arguments[cursor->general++], REG_NONE)
			       : dwi_abi_nowhere(PASSED_ELSEWHERE);
	if (classes.where == IN_WORDS)
		return place_words(cursor, type, &classes);
	cursor->floating += has_wide_float(type);
	return dwi_abi_nowhere(classes.where == IN_DOUBT ? PASSED_UNKNOWN : PASSED_ELSEWHERE);
}

const struct abi dwi_x86_abi = {
	.place_result = place_result,
	.place_argument = place_argument,
	.sequence = { X86_RAX, X86_RBX, X86_RCX, X86_RDI, X86_RSI, 8, 9, 10, 11 },
	.sequence_length = 9,
	.sequence_floats = 15,
	.task_register = 14,
	.closure_register = X86_RDX,
	.barrier_register = 11,
};
