/* All that the public API says of a function. */
#ifndef DWT_TESTS_SUPPORT_ACCESSES_H
#define DWT_TESTS_SUPPORT_ACCESSES_H

#include <dwtype/dwtype.h>

struct accesses {
	struct dwt_access *items;
	size_t count;
};

/* options may be NULL. */
struct dwt_context *create_context(const struct dwt_options *options);

struct dwt_module *open_module(struct dwt_context *context, const char *path);

/* The memory accesses of the functions of that name, or of all if NULL. The caller frees items. */
struct accesses accesses_of(struct dwt_module *module, const char *function);

/* The answer on one line, for a message or a comparison. */
const char *describe_access(const struct dwt_access *access);

#endif
