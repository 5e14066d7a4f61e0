/* What resolve and annotate share: their options, and the ELF file that they are asked about. */
#ifndef DWT_TOOLS_LISTING_H
#define DWT_TOOLS_LISTING_H

#include "cli.h"
#include "rows.h"

struct listing {
	struct context_options context_options;
	struct row_printer printer;
	const char *output;
	char **arguments; /* those that are not options; the file is the first */
	size_t argument_count;

	/* Set by open_listing(). */
	struct dwt_context *context;
	struct dwt_module *module;
};

/* --format, -o, the context's options and the arguments. The input is a struct listing. */
extern const struct argp listing_argp;

/* Opens the file and the output, or returns false after a message. Destroy context either way. */
bool open_listing(struct listing *listing);

/* Whether the file has usable DWARF. If not, says why. */
bool has_debug_info(const struct listing *listing);

#endif
