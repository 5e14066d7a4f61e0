#include "elf/cache.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "elf/internal.h"

#define MAX_CACHED_SIZE (INT64_C(8) << 30)

enum {
	COPY_BLOCK_SIZE = 1 << 16
};

struct build_id dwi_key_of_file(const struct stat *info)
{
	const uint64_t key[] = { dwi_hash_pair(info->st_dev, info->st_ino),
				 dwi_hash_pair(info->st_size, dwi_nanoseconds(info->st_mtim)) };

	return dwi_build_id(key, sizeof(key));
}

bool dwi_cache_path(const struct environment *env, const struct cache_entry *entry,
		    char path[PATH_MAX])
{
	const char *cache = env->options.build_id_cache;
	struct build_id_text key = dwi_build_id_text(&entry->key);

	if (!cache || entry->key.size < 2)
		return false;
	if (entry->is_build_id)
		return snprintf(path, PATH_MAX, "%s/.build-id/%.2s/%s/%s", cache, key.digits,
				key.digits + 2, entry->name) < PATH_MAX;
	return snprintf(path, PATH_MAX, "%s/dwtype/%s/%s", cache, key.digits, entry->name) <
	       PATH_MAX;
}

/* Makes the folders above a path. What fails shows when the file is written. */
static void make_folders(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

/* perf expects a build ID's folder to be a link to somewhere else in the cache. */
static void make_room(const struct environment *env, const struct cache_entry *entry)
{
	struct cache_entry own = { entry->key, false, entry->name };
	char path[PATH_MAX], target[PATH_MAX];

	if (dwi_cache_path(env, &own, path))
		make_folders(path);
	if (!entry->is_build_id || !dwi_cache_path(env, entry, path))
		return;
	*strrchr(path, '/') = '\0';
	make_folders(path);
	snprintf(target, sizeof(target), "../../dwtype/%s", dwi_build_id_text(&entry->key).digits);
	if (access(path, F_OK) != 0)
		unlink(path);
	if (symlink(target, path) != 0 && dwi_cache_path(env, &own, path)) {
		*strrchr(path, '/') = '\0';
		rmdir(path);
	}
}

/* Reads to the end, since a file in /proc has no size. */
static bool copy_bytes(int from, int to)
{
	char block[COPY_BLOCK_SIZE];
	ssize_t size;

	for (off_t done = 0; (size = pread(from, block, sizeof(block), done)) > 0; done += size) {
		errno = done < MAX_CACHED_SIZE ? ENOSPC : EFBIG;
		if (done >= MAX_CACHED_SIZE || write(to, block, size) != size)
			return false;
	}
	return size == 0;
}

static bool put_in_place(int fd, const char *path, bool may_link)
{
	char temporary[PATH_MAX + 16];
	bool is_whole;
	int copy, error;

	if (may_link &&
	    linkat(AT_FDCWD, dwi_descriptor_path(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
		return true;
	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);
	copy = mkostemp(temporary, O_CLOEXEC);
	if (copy < 0)
		return false;
	is_whole = copy_bytes(fd, copy);
	is_whole = close(copy) == 0 && is_whole && rename(temporary, path) == 0;
	error = errno;
	if (!is_whole)
		unlink(temporary);
	errno = error;
	return is_whole;
}

/* A stripped file has the build ID of the whole one, and a link may have been written over. */
static bool is_there(struct environment *env, const struct cache_entry *entry, const char *path,
		     off_t size)
{
	struct elf_file file;
	struct stat info;
	bool is_same;

	if (stat(path, &info) != 0 || info.st_size < size)
		return false;
	if (!entry->is_build_id)
		return info.st_size == size;
	if (dwi_elf_open(env, path, &file) != DWT_OK)
		return false;
	is_same = dwi_build_id_matches(&entry->key, &file.build_id);
	dwi_elf_close(&file);
	return is_same;
}

enum dwt_status dwi_cache_store(struct environment *env, const struct cache_entry *entry, int fd,
				bool may_link)
{
	char path[PATH_MAX];
	struct stat info;

	if (!dwi_cache_path(env, entry, path) || fstat(fd, &info) != 0)
		return FAIL(env, DWT_NOT_FOUND,
			    "there is no build-ID cache to keep the recorded files in; set HOME");
	if (is_there(env, entry, path, info.st_size))
		return DWT_OK;
	make_room(env, entry);
	errno = EFBIG;
	if (info.st_size <= MAX_CACHED_SIZE && put_in_place(fd, path, may_link))
		return DWT_OK;
	return FAIL(env, DWT_IO_ERROR,
		    "%s: %s; some recorded files are not kept there, so report before they change",
		    env->options.build_id_cache, strerror(errno));
}

enum dwt_status dwi_cache_store_elf(struct environment *env, const struct cache_entry *entry,
				    const struct elf_file *file)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);
	int fd = memfd_create(entry->name, MFD_CLOEXEC);
	enum dwt_status status = fd >= 0 && write(fd, bytes, size) == (ssize_t)size
					 ? dwi_cache_store(env, entry, fd, false)
					 : FAIL_NO_MEMORY(env);

	if (fd >= 0)
		close(fd);
	return status;
}

enum dwt_status dwi_cache_store_vdso(struct environment *env, struct cache_entry *entry)
{
	enum dwt_status status;
	struct elf_file file;

	TRY(dwi_elf_open_own_vdso(env, &file));
	*entry = (struct cache_entry){ file.build_id, true, "vdso" };
	status = dwi_cache_store_elf(env, entry, &file);
	dwi_elf_close(&file);
	return status;
}

/* The section holds a path, and then a build ID. */
static void read_shared_link(struct environment *env, const struct elf_file *file,
			     struct elf_outline *outline)
{
	struct elf_section section;
	const Elf_Data *data = dwi_elf_find_section(file, ".gnu_debugaltlink", &section)
				       ? dwi_elf_section_data(&section)
				       : NULL;
	size_t length = data ? strnlen(data->d_buf, data->d_size) + 1 : 0;

	if (!data || length >= data->d_size)
		return;
	outline->shared_path = dwi_pool_string(&env->strings, data->d_buf);
	outline->shared_id =
		dwi_build_id((const char *)data->d_buf + length, data->d_size - length);
}

bool dwi_has_elf_magic(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

bool dwi_outline_elf(struct environment *env, int fd, struct elf_outline *outline)
{
	struct elf_section section;
	struct elf_file file;
	const char *link;
	GElf_Word crc;

	if (!dwi_has_elf_magic(fd) ||
	    dwi_elf_open(env, dwi_descriptor_path(fd).text, &file) != DWT_OK)
		return false;
	link = dwelf_elf_gnu_debuglink(file.elf, &crc);
	*outline = (struct elf_outline){ .id = file.build_id,
					 .has_dwarf = dwi_elf_find_debug_info(&file, &section) };
	if (link && *link && !strchr(link, '/'))
		outline->debug_link = dwi_pool_string(&env->strings, link);
	read_shared_link(env, &file, outline);
	dwi_elf_close(&file);
	return true;
}
