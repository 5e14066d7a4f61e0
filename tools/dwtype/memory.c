/* Allocation that succeeds or exits. */
#include <stdarg.h>

#include "cli.h"

void *checked(void *allocated)
{
	if (!allocated)
		exit(print_error("out of memory"));
	return allocated;
}

char *format_string(const char *pattern, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, pattern);
	if (vasprintf(&string, pattern, arguments) < 0)
		string = NULL;
	va_end(arguments);
	return checked(string);
}

void *grow_array(void *items, size_t count, size_t item_size)
{
	/* The capacity is implied: it doubles whenever the count is a power of two. */
	if (items && (count & (count - 1)))
		return items;
	return checked(reallocarray(items, count ? 2 * count : 1, item_size));
}
