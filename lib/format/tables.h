/*
 * The tables of an index: records of bytes under rising keys, packed in small blocks so that
 * finding one unpacks little else. docs/index.md has the layout.
 */
#ifndef DWT_FORMAT_TABLES_H
#define DWT_FORMAT_TABLES_H

#include "base/reader.h"
#include "base/text.h"

enum {
	MAX_TABLES = 16,
	MAX_RECORD_SIZE = 128 << 20,
};

/* Appends a number in LEB128. */
void dwi_append_number(struct text *bytes, uint64_t number);

/* A zeroed one is empty. */
struct tables_writer {
	struct table_draft {
		struct text directory, block;
		uint64_t first_key, last_key;
	} tables[MAX_TABLES];
	struct text blocks;
	struct ZSTD_CCtx_s *packer;
};

/* Keys must rise within a table. DWT_LIMIT_EXCEEDED for a record that is too large. */
enum dwt_status dwi_table_add(struct tables_writer *writer, unsigned table, uint64_t key,
			      const void *record, size_t size);

/* Gives the bytes of all tables, which the writer still owns. */
enum dwt_status dwi_tables_finish(struct tables_writer *writer, struct reader *bytes);

void dwi_tables_writer_free(struct tables_writer *writer);

/* Zero it and set bytes. */
struct tables {
	struct reader bytes;
	struct table_block *blocks; /* the last that were unpacked */
	struct ZSTD_DCtx_s *unpacker;
	size_t memory;
};

struct table_record {
	uint64_t key;
	struct reader bytes; /* valid until the tables are next asked */
};

/* The last record whose key is at most `key`. It sets no error. */
enum dwt_status dwi_table_find(struct tables *tables, unsigned table, uint64_t key,
			       struct table_record *record);

void dwi_tables_close(struct tables *tables);

#endif
