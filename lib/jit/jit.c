/* The processes that have JIT code, and which source answers for an address. */
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "jit/process.h"

enum {
	MAX_ANCESTORS = 16, /* that are asked for inherited code */
};

static struct jit_process *find_process(const struct jit *jit, int32_t pid)
{
	return dwi_map_get(&jit->processes, (uint32_t)pid);
}

struct jit_process *dwi_jit_process(struct jit *jit, int32_t pid)
{
	struct jit_process *process = find_process(jit, pid);

	if (process)
		return process;
	process = calloc(1, sizeof(*process));
	if (!process || !dwi_map_put(&jit->processes, (uint32_t)pid, process)) {
		free(process);
		(void)FAIL_NO_MEMORY(jit->env);
		return NULL;
	}
	process->pid = pid;
	return process;
}

static void drop_modules(struct resolver *resolver, struct jit_process *process)
{
	const struct jit_function *function;

	VEC_FOR_EACH(image, &process->images)
		if ((*image)->module)
			dwi_resolver_drop(resolver, (*image)->module);
	VEC_FOR_EACH(dump, &process->dumps)
		for (size_t cursor = 0; (function = dwi_map_next(&dump->functions, &cursor));)
			if (function->module)
				dwi_resolver_drop(resolver, function->module);
}

static void free_process(struct jit_process *process)
{
	VEC_FOR_EACH(image, &process->images)
		free(*image);
	VEC_FREE(&process->images);
	dwi_timeline_free(&process->image_timeline);
	dwi_map_free(&process->registered);
	VEC_FOR_EACH(dump, &process->dumps) {
		dwi_view_close(&dump->view);
		dwi_jitdump_free(&dump->contents);
		dwi_timeline_free(&dump->timeline);
		dwi_map_free(&dump->functions);
	}
	VEC_FREE(&process->dumps);
	dwi_pool_free(&process->perf_map.functions);
	dwi_timeline_free(&process->perf_map.timeline);
	dwi_arena_free(&process->arena);
	free(process);
}

void dwi_jit_free(struct jit *jit)
{
	struct jit_process *process;

	for (size_t cursor = 0; (process = dwi_map_next(&jit->processes, &cursor));)
		free_process(process);
	dwi_map_free(&jit->processes);
	dwi_view_close(&jit->archive);
	*jit = (struct jit){ .env = jit->env, .resolver = jit->resolver };
}

void dwi_jit_start_recording(struct jit *jit, struct recording_origin origin)
{
	struct jit_process *process;

	for (size_t cursor = 0; (process = dwi_map_next(&jit->processes, &cursor));)
		drop_modules(jit->resolver, process);
	dwi_jit_free(jit);
	jit->origin = origin;
	jit->is_recorded = true;
}

/* With `points`, the pool must have the path already. */
static bool move_path(struct pool *strings, const char **path, bool points)
{
	const char *moved = *path ? dwi_pool_string(strings, *path) : NULL;

	if (points)
		*path = moved;
	return moved || !*path;
}

static bool move_paths(struct jit *jit, struct pool *strings, bool points)
{
	bool has_memory = move_path(strings, &jit->origin.path, points);
	struct jit_process *process;

	for (size_t cursor = 0; (process = dwi_map_next(&jit->processes, &cursor));) {
		has_memory &= move_path(strings, &process->perf_map.copy, points);
		VEC_FOR_EACH(dump, &process->dumps)
			has_memory &= move_path(strings, &dump->path, points) &&
				      move_path(strings, &dump->copy, points);
	}
	return has_memory;
}

bool dwi_jit_renew(struct jit *jit, struct pool *strings)
{
	struct jit_process *process;

	if (!move_paths(jit, strings, false))
		return false;
	move_paths(jit, strings, true);
	for (size_t cursor = 0; (process = dwi_map_next(&jit->processes, &cursor));) {
		drop_modules(jit->resolver, process);
		VEC_FOR_EACH(image, &process->images)
			(*image)->module = NULL;
		VEC_FOR_EACH(dump, &process->dumps)
			dwi_map_free(&dump->functions);
		dwi_arena_free(&process->arena);
		dwi_pool_free(&process->perf_map.functions);
		dwi_timeline_free(&process->perf_map.timeline);
		process->perf_map = (struct jit_perf_map){ .copy = process->perf_map.copy };
	}
	return true;
}

enum dwt_status dwi_jit_note_fork(struct jit *jit, int32_t pid, uint64_t time, int32_t parent_pid)
{
	struct jit_process *process = dwi_jit_process(jit, pid);

	if (!process)
		return DWT_NO_MEMORY;
	process->parent_pid = parent_pid;
	process->forked = time;
	process->inherits_until = UINT64_MAX;
	return DWT_OK;
}

void dwi_jit_note_exec(struct jit *jit, int32_t pid, uint64_t time)
{
	struct jit_process *process = find_process(jit, pid);

	if (process)
		process->inherits_until = MIN(process->inherits_until, time);
}

void dwi_jit_note_exit(struct jit *jit, int32_t pid)
{
	struct jit_process *process = find_process(jit, pid);

	/* In a recording, its children may need its code, and saved images are read only once. */
	if (!process || (jit->is_recorded && (process->images.count || process->dumps.count)))
		return;
	dwi_map_remove(&jit->processes, (uint32_t)pid);
	drop_modules(jit->resolver, process);
	free_process(process);
}

bool dwi_jit_is_monotonic(const struct jit *jit, struct jit_query query)
{
	return !jit->is_recorded ||
	       (query.time && jit->origin.has_clock && jit->origin.clock == CLOCK_MONOTONIC);
}

enum dwt_status dwi_jit_find(struct jit *jit, struct timeline *timeline, struct jit_query query,
			     bool is_timed, const struct timeline_range **range,
			     struct module_placement *placement)
{
	struct timeline_match match;

	if (dwi_timeline_find(timeline, query.address,
			      is_timed && query.time ? query.time : UINT64_MAX, &match) != DWT_OK)
		return FAIL_NO_MEMORY(jit->env);
	*range = is_timed || match.rivals == 1 ? match.range : NULL;
	if (is_timed || match.rivals <= 1)
		return DWT_OK;
	*placement = (struct module_placement){ .reason = DWT_REASON_JIT_REUSED,
						.flags = DWT_ACCESS_JIT };
	if (!jit->has_told_of_clock)
		dwi_warn(jit->env,
			 "JIT code has reused addresses, and no times tell it apart; have the "
			 "runtime write a jitdump, and record with `dwtype record` or `perf record "
			 "-k mono`");
	jit->has_told_of_clock = true;
	return DWT_OK;
}

const char *dwi_jit_rooted(const struct environment *env, const char *path, char buffer[PATH_MAX])
{
	snprintf(buffer, PATH_MAX, "%s%s", env->options.sysroot ? env->options.sysroot : "", path);
	return buffer;
}

const char *dwi_jit_string(struct pool *strings, const char *name, size_t length)
{
	struct text text = { 0 };
	const char *pooled;

	dwi_text_append_bytes(&text, name, length);
	pooled = text.failed ? NULL : dwi_pool_string(strings, dwi_text_string(&text));
	dwi_text_free(&text);
	return pooled;
}

enum dwt_status dwi_jit_tolerate(struct environment *env, enum dwt_status status)
{
	if (status == DWT_NO_MEMORY)
		return FAIL_NO_MEMORY(env);
	if (status != DWT_OK)
		dwi_warn(env, "%s", env->error);
	return DWT_OK;
}

static bool has_types(const struct module_placement *placement, uint64_t address)
{
	struct image *image = placement->module ? dwi_module_image(placement->module) : NULL;
	size_t available;

	return image && !dwt_module_debug_problem(placement->module) &&
	       dwi_image_bytes(image, address, &available);
}

/* From the source that tells the most to the one that tells the least. */
static enum dwt_status place_code_in(struct jit *jit, struct jit_process *process,
				     struct jit_query query, struct module_placement *placement)
{
	TRY(dwi_jit_place_in_images(jit, process, query, placement));
	if (has_types(placement, query.address))
		return DWT_OK;
	TRY(dwi_jit_place_in_dumps(jit, process, query, placement));
	if (placement->flags & DWT_ACCESS_JIT)
		return DWT_OK;
	return dwi_jit_place_in_perf_map(jit, process, query, placement);
}

static bool inherits(const struct jit_process *process, uint64_t time)
{
	return time ? process->forked <= time && time < process->inherits_until
		    : process->inherits_until == UINT64_MAX;
}

typedef enum dwt_status place_function(struct jit *jit, struct jit_process *process,
				       struct jit_query query, struct module_placement *placement);

static enum dwt_status place_in_family(struct jit *jit, const struct dwt_sample *sample,
				       uint64_t address, place_function *place,
				       struct module_placement *placement)
{
	struct jit_query query = { address, sample->time };
	int32_t pid = sample->pid;

	if (!jit->has_tried_archive)
		TRY(dwi_jit_load_archive(jit));
	for (int generation = 0; generation < MAX_ANCESTORS; generation++) {
		struct jit_process *process = dwi_jit_process(jit, pid);

		if (!process)
			return DWT_NO_MEMORY;
		TRY(place(jit, process, query, placement));
		if ((placement->flags & DWT_ACCESS_JIT) || !inherits(process, query.time))
			break;
		pid = process->parent_pid;
		query.time = process->forked;
	}
	return DWT_OK;
}

enum dwt_status dwi_jit_try_code(struct jit *jit, const struct dwt_sample *sample, uint64_t address,
				 struct module_placement *placement)
{
	return place_in_family(jit, sample, address, place_code_in, placement);
}

enum dwt_status dwi_jit_place_code(struct jit *jit, const struct dwt_sample *sample,
				   uint64_t address, struct module_placement *placement)
{
	TRY(dwi_jit_try_code(jit, sample, address, placement));
	if (!jit->is_recorded || jit->has_told_of_unknown_code ||
	    (placement->flags & DWT_ACCESS_JIT) || placement->reason == DWT_REASON_NO_MAPPING)
		return DWT_OK;
	jit->has_told_of_unknown_code = true;
	dwi_warn(jit->env,
		 "process %d ran code made at run time that nothing describes; record with "
		 "`dwtype record`, or have the runtime write a jitdump, as `node --perf-prof` does",
		 sample->pid);
	return DWT_OK;
}

enum dwt_status dwi_jit_place_data(struct jit *jit, const struct dwt_sample *sample,
				   uint64_t address, struct module_placement *placement)
{
	if (!jit->has_images)
		return DWT_OK;
	return place_in_family(jit, sample, address, dwi_jit_place_in_images, placement);
}

void dwi_jit_complete(const struct module_placement *code, uint64_t ip, struct dwt_access *access)
{
	const struct jit_function *function = code->jit_function;
	size_t row;

	access->flags |= DWT_ACCESS_JIT;
	if (access->reason == DWT_REASON_NO_DEBUG_INFO)
		access->reason = DWT_REASON_JIT_NO_TYPES;
	if (!function || (access->flags & DWT_ACCESS_IN_CALLEE))
		return;
	if (access->link_pc - function->address >= function->size)
		access->link_pc = ip;
	access->function = function->name;
	row = dwi_count_at_most(function->lines, function->line_count, sizeof(*function->lines),
				access->link_pc - function->address);
	if (row && function->lines[row - 1].line) {
		access->file = function->lines[row - 1].file;
		access->line = function->lines[row - 1].line;
	}
}
