/* One access as one line of output: what resolve and annotate print. */
#ifndef DWT_TOOLS_ROWS_H
#define DWT_TOOLS_ROWS_H

#include <dwtype/dwtype.h>

#define ROW_FORMATS "text|jsonl|csv"

enum row_format {
	ROWS_TEXT,
	ROWS_JSONL,
	ROWS_CSV,
};

struct row_printer {
	enum row_format format;
	const char *build_id; /* for CSV; may be NULL */
	/* If set, a row is for a sample at its pc, and also tells where the access is. */
	enum dwt_skid skid;

	/* For a recording. The samples of an instruction go to its first row. */
	bool has_samples;
	const char *module;
	uint64_t samples;
};

/* Prints the heading, if the format has one. */
void begin_rows(const struct row_printer *printer);

/* A row for each access of the instruction at pc, which is printed as it is given. */
void put_rows(const struct row_printer *printer, uint64_t pc, const struct dwt_access *accesses,
	      size_t count);

/* The row for input that is no address, so that a coprocess is not left waiting. */
void put_bad_address_row(const struct row_printer *printer);

/* What was touched and how, or the reason why that is not known; without the place. */
void put_access_text(const struct dwt_access *access);

#endif
