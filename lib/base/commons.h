/*
 * What the contexts of one store have in common. Interned things cannot be freed one by one, so a
 * context that wants to be rid of them moves on to newer commons, and the last to leave frees the
 * old.
 */
#ifndef DWT_BASE_COMMONS_H
#define DWT_BASE_COMMONS_H

#include <dwtype/context.h>
#include <stdatomic.h>

#include "base/pool.h"

struct commons {
	struct dwt_store *store;
	struct shared_pool strings, positions, owners, types;
	_Atomic uint32_t type_count;

	/* Under the store's lock. */
	size_t users;
	struct map objects;
};

/* Joins the store's newest commons, or new ones if those are `old`. NULL when out of memory. */
struct commons *dwi_commons_join(struct dwt_store *store, const struct commons *old);

/* All objects must have been released. NULL is ignored. */
void dwi_commons_leave(struct commons *commons);

enum {
	SHARED_KEY_SIZE = 128
};

/* What tells one shared object from all others. Zero the bytes that are not used. */
struct shared_key {
	uint8_t bytes[SHARED_KEY_SIZE];
};

/* The first member of something that contexts share for as long as any of them uses it. */
struct shared_object {
	pthread_mutex_t lock; /* for the members that follow this one */
	pthread_cond_t change;

	struct shared_key key;
	struct shared_object *same_hash;
	size_t users;
};

/* The object of that key; a new one has `size` bytes, zeroed. NULL when out of memory. */
void *dwi_shared_acquire(struct commons *commons, const struct shared_key *key, size_t size);

/* For its last user, has `empty` free what the object holds, and frees it. NULL is ignored. */
void dwi_shared_release(struct commons *commons, void *object, void (*empty)(void *object));

#endif
