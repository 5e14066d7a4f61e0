/*
 * The layout of RECORDING.allocations, for its writer in preload/ and its reader. Numbers are
 * little-endian. docs/allocations.md describes it.
 */
#ifndef DWT_FORMAT_HEAP_LAYOUT_H
#define DWT_FORMAT_HEAP_LAYOUT_H

#include <stdint.h>

#define HEAP_MAGIC "DWTHEAP\n"
#define HEAP_SUFFIX ".allocations"

enum {
	HEAP_VERSION = 1,
	HEAP_PAGE = 4096, /* the header takes one, and each chunk several */
	HEAP_CHUNK_MAGIC = 0x4b4e4843,
	HEAP_MAX_FRAMES = 16,
	HEAP_MAX_SHIFT = 10,
};

enum heap_trouble {
	HEAP_STOPPED = 1 << 0,	  /* some process could not get a further chunk */
	HEAP_OTHER_PIDS = 1 << 1, /* some process was in another PID namespace, and noted nothing */
	HEAP_OWN_ALLOCATOR = 1 << 2, /* some program defines malloc itself */
};

struct heap_header {
	char magic[8];
	uint32_t version;
	uint32_t troubles; /* enum heap_trouble */
	uint64_t end;	   /* of the chunks that have been handed out */
	uint64_t recorder_pid, pid_namespace;
	uint64_t recording_size, recording_hash;
};

/* Notes follow it, up to the first of kind 0. One process's chunks come in their order. */
struct heap_chunk {
	uint32_t magic, size;
	uint64_t pid;
	uint64_t since; /* the time of the fork or exec, which tells lives of one pid apart */
	uint64_t unused;
};

enum heap_note_kind {
	NOTE_END,
	NOTE_FORK,  /* address and size are the parent's pid and `since` */
	NOTE_STACK, /* `size` return addresses follow, padded to whole notes */
	NOTE_BLOCK,
	NOTE_MAP,
	NOTE_FREE,
	NOTE_UNMAP,
};

struct heap_note {
	uint16_t kind;	/* enum heap_note_kind; written last */
	uint16_t shift; /* a block stands for 2 to this power */
	uint32_t stack; /* counted from 0 in each life */
	uint64_t time;	/* on CLOCK_MONOTONIC */
	uint64_t address, size;
};

#endif
