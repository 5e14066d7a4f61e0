/* /tmp/perf-PID.map: names for JIT code, with neither the code nor times. */
#include <fcntl.h>
#include <unistd.h>

#include "format/perf_map.h"
#include "jit/process.h"

struct map_reading {
	struct jit *jit;
	struct jit_perf_map *map;
};

static enum dwt_status add_entry(void *data, const struct perf_map_entry *entry)
{
	struct map_reading *reading = data;
	struct jit_function key = { .address = entry->address, .size = entry->size }, *function;
	const size_t key_size = offsetof(struct jit_function, module);
	struct pool *functions = &reading->map->functions;

	key.name = dwi_jit_string(&reading->jit->env->strings, entry->name, entry->name_length);
	if (!key.name)
		return DWT_NO_MEMORY;
	/* A line that is repeated is no rival to itself. */
	if (reading->jit->is_recorded && dwi_pool_find(functions, &key, key_size))
		return DWT_OK;
	function = dwi_pool_intern(functions, &key, key_size, sizeof(key));
	if (!function || !dwi_timeline_add(&reading->map->timeline,
					   (struct timeline_range){ .low = key.address,
								    .high = key.address + key.size,
								    .item.pointer = function }))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

enum dwt_status dwi_jit_note_perf_map(struct jit *jit, int32_t pid, const char *copy)
{
	struct jit_process *process = dwi_jit_process(jit, pid);

	if (process)
		process->perf_map.copy = copy;
	return process ? DWT_OK : DWT_NO_MEMORY;
}

/* The pid that a process has in its own namespace is the last on that line. */
static long read_inner_pid(int32_t pid)
{
	char path[32], line[512];
	long inner = pid;
	FILE *status;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	status = fopen(path, "re");
	while (status && fgets(line, sizeof(line), status))
		if (dwi_starts_with(line, "NSpid:\t"))
			inner = strtol(strrchr(line, '\t'), NULL, 10);
	if (status)
		fclose(status);
	return inner;
}

int dwi_open_live_perf_map(int32_t pid)
{
	char path[48];
	int root, fd;

	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	root = open(path, O_PATH | O_CLOEXEC);
	if (root < 0)
		return -1;
	snprintf(path, sizeof(path), "/tmp/perf-%ld.map", read_inner_pid(pid));
	fd = dwi_open_in_root(root, path);
	close(root);
	return fd;
}

static enum dwt_status read_map_at(struct jit *jit, struct jit_perf_map *map, const char *path,
				   const char *name)
{
	struct map_reading reading = { .jit = jit, .map = map };
	struct environment *env = jit->env;
	struct file_view view = { 0 };
	enum dwt_status status = DWT_OK;

	map->path = dwi_pool_string(&env->strings, name);
	if (!map->path)
		return DWT_NO_MEMORY;
	TRY(dwi_view_file(env, path, &view));
	if (view.size != map->size) {
		dwi_timeline_free(&map->timeline);
		dwi_pool_free(&map->functions);
		status = dwi_perf_map_walk(env, name, view.bytes, view.size, add_entry, &reading);
		map->size = status == DWT_OK ? view.size : SIZE_MAX;
	}
	dwi_view_close(&view);
	return status;
}

static enum dwt_status read_map(struct jit *jit, struct jit_process *process)
{
	struct jit_perf_map *map = &process->perf_map;
	char name[32], path[PATH_MAX];
	enum dwt_status status;
	int fd;

	snprintf(name, sizeof(name), "/tmp/perf-%d.map", process->pid);
	if (map->copy)
		return read_map_at(jit, map, map->copy, name);
	if (access(dwi_jit_rooted(jit->env, name, path), F_OK) == 0)
		return read_map_at(jit, map, path, path);
	fd = !jit->is_recorded || jit->origin.is_fresh ? dwi_open_live_perf_map(process->pid) : -1;
	if (fd < 0)
		return DWT_OK;
	status = read_map_at(jit, map, dwi_descriptor_path(fd).text, name);
	close(fd);
	return status;
}

enum dwt_status dwi_jit_place_in_perf_map(struct jit *jit, struct jit_process *process,
					  struct jit_query query,
					  struct module_placement *placement)
{
	struct jit_perf_map *map = &process->perf_map;
	const struct timeline_range *range;

	if (!map->is_current)
		TRY(dwi_jit_tolerate(jit->env, read_map(jit, process)));
	map->is_current = true;
	/* In a live process, the last line for an address tells what is there now. */
	TRY(dwi_jit_find(jit, &map->timeline, query, !jit->is_recorded, &range, placement));
	if (range)
		*placement = (struct module_placement){ .reason = DWT_REASON_JIT_NO_TYPES,
							.path = map->path,
							.flags = DWT_ACCESS_JIT,
							.jit_function = range->item.pointer };
	return DWT_OK;
}
