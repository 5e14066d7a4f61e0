/* Running the system's perf, and finding out what it can sample here. */
#ifndef DWT_TOOLS_PERF_COMMAND_H
#define DWT_TOOLS_PERF_COMMAND_H

#include <sys/types.h>

#include "perf_events.h"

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

struct finished_command {
	int error; /* an errno if it could not be run */
	bool succeeded;
	char *output; /* stdout and stderr together; never NULL, and the caller frees it */
};

struct finished_command run_command(struct command_line *line);

/* Shows the first lines of what the program printed. */
void show_complaint(const char *program, const char *output);

struct sampling_request {
	const char *perf;
	const char *event;     /* NULL for the best one */
	const char *frequency; /* NULL for perf's own */
	const char *period;
	char call_graph[sizeof("dwarf,65528")];
	bool wants_stacks;
	bool with_kernel;
	bool all_processes;
	bool lacks_mapped_build_ids; /* set by choose_sampling() for an old kernel or perf */
};

/*
 * Finds the best event that works for this machine and user, and says which it is and why. Else
 * explains what stands in the way, and returns false. Trial recordings go to the scratch file,
 * which is left empty. The caller frees chosen->events.
 */
bool choose_sampling(struct sampling_request *request, const char *scratch,
		     struct event_choice *chosen);

/* Starts the line with the `perf record` for that event. */
void add_sampling(const struct sampling_request *request, const struct event_choice *candidate,
		  struct command_line *line);

#endif
