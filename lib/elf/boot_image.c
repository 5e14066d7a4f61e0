/* The kernel inside /boot/vmlinuz: a bzImage, an Image, or one compressed, with or without EFI. */
#include "base/optional.h"
#include "base/reader.h"
#include "elf/kernel_parts.h"
#include "elf/unpack.h"

#define LZ4_LIBRARY "liblz4.so.1"
#define LZ4_MAGIC "\002\041\114\030"

enum {
	/* Of the x86 boot protocol. */
	SETUP_SECTORS_AT = 0x1f1,
	SETUP_MAGIC_AT = 0x202,
	PAYLOAD_AT = 0x248,
	SECTOR_BYTES = 512,
	/* Of a compressed image that EFI starts, and of an Image. */
	EFI_MAGIC_AT = 4,
	EFI_PAYLOAD_AT = 8,
	IMAGE_MAGIC_AT = 0x38,

	MAGIC_BYTES = 4,
	LZ4_BLOCK_BYTES = 8 << 20,
	MAX_KERNEL_BYTES = 256 << 20,
};

static struct reader from_offset(struct reader file, uint64_t offset)
{
	dwi_read_bytes(&file, offset);
	return file;
}

static bool has_magic(struct reader file, size_t offset, const char *magic)
{
	file = from_offset(file, offset);
	return file.left >= MAGIC_BYTES && memcmp(file.next, magic, MAGIC_BYTES) == 0;
}

static unsigned machine_of_image(struct reader file)
{
	static const struct {
		const char *magic, *machine;
	} images[] = { { "ARM\x64", "aarch64" }, { "RSC\x05", "riscv64" } };

	for (size_t i = 0; i < ARRAY_SIZE(images); i++)
		if (has_magic(file, IMAGE_MAGIC_AT, images[i].magic) &&
		    dwi_arch_for_perf_name(images[i].machine))
			return dwi_arch_for_perf_name(images[i].machine)->machine;
	return 0;
}

/* The part whose offset from `start`, and whose size, the header has at that place. */
static struct reader payload_at(struct reader file, size_t place, uint64_t start)
{
	struct reader header = from_offset(file, place);

	file = from_offset(file, start + dwi_read_u32(&header));
	return dwi_read_part(&file, dwi_read_u32(&header));
}

/* The build appends the unpacked size, which gzip alone has as a part of its own format. */
static struct reader x86_payload(struct reader file)
{
	struct reader payload = payload_at(
		file, PAYLOAD_AT, (file.next[SETUP_SECTORS_AT] + UINT64_C(1)) * SECTOR_BYTES);

	if (payload.left >= sizeof(uint32_t) && *payload.next != '\037')
		payload.left -= sizeof(uint32_t);
	return payload;
}

static enum dwt_status fail_damaged(struct environment *env, const char *path)
{
	return FAIL(env, DWT_MALFORMED,
		    "%s: the boot image is damaged, or compressed with another method than gzip, "
		    "bzip2, xz, zstd or lz4; give a vmlinux",
		    path);
}

/* lz4's old format, which its library does not read: blocks that each start with their size. */
static enum dwt_status unpack_lz4(struct environment *env, const char *path, struct reader packed,
				  struct booted_kernel *kernel)
{
	int (*unpack)(const void *from, void *to, int size, int capacity);

	if (!dwi_load_optional(LZ4_LIBRARY,
			       &(struct optional_call){ "LZ4_decompress_safe", &unpack }, 1))
		return FAIL(env, DWT_UNSUPPORTED,
			    "%s: unpacking it needs " LZ4_LIBRARY "; install the package liblz4-1",
			    path);
	for (packed = from_offset(packed, MAGIC_BYTES); packed.left;) {
		struct reader block = dwi_read_part(&packed, dwi_read_u32(&packed));
		uint8_t *bytes = realloc(kernel->bytes, kernel->size + LZ4_BLOCK_BYTES);
		int size = -1;

		if (!bytes)
			return FAIL_NO_MEMORY(env);
		kernel->bytes = bytes;
		if (block.left && block.left <= INT_MAX)
			size = unpack(block.next, bytes + kernel->size, (int)block.left,
				      LZ4_BLOCK_BYTES);
		if (size <= 0 || (kernel->size += size) > MAX_KERNEL_BYTES)
			return fail_damaged(env, path);
	}
	return DWT_OK;
}

static enum dwt_status unpack(struct environment *env, const char *path, struct reader payload,
			      struct booted_kernel *kernel)
{
	void *bytes;

	if (has_magic(payload, 0, LZ4_MAGIC))
		return unpack_lz4(env, path, payload, kernel);
	if (payload.left < MAGIC_BYTES || !dwi_is_packed(payload.next))
		return fail_damaged(env, path);
	TRY(dwi_unpack_kernel(env, path, payload.next, payload.left, &bytes, &kernel->size));
	kernel->bytes = bytes;
	return DWT_OK;
}

static enum dwt_status extract(struct environment *env, const char *path, struct reader file,
			       struct booted_kernel *kernel)
{
	if (has_magic(file, SETUP_MAGIC_AT, "HdrS"))
		return unpack(env, path, x86_payload(file), kernel);
	if (has_magic(file, EFI_MAGIC_AT, "zimg"))
		return unpack(env, path, payload_at(file, EFI_PAYLOAD_AT, 0), kernel);
	if (!machine_of_image(file))
		return file.left >= MAGIC_BYTES && dwi_is_packed(file.next) && kernel->may_be_packed
			       ? unpack(env, path, file, kernel)
			       : DWT_NOT_FOUND;
	kernel->bytes = malloc(file.left);
	if (!kernel->bytes)
		return FAIL_NO_MEMORY(env);
	kernel->size = file.left;
	memcpy(kernel->bytes, file.next, file.left);
	return DWT_OK;
}

enum dwt_status dwi_read_boot_image(struct environment *env, const char *path, const uint8_t *bytes,
				    size_t size, struct booted_kernel *kernel)
{
	enum dwt_status status = extract(env, path, dwi_reader(bytes, size, false), kernel);

	if (status == DWT_OK) {
		kernel->machine = machine_of_image(dwi_reader(kernel->bytes, kernel->size, false));
		return DWT_OK;
	}
	free(kernel->bytes);
	kernel->bytes = NULL;
	return status;
}
