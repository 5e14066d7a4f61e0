/*
 * The conventions that every dwtype header follows.
 *
 * A function that can fail returns an enum dwt_status, and its outputs come last. A callback
 * returns DWT_OK to go on; any other value ends the walk and is returned to the caller.
 *
 * A struct that starts with struct_size can grow: zero it and set struct_size to its sizeof
 * before passing it, as input or as output. An enum can grow too, so expect unknown values.
 */
#ifndef DWTYPE_STATUS_H
#define DWTYPE_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * The version of these headers, for #if: 10000 * major + 100 * minor + patch. Those of 0.1 leave it
 * undefined, which counts as 0.
 */
#define DWT_VERSION 200

#if defined(__GNUC__)
#define DWT_API __attribute__((visibility("default")))
#else
#define DWT_API
#endif

/* clang-format off */
#ifdef __cplusplus
#define DWT_BEGIN_DECLS extern "C" {
#define DWT_END_DECLS }
#else
#define DWT_BEGIN_DECLS
#define DWT_END_DECLS
#endif
/* clang-format on */

DWT_BEGIN_DECLS

enum dwt_status {
	DWT_OK = 0,
	DWT_NOT_FOUND,	      /* the input is sound, and what was asked for is not there */
	DWT_MALFORMED,	      /* the input is damaged, or not of the expected format */
	DWT_UNSUPPORTED,      /* the input is sound, and uses something that dwtype cannot read */
	DWT_NO_MEMORY,	      /* an allocation failed; the handle stays usable */
	DWT_INVALID_ARGUMENT, /* the caller broke the function's contract */
	DWT_IO_ERROR,	      /* a file or process could not be read */
	DWT_LIMIT_EXCEEDED,   /* the input is larger or deeper than a documented limit */
	DWT_MISMATCH,	      /* a file is not the one asked for: its build ID differs */
	DWT_STOP,	      /* for a callback to end a walk early without an error */
};

/* A static description of the status; never NULL. */
DWT_API const char *dwt_status_string(enum dwt_status status);

/* The version of the library that is running, such as "0.2.0". */
DWT_API const char *dwt_version(void);

DWT_END_DECLS

#endif
