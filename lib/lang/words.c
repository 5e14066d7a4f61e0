#include "lang/words.h"

#include <stdbool.h>
#include <string.h>

struct word {
	const char *start;
	size_t length;
};

static bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

/* Moves on to the next word. False at the end of the name, or at its template arguments. */
static bool next_word(struct word *word)
{
	const char *at = word->start + word->length;

	while (*at && *at != '<' && !is_upper(*at) && !is_lower(*at))
		at++;
	word->start = at;
	/* In HTTPServer, the last capital starts the second word. */
	while (is_upper(*at) && (at == word->start || !is_lower(at[1])))
		at++;
	while (is_lower(*at) && (at - word->start < 2 || !is_upper(word->start[1])))
		at++;
	word->length = (size_t)(at - word->start);
	return word->length;
}

static bool are_same_word(struct word left, struct word right)
{
	for (size_t i = 0; left.length == right.length && i < left.length; i++)
		if ((left.start[i] | ' ') != (right.start[i] | ' '))
			return false;
	return left.length == right.length;
}

static bool has_word(const char *name, struct word wanted)
{
	for (struct word word = { name, 0 }; name && next_word(&word);)
		if (are_same_word(word, wanted))
			return true;
	return false;
}

unsigned dwi_count_telling_words(const char *name, const char *base, const char *clue)
{
	unsigned count = 0;

	for (struct word word = { name, 0 }; name && next_word(&word);) {
		if (has_word(base, word) || has_word("s t m st struct type obj object", word))
			continue;
		if (!has_word(clue, word))
			return 0;
		count++;
	}
	return count;
}
