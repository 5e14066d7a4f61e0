/* Lists of instruction addresses, as people type or paste them. */
#ifndef DWT_TOOLS_ADDRESSES_H
#define DWT_TOOLS_ADDRESSES_H

#include <dwtype/dwtype.h>

struct address_reader {
	struct dwt_context *context;
	struct dwt_module *module; /* where names are looked up; NULL allows only numbers */
	/* Hears of each address in turn, and with NULL of each entry that is none. */
	enum dwt_status (*visit)(void *data, const uint64_t *address);
	void *data;
};

/*
 * Reads the arguments or, if there are none, stdin; stdout is flushed before each wait for input.
 * A bad entry is reported and the rest go on. Commits the output, and returns the exit status.
 */
int read_addresses(const struct address_reader *reader, char **arguments, size_t count);

#endif
