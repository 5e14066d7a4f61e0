#include <criterion/criterion.h>

#include "format/info.h"
#include "format/jit_bytes.h"
#include "support/support.h"

static struct environment env;
static struct bytes section;

static void put_block(bool big_endian, const char name[8])
{
	static const uint32_t fields[][2] = {
		{ 2, 4 },	   { 24, 2 }, { 1, 2 }, { 4, 2 },	   { 0, 2 }, /* header */
		{ 0x04000001, 4 }, { 20, 2 }, { 7, 2 }, { 0x04000003, 4 }, { 12, 4 },
		{ 2, 4 }, /* argument 2 is copied in and out */
		{ 0x05000009, 4 }, { 24, 2 }, { 0, 2 }, { 0x05000063, 4 }, { 30, 4 },
		{ 5, 4 },	   { 6, 4 }, /* an unknown payload */
	};

	section.big_endian = big_endian;
	put_uint(&section, !big_endian, 1);
	put_bytes(&section, "SUN", 3);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (i == 5)
			put_bytes(&section, name, 8);
		put_uint(&section, fields[i][0], fields[i][1]);
	}
}

static enum dwt_status append_entry(void *data, const struct info_entry *entry)
{
	const char **text = data;

	*text = format("%s%s:%u:%u %u %x %d; ", *text, entry->file, entry->line, entry->column,
		       entry->block_phase, entry->message, entry->argument);
	return DWT_OK;
}

static const char *entries_of(size_t size, enum dwt_status expected)
{
	const char *text = "";

	cr_assert_eq(dwi_info_walk(&env, "a.out", section.data, size, append_entry, &text),
		     expected);
	return text;
}

Test(info, reads_blocks_of_both_byte_orders_among_other_bytes)
{
	put_block(true, "a.f90\0\0");
	put_bytes(&section, "\0\0\0\0firmware", 12);
	put_block(false, "b.f90\0\0");
	cr_assert_str_eq(entries_of(section.size, DWT_OK),
			 "a.f90:12:7 4 4000003 2; a.f90:30:0 4 5000063 0; "
			 "b.f90:12:7 4 4000003 2; b.f90:30:0 4 5000063 0; ");
}

Test(info, ignores_another_format)
{
	put_bytes(&section, "\0SUNW_1.1 calibration data, version 3", 37);
	cr_assert_str_eq(entries_of(section.size, DWT_OK), "");
}

Test(info, refuses_a_damaged_block)
{
	put_block(false, "a.f90\0\0");
	entries_of(section.size - 4, DWT_MALFORMED);
	cr_assert(strstr(env.error, "a.out: the .info section is damaged at byte 44"));
	patch_uint(&section, 28, 0, 2); /* an entry of no length would never end */
	cr_assert_str_eq(entries_of(section.size, DWT_MALFORMED), "");
}

static enum dwt_status measure_name(void *data, const struct info_entry *entry)
{
	return strlen(entry->file) < *(size_t *)data ? DWT_OK : DWT_STOP;
}

Test(info, damage_never_leads_outside_the_section)
{
	uint64_t seed = 1;

	put_block(true, "a.f90\0\0");
	put_block(false, "b.f90\0\0");
	for (int round = 0; round < 20000; round++) {
		size_t size;
		uint8_t *copy = mutated_copy(&section, &seed, &size);
		enum dwt_status status = dwi_info_walk(&env, "", copy, size, measure_name, &size);

		if (status != DWT_OK && status != DWT_MALFORMED)
			cr_assert_fail("round %d", round);
		free(copy);
	}
}
