/* Names and paths come from untrusted files. These keep them plain text wherever they are shown. */
#ifndef DWTYPE_TEXT_H
#define DWTYPE_TEXT_H

#include <dwtype/status.h>

DWT_BEGIN_DECLS

/* In each, a byte that is not UTF-8 becomes \xNN. So do control characters, except in the first. */
enum dwt_escape {
	DWT_ESCAPE_UTF8,     /* for a JSON or other library that does its own quoting */
	DWT_ESCAPE_TERMINAL, /* one line that cannot move the cursor or reorder text */
	DWT_ESCAPE_CSV,	     /* one field, quoted as RFC 4180 says, and never a formula */
	DWT_ESCAPE_HTML,     /* an element's content, or a quoted attribute's */
	DWT_ESCAPE_SHELL,    /* one word that bash, zsh or a POSIX.1-2024 shell reads as text */
};

/*
 * As snprintf does: writes at most size bytes, the NUL included, and returns the length of the
 * whole result. buffer may be NULL if size is 0. The locale plays no part.
 */
DWT_API size_t dwt_escape(enum dwt_escape how, const char *text, char *buffer, size_t size);

/*
 * Shortens an escaped type or function name in place, until it fits in that many columns, or in 12
 * if they are fewer. Template arguments go first, from the deepest upwards, then scopes, then the
 * middle. Returns the columns that it now takes, so SIZE_MAX only measures.
 */
DWT_API size_t dwt_shorten_name(char *name, size_t columns);

DWT_END_DECLS

#endif
