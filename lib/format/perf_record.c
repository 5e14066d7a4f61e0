/* The kernel's records, as linux/perf_event.h lays them out. */
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "format/perf_reader.h"

enum {
	WORD = sizeof(uint64_t),
	BRANCH_ENTRY_WORDS = 3,
	FILE_IDENTITY_BYTES = 24,	 /* of MMAP2: device and inode, or a build ID */
	PROTECTION_ANDROID_JIT = 0x4000, /* how simpleperf marks the mappings that it makes up */
	SHORT_FIELDS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
		       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
};

/* Cheaper than a population count, which most x86-64 builds make a library call. */
static inline size_t count_fields(uint64_t sample_type, uint64_t fields)
{
	size_t count = 0;

	for (fields &= sample_type; fields; fields &= fields - 1)
		count++;
	return count;
}

static inline uint64_t word_at(const struct raw_record *record, size_t index)
{
	struct reader body = dwi_record_body(record);

	dwi_read_bytes(&body, index * WORD);
	return dwi_read_u64(&body);
}

/* Counts from the end, where the last word is 1. */
static uint64_t trailing_word(const struct raw_record *record, size_t index)
{
	struct reader body = dwi_record_body(record);

	dwi_read_bytes(&body, body.left - MIN(body.left, index * WORD));
	return dwi_read_u64(&body);
}

/* perf keeps the ID at one place for all events, so the first one's layout finds it. */
uint64_t dwi_perf_find_id(const struct perf_event *first, const struct raw_record *record)
{
	uint64_t type = first->sample_type;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	if (!is_sample && !first->has_trailer)
		return 0;
	if (type & PERF_SAMPLE_IDENTIFIER)
		return is_sample ? word_at(record, 0) : trailing_word(record, 1);
	if (!(type & PERF_SAMPLE_ID))
		return 0;
	if (is_sample)
		return word_at(record,
			       count_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							  PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
	return trailing_word(record,
			     1 + count_fields(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
}

const struct perf_event *dwi_perf_find_event(const struct perf_reader *reader,
					     const struct raw_record *record)
{
	const struct perf_event *first, *event;
	uint64_t id;

	if (!reader->info.events.count)
		return NULL;
	first = reader->info.events.items[0];
	if (reader->info.events.count == 1)
		return first;
	id = dwi_perf_find_id(first, record);
	event = dwi_map_get(&reader->events_by_id, id);
	/* The records that perf makes up have no ID; a change to an address space is anyone's. */
	return event || (id && record->type == PERF_RECORD_SAMPLE) ? event : first;
}

uint64_t dwi_perf_find_time(const struct perf_event *event, const struct raw_record *record)
{
	uint64_t type = event->sample_type, time;

	if (!(type & PERF_SAMPLE_TIME))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		time = word_at(record, count_fields(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
								  PERF_SAMPLE_TID));
	else if (event->has_trailer)
		time = trailing_word(record,
				     1 + count_fields(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
								    PERF_SAMPLE_CPU |
								    PERF_SAMPLE_IDENTIFIER));
	else
		time = 0;
	return time == UINT64_MAX ? 0 : time;
}

static inline uint64_t read_field(struct reader *body, uint64_t is_present)
{
	return is_present ? dwi_read_u64(body) : 0;
}

/* count items of that many words each. */
static struct reader read_words(struct reader *body, uint64_t count, size_t words)
{
	return dwi_read_part(body, count > UINT16_MAX ? UINT64_MAX : count * words * WORD);
}

/*
 * The counters of a group are read at its leader's sample, which says nothing of where they rose.
 */
static void skip_counters(struct reader *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? dwi_read_u64(body) : 1;

	read_words(body, 1,
		   count_fields(format,
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	read_words(body, count, 1 + count_fields(format, PERF_FORMAT_ID | FORMAT_LOST));
}

static void skip_branches(struct reader *body, uint64_t branch_type)
{
	uint64_t count = dwi_read_u64(body);

	read_field(body, branch_type & BRANCH_HARDWARE_INDEX);
	read_words(body, count, BRANCH_ENTRY_WORDS + count_fields(branch_type, BRANCH_COUNTERS));
}

static struct perf_registers read_registers(struct reader *body, uint64_t mask)
{
	uint64_t abi = dwi_read_u64(body);
	struct reader words = read_words(body, abi ? __builtin_popcountll(mask) : 0, 1);

	return (struct perf_registers){ abi == PERF_SAMPLE_REGS_ABI_64 ? mask : 0, words };
}

static struct reader read_stack(struct reader *body)
{
	struct reader stack = dwi_read_part(body, dwi_read_u64(body));
	uint64_t filled = read_field(body, stack.left);

	stack.left = MIN(stack.left, filled);
	return stack;
}

/* The fields after the last one here are of no use. */
static bool parse_long_fields(const struct perf_event *event, struct reader rest,
			      struct perf_sample *sample)
{
	uint64_t type = event->sample_type;
	struct reader *body = &rest;

	if (type & PERF_SAMPLE_READ)
		skip_counters(body, event->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->call_chain = read_words(body, dwi_read_u64(body), 1);
	if (type & PERF_SAMPLE_RAW)
		dwi_read_bytes(body, dwi_read_u32(body));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(body, event->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_registers = read_registers(body, event->user_register_mask);
	if (type & PERF_SAMPLE_STACK_USER)
		sample->stack = read_stack(body);
	sample->weight = read_field(body, type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
	if (type & SAMPLE_WEIGHT_STRUCT)
		sample->weight &= UINT32_MAX;
	sample->data_source = read_field(body, type & PERF_SAMPLE_DATA_SRC);
	read_field(body, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->interrupt_registers = read_registers(body, event->interrupt_register_mask);
	return !rest.failed;
}

static enum dwt_status parse_sample(const struct raw_record *raw, struct perf_record *record)
{
	struct reader body = dwi_record_body(raw);
	const struct perf_event *event = record->event;
	struct perf_sample *sample = &record->sample;
	uint64_t type = event->sample_type;

	record->kind = PERF_KIND_SAMPLE;
	read_field(&body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = read_field(&body, type & PERF_SAMPLE_IP);
	record->pid = type & PERF_SAMPLE_TID ? dwi_read_u32(&body) : 0;
	record->tid = type & PERF_SAMPLE_TID ? dwi_read_u32(&body) : 0;
	read_field(&body, type & PERF_SAMPLE_TIME);
	sample->address = read_field(&body, type & PERF_SAMPLE_ADDR);
	read_field(&body, type & PERF_SAMPLE_ID);
	read_field(&body, type & PERF_SAMPLE_STREAM_ID);
	sample->cpu = type & PERF_SAMPLE_CPU ? dwi_read_u32(&body) : 0;
	dwi_read_bytes(&body, type & PERF_SAMPLE_CPU ? sizeof(uint32_t) : 0);
	sample->period = type & PERF_SAMPLE_PERIOD ? dwi_read_u64(&body) : event->period;
	sample->call_chain.left = sample->stack.left = 0;
	sample->user_registers.mask = sample->interrupt_registers.mask = 0;
	sample->weight = sample->data_source = 0;
	if ((type & ~(uint64_t)SHORT_FIELDS) && !parse_long_fields(event, body, sample))
		return DWT_MALFORMED;
	return body.failed ? DWT_MALFORMED : DWT_OK;
}

static void read_inode(struct reader identity, struct perf_mapping *mapping)
{
	uint32_t major_number = dwi_read_u32(&identity), minor_number = dwi_read_u32(&identity);

	mapping->device = makedev(major_number, minor_number);
	mapping->inode = dwi_read_u64(&identity);
}

static enum dwt_status parse_mapping(const struct perf_reader *reader, bool is_long,
				     struct reader *body, struct perf_record *record)
{
	struct perf_mapping *mapping = &record->mapping;
	const struct perf_build_id *listed;
	uint32_t protection = 0;

	record->kind = PERF_KIND_MAPPING;
	*mapping = (struct perf_mapping){ .is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA };
	record->tid = dwi_read_u32(body);
	mapping->start = dwi_read_u64(body);
	mapping->size = dwi_read_u64(body);
	mapping->file_offset = dwi_read_u64(body);
	if (is_long) {
		const uint8_t *identity = dwi_read_bytes(body, FILE_IDENTITY_BYTES);

		protection = dwi_read_u32(body);
		mapping->is_shared = dwi_read_u32(body) & MAP_SHARED;
		mapping->is_data |= protection && !(protection & PROT_EXEC);
		if (identity && (record->misc & MISC_MMAP_BUILD_ID)) {
			mapping->build_id.size = MIN(identity[0], PERF_BUILD_ID_BYTES);
			memcpy(mapping->build_id.bytes, identity + 4, PERF_BUILD_ID_BYTES);
		} else if (identity) {
			read_inode(dwi_reader(identity, FILE_IDENTITY_BYTES, body->big_endian),
				   mapping);
		}
	}
	mapping->path = dwi_read_string(body);
	if (body->failed)
		return DWT_MALFORMED;
	if (protection & PROTECTION_ANDROID_JIT) {
		mapping->path = PERF_ANDROID_JIT_PATH;
		mapping->is_data = false;
	}
	listed = dwi_perf_find_build_id(reader, mapping->path);
	mapping->is_id_from_header = listed && !mapping->build_id.size;
	if (mapping->is_id_from_header)
		mapping->build_id = *listed;
	return DWT_OK;
}

static enum dwt_status parse_change(const struct perf_reader *reader, uint32_t type,
				    struct reader body, struct perf_record *record)
{
	bool is_change;

	record->pid = dwi_read_u32(&body);
	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		return parse_mapping(reader, type == PERF_RECORD_MMAP2, &body, record);
	if (type == PERF_RECORD_FORK) {
		record->kind = PERF_KIND_FORK;
		record->parent_pid = dwi_read_u32(&body);
		/* perf marks the forks that it makes up for processes that were running already. */
		is_change = record->pid != record->parent_pid &&
			    !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
	} else if (type == PERF_RECORD_EXIT) {
		record->kind = PERF_KIND_EXIT;
		dwi_read_u32(&body);
		is_change = true;
	} else {
		record->kind = PERF_KIND_EXEC;
		is_change = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	}
	record->tid = dwi_read_u32(&body);
	if (body.failed)
		return DWT_MALFORMED;
	is_change &= type != PERF_RECORD_EXIT || record->tid == record->pid;
	return is_change ? DWT_OK : DWT_NOT_FOUND;
}

enum dwt_status dwi_perf_parse(const struct perf_reader *reader, const struct raw_record *raw,
			       struct perf_record *record)
{
	if (raw->type == PERF_RECORD_SAMPLE)
		return parse_sample(raw, record);
	return parse_change(reader, raw->type, dwi_record_body(raw), record);
}
