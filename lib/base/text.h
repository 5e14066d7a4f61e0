/* A growing string. A zeroed one is empty. Running out of memory sets `failed`, which stays. */
#ifndef DWT_BASE_TEXT_H
#define DWT_BASE_TEXT_H

#include "base/util.h"
#include "base/vec.h"

struct text {
	VEC(char) chars; /* count leaves out the NUL */
	bool failed;
};

void dwi_text_append(struct text *text, const char *string);
void dwi_text_append_bytes(struct text *text, const char *bytes, size_t size);
PRINTF_LIKE(2) void dwi_text_printf(struct text *text, const char *format, ...);

/* Shortens the text to length characters. */
void dwi_text_truncate(struct text *text, size_t length);

/* The text so far, valid until it changes; never NULL. */
const char *dwi_text_string(const struct text *text);

/* Hands the string to a caller who frees it, and empties the text. Or DWT_NO_MEMORY. */
enum dwt_status dwi_text_finish(struct text *text, char **string);

void dwi_text_free(struct text *text);

#endif
