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
	*name = format_string("%s.new-XXXXXX", path);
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
	char *old = format_string("%s.old", path), *images = format_string("%s.jit", path);
	char *old_images = format_string("%s.jit", old);
	int error = rename(path, old) == 0 ? 0 : errno;

	if (!error && rename(images, old_images) != 0)
		unlink(old_images);
	free(old_images);
	free(images);
	free(old);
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
