/* The regions of one life of a process, now and in its past, and looking addresses up in them. */
#include "process/space_state.h"

#include <string.h>

enum {
	MAX_SEGMENTS = 8, /* that are looked at between a global and its module's code */
	LARGEST_PAGE = 64 << 10,
};

static struct mapped_region *region_at(const struct region_list *layout, size_t index)
{
	return &layout->slots[index + (index < layout->gap_start ? 0 : layout->gap_size)];
}

static void move_gap(struct region_list *layout, size_t start)
{
	struct mapped_region *low = layout->slots + MIN(start, layout->gap_start);
	size_t size =
		(MAX(start, layout->gap_start) - MIN(start, layout->gap_start)) * sizeof(*low);

	if (start < layout->gap_start)
		memmove(low + layout->gap_size, low, size);
	else
		memmove(low, low + layout->gap_size, size);
	layout->gap_start = start;
}

void dwi_release_layout(struct spaces *spaces, struct region_list *layout)
{
	if (!layout || --layout->users)
		return;
	for (size_t i = 0; i < layout->count; i++)
		dwi_file_release(region_at(layout, i)->file);
	spaces->region_count -= layout->count;
	free(layout->slots);
	free(layout);
}

void dwi_drop_past(struct spaces *spaces, struct life *life, size_t first, size_t count)
{
	struct past_region *past = life->past.items;

	if (!count)
		return;
	for (size_t i = first; i < first + count; i++)
		dwi_file_release(past[i].region.file);
	spaces->region_count -= count;
	life->past.count -= count;
	memmove(past + first, past + first + count, (life->past.count - first) * sizeof(*past));
}

void dwi_free_life(struct spaces *spaces, struct life *life)
{
	dwi_release_layout(spaces, life->layout);
	dwi_drop_past(spaces, life, 0, life->past.count);
	VEC_FREE(&life->past);
}

/* Gives the life a layout that no other has, with room for a region that splits another. */
static bool own_layout(struct spaces *spaces, struct life *life)
{
	struct region_list *old = life->layout, *own;
	size_t count = old ? old->count : 0, gap_size = count / 2 + 4;
	struct mapped_region *slots;

	if (old && old->users == 1 && old->gap_size >= 2)
		return true;
	own = malloc(sizeof(*own));
	slots = calloc(count + gap_size, sizeof(*slots));
	if (!own || !slots) {
		free(own);
		free(slots);
		return false;
	}
	for (size_t i = 0; i < count; i++) {
		slots[i] = *region_at(old, i);
		dwi_file_hold(slots[i].file);
	}
	*own = (struct region_list){ 1, old && old->has_stack, slots, count, count, gap_size };
	spaces->region_count += count;
	dwi_release_layout(spaces, old);
	life->layout = own;
	return true;
}

/* How many regions start above the address. */
static size_t count_above(const struct region_list *layout, uint64_t address)
{
	size_t low = 0, high = layout->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (region_at(layout, middle)->start > address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct mapped_region part_of(const struct mapped_region *region, uint64_t start,
				    uint64_t end)
{
	struct mapped_region part = *region;

	part.start = MAX(start, region->start);
	part.end = MIN(end, region->end);
	part.file_offset += part.start - region->start;
	return part;
}

/* What was there ends at *until, and is kept as the past, unless that is NULL. */
static bool replace_range(struct spaces *spaces, struct life *life, const uint64_t *until,
			  struct address_range range, const struct mapped_region *added)
{
	struct region_list *layout = life->layout;
	size_t first = count_above(layout, range.high - 1), overlapped = 0, piece_count = 0;
	struct mapped_region pieces[3], *old;

	move_gap(layout, first);
	old = region_at(layout, first);
	while (first + overlapped < layout->count && old[overlapped].end > range.low)
		overlapped++;
	if (until && !VEC_RESERVE(&life->past, life->past.count + overlapped))
		return false;
	for (size_t i = 0; until && i < overlapped; i++) {
		if (old[i].since >= *until)
			continue;
		life->past.items[life->past.count++] =
			(struct past_region){ *until, part_of(&old[i], range.low, range.high) };
		dwi_file_hold(old[i].file);
		spaces->region_count++;
	}
	if (overlapped && old->end > range.high)
		pieces[piece_count++] = part_of(old, range.high, UINT64_MAX);
	if (added) {
		layout->has_stack |= added->is_stack;
		pieces[piece_count] = *added;
		pieces[piece_count++].since = until ? *until : added->since;
	}
	if (overlapped && old[overlapped - 1].start < range.low)
		pieces[piece_count++] = part_of(&old[overlapped - 1], 0, range.low);
	for (size_t i = 0; i < piece_count; i++)
		dwi_file_hold(pieces[i].file);
	for (size_t i = 0; i < overlapped; i++)
		dwi_file_release(old[i].file);
	memcpy(layout->slots + first, pieces, piece_count * sizeof(*pieces));
	layout->gap_start += piece_count;
	layout->gap_size += overlapped - piece_count;
	layout->count += piece_count - overlapped;
	spaces->region_count += piece_count - overlapped;
	return true;
}

bool dwi_change_life(struct spaces *spaces, struct life *life, uint64_t time,
		     struct address_range range, const struct mapped_region *added)
{
	return own_layout(spaces, life) && replace_range(spaces, life, &time, range, added);
}

bool dwi_overwrite_life(struct spaces *spaces, struct life *life, struct address_range range,
			const struct mapped_region *added)
{
	return own_layout(spaces, life) && replace_range(spaces, life, NULL, range, added);
}

/* NULL if that time has been forgotten. */
static const struct life *life_at(const struct process *process, uint64_t time)
{
	const struct life *life = dwi_present_life(process);
	size_t count;

	if (time >= life->since)
		return life;
	count = dwi_count_at_most(process->lives.items, process->lives.count, sizeof(*life), time);
	return count ? &process->lives.items[count - 1] : NULL;
}

static bool copy_if_older(struct spaces *spaces, const struct mapped_region *region, uint64_t time,
			  struct life *copy)
{
	return region->since > time ||
	       dwi_overwrite_life(spaces, copy,
				  (struct address_range){ region->start, region->end }, region);
}

static bool has_changed_since(const struct life *life, uint64_t time)
{
	for (size_t i = 0; i < life->layout->count; i++)
		if (region_at(life->layout, i)->since > time)
			return true;
	return life->past.count && life->past.items[life->past.count - 1].until > time;
}

bool dwi_layout_at(struct spaces *spaces, const struct process *process, uint64_t time,
		   struct region_list **layout)
{
	const struct life *life = life_at(process, time);
	struct life copy = { 0 };
	bool has_memory = true;

	*layout = life ? life->layout : NULL;
	if (!*layout)
		return true;
	if (time >= process->latest || !has_changed_since(life, time)) {
		(*layout)->users++;
		return true;
	}
	for (size_t i = 0; has_memory && i < life->layout->count; i++)
		has_memory = copy_if_older(spaces, region_at(life->layout, i), time, &copy);
	for (size_t i = life->past.count;
	     has_memory && i-- > 0 && life->past.items[i].until > time;)
		has_memory = copy_if_older(spaces, &life->past.items[i].region, time, &copy);
	if (!has_memory)
		dwi_release_layout(spaces, copy.layout);
	*layout = copy.layout;
	return has_memory;
}

/* NULL if nothing was mapped then. Turns time 0 into the present. */
static const struct life *find_life(const struct spaces *spaces, int32_t pid, uint64_t *time)
{
	const struct process *process = dwi_find_process(spaces, pid);
	const struct life *life;

	if (!process)
		return NULL;
	if (!*time)
		*time = UINT64_MAX;
	life = life_at(process, *time);
	return life && life->layout ? life : NULL;
}

static struct mapped_region *find_past(const struct life *life, uint64_t time, uint64_t address)
{
	size_t i = dwi_count_at_most(life->past.items, life->past.count, sizeof(struct past_region),
				     time);

	for (; i < life->past.count; i++) {
		struct mapped_region *region = &life->past.items[i].region;

		if (region->start <= address && address < region->end)
			return region->since <= time ? region : NULL;
	}
	return NULL;
}

struct mapped_region *dwi_space_find(const struct spaces *spaces, int32_t pid, uint64_t time,
				     uint64_t address)
{
	const struct life *life = find_life(spaces, pid, &time);
	size_t index;

	if (!life)
		return NULL;
	index = count_above(life->layout, address);
	if (index < life->layout->count) {
		struct mapped_region *region = region_at(life->layout, index);

		if (address < region->end && region->since <= time)
			return region;
	}
	return find_past(life, time, address);
}

uint64_t dwi_space_started(const struct spaces *spaces, int32_t pid)
{
	const struct process *process = dwi_find_process(spaces, pid);

	return process ? dwi_present_life(process)->since : 0;
}

const struct mapped_region *dwi_space_regions(struct spaces *spaces, int32_t pid, size_t *count)
{
	uint64_t present = 0;
	const struct life *life = find_life(spaces, pid, &present);

	*count = life ? life->layout->count : 0;
	if (!life)
		return NULL;
	move_gap(life->layout, *count);
	return life->layout->slots;
}

static bool is_file_code(const struct mapped_region *region, uint64_t time)
{
	return region->file && region->is_executable && region->since <= time;
}

void dwi_space_find_code_near(const struct spaces *spaces, int32_t pid, uint64_t time,
			      uint64_t address, struct mapped_region *near[2])
{
	const struct life *life = find_life(spaces, pid, &time);
	struct mapped_region *next;
	size_t above, end;

	near[0] = near[1] = NULL;
	if (!life)
		return;
	above = count_above(life->layout, address);
	end = MIN(life->layout->count, above + MAX_SEGMENTS);
	for (size_t i = above; i < end && !near[0]; i++)
		if (is_file_code(region_at(life->layout, i), time))
			near[0] = region_at(life->layout, i);
	next = above ? region_at(life->layout, above - 1) : NULL;
	/* A linker may leave a page between the constants and the code that follows them. */
	if (next && is_file_code(next, time) &&
	    next->start - address <= next->file_offset + LARGEST_PAGE)
		near[1] = next;
}

bool dwi_space_may_hold(const struct spaces *spaces, int32_t pid, uint64_t time, uint64_t address)
{
	const struct life *life = find_life(spaces, pid, &time);
	const struct region_list *layout = life ? life->layout : NULL;

	if (!layout || !layout->has_stack || !layout->count)
		return true;
	return (address >= region_at(layout, layout->count - 1)->start &&
		address < region_at(layout, 0)->end) ||
	       find_past(life, time, address);
}

static enum dwt_status walk_code(const struct region_list *layout, mapped_file_visitor *visit,
				 void *data)
{
	for (size_t i = 0; layout && i < layout->count; i++)
		if (is_file_code(region_at(layout, i), UINT64_MAX))
			TRY(visit(data, region_at(layout, i)->file));
	return DWT_OK;
}

enum dwt_status dwi_space_walk_code(const struct spaces *spaces, int32_t pid, uint64_t time,
				    mapped_file_visitor *visit, void *data)
{
	const struct life *life = find_life(spaces, pid, &time);

	return walk_code(life ? life->layout : NULL, visit, data);
}

enum dwt_status dwi_spaces_walk_code_beside(const struct spaces *spaces,
					    mapped_file_visitor *stop_at_sought,
					    mapped_file_visitor *visit, void *data)
{
	const struct process *process;

	for (size_t cursor = 0; (process = dwi_map_next(&spaces->by_pid, &cursor));)
		VEC_FOR_EACH(life, &process->lives)
			if (walk_code(life->layout, stop_at_sought, data) == DWT_STOP)
				TRY(walk_code(life->layout, visit, data));
	return DWT_OK;
}
