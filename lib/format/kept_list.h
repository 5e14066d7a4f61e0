/* RECORDING.files: which file in the cache each mapping was. docs/recording.md has the format. */
#ifndef DWT_FORMAT_KEPT_LIST_H
#define DWT_FORMAT_KEPT_LIST_H

#include <stdio.h>

#include "base/vec.h"
#include "format/jit_archive.h"
#include "format/perf.h"

#define KEPT_LIST_SUFFIX ".files"

/* What these are called in the cache. */
#define KEPT_JITDUMP_NAME "jitdump"
#define KEPT_PERF_MAP_NAME "perf-map"

enum kept_kind {
	KEPT_BUILD,    /* an ELF file, under its build ID */
	KEPT_FILE,     /* any other mapped file, under a key made of its inode and time */
	KEPT_PERF_MAP, /* of the process, under such a key */
};

struct kept_entry {
	uint64_t pid; /* first, to be sorted and searched by */
	uint64_t start, inode;
	uint64_t seen; /* when it was mapped there, on CLOCK_MONOTONIC */
	enum kept_kind kind;
	struct perf_build_id key;
};

struct kept_list {
	VEC(struct kept_entry) entries;
};

/* The stream keeps any error. */
void dwi_kept_list_write(FILE *file, struct recording_stamp stamp, const struct kept_list *list);

/* Reads a list, sorted by pid. DWT_MISMATCH if it was written for another recording. */
enum dwt_status dwi_kept_list_read(struct environment *env, const char *path, FILE *file,
				   struct recording_stamp stamp, struct kept_list *list);

#endif
