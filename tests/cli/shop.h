/* The fixture that the CLI's tests share, and ways to look at output. */
#ifndef DWT_TESTS_CLI_SHOP_H
#define DWT_TESTS_CLI_SHOP_H

#include <criterion/criterion.h>
#include <json.h>
#include <string.h>

#include "../../testdata/cli/shop.h"
#include "support/perf_writer.h"
#include "support/support.h"

#define LOAD_ADDRESS 0x400000
#define ODD_TYPE "=a<script>\"x\",';\033[1m\xff"
#define ODD_MEMBER "@m\n</td>;,"

#define EXPECT_IN(text, part)                                                                      \
	do {                                                                                       \
		const char *whole_ = (text), *part_ = (part);                                      \
		cr_expect(strstr(whole_, part_), "no '%s' in:\n%s", part_, whole_);                \
	} while (0)

const char *shop(void);

/* A copy in which one type has that name, and its member ODD_MEMBER. */
const char *renamed_shop(const char *type);

/*
 * 100 exact samples of the program: 50 on next, 20 on total, 10 each on visits, the odd member and
 * no memory. Each stands for 1000 events.
 */
struct perf_writer *record_shop(const char *program);

/* Compiles C source into a fixed-address program of that name in the scratch folder. */
const char *compile_program(const char *name, const char *source);

/*
 * A recording of a program at LOAD_ADDRESS, with 1 to 9 exact samples of each event on each access.
 * The first event has latency.
 */
const char *record_every_access(const char *program, unsigned event_count);

/* Parses strictly. The document lasts as long as the test. */
json_object *parse_json(const char *text);

/* The value at a JSON pointer, as text; "null" for null. It must be there. */
const char *value_at(json_object *document, const char *pointer);

/* The first line of text that holds part. It must be there. */
const char *line_with(const char *text, const char *part);

#endif
