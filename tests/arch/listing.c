#include "arch/listing.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

bool is_among(const char *word, const char *words)
{
	size_t word_length = strcspn(word, " ");

	for (size_t length; (length = strcspn(words, " "));
	     words += length + (words[length] == ' ')) {
		bool is_prefix = words[length - 1] == '*';

		if ((is_prefix || length == word_length) &&
		    !strncmp(word, words, length - is_prefix))
			return true;
	}
	return false;
}

static void tidy_text(char *text)
{
	static const char *const comments[] = { " <", " //", " ;", " # " };
	char *end = text;

	for (const char *next = text; *next; next++)
		if (!strchr(" \t\n", *next))
			*end++ = *next;
		else if (end > text && end[-1] != ' ')
			*end++ = ' ';
	end[end > text && end[-1] == ' ' ? -1 : 0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(comments); i++)
		if ((end = strstr(text, comments[i])))
			*end = '\0';
}

/* "ADDRESS:\tBYTES\tTEXT", where BYTES are single ones, or one little-endian word. */
static bool parse_line(char *line, unsigned unit, struct listed *listed)
{
	char *next, *text;

	listed->address = strtoull(line, &next, 16);
	if (next == line || strncmp(next, ":\t", 2) != 0 || !(text = strchr(next + 2, '\t')))
		return false;
	*text++ = '\0';
	listed->length = 0;
	for (next += 2; next[strspn(next, " ")] && listed->length < sizeof(listed->bytes);) {
		uint64_t value = strtoull(next, &next, 16);

		for (unsigned i = 0; i < unit; i++)
			listed->bytes[listed->length++] = value >> (8 * i);
	}
	listed->text = text;
	if (strstr(text, "(bad)") || strstr(text, "undefined"))
		return false;
	tidy_text(text);
	return text[0] != '.';
}

bool next_listed(char **lines, unsigned unit, struct listed *listed)
{
	for (char *line; (line = strsep(lines, "\n"));)
		if (parse_line(line, unit, listed))
			return true;
	return false;
}

void compare_with_listing(unsigned machine, const char *command, size_t least, bool may_refuse,
			  judge *compare)
{
	const struct arch *arch = dwi_arch_for_machine(machine);
	size_t compared = 0, refused = 0, wrong = 0;
	char *lines = (char *)output_of("%s", command);
	struct listed listed;

	while (next_listed(&lines, arch->instruction_alignment, &listed)) {
		struct instruction instruction;
		const char *problem = "not decoded";

		if (arch->decode(listed.bytes, listed.length, listed.address, &instruction)) {
			problem = instruction.length != listed.length
					  ? "length"
					  : compare(&listed, &instruction);
		} else if (may_refuse) {
			refused++;
			continue;
		}
		compared++;
		if (problem && wrong++ < 20)
			fprintf(stderr, "%" PRIx64 ": %s: %s\n", listed.address, listed.text,
				problem);
	}
	cr_log_info("%zu compared, %zu differ, %zu not known", compared, wrong, refused);
	cr_assert_eq(wrong, 0, "%zu of %zu instructions differ from objdump's", wrong, compared);
	cr_assert_geq(compared, least);
}
