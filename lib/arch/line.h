/* The assembly text of one instruction, in the caller's buffer. */
#ifndef DWT_ARCH_LINE_H
#define DWT_ARCH_LINE_H

#include "base/util.h"

struct assembly_line {
	char *text;
	size_t length, capacity;
};

/* Appends as much as fits. */
PRINTF_LIKE(2) void dwi_line_print(struct assembly_line *line, const char *format, ...);

#endif
