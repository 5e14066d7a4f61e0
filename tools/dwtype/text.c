/* Escaping for terminals, CSV and HTML. */
#include "text.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "cli.h"

#define LAST_CHARACTER 0x10ffff

/* The length of the character at the start of text, or 0 if the bytes there are none. */
static size_t decode(const char *text, wchar_t *character)
{
	mbstate_t state = { 0 };
	size_t length = mbrtowc(character, text, strnlen(text, 4), &state);

	return length <= 4 && *character <= LAST_CHARACTER ? length : 0;
}

static bool reorders_text(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

static size_t plain_length(const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~')
		end++;
	return end - text;
}

static size_t put_escaped(FILE *stream, const char *text, bool keep_controls)
{
	size_t columns = 0;

	while (*text) {
		size_t length = plain_length(text);
		wchar_t character;

		if (length) {
			columns += length;
		} else if ((length = decode(text, &character)) &&
			   (keep_controls || (iswprint(character) && !reorders_text(character)))) {
			columns += wcwidth(character);
		} else {
			if (stream)
				fprintf(stream, "\\x%02x", (unsigned char)*text);
			columns += strlen("\\xNN");
			text++;
			continue;
		}
		if (stream)
			fwrite(text, 1, length, stream);
		text += length;
	}
	return columns;
}

static char *escaped_copy(const char *text, bool keep_controls)
{
	char *copy = NULL;
	size_t size;
	FILE *stream = checked(open_memstream(&copy, &size));

	put_escaped(stream, text, keep_controls);
	return checked(fclose(stream) == 0 ? copy : NULL);
}

size_t put_text(FILE *stream, const char *text)
{
	return put_escaped(stream, text, false);
}

void put_padded(const char *text, size_t width)
{
	for (size_t column = put_text(stdout, text); column < width; column++)
		putchar(' ');
}

char *printable_copy(const char *text)
{
	return text[plain_length(text)] ? escaped_copy(text, false) : checked(strdup(text));
}

char *repaired_utf8(const char *text)
{
	return text[plain_length(text)] ? escaped_copy(text, true) : NULL;
}

void put_csv(const char *text)
{
	char *copy;
	bool quoted;

	if (!text || !*text)
		return;
	copy = printable_copy(text);
	quoted = strpbrk(copy, "\",;");
	if (quoted)
		putchar('"');
	/* A spreadsheet would run the cell as a formula. */
	if (strspn(copy + strspn(copy, " "), "=+-@"))
		putchar('\'');
	for (const char *next = copy; *next; next++) {
		if (*next == '"')
			putchar('"');
		putchar_unlocked(*next);
	}
	if (quoted)
		putchar('"');
	free(copy);
}

void put_html(const char *text)
{
	char *copy = printable_copy(text);

	for (const char *next = copy; *next; next++) {
		if (strchr("<>&\"'", *next))
			printf("&#%d;", *next);
		else
			putchar(*next);
	}
	free(copy);
}
