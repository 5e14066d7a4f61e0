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

/* Takes the next instruction off objdump's output, whose bytes are printed `unit` at a time. */
bool next_listed(char **lines, unsigned unit, struct listed *listed);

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
