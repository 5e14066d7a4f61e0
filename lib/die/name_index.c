#include "die/name_index.h"

#include "die/abbreviations.h"
#include "die/internal.h"

/* gdb's index has qualified names, and only one unit for each. */
#define TRUSTED_PRODUCER "LLVM"

enum {
	IDX_COMPILE_UNIT = 1,
	IDX_TYPE_UNIT = 2,
};

bool dwi_read_name_index(struct reader *section, struct name_index *index)
{
	uint64_t size = dwi_read_u32(section), local_types, foreign_types, names,
		 abbreviations_size;
	struct reader reader, producer;
	uint16_t version;

	index->offset_size = size == DWARF3_LENGTH_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t);
	reader =
		dwi_read_part(section, size == DWARF3_LENGTH_64_BIT ? dwi_read_u64(section) : size);
	version = dwi_read_u16(&reader);
	dwi_read_u16(&reader); /* padding */
	index->unit_count = dwi_read_u32(&reader);
	local_types = dwi_read_u32(&reader);
	foreign_types = dwi_read_u32(&reader);
	index->bucket_count = dwi_read_u32(&reader);
	names = index->name_count = dwi_read_u32(&reader);
	abbreviations_size = dwi_read_u32(&reader);
	producer = dwi_read_part(&reader, dwi_read_u32(&reader));
	index->units = dwi_read_part(&reader, (uint64_t)index->unit_count * index->offset_size);
	dwi_read_bytes(&reader,
		       local_types * index->offset_size + foreign_types * sizeof(uint64_t));
	index->buckets = dwi_read_part(&reader, (uint64_t)index->bucket_count * sizeof(uint32_t));
	index->hashes = dwi_read_part(&reader, names * sizeof(uint32_t));
	dwi_read_bytes(&reader, names * index->offset_size); /* where the names' strings are */
	index->entry_offsets = dwi_read_part(&reader, names * index->offset_size);
	index->abbreviations = dwi_read_part(&reader, abbreviations_size);
	index->entries = reader;
	return !reader.failed && version == 5 && index->bucket_count &&
	       producer.left >= strlen(TRUSTED_PRODUCER) &&
	       memcmp(producer.next, TRUSTED_PRODUCER, strlen(TRUSTED_PRODUCER)) == 0;
}

static uint64_t item_at(struct reader array, uint64_t index, size_t size)
{
	dwi_read_bytes(&array, index * size);
	return dwi_read_uint(&array, size);
}

uint64_t dwi_indexed_unit(const struct name_index *index, uint32_t number)
{
	return item_at(index->units, number, index->offset_size);
}

/* Bernstein's hash, of the name in lower case. */
bool dwi_name_index_hash(const char *name, size_t length, uint32_t *hash)
{
	*hash = 5381;
	for (size_t i = 0; i < length; i++) {
		unsigned char letter = name[i];

		if (letter > INT8_MAX)
			return false;
		*hash = *hash * 33 + (letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
	}
	return true;
}

struct index_search {
	const struct name_index *index;
	uint64_t *budget;
	enum dwt_status (*visit)(void *data, uint64_t offset);
	void *data;
};

static enum dwt_status take_step(const struct index_search *search)
{
	if (!*search->budget)
		return DWT_LIMIT_EXCEEDED;
	--*search->budget;
	return DWT_OK;
}

/* Leaves the reader at the abbreviation's tag. */
static enum dwt_status find_abbreviation(const struct index_search *search, uint64_t wanted,
					 struct reader *reader)
{
	*reader = search->index->abbreviations;
	for (uint64_t code; (code = dwi_read_leb128(reader, false)) != wanted;) {
		if (!code)
			return DWT_MALFORMED;
		dwi_read_leb128(reader, false);
		/* A pair of zeros ends the list of fields. */
		for (uint64_t field = 1; field; dwi_read_leb128(reader, false)) {
			TRY(take_step(search));
			field = dwi_read_leb128(reader, false);
		}
	}
	return DWT_OK;
}

/* Reads what follows the code of an entry. With one unit, an index need not name it. */
static enum dwt_status visit_entry(const struct index_search *search, uint64_t code,
				   struct reader *entry)
{
	const struct name_index *index = search->index;
	const struct form_sizes sizes = { .offset = index->offset_size };
	uint64_t unit = index->unit_count == 1 ? 0 : UINT64_MAX, tag, field;
	bool is_in_type_unit = false;
	struct reader fields;

	TRY(find_abbreviation(search, code, &fields));
	tag = dwi_read_leb128(&fields, false);
	while ((field = dwi_read_leb128(&fields, false))) {
		uint64_t form = dwi_read_leb128(&fields, false);
		struct reader value = *entry;

		TRY(take_step(search));
		dwi_skip_value(&sizes, form, entry);
		is_in_type_unit |= field == IDX_TYPE_UNIT;
		if (field != IDX_COMPILE_UNIT)
			continue;
		if (form != DW_FORM_data1 && form != DW_FORM_data2 && form != DW_FORM_data4)
			return DWT_UNSUPPORTED;
		unit = entry->failed ? UINT64_MAX : dwi_read_uint(&value, value.left - entry->left);
	}
	if (entry->failed || fields.failed || (unit >= index->unit_count && !is_in_type_unit))
		return DWT_MALFORMED;
	return !is_in_type_unit && tag <= INT32_MAX && dwi_tag_is_aggregate((int)tag)
		       ? search->visit(search->data, dwi_indexed_unit(index, unit))
		       : DWT_OK;
}

static enum dwt_status visit_entries(const struct index_search *search, uint64_t name)
{
	const struct name_index *index = search->index;
	struct reader entry = index->entries;

	dwi_read_bytes(&entry, item_at(index->entry_offsets, name, index->offset_size));
	for (uint64_t code; (code = dwi_read_leb128(&entry, false));) {
		TRY(take_step(search));
		TRY(visit_entry(search, code, &entry));
	}
	return entry.failed ? DWT_MALFORMED : DWT_OK;
}

enum dwt_status dwi_walk_defining_units(const struct name_index *index, uint32_t hash,
					uint64_t *budget,
					enum dwt_status (*visit)(void *data, uint64_t offset),
					void *data)
{
	const struct index_search search = { index, budget, visit, data };
	uint32_t bucket = hash % index->bucket_count;
	/* Names count from 1, and those of a bucket follow each other. */
	uint64_t name = item_at(index->buckets, bucket, sizeof(uint32_t));

	TRY(take_step(&search));
	if (name > index->name_count)
		return DWT_MALFORMED;
	for (; name && name <= index->name_count; name++) {
		uint32_t other = item_at(index->hashes, name - 1, sizeof(uint32_t));

		if (other % index->bucket_count != bucket)
			break;
		TRY(other == hash ? visit_entries(&search, name - 1) : take_step(&search));
	}
	return DWT_OK;
}
