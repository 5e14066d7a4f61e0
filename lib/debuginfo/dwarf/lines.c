/* The line table of a unit, with only its live sequences, kept for quick look-ups. */
#include "base/text.h"
#include "debuginfo/dwarf/info.h"
#include "debuginfo/dwarf/units.h"
#include "die/line_program.h"

struct line_row {
	uint64_t address;
	uint32_t file, line;
};

struct sequence {
	struct span span;
	size_t first_row, row_count;
};

struct source_file {
	const char *name; /* NULL if it cannot be read */
	uint64_t directory;
	const char *path; /* made on first use */
};

struct file_list {
	VEC(struct source_file) entries;
};

struct line_table {
	struct file_list directories, files;
	bool has_rows;
	VEC(struct line_row) rows;
	VEC(struct sequence) sequences;
	/* The answer to the last question, as the next is usually about the same row. */
	struct address_range last_range;
	const struct line_row *last_row;
};

struct table_filling {
	struct image *image;
	struct line_table *table;
	size_t first_row; /* of the sequence under way */
};

static enum dwt_status add_file(void *data, const struct line_file *file)
{
	struct line_table *table = data;
	struct file_list *list = file->is_directory ? &table->directories : &table->files;

	return VEC_PUSH(&list->entries, (struct source_file){ file->name, file->directory, NULL })
		       ? DWT_OK
		       : DWT_NO_MEMORY;
}

static bool end_sequence(struct table_filling *filling, uint64_t end)
{
	struct line_table *table = filling->table;
	struct sequence sequence = { .span.high = end,
				     .first_row = filling->first_row,
				     .row_count = table->rows.count - filling->first_row };

	if (sequence.row_count)
		sequence.span.low = table->rows.items[sequence.first_row].address;
	if (!sequence.row_count ||
	    !dwi_is_live_code(filling->image, sequence.span.low, sequence.span.low + 1))
		table->rows.count = sequence.first_row;
	else if (!VEC_PUSH(&table->sequences, sequence))
		return false;
	filling->first_row = table->rows.count;
	return true;
}

static enum dwt_status add_row(void *data, const struct line_state *state)
{
	struct table_filling *filling = data;
	struct line_table *table = filling->table;
	struct line_row row = { state->address, state->file, state->line };

	filling->image->line_bytes += sizeof(row);
	if (state->is_end)
		return end_sequence(filling, state->address) ? DWT_OK : DWT_NO_MEMORY;
	if (table->rows.count > filling->first_row) {
		struct line_row *last = &table->rows.items[table->rows.count - 1];

		if (last->address == row.address)
			*last = row;
		if (last->address >= row.address ||
		    (last->line == row.line && last->file == row.file))
			return DWT_OK;
	}
	return VEC_PUSH(&table->rows, row) ? DWT_OK : DWT_NO_MEMORY;
}

/* A table that is damaged keeps what could be read. These two are false when out of memory. */
static bool read_files(struct unit *unit)
{
	struct line_program program;

	return dwi_line_program_open(&unit->outer, &program) != DWT_OK ||
	       dwi_line_program_walk_files(&program, add_file, unit->lines) != DWT_NO_MEMORY;
}

static bool read_rows(struct image *image, struct unit *unit)
{
	struct table_filling filling = { .image = image, .table = unit->lines };
	struct line_program program;

	return dwi_line_program_open(&unit->outer, &program) != DWT_OK ||
	       (dwi_line_program_run(&program, add_row, &filling) != DWT_NO_MEMORY &&
		SPANS_FINISH(&unit->lines->sequences));
}

void dwi_free_lines(struct unit *unit)
{
	struct line_table *table = unit->lines;

	if (!table)
		return;
	VEC_FREE(&table->directories.entries);
	VEC_FREE(&table->files.entries);
	VEC_FREE(&table->rows);
	VEC_FREE(&table->sequences);
	free(table);
	unit->lines = NULL;
}

static bool find_row(struct line_table *table, uint64_t pc)
{
	const struct sequence *sequence = SPANS_FIND(&table->sequences, pc);
	const struct line_row *rows;
	size_t count;

	if (!sequence)
		return false;
	rows = table->rows.items + sequence->first_row;
	count = dwi_count_at_most(rows, sequence->row_count, sizeof(*rows), pc);
	table->last_row = &rows[count - 1];
	table->last_range.low = table->last_row->address;
	table->last_range.high =
		count < sequence->row_count ? rows[count].address : sequence->span.high;
	return true;
}

static void append_component(struct text *path, const char *name)
{
	if (!name || !name[0] || strcmp(name, ".") == 0)
		return;
	if (name[0] == '/')
		dwi_text_truncate(path, 0);
	else if (path->chars.count)
		dwi_text_append(path, "/");
	dwi_text_append(path, name);
}

/* Directory 0 is where the compiler ran, and the others may be relative to it. */
static enum dwt_status make_path(struct image *image, const struct line_table *table,
				 struct source_file *file)
{
	const struct source_file *directories = table->directories.entries.items;
	struct text path = { 0 };

	if (file->directory < table->directories.entries.count) {
		append_component(&path, directories[0].name);
		if (file->directory)
			append_component(&path, directories[file->directory].name);
	}
	append_component(&path, file->name);
	if (!path.failed)
		file->path = dwi_pool_string(&image->env->strings, dwi_text_string(&path));
	dwi_text_free(&path);
	return file->path ? DWT_OK : FAIL_NO_MEMORY(image->env);
}

static enum dwt_status load_files(struct image *image, struct unit *unit)
{
	if (unit->lines)
		return DWT_OK;
	unit->lines = calloc(1, sizeof(*unit->lines));
	if (unit->lines && read_files(unit))
		return DWT_OK;
	dwi_free_lines(unit);
	return FAIL_NO_MEMORY(image->env);
}

static enum dwt_status load_rows(struct image *image, struct unit *unit)
{
	TRY(load_files(image, unit));
	if (unit->lines->has_rows)
		return DWT_OK;
	unit->lines->has_rows = true;
	if (read_rows(image, unit))
		return DWT_OK;
	dwi_free_lines(unit);
	return FAIL_NO_MEMORY(image->env);
}

static struct source_file *file_at(const struct file_list *list, uint64_t index)
{
	return index < list->entries.count && list->entries.items[index].name
		       ? &list->entries.items[index]
		       : NULL;
}

static enum dwt_status find_path(struct image *image, const struct line_table *table,
				 uint64_t index, const char **path)
{
	struct source_file *source = file_at(&table->files, index);

	if (!source)
		return DWT_NOT_FOUND;
	if (!source->path)
		TRY(make_path(image, table, source));
	*path = source->path;
	return DWT_OK;
}

enum dwt_status dwi_dwarf_find_line(struct debuginfo *debuginfo, const struct function *function,
				    uint64_t pc, const char **file, uint32_t *line)
{
	struct unit *unit = function->unit;
	struct line_table *table;

	TRY(load_rows(debuginfo->image, unit));
	table = unit->lines;
	if ((!dwi_range_holds(table->last_range, pc) && !find_row(table, pc)) ||
	    !table->last_row->line)
		return DWT_NOT_FOUND;
	TRY(find_path(debuginfo->image, table, table->last_row->file, file));
	*line = table->last_row->line;
	return DWT_OK;
}

static bool starts_statement_at(Dwarf_Line *row, Dwarf_Line *place)
{
	int lines[2] = { 0 }, columns[2] = { 0 };
	bool is_start = false;

	dwarf_linebeginstatement(row, &is_start);
	dwarf_lineno(row, &lines[0]);
	dwarf_lineno(place, &lines[1]);
	dwarf_linecol(row, &columns[0]);
	dwarf_linecol(place, &columns[1]);
	return is_start && lines[0] == lines[1] && columns[0] == columns[1];
}

/* Only gcc marks where each statement starts. Our own table leaves that out, to stay small. */
bool dwi_dwarf_is_inside_statement(const struct function *function, uint64_t pc)
{
	enum {
		NEARBY_ROWS = 256
	};
	struct unit *unit = function->unit;
	size_t count, low = 0;
	Dwarf_Lines *rows;

	if (!function->is_described || !dwi_dwarf_is_by_gcc(DIE(&function->description)) ||
	    dwarf_getsrclines(&unit->outer, &rows, &count) != 0)
		return false;
	for (size_t high = count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		Dwarf_Addr address = 0;

		dwarf_lineaddr(dwarf_onesrcline(rows, middle), &address);
		*(address <= pc ? &low : &high) = middle;
	}
	for (size_t i = low - MIN(low, NEARBY_ROWS); i < MIN(low + NEARBY_ROWS, count); i++)
		if (starts_statement_at(dwarf_onesrcline(rows, i), dwarf_onesrcline(rows, low)))
			return false;
	return count > 0;
}

enum dwt_status dwi_dwarf_find_call_line(const struct function *function,
					 const struct debug_entry *call, const char **file,
					 uint32_t *line)
{
	struct image *image = debuginfo_of(call)->image;
	struct unit *unit = function->unit;
	Dwarf_Die die = die_of(call);
	Dwarf_Attribute attribute;
	Dwarf_Word index, number;

	if (dwarf_formudata(dwarf_attr(&die, DW_AT_call_file, &attribute), &index) != 0 ||
	    dwarf_formudata(dwarf_attr(&die, DW_AT_call_line, &attribute), &number) != 0 ||
	    !number || number > UINT32_MAX)
		return DWT_NOT_FOUND;
	TRY(load_files(image, unit));
	TRY(find_path(image, unit->lines, index, file));
	*line = number;
	return DWT_OK;
}

/* The attribute may be inherited from another unit, and then counts in that one's table. */
static enum dwt_status find_decl_file(struct dwarf_info *info, Dwarf_Die *die, struct text *path)
{
	const struct source_file *source, *directory;
	Dwarf_Attribute attribute;
	struct unit *unit;
	Dwarf_Die root;
	uint64_t index;

	TRY(dwi_die_inherit(die, DW_AT_decl_file, &attribute));
	TRY(dwi_attribute_number(&attribute, &index));
	TRY(dwi_cu_get_skeleton(attribute.cu, &root));
	TRY(dwi_unit_of(info, &root, &unit));
	TRY(load_files(info->image, unit));
	source = file_at(&unit->lines->files, index);
	if (!source)
		return DWT_NOT_FOUND;
	directory = file_at(&unit->lines->directories, source->directory);
	if (directory && source->name[0] != '/')
		dwi_text_printf(path, "%s/", directory->name);
	dwi_text_append(path, source->name);
	return DWT_OK;
}

/* For its list of files, libdw would read and sort all the rows of the table. */
bool dwi_dwarf_decl_file(struct dwarf_info *info, Dwarf_Die *die, const char **file)
{
	struct text path = { 0 };

	if (!dwi_types_check(types_of(info), find_decl_file(info, die, &path)))
		return false;
	*file = dwi_types_text(types_of(info), &path);
	return *file;
}
