#include "base/escape.h"

#include <string.h>

/* The caller's buffer. length goes on counting past its end. */
struct escaped {
	char *buffer;
	size_t size, length;
};

size_t dwi_decode_utf8(const char *text, uint32_t *character)
{
	static const uint32_t lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	uint8_t first = *text;
	size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;

	*character = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first >= 0xf8)
		return 0;
	*character &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (text[i] & 0x3f);
	}
	if (*character >= 0xd800 && *character <= 0xdfff)
		return 0;
	return *character >= lowest[length] && *character <= 0x10ffff ? length : 0;
}

/* Not a control, nor a character that ends a line or changes the direction of text. */
static bool is_printable(uint32_t character)
{
	return character >= ' ' && !(character >= 0x7f && character <= 0x9f) &&
	       !(character >= 0x2028 && character <= 0x202e) &&
	       !(character >= 0x2066 && character <= 0x2069);
}

/* The bytes of the first character if it may stand as it is, else 0. */
static size_t kept_length(enum dwt_escape how, const char *text)
{
	uint32_t character;
	size_t length = dwi_decode_utf8(text, &character);

	return how == DWT_ESCAPE_UTF8 || is_printable(character) ? length : 0;
}

static void add_byte(struct escaped *escaped, char byte)
{
	if (escaped->length + 1 < escaped->size)
		escaped->buffer[escaped->length] = byte;
	escaped->length++;
}

static void add_string(struct escaped *escaped, const char *string)
{
	while (*string)
		add_byte(escaped, *string++);
}

/* Octal for a shell, some of which would take a third hexadecimal digit. */
static void add_byte_code(struct escaped *escaped, enum dwt_escape how, uint8_t byte)
{
	static const char digits[] = "0123456789abcdef";
	const char octal[] = { '\\', digits[byte >> 6], digits[byte >> 3 & 7], digits[byte & 7],
			       0 };
	const char hexadecimal[] = { '\\', 'x', digits[byte >> 4], digits[byte & 15], 0 };

	add_string(escaped, how == DWT_ESCAPE_SHELL ? octal : hexadecimal);
}

/* What stands for each ASCII character that has a meaning; NULL for the others. */
typedef const char *const replacements[128];

static void add_text(struct escaped *escaped, enum dwt_escape how, const char *text,
		     replacements replaced)
{
	while (*text) {
		size_t length = kept_length(how, text);

		if (length == 0)
			add_byte_code(escaped, how, *text++);
		else if (length == 1 && replaced && replaced[(uint8_t)*text])
			add_string(escaped, replaced[(uint8_t)*text++]);
		else
			while (length-- > 0)
				add_byte(escaped, *text++);
	}
}

static void add_csv_field(struct escaped *escaped, const char *text)
{
	static replacements doubled = { ['"'] = "\"\"" };
	const char *quote = strpbrk(text, "\",;") ? "\"" : "";

	add_string(escaped, quote);
	/* A spreadsheet would run the cell as a formula. */
	if (strspn(text + strspn(text, " "), "=+-@"))
		add_byte(escaped, '\'');
	add_text(escaped, DWT_ESCAPE_CSV, text, doubled);
	add_string(escaped, quote);
}

static bool needs_byte_codes(const char *text)
{
	for (size_t length; *text; text += length) {
		length = kept_length(DWT_ESCAPE_SHELL, text);
		if (length == 0)
			return true;
	}
	return false;
}

static void add_shell_word(struct escaped *escaped, const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=.,:/@%";
	static replacements in_quotes = { ['\''] = "'\\''" };
	static replacements in_dollar_quotes = { ['\''] = "\\047", ['\\'] = "\\\\" };
	bool has_codes = needs_byte_codes(text);

	/* zsh expands a word that starts with =. */
	if (*text && *text != '=' && !text[strspn(text, plain)]) {
		add_string(escaped, text);
		return;
	}
	add_string(escaped, has_codes ? "$'" : "'");
	add_text(escaped, DWT_ESCAPE_SHELL, text, has_codes ? in_dollar_quotes : in_quotes);
	add_byte(escaped, '\'');
}

size_t dwt_escape(enum dwt_escape how, const char *text, char *buffer, size_t size)
{
	static replacements entities = {
		['"'] = "&#34;", ['&'] = "&#38;", ['\''] = "&#39;",
		['<'] = "&#60;", ['>'] = "&#62;",
	};
	struct escaped escaped = { buffer, size, 0 };

	if (how == DWT_ESCAPE_CSV)
		add_csv_field(&escaped, text);
	else if (how == DWT_ESCAPE_SHELL)
		add_shell_word(&escaped, text);
	else
		add_text(&escaped, how, text, how == DWT_ESCAPE_HTML ? entities : NULL);
	if (size)
		buffer[MIN(escaped.length, size - 1)] = '\0';
	return escaped.length;
}

struct shell_word dwi_shell_word(const char *text)
{
	struct shell_word word;

	/* Half a word would leave a quote open, or name another file. */
	if (dwt_escape(DWT_ESCAPE_SHELL, text, word.text, sizeof(word.text)) >= sizeof(word.text))
		return (struct shell_word){ "..." };
	return word;
}
