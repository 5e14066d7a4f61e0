/* What every command shares: messages, memory, option groups and output. */
#ifndef DWT_TOOLS_CLI_H
#define DWT_TOOLS_CLI_H

#include <argp.h>
#include <dwtype/dwtype.h>
#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2
/* The bytes of stack that `record` copies without -g. */
#define SHALLOW_STACK_SIZE 512
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define FORMAT_AT(index) __attribute__((format(printf, index, (index) + 1)))

/* The commands. argv[0] is "dwtype COMMAND"; the result is the exit status. */
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int resolve_main(int argc, char **argv);
int annotate_main(int argc, char **argv);
int index_main(int argc, char **argv);
int sharing_main(int argc, char **argv);
int advise_main(int argc, char **argv);

/* The member of that index, which must exist. */
static inline struct dwt_member member_at(const struct dwt_type *type, size_t index)
{
	struct dwt_member member = { .struct_size = sizeof(member) };

	dwt_type_member(type, index, &member);
	return member;
}

/* message.c: lines on stderr. Whatever the arguments hold is made safe for a terminal. */

/* Returns EXIT_FAILURE. */
FORMAT_AT(1) int print_error(const char *pattern, ...);
FORMAT_AT(1) void print_warning(const char *pattern, ...);

/* print_warning() as a callback for the library. */
void pass_on_warning(void *data, const char *message);

/* The exit status for a library call's result, with the context's message if it failed. */
int exit_status(const struct dwt_context *context, enum dwt_status status);

/* Keeps one line up to date on a terminal, once the work has proved long. Else does nothing. */
FORMAT_AT(1) void show_progress(const char *pattern, ...);
void clear_progress(void);

/* memory.c: a command has nothing to do without memory, so these exit when it runs out. */

__attribute__((returns_nonnull)) void *checked(void *allocated);
void require_memory(bool allocated);
FORMAT_AT(1) char *format_string(const char *pattern, ...);
FORMAT_AT(2) void append_string(char **string, const char *pattern, ...);

/* Makes room for one more item in an array that only this function has grown. */
void *grow_array(void *items, size_t count, size_t item_size);

/* Appends a value to such an array. */
#define APPEND(items, count, ...)                                                                  \
	((items) = grow_array(items, count, sizeof(*(items))), (items)[(count)++] = (__VA_ARGS__))

/* options.c */

/* Exits with EXIT_USAGE on bad usage, and with 0 after --help. flags are argp_parse()'s. */
void parse_options(const struct argp *argp, int argc, char **argv, unsigned flags, void *input);

/* The index of text among choices such as "text|json". Anything else is bad usage. */
int parse_choice(struct argp_state *state, const char *option, const char *text,
		 const char *choices);

/* A decimal number from minimum to maximum. Anything else is bad usage. */
uint64_t parse_number(struct argp_state *state, const char *option, const char *text,
		      uint64_t minimum, uint64_t maximum);

/* A number from 0 to 100, with or without a percent sign. Anything else is bad usage. */
double parse_percent(struct argp_state *state, const char *option, const char *text);

struct context_options {
	struct dwt_options library;
	bool shares_work; /* the command analyses on several threads, if --jobs allows them */
};

/* --debug-dir and its like. The input is a struct context_options: zero, or defaults. */
extern const struct argp context_argp;

/*
 * A context whose warnings go to stderr. It completes the options, which then serve for further
 * contexts for as long as this one lives.
 */
struct dwt_context *create_context(struct context_options *options);

/* output.c: results are printed to stdout, which is checked for errors at exit. */

/* -o FILE. The input is a `const char *`, to be given to begin_output(). */
extern const struct argp output_argp;

void watch_output(void);

/*
 * Points stdout at a temporary file beside path, unless path is NULL or "-". Refuses to replace
 * input, which may be NULL. Returns false after a message.
 */
bool begin_output(const char *path, const char *input);

/* For a further input: whether it is the output file, after a message. */
bool would_replace(const char *output, const char *input);

/* Moves the finished output into place. If this is never called, path stays as it was. */
void commit_output(void);

/* Exits if a write has failed: for loops that would otherwise go on for long. */
void check_output(void);

/* Exits with a message unless a function of dwtype/export.h has succeeded. */
void check_export(enum dwt_status status);

#endif
