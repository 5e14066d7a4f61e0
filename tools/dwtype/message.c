/* Errors, warnings and the progress line. */
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "text.h"

enum {
	QUIET_MILLISECONDS = 500,
	REDRAW_MILLISECONDS = 100,
};

static bool progress_shown;

static void print_message(const char *prefix, const char *pattern, va_list arguments)
{
	char *message;

	if (vasprintf(&message, pattern, arguments) < 0)
		message = NULL;
	clear_progress();
	fputs(prefix, stderr);
	put_text(stderr, message ? message : pattern);
	fputc('\n', stderr);
	free(message);
}

int print_error(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	print_message("dwtype: ", pattern, arguments);
	va_end(arguments);
	return EXIT_FAILURE;
}

void print_warning(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	print_message("dwtype: warning: ", pattern, arguments);
	va_end(arguments);
}

void pass_on_warning(void *data, const char *message)
{
	(void)data;
	print_warning("%s", message);
}

int exit_status(const struct dwt_context *context, enum dwt_status status)
{
	const char *message = dwt_context_error(context);

	if (status == DWT_OK)
		return EXIT_SUCCESS;
	return print_error("%s", *message ? message : dwt_status_string(status));
}

static bool progress_is_due(void)
{
	static uint64_t due;
	struct timespec time;
	uint64_t now;

	clock_gettime(CLOCK_MONOTONIC, &time);
	now = (uint64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
	if (!due)
		due = is_terminal(STDERR_FILENO) ? now + QUIET_MILLISECONDS : UINT64_MAX;
	if (now < due)
		return false;
	due = now + REDRAW_MILLISECONDS;
	return true;
}

void show_progress(const char *pattern, ...)
{
	va_list arguments;
	char line[80];

	if (!progress_is_due())
		return;
	va_start(arguments, pattern);
	vsnprintf(line, sizeof(line), pattern, arguments);
	va_end(arguments);
	fputc('\r', stderr);
	put_text(stderr, line);
	fputs("\033[K", stderr);
	progress_shown = true;
}

void clear_progress(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}
