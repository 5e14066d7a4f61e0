#include <criterion/criterion.h>

#include "format/jit_bytes.h"
#include "format/jit_list.h"
#include "support/support.h"

/* Entry N lies at ENTRIES + 64 N, and its image of 8 bytes at IMAGES + 8 N. */
enum {
	DESCRIPTOR = 64,
	ENTRIES = 256,
	IMAGES = 8000,
};

/* The offsets that each ABI gives the fields. */
static const struct offsets {
	size_t pointer, first, magic, seqlock, image, size, time, entry_seqlock;
} layouts[] = {
	[DWT_JIT_LAYOUT_64] = { 8, 16, 24, 44, 16, 24, 32, 40 },
	[DWT_JIT_LAYOUT_32_PACKED] = { 4, 12, 16, 36, 8, 12, 20, 28 },
	[DWT_JIT_LAYOUT_32_PADDED] = { 4, 12, 16, 36, 8, 16, 24, 32 },
};

static struct environment env;
static struct bytes memory;
static struct jit_list list;
static const struct offsets *at;
static void (*before_read)(uint64_t address);

static bool read_memory(void *data, uint64_t address, void *buffer, size_t size)
{
	(void)data;
	if (before_read)
		before_read(address);
	if (address > sizeof(memory.data) || size > sizeof(memory.data) - address)
		return false;
	memcpy(buffer, memory.data + address, size);
	return true;
}

static void free_list(void)
{
	dwi_jit_list_free(&list);
}

TestSuite(jit_list, .fini = free_list);

static size_t entry_at(size_t index)
{
	return ENTRIES + 64 * index;
}

/* Puts entry `index` at the head, before entry `index - 1`. */
static void push_entry(size_t index)
{
	size_t entry = entry_at(index);

	patch_uint(&memory, entry, index ? entry_at(index - 1) : 0, at->pointer);
	patch_uint(&memory, entry + at->image, IMAGES + 8 * index, at->pointer);
	patch_uint(&memory, entry + at->size, 8, 8);
	patch_uint(&memory, entry + at->time, 1000 + index, 8);
	patch_uint(&memory, entry + at->entry_seqlock, 2, 4);
	patch_uint(&memory, DESCRIPTOR + at->first, entry, at->pointer);
}

static void make_list(enum dwt_jit_layout layout, const char *magic, size_t count)
{
	free_list();
	list = (struct jit_list){
		.name = "process 1", .read = read_memory, .descriptor = DESCRIPTOR, .layout = layout
	};
	at = &layouts[layout];
	memset(memory.data, 0xa5, sizeof(memory.data)); /* padding need not be zero */
	patch_uint(&memory, DESCRIPTOR, 1, 4);
	patch_uint(&memory, DESCRIPTOR + at->first, 0, at->pointer);
	if (magic) {
		memcpy(memory.data + DESCRIPTOR + at->magic, magic, 8);
		patch_uint(&memory, DESCRIPTOR + at->seqlock, 4, 4);
	}
	for (size_t i = 0; i < count; i++)
		push_entry(i);
}

static void expect_failure(enum dwt_status status, const char *word)
{
	cr_assert_eq(dwi_jit_list_read(&env, &list), status);
	cr_assert(strstr(env.error, word), "%s", env.error);
}

Test(jit_list, reads_every_layout_extension_and_byte_order)
{
	static const char *const magics[] = { NULL, "Android1", "Android2" };

	for (int variant = 0; variant < 18; variant++) {
		int android = variant / 3 % 3;
		const struct jit_entry *last;
		uint8_t image[8];

		memory.big_endian = variant / 9;
		make_list(variant % 3, magics[android], 3);
		memcpy(memory.data + IMAGES, "an image", sizeof(image));
		cr_assert_eq(dwi_jit_list_read(&env, &list), DWT_OK, "%d: %s", variant, env.error);
		cr_assert_eq(list.entries.count, 3);
		last = &list.entries.items[2];
		cr_assert(last->time == (android ? 1000 : 0) &&
			  last->seqlock == (android == 2 ? 2 : 0));
		cr_assert(dwi_jit_list_copy(&list, last, image) && !memcmp(image, "an image", 8));
	}
}

Test(jit_list, strips_pointer_tags_and_skips_dead_entries)
{
	make_list(DWT_JIT_LAYOUT_64, "Android2", 3);
	patch_uint(&memory, entry_at(2) + 7, 0xb4, 1);
	patch_uint(&memory, entry_at(1) + at->entry_seqlock, 3, 4);
	cr_assert_eq(dwi_jit_list_read(&env, &list), DWT_OK);
	cr_assert(list.entries.count == 2 && list.entries.items[1].image == IMAGES);
}

Test(jit_list, an_entry_that_is_reused_gives_no_image)
{
	uint8_t image[8];

	make_list(DWT_JIT_LAYOUT_32_PADDED, "Android2", 1);
	cr_assert_eq(dwi_jit_list_read(&env, &list), DWT_OK);
	patch_uint(&memory, entry_at(0) + at->entry_seqlock, 4, 4);
	cr_assert_not(dwi_jit_list_copy(&list, list.entries.items, image));
}

Test(jit_list, refuses_cycles_tears_and_huge_images)
{
	for (size_t target = 0; target < 20; target++) {
		make_list(DWT_JIT_LAYOUT_64, NULL, 20);
		patch_uint(&memory, entry_at(0), entry_at(target), 8);
		expect_failure(DWT_MALFORMED, "cyclic");
		cr_assert_eq(list.entries.count, 20);
	}
	patch_uint(&memory, entry_at(0), 0xdead0000, 8);
	expect_failure(DWT_MALFORMED, "torn");
	patch_uint(&memory, entry_at(5) + at->size, UINT64_MAX, 8);
	expect_failure(DWT_LIMIT_EXCEEDED, "limits");
	for (size_t i = 0; i < 20; i++)
		patch_uint(&memory, entry_at(i) + at->size, JIT_LIST_MAX_IMAGE_SIZE, 8);
	expect_failure(DWT_LIMIT_EXCEEDED, "limits");
	make_list(DWT_JIT_LAYOUT_32_PACKED, "Android1", 2);
	patch_uint(&memory, DESCRIPTOR + at->seqlock, 5, 4);
	expect_failure(DWT_MALFORMED, "torn");
	patch_uint(&memory, DESCRIPTOR, 2, 4);
	expect_failure(DWT_UNSUPPORTED, "version 2");
}

/* Every word points 64 bytes on, but for the descriptor's version and the sizes. */
static bool read_endless(void *data, uint64_t address, void *buffer, size_t size)
{
	uint64_t words[4] = { address == DESCRIPTOR ? 1 : address + 64, 0, address + 64, 1 };

	(void)data;
	memcpy(buffer, words, MIN(size, sizeof(words)));
	return true;
}

Test(jit_list, refuses_an_endless_list)
{
	make_list(DWT_JIT_LAYOUT_64, NULL, 0);
	list.read = read_endless;
	expect_failure(DWT_LIMIT_EXCEEDED, "limits");
}

static void register_one_more(uint64_t address)
{
	static size_t count = 3;

	if (address == entry_at(0))
		push_entry(count++);
}

Test(jit_list, keeps_up_with_a_compiler_that_never_rests)
{
	make_list(DWT_JIT_LAYOUT_64, NULL, 3);
	before_read = register_one_more;
	cr_assert_eq(dwi_jit_list_read(&env, &list), DWT_OK);
	cr_assert_eq(list.entries.count, 4);
}

static void free_the_middle_entry(uint64_t address)
{
	if (address != entry_at(1))
		return;
	patch_uint(&memory, entry_at(2), entry_at(0), 8);
	patch_uint(&memory, DESCRIPTOR + 8, entry_at(1), 8);
	memset(memory.data + entry_at(1), 0, 64);
}

Test(jit_list, reads_again_after_an_entry_is_freed_under_it)
{
	make_list(DWT_JIT_LAYOUT_64, NULL, 3);
	before_read = free_the_middle_entry;
	cr_assert_eq(dwi_jit_list_read(&env, &list), DWT_OK);
	cr_assert(list.entries.count == 2 && list.entries.items[1].image == IMAGES);
}
