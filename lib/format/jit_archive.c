#include "format/jit_archive.h"

#include <endian.h>
#include <inttypes.h>

#include "base/reader.h"

enum {
	FORMAT_VERSION = 1,
	STAMPED_BYTES = 64 << 10,
};

static const char magic[8] = { 'D', 'W', 'T', 'Y', 'P', 'J', 'I', 'T' };

/* FNV-1a. A stored format cannot use the library's own hash, which is free to change. */
static uint64_t hash_on(uint64_t hash, const uint8_t *bytes, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
	return hash;
}

struct recording_stamp dwi_recording_stamp(const void *bytes, size_t size)
{
	size_t part = MIN(size, STAMPED_BYTES);
	uint64_t hash = hash_on(UINT64_C(0xcbf29ce484222325), bytes, 0, part);

	return (struct recording_stamp){ size, hash_on(hash, bytes, size - part, size) };
}

static void write_uint(FILE *file, uint64_t value, size_t size)
{
	uint64_t little = htole64(value);

	fwrite(&little, 1, size, file);
}

void dwi_jit_archive_write_header(FILE *file, struct recording_stamp stamp, uint32_t count)
{
	fwrite(magic, 1, sizeof(magic), file);
	write_uint(file, FORMAT_VERSION, 4);
	write_uint(file, count, 4);
	write_uint(file, stamp.size, 8);
	write_uint(file, stamp.hash, 8);
}

void dwi_jit_archive_write_image(FILE *file, const struct saved_image *image)
{
	write_uint(file, (uint32_t)image->pid, 4);
	write_uint(file, image->size, 4);
	write_uint(file, image->since, 8);
	write_uint(file, image->seen, 8);
	write_uint(file, image->until, 8);
	fwrite(image->bytes, 1, image->size, file);
}

static bool read_image(struct reader *file, struct saved_image *image)
{
	image->pid = dwi_read_int(file, 4);
	image->size = dwi_read_u32(file);
	image->since = dwi_read_u64(file);
	image->seen = dwi_read_u64(file);
	image->until = dwi_read_u64(file);
	image->bytes = dwi_read_bytes(file, image->size);
	return !file->failed;
}

enum dwt_status dwi_jit_archive_walk(struct environment *env, const char *path, const void *bytes,
				     size_t size, struct recording_stamp stamp,
				     enum dwt_status (*visit)(void *data,
							      const struct saved_image *image),
				     void *data)
{
	struct reader file = dwi_reader(bytes, size, false);
	const uint8_t *start = dwi_read_bytes(&file, sizeof(magic));
	uint32_t version = dwi_read_u32(&file), count = dwi_read_u32(&file);
	uint64_t recording_size = dwi_read_u64(&file), recording_hash = dwi_read_u64(&file);
	struct saved_image image;

	if (file.failed || memcmp(start, magic, sizeof(magic)) != 0)
		return FAIL(env, DWT_MALFORMED, "%s: not a file of saved JIT images; delete it",
			    path);
	if (version != FORMAT_VERSION)
		return FAIL(env, DWT_UNSUPPORTED,
			    "%s: version %" PRIu32 " is not known; try a newer dwtype", path,
			    version);
	if (recording_size != stamp.size || recording_hash != stamp.hash)
		return FAIL(env, DWT_MISMATCH,
			    "%s: saved for another recording, so it is not used; delete it, or "
			    "record again with `dwtype record`",
			    path);
	for (; count; count--) {
		if (!read_image(&file, &image))
			return FAIL(env, DWT_MALFORMED, "%s: cut short; copy it again", path);
		TRY(visit(data, &image));
	}
	return DWT_OK;
}
