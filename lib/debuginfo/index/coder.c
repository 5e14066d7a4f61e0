/* Records and the numbers in them. */
#include "debuginfo/index/coder.h"

void dwi_index_tables_free(struct index_tables *index)
{
	for (size_t i = 0; i < ARRAY_SIZE(index->values); i++)
		dwi_map_free(&index->values[i]);
}

struct coder dwi_begin_record(struct index_tables *index, enum index_table table, uint64_t key)
{
	struct coder coder = { .index = index, .key = key };
	struct table_record record;

	if (!index->source)
		return coder;
	coder.status = dwi_table_find(index->source, table, key, &record);
	if (coder.status != DWT_OK)
		return coder;
	/* Reading what the record refers to may drop its block. */
	dwi_text_append_bytes(&coder.bytes, (const char *)record.bytes.next, record.bytes.left);
	coder.key = record.key;
	coder.rest = dwi_reader(coder.bytes.chars.items, coder.bytes.chars.count, false);
	coder.status = coder.bytes.failed ? DWT_NO_MEMORY : DWT_OK;
	return coder;
}

struct coder dwi_begin_numbered(struct index_tables *index, enum index_table table, uint64_t number)
{
	struct coder coder = dwi_begin_record(index, table, number);

	if (coder.status == DWT_NOT_FOUND)
		coder.status = DWT_MALFORMED;
	dwi_expect(&coder, coder.key == number);
	return coder;
}

enum dwt_status dwi_end_record(struct coder *coder, enum index_table table)
{
	if (coder->bytes.failed)
		coder->status = DWT_NO_MEMORY;
	if (coder->status == DWT_OK && !dwi_is_reading(coder))
		coder->status =
			dwi_table_add(coder->index->target, table, coder->key,
				      dwi_text_string(&coder->bytes), coder->bytes.chars.count);
	dwi_text_free(&coder->bytes);
	return coder->status;
}

bool dwi_expect(struct coder *coder, bool condition)
{
	if (!condition && coder->status == DWT_OK)
		coder->status = DWT_MALFORMED;
	return coder->status == DWT_OK;
}

uint64_t dwi_code_number(struct coder *coder, uint64_t number, uint64_t maximum)
{
	if (dwi_is_reading(coder))
		number = dwi_read_leb128(&coder->rest, false);
	else
		dwi_append_number(&coder->bytes, number);
	return dwi_expect(coder, !coder->rest.failed && number <= maximum) ? number : 0;
}

uint64_t dwi_code_near(struct coder *coder, uint64_t number, uint64_t base)
{
	uint64_t distance = number - base;
	/* The sign goes to the lowest bit, so that a short step back is a small number too. */
	uint64_t folded = dwi_code_number(coder, distance << 1 ^ -(distance >> 63), UINT64_MAX);

	return base + (folded >> 1 ^ -(folded & 1));
}

size_t dwi_code_count(struct coder *coder, size_t count)
{
	return dwi_code_number(coder, count, dwi_is_reading(coder) ? coder->rest.left : UINT32_MAX);
}

void *dwi_code_array(struct coder *coder, struct arena *arena, const void *items, size_t count,
		     size_t item_size)
{
	void *room;

	if (!dwi_is_reading(coder))
		return (void *)items;
	room = coder->status == DWT_OK ? dwi_arena_alloc(arena, count, item_size) : NULL;
	if (!room && coder->status == DWT_OK)
		coder->status = DWT_NO_MEMORY;
	return room;
}
