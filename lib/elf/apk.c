#include "elf/apk.h"

#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/optional.h"
#include "base/vec.h"

#define ZIP_LIBRARY "libminizip.so.1"

enum {
	MAX_LIBRARY_BYTES = 1 << 30,
	READ_BYTES = 1 << 16,
};

/* An open archive, with minizip's calls. Those that give an int give 0 for success. */
struct apk {
	void *zip;
	void *(*open)(const void *path);
	int (*close)(void *zip);
	int (*go_to_name)(void *zip, const char *name, int is_case_sensitive);
	int (*go_to_next)(void *zip);
	int (*describe)(void *zip, void *info, char *name, unsigned long name_size, void *extra,
			unsigned long extra_size, char *comment, unsigned long comment_size);
	int (*open_entry)(void *zip);
	uint64_t (*entry_offset)(void *zip);
	int (*read)(void *zip, void *bytes, unsigned size);
	int (*close_entry)(void *zip);
};

static enum dwt_status fail_damaged(struct environment *env, const char *path)
{
	return FAIL(env, DWT_MALFORMED, "%s: the APK is truncated or damaged; copy it again", path);
}

static enum dwt_status open_apk(struct environment *env, const char *path, struct apk *apk)
{
	const struct optional_call calls[] = {
		{ "unzOpen64", &apk->open },
		{ "unzClose", &apk->close },
		{ "unzLocateFile", &apk->go_to_name },
		{ "unzGoToNextFile", &apk->go_to_next },
		{ "unzGetCurrentFileInfo64", &apk->describe },
		{ "unzOpenCurrentFile", &apk->open_entry },
		{ "unzGetCurrentFileZStreamPos64", &apk->entry_offset },
		{ "unzReadCurrentFile", &apk->read },
		{ "unzCloseCurrentFile", &apk->close_entry },
	};
	struct stat info;
	int fd;

	TRY(dwi_open_regular(env, path, &fd, &info));
	close(fd);
	if (!dwi_load_optional(ZIP_LIBRARY, calls, ARRAY_SIZE(calls)))
		return FAIL(env, DWT_UNSUPPORTED,
			    "%s: reading an APK needs " ZIP_LIBRARY
			    "; install the package libminizip1",
			    path);
	apk->zip = apk->open(path);
	return apk->zip ? DWT_OK : fail_damaged(env, path);
}

struct entry_bytes {
	VEC(uint8_t) bytes;
};

/* What is no ELF file is read only far enough to tell. */
static enum dwt_status read_entry(struct environment *env, const struct apk *apk, const char *path,
				  struct entry_bytes *entry)
{
	int got = apk->open_entry(apk->zip) == 0 ? 1 : -1;

	while (got > 0) {
		size_t count = entry->bytes.count;

		if (count >= SELFMAG && memcmp(entry->bytes.items, ELFMAG, SELFMAG) != 0)
			return DWT_OK;
		if (count >= MAX_LIBRARY_BYTES)
			return FAIL(env, DWT_LIMIT_EXCEEDED,
				    "%s: it has 1 GiB or more; unpack it to a file", path);
		if (!VEC_RESERVE(&entry->bytes, count + READ_BYTES))
			return FAIL_NO_MEMORY(env);
		got = apk->read(apk->zip, entry->bytes.items + count, READ_BYTES);
		entry->bytes.count += MAX(got, 0);
	}
	/* Closing checks the entry's checksum. */
	return got == 0 && apk->close_entry(apk->zip) == 0 ? DWT_OK : fail_damaged(env, path);
}

enum dwt_status dwi_apk_read(struct environment *env, const char *path, void **bytes, size_t *size)
{
	const char *separator = strstr(path, APK_SEPARATOR);
	struct entry_bytes entry = { 0 };
	enum dwt_status status;
	char archive[PATH_MAX];
	struct apk apk;

	snprintf(archive, sizeof(archive), "%.*s", (int)(separator - path), path);
	TRY(open_apk(env, archive, &apk));
	if (apk.go_to_name(apk.zip, separator + strlen(APK_SEPARATOR), true) == 0)
		status = read_entry(env, &apk, path, &entry);
	else
		status = FAIL(env, DWT_NOT_FOUND,
			      "%s: the APK has no such file; `unzip -l` lists those it has", path);
	apk.close(apk.zip);
	if (status != DWT_OK)
		VEC_FREE(&entry.bytes);
	*bytes = entry.bytes.items;
	*size = entry.bytes.count;
	return status;
}

/* The entry whose bytes start last, at or before the offset. Gives that start, or 0. */
static uint64_t find_entry_at(const struct apk *apk, uint64_t offset, char name[NAME_MAX + 1])
{
	uint64_t best = 0;

	do {
		uint64_t start = apk->open_entry(apk->zip) == 0 ? apk->entry_offset(apk->zip) : 0;

		if (start > best && start <= offset &&
		    apk->describe(apk->zip, NULL, name, NAME_MAX, NULL, 0, NULL, 0) == 0)
			best = start;
	} while (apk->go_to_next(apk->zip) == 0);
	return best;
}

static bool open_below(struct environment *env, const char *root, const char *path, struct apk *apk)
{
	char whole[2 * PATH_MAX];

	snprintf(whole, sizeof(whole), "%s%s", root ? root : "", path);
	return open_apk(env, whole, apk) == DWT_OK;
}

void dwi_apk_enter(struct environment *env, char path[PATH_MAX], uint64_t *offset)
{
	const char *suffix = strrchr(path, '.');
	char name[NAME_MAX + 1] = "";
	struct saved_error earlier;
	size_t length = strlen(path);
	uint64_t start = 0;
	struct apk apk;

	if (!suffix || strcmp(suffix, ".apk") != 0 ||
	    length + sizeof(APK_SEPARATOR) + NAME_MAX > PATH_MAX)
		return;
	dwi_save_error(env, &earlier);
	if ((env->binary_cache && open_below(env, env->binary_cache, path, &apk)) ||
	    open_below(env, env->options.sysroot, path, &apk)) {
		start = find_entry_at(&apk, *offset, name);
		apk.close(apk.zip);
	}
	dwi_set_error(env, "%s", earlier.text);
	if (start)
		snprintf(path + length, PATH_MAX - length, APK_SEPARATOR "%s", name);
	*offset -= start;
}
