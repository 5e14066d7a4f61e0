#include "arch/listing.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/emit.h"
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

/* "ADDRESS:\tBYTES\tTEXT", where BYTES are single ones, or one little-endian number. */
static bool parse_line(char *line, struct listed *listed)
{
	char *next, *text;

	listed->address = strtoull(line, &next, 16);
	if (next == line || strncmp(next, ":\t", 2) != 0 || !(text = strchr(next + 2, '\t')))
		return false;
	*text++ = '\0';
	listed->length = 0;
	for (next += 2; next[strspn(next, " ")] && listed->length < sizeof(listed->bytes);) {
		const char *digits = next + strspn(next, " ");
		uint64_t value = strtoull(digits, &next, 16);

		for (ptrdiff_t i = 0; i < (next - digits) / 2; i++)
			listed->bytes[listed->length++] = value >> (8 * i);
	}
	listed->text = text;
	if (strstr(text, "(bad)") || strstr(text, "undefined"))
		return false;
	tidy_text(text);
	return text[0] != '.';
}

bool next_listed(char **lines, struct listed *listed)
{
	for (char *line; (line = strsep(lines, "\n"));)
		if (parse_line(line, listed))
			return true;
	return false;
}

struct operand_list split_operands(const char *text)
{
	struct operand_list list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(list.items); i++)
		list.items[i] = "";
	for (const char *next = strchr(text, ' '); next && list.count < ARRAY_SIZE(list.items);
	     next = strpbrk(next + 1, ",("))
		list.items[list.count++] = next + 1;
	return list;
}

uint32_t registers_read(const struct instruction *instruction)
{
	uint64_t read = instruction->reads, written = 0;

	for (unsigned i = 0; i < instruction->memory_count; i++)
		read |= register_bit(instruction->memory[i].base) |
			register_bit(instruction->memory[i].index);
	for (const struct op *op = instruction->ops; op < instruction->ops + instruction->op_count;
	     op++) {
		read |= (register_bit(op->a) | register_bit(op->b)) & ~written;
		written |= register_bit(op->dst);
	}
	return read;
}

const char *text_of_listed(unsigned machine, const struct listed *listed)
{
	static char text[96];
	char *prefix;

	if (!dwi_arch_for_machine(machine)->format(listed->bytes, listed->length, listed->address,
						   text, sizeof(text)))
		return "";
	prefix = strstr(text, "0x");
	if (prefix && text[0] != '.' && !strstr(listed->text, "0x"))
		memmove(prefix, prefix + 2, strlen(prefix + 1));
	return text;
}

const char *libc_to_compare(const char *triplet, const char *package)
{
	const char *path = getenv("DWTYPE_COMPARED_FILE");

	if (!path)
		path = format("/usr/%s/lib/libc.so.6", triplet);
	if (access(path, R_OK) != 0)
		skip_for_lack_of(package);
	return path;
}

void compare_with_listing(unsigned machine, const char *command, size_t least, bool may_refuse,
			  judge *compare)
{
	const struct arch *arch = dwi_arch_for_machine(machine);
	size_t compared = 0, refused = 0, wrong = 0;
	char *lines = (char *)output_of("%s", command);
	struct listed listed;

	while (next_listed(&lines, &listed)) {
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
