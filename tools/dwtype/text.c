/* Names on a terminal and in CSV, escaped by the library. */
#include "text.h"

#include <string.h>

#include "cli.h"

static size_t plain_length(const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~')
		end++;
	return end - text;
}

char *escaped_copy(enum dwt_escape how, const char *text)
{
	size_t size = dwt_escape(how, text, NULL, 0) + 1;
	char *copy = checked(malloc(size));

	dwt_escape(how, text, copy, size);
	return copy;
}

static size_t put_fitted(FILE *stream, const char *text, size_t width)
{
	char *copy = escaped_copy(DWT_ESCAPE_TERMINAL, text);
	size_t columns = dwt_shorten_name(copy, width);

	if (stream)
		fputs(copy, stream);
	free(copy);
	return columns;
}

size_t put_text(FILE *stream, const char *text)
{
	size_t length = plain_length(text);

	/* The usual case takes no memory, so the message about a lack of it can be printed. */
	if (text[length])
		return put_fitted(stream, text, SIZE_MAX);
	if (stream)
		fwrite(text, 1, length, stream);
	return length;
}

size_t put_shortened(const char *name, size_t width)
{
	/* Callers subtract from a width, which can leave nothing or less. */
	return put_fitted(stdout, name, (ptrdiff_t)width < 0 ? 0 : width);
}

void put_padded(const char *text, size_t width)
{
	for (size_t column = put_text(stdout, text); column < width; column++)
		putchar(' ');
}

char *repaired_utf8(const char *text)
{
	return text[plain_length(text)] ? escaped_copy(DWT_ESCAPE_UTF8, text) : NULL;
}

void put_csv(const char *text)
{
	char *copy;

	if (!text)
		return;
	/* A listing has millions of fields, and few need anything. */
	if (!text[plain_length(text)] && !strpbrk(text, "\",;") && !strchr(" =+-@", *text)) {
		fputs(text, stdout);
		return;
	}
	copy = escaped_copy(DWT_ESCAPE_CSV, text);
	fputs(copy, stdout);
	free(copy);
}
