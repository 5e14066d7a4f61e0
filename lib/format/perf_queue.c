#include "format/perf_queue.h"

/* In bytes of weight. perf's buffer for each CPU is 512 KiB unless it is told otherwise. */
enum {
	HELD_BACK = 1 << 20,
	ROOM_PER_CPU = 2 << 20,
	LEAST_ROOM = 8 << 20,
	MOST_ROOM = 256 << 20,
};

#define SWAP(a, b)                                                                                 \
	do {                                                                                       \
		__typeof__(a) swapped;                                                             \
		memcpy(&swapped, &(a), sizeof(swapped));                                           \
		memcpy(&(a), &(b), sizeof(swapped));                                               \
		memcpy(&(b), &swapped, sizeof(swapped));                                           \
	} while (0)

static size_t weight(const struct perf_queue *queue)
{
	return queue->bytes.count + queue->records.count * sizeof(struct queued_record);
}

bool dwi_perf_queue_add(struct perf_queue *queue, uint64_t time, bool is_timed, uint32_t event,
			const struct raw_record *record)
{
	size_t size = record->size, count = queue->records.count;

	if (!VEC_RESERVE(&queue->bytes, queue->bytes.count + size + 1) ||
	    !VEC_PUSH(&queue->records,
		      (struct queued_record){ time, queue->bytes.count, event, size, record->misc,
					      record->type, is_timed }))
		return false;
	memcpy(queue->bytes.items + queue->bytes.count, record->bytes, size);
	queue->bytes.count += size;
	queue->is_unsorted |= count && time < queue->records.items[count - 1].time;
	queue->latest = MAX(queue->latest, time);
	return true;
}

static size_t end_of_run(const struct queued_record *records, size_t start, size_t count)
{
	size_t end = MIN(start + 1, count);

	while (end < count && records[end - 1].time <= records[end].time)
		end++;
	return end;
}

/* Merges each two neighbouring runs, keeping the order of equals; gives how many runs are left. */
static size_t merge_runs(const struct queued_record *from, size_t count, struct queued_record *to)
{
	size_t runs = 0;

	for (size_t left = 0; left < count; runs++) {
		size_t middle = end_of_run(from, left, count), right = middle;
		size_t end = end_of_run(from, middle, count);

		while (left < middle || right < end) {
			bool takes_left = right == end ||
					  (left < middle && from[left].time <= from[right].time);

			*to++ = from[takes_left ? left++ : right++];
		}
		left = end;
	}
	return runs;
}

/* Each CPU's records are in order already, which makes this several times faster than qsort. */
static bool sort(struct perf_queue *queue)
{
	size_t count = queue->records.count;

	if (queue->is_unsorted && !VEC_RESERVE(&queue->spare_records, count))
		return false;
	while (queue->is_unsorted) {
		queue->is_unsorted =
			merge_runs(queue->records.items, count, queue->spare_records.items) > 1;
		queue->spare_records.count = count;
		SWAP(queue->records, queue->spare_records);
		queue->is_permuted = true;
	}
	return true;
}

/* Releases what is no later than time, but for the newest `kept` bytes of weight. */
static bool release(struct perf_queue *queue, uint64_t time, size_t kept)
{
	size_t count = queue->records.count, total = 0;

	if (!sort(queue))
		return false;
	while (count && (total < kept || queue->records.items[count - 1].time > time))
		total += queue->records.items[--count].size + sizeof(struct queued_record);
	queue->released = count;
	queue->kept_weight = total;
	return true;
}

bool dwi_perf_queue_end_round(struct perf_queue *queue)
{
	/* Waiting for the queue to double keeps the work of sorting and moving it linear. */
	if (weight(queue) >= 2 * MAX(queue->kept_weight, (size_t)HELD_BACK) &&
	    !release(queue, queue->previous_round_latest, HELD_BACK))
		return false;
	queue->previous_round_latest = queue->round_latest;
	queue->round_latest = queue->latest;
	queue->has_rounds = true;
	return true;
}

bool dwi_perf_queue_end_live_round(struct perf_queue *queue)
{
	if (!release(queue, queue->round_latest, 0))
		return false;
	queue->round_latest = queue->latest;
	return true;
}

bool dwi_perf_queue_relieve(struct perf_queue *queue, uint32_t cpu_count)
{
	uint64_t room = queue->has_rounds ? MOST_ROOM : (uint64_t)cpu_count * ROOM_PER_CPU;

	room = MIN(MAX(room, LEAST_ROOM), MOST_ROOM);
	return weight(queue) < room || release(queue, UINT64_MAX, room / 2);
}

bool dwi_perf_queue_release_all(struct perf_queue *queue)
{
	return release(queue, UINT64_MAX, 0);
}

static bool gather_bytes(struct perf_queue *queue)
{
	size_t size = 0;

	if (!VEC_RESERVE(&queue->spare_bytes, queue->kept_weight + 1))
		return false;
	for (size_t i = queue->released; i < queue->records.count; i++) {
		struct queued_record *record = &queue->records.items[i];

		memcpy(queue->spare_bytes.items + size, queue->bytes.items + record->offset,
		       record->size);
		record->offset = size;
		size += record->size;
	}
	queue->spare_bytes.count = size;
	SWAP(queue->bytes, queue->spare_bytes);
	queue->is_permuted = false;
	return true;
}

bool dwi_perf_queue_compact(struct perf_queue *queue)
{
	struct queued_record *records = queue->records.items;
	size_t kept = queue->records.count - queue->released, dropped_bytes;

	if (!queue->released)
		return true;
	if (queue->is_permuted && !gather_bytes(queue))
		return false;
	dropped_bytes = kept ? records[queue->released].offset : queue->bytes.count;
	queue->bytes.count -= dropped_bytes;
	memmove(queue->bytes.items, queue->bytes.items + dropped_bytes, queue->bytes.count);
	for (size_t i = 0; i < kept; i++) {
		records[i] = records[queue->released + i];
		records[i].offset -= dropped_bytes;
	}
	queue->records.count = kept;
	queue->next = queue->released = 0;
	return true;
}

bool dwi_perf_queue_reopen(struct perf_queue *queue)
{
	while (queue->released > queue->next)
		queue->kept_weight += queue->records.items[--queue->released].size;
	return dwi_perf_queue_compact(queue);
}

void dwi_perf_queue_free(struct perf_queue *queue)
{
	VEC_FREE(&queue->records);
	VEC_FREE(&queue->spare_records);
	VEC_FREE(&queue->bytes);
	VEC_FREE(&queue->spare_bytes);
}
