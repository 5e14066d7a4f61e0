#include "jit/timeline.h"

#include <string.h>

#include "base/util.h"

bool dwi_timeline_add(struct timeline *timeline, struct timeline_range range)
{
	range.order = timeline->added++;
	timeline->is_indexed = false;
	return range.low >= range.high || VEC_PUSH(&timeline->ranges, range);
}

void dwi_timeline_remove(struct timeline *timeline, bool (*is_gone)(const void *item))
{
	size_t kept = 0;

	VEC_FOR_EACH(range, &timeline->ranges)
		if (!is_gone(range->item.pointer))
			timeline->ranges.items[kept++] = *range;
	timeline->is_indexed &= kept == timeline->ranges.count;
	timeline->ranges.count = kept;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct timeline_range *a = left, *b = right;

	return a->since != b->since ? COMPARE(a->since, b->since) : COMPARE(a->order, b->order);
}

static bool collect_ends(struct timeline *timeline)
{
	size_t distinct = 0;

	timeline->ends.count = 0;
	VEC_FOR_EACH(range, &timeline->ranges)
		if (!VEC_PUSH(&timeline->ends, range->low) ||
		    !VEC_PUSH(&timeline->ends, range->high))
			return false;
	VEC_SORT(&timeline->ends, dwi_compare_keys);
	VEC_FOR_EACH(end, &timeline->ends)
		if (!distinct || *end != timeline->ends.items[distinct - 1])
			timeline->ends.items[distinct++] = *end;
	timeline->ends.count = distinct;
	return true;
}

/* The address must not lie below the first end. Node N has the children 2N and 2N + 1. */
static size_t leaf_of(const struct timeline *timeline, uint64_t address)
{
	return timeline->ends.count - 1 +
	       dwi_count_at_most(timeline->ends.items, timeline->ends.count, sizeof(uint64_t),
				 address);
}

static void add_member(struct timeline *timeline, size_t node, size_t index, bool is_counting)
{
	if (is_counting)
		timeline->node_start.items[node]++;
	else
		timeline->members.items[--timeline->node_start.items[node]] = index;
}

/* Puts each range in the few nodes that together span it, filling every node from its end. */
static void spread_ranges(struct timeline *timeline, bool is_counting)
{
	for (size_t index = timeline->ranges.count; index-- > 0;) {
		size_t left = leaf_of(timeline, timeline->ranges.items[index].low);
		size_t right = leaf_of(timeline, timeline->ranges.items[index].high);

		for (; left < right; left /= 2, right /= 2) {
			if (left % 2)
				add_member(timeline, left++, index, is_counting);
			if (right % 2)
				add_member(timeline, --right, index, is_counting);
		}
	}
}

static bool build_index(struct timeline *timeline)
{
	size_t nodes, *start;

	VEC_SORT(&timeline->ranges, compare_ranges);
	if (!collect_ends(timeline))
		return false;
	nodes = 2 * timeline->ends.count;
	if (!VEC_RESERVE(&timeline->node_start, nodes + 1))
		return false;
	start = memset(timeline->node_start.items, 0, (nodes + 1) * sizeof(*start));
	spread_ranges(timeline, true);
	for (size_t node = 1; node <= nodes; node++)
		start[node] += start[node - 1];
	if (!VEC_RESERVE(&timeline->members, start[nodes]))
		return false;
	spread_ranges(timeline, false);
	timeline->is_indexed = true;
	return true;
}

/* The node's last member that started by that time, or NULL. */
static const struct timeline_range *latest_in(const struct timeline *timeline, size_t node,
					      uint64_t time)
{
	size_t first = timeline->node_start.items[node];
	size_t low = first, high = timeline->node_start.items[node + 1];

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (timeline->ranges.items[timeline->members.items[middle]].since <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low > first ? &timeline->ranges.items[timeline->members.items[low - 1]] : NULL;
}

enum dwt_status dwi_timeline_find(struct timeline *timeline, uint64_t address, uint64_t time,
				  struct timeline_match *match)
{
	*match = (struct timeline_match){ 0 };
	if (!timeline->ranges.count)
		return DWT_OK;
	if (!timeline->is_indexed && !build_index(timeline))
		return DWT_NO_MEMORY;
	if (address < timeline->ends.items[0])
		return DWT_OK;
	for (size_t node = leaf_of(timeline, address); node; node /= 2) {
		const struct timeline_range *range = latest_in(timeline, node, time);

		match->rivals +=
			timeline->node_start.items[node + 1] - timeline->node_start.items[node];
		if (range && (!match->range || range > match->range))
			match->range = range;
	}
	return DWT_OK;
}

void dwi_timeline_free(struct timeline *timeline)
{
	VEC_FREE(&timeline->ranges);
	VEC_FREE(&timeline->ends);
	VEC_FREE(&timeline->node_start);
	VEC_FREE(&timeline->members);
	*timeline = (struct timeline){ 0 };
}
