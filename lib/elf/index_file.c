/* Finding the index of a build, and checking that it is whole. */
#include "elf/index_file.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "elf/internal.h"

enum {
	CHECKED_AT_ONCE = 1 << 20
};

bool dwi_is_index_file(const struct elf_file *file)
{
	struct elf_section section;

	return dwi_elf_find_section(file, INDEX_SECTION, &section);
}

/* Few of the pages will be needed again, so they are not left to count as our memory. */
static uint32_t checksum_of(const struct elf_file *file, uint8_t *bytes, size_t size)
{
	uint32_t checksum = 0;

	for (size_t done = 0; done < size; done += CHECKED_AT_ONCE) {
		size_t part = MIN(size - done, CHECKED_AT_ONCE);

		checksum = libdeflate_crc32(checksum, bytes + done, part);
		if (file->is_mapped && done && part == CHECKED_AT_ONCE)
			madvise(bytes + done, part, MADV_DONTNEED);
	}
	return checksum;
}

enum dwt_status dwi_check_index_file(struct environment *env, const struct elf_file *file,
				     struct reader *tables)
{
	size_t size = 0;
	uint8_t *bytes = (uint8_t *)elf_rawfile(file->elf, &size);
	struct reader rest = dwi_reader(bytes, size, false);
	struct elf_section section;
	const uint8_t *magic;
	uint32_t version;

	dwi_read_bytes(&rest, dwi_elf_find_section(file, INDEX_SECTION, &section)
				      ? section.header.sh_offset
				      : size);
	magic = dwi_read_bytes(&rest, strlen(INDEX_MAGIC));
	version = dwi_read_u32(&rest);
	if (!magic || memcmp(magic, INDEX_MAGIC, strlen(INDEX_MAGIC)) != 0)
		version = 0;
	if (version > INDEX_VERSION)
		return FAIL(
			env, DWT_UNSUPPORTED,
			"%s: this index has version %u, and this dwtype reads up to %d; upgrade "
			"dwtype, or run `dwtype index` again",
			file->path, version, INDEX_VERSION);
	*tables = dwi_read_part(&rest, rest.left - sizeof(uint32_t));
	if (!version || rest.failed ||
	    dwi_read_u32(&rest) != checksum_of(file, bytes, size - sizeof(uint32_t)))
		return FAIL(env, DWT_MALFORMED,
			    "%s: this index is damaged; copy it, or run `dwtype index`, again",
			    file->path);
	return DWT_OK;
}

static enum dwt_status open_index(struct environment *env, const char *path,
				  const struct build_id *id, struct elf_file *file)
{
	enum dwt_status status;

	TRY(dwi_elf_open(env, path, file));
	status = dwi_check_index_file(env, file, &file->index_tables);
	if (status == DWT_OK && !dwi_build_id_matches(id, &file->build_id))
		status = FAIL(env, DWT_MISMATCH,
			      "%s: this index is of another build, %s; run `dwtype index` again",
			      path, dwi_build_id_text(&file->build_id).digits);
	if (status != DWT_OK)
		dwi_elf_close(file);
	return status;
}

static enum dwt_status search_by_name(struct environment *env, struct build_id name,
				      const struct build_id *id, struct elf_file *file)
{
	char path[PATH_MAX];

	for (const char *const *folder = env->options.index_dirs; *folder; folder++) {
		enum dwt_status status = DWT_NOT_FOUND;

		if (snprintf(path, sizeof(path), "%s/%s" INDEX_SUFFIX, *folder,
			     dwi_build_id_text(&name).digits) < PATH_MAX)
			status = open_index(env, path, id, file);
		if (status == DWT_OK || status == DWT_NO_MEMORY)
			return status;
		if (status != DWT_NOT_FOUND)
			dwi_warn(env, "%s", env->error);
	}
	return DWT_NOT_FOUND;
}

enum dwt_status dwi_search_index(struct environment *env, const struct build_id *id,
				 struct elf_file *file)
{
	struct build_id unpadded = dwi_unpadded_build_id(id);
	struct saved_error earlier;
	enum dwt_status status;

	if (!env->options.index_dirs || !id->size)
		return DWT_NOT_FOUND;
	dwi_save_error(env, &earlier);
	status = search_by_name(env, *id, id, file);
	if (status == DWT_NOT_FOUND && unpadded.size != id->size)
		status = search_by_name(env, unpadded, id, file);
	if (status != DWT_NO_MEMORY)
		dwi_set_error(env, "%s", earlier.text);
	return status;
}
