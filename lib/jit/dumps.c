/* jitdump files: each function that is sampled becomes a module of its own. */
#include <string.h>
#include <unistd.h>

#include "jit/process.h"

enum {
	MAX_DUMPS = 64, /* of one pid; each runtime in a process writes one */
};

bool dwi_is_jitdump_path(const char *path)
{
	const char *name = dwi_base_name(path);
	size_t length = strlen(name);

	return strncmp(name, "jit-", 4) == 0 && length > 9 &&
	       strcmp(name + length - 5, ".dump") == 0;
}

enum dwt_status dwi_jit_note_mapping(struct jit *jit, int32_t pid, const char *path,
				     const char *copy)
{
	struct jit_process *process;

	if (!dwi_is_jitdump_path(path))
		return DWT_OK;
	process = dwi_jit_process(jit, pid);
	if (!process)
		return DWT_NO_MEMORY;
	VEC_FOR_EACH(dump, &process->dumps)
		if (dump->path == path)
			return DWT_OK;
	if (process->dumps.count == MAX_DUMPS)
		dwi_warn(jit->env, "process %d: only its first %d jitdump files are read", pid,
			 MAX_DUMPS);
	else if (!VEC_PUSH(&process->dumps, (struct jit_dump){ .path = path, .copy = copy }))
		return FAIL_NO_MEMORY(jit->env);
	return DWT_OK;
}

/* Where it was written; else beside the recording, with which it may have been copied. */
static const char *locate(const struct jit *jit, const char *mapped, char path[PATH_MAX])
{
	const char *recording = jit->origin.path;

	if (access(dwi_jit_rooted(jit->env, mapped, path), F_OK) == 0 || !recording)
		return path;
	snprintf(path, PATH_MAX, "%.*s%s", (int)(dwi_base_name(recording) - recording), recording,
		 dwi_base_name(mapped));
	return access(path, F_OK) == 0 ? path : dwi_jit_rooted(jit->env, mapped, path);
}

/* Whether the recording tells how to turn the dump's CPU counter into its own times. */
static bool can_convert(const struct jit *jit, const struct jit_dump *dump)
{
	return dump->contents.uses_cpu_counter && jit->origin.time_conversion.multiplier &&
	       !jit->origin.has_clock;
}

/* A time of the dump on the samples' clock, by the formula in linux/perf_event.h. */
static uint64_t sample_time(const struct jit *jit, const struct jit_dump *dump, uint64_t time)
{
	const struct perf_time_conversion *scale = &jit->origin.time_conversion;
	uint64_t shift = scale->shift % 64, fraction;

	if (!can_convert(jit, dump))
		return time;
	fraction = time & ((UINT64_C(1) << shift) - 1);
	return scale->zero + (time >> shift) * scale->multiplier +
	       (fraction * scale->multiplier >> shift);
}

static enum dwt_status read_contents(struct jit *jit, struct jit_dump *dump)
{
	struct environment *env = jit->env;
	char buffer[PATH_MAX];
	const char *path = dump->copy ? dump->copy : locate(jit, dump->path, buffer);
	struct file_view view = { 0 };
	enum dwt_status status = dwi_view_file(env, path, &view);

	if (status == DWT_NOT_FOUND)
		return FAIL(env, status,
			    "%s: this jitdump is gone, so its code is unknown; put it back, or "
			    "beside the recording",
			    path);
	TRY(status);
	status = dwi_jitdump_read(env, path, view.bytes, view.size, &dump->contents);
	if (dump->contents.bytes == view.bytes) {
		dwi_view_close(&dump->view);
		dump->view = view;
	} else {
		dwi_view_close(&view);
	}
	/* A running process is merely in the middle of a write. */
	if (status == DWT_OK && dump->contents.is_cut && jit->is_recorded)
		dwi_warn(env,
			 "%s: cut short after %zu functions, so the last ones are unknown; let the "
			 "process exit by itself",
			 path, dump->contents.codes.count);
	return status;
}

static enum dwt_status refresh(struct jit *jit, struct jit_dump *dump)
{
	TRY(dwi_jit_tolerate(jit->env, read_contents(jit, dump)));
	for (; dump->indexed < dump->contents.codes.count; dump->indexed++) {
		const struct jitdump_code *code = &dump->contents.codes.items[dump->indexed];
		struct timeline_range range = { .since = sample_time(jit, dump, code->since),
						.low = code->address,
						.high = code->address + code->size,
						.item.index = dump->indexed };

		if (!dwi_timeline_add(&dump->timeline, range))
			return FAIL_NO_MEMORY(jit->env);
	}
	dump->is_current = true;
	return DWT_OK;
}

struct dump_lines {
	struct pool *strings;
	VEC(struct jitdump_line) rows;
	bool is_unsorted;
};

static enum dwt_status add_line(void *data, const struct jitdump_line *line)
{
	struct dump_lines *table = data;
	struct jitdump_line row = *line;
	uint64_t last = table->rows.count ? table->rows.items[table->rows.count - 1].offset : 0;

	if (line->file &&
	    !(row.file = dwi_jit_string(table->strings, line->file, line->file_length)))
		return DWT_NO_MEMORY;
	/* Of several rows at one offset, only the last covers any code. */
	if (table->rows.count && row.offset == last)
		table->rows.count--;
	table->is_unsorted |= row.offset < last;
	return VEC_PUSH(&table->rows, row) ? DWT_OK : DWT_NO_MEMORY;
}

static bool read_lines(struct jit *jit, struct jit_process *process, const struct jit_dump *dump,
		       const struct jitdump_code *code, struct jit_function *function)
{
	struct dump_lines table = { .strings = &jit->env->strings };
	bool is_whole = dwi_jitdump_walk_lines(&dump->contents, code, add_line, &table) == DWT_OK;

	if (is_whole && table.rows.count) {
		if (table.is_unsorted)
			VEC_SORT(&table.rows, dwi_compare_keys);
		function->lines = dwi_arena_copy(&process->arena, table.rows.items,
						 table.rows.count * sizeof(*table.rows.items));
		function->line_count = table.rows.count;
		is_whole = function->lines;
	}
	VEC_FREE(&table.rows);
	return is_whole;
}

static enum dwt_status open_function(struct jit *jit, struct jit_process *process,
				     struct jit_dump *dump, size_t index,
				     struct jit_function **opened)
{
	const struct jitdump_code *code = &dump->contents.codes.items[index];
	struct jit_function *function = dwi_arena_alloc(&process->arena, 1, sizeof(*function));
	const char *bytes = dump->view.bytes;
	struct environment *env = jit->env;
	struct image *image;

	if (!function || !read_lines(jit, process, dump, code, function) ||
	    !(function->name = dwi_pool_string(&env->strings, bytes + code->name_offset)))
		return FAIL_NO_MEMORY(env);
	function->address = code->address;
	function->size = code->size;
	if (code->bytes_offset) {
		TRY(dwi_image_open_code(env, dump->path, dump->contents.machine, function->name,
					code->address, bytes + code->bytes_offset, code->size,
					&image));
		TRY(dwi_resolver_add(jit->resolver, image, &function->module));
	}
	if (!dwi_map_put(&dump->functions, index, function)) {
		if (function->module)
			dwi_resolver_drop(jit->resolver, function->module);
		return FAIL_NO_MEMORY(env);
	}
	*opened = function;
	return DWT_OK;
}

static bool is_timed(const struct jit *jit, const struct jit_dump *dump, struct jit_query query)
{
	if (!dump->contents.uses_cpu_counter)
		return dwi_jit_is_monotonic(jit, query);
	return query.time ? can_convert(jit, dump) : !jit->is_recorded;
}

static enum dwt_status place_in_dump(struct jit *jit, struct jit_process *process,
				     struct jit_dump *dump, struct jit_query query,
				     struct module_placement *placement)
{
	const struct timeline_range *range;
	struct jit_function *function;
	uint64_t until;

	if (!dump->is_current)
		TRY(refresh(jit, dump));
	TRY(dwi_jit_find(jit, &dump->timeline, query, is_timed(jit, dump, query), &range,
			 placement));
	if (!range)
		return DWT_OK;
	until = dump->contents.codes.items[range->item.index].until;
	if (until != UINT64_MAX && is_timed(jit, dump, query) &&
	    (!query.time || query.time >= sample_time(jit, dump, until)))
		return DWT_OK;
	function = dwi_map_get(&dump->functions, range->item.index);
	if (!function)
		TRY(open_function(jit, process, dump, range->item.index, &function));
	*placement = (struct module_placement){ .module = function->module,
						.reason = DWT_REASON_JIT_NO_TYPES,
						.path = dump->path,
						.flags = DWT_ACCESS_JIT,
						.jit_function = function };
	return DWT_OK;
}

enum dwt_status dwi_jit_place_in_dumps(struct jit *jit, struct jit_process *process,
				       struct jit_query query, struct module_placement *placement)
{
	/* The latest first: an earlier one may be of the program before an exec. */
	for (size_t i = process->dumps.count; i-- > 0 && !placement->jit_function;)
		TRY(place_in_dump(jit, process, &process->dumps.items[i], query, placement));
	return DWT_OK;
}
