/* Libraries that one feature needs, and that are loaded only when that feature is used. */
#ifndef DWT_BASE_OPTIONAL_H
#define DWT_BASE_OPTIONAL_H

#include <stdbool.h>
#include <stddef.h>

/* A function of such a library, and the pointer that is to hold its address. */
struct optional_call {
	const char *name;
	void *pointer;
};

/* Sets each call's pointer. False if the library or a function is missing. It stays loaded. */
bool dwi_load_optional(const char *library, const struct optional_call *calls, size_t count);

#endif
