/*
 * Counting samples into cells: the hot path. The cells outgrow the processor's caches, and waiting
 * for one took most of the time. So a sample is counted a few calls later, after prefetches.
 */
#include "profile/profile.h"

#include "profile/input.h"

enum {
	CACHE_LINE = 64,
	ALL_KEYS = DWT_KEY_PID | DWT_KEY_THREAD | DWT_KEY_CPU | DWT_KEY_LABEL,
};

enum dwt_status dwt_profile_create(const struct dwt_filter *filter, struct dwt_profile **profile)
{
	struct dwt_profile *created = calloc(1, sizeof(*created));
	enum dwt_status status;

	*profile = NULL;
	if (!created)
		return DWT_NO_MEMORY;
	status = dwi_filter_copy(filter, &created->memory, &created->filter);
	if (created->filter.keys & ~(uint64_t)ALL_KEYS)
		status = DWT_INVALID_ARGUMENT;
	if (status == DWT_OK)
		*profile = created;
	else
		dwt_profile_destroy(created);
	return status;
}

void dwi_profile_free_results(struct dwt_profile *profile)
{
	dwi_arena_free(&profile->results);
	dwi_pool_free(&profile->splits);
	profile->study = NULL;
}

void dwt_profile_destroy(struct dwt_profile *profile)
{
	if (!profile)
		return;
	dwi_map_free(&profile->by_hash);
	VEC_FREE(&profile->cells);
	dwi_arena_free(&profile->memory);
	dwi_profile_free_results(profile);
	free(profile);
}

/* Inlined, as is hash_of(), so that the key stays in registers. */
__attribute__((always_inline)) static inline struct cell_key
key_of(const struct dwt_sample *sample, const struct dwt_access *access, uint64_t keys)
{
	struct cell_key key = {
		.module = access->module,
		.function = access->function,
		.file = access->file,
		.build_id = access->build_id,
		.inlined_at = access->inlined_at,
		.callers = access->callers,
		.allocation = access->block ? access->block->allocation : NULL,
		.link_pc = access->flags & DWT_ACCESS_JIT ? 0 : access->link_pc,
		.displacement = access->displacement,
		.event = sample->event,
		.line = access->line,
		.width = access->size,
		.backtrack = access->backtrack,
		.direction = dwi_direction_of(sample, access),
		.jit = access->flags & DWT_ACCESS_JIT,
		.skidded = sample->skid != DWT_SKID_NONE,
		.addressed = access->flags & DWT_ACCESS_HAS_ADDRESS,
	};

	if (keys)
		key.source = dwi_source_within(
			(struct cell_source){ sample->label, sample->pid, sample->tid,
					      sample->flags & DWT_SAMPLE_HAS_CPU
						      ? sample->cpu + UINT64_C(1)
						      : 0 },
			keys);
	if (!dwi_is_resolved(access)) {
		key.reason = access->reason ? access->reason : DWT_REASON_NO_TYPE;
		return key;
	}
	key.type = access->type;
	key.member = access->member;
	key.variable = access->variable;
	key.owner = access->owner;
	key.bit_offset = access->bit_offset;
	/* An offset from a data address differs for each element of an array; the path does not. */
	key.offset = key.addressed && key.member ? 0 : access->offset;
	return key;
}

static bool same_key(const struct cell_key *a, const struct cell_key *b)
{
	_Static_assert(offsetof(struct cell_key, source) ==
			       offsetof(struct cell_key, addressed) + 1,
		       "a key has no padding");
	return memcmp(a, b, sizeof(*a)) == 0;
}

/* The fields with few values are left to same_key(). */
static inline uint64_t hash_of(const struct cell_key *key)
{
	uint64_t data =
		dwi_hash_word((uintptr_t)key->type + key->offset, (uintptr_t)key->member << 8);
	uint64_t code = dwi_hash_word((uintptr_t)key->function + key->line + (key->link_pc << 20),
				      (uintptr_t)key->module << 8);
	uint64_t rest = dwi_hash_word(key->displacement + (uintptr_t)key->file,
				      (uint64_t)key->event << 40 | (uint64_t)key->width << 24);
	uint64_t source = dwi_hash_word(key->source.label + (key->source.cpu << 48),
					(uint64_t)key->source.pid << 24 ^ key->source.tid);

	return source + data + 3 * code + 5 * rest + (uintptr_t)key->variable + key->direction +
	       7 * (uintptr_t)key->callers + 9 * (uintptr_t)key->owner +
	       11 * (uintptr_t)key->allocation;
}

/* False when out of memory. */
static bool place_cell(struct dwt_profile *profile, struct cell *cell,
		       const struct dwt_access *access)
{
	struct member_path path;

	if (!dwi_path_of_access(access, &path))
		return false;
	cell->offset = access->offset;
	cell->extent = dwi_member_extent(access, &path);
	cell->members = access->members;
	cell->spot = dwi_spot(access, &path);
	cell->spot.steps =
		dwi_arena_copy(&profile->memory, path.steps, path.length * sizeof(*path.steps));
	return cell->spot.steps;
}

bool dwi_enter_cell(struct dwt_profile *profile, struct cell *cell, bool passes_filter)
{
	uint64_t hash = hash_of(&cell->key);
	const char *type = profile->filter.type;

	cell->whole = cell;
	cell->counted = NULL;
	if (passes_filter &&
	    !(cell->counted = type ? dwi_cell_for_type(&profile->memory, cell, type) : cell))
		return false;
	cell->same_hash = dwi_map_get(&profile->by_hash, hash);
	if (!VEC_RESERVE(&profile->cells, profile->cells.count + 1) ||
	    !dwi_map_put(&profile->by_hash, hash, cell))
		return false;
	if (cell->counted)
		profile->cells.items[profile->cells.count++] = cell->counted;
	return true;
}

static struct cell *add_cell(struct dwt_profile *profile, const struct waiting_sample *first)
{
	struct cell *cell = dwi_arena_alloc(&profile->memory, 1, sizeof(*cell));
	const struct dwt_access *access = &first->access;
	bool passes;

	if (!cell || dwi_filter_passes_names(&profile->filter, access, &passes) != DWT_OK)
		return NULL;
	cell->key = first->key;
	cell->pid = first->sample.pid;
	cell->is_counted = first->sample.flags & DWT_SAMPLE_COUNTED;
	cell->first_time = first->sample.time;
	if (passes && cell->key.type && !place_cell(profile, cell, access))
		return NULL;
	if (passes)
		cell->citation = dwi_cite(access);
	return dwi_enter_cell(profile, cell, passes) ? cell : NULL;
}

static struct cell *find_cell(const struct dwt_profile *profile, const struct cell_key *key,
			      uint64_t hash)
{
	struct cell *cell = dwi_map_get(&profile->by_hash, hash);

	while (cell && !same_key(&cell->key, key))
		cell = cell->same_hash;
	return cell;
}

struct cell *dwi_find_cell(const struct dwt_profile *profile, const struct cell_key *key)
{
	return find_cell(profile, key, hash_of(key));
}

static void count_in(struct cell *cell, const struct dwt_sample *sample,
		     const struct dwt_access *access)
{
	uint8_t *by_thread;

	dwi_counts_add_sample(&cell->counts, sample, access);
	cell->several_processes |= cell->pid != sample->pid;
	cell->first_time = MIN(cell->first_time, sample->time);
	cell->last_time = MAX(cell->last_time, sample->time);
	if ((access->flags & DWT_ACCESS_HAS_ADDRESS) && access->type == cell->key.type)
		cell->starts |= UINT64_C(1)
				<< (access->data_address - access->offset) / START_UNIT % 64;
	by_thread = &cell->by_thread[(uint32_t)sample->tid % THREAD_SLOTS];
	*by_thread += *by_thread < UINT8_MAX;
}

static enum dwt_status count_oldest(struct dwt_profile *profile)
{
	const struct waiting_sample *oldest = &profile->waiting[profile->counted % WAITING_SAMPLES];
	struct cell *cell = find_cell(profile, &oldest->key, oldest->hash);

	if (!cell && !(cell = add_cell(profile, oldest)))
		return DWT_NO_MEMORY;
	if (cell->counted)
		count_in(cell->counted, &oldest->sample, &oldest->access);
	profile->counted++;
	return DWT_OK;
}

enum dwt_status dwi_profile_flush(struct dwt_profile *profile)
{
	while (profile->counted < profile->added)
		TRY(count_oldest(profile));
	return DWT_OK;
}

/* Of the newest sample its slot in the map; of one that has had time to get that, its cell. */
static void prefetch(const struct dwt_profile *profile, uint64_t newest_hash)
{
	const struct map *map = &profile->by_hash;
	uint64_t halfway = (profile->added + WAITING_SAMPLES / 2) % WAITING_SAMPLES;
	const char *cell = dwi_map_get(map, profile->waiting[halfway].hash);

	if (map->count)
		__builtin_prefetch(dwi_map_home(map, newest_hash));
	for (size_t at = 0; cell && at < offsetof(struct cell, whole) + CACHE_LINE;
	     at += CACHE_LINE)
		__builtin_prefetch(cell + at, 1);
}

enum dwt_status dwt_profile_add(struct dwt_profile *profile, const struct dwt_sample *sample,
				const struct dwt_access *access)
{
	struct waiting_sample *newest = &profile->waiting[profile->added % WAITING_SAMPLES];
	struct converted_input room;
	struct cell_key key;

	TRY(dwi_accept_input(&sample, &access, &room));
	if (profile->results.chunk)
		dwi_profile_free_results(profile);
	if (!dwi_filter_passes_sample(&profile->filter, sample))
		return DWT_OK;
	if (profile->added - profile->counted == WAITING_SAMPLES)
		TRY(count_oldest(profile));
	key = key_of(sample, access, profile->filter.keys);
	newest->hash = hash_of(&key);
	newest->key = key;
	newest->sample = *sample;
	newest->access = *access;
	prefetch(profile, newest->hash);
	profile->added++;
	return DWT_OK;
}
