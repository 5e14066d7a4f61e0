/* objdump's listing of a file, as the judge of a decoder. */
#ifndef DWT_TESTS_ARCH_LISTING_H
#define DWT_TESTS_ARCH_LISTING_H

#include "arch/arch.h"

struct listed {
	uint64_t address;
	uint8_t bytes[16];
	size_t length;
	const char *text; /* with single spaces, and without symbols and comments */
};

/* Takes the next instruction off objdump's output. */
bool next_listed(char **lines, struct listed *listed);

/* What follows the mnemonic, split at commas and opening parentheses. */
struct operand_list {
	const char *items[6]; /* each runs on to the end of the text; those past the count are "" */
	unsigned count;
};

struct operand_list split_operands(const char *text);

/* The general registers whose values before the instruction matter to it. */
uint32_t registers_read(const struct instruction *instruction);

/* Our text, until the next call; without the 0x of an address if objdump leaves that off. */
const char *text_of_listed(unsigned machine, const struct listed *listed);

/* The C library for that cross compiler, or the file that DWTYPE_COMPARED_FILE names. */
const char *libc_to_compare(const char *triplet, const char *package);

/* NULL if the decoded instruction agrees with the listed one; else what differs. */
typedef const char *judge(const struct listed *listed, const struct instruction *instruction);

/*
 * Decodes all that the objdump command lists, and fails the test on a disagreement or on fewer
 * than `least` instructions. Encodings that we do not know are passed over if may_refuse.
 */
void compare_with_listing(unsigned machine, const char *command, size_t least, bool may_refuse,
			  judge *compare);

/* Whether the word is among the space-separated ones; one that ends in * is a prefix. */
bool is_among(const char *word, const char *words);

#endif
