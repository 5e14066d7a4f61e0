#include "process/holdings.h"

#include <stdio.h>
#include <unistd.h>

#include "elf/elf_file.h"
#include "process/context.h"
#include "process/live.h"

enum {
	/* A small, new file is somebody's build, and may be written over. It is copied at once. */
	LARGEST_COPIED_AT_ONCE = 32 << 20,
	SECONDS_OF_BEING_NEW = 24 * 60 * 60,
	MAX_HOLDINGS = 1 << 22,
};

static void let_go(struct held_file *file)
{
	if (file->is_open)
		close(file->fd);
	file->is_open = false;
}

void dwi_holdings_free(struct holdings *holdings)
{
	struct held_file *file;

	for (size_t cursor = 0; (file = dwi_pool_next(&holdings->files, &cursor));)
		let_go(file);
	dwi_pool_free(&holdings->files);
	dwi_map_free(&holdings->known);
	VEC_FREE(&holdings->list);
}

static bool is_unchanged(const struct held_file *file)
{
	struct build_id state = { 0 };
	struct stat info;

	if (fstat(file->fd, &info) == 0)
		state = dwi_key_of_file(&info);
	return dwi_build_id_matches(&file->state, &state);
}

static void store(struct environment *env, struct held_file *file, bool may_link)
{
	if (!file->is_open || (!file->may_grow && !is_unchanged(file)))
		return;
	file->is_stored = dwi_cache_store(env, &file->entry, file->fd,
					  may_link && file->entry.is_build_id) == DWT_OK;
	if (!file->is_stored)
		dwi_warn(env, "%s", env->error);
	let_go(file);
}

bool dwi_store_held_file(struct environment *env, struct held_file *file)
{
	/* A debug file, and the file that it shares with others. */
	struct held_file *debug = file->debug, *shared = debug ? debug->debug : NULL;

	store(env, file, true);
	if (debug)
		store(env, debug, true);
	if (shared)
		store(env, shared, true);
	return file->is_stored;
}

/* The record of an open file, which takes over the descriptor if it is new. NULL on failure. */
static struct held_file *find_held(struct holdings *holdings, int fd, bool *is_new)
{
	struct held_file *file = NULL;
	struct build_id state;
	struct stat info;

	if (fd >= 0 && fstat(fd, &info) == 0) {
		state = dwi_key_of_file(&info);
		file = dwi_pool_intern(&holdings->files, &state, sizeof(state), sizeof(*file));
	}
	*is_new = file && !file->entry.key.size;
	if (*is_new)
		*file = (struct held_file){
			.state = state, .entry.key = state, .fd = fd, .is_open = true
		};
	else if (fd >= 0)
		close(fd);
	return file;
}

/*
 * Holds a debug file if it has that build ID, or that is unknown. `outline` is then of that file.
 */
static struct held_file *hold_debug_file(struct dwt_context *context, int root, const char *path,
					 struct cache_entry entry, struct elf_outline *outline)
{
	int fd = dwi_open_in_root(root, path);
	struct held_file *file;
	bool is_new;

	if (fd >= 0 && (!dwi_outline_elf(&context->env, fd, outline) ||
			(entry.is_build_id ? !dwi_build_id_matches(&entry.key, &outline->id)
					   : !outline->has_dwarf))) {
		close(fd);
		return NULL;
	}
	file = find_held(&context->holdings, fd, &is_new);
	if (is_new)
		file->entry = entry;
	return file;
}

static int length_of_folder(const char *path)
{
	return (int)(dwi_base_name(path) - path);
}

/* dwz names its shared file from the root, or from the file that uses it. */
static void hold_shared_file(struct dwt_context *context, int root, const char *user,
			     const struct elf_outline *outline, struct held_file *file)
{
	struct elf_outline shared;
	char path[2 * PATH_MAX];

	if (!outline->shared_path || !outline->shared_id.size)
		return;
	snprintf(path, sizeof(path), "%.*s%s",
		 *outline->shared_path == '/' ? 0 : length_of_folder(user), user,
		 outline->shared_path);
	file->debug =
		hold_debug_file(context, root, path,
				(struct cache_entry){ outline->shared_id, true, "debug" }, &shared);
}

/* In a chroot, /proc gives a path from our root, which starts with the process's. */
static const char *path_within_root(const struct live_mapping *live)
{
	char root[PATH_MAX];
	ssize_t length = readlink(dwi_descriptor_path(live->root).text, root, sizeof(root));
	const char *path = live->mapping.path;

	return length > 1 && strncmp(path, root, length) == 0 && path[length] == '/' ? path + length
										     : path;
}

static bool shares_our_debug_files(int root)
{
	struct stat theirs, ours;

	return fstatat(root, "." SYSTEM_DEBUG_DIR, &theirs, 0) != 0 ||
	       (stat(SYSTEM_DEBUG_DIR, &ours) == 0 && ours.st_dev == theirs.st_dev &&
		ours.st_ino == theirs.st_ino);
}

/* Looks where gdb would, but only within the process's root. */
static void hold_debug_files(struct dwt_context *context, const struct live_mapping *live,
			     const struct elf_outline *outline, struct held_file *file)
{
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { SYSTEM_DEBUG_DIR, "" } };
	struct cache_entry entry = { file->entry.key, file->entry.is_build_id,
				     file->entry.is_build_id ? "debug" : outline->debug_link };
	struct build_id_text id = dwi_build_id_text(&outline->id);
	const char *own = path_within_root(live);
	bool is_system_ours = shares_our_debug_files(live->root);
	struct elf_outline found;
	char path[3 * PATH_MAX];

	if (outline->has_dwarf) {
		hold_shared_file(context, live->root, own, outline, file);
		return;
	}
	snprintf(path, sizeof(path), SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug", id.digits,
		 id.digits + 2);
	if (entry.is_build_id && !is_system_ours)
		file->debug = hold_debug_file(context, live->root, path, entry, &found);
	for (size_t i = 0;
	     outline->debug_link && !file->debug && i < ARRAY_SIZE(places) - is_system_ours; i++) {
		snprintf(path, sizeof(path), "%s%.*s%s%s", places[i][0], length_of_folder(own), own,
			 places[i][1], outline->debug_link);
		file->debug = hold_debug_file(context, live->root, path, entry, &found);
	}
	if (file->debug && file->debug != file)
		hold_shared_file(context, live->root, path, &found, file->debug);
}

static bool is_small_and_new(int fd)
{
	struct stat info;

	return fstat(fd, &info) == 0 && info.st_size <= LARGEST_COPIED_AT_ONCE &&
	       info.st_ctime > time(NULL) - SECONDS_OF_BEING_NEW;
}

/* Decides what a newly opened file is kept as. One that is not to be kept gets no name. */
static void examine(struct dwt_context *context, const struct live_mapping *live, bool is_at_path,
		    struct held_file *file)
{
	struct elf_outline outline;

	if (dwi_outline_elf(&context->env, file->fd, &outline)) {
		file->entry.name = "elf";
		file->entry.is_build_id =
			outline.id.size > 1 && outline.id.size <= PERF_BUILD_ID_BYTES;
		if (file->entry.is_build_id)
			file->entry.key = outline.id;
		hold_debug_files(context, live, &outline, file);
		if (is_small_and_new(file->fd))
			store(&context->env, file, false);
	} else if (!is_at_path && dwi_is_jitdump_path(live->mapping.path)) {
		file->entry.name = KEPT_JITDUMP_NAME;
		file->may_grow = true;
	} else {
		let_go(file);
	}
}

static uint64_t key_of_holding(const struct kept_entry *entry)
{
	return dwi_hash_word(dwi_hash_pair(entry->pid, entry->start), entry->inode);
}

static enum dwt_status add_holding(struct dwt_context *context, struct kept_entry entry,
				   struct held_file *file)
{
	struct holdings *holdings = &context->holdings;

	if (!file || holdings->list.count == MAX_HOLDINGS)
		return DWT_OK;
	entry.seen = dwi_read_clock(CLOCK_MONOTONIC);
	if (!dwi_map_put(&holdings->known, key_of_holding(&entry), file) ||
	    (file->entry.name && !VEC_PUSH(&holdings->list, (struct file_holding){ entry, file })))
		return FAIL_NO_MEMORY(&context->env);
	return DWT_OK;
}

static enum dwt_status hold_mapping(void *data, const struct live_mapping *live)
{
	struct dwt_context *context = data;
	struct kept_entry entry = { .pid = live->mapping.pid,
				    .start = live->mapping.start,
				    .inode = live->inode };
	struct held_file *file;
	char route[PATH_MAX];
	bool is_new;

	if (live->mapping.flags & DWT_MAPPING_DATA || !live->inode ||
	    dwi_map_get(&context->holdings.known, key_of_holding(&entry)))
		return DWT_OK;
	file = find_held(&context->holdings, dwi_open_live_file(live, route), &is_new);
	if (is_new)
		examine(context, live, !*route, file);
	entry.kind = file && file->entry.is_build_id ? KEPT_BUILD : KEPT_FILE;
	return add_holding(context, entry, file);
}

/* One that we can read by the pid that we know needs no keeping. */
static enum dwt_status hold_perf_map(struct dwt_context *context, int32_t pid)
{
	struct kept_entry entry = { .pid = pid, .kind = KEPT_PERF_MAP };
	struct held_file *file;
	char path[32];
	bool is_new;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	if (dwi_map_get(&context->holdings.known, key_of_holding(&entry)))
		return DWT_OK;
	file = find_held(&context->holdings, dwi_open_live_perf_map(pid), &is_new);
	if (is_new) {
		struct stat ours;

		file->may_grow = true;
		if (stat(path, &ours) == 0 && dwi_is_inode(file->fd, ours.st_dev, ours.st_ino))
			let_go(file);
		else
			file->entry.name = KEPT_PERF_MAP_NAME;
	}
	return add_holding(context, entry, file);
}

enum dwt_status dwt_process_hold_files(struct dwt_context *context, int32_t pid)
{
	TRY(dwi_walk_live_mappings(&context->env, pid, NULL, hold_mapping, context));
	return hold_perf_map(context, pid);
}
