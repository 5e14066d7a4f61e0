/* The line table. */
#include "base/sized.h"
#include "die/internal.h"
#include "die/line_program.h"

/* libdw sorts the rows by address, and puts the end of a sequence first among equals. */
struct sorted_rows {
	Dwarf_Lines *rows;
	size_t count;
};

static enum dwt_status get_table(Dwarf_Die *die, struct sorted_rows *table)
{
	Dwarf_Die root;

	TRY(dwi_cu_get_skeleton(die->cu, &root));
	if (dwarf_getsrclines(&root, &table->rows, &table->count) == 0)
		return DWT_OK;
	return dwarf_hasattr(&root, DW_AT_stmt_list) ? DWT_MALFORMED : DWT_NOT_FOUND;
}

static uint64_t address_of_row(const struct sorted_rows *table, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(table->rows, index), &address);
	return address;
}

static bool row_has(const struct sorted_rows *table, size_t index,
		    int (*get_flag)(Dwarf_Line *row, bool *flag))
{
	bool flag = false;

	get_flag(dwarf_onesrcline(table->rows, index), &flag);
	return flag;
}

/* The index of the first row whose address is above pc. */
static size_t first_row_after(const struct sorted_rows *table, uint64_t pc)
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

static struct dwt_source_line read_row(const struct sorted_rows *table, size_t index)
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

/* The index of the first row whose address is at least pc. */
static size_t first_row_from(const struct sorted_rows *table, uint64_t pc)
{
	return pc ? first_row_after(table, pc - 1) : 0;
}

struct row_search {
	Dwarf_Die *unit;
	uint64_t pc;
	struct line_state last;
	bool is_in_sequence, is_live;
};

static enum dwt_status stop_after_row(void *data, const struct line_state *row)
{
	struct row_search *search = data;

	if (!search->is_in_sequence)
		search->is_live = !dwi_die_is_discarded(search->unit, row->address, SHF_EXECINSTR);
	else if (search->is_live && search->last.address <= search->pc && search->pc < row->address)
		return DWT_STOP;
	search->last = *row;
	search->is_in_sequence = !row->is_end;
	return DWT_OK;
}

enum dwt_status dwt_cu_find_lineinfo(Dwarf_Die *unit, uint64_t link_pc,
				     struct dwt_source_line *line)
{
	struct row_search search = { .unit = unit, .pc = link_pc };
	struct line_program program;
	struct dwt_source_line found;
	Dwarf_Files *files = NULL;

	TRY(dwi_line_program_open(unit, &program));
	TRY(dwi_found_if_stopped(dwi_line_program_run(&program, stop_after_row, &search)));
	/* The helpers keep no state, so the name must be one that libdw keeps. */
	dwarf_getsrcfiles(&program.unit, &files, NULL);
	found = (struct dwt_source_line){ .link_pc = search.last.address,
					  .file = dwarf_filesrc(files, search.last.file, NULL,
								NULL),
					  .line = search.last.line,
					  .column = search.last.column,
					  .is_statement = search.last.is_statement };
	return SIZED_WRITE(&found, line);
}

static bool starts_statement(const struct sorted_rows *table, size_t index)
{
	return row_has(table, index, dwarf_linebeginstatement) &&
	       !row_has(table, index, dwarf_lineendsequence);
}

struct line_walk {
	struct sorted_rows table;
	Dwarf_Die *root;
	bool is_function;
	enum dwt_status (*visit)(void *data, const struct dwt_source_line *line);
	void *data;
};

static enum dwt_status visit_rows(void *data, uint64_t low, uint64_t high)
{
	struct line_walk *walk = data;
	size_t end = first_row_from(&walk->table, high);

	for (size_t i = first_row_from(&walk->table, low); i < end; i++) {
		struct dwt_source_line line = read_row(&walk->table, i);
		enum dwt_status inlined = DWT_NOT_FOUND;
		Dwarf_Die instance;

		if (!starts_statement(&walk->table, i))
			continue;
		if (walk->is_function)
			inlined = dwt_die_find_top_inlinefunc(walk->root, line.link_pc, &instance);
		TRY(inlined == DWT_NOT_FOUND ? walk->visit(walk->data, &line) : inlined);
	}
	return DWT_OK;
}

/* Visits the place of a function's declaration or call, if it has one and has code. */
static enum dwt_status visit_place(struct line_walk *walk, Dwarf_Die *function, bool is_call)
{
	struct dwt_source_line place = { .struct_size = sizeof(place), .is_statement = true };
	enum dwt_status status = dwt_die_entrypc(function, &place.link_pc);
	uint64_t line, column = 0;

	if (status != DWT_OK)
		return dwi_optional(status);
	status = dwi_die_inherit_number(function, is_call ? DW_AT_call_line : DW_AT_decl_line,
					&line);
	if (status != DWT_OK)
		return dwi_optional(status);
	TRY(dwi_optional(dwi_die_inherit_number(
		function, is_call ? DW_AT_call_column : DW_AT_decl_column, &column)));
	TRY(dwi_optional(is_call ? dwt_die_get_call_file(function, &place.file)
				 : dwt_die_get_decl_file(function, &place.file)));
	place.line = line;
	place.column = column;
	return walk->visit(walk->data, &place);
}

static enum dwt_status visit_places(void *data, Dwarf_Die *die, enum dwt_die_search *next)
{
	struct line_walk *walk = data;
	int tag = dwarf_tag(die);

	if (!walk->is_function || !dwi_tag_is_function(tag))
		*next = DWT_SEARCH_BOTH;
	if (tag == DW_TAG_inlined_subroutine)
		return visit_place(walk, die, true);
	return tag == DW_TAG_subprogram && !walk->is_function ? visit_place(walk, die, false)
							      : DWT_OK;
}

enum dwt_status dwt_die_walk_lines(Dwarf_Die *root,
				   enum dwt_status (*visit)(void *data,
							    const struct dwt_source_line *line),
				   void *data)
{
	struct line_walk walk = {
		.root = root,
		.is_function = dwi_tag_is_function(dwarf_tag(root)),
		.visit = visit,
		.data = data,
	};

	TRY(get_table(root, &walk.table));
	TRY(dwt_die_walk_ranges(root, visit_rows, &walk));
	if (walk.is_function)
		TRY(visit_place(&walk, root, false));
	return dwi_die_walk_tree(root, IMPORTS_SKIPPED, visit_places, &walk);
}

struct prologue_search {
	struct sorted_rows table;
	uint64_t entry, end;
};

static enum dwt_status seek_prologue_end(void *data, uint64_t low, uint64_t high)
{
	struct prologue_search *search = data;
	const struct sorted_rows *table = &search->table;
	size_t statements = 0, end;

	if (search->entry < low || search->entry >= high)
		return DWT_OK;
	end = first_row_from(table, high);
	for (size_t i = first_row_from(table, search->entry); i < end; i++) {
		if (row_has(table, i, dwarf_lineprologueend)) {
			search->end = address_of_row(table, i);
			return DWT_STOP;
		}
		if (starts_statement(table, i) && ++statements == 2)
			search->end = address_of_row(table, i);
	}
	return statements >= 2 ? DWT_STOP : DWT_OK;
}

enum dwt_status dwt_die_skip_prologue(Dwarf_Die *function, uint64_t *link_pc)
{
	struct prologue_search search = { 0 };

	TRY(dwt_die_entrypc(function, &search.entry));
	TRY(get_table(function, &search.table));
	TRY(dwi_found_if_stopped(dwt_die_walk_ranges(function, seek_prologue_end, &search)));
	*link_pc = search.end;
	return DWT_OK;
}
