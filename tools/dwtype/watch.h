/* Collects the JIT images and the files of the processes that are being recorded. */
#ifndef DWT_TOOLS_WATCH_H
#define DWT_TOOLS_WATCH_H

#include <stdbool.h>
#include <sys/types.h>

struct watch;

/* Watches what perf starts and, unless target is 0, that process and what it starts. */
struct watch *start_watch(pid_t perf, pid_t target, bool is_of_all);

/* Looks at the processes, then sleeps for a few milliseconds or until a signal comes. */
void watch_a_while(struct watch *watch);

/* Whether perf has started the command that it was given. */
bool has_command_started(const struct watch *watch);

/* Saves what goes with the recording, unless that is NULL, and frees the watch. */
void finish_watch(struct watch *watch, const char *recording);

#endif
