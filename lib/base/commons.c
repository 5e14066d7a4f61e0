#include "base/commons.h"

#include <stdlib.h>

#include "base/util.h"

struct dwt_store {
	pthread_mutex_t lock;
	size_t users; /* its creator, and each user of any of its commons */
	struct commons *newest;
};

enum dwt_status dwt_store_create(struct dwt_store **store)
{
	*store = malloc(sizeof(**store));
	if (*store)
		**store = (struct dwt_store){ .lock = PTHREAD_MUTEX_INITIALIZER, .users = 1 };
	return *store ? DWT_OK : DWT_NO_MEMORY;
}

void dwt_store_destroy(struct dwt_store *store)
{
	bool is_last;

	if (!store)
		return;
	pthread_mutex_lock(&store->lock);
	is_last = --store->users == 0;
	pthread_mutex_unlock(&store->lock);
	if (is_last)
		free(store);
}

static struct commons *create_commons(struct dwt_store *store)
{
	const struct shared_pool empty = { .lock = PTHREAD_MUTEX_INITIALIZER };
	struct commons *commons = calloc(1, sizeof(*commons));

	if (!commons)
		return NULL;
	commons->store = store;
	commons->strings = commons->positions = commons->owners = commons->types = empty;
	return commons;
}

struct commons *dwi_commons_join(struct dwt_store *store, const struct commons *old)
{
	struct commons *commons;

	pthread_mutex_lock(&store->lock);
	commons = store->newest && store->newest != old ? store->newest : create_commons(store);
	if (commons) {
		store->newest = commons;
		store->users++;
		commons->users++;
	}
	pthread_mutex_unlock(&store->lock);
	return commons;
}

void dwi_commons_leave(struct commons *commons)
{
	struct dwt_store *store = commons ? commons->store : NULL;
	bool is_last;

	if (!store)
		return;
	pthread_mutex_lock(&store->lock);
	is_last = --commons->users == 0;
	if (is_last && store->newest == commons)
		store->newest = NULL;
	pthread_mutex_unlock(&store->lock);
	dwt_store_destroy(store);
	if (!is_last)
		return;
	dwi_pool_free(&commons->strings.pool);
	dwi_pool_free(&commons->positions.pool);
	dwi_pool_free(&commons->owners.pool);
	dwi_pool_free(&commons->types.pool);
	dwi_map_free(&commons->objects);
	free(commons);
}

static struct shared_object *find_or_add(struct map *objects, const struct shared_key *key,
					 size_t size)
{
	uint64_t hash = dwi_hash_bytes(key, sizeof(*key));
	struct shared_object *first = dwi_map_get(objects, hash), *object = first;

	while (object && memcmp(&object->key, key, sizeof(*key)) != 0)
		object = object->same_hash;
	if (object || !(object = calloc(1, size)))
		return object;
	*object = (struct shared_object){ .lock = PTHREAD_MUTEX_INITIALIZER,
					  .change = PTHREAD_COND_INITIALIZER,
					  .key = *key,
					  .same_hash = first };
	if (dwi_map_put(objects, hash, object))
		return object;
	free(object);
	return NULL;
}

void *dwi_shared_acquire(struct commons *commons, const struct shared_key *key, size_t size)
{
	struct shared_object *object;

	pthread_mutex_lock(&commons->store->lock);
	object = find_or_add(&commons->objects, key, size);
	if (object)
		object->users++;
	pthread_mutex_unlock(&commons->store->lock);
	return object;
}

static void unlist(struct map *objects, const struct shared_object *object)
{
	struct map_slot *slot =
		dwi_map_probe(objects, dwi_hash_bytes(&object->key, sizeof(object->key)));
	struct shared_object *before = slot->value;

	if (before == object && !object->same_hash) {
		dwi_map_remove(objects, slot->key);
	} else if (before == object) {
		slot->value = object->same_hash;
	} else {
		while (before->same_hash != object)
			before = before->same_hash;
		before->same_hash = object->same_hash;
	}
}

void dwi_shared_release(struct commons *commons, void *object, void (*empty)(void *object))
{
	bool is_last;

	if (!object)
		return;
	pthread_mutex_lock(&commons->store->lock);
	is_last = --((struct shared_object *)object)->users == 0;
	if (is_last)
		unlist(&commons->objects, object);
	pthread_mutex_unlock(&commons->store->lock);
	if (!is_last)
		return;
	empty(object);
	free(object);
}
