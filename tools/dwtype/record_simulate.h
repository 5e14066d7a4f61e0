/* dwtype record --simulate: counts every access under valgrind's callgrind. */
#ifndef DWT_TOOLS_RECORD_SIMULATE_H
#define DWT_TOOLS_RECORD_SIMULATE_H

#include <signal.h>
#include <stdint.h>

#include "record_file.h"

struct simulation_request {
	char **command;
	uint64_t cache_size;		      /* of the last level, in bytes */
	volatile sig_atomic_t *caught_signal; /* when it is set, the command is told to end */
};

/* Runs the command, and finishes the file if there are counts. Returns the exit status. */
int record_simulation(const struct simulation_request *request, struct record_file *file);

#endif
