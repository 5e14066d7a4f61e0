/* Standard output, or a file that is replaced whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

static const char *output_name = "standard output";
static char *target;
static char *temporary;

static void remove_temporary(void)
{
	if (temporary)
		unlink(temporary);
}

static void end_by_signal(int number)
{
	remove_temporary();
	signal(number, SIG_DFL);
	raise(number);
}

/* Runs inside exit() too, and so must not call it. */
static _Noreturn void fail_output(void)
{
	/* A reader that has gone, as `head` does, is no news to the user. */
	if (errno != EPIPE)
		print_error("%s: cannot write: %s", output_name, strerror(errno));
	remove_temporary();
	_exit(EXIT_FAILURE);
}

void check_output(void)
{
	if (!ferror(stdout))
		return;
	/* errno may have changed since the write that failed: another one brings it back. */
	errno = EIO;
	putchar('\n');
	fflush(stdout);
	fail_output();
}

void check_export(enum dwt_status status)
{
	if (status == DWT_IO_ERROR)
		fail_output();
	if (status != DWT_OK)
		exit(print_error("%s", dwt_status_string(status)));
}

static void flush_output(void)
{
	if (fflush(stdout) != 0)
		fail_output();
	check_output();
}

static void end_output(void)
{
	clear_progress();
	flush_output();
	remove_temporary();
}

void watch_output(void)
{
	/* The next file that we open would take a closed stream's place. Using this one fails. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
			_exit(EXIT_FAILURE);
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);
	atexit(end_output);
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* old is NULL if nothing is at path yet. */
static int create_temporary(const char *path, const struct stat *old)
{
	static const int fatal_signals[] = { SIGHUP, SIGINT, SIGTERM, SIGXFSZ };
	char *name;
	int descriptor;

	target = old ? realpath(path, NULL) : strdup(path);
	if (!target || (old && access(target, W_OK) != 0))
		return -1;
	name = format_string("%s.XXXXXX", target);
	descriptor = mkstemp(name);
	if (descriptor < 0) {
		free(name);
		return -1;
	}
	temporary = name;
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		if (signal(fatal_signals[i], end_by_signal) == SIG_IGN)
			signal(fatal_signals[i], SIG_IGN);
	fchmod(descriptor, old ? old->st_mode & 0777 : new_file_mode());
	return descriptor;
}

bool would_replace(const char *output, const char *input)
{
	struct stat written, read;

	if (!output || !input || strcmp(output, "-") == 0 || stat(output, &written) != 0 ||
	    (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &read) : stat(input, &read)) != 0 ||
	    !S_ISREG(read.st_mode) || read.st_dev != written.st_dev ||
	    read.st_ino != written.st_ino)
		return false;
	print_error("%s: this is the input; give -o another name", output);
	return true;
}

bool begin_output(const char *path, const char *input)
{
	struct stat old;
	bool exists;
	int descriptor;

	if (!path || strcmp(path, "-") == 0)
		return true;
	exists = stat(path, &old) == 0;
	if (would_replace(path, input))
		return false;
	if (exists && !S_ISREG(old.st_mode))
		descriptor = open(path, O_WRONLY);
	else
		descriptor = create_temporary(path, exists ? &old : NULL);
	if (descriptor < 0 || dup2(descriptor, STDOUT_FILENO) < 0) {
		print_error("%s: cannot write: %s", path, strerror(errno));
		return false;
	}
	if (descriptor != STDOUT_FILENO)
		close(descriptor);
	output_name = path;
	return true;
}

void commit_output(void)
{
	char *name = temporary;

	flush_output();
	if (name && (fsync(STDOUT_FILENO) != 0 || rename(name, target) != 0))
		fail_output();
	temporary = NULL;
	free(name);
}

static error_t parse_output_option(int key, char *argument, struct argp_state *state)
{
	if (key != 'o')
		return ARGP_ERR_UNKNOWN;
	*(const char **)state->input = argument;
	return 0;
}

static const struct argp_option output_options[] = {
	{ "output", 'o', "FILE", 0, "Write to FILE, which is replaced only by a whole result", 0 },
	{ 0 },
};

const struct argp output_argp = { .options = output_options, .parser = parse_output_option };
