/* The compiler's commentary in annotate's text. */
#ifndef DWT_TOOLS_COMMENTS_H
#define DWT_TOOLS_COMMENTS_H

#include <dwtype/dwtype.h>

/* A zeroed one has none. */
struct comments {
	struct dwt_commentary *commentary;
	bool *is_shown; /* for each comment */
};

/* A damaged section is a warning. */
void open_comments(struct comments *comments, const struct dwt_context *context,
		   struct dwt_module *module);

/* Prints those for a source line. */
void put_comments(struct comments *comments, const char *file, uint32_t line);

/* Prints those not shown so far: after a whole file, the ones for lines without code. */
void put_other_comments(const struct comments *comments);

void close_comments(struct comments *comments);

#endif
