/* The heap blocks of a recording's processes over time, and what their accesses say of them. */
#ifndef DWT_PROCESS_HEAP_H
#define DWT_PROCESS_HEAP_H

#include <dwtype/heap.h>
#include <dwtype/sample.h>

#include "format/heap_notes.h"

/* The type that some accesses agree on. A zeroed one has seen none. */
struct agreed_type {
	const struct dwt_type *type;
	bool is_disputed;
};

struct heap_block {
	/* Blocks are sorted by these two, and then by birth. */
	uint64_t group; /* the life, the kind and the class of size */
	uint64_t cell;	/* the start, in units that only one such block can start in at a time */
	uint64_t birth, death;
	uint32_t stack;
	bool is_remainder;
	bool has_inner_struct;
	struct dwt_block public;
	struct agreed_type agreed;
};

struct heap_life {
	uint64_t pid, since;
	const struct noted_life *noted;
	uint64_t classes[2]; /* a bit for each that it has blocks of; for mappings the second */
};

/* A zeroed one has no notes. */
struct heap {
	struct heap_notes notes; /* without its blocks, once they are indexed */
	VEC(struct heap_block) blocks;
	VEC(struct heap_life) lives; /* by pid and time */
	struct pool sites;
	struct pool kinds; /* struct agreed_type, by allocation and size */
	bool is_learning;  /* accesses teach their blocks' types, and take none */
};

/* heap_file.c: reads the notes beside a recording, if it has any. Their faults are warnings. */
enum dwt_status dwi_heap_load(struct dwt_context *context, const char *recording);

/* heap.c */
enum dwt_status dwi_heap_index(struct environment *env, struct heap *heap);
void dwi_heap_free(struct heap *heap);

/* The block at an address of that process at that time, or NULL. */
struct heap_block *dwi_heap_find(const struct heap *heap, int32_t pid, uint64_t time,
				 uint64_t address);

/* heap_sites.c: gives each block its allocation. The context must know all mappings by now. */
enum dwt_status dwi_heap_name_sites(struct dwt_context *context);

/* heap_types.c: ends the learning. */
enum dwt_status dwi_heap_settle_types(struct dwt_context *context);

/* Gives an access with a data address its block, and that block's type if it has none. */
enum dwt_status dwi_heap_apply(struct dwt_context *context, const struct dwt_sample *sample,
			       struct dwt_access *access);

#endif
