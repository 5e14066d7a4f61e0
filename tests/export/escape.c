/* Escaping, checked against a shell and the C library's own UTF-8. */
#include <criterion/criterion.h>
#include <dwtype/text.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "base/escape.h"
#include "support/support.h"

static const char *escaped(enum dwt_escape how, const char *text)
{
	char buffer[1024];

	cr_assert_lt(dwt_escape(how, text, buffer, sizeof(buffer)), sizeof(buffer));
	return format("%s", buffer);
}

static const char *random_text(uint64_t *seed)
{
	static const char *const pieces[] = { "'",  "\"",   "\\",   "$",	"`",	       " ",
					      "\n", "\033", "a",    "7",	"*",	       "~",
					      "!",  "#",    ";",    "=",	"{",	       ",",
					      "}",  "é",    "\xff", "\xc2\x9b", "\xe2\x80\xae" };
	const char *text = "";

	for (size_t count = next_random(seed) % 6; count > 0; count--)
		text = format("%s%s", text, pieces[next_random(seed) % ARRAY_SIZE(pieces)]);
	return text;
}

Test(escape, a_shell_reads_a_word_back_as_it_was)
{
	const char *script = "printf '[%s]'", *expected = "";
	uint64_t seed = 1;

	require_tool("bash");
	for (int i = 0; i < 500; i++) {
		const char *text = random_text(&seed), *word = escaped(DWT_ESCAPE_SHELL, text);

		cr_expect_str_eq(escaped(DWT_ESCAPE_TERMINAL, word), word);
		script = format("%s %s", script, word);
		expected = format("%s[%s]", expected, text);
	}
	write_file(scratch_path("script"), script, strlen(script));
	cr_expect_str_eq(output_of("bash %s", scratch_path("script")), expected);
	cr_expect_str_eq(escaped(DWT_ESCAPE_SHELL, "/usr/lib/a-b.so.1"), "/usr/lib/a-b.so.1");
}

Test(escape, needs_no_locale_and_cuts_as_snprintf_does)
{
	char buffer[4];

	cr_expect_str_eq(escaped(DWT_ESCAPE_TERMINAL, "größe\t\xc2\x9b"), "größe\\x09\\xc2\\x9b");
	cr_expect_str_eq(escaped(DWT_ESCAPE_UTF8, "größe\t\xff"), "größe\t\\xff");
	cr_expect_eq(dwt_escape(DWT_ESCAPE_HTML, "a<b", buffer, sizeof(buffer)), strlen("a&#60;b"));
	cr_expect_str_eq(buffer, "a&#");
}

Test(escape, takes_for_utf8_what_the_c_library_does)
{
	uint64_t seed = 2;

	cr_assert(setlocale(LC_CTYPE, "C.UTF-8"));
	for (int i = 0; i < 100000; i++) {
		uint64_t bits = next_random(&seed) | 0x80808080;
		const char text[5] = { (char)bits, (char)(bits >> 8 & 0xbf),
				       (char)(bits >> 16 & 0xbf), (char)(bits >> 24) };
		wchar_t theirs = 0;
		uint32_t ours;
		size_t length = mbrtowc(&theirs, text, 4, &(mbstate_t){ 0 });

		length = length <= 4 && theirs <= 0x10ffff ? length : 0;
		if (dwi_decode_utf8(text, &ours) != length || (length && ours != (uint32_t)theirs))
			cr_assert_fail("%#x", (unsigned)bits);
	}
}
