#include "process/space.h"

#include <dwtype/process.h>

#include <string.h>

#include "base/vec.h"
#include "process/context.h"

/* Linux allows a process 65,530 mappings unless told otherwise. */
enum {
	MAX_REGIONS = 16 << 20,
	MAX_SEGMENTS = 8, /* that are looked at between a global and its module's code */
	LARGEST_PAGE = 64 << 10,
};

/*
 * Disjoint regions by falling address. The unused room is a gap where the last change was, since
 * the next one is mostly beside it. A fork shares its parent's layout until either changes it.
 */
struct region_list {
	size_t users;
	bool has_stack; /* so data mappings are told as well as executable ones */
	struct mapped_region *slots;
	size_t count, gap_start, gap_size;
};

struct past_region {
	uint64_t until;
	struct mapped_region region;
};

/* A process from its fork or exec to the next one. */
struct life {
	uint64_t since;
	struct region_list *layout; /* NULL if nothing is mapped */
	VEC(struct past_region) past;
};

struct process {
	uint64_t latest; /* the time of the last change */
	VEC(struct life) lives;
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

static struct process *find_process(const struct spaces *spaces, int32_t pid)
{
	return dwi_map_get(&spaces->by_pid, (uint32_t)pid);
}

static struct life *present_life(const struct process *process)
{
	return &process->lives.items[process->lives.count - 1];
}

static void release_layout(struct spaces *spaces, struct region_list *layout)
{
	if (!layout || --layout->users)
		return;
	spaces->region_count -= layout->count;
	free(layout->slots);
	free(layout);
}

static void free_life(struct spaces *spaces, struct life *life)
{
	release_layout(spaces, life->layout);
	spaces->region_count -= life->past.count;
	VEC_FREE(&life->past);
}

static void free_process(struct spaces *spaces, struct process *process)
{
	if (!process)
		return;
	VEC_FOR_EACH(life, &process->lives)
		free_life(spaces, life);
	VEC_FREE(&process->lives);
	free(process);
}

void dwi_spaces_free(struct spaces *spaces)
{
	struct process *process;

	for (size_t cursor = 0; (process = dwi_map_next(&spaces->by_pid, &cursor));)
		free_process(spaces, process);
	dwi_map_free(&spaces->by_pid);
}

/* The process, made if it is new, about to change at that time; NULL when out of memory. */
static struct process *change_process(struct spaces *spaces, int32_t pid, uint64_t time)
{
	struct process *process = find_process(spaces, pid);

	if (!process) {
		process = calloc(1, sizeof(*process));
		if (!process || !VEC_PUSH(&process->lives, (struct life){ 0 }) ||
		    !dwi_map_put(&spaces->by_pid, (uint32_t)pid, process)) {
			free_process(spaces, process);
			return NULL;
		}
	}
	/* The searches by time need it never to run backwards. */
	process->latest = MAX(process->latest, time);
	return process;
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
	for (size_t i = 0; i < count; i++)
		slots[i] = *region_at(old, i);
	*own = (struct region_list){ 1, old && old->has_stack, slots, count, count, gap_size };
	spaces->region_count += count;
	release_layout(spaces, old);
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

/* Puts `added`, or nothing if it is NULL, in place of all from start to end. */
static bool replace_range(struct spaces *spaces, struct life *life, uint64_t time, uint64_t start,
			  uint64_t end, const struct mapped_region *added)
{
	struct region_list *layout = life->layout;
	size_t first = count_above(layout, end - 1), overlapped = 0, piece_count = 0;
	struct mapped_region pieces[3], *old;

	move_gap(layout, first);
	old = region_at(layout, first);
	while (first + overlapped < layout->count && old[overlapped].end > start)
		overlapped++;
	if (!VEC_RESERVE(&life->past, life->past.count + overlapped))
		return false;
	for (size_t i = 0; i < overlapped; i++) {
		if (old[i].since == time)
			continue;
		life->past.items[life->past.count++] =
			(struct past_region){ time, part_of(&old[i], start, end) };
		spaces->region_count++;
	}
	if (overlapped && old->end > end)
		pieces[piece_count++] = part_of(old, end, UINT64_MAX);
	if (added) {
		layout->has_stack |= added->is_stack;
		pieces[piece_count] = *added;
		pieces[piece_count++].since = time;
	}
	if (overlapped && old[overlapped - 1].start < start)
		pieces[piece_count++] = part_of(&old[overlapped - 1], 0, start);
	memcpy(layout->slots + first, pieces, piece_count * sizeof(*pieces));
	layout->gap_start += piece_count;
	layout->gap_size += overlapped - piece_count;
	layout->count += piece_count - overlapped;
	spaces->region_count += piece_count - overlapped;
	return true;
}

static enum dwt_status change_range(struct dwt_context *context, int32_t pid, uint64_t time,
				    uint64_t start, uint64_t end, const struct mapped_region *added)
{
	struct spaces *spaces = &context->spaces;
	struct process *process;

	if (start >= end)
		return DWT_OK;
	if (spaces->region_count > MAX_REGIONS)
		return FAIL(&context->env, DWT_LIMIT_EXCEEDED,
			    "process %d: more than %d mappings in all; record fewer processes", pid,
			    MAX_REGIONS);
	process = change_process(spaces, pid, time);
	if (!process || !own_layout(spaces, present_life(process)) ||
	    !replace_range(spaces, present_life(process), process->latest, start, end, added))
		return FAIL_NO_MEMORY(&context->env);
	return DWT_OK;
}

enum dwt_status dwi_space_map(struct dwt_context *context, int32_t pid,
			      const struct mapped_region *region)
{
	return change_range(context, pid, region->since, region->start, region->end, region);
}

enum dwt_status dwt_process_unmap(struct dwt_context *context, int32_t pid, uint64_t time,
				  uint64_t start, uint64_t size)
{
	return change_range(context, pid, time, start, dwi_range_end(start, size), NULL);
}

static enum dwt_status start_life(struct dwt_context *context, int32_t pid, uint64_t time,
				  struct region_list *layout)
{
	struct process *process = change_process(&context->spaces, pid, time);

	if (!process || !VEC_RESERVE(&process->lives, process->lives.count + 1))
		return FAIL_NO_MEMORY(&context->env);
	if (layout)
		layout->users++;
	/* No sample can see a life that ends when it starts. */
	if (present_life(process)->since == process->latest)
		free_life(&context->spaces, present_life(process));
	else
		process->lives.count++;
	*present_life(process) = (struct life){ .since = process->latest, .layout = layout };
	return DWT_OK;
}

enum dwt_status dwt_process_fork(struct dwt_context *context, int32_t pid, uint64_t time,
				 int32_t parent_pid)
{
	struct process *parent = find_process(&context->spaces, parent_pid);

	if (pid == parent_pid)
		return DWT_OK;
	TRY(dwi_jit_note_fork(&context->jit, pid, time, parent_pid));
	return start_life(context, pid, time, parent ? present_life(parent)->layout : NULL);
}

enum dwt_status dwt_process_exec(struct dwt_context *context, int32_t pid, uint64_t time)
{
	dwi_jit_note_exec(&context->jit, pid, time);
	return start_life(context, pid, time, NULL);
}

void dwt_process_exit(struct dwt_context *context, int32_t pid)
{
	dwi_jit_note_exit(&context->jit, pid);
	free_process(&context->spaces, dwi_map_remove(&context->spaces.by_pid, (uint32_t)pid));
}

/* NULL if nothing was mapped then. Turns time 0 into the present. */
static const struct life *find_life(const struct spaces *spaces, int32_t pid, uint64_t *time)
{
	const struct process *process = find_process(spaces, pid);
	const struct life *life;

	if (!process)
		return NULL;
	if (!*time)
		*time = UINT64_MAX;
	life = present_life(process);
	if (*time < life->since) {
		/* The first life starts at 0, so there always is one. */
		life = process->lives.items;
		life += dwi_count_at_most(life, process->lives.count, sizeof(*life), *time) - 1;
	}
	return life->layout ? life : NULL;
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
