#include "record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

enum {
	LEAST_ROOM = 64 << 10 /* a trial recording fits */
};

static bool is_lack_of_room(int error)
{
	return error == ENOSPC || error == EDQUOT;
}

/* Makes an empty file beside path, and returns as open() does. The caller frees the name. */
static int create_beside(const char *path, char **name)
{
	const char *slash = strrchr(path, '/');

	/* perf prints this name as it is, so the user's own is left out of it. */
	*name = format_string("%.*sperf.new-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
	return mkostemp(*name, O_CLOEXEC);
}

/* Asking for room also notices a quota, and blocks that only root may use. */
int check_room(const struct record_file *file)
{
	char *name;
	int fd = create_beside(file->path, &name);
	int error = fd < 0 ? errno : posix_fallocate(fd, 0, LEAST_ROOM);

	if (fd >= 0) {
		close(fd);
		unlink(name);
	}
	free(name);
	return is_lack_of_room(error) ? error : 0;
}

void print_lack_of_room(const struct record_file *file, int error)
{
	print_error("%s: the disk is full (%s); make room, or record elsewhere with -o%s%s",
		    file->path, strerror(error), file->is_kept ? "; what fitted is in " : "",
		    file->is_kept ? file->unfinished : "");
}

bool begin_record_file(const char *path, struct record_file *file)
{
	struct stat info;
	int error, fd;

	*file = (struct record_file){ .path = path };
	if (stat(path, &info) == 0 && !S_ISREG(info.st_mode)) {
		print_error("%s: not a regular file; give -o another name", path);
		return false;
	}
	error = check_room(file);
	if (error) {
		print_lack_of_room(file, error);
		return false;
	}
	fd = create_beside(path, &file->unfinished);
	if (fd < 0) {
		print_error("%s: %s; check that the folder is there and writable", path,
			    strerror(errno));
		free(file->unfinished);
		return false;
	}
	close(fd);
	return true;
}

static bool has_bytes(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && info.st_size;
}

bool is_record_file_written(const struct record_file *file)
{
	return has_bytes(file->unfinished);
}

/* Gives an errno. The saved JIT images go with their recording. */
static int retire_last_recording(const char *path)
{
	/* The recording itself, and then the files that go with it. */
	static const char *const suffixes[] = { "", ".jit", ".files", ".allocations" };
	int error = 0;

	for (size_t i = 0; i < COUNT_OF(suffixes) && !error; i++) {
		char *last = format_string("%s%s", path, suffixes[i]);
		char *old = format_string("%s.old%s", path, suffixes[i]);
		bool is_moved = rename(last, old) == 0;

		if (!is_moved && i == 0)
			error = errno;
		else if (!is_moved)
			unlink(old);
		free(old);
		free(last);
	}
	return error;
}

bool finish_record_file(struct record_file *file)
{
	int error = has_bytes(file->path) ? retire_last_recording(file->path) : 0;

	if (!error && rename(file->unfinished, file->path) != 0)
		error = errno;
	if (error) {
		file->is_kept = true;
		print_error("%s: cannot be replaced (%s); the new recording is %s", file->path,
			    strerror(error), file->unfinished);
	}
	return !error;
}

void end_record_file(struct record_file *file)
{
	if (!file->is_kept)
		unlink(file->unfinished);
	free(file->unfinished);
}
