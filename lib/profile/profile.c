/* Counting samples into cells: the hot path. */
#include "profile/profile.h"

#include "profile/input.h"

enum dwt_status dwt_profile_create(const struct dwt_filter *filter, struct dwt_profile **profile)
{
	struct dwt_profile *created = calloc(1, sizeof(*created));
	enum dwt_status status;

	*profile = NULL;
	if (!created)
		return DWT_NO_MEMORY;
	status = dwi_filter_copy(filter, &created->memory, &created->filter);
	if (status == DWT_OK)
		*profile = created;
	else
		dwt_profile_destroy(created);
	return status;
}

static void free_results(struct dwt_profile *profile)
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
	free_results(profile);
	free(profile);
}

/* Inlined, as is hash_of(), so that the key stays in registers. */
__attribute__((always_inline)) static inline struct cell_key key_of(const struct dwt_sample *sample,
								    const struct dwt_access *access)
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

/* Field by field: reading back in wide words what was just stored in narrow ones stalls. */
static bool same_key(const struct cell_key *a, const struct cell_key *b)
{
	return a->type == b->type && a->member == b->member && a->variable == b->variable &&
	       a->module == b->module && a->function == b->function && a->file == b->file &&
	       a->offset == b->offset && a->displacement == b->displacement &&
	       a->event == b->event && a->line == b->line && a->width == b->width &&
	       a->backtrack == b->backtrack && a->reason == b->reason &&
	       a->bit_offset == b->bit_offset && a->direction == b->direction && a->jit == b->jit &&
	       a->skidded == b->skidded && a->addressed == b->addressed &&
	       a->link_pc == b->link_pc && a->build_id == b->build_id &&
	       a->inlined_at == b->inlined_at && a->owner == b->owner && a->callers == b->callers &&
	       a->allocation == b->allocation;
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

	return data + 3 * code + 5 * rest + (uintptr_t)key->variable + key->direction +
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

/* Fills in all but the counts, and decides where those go. False when out of memory. */
static bool describe_cell(struct dwt_profile *profile, struct cell *cell,
			  const struct dwt_sample *sample, const struct dwt_access *access)
{
	bool passes;

	cell->key = key_of(sample, access);
	cell->pid = sample->pid;
	cell->is_counted = sample->flags & DWT_SAMPLE_COUNTED;
	cell->first_time = sample->time;
	if (dwi_filter_passes_names(&profile->filter, access, &passes) != DWT_OK)
		return false;
	if (!passes)
		return true;
	if (cell->key.type && !place_cell(profile, cell, access))
		return false;
	cell->citation = dwi_cite(access);
	cell->counted = profile->filter.type
				? dwi_cell_for_type(&profile->memory, cell, profile->filter.type)
				: cell;
	return cell->counted;
}

static struct cell *add_cell(struct dwt_profile *profile, const struct dwt_sample *sample,
			     const struct dwt_access *access)
{
	struct cell *cell = dwi_arena_alloc(&profile->memory, 1, sizeof(*cell));
	uint64_t hash;

	if (!cell || !VEC_RESERVE(&profile->cells, profile->cells.count + 1) ||
	    !describe_cell(profile, cell, sample, access))
		return NULL;
	hash = hash_of(&cell->key);
	cell->same_hash = dwi_map_get(&profile->by_hash, hash);
	if (!dwi_map_put(&profile->by_hash, hash, cell))
		return NULL;
	if (cell->counted)
		profile->cells.items[profile->cells.count++] = cell->counted;
	return cell;
}

static struct cell *find_cell(const struct dwt_profile *profile, const struct dwt_sample *sample,
			      const struct dwt_access *access)
{
	struct cell_key key = key_of(sample, access);
	struct cell *cell = dwi_map_get(&profile->by_hash, hash_of(&key));

	while (cell && !same_key(&cell->key, &key))
		cell = cell->same_hash;
	return cell;
}

enum dwt_status dwt_profile_add(struct dwt_profile *profile, const struct dwt_sample *sample,
				const struct dwt_access *access)
{
	struct converted_input room;
	struct cell *cell;
	uint8_t *by_thread;

	TRY(dwi_accept_input(&sample, &access, &room));
	if (profile->results.chunk)
		free_results(profile);
	if (!dwi_filter_passes_sample(&profile->filter, sample))
		return DWT_OK;
	cell = find_cell(profile, sample, access);
	if (!cell)
		cell = add_cell(profile, sample, access);
	if (!cell)
		return DWT_NO_MEMORY;
	cell = cell->counted;
	if (!cell)
		return DWT_OK;

	dwi_counts_add_sample(&cell->counts, sample, access);
	cell->several_processes |= cell->pid != sample->pid;
	cell->first_time = MIN(cell->first_time, sample->time);
	cell->last_time = MAX(cell->last_time, sample->time);
	if ((access->flags & DWT_ACCESS_HAS_ADDRESS) && access->type == cell->key.type)
		cell->starts |= UINT64_C(1)
				<< (access->data_address - access->offset) / START_UNIT % 64;
	by_thread = &cell->by_thread[(uint32_t)sample->tid % THREAD_SLOTS];
	*by_thread += *by_thread < UINT8_MAX;
	return DWT_OK;
}
