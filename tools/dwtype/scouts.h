/*
 * Threads that analyse ahead of a command. Each goes through the command's input in a context of
 * its own, and takes a share of the code. The command follows them, and finds the analyses in
 * their common store. So it does all that it would alone, in the same order, and prints the same.
 */
#ifndef DWT_TOOLS_SCOUTS_H
#define DWT_TOOLS_SCOUTS_H

#include <dwtype/dwtype.h>

struct scouts;
struct scout;

/* Goes through the input, and returns at its end, on any failure, or when it is told to. */
typedef void scout_task(struct scout *scout, struct dwt_context *context, void *data);

/*
 * Starts options->jobs scouts, which stay at most `lead` items ahead of the command. NULL, for
 * which the calls below do nothing, if the options have no store.
 */
struct scouts *start_scouts(const struct dwt_options *options, uint64_t lead, scout_task *task,
			    void *data);

/* For the command: waits until all scouts have passed so many items of the input, or have ended. */
void follow_scouts(struct scouts *scouts, uint64_t items);

/* Tells the scouts to end. They free what only they hold while the command goes on. */
void dismiss_scouts(struct scouts *scouts);

/* The same, and waits for them. */
void stop_scouts(struct scouts *scouts);

/* For a scout: whether the code at this address is in its share. */
bool claim_code(struct scout *scout, uint64_t address);

/* For a scout: says how many items it has passed. False if it is to return. */
bool report_position(struct scout *scout, uint64_t items);

#endif
