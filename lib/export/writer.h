/*
 * What every format is written through. Its first failure sticks: later writes are dropped, a
 * string that cannot be made is "", and so a format checks nothing until dwi_writer_finish().
 */
#ifndef DWT_EXPORT_WRITER_H
#define DWT_EXPORT_WRITER_H

#include <dwtype/export.h>
#include <dwtype/text.h>

#include "base/arena.h"
#include "base/util.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_GOOD,
};

struct writer {
	FILE *stream;
	enum dwt_status status;
	int error;	      /* errno, for DWT_IO_ERROR */
	struct arena strings; /* all that the functions below return */

	/* For text. */
	size_t columns;
	bool coloured;
	enum style style;
};

/* flags and columns are as in the public options. */
struct writer dwi_writer(FILE *stream, uint32_t flags, size_t columns);

/* Flushes, frees the strings, and returns the first failure. Sets errno for DWT_IO_ERROR. */
enum dwt_status dwi_writer_finish(struct writer *out);

/* Notes a lack of memory unless allocated, which it returns. */
static inline bool dwi_check_memory(struct writer *out, bool allocated)
{
	if (!allocated && out->status == DWT_OK)
		out->status = DWT_NO_MEMORY;
	return allocated;
}

/* These write what they are given, so never a name from a binary. */
void dwi_put(struct writer *out, const char *string);
void dwi_put_line(struct writer *out, const char *string);
void dwi_put_bytes(struct writer *out, const void *bytes, size_t size);
PRINTF_LIKE(2) void dwi_printf(struct writer *out, const char *format, ...);

/* These take any name. */
void dwi_put_escaped(struct writer *out, enum dwt_escape how, const char *text);
void dwi_put_text(struct writer *out, const char *text);
void dwi_put_html(struct writer *out, const char *text);

/* Returns the columns taken. Callers subtract to get room, which can leave nothing or less. */
size_t dwi_put_shortened(struct writer *out, const char *name, size_t room);

/* Changes the look of the text that follows, if there is colour. */
void dwi_set_style(struct writer *out, enum style style);

PRINTF_LIKE(2) const char *dwi_format(struct writer *out, const char *format, ...);
const char *dwi_escaped(struct writer *out, enum dwt_escape how, const char *text);

/* The name as dwi_put_shortened() would write it. */
const char *dwi_shortened(struct writer *out, const char *name, size_t room);

/* The columns that dwi_put_text() would take. */
size_t dwi_columns(struct writer *out, const char *text);

/* Such as "1,234,567". */
const char *dwi_with_commas(struct writer *out, uint64_t number);

/* Such as "1,234 samples", for a regular noun. */
const char *dwi_counted(struct writer *out, uint64_t count, const char *noun);

/* 0 if whole is. */
static inline double dwi_percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

#endif
