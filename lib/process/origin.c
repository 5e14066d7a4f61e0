#include "process/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process/context.h"

static enum dwt_status copy_image(struct environment *env, const struct dwt_mapping *mapping,
				  struct file_origin *origin)
{
	const uint64_t stamp[] = { dwi_hash_bytes(mapping->image, mapping->image_size),
				   mapping->image_size };
	const char *bytes = mapping->image;
	ssize_t written = 0;

	origin->fd = memfd_create("dwtype", MFD_CLOEXEC);
	for (size_t done = 0; origin->fd >= 0 && written >= 0 && done < mapping->image_size;
	     done += written)
		written = write(origin->fd, bytes + done, mapping->image_size - done);
	if (origin->fd < 0 || written < 0)
		return FAIL(env, DWT_IO_ERROR, "cannot copy an image in memory: %s",
			    strerror(errno));
	origin->stamp = dwi_build_id(stamp, sizeof(stamp));
	return DWT_OK;
}

static enum dwt_status take_descriptor(struct environment *env, int fd, struct file_origin *origin)
{
	struct stat info;

	if (dwi_open_regular(env, dwi_descriptor_path(fd).text, &origin->fd, &info) == DWT_OK)
		return DWT_OK;
	return FAIL(env, DWT_INVALID_ARGUMENT, "descriptor %d is not of a file that can be read",
		    fd);
}

static bool is_same_file(const char *path, const char *other_path)
{
	struct stat one, other;

	return stat(path, &one) == 0 && stat(other_path, &other) == 0 &&
	       one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/* Whether the process runs here, and its file may not be the one that we have at its path. */
static bool may_see_other_file(const struct dwt_mapping *mapping)
{
	char theirs[PATH_MAX + 32], target[PATH_MAX];
	ssize_t length;

	if (mapping->path[dwi_length_if_undeleted(mapping->path)])
		return true;
	snprintf(theirs, sizeof(theirs), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
		 mapping->start, mapping->start + mapping->size);
	length = readlink(theirs, target, sizeof(target) - 1);
	if (length < 0)
		return false;
	target[length] = '\0';
	snprintf(theirs, sizeof(theirs), "/proc/%d/root%s", mapping->pid, mapping->path);
	return strcmp(target, mapping->path) != 0 || !is_same_file(theirs, mapping->path);
}

static enum dwt_status learn_inode(void *data, const struct live_mapping *seen)
{
	struct live_mapping *wanted = data;
	const char *path = wanted->mapping.path;
	size_t length = dwi_length_if_undeleted(path);

	if (wanted->mapping.start - seen->mapping.start >= seen->mapping.size)
		return DWT_OK;
	if (dwi_length_if_undeleted(seen->mapping.path) == length &&
	    strncmp(seen->mapping.path, path, length) == 0) {
		wanted->device = seen->device;
		wanted->inode = seen->inode;
	}
	return DWT_STOP;
}

static int open_at_path(struct environment *env, const char *path)
{
	char rooted[PATH_MAX];
	struct stat info;
	int fd;

	return dwi_open_regular(env, dwi_jit_rooted(env, path, rooted), &fd, &info) == DWT_OK ? fd
											      : -1;
}

static enum dwt_status open_by_inode(struct environment *env, const struct dwt_mapping *mapping,
				     struct file_origin *origin)
{
	struct live_mapping live = { *mapping, mapping->device, mapping->inode, -1 };
	char root[32];

	if (!live.inode && may_see_other_file(mapping) &&
	    dwi_walk_live_mappings(env, mapping->pid, NULL, learn_inode, &live) == DWT_NO_MEMORY)
		return DWT_NO_MEMORY;
	if (!live.inode) {
		origin->fd = open_at_path(env, mapping->path);
		return DWT_OK;
	}
	snprintf(root, sizeof(root), "/proc/%d/root", mapping->pid);
	live.root = open(root, O_PATH | O_CLOEXEC);
	origin->fd = dwi_open_live_file(&live, origin->route);
	origin->is_other_file = origin->fd < 0 && access(mapping->path, R_OK) == 0;
	if (*origin->route && origin->root < 0 && !is_same_file(root, "/"))
		origin->root = live.root;
	else if (live.root >= 0)
		close(live.root);
	return DWT_OK;
}

static enum dwt_status open_by_path(struct environment *env, const struct dwt_mapping *mapping,
				    struct file_origin *origin)
{
	if (!mapping->root && env->options.sysroot) {
		origin->fd = open_at_path(env, mapping->path);
		return DWT_OK;
	}
	if (!mapping->root)
		return open_by_inode(env, mapping, origin);
	origin->fd = dwi_open_in_root(origin->root, mapping->path);
	if (!mapping->inode || dwi_is_inode(origin->fd, mapping->device, mapping->inode))
		return DWT_OK;
	if (origin->fd < 0)
		return open_by_inode(env, mapping, origin);
	close(origin->fd);
	TRY(open_by_inode(env, mapping, origin));
	origin->is_other_file = origin->fd < 0;
	return DWT_OK;
}

enum dwt_status dwi_find_origin(struct environment *env, const struct dwt_mapping *mapping,
				struct file_origin *origin)
{
	struct saved_error earlier;
	struct stat info;

	origin->fd = -1;
	origin->root = mapping->root ? open(mapping->root, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	origin->stamp = (struct build_id){ 0 };
	origin->route[0] = '\0';
	origin->is_given = mapping->image || (mapping->flags & DWT_MAPPING_FD);
	origin->is_other_file = false;
	if (mapping->image)
		return copy_image(env, mapping, origin);
	if (origin->is_given) {
		TRY(take_descriptor(env, mapping->fd, origin));
	} else if (mapping->path && *mapping->path == '/' && mapping->path[1] != '/') {
		dwi_save_error(env, &earlier);
		TRY(open_by_path(env, mapping, origin));
		dwi_set_error(env, "%s", earlier.text);
	}
	if (origin->fd >= 0 && fstat(origin->fd, &info) == 0)
		origin->stamp = dwi_key_of_file(&info);
	return DWT_OK;
}

void dwi_close_origin(struct file_origin *origin)
{
	if (origin->fd >= 0)
		close(origin->fd);
	if (origin->root >= 0)
		close(origin->root);
}
