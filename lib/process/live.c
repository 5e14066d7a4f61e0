#include "process/live.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "process/context.h"

/* A line reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool parse_line(char *line, struct live_mapping *live)
{
	struct dwt_mapping *mapping = &live->mapping;
	unsigned major_number, minor_number;
	char permissions[5];
	int path_start = 0;
	uint64_t end;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &end, permissions, &mapping->file_offset, &major_number,
		   &minor_number, &live->inode, &path_start) != 7 ||
	    !path_start)
		return false;
	mapping->size = end - mapping->start;
	mapping->flags = permissions[2] == 'x' ? 0 : DWT_MAPPING_DATA;
	mapping->flags |= permissions[3] == 's' ? DWT_MAPPING_SHARED : 0;
	mapping->path = line + path_start;
	live->device = makedev(major_number, minor_number);
	return true;
}

static enum dwt_status fail_to_read_maps(struct environment *env, const char *path)
{
	if (errno == ENOMEM)
		return FAIL_NO_MEMORY(env);
	if (errno == ENOENT || errno == ESRCH)
		return FAIL(env, DWT_NOT_FOUND, "%s: no such process; check the pid", path);
	return FAIL(env, DWT_IO_ERROR, "%s: %s; run as the process's owner, or as root", path,
		    strerror(errno));
}

enum dwt_status dwi_walk_live_mappings(struct environment *env, int32_t pid,
				       enum dwt_status (*begin)(void *data),
				       live_mapping_visitor *visit, void *data)
{
	struct live_mapping live = { .mapping = { .struct_size = sizeof(live.mapping),
						  .pid = pid } };
	char path[32], root[32], *line = NULL;
	size_t capacity = 0;
	enum dwt_status status;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	maps = fopen(path, "re");
	if (!maps)
		return fail_to_read_maps(env, path);
	live.root = open(root, O_PATH | O_CLOEXEC);
	status = begin ? begin(data) : DWT_OK;
	while (status == DWT_OK && getline(&line, &capacity, maps) >= 0)
		status = parse_line(line, &live)
				 ? visit(data, &live)
				 : FAIL(env, DWT_MALFORMED, "%s: cannot parse \"%s\"", path, line);
	if (status == DWT_OK && !feof(maps))
		status = fail_to_read_maps(env, path);
	if (live.root >= 0)
		close(live.root);
	free(line);
	fclose(maps);
	return status;
}

/* Takes over the descriptor, and returns it only if it is of the mapped file. */
static int if_mapped(const struct live_mapping *live, int fd)
{
	if (fd < 0 || dwi_is_inode(fd, live->device, live->inode))
		return fd;
	close(fd);
	return -1;
}

/* Looks before it opens, since merely opening a device can have effects. */
static int open_if_mapped(const struct live_mapping *live, const char *path)
{
	int place = if_mapped(live, open(path, O_PATH | O_CLOEXEC)), fd = -1;
	struct stat info;

	if (place < 0)
		return -1;
	if (fstat(place, &info) == 0 && S_ISREG(info.st_mode))
		fd = open(dwi_descriptor_path(place).text, O_RDONLY | O_CLOEXEC);
	close(place);
	return fd;
}

/* A library that was loaded from a memfd can be had only where the process keeps it open. */
static int open_among_descriptors(const struct live_mapping *live, char route[PATH_MAX])
{
	const struct dirent *entry;
	DIR *folder;
	int fd = -1;

	snprintf(route, PATH_MAX, "/proc/%d/fd", live->mapping.pid);
	folder = opendir(route);
	while (folder && fd < 0 && (entry = readdir(folder))) {
		snprintf(route, PATH_MAX, "/proc/%d/fd/%s", live->mapping.pid, entry->d_name);
		fd = open_if_mapped(live, route);
	}
	if (folder)
		closedir(folder);
	return fd;
}

int dwi_open_live_file(const struct live_mapping *live, char route[PATH_MAX])
{
	const struct dwt_mapping *mapping = &live->mapping;
	int fd;

	*route = '\0';
	if (*mapping->path != '/' || !live->inode)
		return -1;
	if ((fd = open_if_mapped(live, mapping->path)) >= 0)
		return fd;
	if (snprintf(route, PATH_MAX, "/proc/%d/root%s", mapping->pid, mapping->path) < PATH_MAX &&
	    (fd = if_mapped(live, dwi_open_in_root(live->root, mapping->path))) >= 0)
		return fd;
	snprintf(route, PATH_MAX, "/proc/%d/exe", mapping->pid);
	if ((fd = open_if_mapped(live, route)) >= 0)
		return fd;
	/* Only root may open these. */
	snprintf(route, PATH_MAX, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
		 mapping->start, mapping->start + mapping->size);
	if ((fd = open_if_mapped(live, route)) >= 0)
		return fd;
	return open_among_descriptors(live, route);
}

struct live_walk {
	struct dwt_context *context;
	int32_t pid;
	uint64_t time;
};

static enum dwt_status start_afresh(void *data)
{
	const struct live_walk *walk = data;

	return dwt_process_exec(walk->context, walk->pid, walk->time);
}

static enum dwt_status map_live(void *data, const struct live_mapping *live)
{
	const struct live_walk *walk = data;
	struct dwt_mapping mapping = live->mapping;

	mapping.time = walk->time;
	mapping.device = live->device;
	mapping.inode = live->inode;
	return dwi_process_map_told(walk->context, &mapping);
}

enum dwt_status dwt_process_map_live(struct dwt_context *context, int32_t pid, uint64_t time)
{
	enum dwt_status status = dwi_walk_live_mappings(&context->env, pid, start_afresh, map_live,
							&(struct live_walk){ context, pid, time });

	dwi_files_collect(context);
	return status;
}
