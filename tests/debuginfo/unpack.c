/* ELF files that are compressed as a whole: sound ones, damaged ones and bombs. */
#include "elf/unpack.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "support/support.h"

static const char *const packers[] = { "gzip -1", "bzip2 -1", "xz -0", "zstd -q" };

/* Packs what the command prints, and unpacks that. */
static enum dwt_status unpack_output(const char *command, void **bytes, size_t *size)
{
	const char *path = scratch_path("packed");
	struct environment env = { 0 };
	enum dwt_status status;
	struct stat info;
	int fd;

	output_of("(%s) >%s", command, path);
	cr_assert_eq(dwi_open_regular(&env, path, &fd, &info), DWT_OK);
	status = dwi_unpack(&env, path, fd, info.st_size, bytes, size);
	close(fd);
	return status;
}

Test(unpack, gives_the_very_bytes_or_says_that_they_are_cut_short)
{
	const char *path = fixture_path("flow/program.gcc-O2");
	size_t size, original_size;
	const char *original = read_file(path, &original_size);
	void *bytes;

	for (size_t i = 0; i < sizeof(packers) / sizeof(*packers); i++) {
		require_tool(format("%.*s", (int)strcspn(packers[i], " "), packers[i]));
		cr_assert_eq(unpack_output(format("%s <%s", packers[i], path), &bytes, &size),
			     DWT_OK);
		cr_assert(size == original_size && memcmp(bytes, original, size) == 0, "%s",
			  packers[i]);
		free(bytes);
		cr_assert_eq(unpack_output(format("%s <%s | head -c -20", packers[i], path), &bytes,
					   &size),
			     DWT_MALFORMED, "%s", packers[i]);
	}
}

Test(unpack, a_large_file_is_measured_first_and_refused_past_the_limit)
{
	static const char padded[] =
		"(printf '\\177ELF'; head -c %s /dev/zero; echo end) | zstd -q -1";
	size_t size;
	void *bytes;

	require_tool("zstd");
	cr_assert_eq(unpack_output(format(padded, "50000000"), &bytes, &size), DWT_OK);
	cr_assert_eq(size, 50000008);
	cr_assert(memcmp(bytes, "\177ELF", 4) == 0 &&
		  memcmp((char *)bytes + size - 4, "end\n", 4) == 0);
	free(bytes);
	cr_assert_eq(unpack_output(format(padded, "2G"), &bytes, &size), DWT_LIMIT_EXCEEDED);
}
