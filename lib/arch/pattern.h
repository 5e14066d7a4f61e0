/*
 * Decoding by tables with a row for each mnemonic, for machines with regular encodings. A row's
 * syntax gives its text, and tells which registers an instruction that is not modelled touches.
 */
#ifndef DWT_ARCH_PATTERN_H
#define DWT_ARCH_PATTERN_H

#include "arch/emit.h"
#include "arch/line.h"

struct decoding {
	uint32_t word;
	uint32_t prefix; /* a word before it that belongs to the same instruction, or 0 */
	const struct pattern *pattern;
	struct instruction *out;
};

struct pattern {
	uint32_t mask, value;
	const char *syntax; /* such as "add %d,%s,%t"; the machine says what each letter means */
	void (*handle)(const struct decoding *at); /* NULL if the encoding is not valid */
	uint8_t kind, size;			   /* the handler says what they mean */
};

/* Bits high to low of the word, where bit 0 is the least significant. */
static inline unsigned bits_of(uint32_t word, unsigned high, unsigned low)
{
	return (word >> low) & low_bits(high - low + 1);
}

/* The first row that matches. A table ends with one that matches every word. */
static inline const struct pattern *find_pattern(const struct pattern *row, uint32_t word)
{
	while ((word & row->mask) != row->value)
		row++;
	return row;
}

typedef void field_printer(const struct decoding *at, char letter, struct assembly_line *line);

static inline void print_syntax(const struct decoding *at, field_printer *print_field,
				struct assembly_line *line)
{
	for (const char *next = at->pattern->syntax; *next; next++) {
		if (*next == '%')
			print_field(at, *++next, line);
		else
			dwi_line_print(line, "%c", *next);
	}
}

#endif
