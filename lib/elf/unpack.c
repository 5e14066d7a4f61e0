/* libdw can unpack some of these, but without a limit, and it takes lack of memory for damage. */
#include "elf/unpack.h"

#include <bzlib.h>
#include <elf.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/util.h"

#define MAX_UNPACKED_SIZE ((size_t)2 << 30)

enum {
	/* A file of up to this size is unpacked once; a larger one is measured first. */
	FIRST_BUFFER_SIZE = 32 << 20,
	FIRST_KERNEL_BUFFER_SIZE = 96 << 20,
	MAX_DECODER_MEMORY = 256 << 20,
};

/* Each format writes to `bytes`, and starts over there when they are full. */
struct unpacking {
	const uint8_t *packed;
	size_t packed_size;
	uint8_t *bytes;
	size_t capacity;
	size_t size; /* in all, so far */
	bool may_be_anything;
	enum dwt_status status;
};

static uint8_t *room_in(const struct unpacking *job, size_t *size)
{
	*size = job->capacity - job->size % job->capacity;
	return job->bytes + job->size % job->capacity;
}

/* Counts what one call has written, and says whether to go on. */
static bool advance(struct unpacking *job, size_t written, bool is_done, bool is_sound,
		    bool lacks_memory)
{
	bool is_first = job->size < SELFMAG && !job->may_be_anything;

	job->size += written;
	if (lacks_memory)
		job->status = DWT_NO_MEMORY;
	else if (is_first && job->size >= SELFMAG && memcmp(job->bytes, ELFMAG, SELFMAG) != 0)
		job->status = DWT_UNSUPPORTED;
	else if (job->size > MAX_UNPACKED_SIZE)
		job->status = DWT_LIMIT_EXCEEDED;
	else if (!is_done && !is_sound)
		job->status = DWT_MALFORMED;
	return !is_done && job->status == DWT_OK;
}

static void unpack_gzip(struct unpacking *job)
{
	z_stream stream = { .next_in = job->packed, .avail_in = job->packed_size };
	int result = inflateInit2(&stream, MAX_WBITS + 16);
	size_t room = 0;

	while (advance(job, room - stream.avail_out, result == Z_STREAM_END, result == Z_OK,
		       result == Z_MEM_ERROR)) {
		stream.next_out = room_in(job, &room);
		stream.avail_out = room;
		result = inflate(&stream, Z_NO_FLUSH);
	}
	inflateEnd(&stream);
}

static void unpack_bzip2(struct unpacking *job)
{
	bz_stream stream = { .next_in = (char *)job->packed, .avail_in = job->packed_size };
	int result = BZ2_bzDecompressInit(&stream, 0, 0);
	size_t room = 0;

	while (advance(job, room - stream.avail_out, result == BZ_STREAM_END,
		       result == BZ_OK && !stream.avail_out, result == BZ_MEM_ERROR)) {
		stream.next_out = (char *)room_in(job, &room);
		stream.avail_out = room;
		result = BZ2_bzDecompress(&stream);
	}
	BZ2_bzDecompressEnd(&stream);
}

static void unpack_xz(struct unpacking *job)
{
	lzma_stream stream = { .next_in = job->packed, .avail_in = job->packed_size };
	lzma_ret result = lzma_stream_decoder(&stream, MAX_DECODER_MEMORY, 0);
	size_t room = 0;

	while (advance(job, room - stream.avail_out, result == LZMA_STREAM_END, result == LZMA_OK,
		       result == LZMA_MEM_ERROR)) {
		stream.next_out = room_in(job, &room);
		stream.avail_out = room;
		result = lzma_code(&stream, LZMA_FINISH);
	}
	lzma_end(&stream);
}

static void unpack_zstd(struct unpacking *job)
{
	ZSTD_inBuffer in = { .src = job->packed, .size = job->packed_size };
	ZSTD_DCtx *stream = ZSTD_createDCtx();
	ZSTD_outBuffer out = { 0 };
	size_t pending = 1;

	while (advance(job, out.pos, !pending && in.pos == in.size,
		       !ZSTD_isError(pending) && (in.pos < in.size || out.pos == out.size),
		       !stream || ZSTD_getErrorCode(pending) == ZSTD_error_memory_allocation)) {
		out.dst = room_in(job, &out.size);
		out.pos = 0;
		pending = ZSTD_decompressStream(stream, &out, &in);
	}
	ZSTD_freeDCtx(stream);
}

typedef void unpacker(struct unpacking *job);

static unpacker *unpacker_for(const uint8_t *start)
{
	static const struct {
		const char *magic;
		unpacker *unpack;
	} formats[] = {
		{ "\037\213", unpack_gzip },
		{ "BZh", unpack_bzip2 },
		{ "\3757zX", unpack_xz },
		{ "\050\265\057\375", unpack_zstd },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (memcmp(start, formats[i].magic, strlen(formats[i].magic)) == 0)
			return formats[i].unpack;
	return NULL;
}

bool dwi_is_packed(const uint8_t start[4])
{
	return unpacker_for(start);
}

static void unpack_into(struct unpacking *job, size_t capacity)
{
	unpacker *unpack = unpacker_for(job->packed);

	free(job->bytes);
	job->bytes = malloc(capacity);
	job->capacity = capacity;
	job->size = 0;
	if (job->bytes && unpack)
		unpack(job);
	else
		job->status = job->bytes ? DWT_MALFORMED : DWT_NO_MEMORY;
}

static enum dwt_status fail_to_unpack(struct environment *env, const char *path,
				      enum dwt_status status)
{
	if (status == DWT_NO_MEMORY)
		return FAIL(env, status,
			    "%s: out of memory while unpacking it; unpack it to a file", path);
	if (status == DWT_LIMIT_EXCEEDED)
		return FAIL(env, status, "%s: unpacks to more than 2 GiB; unpack it to a file",
			    path);
	if (status == DWT_UNSUPPORTED)
		return FAIL(env, DWT_MALFORMED,
			    "%s: not an ELF file, once unpacked; give an executable, a shared "
			    "library or an object file",
			    path);
	return FAIL(env, status, "%s: the compressed file is truncated or damaged; copy it again",
		    path);
}

static enum dwt_status unpack_whole(struct environment *env, const char *path, struct unpacking job,
				    void **bytes, size_t *size)
{
	if (job.packed_size > MAX_UNPACKED_SIZE)
		return fail_to_unpack(env, path, DWT_LIMIT_EXCEEDED);
	unpack_into(&job, job.may_be_anything ? FIRST_KERNEL_BUFFER_SIZE : FIRST_BUFFER_SIZE);
	if (job.status == DWT_OK && job.size > job.capacity)
		unpack_into(&job, job.size);
	if (job.status == DWT_OK && (!job.size || job.size > job.capacity))
		job.status = DWT_MALFORMED;
	*bytes = job.status == DWT_OK ? realloc(job.bytes, job.size) : NULL;
	*size = job.size;
	if (*bytes)
		return DWT_OK;
	free(job.bytes);
	return fail_to_unpack(env, path, job.status == DWT_OK ? DWT_NO_MEMORY : job.status);
}

enum dwt_status dwi_unpack(struct environment *env, const char *path, int fd, size_t packed_size,
			   void **bytes, size_t *size)
{
	void *packed = mmap(NULL, packed_size, PROT_READ, MAP_PRIVATE, fd, 0);
	struct unpacking job = { .packed = packed, .packed_size = packed_size };
	enum dwt_status status;

	if (packed == MAP_FAILED)
		return fail_to_unpack(env, path, DWT_NO_MEMORY);
	status = unpack_whole(env, path, job, bytes, size);
	munmap(packed, packed_size);
	return status;
}

enum dwt_status dwi_unpack_kernel(struct environment *env, const char *path, const uint8_t *packed,
				  size_t packed_size, void **bytes, size_t *size)
{
	struct unpacking job = { .packed = packed,
				 .packed_size = packed_size,
				 .may_be_anything = true };

	return unpack_whole(env, path, job, bytes, size);
}
