#include "arch/line.h"

#include <stdarg.h>
#include <stdio.h>

void dwi_line_print(struct assembly_line *line, const char *format, ...)
{
	va_list arguments;

	if (line->length >= line->capacity)
		return;
	va_start(arguments, format);
	line->length += vsnprintf(line->text + line->length, line->capacity - line->length, format,
				  arguments);
	va_end(arguments);
}
