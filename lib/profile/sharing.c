/* Finding encounters in a stream of samples. */
#include "profile/sharing.h"

#include "profile/counts.h"
#include "profile/input.h"

enum {
	DEFAULT_WINDOW = 10 * 1000 * 1000,
	DEFAULT_MIN_ENCOUNTERS = 5,
	/* Recent touches are kept as a cache keeps lines: by set, the oldest making room. */
	SETS = 2048,
	WAYS = 16,
	/*
	 * Past the first limit, new links no longer name threads; past the second there are none.
	 */
	MOST_DETAILED_LINKS = 1 << 16,
	MOST_LINKS = 1 << 17,
	ANY_THREAD = -1,
};

/* A sample's links are all made before any is counted, so that a failure counts nothing. */
enum pass {
	PASS_PREPARE,
	PASS_COUNT,
};

static enum dwt_status configure(struct dwt_sharing *sharing,
				 const struct dwt_sharing_options *theirs)
{
	struct dwt_sharing_options *options = &sharing->options;

	if (theirs)
		TRY(SIZED_READ(theirs, options));
	TRY(dwi_accept_line_size(&options->line_size));
	if (!options->window)
		options->window = DEFAULT_WINDOW;
	if (!options->min_encounters)
		options->min_encounters = DEFAULT_MIN_ENCOUNTERS;
	TRY(dwi_filter_copy(options->filter, &sharing->strings, &sharing->filter));
	options->filter = NULL;
	sharing->recent = calloc((size_t)SETS * WAYS, sizeof(*sharing->recent));
	return sharing->recent ? DWT_OK : DWT_NO_MEMORY;
}

enum dwt_status dwt_sharing_create(const struct dwt_sharing_options *options,
				   struct dwt_sharing **sharing)
{
	struct dwt_sharing *created = calloc(1, sizeof(*created));
	enum dwt_status status = created ? configure(created, options) : DWT_NO_MEMORY;

	*sharing = status == DWT_OK ? created : NULL;
	if (status != DWT_OK)
		dwt_sharing_destroy(created);
	return status;
}

void dwt_sharing_destroy(struct dwt_sharing *sharing)
{
	if (!sharing)
		return;
	free(sharing->recent);
	dwi_pool_free(&sharing->actors);
	dwi_pool_free(&sharing->link_pool);
	dwi_pool_free(&sharing->unseen);
	VEC_FREE(&sharing->links);
	dwi_arena_free(&sharing->strings);
	dwi_arena_free(&sharing->results);
	free(sharing);
}

static const struct actor *intern_actor(struct dwt_sharing *sharing, const struct touch *touch,
					const struct actor_key *key)
{
	struct dwt_access names = {
		.type = key->type,
		.module = key->module,
		.function = key->function,
		.inlined_at = key->inlined_at,
	};
	struct actor described, *actor;

	if (!dwi_describe_touch(*touch, &described) ||
	    dwi_filter_passes_names(&sharing->filter, &names, &described.passes_filter) != DWT_OK)
		return NULL;
	described.key = *key;
	actor = dwi_pool_intern(&sharing->actors, key, sizeof(*key), sizeof(*actor));
	if (actor)
		*actor = described;
	return actor;
}

static bool passes_filter(const struct actor *actor)
{
	return actor && actor->passes_filter;
}

static struct actor_link *add_link(struct dwt_sharing *sharing, const struct link_key *key)
{
	struct actor_link *link;

	if (!VEC_RESERVE(&sharing->links, sharing->links.count + 1))
		return NULL;
	link = dwi_pool_intern(&sharing->link_pool, key, sizeof(*key), sizeof(*link));
	if (!link)
		return NULL;
	for (size_t i = 0; i < 2; i++)
		link->sides[i].addresses = link->sides[i].elements = EMPTY_INTERVAL;
	link->filtered_out = !passes_filter(key->actors[0]) && !passes_filter(key->actors[1]);
	if (!link->filtered_out)
		sharing->links.items[sharing->links.count++] = link;
	return link;
}

/* Finds the touch's actor, which stays NULL if it is new and there is no room. */
static enum dwt_status find_actor(struct dwt_sharing *sharing, struct touch *touch, bool by_thread,
				  bool has_room, const struct actor **actor)
{
	struct actor_key key = touch->actor;

	if (by_thread && touch->interned) {
		*actor = touch->interned;
		return DWT_OK;
	}
	if (!by_thread)
		key.pid = key.tid = ANY_THREAD;
	*actor = dwi_pool_find(&sharing->actors, &key, sizeof(key));
	if (!*actor && has_room)
		*actor = intern_actor(sharing, touch, &key);
	if (by_thread)
		touch->interned = *actor;
	return *actor || !has_room ? DWT_OK : DWT_NO_MEMORY;
}

/* Finds the link of the touches, which stays NULL if it is new and there is no room. */
static enum dwt_status find_link(struct dwt_sharing *sharing, struct touch *const touches[2],
				 struct link_key key, bool by_thread, struct actor_link **link)
{
	bool has_room =
		sharing->link_pool.by_hash.count < (by_thread ? MOST_DETAILED_LINKS : MOST_LINKS);

	for (size_t i = 0; i < 2 && touches[i]; i++) {
		TRY(find_actor(sharing, touches[i], by_thread, has_room, &key.actors[i]));
		if (!key.actors[i])
			return DWT_OK;
	}
	*link = dwi_pool_find(&sharing->link_pool, &key, sizeof(key));
	if (*link || !has_room)
		return DWT_OK;
	*link = add_link(sharing, &key);
	return *link ? DWT_OK : DWT_NO_MEMORY;
}

static void count_side(struct actor_link *link, struct link_side *side, struct touch *touch)
{
	link->samples += !(touch->counted_kinds & 1U << link->key.kind);
	touch->counted_kinds |= 1U << link->key.kind;
	dwi_interval_join(&side->addresses, (struct interval){ touch->address, touch->address });
	if (touch->has_element)
		dwi_interval_join(&side->elements,
				  (struct interval){ touch->element, touch->element });
	side->hitm += touch->hitm;
}

/* It takes memory, so the pass that counts uses what the first pass found. */
static enum dwt_status relate(const struct dwt_sharing *sharing, const struct touch *touch,
			      struct touch *other, struct link_key *key)
{
	if (other->related_call != sharing->calls) {
		TRY(dwi_relate_touches(touch, other, key));
		other->related_call = sharing->calls;
		other->related_kind = (uint8_t)key->kind;
		other->related_scope = (uint8_t)key->scope;
	}
	*key = (struct link_key){ .kind = other->related_kind, .scope = other->related_scope };
	return DWT_OK;
}

/* other is NULL for a HITM whose writer was not sampled. */
static enum dwt_status count_encounter(struct dwt_sharing *sharing, struct touch *touch,
				       struct touch *other, enum pass pass)
{
	bool swap = other && other->actor.tid < touch->actor.tid;
	struct touch *const touches[2] = { swap ? other : touch, swap ? touch : other };
	struct link_key key = { .kind = DWT_SHARING_UNKNOWN, .scope = DWT_SCOPE_UNKNOWN };
	struct actor_link *link = NULL;

	if (other)
		TRY(relate(sharing, touch, other, &key));
	TRY(find_link(sharing, touches, key, true, &link));
	if (!link)
		TRY(find_link(sharing, touches, key, false, &link));
	if (pass == PASS_PREPARE)
		return DWT_OK;
	if (!link) {
		sharing->report.dropped++;
		return DWT_OK;
	}
	if (!link->encounters++)
		link->line_address = touch->address - (touch->place - touch->line);
	link->hitm += touch->hitm || (other && other->hitm);
	link->is_in_shared_memory |= touch->space >> 63;
	link->uncertain += touch->is_likely || (other && other->is_likely);
	link->across_blocks +=
		other && touch->block && other->block && touch->block != other->block;
	for (size_t i = 0; i < 2 && touches[i]; i++)
		count_side(link, &link->sides[i], touches[i]);
	return DWT_OK;
}

static bool on_same_line(const struct touch *a, const struct touch *b)
{
	return a->line == b->line && a->sequence && a->space == b->space;
}

static bool same_thread(const struct touch *a, const struct touch *b)
{
	return a->actor.tid == b->actor.tid && a->actor.pid == b->actor.pid;
}

/* The way that holds the last touch of this kind by this thread, else the oldest way. */
static struct touch *choose_way(struct touch *set, const struct touch *touch, uint64_t *previous)
{
	struct touch *oldest = set;

	for (struct touch *way = set; way < set + WAYS; way++) {
		if (on_same_line(way, touch) && same_thread(way, touch) &&
		    way->place == touch->place && way->actor.direction == touch->actor.direction) {
			*previous = way->sequence;
			return way;
		}
		if (way->sequence < oldest->sequence)
			oldest = way;
	}
	return oldest;
}

static enum dwt_status add_touch(struct dwt_sharing *sharing, struct touch *touch, enum pass pass)
{
	uint64_t hash = dwi_hash_word(touch->space, touch->line), previous = 0;
	struct touch *set = sharing->recent + hash % SETS * WAYS;
	struct touch *home = choose_way(set, touch, &previous);
	bool met_writer = false;

	for (struct touch *way = set; way < set + WAYS; way++) {
		bool writes = way->actor.direction & DWT_DIRECTION_WRITE;

		if (!on_same_line(way, touch) || same_thread(way, touch) ||
		    dwi_distance(way->time, touch->time) > sharing->options.window)
			continue;
		if (!writes && !(touch->actor.direction & DWT_DIRECTION_WRITE))
			continue;
		/*
		 * A line changes hands only when the threads take turns, so a run of samples meets
		 * an earlier one once. HITM says that it has changed hands again.
		 */
		if (way->sequence < previous && !(touch->hitm && writes))
			continue;
		met_writer |= writes;
		TRY(count_encounter(sharing, touch, way, pass));
	}
	if (pass == PASS_COUNT) {
		touch->sequence = ++sharing->sequence;
		*home = *touch;
	}
	return touch->hitm && !met_writer ? count_encounter(sharing, touch, NULL, pass) : DWT_OK;
}

/* The upper half of the addresses is the kernel's, and the same for all processes. */
static void place_touch(struct touch *touch, const struct dwt_sample *sample,
			const struct dwt_access *access)
{
	touch->is_likely = !(access->flags & DWT_ACCESS_HAS_ADDRESS);
	touch->address = touch->is_likely ? access->likely_address : access->data_address;
	touch->place = access->shared_object ? access->shared_offset : touch->address;
	if (access->shared_object)
		touch->space = access->shared_object | UINT64_C(1) << 63;
	else
		touch->space = touch->address >> 63 ? UINT32_MAX : (uint32_t)sample->pid;
	if (!access->block)
		return;
	touch->block = access->block->start - touch->address + touch->place;
	touch->actor.allocation = access->block->allocation;
}

static struct touch touch_of(const struct dwt_sharing *sharing, const struct dwt_sample *sample,
			     const struct dwt_access *access)
{
	struct cited_place own = dwi_cite(access).site;
	struct touch touch = {
		.time = sample->time,
		.size = MAX(access->size, 1),
		.hitm = sample->flags & DWT_SAMPLE_HITM,
		.actor = { .module = access->module,
			   .function = access->function,
			   .file = access->file,
			   .inlined_at = sharing->filter.function ? access->inlined_at : NULL,
			   .own_function = own.function,
			   .own_file = own.file,
			   .own_line = own.line,
			   .pid = sample->pid,
			   .tid = sample->tid,
			   .line = access->line,
			   .direction = dwi_direction_of(sample, access) },
	};

	place_touch(&touch, sample, access);
	if (!dwi_is_resolved(access))
		return touch;
	touch.is_indexed = access->flags & DWT_ACCESS_INDEXED;
	touch.actor.owner = access->owner;
	touch.offset = access->offset;
	touch.bit_offset = access->bit_offset;
	touch.bit_size = MIN(access->bit_size, UINT8_MAX);
	touch.element = access->element;
	touch.has_element = access->flags & DWT_ACCESS_HAS_ELEMENT;
	touch.actor.type = access->type;
	touch.actor.member = access->member;
	/* On other evidence the variable is a pointer, whose name says nothing of the object. */
	if (access->evidence == DWT_EVIDENCE_ADDRESS)
		touch.actor.variable = access->variable;
	return touch;
}

/* On its own cache line, and on the next if it reaches that far. */
static enum dwt_status add_to_lines(struct dwt_sharing *sharing, struct touch touch, enum pass pass)
{
	uint64_t line_size = sharing->options.line_size;

	touch.line = touch.place & -line_size;
	TRY(add_touch(sharing, &touch, pass));
	if (touch.place - touch.line + touch.size <= line_size)
		return DWT_OK;
	touch.line += line_size;
	touch.hitm = false;
	return add_touch(sharing, &touch, pass);
}

/* What threads share in order to note their allocations is ours, and not the program's. */
static bool is_of_noting(const struct dwt_access *access)
{
	return access->module && strcmp(dwi_base_name(access->module), DWT_HEAP_PRELOAD_NAME) == 0;
}

enum dwt_status dwt_sharing_add(struct dwt_sharing *sharing, const struct dwt_sample *sample,
				const struct dwt_access *access)
{
	struct converted_input room;
	struct touch touch;
	bool has_address;

	TRY(dwi_accept_input(&sample, &access, &room));
	sharing->calls++;
	sharing->report_is_current = false;
	if (sharing->results.chunk)
		dwi_arena_free(&sharing->results);
	if (!dwi_filter_passes_sample(&sharing->filter, sample) || is_of_noting(access))
		return DWT_OK;
	has_address = (access->flags & DWT_ACCESS_HAS_ADDRESS) || access->likely_address;
	if (has_address && sample->time) {
		touch = touch_of(sharing, sample, access);
		TRY(add_to_lines(sharing, touch, PASS_PREPARE));
	}
	TRY(dwi_note_unseen(sharing, access, has_address,
			    dwi_direction_of(sample, access) & DWT_DIRECTION_WRITE));
	if (has_address && sample->time) {
		TRY(add_to_lines(sharing, touch, PASS_COUNT));
		sharing->report.usable++;
	}
	sharing->report.samples++;
	return DWT_OK;
}
