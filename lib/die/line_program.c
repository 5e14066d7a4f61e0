#include "die/line_program.h"

#include "die/internal.h"

static enum dwt_status read_header(struct line_program *program, struct reader reader)
{
	struct reader header;

	program->version = dwi_read_u16(&reader);
	if (program->version >= 5)
		dwi_read_u16(&reader); /* the sizes of an address and a segment */
	header = dwi_read_part(&reader, dwi_read_uint(&reader, program->offset_size));
	program->instruction_size = dwi_read_u8(&header);
	if (program->version >= 4)
		dwi_read_u8(&header); /* operations per instruction */
	program->starts_as_statement = dwi_read_u8(&header);
	program->line_base = (int8_t)dwi_read_u8(&header);
	program->line_range = dwi_read_u8(&header);
	program->opcode_base = dwi_read_u8(&header);
	program->operand_counts = dwi_read_bytes(&header, program->opcode_base - UINT64_C(1));
	program->lists = header;
	program->instructions = reader;
	return header.failed || !program->line_range || program->version < 2 || program->version > 5
		       ? DWT_MALFORMED
		       : DWT_OK;
}

enum dwt_status dwi_line_program_open(Dwarf_Die *die, struct line_program *program)
{
	struct reader section;
	uint64_t offset, size;
	Dwarf_Attribute attribute;

	*program = (struct line_program){ .offset_size = sizeof(uint32_t) };
	TRY(dwi_cu_get_skeleton(die->cu, &program->unit));
	if (!dwarf_attr(&program->unit, DW_AT_stmt_list, &attribute))
		return DWT_NOT_FOUND;
	if (dwarf_formudata(&attribute, &offset) != 0)
		return DWT_MALFORMED;
	TRY(dwi_die_read_section(&program->unit, "debug_line", &section));
	dwi_read_bytes(&section, offset);
	size = dwi_read_u32(&section);
	if (size == DWARF3_LENGTH_64_BIT) {
		program->offset_size = sizeof(uint64_t);
		size = dwi_read_u64(&section);
	}
	return read_header(program, dwi_read_part(&section, size));
}

/* This and the next return whether the instruction adds a row. */
static bool run_extended(struct reader *reader, struct line_state *state)
{
	struct reader operands = dwi_read_part(reader, dwi_read_leb128(reader, false));
	uint8_t opcode = dwi_read_u8(&operands);

	if (opcode == DW_LNE_set_address && operands.left && operands.left <= sizeof(uint64_t))
		state->address = dwi_read_uint(&operands, operands.left);
	state->is_end = opcode == DW_LNE_end_sequence;
	return state->is_end;
}

static bool run_instruction(const struct line_program *program, struct reader *reader,
			    struct line_state *state)
{
	uint8_t opcode = dwi_read_u8(reader);
	uint64_t step = program->instruction_size;

	if (opcode >= program->opcode_base) {
		opcode -= program->opcode_base;
		state->address += opcode / program->line_range * step;
		state->line += program->line_base + opcode % program->line_range;
		return true;
	}
	switch (opcode) {
	case 0:
		return run_extended(reader, state);
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		state->address += dwi_read_leb128(reader, false) * step;
		break;
	case DW_LNS_advance_line:
		state->line += dwi_read_leb128(reader, true);
		break;
	case DW_LNS_set_file:
		state->file = dwi_read_leb128(reader, false);
		break;
	case DW_LNS_set_column:
		state->column = dwi_read_leb128(reader, false);
		break;
	case DW_LNS_negate_stmt:
		state->is_statement = !state->is_statement;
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
	return false;
}

enum dwt_status
dwi_line_program_run(const struct line_program *program,
		     enum dwt_status (*visit)(void *data, const struct line_state *row), void *data)
{
	const struct line_state start = { .file = 1,
					  .line = 1,
					  .is_statement = program->starts_as_statement };
	struct reader reader = program->instructions;
	struct line_state state = start;

	while (reader.left) {
		if (!run_instruction(program, &reader, &state))
			continue;
		TRY(visit(data, &state));
		if (state.is_end)
			state = start;
	}
	return reader.failed ? DWT_MALFORMED : DWT_OK;
}

struct file_walk {
	const struct line_program *program;
	struct reader lists, strings, line_strings;
	enum dwt_status (*visit)(void *data, const struct line_file *file);
	void *data;
};

static const char *string_at(struct reader strings, uint64_t offset)
{
	dwi_read_bytes(&strings, offset);
	return dwi_read_string(&strings);
}

/* Reads one field of a DWARF 5 directory or file, as a string or else as a number. */
static const char *read_field(const struct file_walk *walk, struct reader *reader, uint64_t form,
			      uint64_t *number)
{
	*number = 0;
	if (form == DW_FORM_string)
		return dwi_read_string(reader);
	if (form == DW_FORM_line_strp || form == DW_FORM_strp)
		return string_at(form == DW_FORM_strp ? walk->strings : walk->line_strings,
				 dwi_read_uint(reader, walk->program->offset_size));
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

static enum dwt_status walk_described_list(struct file_walk *walk, bool is_directory)
{
	struct reader *lists = &walk->lists;
	uint8_t field_count = dwi_read_u8(lists);
	struct reader fields = *lists;

	for (unsigned i = 0; i < 2U * field_count; i++)
		dwi_read_leb128(lists, false);
	for (uint64_t left = dwi_read_leb128(lists, false); left && field_count; left--) {
		struct line_file file = { .is_directory = is_directory };
		struct reader formats = fields;

		for (unsigned i = 0; i < field_count; i++) {
			uint64_t content = dwi_read_leb128(&formats, false), number;
			const char *string =
				read_field(walk, lists, dwi_read_leb128(&formats, false), &number);

			if (content == DW_LNCT_path)
				file.name = string;
			else if (content == DW_LNCT_directory_index)
				file.directory = number;
		}
		TRY(lists->failed ? DWT_MALFORMED : walk->visit(walk->data, &file));
	}
	return DWT_OK;
}

/* Before DWARF 5 a list ends with an empty name, and its entry 0 is implied. */
static enum dwt_status walk_plain_list(struct file_walk *walk, struct line_file file)
{
	do {
		TRY(walk->visit(walk->data, &file));
		file.name = dwi_read_string(&walk->lists);
		if (file.name && file.name[0] && !file.is_directory) {
			file.directory = dwi_read_leb128(&walk->lists, false);
			dwi_read_leb128(&walk->lists, false); /* time */
			dwi_read_leb128(&walk->lists, false); /* size */
		}
	} while (file.name && file.name[0]);
	return DWT_OK;
}

enum dwt_status dwi_line_program_walk_files(const struct line_program *program,
					    enum dwt_status (*visit)(void *data,
								     const struct line_file *file),
					    void *data)
{
	struct file_walk walk = { program, program->lists, .visit = visit, .data = data };
	Dwarf_Die unit = program->unit;

	if (program->version < 5) {
		TRY(walk_plain_list(&walk,
				    (struct line_file){ dwt_cu_get_comp_dir(&unit), 0, true }));
		return walk_plain_list(&walk, (struct line_file){ 0 });
	}
	/* A name in a section that is missing reads as NULL. */
	dwi_die_read_section(&unit, "debug_str", &walk.strings);
	dwi_die_read_section(&unit, "debug_line_str", &walk.line_strings);
	TRY(walk_described_list(&walk, true));
	return walk_described_list(&walk, false);
}
