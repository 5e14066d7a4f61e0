/* UTF-8, and words for the commands that messages suggest. */
#ifndef DWT_BASE_ESCAPE_H
#define DWT_BASE_ESCAPE_H

#include <dwtype/text.h>

#include "base/environment.h"

/* The length of the character at the start of text, or 0 if the bytes there are none. */
size_t dwi_decode_utf8(const char *text, uint32_t *character);

struct shell_word {
	char text[MESSAGE_CAPACITY];
};

/* The text as one word of a command. Pass dwi_shell_word(path).text to a message's format. */
struct shell_word dwi_shell_word(const char *text);

#endif
