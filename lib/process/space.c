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
 * Disjoint regions by falling address: mmap() hands addresses out in that order, so a new region
 * mostly goes near the end. A fork shares its parent's layout until either of them changes it.
 */
struct layout {
	size_t users;
	bool has_stack; /* so data mappings are told as well as executable ones */
	VEC(struct region) regions;
};

struct past_region {
	uint64_t until;
	struct region region;
};

/* A process from its fork or exec to the next one. */
struct life {
	uint64_t since;
	struct layout *layout; /* NULL if nothing is mapped */
	VEC(struct past_region) past;
};

struct process {
	uint64_t latest; /* the time of the last change */
	VEC(struct life) lives;
};

static struct process *find_process(const struct spaces *spaces, int32_t pid)
{
	return dwi_map_get(&spaces->by_pid, (uint32_t)pid);
}

static struct life *present_life(const struct process *process)
{
	return &process->lives.items[process->lives.count - 1];
}

static void release_layout(struct spaces *spaces, struct layout *layout)
{
	if (!layout || --layout->users)
		return;
	spaces->region_count -= layout->regions.count;
	VEC_FREE(&layout->regions);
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
	struct layout *shared = life->layout, *own;
	size_t count = shared ? shared->regions.count : 0;

	if (shared && shared->users == 1)
		return VEC_RESERVE(&shared->regions, count + 2);
	own = calloc(1, sizeof(*own));
	if (!own || !VEC_RESERVE(&own->regions, count + 2)) {
		free(own);
		return false;
	}
	if (count)
		memcpy(own->regions.items, shared->regions.items, count * sizeof(struct region));
	own->users = 1;
	own->has_stack = shared && shared->has_stack;
	own->regions.count = count;
	spaces->region_count += count;
	release_layout(spaces, shared);
	life->layout = own;
	return true;
}

/* How many regions start above the address. */
static size_t count_above(const struct layout *layout, uint64_t address)
{
	size_t low = 0, high = layout->regions.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (layout->regions.items[middle].start > address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct region part_of(const struct region *region, uint64_t start, uint64_t end)
{
	struct region part = *region;

	part.start = MAX(start, region->start);
	part.end = MIN(end, region->end);
	part.file_offset += part.start - region->start;
	return part;
}

/* Puts `added`, or nothing if it is NULL, in place of all from start to end. */
static bool replace_range(struct spaces *spaces, struct life *life, uint64_t time, uint64_t start,
			  uint64_t end, const struct region *added)
{
	struct region *regions = life->layout->regions.items, pieces[3];
	size_t count = life->layout->regions.count, first = count_above(life->layout, end - 1);
	size_t last = first, piece_count = 0;

	while (last < count && regions[last].end > start)
		last++;
	if (!VEC_RESERVE(&life->past, life->past.count + last - first))
		return false;
	for (size_t i = first; i < last; i++) {
		if (regions[i].since == time)
			continue;
		life->past.items[life->past.count++] =
			(struct past_region){ time, part_of(&regions[i], start, end) };
		spaces->region_count++;
	}
	if (first < last && regions[first].end > end)
		pieces[piece_count++] = part_of(&regions[first], end, UINT64_MAX);
	if (added) {
		life->layout->has_stack |= added->is_stack;
		pieces[piece_count] = *added;
		pieces[piece_count++].since = time;
	}
	if (first < last && regions[last - 1].start < start)
		pieces[piece_count++] = part_of(&regions[last - 1], 0, start);
	memmove(regions + first + piece_count, regions + last, (count - last) * sizeof(*regions));
	memcpy(regions + first, pieces, piece_count * sizeof(*regions));
	life->layout->regions.count += piece_count - (last - first);
	spaces->region_count += piece_count - (last - first);
	return true;
}

static enum dwt_status change_range(struct dwt_context *context, int32_t pid, uint64_t time,
				    uint64_t start, uint64_t end, const struct region *added)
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

enum dwt_status dwi_space_map(struct dwt_context *context, int32_t pid, const struct region *region)
{
	return change_range(context, pid, region->since, region->start, region->end, region);
}

enum dwt_status dwt_process_unmap(struct dwt_context *context, int32_t pid, uint64_t time,
				  uint64_t start, uint64_t size)
{
	return change_range(context, pid, time, start, dwi_range_end(start, size), NULL);
}

static enum dwt_status start_life(struct dwt_context *context, int32_t pid, uint64_t time,
				  struct layout *layout)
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
	TRY(dwi_jit_note_fork(context, pid, time, parent_pid));
	return start_life(context, pid, time, parent ? present_life(parent)->layout : NULL);
}

enum dwt_status dwt_process_exec(struct dwt_context *context, int32_t pid, uint64_t time)
{
	dwi_jit_note_exec(context, pid, time);
	return start_life(context, pid, time, NULL);
}

void dwt_process_exit(struct dwt_context *context, int32_t pid)
{
	dwi_jit_note_exit(context, pid);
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

static struct region *find_past(const struct life *life, uint64_t time, uint64_t address)
{
	size_t i = dwi_count_at_most(life->past.items, life->past.count, sizeof(struct past_region),
				     time);

	for (; i < life->past.count; i++) {
		struct region *region = &life->past.items[i].region;

		if (region->start <= address && address < region->end)
			return region->since <= time ? region : NULL;
	}
	return NULL;
}

struct region *dwi_space_find(const struct spaces *spaces, int32_t pid, uint64_t time,
			      uint64_t address)
{
	const struct life *life = find_life(spaces, pid, &time);
	size_t index;

	if (!life)
		return NULL;
	index = count_above(life->layout, address);
	if (index < life->layout->regions.count) {
		struct region *region = &life->layout->regions.items[index];

		if (address < region->end && region->since <= time)
			return region;
	}
	return find_past(life, time, address);
}

const struct region *dwi_space_regions(const struct spaces *spaces, int32_t pid, size_t *count)
{
	uint64_t present = 0;
	const struct life *life = find_life(spaces, pid, &present);

	*count = life ? life->layout->regions.count : 0;
	return life ? life->layout->regions.items : NULL;
}

static bool is_file_code(const struct region *region, uint64_t time)
{
	return region->file && region->is_executable && region->since <= time;
}

void dwi_space_find_code_near(const struct spaces *spaces, int32_t pid, uint64_t time,
			      uint64_t address, struct region *near[2])
{
	const struct life *life = find_life(spaces, pid, &time);
	struct region *regions;
	size_t above, end;

	near[0] = near[1] = NULL;
	if (!life)
		return;
	regions = life->layout->regions.items;
	above = count_above(life->layout, address);
	end = MIN(life->layout->regions.count, above + MAX_SEGMENTS);
	for (size_t i = above; i < end && !near[0]; i++)
		if (is_file_code(&regions[i], time))
			near[0] = &regions[i];
	/* A linker may leave a page between the constants and the code that follows them. */
	if (above && is_file_code(&regions[above - 1], time) &&
	    regions[above - 1].start - address <= regions[above - 1].file_offset + LARGEST_PAGE)
		near[1] = &regions[above - 1];
}

bool dwi_space_may_hold(const struct spaces *spaces, int32_t pid, uint64_t time, uint64_t address)
{
	const struct life *life = find_life(spaces, pid, &time);
	const struct layout *layout = life ? life->layout : NULL;

	if (!layout || !layout->has_stack || !layout->regions.count)
		return true;
	return (address >= layout->regions.items[layout->regions.count - 1].start &&
		address < layout->regions.items[0].end) ||
	       find_past(life, time, address);
}
