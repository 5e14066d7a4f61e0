/* Running the system's perf, and finding out what it can sample here. */
#ifndef DWT_TOOLS_PERF_COMMAND_H
#define DWT_TOOLS_PERF_COMMAND_H

#include <sys/types.h>

#include "cli.h"

/* A command line. It owns its array and not its words; a zeroed one is empty. */
struct command_line {
	const char **words;
	size_t count;
};

/* Appends the words up to the first NULL. */
void add_words(struct command_line *line, const char *const *words);
#define ADD_WORDS(line, ...) add_words(line, (const char *const[]){ __VA_ARGS__, NULL })

/* Starts the command, with both its outputs on output_fd unless that is -1. Gives an errno. */
int start_command(struct command_line *line, int output_fd, pid_t *pid);

struct sampling_request {
	const char *perf;
	const char *event;     /* NULL for the best one */
	const char *frequency; /* NULL for perf's own */
	const char *period;
	bool with_kernel;
};

/*
 * Starts the line with a `perf record` that works for this machine and user, and says which event
 * it has and why. Else explains what stands in the way, and returns false.
 */
bool choose_sampling(const struct sampling_request *request, struct command_line *line);

#endif
