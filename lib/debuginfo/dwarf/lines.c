/*
 * Line tables. libdw merges a unit's sequences into one list, so the rows of code that the linker
 * discarded, which then start at 0, get among those of live code; it also needs four times the
 * memory. So the line program is run here, and only live sequences are kept.
 */
#include <dwarf.h>

#include "base/text.h"
#include "debuginfo/dwarf/units.h"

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
	VEC(struct line_row) rows;
	VEC(struct sequence) sequences;
	/* The answer to the last question, as the next is usually about the same row. */
	struct address_range last_range;
	const struct line_row *last_row;
};

struct line_program {
	struct image *image;
	struct line_table *table;
	struct reader line_strings, strings;
	size_t offset_size;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts;
	struct line_row state;
	size_t first_row; /* of the sequence under way */
};

/* libdw has unpacked the section by now. */
static struct reader read_section(struct image *image, const char *name, const char *packed_name)
{
	const struct elf_file *file = dwi_debug_file(image);
	struct elf_section section;
	Elf_Data *data = NULL;

	if (dwi_elf_find_section(file, name, &section) ||
	    dwi_elf_find_section(file, packed_name, &section))
		data = dwi_elf_section_data(&section);
	return dwi_reader(data ? data->d_buf : NULL, data ? data->d_size : 0,
			  file->header.e_ident[EI_DATA] == ELFDATA2MSB);
}

static const char *string_at(struct reader strings, uint64_t offset)
{
	dwi_read_bytes(&strings, offset);
	return dwi_read_string(&strings);
}

/* Reads one field of a DWARF 5 directory or file, as a string or else as a number. */
static const char *read_field(const struct line_program *program, struct reader *reader,
			      uint64_t form, uint64_t *number)
{
	*number = 0;
	if (form == DW_FORM_string)
		return dwi_read_string(reader);
	if (form == DW_FORM_line_strp || form == DW_FORM_strp)
		return string_at(form == DW_FORM_strp ? program->strings : program->line_strings,
				 dwi_read_uint(reader, program->offset_size));
	if (form == DW_FORM_udata)
		*number = dwi_read_leb128(reader, false);
	else if (form == DW_FORM_data1)
		*number = dwi_read_u8(reader);
	else if (form == DW_FORM_data2)
		*number = dwi_read_u16(reader);
	else if (form == DW_FORM_data4)
		*number = dwi_read_u32(reader);
	else if (form == DW_FORM_data8)
		*number = dwi_read_u64(reader);
	else if (form == DW_FORM_data16)
		dwi_read_bytes(reader, 16);
	else if (form == DW_FORM_block)
		dwi_read_bytes(reader, dwi_read_leb128(reader, false));
	else
		reader->failed = true;
	return NULL;
}

static bool read_described_list(const struct line_program *program, struct reader *header,
				struct file_list *list)
{
	uint8_t field_count = dwi_read_u8(header);
	struct reader fields = *header;

	for (unsigned i = 0; i < 2U * field_count; i++)
		dwi_read_leb128(header, false);
	for (uint64_t left = dwi_read_leb128(header, false); left && field_count && !header->failed;
	     left--) {
		struct source_file file = { 0 };
		struct reader formats = fields;

		for (unsigned i = 0; i < field_count; i++) {
			uint64_t content = dwi_read_leb128(&formats, false), number;
			const char *string = read_field(program, header,
							dwi_read_leb128(&formats, false), &number);

			if (content == DW_LNCT_path)
				file.name = string;
			else if (content == DW_LNCT_directory_index)
				file.directory = number;
		}
		if (!header->failed && !VEC_PUSH(&list->entries, file))
			return false;
	}
	return true;
}

/* Before DWARF 5 a list ends with an empty name, and its entry 0 is implied. */
static bool read_plain_list(struct reader *header, const char *implied, bool has_numbers,
			    struct file_list *list)
{
	struct source_file file = { .name = implied };

	while (VEC_PUSH(&list->entries, file)) {
		file.name = dwi_read_string(header);
		if (!file.name || !file.name[0])
			return true;
		if (has_numbers) {
			file.directory = dwi_read_leb128(header, false);
			dwi_read_leb128(header, false); /* time */
			dwi_read_leb128(header, false); /* size */
		}
	}
	return false;
}

static bool read_header(struct line_program *program, struct unit *unit, struct reader *reader)
{
	struct line_table *table = program->table;
	uint16_t version = dwi_read_u16(reader);
	Dwarf_Attribute attribute;
	struct reader header;

	if (version >= 5)
		dwi_read_u16(reader); /* the sizes of an address and a segment */
	header = dwi_read_part(reader, dwi_read_uint(reader, program->offset_size));
	program->instruction_size = dwi_read_u8(&header);
	dwi_read_bytes(&header, version >= 4 ? 2 : 1); /* operations per instruction, is_stmt */
	program->line_base = (int8_t)dwi_read_u8(&header);
	program->line_range = dwi_read_u8(&header);
	program->opcode_base = dwi_read_u8(&header);
	program->operand_counts = dwi_read_bytes(&header, program->opcode_base - UINT64_C(1));
	if (header.failed || !program->line_range || version < 2 || version > 5) {
		reader->left = 0;
		return true;
	}
	if (version == 5)
		return read_described_list(program, &header, &table->directories) &&
		       read_described_list(program, &header, &table->files);
	return read_plain_list(
		       &header,
		       dwarf_formstring(dwarf_attr(&unit->outer, DW_AT_comp_dir, &attribute)),
		       false, &table->directories) &&
	       read_plain_list(&header, NULL, true, &table->files);
}

/* Of several rows for one address, the last is the one that covers the instruction. */
static bool add_row(struct line_program *program)
{
	struct line_table *table = program->table;

	if (table->rows.count > program->first_row) {
		struct line_row *last = &table->rows.items[table->rows.count - 1];

		if (last->address == program->state.address)
			*last = program->state;
		if (last->address >= program->state.address ||
		    (last->line == program->state.line && last->file == program->state.file))
			return true;
	}
	return VEC_PUSH(&table->rows, program->state);
}

static void begin_sequence(struct line_program *program)
{
	program->first_row = program->table->rows.count;
	program->state = (struct line_row){ .file = 1, .line = 1 };
}

static bool end_sequence(struct line_program *program)
{
	struct line_table *table = program->table;
	struct sequence sequence = {
		.span.high = program->state.address,
		.first_row = program->first_row,
		.row_count = table->rows.count - program->first_row,
	};

	if (sequence.row_count)
		sequence.span.low = table->rows.items[sequence.first_row].address;
	if (!sequence.row_count ||
	    !dwi_is_live_code(program->image, sequence.span.low, sequence.span.low + 1))
		table->rows.count = sequence.first_row;
	else if (!VEC_PUSH(&table->sequences, sequence))
		return false;
	begin_sequence(program);
	return true;
}

static bool run_extended(struct line_program *program, struct reader *reader)
{
	struct reader operands = dwi_read_part(reader, dwi_read_leb128(reader, false));
	uint8_t opcode = dwi_read_u8(&operands);

	if (opcode == DW_LNE_set_address && operands.left && operands.left <= sizeof(uint64_t))
		program->state.address = dwi_read_uint(&operands, operands.left);
	return opcode != DW_LNE_end_sequence || end_sequence(program);
}

static bool run_instruction(struct line_program *program, struct reader *reader)
{
	struct line_row *state = &program->state;
	uint8_t opcode = dwi_read_u8(reader);
	uint64_t step = program->instruction_size;

	if (opcode >= program->opcode_base) {
		opcode -= program->opcode_base;
		state->address += opcode / program->line_range * step;
		state->line += program->line_base + opcode % program->line_range;
		return add_row(program);
	}
	switch (opcode) {
	case 0:
		return run_extended(program, reader);
	case DW_LNS_copy:
		return add_row(program);
	case DW_LNS_advance_pc:
		state->address += dwi_read_leb128(reader, false) * step;
		break;
	case DW_LNS_advance_line:
		state->line += dwi_read_leb128(reader, true);
		break;
	case DW_LNS_set_file:
		state->file = dwi_read_leb128(reader, false);
		break;
	case DW_LNS_const_add_pc:
		state->address += (UINT8_MAX - program->opcode_base) / program->line_range * step;
		break;
	case DW_LNS_fixed_advance_pc:
		state->address += dwi_read_u16(reader);
		break;
	default:
		for (unsigned i = 0; i < program->operand_counts[opcode - 1]; i++)
			dwi_read_leb128(reader, false);
	}
	return true;
}

static bool read_table(struct image *image, struct unit *unit)
{
	struct reader reader = read_section(image, ".debug_line", ".zdebug_line");
	struct line_program program = {
		.image = image,
		.table = unit->lines,
		.line_strings = read_section(image, ".debug_line_str", ".zdebug_line_str"),
		.strings = read_section(image, ".debug_str", ".zdebug_str"),
		.offset_size = sizeof(uint32_t),
	};
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	uint64_t size;

	if (dwarf_formudata(dwarf_attr(&unit->outer, DW_AT_stmt_list, &attribute), &offset) != 0)
		return true;
	dwi_read_bytes(&reader, offset);
	size = dwi_read_u32(&reader);
	if (size == DWARF3_LENGTH_64_BIT) {
		program.offset_size = sizeof(uint64_t);
		size = dwi_read_u64(&reader);
	}
	reader = dwi_read_part(&reader, size);
	if (!read_header(&program, unit, &reader))
		return false;
	begin_sequence(&program);
	while (reader.left)
		if (!run_instruction(&program, &reader))
			return false;
	return SPANS_FINISH(&unit->lines->sequences);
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

enum dwt_status dwi_dwarf_find_line(struct debuginfo *debuginfo, const struct function *function,
				    uint64_t pc, const char **file, uint32_t *line)
{
	struct source_file *source;
	struct line_table *table;
	struct image *image = debuginfo->image;
	struct unit *unit = function->unit;

	if (!unit->lines) {
		unit->lines = calloc(1, sizeof(*unit->lines));
		if (!unit->lines || !read_table(image, unit)) {
			dwi_free_lines(unit);
			return FAIL_NO_MEMORY(image->env);
		}
	}
	table = unit->lines;
	if ((!dwi_range_holds(table->last_range, pc) && !find_row(table, pc)) ||
	    !table->last_row->line || table->last_row->file >= table->files.entries.count)
		return DWT_NOT_FOUND;
	source = &table->files.entries.items[table->last_row->file];
	if (!source->name)
		return DWT_NOT_FOUND;
	if (!source->path)
		TRY(make_path(image, table, source));
	*file = source->path;
	*line = table->last_row->line;
	return DWT_OK;
}
