/* The files of running processes, held open so that they can be kept after those have gone. */
#ifndef DWT_PROCESS_HOLDINGS_H
#define DWT_PROCESS_HOLDINGS_H

#include "base/pool.h"
#include "elf/cache.h"
#include "format/kept_list.h"

struct held_file {
	struct build_id state; /* its key: dwi_key_of_file() when it was opened */
	struct cache_entry entry;
	struct held_file *debug; /* a further file that has its debug information, or NULL */
	int fd;
	bool is_open;
	bool is_stored;
	bool may_grow; /* a JIT compiler is writing it */
};

/* That one process had a file at one address, or as its perf map. */
struct file_holding {
	struct kept_entry entry; /* without its key */
	struct held_file *file;
};

struct holdings {
	struct pool files;
	struct map known; /* the file of each pid, address and inode that is in the list */
	VEC(struct file_holding) list;
};

/* Puts the file, and those that go with it, in the cache. False, after a warning, if it is lost. */
bool dwi_store_held_file(struct environment *env, struct held_file *file);

void dwi_holdings_free(struct holdings *holdings);

#endif
