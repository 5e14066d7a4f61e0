#include "format/tables.h"

#include <endian.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
	BLOCK_SIZE = 6 << 10, /* a block is closed once it has this much */
	MAX_BLOCK_SIZE = MAX_RECORD_SIZE + 2 * BLOCK_SIZE,
	PACKING_LEVEL = 9,
	KEPT_BLOCKS = 256,
	ENTRY_SIZE = 3 * sizeof(uint64_t),	/* first key, offset and size */
	FOOTER_ROW_SIZE = 2 * sizeof(uint64_t), /* a directory's offset and count */
};

void dwi_append_number(struct text *bytes, uint64_t number)
{
	char encoded[10];
	size_t size = 0;

	for (; number >= 0x80; number >>= 7)
		encoded[size++] = (char)(number | 0x80);
	encoded[size++] = (char)number;
	dwi_text_append_bytes(bytes, encoded, size);
}

static void append_u64(struct text *bytes, uint64_t number)
{
	number = htole64(number);
	dwi_text_append_bytes(bytes, (const char *)&number, sizeof(number));
}

static enum dwt_status close_block(struct tables_writer *writer, struct table_draft *table)
{
	size_t offset = writer->blocks.chars.count;
	size_t size = ZSTD_compressBound(table->block.chars.count);

	if (!table->block.chars.count)
		return DWT_OK;
	if (!writer->packer)
		writer->packer = ZSTD_createCCtx();
	if (!writer->packer || !VEC_RESERVE(&writer->blocks.chars, offset + size + 1))
		return DWT_NO_MEMORY;
	size = ZSTD_compressCCtx(writer->packer, writer->blocks.chars.items + offset, size,
				 table->block.chars.items, table->block.chars.count, PACKING_LEVEL);
	if (ZSTD_isError(size))
		return DWT_NO_MEMORY;
	writer->blocks.chars.count += size;
	append_u64(&table->directory, table->first_key);
	append_u64(&table->directory, offset);
	append_u64(&table->directory, size);
	dwi_text_truncate(&table->block, 0);
	return table->directory.failed ? DWT_NO_MEMORY : DWT_OK;
}

enum dwt_status dwi_table_add(struct tables_writer *writer, unsigned table, uint64_t key,
			      const void *record, size_t size)
{
	struct table_draft *draft = &writer->tables[table];

	if (size > MAX_RECORD_SIZE)
		return DWT_LIMIT_EXCEEDED;
	if (!draft->block.chars.count)
		draft->first_key = draft->last_key = key;
	dwi_append_number(&draft->block, key - draft->last_key);
	dwi_append_number(&draft->block, size);
	dwi_text_append_bytes(&draft->block, record, size);
	draft->last_key = key;
	if (draft->block.failed)
		return DWT_NO_MEMORY;
	return draft->block.chars.count < BLOCK_SIZE ? DWT_OK : close_block(writer, draft);
}

enum dwt_status dwi_tables_finish(struct tables_writer *writer, struct reader *bytes)
{
	struct text *all = &writer->blocks;
	uint64_t offsets[MAX_TABLES];

	for (size_t i = 0; i < MAX_TABLES; i++)
		TRY(close_block(writer, &writer->tables[i]));
	for (size_t i = 0; i < MAX_TABLES; i++) {
		const struct text *directory = &writer->tables[i].directory;

		offsets[i] = all->chars.count;
		dwi_text_append_bytes(all, dwi_text_string(directory), directory->chars.count);
	}
	for (size_t i = 0; i < MAX_TABLES; i++) {
		append_u64(all, offsets[i]);
		append_u64(all, writer->tables[i].directory.chars.count / ENTRY_SIZE);
	}
	*bytes = dwi_reader(all->chars.items, all->chars.count, false);
	return all->failed ? DWT_NO_MEMORY : DWT_OK;
}

void dwi_tables_writer_free(struct tables_writer *writer)
{
	for (size_t i = 0; i < MAX_TABLES; i++) {
		dwi_text_free(&writer->tables[i].directory);
		dwi_text_free(&writer->tables[i].block);
	}
	dwi_text_free(&writer->blocks);
	ZSTD_freeCCtx(writer->packer);
}

struct block_item {
	uint64_t key;
	uint32_t offset, size;
};

struct table_block {
	const uint8_t *entry; /* in its directory; NULL while it holds nothing */
	VEC(uint8_t) bytes;
	VEC(struct block_item) items;
};

static struct reader part_of(struct reader whole, uint64_t offset, uint64_t size)
{
	dwi_read_bytes(&whole, offset);
	return dwi_read_part(&whole, size);
}

/* The directory's entry for the block that would hold the key. */
static enum dwt_status find_entry(struct reader all, unsigned table, uint64_t key,
				  struct reader *entry)
{
	struct reader row = part_of(all, all.left - (size_t)(MAX_TABLES - table) * FOOTER_ROW_SIZE,
				    FOOTER_ROW_SIZE);
	uint64_t offset = dwi_read_u64(&row), low = 0, high = dwi_read_u64(&row);
	struct reader directory = part_of(all, offset, MIN(high, all.left) * ENTRY_SIZE);

	if (row.failed || directory.failed)
		return DWT_MALFORMED;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		*entry = part_of(directory, middle * ENTRY_SIZE, ENTRY_SIZE);
		if (dwi_read_u64(entry) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	*entry = part_of(directory, (low - 1) * ENTRY_SIZE, ENTRY_SIZE);
	return low ? DWT_OK : DWT_NOT_FOUND;
}

static enum dwt_status list_items(struct table_block *block, uint64_t key)
{
	struct reader rest = dwi_reader(block->bytes.items, block->bytes.count, false);

	block->items.count = 0;
	/* Only the last record of a block may end past BLOCK_SIZE. */
	while (rest.left && block->bytes.count - rest.left < BLOCK_SIZE) {
		uint64_t size;

		key += dwi_read_leb128(&rest, false);
		size = dwi_read_leb128(&rest, false);
		if (!VEC_PUSH(&block->items,
			      (struct block_item){ key, block->bytes.count - rest.left, size }))
			return DWT_NO_MEMORY;
		dwi_read_bytes(&rest, size);
	}
	return rest.failed || rest.left ? DWT_MALFORMED : DWT_OK;
}

static enum dwt_status unpack_block(struct tables *tables, struct reader entry,
				    struct table_block *block)
{
	uint64_t first_key = dwi_read_u64(&entry), offset = dwi_read_u64(&entry);
	struct reader packed = part_of(tables->bytes, offset, dwi_read_u64(&entry));
	uint64_t size = packed.left ? ZSTD_getFrameContentSize(packed.next, packed.left) : 0;
	size_t result;

	if (!size || size > MAX_BLOCK_SIZE)
		return DWT_MALFORMED;
	if (!tables->unpacker)
		tables->unpacker = ZSTD_createDCtx();
	if (!tables->unpacker || !VEC_RESERVE(&block->bytes, size))
		return DWT_NO_MEMORY;
	result = ZSTD_decompressDCtx(tables->unpacker, block->bytes.items, size, packed.next,
				     packed.left);
	if (result != size)
		return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? DWT_NO_MEMORY
										 : DWT_MALFORMED;
	block->bytes.count = size;
	return list_items(block, first_key);
}

static size_t memory_of(const struct table_block *block)
{
	return block->bytes.capacity + block->items.capacity * sizeof(*block->items.items);
}

static enum dwt_status find_block(struct tables *tables, struct reader entry,
				  struct table_block **found)
{
	struct table_block *block;
	enum dwt_status status;

	if (!tables->blocks && !(tables->blocks = calloc(KEPT_BLOCKS, sizeof(*block))))
		return DWT_NO_MEMORY;
	*found = block =
		&tables->blocks[(entry.next - tables->bytes.next) / ENTRY_SIZE % KEPT_BLOCKS];
	if (block->entry == entry.next)
		return DWT_OK;
	tables->memory -= memory_of(block);
	status = unpack_block(tables, entry, block);
	tables->memory += memory_of(block);
	block->entry = status == DWT_OK ? entry.next : NULL;
	return status;
}

enum dwt_status dwi_table_find(struct tables *tables, unsigned table, uint64_t key,
			       struct table_record *record)
{
	const struct block_item *item;
	struct table_block *block;
	struct reader entry;
	size_t count;

	TRY(find_entry(tables->bytes, table, key, &entry));
	TRY(find_block(tables, entry, &block));
	count = dwi_count_at_most(block->items.items, block->items.count, sizeof(*item), key);
	if (!count)
		return DWT_MALFORMED;
	item = &block->items.items[count - 1];
	*record = (struct table_record){ item->key, dwi_reader(block->bytes.items + item->offset,
							       item->size, false) };
	return DWT_OK;
}

void dwi_tables_close(struct tables *tables)
{
	for (size_t i = 0; tables->blocks && i < KEPT_BLOCKS; i++) {
		VEC_FREE(&tables->blocks[i].bytes);
		VEC_FREE(&tables->blocks[i].items);
	}
	free(tables->blocks);
	ZSTD_freeDCtx(tables->unpacker);
}
