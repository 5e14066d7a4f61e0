/* A recording is made under a name of its own, so that a failed one costs no earlier one. */
#ifndef DWT_TOOLS_RECORD_FILE_H
#define DWT_TOOLS_RECORD_FILE_H

#include <stdbool.h>

struct record_file {
	const char *path;
	char *unfinished; /* beside path; this is what perf writes */
	bool is_kept;	  /* under its unfinished name, because it cannot be finished */
};

/* Makes the empty unfinished file. Returns false after a message, with nothing to end. */
bool begin_record_file(const char *path, struct record_file *file);

bool is_record_file_written(const struct record_file *file);

/* 0 if the file's disk has room, else the errno that says why not. */
int check_room(const struct record_file *file);

void print_lack_of_room(const struct record_file *file, int error);

/* Moves the file to its path, and the last recording to PATH.old; false after a message. */
bool finish_record_file(struct record_file *file);

/* Removes the unfinished file, unless it is kept. */
void end_record_file(struct record_file *file);

#endif
