#include <criterion/criterion.h>

#include "base/file.h"
#include "base/pool.h"
#include "base/reader.h"
#include "base/sized.h"
#include "base/text.h"
#include "support/support.h"

Test(map, agrees_with_a_plain_array)
{
	enum {
		KEYS = 500
	};
	static char values[KEYS];
	bool present[KEYS] = { 0 };
	struct map map = { 0 };
	uint64_t seed = 1;

	for (int step = 0; step < 20000; step++) {
		size_t key = next_random(&seed) % KEYS;
		void *expected = present[key] ? &values[key] : NULL;

		if (dwi_map_get(&map, key << 12) != expected)
			cr_assert_fail("step %d", step);
		present[key] = next_random(&seed) % 2;
		if (present[key] ? !dwi_map_put(&map, key << 12, &values[key])
				 : dwi_map_remove(&map, key << 12) != expected)
			cr_assert_fail("step %d", step);
	}
	dwi_map_free(&map);
}

Test(pool, keeps_one_copy_of_each_string)
{
	struct pool pool = { 0 };
	const char *first = dwi_pool_string(&pool, "next");

	for (int i = 0; i < 5000; i++)
		dwi_pool_string(&pool, format("%d", i));
	cr_assert_eq(dwi_pool_string(&pool, "next"), first);
	cr_assert_str_eq(first, "next");
	cr_assert_null(dwi_pool_find(&pool, "nex", 3));
	dwi_pool_free(&pool);
}

Test(arena, refuses_a_size_that_overflows)
{
	struct arena arena = { 0 };

	cr_assert_null(dwi_arena_alloc(&arena, SIZE_MAX / 2, 4));
}

Test(reader, reads_either_byte_order_and_fails_past_the_end)
{
	const uint8_t bytes[] = { 1, 2, 0xff, 0xfe, 0xe5, 0x8e, 0x26, 'a' };
	struct reader little = dwi_reader(bytes, sizeof(bytes), false);
	struct reader big = dwi_reader(bytes, sizeof(bytes), true);

	cr_assert_eq(dwi_read_u32(&little), 0xfeff0201);
	cr_assert_eq(dwi_read_u16(&big), 0x0102);
	cr_assert_eq(dwi_read_int(&big, 2), -2);
	cr_assert_eq(dwi_read_leb128(&big, false), 624485);
	cr_assert_not(big.failed);
	cr_assert_null(dwi_read_string(&big));
	cr_assert(big.failed);
}

Test(text, appends_and_truncates)
{
	struct text text = { 0 };

	dwi_text_append(&text, "slot");
	dwi_text_printf(&text, "[%d].seq", 12);
	dwi_text_truncate(&text, 8);
	cr_assert_str_eq(dwi_text_string(&text), "slot[12]");
	dwi_text_free(&text);
}

Test(sized, serves_older_and_newer_callers)
{
	size_t older[2] = { sizeof(older), 7 }, ours[3], newer[4] = { sizeof(newer), 1, 2, 3 };

	cr_assert_eq(dwi_sized_read(older, older[0], ours, sizeof(ours)), DWT_OK);
	cr_assert(ours[1] == 7 && ours[2] == 0);
	cr_assert_eq(dwi_sized_read(newer, newer[0], ours, sizeof(ours)), DWT_INVALID_ARGUMENT);
	cr_assert_eq(dwi_sized_write(ours, sizeof(ours), newer, newer[0]), DWT_OK);
	cr_assert(newer[0] == sizeof(newer) && newer[1] == 7 && newer[3] == 0);
	cr_assert_eq(dwi_sized_write(ours, sizeof(ours), newer, 0), DWT_INVALID_ARGUMENT);
}

Test(file, never_opens_a_fifo)
{
	const char *path = scratch_path("fifo");
	struct environment env = { 0 };
	struct stat info;
	int fd;

	cr_assert_eq(mkfifo(path, 0600), 0);
	cr_assert_eq(dwi_open_regular(&env, path, &fd, &info), DWT_IO_ERROR);
	cr_assert_not_null(strstr(env.error, "not a regular file"));
}
