/*
 * Takes the changes to address spaces in any order.
 *
 * One that comes in time order is applied at once. One that is late only unsettles its process.
 * Before the next look-up, each unsettled process is wound back to its earliest late change, and so
 * are the children that it forked since; then all that was undone is applied again in time order.
 * So draining one ring after another costs one such pass, not one for each change.
 */
#include <dwtype/process.h>

#include <inttypes.h>

#include "process/context.h"
#include "process/space_state.h"

/* Linux allows a process 65,530 mappings unless told otherwise. */
enum {
	MAX_REGIONS = 16 << 20
};

enum change_kind {
	CHANGE_MAP,
	CHANGE_UNMAP,
	CHANGE_FORK,
	CHANGE_EXEC,
};

struct space_change {
	uint64_t time;
	uint64_t serial; /* changes of one time keep the order in which they were told */
	enum change_kind kind;
	int32_t pid, parent_pid;
	bool is_applied;
	bool needs_parent;	       /* to be asked what the child inherits */
	struct region_list *inherited; /* kept, since the parent may exit before a redo */
	struct mapped_region region;   /* of an unmapping, only its range */
};

static int by_time(const void *left, const void *right)
{
	const struct space_change *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->serial, b->serial);
}

static int by_time_of_pointed(const void *left, const void *right)
{
	return by_time(*(const void *const *)left, *(const void *const *)right);
}

static struct address_range range_of(const struct mapped_region *region)
{
	return (struct address_range){ region->start, region->end };
}

/* Frees the first `count` changes. */
static void drop_changes(struct spaces *spaces, struct process *process, size_t count)
{
	struct space_change *changes = process->changes.items;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		dwi_release_layout(spaces, changes[i].inherited);
		dwi_file_release(changes[i].region.file);
	}
	process->forgotten = changes[count - 1].time;
	process->changes.count -= count;
	process->sorted_count = process->changes.count;
	spaces->change_count -= count;
	memmove(changes, changes + count, process->changes.count * sizeof(*changes));
}

static void free_process(struct spaces *spaces, struct process *process)
{
	if (!process)
		return;
	VEC_FOR_EACH(life, &process->lives)
		dwi_free_life(spaces, life);
	drop_changes(spaces, process, process->changes.count);
	VEC_FREE(&process->lives);
	VEC_FREE(&process->changes);
	VEC_FREE(&process->forks);
	free(process);
}

void dwi_spaces_free(struct spaces *spaces)
{
	struct process *process;

	for (size_t cursor = 0; (process = dwi_map_next(&spaces->by_pid, &cursor));)
		free_process(spaces, process);
	dwi_map_free(&spaces->by_pid);
	VEC_FREE(&spaces->unsettled);
}

/* Made if it is new; NULL when out of memory. */
static struct process *get_process(struct spaces *spaces, int32_t pid)
{
	struct process *process = dwi_find_process(spaces, pid);

	if (process)
		return process;
	process = calloc(1, sizeof(*process));
	if (!process || !VEC_PUSH(&process->lives, (struct life){ 0 }) ||
	    !dwi_map_put(&spaces->by_pid, (uint32_t)pid, process)) {
		free_process(spaces, process);
		return NULL;
	}
	process->pid = pid;
	return process;
}

static bool start_life(struct spaces *spaces, struct process *process, uint64_t time,
		       struct region_list *layout)
{
	if (!VEC_RESERVE(&process->lives, process->lives.count + 1))
		return false;
	if (layout)
		layout->users++;
	/* No sample can see a life that ends when it starts. */
	if (dwi_present_life(process)->since == time)
		dwi_free_life(spaces, dwi_present_life(process));
	else
		process->lives.count++;
	*dwi_present_life(process) = (struct life){ .since = time, .layout = layout };
	return true;
}

static bool inherit(struct spaces *spaces, struct space_change *fork, uint64_t time)
{
	const struct process *parent = dwi_find_process(spaces, fork->parent_pid);
	struct region_list *layout = NULL;

	if (parent && !dwi_layout_at(spaces, parent, time, &layout))
		return false;
	dwi_release_layout(spaces, fork->inherited);
	fork->inherited = layout;
	fork->needs_parent = false;
	return true;
}

/* No later change of its process may be applied. False when out of memory. */
static bool apply(struct dwt_context *context, struct space_change *change)
{
	struct spaces *spaces = &context->spaces;
	struct process *process = dwi_find_process(spaces, change->pid);

	switch (change->kind) {
	case CHANGE_FORK:
		return (!change->needs_parent || inherit(spaces, change, change->time)) &&
		       dwi_jit_note_fork(&context->jit, change->pid, change->time,
					 change->parent_pid) == DWT_OK &&
		       start_life(spaces, process, change->time, change->inherited);
	case CHANGE_EXEC:
		dwi_jit_note_exec(&context->jit, change->pid, change->time);
		return start_life(spaces, process, change->time, NULL);
	default:
		return dwi_change_life(spaces, dwi_present_life(process), change->time,
				       range_of(&change->region),
				       change->kind == CHANGE_MAP ? &change->region : NULL);
	}
}

static bool unsettle(struct spaces *spaces, struct process *process, uint64_t time)
{
	if (process->is_unsettled && process->redo_after <= time)
		return true;
	/* One that goes further back is listed again, for the sake of its children. */
	if ((!process->is_unsettled || process->has_told_children) &&
	    !VEC_PUSH(&spaces->unsettled, process->pid))
		return false;
	process->is_unsettled = true;
	process->has_told_children = false;
	process->redo_after = time;
	return true;
}

/* The change that the note stands for, unless that child is gone. */
static struct space_change *find_fork(const struct spaces *spaces, const struct process *parent,
				      const struct fork_note *note)
{
	const struct process *child = dwi_find_process(spaces, note->child_pid);

	for (size_t i = child ? child->changes.count : 0; i-- > 0;) {
		struct space_change *change = &child->changes.items[i];

		if (change->time == note->time && change->kind == CHANGE_FORK &&
		    change->parent_pid == parent->pid)
			return change;
		if (i < child->sorted_count && change->time < note->time)
			break;
	}
	return NULL;
}

static bool unsettle_children(struct spaces *spaces, struct process *process)
{
	uint64_t time = process->redo_after;

	process->has_told_children = true;
	for (size_t i = process->forks.count; i-- > 0 && process->forks.items[i].time > time;) {
		struct space_change *fork = find_fork(spaces, process, &process->forks.items[i]);
		struct process *child = fork ? dwi_find_process(spaces, fork->pid) : NULL;

		if (!child || fork->time <= child->forgotten)
			continue;
		fork->needs_parent = true;
		if (!unsettle(spaces, child, fork->time - 1)) {
			process->has_told_children = false;
			return false;
		}
	}
	return true;
}

/* Undoes the changes after redo_after. It can be called again if memory runs out. */
static bool wind_back(struct spaces *spaces, struct process *process)
{
	uint64_t time = process->redo_after;
	struct space_change *changes = process->changes.items;
	size_t first = dwi_count_at_most(changes, process->sorted_count, sizeof(*changes), time);
	struct life *life = dwi_present_life(process);
	size_t kept;

	for (; life->since > time; life--) {
		for (size_t i = process->sorted_count; i-- > 0 && changes[i].time >= life->since;)
			changes[i].is_applied = false;
		process->sorted_count = dwi_count_at_most(changes, process->sorted_count,
							  sizeof(*changes), life->since - 1);
		dwi_free_life(spaces, life);
		process->lives.count--;
	}
	for (size_t i = first; i < process->sorted_count; i++)
		if (changes[i].is_applied &&
		    !dwi_overwrite_life(spaces, life, range_of(&changes[i].region), NULL))
			return false;
	kept = dwi_count_at_most(life->past.items, life->past.count, sizeof(*life->past.items),
				 time);
	for (size_t i = kept; i < life->past.count; i++) {
		const struct mapped_region *region = &life->past.items[i].region;

		if (region->since <= time &&
		    !dwi_overwrite_life(spaces, life, range_of(region), region))
			return false;
	}
	dwi_drop_past(spaces, life, kept, life->past.count - kept);
	for (size_t i = first; i < process->sorted_count; i++)
		changes[i].is_applied = false;
	if (first < process->changes.count)
		qsort(changes + first, process->changes.count - first, sizeof(*changes), by_time);
	process->sorted_count = process->changes.count;
	return true;
}

struct agenda {
	VEC(struct space_change *) changes;
};

static bool list_due_changes(struct spaces *spaces, struct agenda *agenda)
{
	struct process *process;

	for (size_t i = 0; i < spaces->unsettled.count; i++) {
		process = dwi_find_process(spaces, spaces->unsettled.items[i]);
		if (process && !process->has_told_children && !unsettle_children(spaces, process))
			return false;
	}
	VEC_FOR_EACH(pid, &spaces->unsettled) {
		if (!(process = dwi_find_process(spaces, *pid)))
			continue;
		if (!wind_back(spaces, process))
			return false;
		for (size_t i = process->changes.count;
		     i-- > 0 && !process->changes.items[i].is_applied;)
			if (!VEC_PUSH(&agenda->changes, &process->changes.items[i]))
				return false;
	}
	VEC_SORT(&agenda->changes, by_time_of_pointed);
	return true;
}

enum dwt_status dwi_spaces_settle(struct dwt_context *context)
{
	struct spaces *spaces = &context->spaces;
	struct agenda agenda = { 0 };
	bool has_memory = list_due_changes(spaces, &agenda);

	VEC_FOR_EACH(change, &agenda.changes)
		if (has_memory && !(*change)->is_applied)
			has_memory = (*change)->is_applied = apply(context, *change);
	VEC_FREE(&agenda.changes);
	if (!has_memory)
		return FAIL_NO_MEMORY(&context->env);
	VEC_FOR_EACH(pid, &spaces->unsettled) {
		struct process *process = dwi_find_process(spaces, *pid);

		if (process)
			process->is_unsettled = false;
	}
	spaces->unsettled.count = 0;
	return DWT_OK;
}

/* So that a late change to the parent reaches the child. */
static bool note_fork(struct spaces *spaces, const struct space_change *fork)
{
	struct process *parent = get_process(spaces, fork->parent_pid);
	struct fork_note *notes;
	size_t count = 0, place;

	if (!parent)
		return false;
	if (parent->forks.count == parent->forks.capacity) {
		VEC_FOR_EACH(note, &parent->forks)
			if (find_fork(spaces, parent, note))
				parent->forks.items[count++] = *note;
		parent->forks.count = count;
		if (!VEC_RESERVE(&parent->forks, 2 * count + 1))
			return false;
	}
	notes = parent->forks.items;
	place = dwi_count_at_most(notes, parent->forks.count, sizeof(*notes), fork->time);
	memmove(notes + place + 1, notes + place, (parent->forks.count++ - place) * sizeof(*notes));
	notes[place] = (struct fork_note){ fork->time, fork->pid };
	return true;
}

static bool is_late(const struct process *process, uint64_t time)
{
	return time < process->latest ||
	       (process->forks.count && time < process->forks.items[process->forks.count - 1].time);
}

/* Takes over the change's reference to what it inherits. False when out of memory. */
static bool keep_change(struct dwt_context *context, struct process *process,
			struct space_change *change)
{
	struct spaces *spaces = &context->spaces;
	bool must_wait = spaces->unsettled.count || is_late(process, change->time);

	if (!VEC_RESERVE(&process->changes, process->changes.count + 1) ||
	    (change->kind == CHANGE_FORK && !note_fork(spaces, change)) ||
	    !(must_wait ? unsettle(spaces, process, change->time) : apply(context, change)))
		return false;
	change->is_applied = !must_wait;
	change->serial = ++spaces->last_serial;
	dwi_file_hold(change->region.file);
	process->changes.items[process->changes.count++] = *change;
	process->sorted_count += !must_wait;
	process->latest = MAX(process->latest, change->time);
	spaces->change_count++;
	return true;
}

/* A change without a time comes after all that its process has had, and cannot be undone. */
static enum dwt_status apply_now(struct dwt_context *context, struct process *process,
				 struct space_change *change)
{
	TRY(dwi_spaces_settle(context));
	change->time = process->latest;
	if ((change->kind == CHANGE_FORK && !inherit(&context->spaces, change, UINT64_MAX)) ||
	    !(change->time ? keep_change(context, process, change) : apply(context, change))) {
		dwi_release_layout(&context->spaces, change->inherited);
		return FAIL_NO_MEMORY(&context->env);
	}
	if (!change->time)
		dwi_release_layout(&context->spaces, change->inherited);
	return DWT_OK;
}

static enum dwt_status tell(struct dwt_context *context, struct space_change change)
{
	struct spaces *spaces = &context->spaces;
	struct process *process;

	if (change.kind <= CHANGE_UNMAP && change.region.start >= change.region.end)
		return DWT_OK;
	if (MAX(spaces->region_count, spaces->change_count) > MAX_REGIONS)
		return FAIL(&context->env, DWT_LIMIT_EXCEEDED,
			    "process %d: more than %d mappings in all; record fewer processes",
			    change.pid, MAX_REGIONS);
	process = get_process(spaces, change.pid);
	if (!process)
		return FAIL_NO_MEMORY(&context->env);
	if (!change.time)
		return apply_now(context, process, &change);
	if (change.time < process->forgotten)
		return FAIL(&context->env, DWT_INVALID_ARGUMENT,
			    "process %d: a change at %" PRIu64
			    " comes after its past up to %" PRIu64
			    " was forgotten; keep more of the past",
			    change.pid, change.time, process->forgotten);
	change.needs_parent = change.kind == CHANGE_FORK;
	if (keep_change(context, process, &change))
		return DWT_OK;
	dwi_release_layout(spaces, change.inherited);
	return FAIL_NO_MEMORY(&context->env);
}

enum dwt_status dwi_space_map(struct dwt_context *context, int32_t pid,
			      const struct mapped_region *region)
{
	return tell(context, (struct space_change){ .time = region->since,
						    .kind = CHANGE_MAP,
						    .pid = pid,
						    .region = *region });
}

enum dwt_status dwt_process_unmap(struct dwt_context *context, int32_t pid, uint64_t time,
				  uint64_t start, uint64_t size)
{
	return tell(context,
		    (struct space_change){
			    .time = time,
			    .kind = CHANGE_UNMAP,
			    .pid = pid,
			    .region = { .start = start, .end = dwi_range_end(start, size) } });
}

enum dwt_status dwt_process_fork(struct dwt_context *context, int32_t pid, uint64_t time,
				 int32_t parent_pid)
{
	struct space_change fork = {
		.time = time, .kind = CHANGE_FORK, .pid = pid, .parent_pid = parent_pid
	};

	return pid == parent_pid ? DWT_OK : tell(context, fork);
}

enum dwt_status dwt_process_exec(struct dwt_context *context, int32_t pid, uint64_t time)
{
	return tell(context,
		    (struct space_change){ .time = time, .kind = CHANGE_EXEC, .pid = pid });
}

void dwt_process_exit(struct dwt_context *context, int32_t pid)
{
	/* Its children may have yet to inherit. Without memory for that, they inherit nothing. */
	(void)dwi_spaces_settle(context);
	dwi_jit_note_exit(&context->jit, pid);
	free_process(&context->spaces, dwi_map_remove(&context->spaces.by_pid, (uint32_t)pid));
	dwi_files_collect(context);
}

static void forget_past(struct spaces *spaces, struct process *process, uint64_t time)
{
	struct life *lives = process->lives.items;
	size_t ended = dwi_count_at_most(lives, process->lives.count, sizeof(*lives), time);

	drop_changes(spaces, process,
		     dwi_count_at_most(process->changes.items, process->changes.count,
				       sizeof(struct space_change), time));
	if (!ended--)
		return;
	for (size_t i = 0; i < ended; i++)
		dwi_free_life(spaces, &lives[i]);
	process->lives.count -= ended;
	memmove(lives, lives + ended, process->lives.count * sizeof(*lives));
	dwi_drop_past(spaces, lives, 0,
		      dwi_count_at_most(lives->past.items, lives->past.count,
					sizeof(struct past_region), time));
}

/* Such as a parent that was only named in a fork. */
static bool says_nothing(const struct process *process, uint64_t time)
{
	return process->lives.count == 1 && !process->lives.items->layout &&
	       process->latest <= time && !is_late(process, time);
}

enum dwt_status dwi_spaces_forget(struct dwt_context *context, uint64_t time)
{
	struct spaces *spaces = &context->spaces;
	struct process *process;

	TRY(dwi_spaces_settle(context));
	for (size_t cursor = 0; (process = dwi_map_next(&spaces->by_pid, &cursor));) {
		forget_past(spaces, process, time);
		if (!says_nothing(process, time))
			continue;
		free_process(spaces, dwi_map_remove(&spaces->by_pid, (uint32_t)process->pid));
		cursor--; /* another may have moved into its slot */
	}
	return DWT_OK;
}
