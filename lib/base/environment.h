/* What all layers of one context share: its options, its last error and its strings. */
#ifndef DWT_BASE_ENVIRONMENT_H
#define DWT_BASE_ENVIRONMENT_H

#include <dwtype/context.h>

#include "base/pool.h"
#include "base/util.h"

enum {
	MESSAGE_CAPACITY = 2048
};

/* A zeroed environment has the default options. */
struct environment {
	struct dwt_options options;
	struct pool strings; /* all that results point to, so that they outlive their module */
	struct pool positions, owners, callers; /* likewise */
	struct pool warnings;
	/* What came with the last recording, or NULL: simpleperf's folder, and perf's kcore. */
	const char *binary_cache, *recorded_kcore;
	struct pool settings; /* the strings of the options and their like, which are never freed */
	struct commons *commons; /* NULL without a store */
	/* If set, it hears each warning, also one that is no news. */
	void (*listener)(void *data, const char *message);
	void *listener_data;
	char error[MESSAGE_CAPACITY];
};

/* Copies the options, which may be NULL. Free the environment even if this fails. */
enum dwt_status dwi_environment_init(struct environment *env, const struct dwt_options *options);
void dwi_environment_free(struct environment *env);

/* The bytes of the strings, positions, owners, callers and warnings; and freeing just those. */
size_t dwi_environment_results_size(const struct environment *env);
void dwi_environment_free_results(struct environment *env);

/* Leaves its commons for these, which it has joined. It must hold nothing of the old ones. */
void dwi_environment_move(struct environment *env, struct commons *commons);

/* The one lasting copy of a position, whose strings must last too. NULL when out of memory. */
const struct dwt_position *dwi_intern_position(struct environment *env,
					       struct dwt_position position);

/* Sets the last error, in the form "FILE: cause; remedy". An argument may be the last error. */
PRINTF_LIKE(2) void dwi_set_error(struct environment *env, const char *format, ...);

/* Sets the last error, and has the value of status. */
#define FAIL(env, status, ...) (dwi_set_error(env, __VA_ARGS__), (status))
#define FAIL_NO_MEMORY(env) FAIL(env, DWT_NO_MEMORY, "out of memory")

/* The last error, put aside while a step is tried whose failure is no error. */
struct saved_error {
	char text[MESSAGE_CAPACITY];
};

void dwi_save_error(const struct environment *env, struct saved_error *saved);

/*
 * Ends such a step: the last error is put back, and *problem gets the step's own message if it
 * failed. Only lack of memory stays a failure.
 */
enum dwt_status dwi_keep_as_problem(struct environment *env, enum dwt_status status,
				    const struct saved_error *saved, const char **problem);

/* Whether this message is new to the user, which it no longer is afterwards. */
bool dwi_is_news(struct environment *env, const char *message);

/* Tells the warning callback, unless it has heard the very same message. */
PRINTF_LIKE(2) void dwi_warn(struct environment *env, const char *format, ...);

#endif
