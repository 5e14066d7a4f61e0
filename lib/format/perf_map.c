#include "format/perf_map.h"

#include <string.h>

struct file_span {
	const char *next, *end;
};

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\r';
}

static void trim(struct file_span *text)
{
	while (text->next < text->end && is_blank(*text->next))
		text->next++;
	while (text->next < text->end && is_blank(text->end[-1]))
		text->end--;
}

static void skip_prefix(struct file_span *text, const char *prefix)
{
	size_t length = strlen(prefix);

	if ((size_t)(text->end - text->next) >= length && memcmp(text->next, prefix, length) == 0)
		text->next += length;
}

static int hex_digit(char character)
{
	if (character >= '0' && character <= '9')
		return character - '0';
	character |= 'a' - 'A';
	return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

/* A hexadecimal number and the blanks after it. The bytes have no NUL that strtoull could use. */
static bool read_number(struct file_span *line, uint64_t *number)
{
	const char *start;

	skip_prefix(line, "0x");
	skip_prefix(line, "0X");
	*number = 0;
	for (start = line->next; line->next < line->end && !is_blank(*line->next); line->next++) {
		int digit = hex_digit(*line->next);

		if (digit < 0 || *number >> 60)
			return false;
		*number = *number << 4 | digit;
	}
	if (line->next == start)
		return false;
	trim(line);
	return true;
}

static bool read_entry(struct file_span line, struct perf_map_entry *entry)
{
	if (!read_number(&line, &entry->address) || !read_number(&line, &entry->size))
		return false;
	entry->name = line.next;
	entry->name_length = line.end - line.next;
	return entry->name_length && entry->size <= UINT64_MAX - entry->address &&
	       !memchr(entry->name, '\0', entry->name_length);
}

static struct file_span take_line(struct file_span *rest)
{
	struct file_span line = { rest->next, rest->next };

	while (line.end < rest->end && *line.end != '\n' && *line.end != '\r')
		line.end++;
	rest->next = line.end;
	skip_prefix(rest, "\r");
	skip_prefix(rest, "\n");
	trim(&line);
	return line;
}

enum dwt_status
dwi_perf_map_walk(struct environment *env, const char *path, const void *bytes, size_t size,
		  enum dwt_status (*visit)(void *data, const struct perf_map_entry *entry),
		  void *data)
{
	size_t bad_lines = 0, first_bad_line = 0;
	struct file_span rest;

	if (!size)
		return DWT_OK;
	rest = (struct file_span){ bytes, (const char *)bytes + size };
	skip_prefix(&rest, "\xef\xbb\xbf");
	for (size_t number = 1; rest.next < rest.end; number++) {
		struct file_span line = take_line(&rest);
		struct perf_map_entry entry;

		if (read_entry(line, &entry)) {
			if (entry.size)
				TRY(visit(data, &entry));
		} else if (line.next < line.end && bad_lines++ == 0) {
			first_bad_line = number;
		}
	}
	if (bad_lines)
		dwi_warn(env,
			 "%s: skipped %zu line%s, first line %zu; each must be START SIZE NAME, "
			 "with the numbers in hexadecimal",
			 path, bad_lines, bad_lines == 1 ? "" : "s", first_bad_line);
	return DWT_OK;
}
