/* Shortening the names of one list, so that each keeps what tells it from the others. */
#include <ctype.h>

#include "base/text.h"
#include "export/report.h"

enum {
	MAX_NAMES_COMPARED = 200,
	MAX_NAME_LENGTH = 4096, /* that is searched for differences */
};

static bool is_in_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

/* Marks the word at that place, or the one that ends there. */
static void mark_word(const char *name, size_t place, bool *is_kept)
{
	while (place > 0 && is_in_word(name[place - 1]))
		place--;
	do
		is_kept[place++] = true;
	while (place < MAX_NAME_LENGTH && name[place - 1] && is_in_word(name[place]));
}

static void mark_difference(const char *name, const char *rival, bool *is_kept)
{
	size_t place = 0;

	while (place + 1 < MAX_NAME_LENGTH && name[place] && name[place] == rival[place])
		place++;
	mark_word(name, place, is_kept);
}

static const char *join_marked(struct writer *out, const char *name, const bool *is_kept)
{
	struct text text = { 0 };
	const char *joined;

	for (size_t i = 0; name[i]; i++) {
		bool keeps = i < MAX_NAME_LENGTH && is_kept[i];

		if (keeps)
			dwi_text_append_bytes(&text, &name[i], 1);
		else if (i > 0 && i <= MAX_NAME_LENGTH && is_kept[i - 1])
			dwi_text_append(&text, "..");
	}
	dwi_check_memory(out, !text.failed);
	joined = dwi_format(out, "%s", dwi_text_string(&text));
	dwi_text_free(&text);
	return joined;
}

/* The plain name, and the first word in which it differs from each rival; NULL without rivals. */
static const char *tell_apart(struct writer *out, const char *const *names,
			      const char *const *shortened, size_t count, size_t index)
{
	const char *name = names[index], *tail = strrchr(name, '>');
	bool is_kept[MAX_NAME_LENGTH] = { 0 }, has_rival = false;
	size_t arguments = strcspn(name, "<");

	for (size_t i = 0; i < count; i++) {
		if (strcmp(shortened[i], shortened[index]) != 0 || strcmp(names[i], name) == 0)
			continue;
		has_rival = true;
		mark_difference(name, names[i], is_kept);
	}
	if (!has_rival)
		return NULL;
	mark_word(name, MIN(arguments, MAX_NAME_LENGTH - 1), is_kept);
	if (name[arguments] && tail && strlen(name) <= MAX_NAME_LENGTH) {
		is_kept[arguments] = true;
		memset(is_kept + (tail - name), true, strlen(tail));
	}
	return join_marked(out, name, is_kept);
}

void dwi_shorten_apart(struct writer *out, const char **names, size_t count, size_t room)
{
	const char *whole[MAX_NAMES_COMPARED], *shortened[MAX_NAMES_COMPARED];
	size_t compared = MIN(count, MAX_NAMES_COMPARED);

	for (size_t i = 0; i < compared; i++) {
		whole[i] = names[i];
		shortened[i] = dwi_shortened(out, names[i], room);
	}
	for (size_t i = 0; i < compared; i++) {
		const char *distinct = tell_apart(out, whole, shortened, compared, i);

		names[i] =
			distinct ? dwi_escaped(out, DWT_ESCAPE_TERMINAL, distinct) : shortened[i];
	}
	for (size_t i = compared; i < count; i++)
		names[i] = dwi_shortened(out, names[i], room);
}
