/* Small macros and functions that every layer uses. */
#ifndef DWT_BASE_UTIL_H
#define DWT_BASE_UTIL_H

#include <string.h>

#include <dwtype/status.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Returns from the enclosing function unless the call gives DWT_OK. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		enum dwt_status try_status = (call);                                               \
		if (try_status != DWT_OK)                                                          \
			return try_status;                                                         \
	} while (0)

static inline bool dwi_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline uint64_t dwi_round_up(uint64_t value, uint64_t multiple)
{
	return multiple > 1 ? (value + multiple - 1) / multiple * multiple : value;
}

/* What follows the last slash of a path. */
static inline const char *dwi_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

#endif
