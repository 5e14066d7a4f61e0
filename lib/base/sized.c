#include "base/sized.h"

#include <string.h>

#include "base/util.h"

/* Larger than any struct will grow: such a size was left uninitialised. */
enum {
	LARGEST_STRUCT = 4096
};

static bool is_plausible(size_t size)
{
	return size > sizeof(size_t) && size <= LARGEST_STRUCT;
}

static void copy_resized(void *to, size_t to_size, const void *from, size_t from_size)
{
	memcpy(to, from, MIN(to_size, from_size));
	if (to_size > from_size)
		memset((char *)to + from_size, 0, to_size - from_size);
	memcpy(to, &to_size, sizeof(to_size));
}

enum dwt_status dwi_sized_read(const void *theirs, size_t their_size, void *ours, size_t our_size)
{
	if (!is_plausible(their_size))
		return DWT_INVALID_ARGUMENT;
	for (size_t i = our_size; i < their_size; i++)
		if (((const char *)theirs)[i])
			return DWT_INVALID_ARGUMENT;
	copy_resized(ours, our_size, theirs, their_size);
	return DWT_OK;
}

enum dwt_status dwi_sized_write(const void *ours, size_t our_size, void *theirs, size_t their_size)
{
	if (!is_plausible(their_size))
		return DWT_INVALID_ARGUMENT;
	copy_resized(theirs, their_size, ours, our_size);
	return DWT_OK;
}
