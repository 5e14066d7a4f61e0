#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Room for size more characters and a NUL, already counted. */
static char *extend(struct text *text, size_t size)
{
	size_t start = text->chars.count;

	if (text->failed || !VEC_RESERVE(&text->chars, start + size + 1)) {
		text->failed = true;
		return NULL;
	}
	text->chars.count += size;
	text->chars.items[start + size] = '\0';
	return text->chars.items + start;
}

void dwi_text_append_bytes(struct text *text, const char *bytes, size_t size)
{
	char *room = extend(text, size);

	if (room)
		memcpy(room, bytes, size);
}

void dwi_text_append(struct text *text, const char *string)
{
	dwi_text_append_bytes(text, string, strlen(string));
}

void dwi_text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;
	char *room;
	int size;

	va_start(arguments, format);
	size = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	text->failed |= size < 0;
	room = extend(text, size);
	if (!room)
		return;
	va_start(arguments, format);
	vsnprintf(room, (size_t)size + 1, format, arguments);
	va_end(arguments);
}

void dwi_text_truncate(struct text *text, size_t length)
{
	if (length < text->chars.count) {
		text->chars.count = length;
		text->chars.items[length] = '\0';
	}
}

const char *dwi_text_string(const struct text *text)
{
	return text->chars.items ? text->chars.items : "";
}

enum dwt_status dwi_text_finish(struct text *text, char **string)
{
	if (!extend(text, 0)) {
		dwi_text_free(text);
		return DWT_NO_MEMORY;
	}
	*string = text->chars.items;
	*text = (struct text){ 0 };
	return DWT_OK;
}

void dwi_text_free(struct text *text)
{
	VEC_FREE(&text->chars);
	text->failed = false;
}
