/* Names come from untrusted files. These keep them plain text wherever they are written. */
#ifndef DWT_TOOLS_TEXT_H
#define DWT_TOOLS_TEXT_H

#include <dwtype/text.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* text.c. Bytes that are not printable UTF-8 are written as \xNN. */

/* For a terminal. Returns the columns taken. With a NULL stream, only measures. */
size_t put_text(FILE *stream, const char *text);

/* The same to stdout, followed by spaces up to width. */
void put_padded(const char *text, size_t width);

/* The same to stdout, as dwt_shorten_name() leaves it. Returns the columns taken. */
size_t put_shortened(const char *name, size_t width);

/* The caller frees it. */
char *escaped_copy(enum dwt_escape how, const char *text);

/* One field to stdout, quoted as RFC 4180 says, and never a formula. NULL is empty. */
void put_csv(const char *text);

/* json.c. Only bytes that are not UTF-8 are written as \xNN. NULL is null. */

void put_json_string(const char *text);
void set_json_string(json_object *object, const char *key, const char *text);
void set_json_number(json_object *object, const char *key, uint64_t number);

/* Each returns the new child. With a NULL key, it is appended to the array parent. */
json_object *add_json_object(json_object *parent, const char *key);
json_object *add_json_array(json_object *parent, const char *key);
void add_json(json_object *parent, const char *key, json_object *child);

/* Writes the document, indented, to stdout and frees it. */
void put_json(json_object *document);

/* A copy that is valid UTF-8, or NULL if text is plain ASCII. The caller frees it. */
char *repaired_utf8(const char *text);

/* terminal.c */

enum text_style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_GOOD,
};

/* Whether the descriptor is a terminal that understands escape sequences. */
bool is_terminal(int descriptor);

/* Whether stdout is such a terminal, and NO_COLOR is not set. */
bool output_has_colour(void);

/* Changes the look of what follows on stdout, if that has colour. */
void set_style(enum text_style style);

/* The style for a share of samples, from 0 to 100. */
enum text_style heat_style(double percent);

/* The columns that stdout has: COLUMNS, else the terminal's, else 120. */
size_t output_width(void);

/* The path's last part. */
const char *base_name(const char *path);

struct number_text {
	char text[32];
};

/* Such as "1,234,567". */
struct number_text with_commas(uint64_t number);

/* part as a percentage of whole; 0 if whole is. */
double percent_of(double part, double whole);

/* The ending of a regular noun for that count. */
const char *plural(uint64_t count);

#endif
