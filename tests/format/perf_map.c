#include <criterion/criterion.h>
#include <inttypes.h>

#include "format/perf_map.h"
#include "support/support.h"

static enum dwt_status append_entry(void *data, const struct perf_map_entry *entry)
{
	const char **text = data;

	*text = format("%s%" PRIx64 "+%" PRIx64 " <%.*s> ", *text, entry->address, entry->size,
		       (int)entry->name_length, entry->name);
	return DWT_OK;
}

static void append_warning(void *data, const char *message)
{
	const char **text = data;

	*text = format("%s%s", *text, message);
}

/* The entries, then any warning. */
static const char *entries_of(const char *map)
{
	const char *text = "";
	struct environment env = { .options = { .warn = append_warning, .warn_data = &text } };

	cr_assert_eq(dwi_perf_map_walk(&env, "map", map, strlen(map), append_entry, &text), DWT_OK);
	dwi_environment_free(&env);
	return text;
}

Test(perf_map, reads_the_same_however_it_was_written)
{
	static const char *const maps[] = {
		"7f00a0 1c JS:*f a.js:1\n7f00c0 8 g\n",
		"0x00000000007f00a0 0x000000000000001c JS:*f a.js:1\n0x7f00c0 0x8 g",
		("\xef\xbb\xbf"
		 "7F00A0 1C JS:*f a.js:1\r\n\r\n0X7F00C0 8 g\r\n"),
		"\n  7f00a0\t1c   JS:*f a.js:1  \r7f00b0 0 empty\r7f00c0 8 g\n\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		cr_assert_str_eq(entries_of(maps[i]), "7f00a0+1c <JS:*f a.js:1> 7f00c0+8 <g> ");
	cr_assert_str_eq(entries_of(""), "");
}

Test(perf_map, names_the_first_bad_line_and_goes_on)
{
	const char *text = entries_of("10 1 a\r\n\r\nstart size name\r\n20 1\n"
				      "10000000000000000 1 long\nffffffffffffffff 2 wraps\n"
				      "0x 1 bare\n30 1 b\n");

	cr_assert(strstr(text, "10+1 <a> 30+1 <b> map: skipped 5 lines, first line 3;"), "%s",
		  text);
}
