/* One function for annotate: as rows, or as text with its source, its samples and its types. */
#ifndef DWT_TOOLS_DISASSEMBLY_H
#define DWT_TOOLS_DISASSEMBLY_H

#include <dwtype/export.h>

#include "comments.h"
#include "hot_code.h"
#include "rows.h"

struct disassembly {
	struct dwt_module *module;
	struct row_printer printer;
	struct comments comments;

	/* For a recording; else NULL. */
	const struct hot_code *hot;
	struct dwt_sources *sources;
	bool skips_cold; /* text leaves out what is far from any sample */

	/* The source position that was last printed. */
	const char *file;
	uint32_t line;
};

/* Prints the function that holds link_pc. name may be NULL. */
enum dwt_status put_function(struct disassembly *disassembly, const char *name, uint64_t link_pc);

#endif
