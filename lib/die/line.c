/* The line table. */
#include "base/sized.h"
#include "die/internal.h"

/* libdw sorts the rows by address, and puts the end of a sequence first among equals. */
struct line_table {
	Dwarf_Lines *rows;
	size_t count;
};

static enum dwt_status get_table(Dwarf_Die *die, struct line_table *table)
{
	Dwarf_Die root;

	TRY(dwi_cu_get_skeleton(die->cu, &root));
	if (dwarf_getsrclines(&root, &table->rows, &table->count) == 0)
		return DWT_OK;
	return dwarf_hasattr(&root, DW_AT_stmt_list) ? DWT_MALFORMED : DWT_NOT_FOUND;
}

static uint64_t address_of_row(const struct line_table *table, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(table->rows, index), &address);
	return address;
}

static bool row_has(const struct line_table *table, size_t index,
		    int (*get_flag)(Dwarf_Line *row, bool *flag))
{
	bool flag = false;

	get_flag(dwarf_onesrcline(table->rows, index), &flag);
	return flag;
}

/* The index of the first row whose address is above pc. */
static size_t first_row_after(const struct line_table *table, uint64_t pc)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (address_of_row(table, middle) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct dwt_source_line read_row(const struct line_table *table, size_t index)
{
	Dwarf_Line *row = dwarf_onesrcline(table->rows, index);
	int line = 0, column = 0;

	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);
	return (struct dwt_source_line){
		.struct_size = sizeof(struct dwt_source_line),
		.link_pc = address_of_row(table, index),
		.file = dwarf_linesrc(row, NULL, NULL),
		.line = line,
		.column = column,
		.is_statement = row_has(table, index, dwarf_linebeginstatement),
	};
}

enum dwt_status dwt_cu_find_lineinfo(Dwarf_Die *unit, uint64_t link_pc,
				     struct dwt_source_line *line)
{
	struct dwt_source_line found;
	struct line_table table;
	size_t after;

	TRY(get_table(unit, &table));
	after = first_row_after(&table, link_pc);
	if (after == 0 || after == table.count || row_has(&table, after - 1, dwarf_lineendsequence))
		return DWT_NOT_FOUND;
	found = read_row(&table, after - 1);
	return SIZED_WRITE(&found, line);
}
