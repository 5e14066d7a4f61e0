#include "base/spans.h"

#include <string.h>

#include "base/util.h"

enum {
	DIGIT_BITS = 8,
	DIGIT_VALUES = 1 << DIGIT_BITS,
};

struct sort_key {
	uint64_t low;
	size_t index;
};

static struct span *span_at(void *items, size_t index, size_t item_size)
{
	return (struct span *)((char *)items + index * item_size);
}

static bool is_sorted(void *items, size_t count, size_t item_size)
{
	for (size_t i = 1; i < count; i++)
		if (span_at(items, i - 1, item_size)->low > span_at(items, i, item_size)->low)
			return false;
	return true;
}

static void sort_by_digit(const struct sort_key *from, size_t count, unsigned shift,
			  struct sort_key *to)
{
	size_t starts[DIGIT_VALUES + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(from[i].low >> shift) % DIGIT_VALUES + 1]++;
	for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].low >> shift) % DIGIT_VALUES]++] = from[i];
}

/* A radix sort: qsort is not stable, and on a kernel's symbols it would dominate a cold start. */
static bool sort_spans(void *items, size_t count, size_t item_size)
{
	struct sort_key *keys = calloc(count, 2 * sizeof(*keys) + item_size);
	struct sort_key *from = keys, *to;
	uint64_t varying_bits = 0;
	void *copy;

	if (!keys)
		return false;
	to = keys + count;
	copy = memcpy(to + count, items, count * item_size);
	for (size_t i = 0; i < count; i++) {
		keys[i] = (struct sort_key){ span_at(items, i, item_size)->low, i };
		varying_bits |= keys[i].low ^ keys[0].low;
	}
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct sort_key *sorted = to;

		if ((varying_bits >> shift) % DIGIT_VALUES == 0)
			continue;
		sort_by_digit(from, count, shift, sorted);
		to = from;
		from = sorted;
	}
	for (size_t i = 0; i < count; i++)
		memcpy(span_at(items, i, item_size), span_at(copy, from[i].index, item_size),
		       item_size);
	free(keys);
	return true;
}

bool dwi_spans_finish(void *items, size_t count, size_t item_size)
{
	uint64_t reach = 0;

	if (!is_sorted(items, count, item_size) && !sort_spans(items, count, item_size))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct span *span = span_at(items, i, item_size);

		reach = MAX(reach, span->high);
		span->reach = reach;
	}
	return true;
}

void *dwi_spans_find_among(void *items, size_t count, size_t item_size, uint64_t address)
{
	while (count--) {
		struct span *span = span_at(items, count, item_size);

		if (span->reach <= address)
			break;
		if (span->high > address)
			return span;
	}
	return NULL;
}
