/* Allocation that succeeds or exits. */
#include <stdarg.h>

#include "cli.h"

void require_memory(bool allocated)
{
	if (!allocated)
		exit(print_error("out of memory"));
}

void *checked(void *allocated)
{
	require_memory(allocated);
	return allocated;
}

char *format_string(const char *pattern, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, pattern);
	require_memory(vasprintf(&string, pattern, arguments) >= 0);
	va_end(arguments);
	return string;
}

void append_string(char **string, const char *pattern, ...)
{
	char *head = *string, *tail;
	va_list arguments;

	va_start(arguments, pattern);
	require_memory(vasprintf(&tail, pattern, arguments) >= 0);
	va_end(arguments);
	*string = format_string("%s%s", head, tail);
	free(head);
	free(tail);
}

void *grow_array(void *items, size_t count, size_t item_size)
{
	/* The capacity is implied: it doubles whenever the count is a power of two. */
	if (items && (count & (count - 1)))
		return items;
	return checked(reallocarray(items, count ? 2 * count : 1, item_size));
}
