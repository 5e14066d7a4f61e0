/* The list of in-memory ELF images that a JIT compiler keeps for GDB, read from outside. */
#ifndef DWT_FORMAT_JIT_LIST_H
#define DWT_FORMAT_JIT_LIST_H

#include <dwtype/jit.h>

#include "base/environment.h"
#include "base/vec.h"

enum {
	JIT_LIST_MAX_ENTRIES = 1 << 20,
	JIT_LIST_MAX_IMAGE_SIZE = 256 << 20,
};

#define JIT_LIST_MAX_TOTAL_SIZE (UINT64_C(4) << 30)

/* All addresses are run-time ones. */
struct jit_entry {
	uint64_t address; /* of the entry itself */
	uint64_t image;
	uint64_t size;
	uint64_t time;	  /* of its registration, in CLOCK_MONOTONIC nanoseconds; 0 if unknown */
	uint64_t seqlock; /* 0 where entries have none */
};

struct jit_list {
	/* Set by the caller, with the rest zeroed. */
	const char *name; /* for messages */
	bool (*read)(void *data, uint64_t runtime_address, void *buffer, size_t size);
	void *read_data;
	uint64_t descriptor;
	enum dwt_jit_layout layout;

	VEC(struct jit_entry) entries; /* the live ones, from the head on */
	bool big_endian;
	unsigned android_version; /* 0 for a plain list */
};

/*
 * Takes a consistent snapshot of the entries, while the process may be changing them. After
 * DWT_MALFORMED, the entries are those before the damage.
 */
enum dwt_status dwi_jit_list_read(struct environment *env, struct jit_list *list);

/* Copies the entry's image. False if it is unreadable, or has been withdrawn meanwhile. */
bool dwi_jit_list_copy(const struct jit_list *list, const struct jit_entry *entry, void *buffer);

void dwi_jit_list_free(struct jit_list *list);

#endif
