/*
 * In order, a mapping's file is known by what `dwtype record` saw in the running process, by the
 * build ID that the kernel read when it was mapped, and by its inode and modification time. The
 * build IDs in a recording's header are those that the paths had after the run, and prove nothing.
 */
#include "recording/identity.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/spans.h"
#include "elf/elf_file.h"

#define SECOND INT64_C(1000000000)
/* perf's own clock drifts from CLOCK_MONOTONIC. */
#define CLOCK_SLACK (5 * SECOND)
/* A file's times come from a coarse clock. */
#define FILE_TIME_SLACK (SECOND / 50)

static const char *kept_path(struct environment *env, const struct kept_entry *kept,
			     const char *name, char path[PATH_MAX])
{
	struct cache_entry entry = { dwi_build_id(kept->key.bytes, kept->key.size), false, name };

	return dwi_cache_path(env, &entry, path) && access(path, R_OK) == 0 ? path : NULL;
}

static enum dwt_status read_list(struct file_evidence *evidence, const char *recording)
{
	struct environment *env = &evidence->context->env;
	struct recording_stamp stamp;
	enum dwt_status status;
	char path[PATH_MAX];
	struct stat info;
	FILE *file;
	int fd;

	if (dwi_name_beside(env, recording, KEPT_LIST_SUFFIX, path) != DWT_OK ||
	    access(path, F_OK) != 0)
		return DWT_OK;
	TRY(dwi_stamp_recording(env, recording, &stamp));
	TRY(dwi_open_regular(env, path, &fd, &info));
	file = fdopen(fd, "r");
	if (!file) {
		close(fd);
		return FAIL_NO_MEMORY(env);
	}
	status = dwi_kept_list_read(env, path, file, stamp, &evidence->kept);
	fclose(file);
	return status;
}

static enum dwt_status note_perf_maps(struct file_evidence *evidence)
{
	struct environment *env = &evidence->context->env;
	char path[PATH_MAX];
	const char *copy;

	VEC_FOR_EACH(entry, &evidence->kept.entries) {
		if (entry->kind != KEPT_PERF_MAP ||
		    !kept_path(env, entry, KEPT_PERF_MAP_NAME, path))
			continue;
		if (!(copy = dwi_pool_string(&env->strings, path)))
			return FAIL_NO_MEMORY(env);
		TRY(dwi_jit_note_perf_map(&evidence->context->jit, (int32_t)entry->pid, copy));
	}
	return DWT_OK;
}

static int64_t nanoseconds_of(struct statx_timestamp time)
{
	return dwi_nanoseconds((struct timespec){ time.tv_sec, time.tv_nsec });
}

/* Sets *found if there is something at the first `length` characters of a path, and that name. */
static enum dwt_status find_companion(struct environment *env, const char *start, size_t length,
				      const char *name, const char **found)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s%s", (int)length, start, name);
	if (access(path, F_OK) != 0)
		return DWT_OK;
	*found = dwi_pool_string(&env->settings, path);
	return *found ? DWT_OK : FAIL_NO_MEMORY(env);
}

/* simpleperf's scripts fill a folder beside a recording, and `perf record --kcore` one within. */
static enum dwt_status find_companions(struct environment *env, const char *path)
{
	TRY(find_companion(env, path, dwi_base_name(path) - path, "binary_cache",
			   &env->binary_cache));
	return find_companion(env, path, strlen(path), "/kcore_dir/kcore", &env->recorded_kcore);
}

enum dwt_status dwi_gather_evidence(struct dwt_context *context, const char *path,
				    struct file_evidence *evidence)
{
	enum dwt_status status;
	struct statx info;

	*evidence = (struct file_evidence){ .context = context,
					    .finished = INT64_MAX,
					    .booted = dwi_read_clock(CLOCK_REALTIME) -
						      dwi_read_clock(CLOCK_MONOTONIC) };
	context->env.binary_cache = context->env.recorded_kcore = NULL;
	if (!path || statx(AT_FDCWD, path, 0, STATX_BTIME | STATX_MTIME, &info) != 0)
		return DWT_OK;
	evidence->finished = nanoseconds_of(info.stx_mtime);
	evidence->created =
		info.stx_mask & STATX_BTIME ? nanoseconds_of(info.stx_btime) : evidence->finished;
	TRY(find_companions(&context->env, path));
	status = read_list(evidence, path);
	if (status == DWT_OK)
		return note_perf_maps(evidence);
	VEC_FREE(&evidence->kept.entries);
	/* A plain `perf record` leaves the list of an earlier recording where it was. */
	if (status != DWT_NO_MEMORY && status != DWT_MISMATCH)
		dwi_warn(&context->env, "%s", context->env.error);
	return status == DWT_NO_MEMORY ? status : DWT_OK;
}

void dwi_file_evidence_free(struct file_evidence *evidence)
{
	VEC_FREE(&evidence->kept.entries);
}

/* A recording that was made here since the boot, and not copied, was written as things happened. */
void dwi_note_record_time(struct file_evidence *evidence, uint64_t time)
{
	int64_t moment = evidence->booted + (int64_t)MIN(time, INT64_MAX / 2);

	if (!time)
		return;
	evidence->has_looked_at_time = true;
	evidence->context->jit.origin.is_fresh = evidence->finished != INT64_MAX &&
						 moment + CLOCK_SLACK > evidence->created &&
						 moment - CLOCK_SLACK < evidence->finished;
}

/* What was first seen there after the mapping was made. perf gives no time to those before it. */
static const struct kept_entry *find_kept(const struct file_evidence *evidence,
					  const struct perf_mapping *raw,
					  const struct dwt_mapping *mapping)
{
	const struct kept_entry *entries = evidence->kept.entries.items, *best = NULL;
	bool is_vdso = strcmp(raw->path, "[vdso]") == 0;
	uint64_t pid = is_vdso ? 0 : (uint32_t)mapping->pid;
	size_t end =
		dwi_count_at_most(entries, evidence->kept.entries.count, sizeof(*entries), pid);

	if (mapping->time && raw->build_id.size && !raw->is_id_from_header)
		return NULL;
	for (; end > 0 && entries[end - 1].pid == pid; end--) {
		const struct kept_entry *entry = &entries[end - 1];

		/* A 32-bit process has another vdso. */
		if (is_vdso)
			return raw->start > UINT32_MAX ? entry : NULL;
		if (entry->kind != KEPT_PERF_MAP && entry->start == raw->start &&
		    (raw->inode ? (uint32_t)entry->inode == (uint32_t)raw->inode
				: raw->build_id.size) &&
		    entry->seen >= mapping->time && (!best || entry->seen < best->seen))
			best = entry;
	}
	return best;
}

static bool has_key(const char *path, const struct kept_entry *kept)
{
	struct build_id wanted = dwi_build_id(kept->key.bytes, kept->key.size), key = { 0 };
	struct stat info;

	if (stat(path, &info) == 0)
		key = dwi_key_of_file(&info);
	return dwi_build_id_matches(&wanted, &key);
}

static enum dwt_status map_kept(struct file_evidence *evidence, const struct kept_entry *kept,
				struct dwt_mapping mapping)
{
	struct provenance provenance = { 0 };
	bool is_dump = dwi_is_jitdump_path(mapping.path);
	char path[PATH_MAX];

	mapping.build_id = kept->key.bytes;
	mapping.build_id_size = kept->kind == KEPT_BUILD ? kept->key.size : 0;
	if (kept->kind == KEPT_FILE && !has_key(mapping.path, kept)) {
		provenance.copy = kept_path(&evidence->context->env, kept,
					    is_dump ? KEPT_JITDUMP_NAME : "elf", path);
		provenance.is_unconfirmed = !provenance.copy;
		provenance.is_other_file = !provenance.copy &&
					   evidence->context->jit.origin.is_fresh &&
					   !evidence->context->env.options.sysroot;
	}
	return dwi_process_map(evidence->context, &mapping, &provenance);
}

/* Compares what is at the path now with the inode and the time of the mapping. */
static struct provenance check_inode(const struct file_evidence *evidence,
				     const struct perf_mapping *raw, uint64_t time)
{
	const struct recording_origin *origin = &evidence->context->jit.origin;
	int fd = evidence->context->env.options.sysroot ? -1 : open(raw->path, O_PATH | O_CLOEXEC);
	struct provenance provenance = { .is_unconfirmed = true };
	int64_t mapped = evidence->finished, changed;
	struct stat info;

	if (fd < 0 || fstat(fd, &info) != 0) {
		provenance.is_unconfirmed =
			evidence->context->env.options.sysroot || raw->is_id_from_header;
	} else if (dwi_is_inode(fd, raw->device, raw->inode)) {
		if (origin->is_fresh && time && time < INT64_MAX / 2)
			mapped = MIN(mapped, evidence->booted + (int64_t)time +
						     (origin->has_clock ? 0 : CLOCK_SLACK));
		changed = dwi_nanoseconds(info.st_mtim) - FILE_TIME_SLACK;
		provenance.is_unconfirmed = changed > mapped;
		provenance.is_other_file = changed > mapped && (!raw->is_id_from_header ||
								changed <= evidence->finished);
	} else if (origin->is_fresh) {
		/*
		 * If it came only after the run, the header has the build ID of the one before it.
		 */
		provenance.is_other_file =
			!raw->is_id_from_header ||
			dwi_nanoseconds(info.st_ctim) - FILE_TIME_SLACK <= evidence->finished;
	}
	if (fd >= 0)
		close(fd);
	return provenance;
}

enum dwt_status dwi_map_recorded_file(struct file_evidence *evidence,
				      const struct perf_mapping *raw, struct dwt_mapping mapping)
{
	const struct kept_entry *kept = raw->is_data ? NULL : find_kept(evidence, raw, &mapping);
	struct provenance provenance = { 0 };

	if (kept)
		return map_kept(evidence, kept, mapping);
	if (evidence->is_from_device)
		provenance.is_unconfirmed = !raw->build_id.size && *raw->path == '/';
	else if (raw->inode && *raw->path == '/' && !dwi_is_jitdump_path(raw->path))
		provenance = check_inode(evidence, raw, mapping.time);
	return dwi_process_map(evidence->context, &mapping, &provenance);
}

/* Callgrind notes no build ID. Without a list, only a file that is newer can be told apart. */
enum dwt_status dwi_map_simulated_file(struct file_evidence *evidence, struct dwt_mapping mapping,
				       int64_t written)
{
	struct provenance provenance = { .bias = &mapping.start };
	struct stat info;

	VEC_FOR_EACH(entry, &evidence->kept.entries) {
		if (entry->kind == KEPT_BUILD && entry->start == mapping.start) {
			mapping.build_id = entry->key.bytes;
			mapping.build_id_size = entry->key.size;
		}
	}
	provenance.is_unconfirmed = !mapping.build_id_size;
	provenance.is_other_file =
		!mapping.build_id_size && !evidence->context->env.options.sysroot &&
		stat(mapping.path, &info) == 0 && dwi_nanoseconds(info.st_mtim) > written;
	return dwi_process_map(evidence->context, &mapping, &provenance);
}
