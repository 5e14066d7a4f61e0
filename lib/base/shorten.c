/* Making long names fit. Each step only removes bytes, so all work in place. */
#include <string.h>
#include <wchar.h>

#include "base/escape.h"

#define ELLIPSIS "..."

enum {
	DEEPEST_ARGUMENTS_KEPT = 4,
	SHORTEST_NAME = 12,
};

/* A character that the program's locale does not know takes one. */
static size_t columns_of(const char *text)
{
	size_t columns = 0;

	while (*text) {
		uint32_t character;
		size_t length = dwi_decode_utf8(text, &character);
		int width = length > 1 ? wcwidth((wchar_t)character) : 1;

		columns += width < 0 ? 1 : width;
		text += MAX(length, 1);
	}
	return columns;
}

/* Each argument list that is nested deeper than kept becomes <...>, if that is shorter. */
static void drop_deep_arguments(char *name, size_t kept)
{
	char *end = name, *list = NULL, previous = 0;
	size_t depth = 0;

	for (const char *next = name; *next; next++) {
		bool closes = *next == '>' && depth > 0 && previous != '-';

		if (closes && --depth == kept && list && end - list > (ptrdiff_t)strlen(ELLIPSIS))
			end = mempcpy(list, ELLIPSIS, strlen(ELLIPSIS));
		*end++ = previous = *next;
		if (previous == '<' && depth++ == kept)
			list = end;
	}
	*end = '\0';
}

static bool is_in_identifier(char byte)
{
	return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
	       (byte >= '0' && byte <= '9') || byte == '_';
}

static void drop_scopes(char *name)
{
	char *end = name, *word = name;

	for (const char *next = name; *next; next++) {
		if (end > word && next[0] == ':' && next[1] == ':') {
			end = word;
			next++;
			continue;
		}
		*end++ = *next;
		if (!is_in_identifier(*next))
			word = end;
	}
	*end = '\0';
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The end of a qualified name says most, so it gets two thirds. */
static void drop_middle(char *name, size_t columns)
{
	size_t room = columns - strlen(ELLIPSIS), head = room / 3;
	const char *tail = name + strlen(name) - (room - head);

	while (head > 0 && continues_character(name[head]))
		head--;
	while (continues_character(*tail))
		tail++;
	memmove(mempcpy(name + head, ELLIPSIS, strlen(ELLIPSIS)), tail, strlen(tail) + 1);
}

size_t dwt_shorten_name(char *name, size_t columns)
{
	size_t taken;

	columns = MAX(columns, SHORTEST_NAME);
	for (int kept = DEEPEST_ARGUMENTS_KEPT; (taken = columns_of(name)) > columns; kept--) {
		if (kept >= 0)
			drop_deep_arguments(name, kept);
		else if (kept == -1)
			drop_scopes(name);
		else
			drop_middle(name, columns);
	}
	return taken;
}
