#include "export/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum {
	DEFAULT_COLUMNS = 120,
	FEWEST_COLUMNS = 60,
	MOST_COLUMNS = 1 << 20,
};

struct writer dwi_writer(FILE *stream, uint32_t flags, size_t columns)
{
	return (struct writer){
		.stream = stream,
		.columns =
			columns ? MIN(MAX(columns, FEWEST_COLUMNS), MOST_COLUMNS) : DEFAULT_COLUMNS,
		.coloured = flags & DWT_EXPORT_COLOUR,
	};
}

/* Right after the write, while errno still has its cause. */
static void check_write(struct writer *out, bool written)
{
	if (written)
		return;
	out->status = DWT_IO_ERROR;
	out->error = errno ? errno : EIO;
}

enum dwt_status dwi_writer_finish(struct writer *out)
{
	if (out->status == DWT_OK)
		check_write(out, fflush(out->stream) == 0 && !ferror(out->stream));
	dwi_arena_free(&out->strings);
	if (out->status == DWT_IO_ERROR)
		errno = out->error;
	return out->status;
}

void dwi_put_bytes(struct writer *out, const void *bytes, size_t size)
{
	if (out->status == DWT_OK)
		check_write(out, fwrite(bytes, 1, size, out->stream) == size);
}

void dwi_put(struct writer *out, const char *string)
{
	dwi_put_bytes(out, string, strlen(string));
}

void dwi_put_line(struct writer *out, const char *string)
{
	dwi_put(out, string);
	dwi_put(out, "\n");
}

void dwi_printf(struct writer *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (out->status == DWT_OK)
		check_write(out, vfprintf(out->stream, format, arguments) >= 0);
	va_end(arguments);
}

/* Room for a string of that length, or NULL. */
static char *new_string(struct writer *out, size_t length)
{
	char *string = dwi_arena_alloc(&out->strings, length + 1, 1);

	dwi_check_memory(out, string);
	return string;
}

const char *dwi_format(struct writer *out, const char *format, ...)
{
	va_list arguments;
	char *string;
	int length;

	va_start(arguments, format);
	length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	string = dwi_check_memory(out, length >= 0) ? new_string(out, length) : NULL;
	if (!string)
		return "";
	va_start(arguments, format);
	vsnprintf(string, (size_t)length + 1, format, arguments);
	va_end(arguments);
	return string;
}

static char *escaped_copy(struct writer *out, enum dwt_escape how, const char *text)
{
	size_t length = dwt_escape(how, text, NULL, 0);
	char *copy = new_string(out, length);

	if (copy)
		dwt_escape(how, text, copy, length + 1);
	return copy;
}

const char *dwi_escaped(struct writer *out, enum dwt_escape how, const char *text)
{
	const char *copy;

	/* Escaping only ever adds. */
	if (dwt_escape(how, text, NULL, 0) == strlen(text))
		return text;
	copy = escaped_copy(out, how, text);
	return copy ? copy : "";
}

void dwi_put_escaped(struct writer *out, enum dwt_escape how, const char *text)
{
	dwi_put(out, dwi_escaped(out, how, text));
}

void dwi_put_text(struct writer *out, const char *text)
{
	dwi_put_escaped(out, DWT_ESCAPE_TERMINAL, text);
}

void dwi_put_html(struct writer *out, const char *text)
{
	dwi_put_escaped(out, DWT_ESCAPE_HTML, text);
}

const char *dwi_shortened(struct writer *out, const char *name, size_t room)
{
	char *copy = escaped_copy(out, DWT_ESCAPE_TERMINAL, name);

	if (!copy)
		return "";
	dwt_shorten_name(copy, (ptrdiff_t)room < 0 ? 0 : room);
	return copy;
}

size_t dwi_columns(struct writer *out, const char *text)
{
	char *copy = escaped_copy(out, DWT_ESCAPE_TERMINAL, text);

	return copy ? dwt_shorten_name(copy, SIZE_MAX) : 0;
}

size_t dwi_put_shortened(struct writer *out, const char *name, size_t room)
{
	const char *shortened = dwi_shortened(out, name, room);

	dwi_put(out, shortened);
	return dwi_columns(out, shortened);
}

void dwi_set_style(struct writer *out, enum style style)
{
	static const char *const codes[] = { "0", "0;1", "0;2", "0;1;31", "0;33", "0;32" };

	if (out->coloured && style != out->style)
		dwi_printf(out, "\033[%sm", codes[style]);
	out->style = style;
}

const char *dwi_with_commas(struct writer *out, uint64_t number)
{
	if (number < 1000)
		return dwi_format(out, "%" PRIu64, number);
	return dwi_format(out, "%s,%03" PRIu64, dwi_with_commas(out, number / 1000), number % 1000);
}

const char *dwi_counted(struct writer *out, uint64_t count, const char *noun)
{
	return dwi_format(out, "%s %s%s", dwi_with_commas(out, count), noun, count == 1 ? "" : "s");
}
