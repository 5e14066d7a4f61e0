/*
 * A fuzzer would never get past an index's checksum and packing. So its input is the records
 * themselves, each after its table, key and size, and is made into an index of "program". An input
 * that starts with no table's number is taken for the packed tables.
 */
#include "elf/index_file.h"
#include "format/tables.h"
#include "fuzz/fuzz.h"

static void add_records(struct tables_writer *writer, struct reader input)
{
	while (input.left) {
		unsigned table = dwi_read_u8(&input) % MAX_TABLES;
		uint64_t key = dwi_read_leb128(&input, false);
		struct reader record = dwi_read_part(&input, dwi_read_leb128(&input, false));

		if (!record.failed)
			dwi_table_add(writer, table, key, record.next, record.left);
	}
}

void write_index_of_input(const uint8_t *bytes, size_t size)
{
	static struct environment env;
	static struct image *image;
	struct reader tables = dwi_reader(bytes, size, false);
	struct tables_writer writer = { 0 };

	if (!image && dwi_image_open(&env, "program", &image) != DWT_OK)
		abort();
	if (size && bytes[0] < MAX_TABLES) {
		add_records(&writer, tables);
		dwi_tables_finish(&writer, &tables);
	}
	if (dwi_write_index_file(image, tables, ".") != DWT_OK)
		abort();
	dwi_tables_writer_free(&writer);
}
